//! The second step of shrinking: sets stretches of a failing case's random inputs to 0 or 1, while it fails alike.

use std::time::Instant;

use super::alike::fails_alike;
use crate::base::interrupt;
use crate::corners::Input;
use crate::exec::{CaseResult, Executor, ReadyCase};
use crate::spec::Data;

/// The simple values, in the order in which they are tried.
const SIMPLE_VALUES: [f64; 2] = [0.0, 1.0];

struct DataShrinker<'s, 'e, 'k> {
    executor: &'s mut Executor<'e>,
    deadline: Instant,
    /// The simplest case so far, and how it fails.
    simplest: ReadyCase<'k>,
    failure: CaseResult,
}

/// Gives the simplest form of `failing` that is found before the deadline, and how that fails. Only `inputs` are
/// changed.
pub fn shrink_data<'k>(
    executor: &mut Executor<'_>,
    inputs: &[Input],
    failing: ReadyCase<'k>,
    failure: CaseResult,
    deadline: Instant,
) -> (ReadyCase<'k>, CaseResult) {
    let mut shrinker = DataShrinker { executor, deadline, simplest: failing, failure };
    for value in SIMPLE_VALUES {
        for input in inputs {
            shrinker.simplify(input, value);
        }
    }
    (shrinker.simplest, shrinker.failure)
}

impl DataShrinker<'_, '_, '_> {
    /// Sets ever shorter stretches of one argument to `value`. An element that is zero already stays so.
    fn simplify(&mut self, input: &Input, value: f64) {
        let element = input.element();
        let zero = input.nearest(0.0);
        let simple = input.nearest(value);
        let mut bytes = self.simplest.case.bytes_of(input.arg);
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
                if simpler != bytes && self.try_bytes(input, &simpler) {
                    bytes = simpler;
                }
            }
        }
    }

    /// Runs the simplest case with other bytes in one argument. If it fails alike, it is the simplest from now on.
    fn try_bytes(&mut self, input: &Input, bytes: &[u8]) -> bool {
        let kernel = self.simplest.kernel;
        let mut spec = self.simplest.case.spec.clone();
        spec.args[input.arg].set_data(Data::Bytes(bytes.into()));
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
