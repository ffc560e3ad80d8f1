//! The second step of shrinking: sets stretches of a failing case's random inputs to 0 or 1, while it fails alike.

use std::time::Instant;

use super::alike::fails_alike;
use crate::base::interrupt;
use crate::exec::{CaseResult, Executor, ReadyCase};
use crate::spec::{ArgKind, CaseSpec, Data, Element, Reference, ScalarRole};

/// The simple values, in the order in which they are tried.
const SIMPLE_VALUES: [f64; 2] = [0.0, 1.0];

/// An argument whose values the seed has drawn.
struct RandomArg {
    index: usize,
    element: Element,
    low: f64,
    high: f64,
}

impl RandomArg {
    /// Gives the bits of the value nearest to `value` that lies in the argument's range.
    fn nearest(&self, value: f64) -> u64 {
        let value = value.clamp(self.low, self.high);
        if self.element.is_float() { self.element.nearest(value) } else { self.element.at_rank(value as i128) }
    }
}

struct DataShrinker<'s, 'e, 'k> {
    executor: &'s mut Executor<'e>,
    deadline: Instant,
    /// The simplest case so far, and how it fails.
    simplest: ReadyCase<'k>,
    failure: CaseResult,
}

/// Gives the simplest form of `failing` that is found before the deadline, and how that fails.
pub fn shrink_data<'k>(
    executor: &mut Executor<'_>,
    failing: ReadyCase<'k>,
    failure: CaseResult,
    deadline: Instant,
) -> (ReadyCase<'k>, CaseResult) {
    let args = random_args(failing.case.spec.clone());
    let mut shrinker = DataShrinker { executor, deadline, simplest: failing, failure };
    for value in SIMPLE_VALUES {
        for arg in &args {
            shrinker.simplify(arg, value);
        }
    }
    (shrinker.simplest, shrinker.failure)
}

/// Gives the type and the data of an argument that the kernel reads.
fn input_data(spec: &mut CaseSpec, arg: usize) -> Option<(Element, &mut Data)> {
    match &mut spec.args[arg].kind {
        ArgKind::Array(array) if array.is_read() => Some((array.ty.element, &mut array.data)),
        ArgKind::Scalar(scalar) if scalar.role == ScalarRole::Plain => Some((scalar.ty.element, &mut scalar.data)),
        _ => None,
    }
}

/// Values that the testset has chosen stay as they are. So do all values where the results are stored with them.
fn random_args(mut spec: CaseSpec) -> Vec<RandomArg> {
    if matches!(spec.reference, Reference::Stored(_)) {
        return Vec::new();
    }
    let mut args = Vec::new();
    for index in 0..spec.args.len() {
        if let Some((element, Data::Random { low, high, .. })) = input_data(&mut spec, index) {
            args.push(RandomArg { index, element, low: low.to_f64(), high: high.to_f64() });
        }
    }
    args
}

impl DataShrinker<'_, '_, '_> {
    /// Sets ever shorter stretches of one argument to `value`. An element that is zero already stays so.
    fn simplify(&mut self, arg: &RandomArg, value: f64) {
        let element = arg.element;
        let zero = arg.nearest(0.0);
        let simple = arg.nearest(value);
        let mut bytes = self.bytes_of(arg);
        let len = bytes.len() / element.bytes();
        let halve = |width: &usize| (*width > 1).then(|| width.div_ceil(2));
        for width in std::iter::successors(Some(len.max(1)), halve) {
            for from in (0..len).step_by(width) {
                if Instant::now() >= self.deadline || interrupt::requested() {
                    return;
                }
                let mut simpler = bytes.clone();
                for at in from..len.min(from + width) {
                    if element.load(&bytes, at) != zero {
                        element.store(&mut simpler, at, simple);
                    }
                }
                if simpler != bytes && self.try_bytes(arg, &simpler) {
                    bytes = simpler;
                }
            }
        }
    }

    fn bytes_of(&self, arg: &RandomArg) -> Vec<u8> {
        let case = &self.simplest.case;
        match case.spec.args[arg.index].array() {
            Some(_) => case.input_of_all_calls(arg.index),
            None => arg.element.pack(&[case.start.scalars[arg.index]]),
        }
    }

    /// Runs the simplest case with other bytes in one argument. If it fails alike, it is the simplest from now on.
    fn try_bytes(&mut self, arg: &RandomArg, bytes: &[u8]) -> bool {
        let kernel = self.simplest.kernel;
        let mut spec = self.simplest.case.spec.clone();
        if let Some((_, data)) = input_data(&mut spec, arg.index) {
            *data = Data::Bytes(bytes.into());
        }
        let case = self.simplest.case.with_spec(&kernel.test, spec);
        let Some((ready, result)) = self.executor.run_all(kernel, vec![case]).pop() else { return false };
        if !fails_alike(&result, &self.failure) {
            return false;
        }
        self.simplest = ready;
        self.failure = result;
        true
    }
}
