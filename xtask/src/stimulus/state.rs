//! The start state of a case: what is in each argument and guard before each call.

use std::ops::Range;

use super::constrain::constrain;
use super::{Pattern, Streams, random};
use crate::spec::{Arg, Array, BlockLayout, CaseSpec, Data, Element, Layout, Number};

/// A guard's seed comes from the stream of this call, which no case reaches.
const GUARD_CALL: u32 = u32::MAX;

/// Bytes that are put in a block before a call.
#[derive(Debug, Clone)]
pub struct Load {
    pub block: usize,
    /// Where in the block the bytes go.
    pub at: usize,
    pub bytes: Vec<u8>,
    /// Ranges of the block, in order, that may well hold a pattern. A sender checks a range before relying on it.
    pub patterns: Vec<(Range<usize>, Pattern)>,
}

#[derive(Debug, Clone)]
pub struct StartState {
    pub layout: Layout,
    /// For each argument, a scalar's bits. The other arguments have 0.
    pub scalars: Vec<u64>,
    /// The loads of each call. The first call has every block whole, in order. Later calls have the `per_call` arrays.
    pub loads: Vec<Vec<Load>>,
}

impl StartState {
    pub fn new(spec: &CaseSpec, has_l1: bool, streams: &Streams) -> Self {
        let layout = Layout::of(spec, has_l1);
        let scalars = scalars(spec, streams);
        let value_of = |arg: usize| scalar_value(spec, &scalars, arg);
        let mut loads = vec![Vec::new(); spec.calls as usize];
        for (index, block_layout) in layout.blocks.iter().enumerate() {
            let block = Block::new(spec, index, block_layout, streams, &value_of);
            let first = block.first_load();
            for call in 1..spec.calls {
                block.add_later_loads(call, spec.is_repeated.then_some(&first), &mut loads[call as usize]);
            }
            loads[0].push(first);
        }
        Self { layout, scalars, loads }
    }

    /// Changes what the outputs and scratch arrays start with, except where an array that is read shares their bytes.
    pub fn change_outputs(&mut self, spec: &CaseSpec, change: impl Fn(u8) -> u8) {
        for load in self.loads.iter_mut().flatten() {
            let block = &self.layout.blocks[load.block];
            for (at, byte) in (load.at..).zip(&mut load.bytes) {
                if is_only_written(spec, block, at) {
                    *byte = change(*byte);
                }
            }
        }
    }

    /// The bytes that are put in an array before `call`. After the first call, only a `per_call` array gets any.
    pub fn loaded(&self, arg: usize, call: usize) -> &[u8] {
        let Some((block, range)) = self.layout.find(arg) else { return &[] };
        for load in self.loads[call].iter().rev() {
            let covers_array = load.block == block && load.at <= range.start && range.end <= load.at + load.bytes.len();
            if covers_array {
                return &load.bytes[range.start - load.at..][..range.len()];
            }
        }
        &[]
    }

    /// Changes an array's `bytes` as the loads before `call` do. Those load the array itself if it is `per_call`, and
    /// also any `per_call` array that shares its buffer.
    pub fn reload(&self, arg: usize, call: usize, bytes: &mut [u8]) {
        let Some((block, range)) = self.layout.find(arg) else { return };
        for load in self.loads[call].iter().filter(|load| load.block == block) {
            let start = range.start.max(load.at);
            let end = range.end.min(load.at + load.bytes.len());
            if start < end {
                bytes[start - range.start..end - range.start]
                    .copy_from_slice(&load.bytes[start - load.at..end - load.at]);
            }
        }
    }

    /// The blocks as `call` finds them, given how the call before it left them.
    pub fn before(&self, call: usize, previous: &[Vec<u8>]) -> Vec<Vec<u8>> {
        if call == 0 {
            return self.loads[0].iter().map(|load| load.bytes.clone()).collect();
        }
        let mut blocks = previous.to_vec();
        for load in &self.loads[call] {
            blocks[load.block][load.at..][..load.bytes.len()].copy_from_slice(&load.bytes);
        }
        blocks
    }
}

/// Whether the byte `at` of a block belongs to an array, but to no array that is read.
fn is_only_written(spec: &CaseSpec, block: &BlockLayout, at: usize) -> bool {
    let mut is_in_array = false;
    for (arg, range) in &block.members {
        if range.contains(&at) {
            if spec.args[*arg].array().is_some_and(Array::is_read) {
                return false;
            }
            is_in_array = true;
        }
    }
    is_in_array
}

/// A range depends only on scalars whose own ranges are fixed, so those are constrained first.
fn scalars(spec: &CaseSpec, streams: &Streams) -> Vec<u64> {
    let mut all: Vec<u64> = spec.args.iter().map(|arg| scalar_bits(arg, streams)).collect();
    for is_dependent in [false, true] {
        for (index, arg) in spec.args.iter().enumerate() {
            if let (Some(scalar), Some(constraints)) = (arg.scalar(), &arg.constraints)
                && constraints.ends.iter().any(|end| end.term.is_some()) == is_dependent
            {
                let element = scalar.ty.element;
                let mut bytes = element.pack(&[all[index]]);
                constrain(constraints, element, |other| scalar_value(spec, &all, other), &mut bytes);
                all[index] = element.load(&bytes, 0);
            }
        }
    }
    all
}

fn scalar_value(spec: &CaseSpec, scalars: &[u64], arg: usize) -> Number {
    spec.args[arg].element().map_or(Number::Integer(0), |element| element.to_number(scalars[arg]))
}

fn scalar_bits(arg: &Arg, streams: &Streams) -> u64 {
    let Some(scalar) = arg.scalar() else { return 0 };
    let element = scalar.ty.element;
    let mut word = [0; 8];
    let contents = Contents { name: &arg.name, data: &scalar.data, element };
    contents.fill(streams, 0, &mut word, 0..element.bytes());
    u64::from_le_bytes(word)
}

/// A block whose loads are being made.
struct Block<'a> {
    index: usize,
    bytes: usize,
    guard: Pattern,
    /// The block's arrays, in the order in which they are filled.
    members: Vec<Member<'a>>,
    streams: &'a Streams,
    /// Gives the value of the scalar with some index.
    value_of: &'a dyn Fn(usize) -> Number,
}

/// An array and its bytes within its block.
struct Member<'a> {
    arg: &'a Arg,
    array: &'a Array,
    range: Range<usize>,
}

impl Member<'_> {
    fn contents(&self) -> Contents<'_> {
        Contents { name: &self.arg.name, data: &self.array.data, element: self.array.ty.element }
    }
}

impl<'a> Block<'a> {
    fn new(
        spec: &'a CaseSpec,
        index: usize,
        layout: &BlockLayout,
        streams: &'a Streams,
        value_of: &'a dyn Fn(usize) -> Number,
    ) -> Self {
        let mut members = Vec::new();
        for (arg, range) in &layout.members {
            let arg = &spec.args[*arg];
            if let Some(array) = arg.array() {
                members.push(Member { arg, array, range: range.clone() });
            }
        }
        let guard = Pattern::guard(streams.word(&members[0].arg.name, GUARD_CALL), index);
        // Where arrays overlap, the data of the arrays that are read goes in last.
        members.sort_by_key(|member| (member.array.is_read(), member.array.alias.is_none()));
        Self { index, bytes: layout.bytes, guard, members, streams, value_of }
    }

    /// Fills `range` of `block` with a member's values for one call. Gives the pattern that the range then holds, if it
    /// holds one.
    fn fill(&self, member: &Member<'_>, call: u32, block: &mut [u8], range: Range<usize>) -> Option<Pattern> {
        let pattern = member.contents().fill(self.streams, call, block, range.clone());
        let Some(constraints) = &member.arg.constraints else { return pattern };
        let element = member.array.ty.element;
        let bytes = &mut block[range];
        if let Some(rows) = member.array.rows {
            let mut packed = rows.pack(bytes, element.bytes());
            constrain(constraints, element, self.value_of, &mut packed);
            rows.unpack(&packed, bytes, element.bytes());
        } else {
            constrain(constraints, element, self.value_of, bytes);
        }
        None
    }

    /// The whole block, as the first call finds it.
    fn first_load(&self) -> Load {
        let arrays_start = self.members.iter().map(|member| member.range.start).min().unwrap_or(0);
        let arrays_end = self.members.iter().map(|member| member.range.end).max().unwrap_or(0);
        let mut bytes = vec![0; self.bytes];
        let mut patterns = vec![(0..arrays_start, self.guard), (arrays_end..self.bytes, self.guard)];
        if let [only] = &self.members[..] {
            self.guard.fill(&mut bytes, 0..arrays_start);
            self.guard.fill(&mut bytes, arrays_end..self.bytes);
            if let Some(pattern) = self.fill(only, 0, &mut bytes, only.range.clone()) {
                patterns.insert(1, (only.range.clone(), pattern));
            }
        } else {
            // A gap between the arrays is a guard too.
            self.guard.fill(&mut bytes, 0..self.bytes);
            for member in &self.members {
                self.fill(member, 0, &mut bytes, member.range.clone());
            }
        }
        Load { block: self.index, at: 0, bytes, patterns }
    }

    /// A call that repeats the first gets the bytes of that call's load, which is then `repeated`.
    fn add_later_loads(&self, call: u32, repeated: Option<&Load>, loads: &mut Vec<Load>) {
        for member in self.members.iter().filter(|member| member.array.per_call) {
            let len = member.range.len();
            let mut bytes = vec![0; len];
            if let Some(first) = repeated {
                bytes.copy_from_slice(&first.bytes[member.range.clone()]);
            } else {
                self.fill(member, call, &mut bytes, 0..len);
            }
            loads.push(Load { block: self.index, at: member.range.start, bytes, patterns: Vec::new() });
        }
    }
}

/// What one argument is filled with. The name chooses the argument's stream.
struct Contents<'a> {
    name: &'a str,
    data: &'a Data,
    element: Element,
}

impl Contents<'_> {
    /// Fills `range` of a block for one call. Gives the pattern that the range then holds, if it holds one.
    fn fill(&self, streams: &Streams, call: u32, block: &mut [u8], range: Range<usize>) -> Option<Pattern> {
        let element = self.element;
        let bytes = &mut block[range.clone()];
        match self.data {
            Data::Random { low, high, edges } => {
                random::fill(&mut streams.stream(self.name, call), element, [*low, *high], *edges, bytes);
                None
            }
            Data::Repeat(bits) => {
                for index in 0..range.len() / element.bytes() {
                    element.store(bytes, index, *bits);
                }
                (*bits == 0).then_some(Pattern::ZERO)
            }
            Data::Bytes(all) => {
                let differs_by_call = all.len() > range.len();
                let from = if differs_by_call { call as usize * range.len() } else { 0 };
                bytes.copy_from_slice(&all[from..][..range.len()]);
                None
            }
            Data::Pattern => {
                // The words count from the array's own 16-byte line, so that they do not depend on the guard's size.
                let words_before_line = range.start / 16 * 4;
                let pattern = Pattern::output(streams.word(self.name, call), element).rewind(words_before_line);
                pattern.fill(block, range);
                Some(pattern)
            }
        }
    }
}
