//! Draws the start states of some cases, and shows their bytes as a snapshot.

use std::fmt::Write;

use expect_test::Expect;
use rand_chacha::rand_core::Rng;

use crate::base::text;
use crate::spec::{ArgKind, CaseSpec, Element, Param, Point};
use crate::stimulus::{StartState, Streams};

/// An array that is longer than this is shown as its first elements and a digest.
const MOST_SHOWN: usize = 6;

/// All that the seeded bytes depend on.
pub struct Input {
    pub seed: u64,
    pub function: &'static str,
    pub point: Point,
    pub spec: CaseSpec,
    /// Whether to show the guards, the Python seed and the streams of instruction tests too.
    pub shows_all: bool,
}

impl Input {
    pub fn of(spec: CaseSpec) -> Self {
        Self { seed: 1, function: "dsp_add_i16", point: point(&[("len", Param::Integer(4))]), spec, shows_all: false }
    }
}

pub fn check(inputs: impl IntoIterator<Item = Input>, snapshot: Expect) {
    let mut shown = String::new();
    for input in inputs {
        let streams = Streams::new(input.seed, input.function, &input.point);
        let start = StartState::new(&input.spec, false, &streams);
        writeln!(shown, "seed {} of {}:{}", input.seed, input.function, input.point).unwrap();
        show_args(&mut shown, &input.spec, &start);
        if input.shows_all {
            show_blocks(&mut shown, &start);
            show_other_streams(&mut shown, &streams);
        }
    }
    snapshot.assert_eq(&shown);
}

fn show_args(shown: &mut String, spec: &CaseSpec, start: &StartState) {
    for (index, arg) in spec.args.iter().enumerate() {
        match &arg.kind {
            ArgKind::Scalar(scalar) => {
                writeln!(shown, "  {} = {}", arg.name, scalar.ty.element.show(start.scalars[index])).unwrap();
            }
            ArgKind::Array(array) => {
                for call in 0..spec.calls as usize {
                    let elements = show_elements(array.ty.element, start.loaded(index, call));
                    writeln!(shown, "  {} = {elements}", arg.name).unwrap();
                }
            }
            ArgKind::Struct(_) | ArgKind::Custom { .. } => {}
        }
    }
}

fn show_elements(element: Element, bytes: &[u8]) -> String {
    let len = bytes.len() / element.bytes();
    let first = |count: usize| text::join((0..count).map(|index| element.show(element.load(bytes, index))), ", ");
    if len <= MOST_SHOWN { format!("[{}]", first(len)) } else { format!("[{}, …] {}", first(2), digest(bytes)) }
}

fn show_blocks(shown: &mut String, start: &StartState) {
    for load in &start.loads[0] {
        let guard = hex::encode(&load.bytes[..8]);
        writeln!(shown, "  block {}: guard {guard}, {} bytes {}", load.block, load.bytes.len(), digest(&load.bytes))
            .unwrap();
    }
}

/// Instruction tests draw a word for each register from one stream, and the bytes of their data from another.
fn show_other_streams(shown: &mut String, streams: &Streams) {
    let mut registers = streams.stream("registers", 0);
    let words: Vec<u8> = (0..67).flat_map(|_| registers.next_u32().to_be_bytes()).collect();
    let mut memory = [0; 1088];
    streams.stream("memory", 0).fill_bytes(&mut memory);
    writeln!(shown, "  Python seed: {}", streams.python_seed()).unwrap();
    writeln!(shown, "  registers: {}… {}", hex::encode(&words[..8]), digest(&words)).unwrap();
    writeln!(shown, "  memory: {}… {}", hex::encode(&memory[..8]), digest(&memory)).unwrap();
}

fn digest(bytes: &[u8]) -> String {
    format!("#{}", &blake3::hash(bytes).to_hex()[..16])
}

pub fn point(values: &[(&str, Param)]) -> Point {
    Point(values.iter().map(|(name, value)| ((*name).into(), value.clone())).collect())
}
