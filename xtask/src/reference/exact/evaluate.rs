//! Takes a case's operands to the arithmetic for their type.

use super::{float, integer};
use crate::reference::{Expectation, Expected, Prepared, Subject};
use crate::spec::{Element, Exact, Interval, Op, ScalarRole};

/// One output.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounded {
    pub nominal: u64,
    pub bounds: Interval,
    pub in_any_order: Interval,
}

impl Bounded {
    pub fn new(nominal: u64, bounds: Interval) -> Self {
        Self { nominal, bounds, in_any_order: bounds }
    }
}

/// `exact` has passed [`Exact::check`] for this case.
pub fn expect(exact: &Exact, Prepared { spec, start, .. }: &Prepared) -> Expectation {
    let operands = exact.operands(spec);
    let is_shift = |arg: &crate::spec::Arg| arg.scalar().is_some_and(|scalar| scalar.role == ScalarRole::FixPoint);
    let shift = spec.args.iter().position(is_shift).map_or(0, |arg| start.scalars[arg].min(120) as u32);
    let of_call = |call: usize, checked @ (_, element, _): (Subject, Element, _)| {
        let bits = [0, 1].map(|at| {
            let (arg, (element, len)) = (exact.inputs[at], operands[at]);
            match spec.args[arg].array() {
                Some(array) => {
                    let bytes = start.loaded(arg, if array.per_call { call } else { 0 });
                    (0..len).map(|index| element.load(bytes, index)).collect()
                }
                None => vec![start.scalars[arg]],
            }
        });
        let results = match element.is_float() {
            true => float::evaluate(exact, element, &bits),
            false => integer::evaluate(exact, operands.map(|(element, _)| element), &bits, shift, element),
        };
        let mut expected =
            Expected::new(checked, element.pack(&results.iter().map(|one| one.nominal).collect::<Vec<_>>()));
        expected.signed_zeros = false;
        if element.is_float()
            || results.iter().any(|one| one.bounds.low != one.bounds.high || one.bounds.modulo_bits > 0)
        {
            expected.bounds = results.iter().map(|one| one.bounds).collect();
        }
        if element.is_float() && !exact.any_order && !matches!(exact.op, Op::Add | Op::Sub | Op::Mul | Op::Scale) {
            expected.in_any_order = results.iter().map(|one| one.in_any_order).collect();
        }
        expected
    };
    let calls = (0..spec.calls as usize).map(|call| Subject::all(spec).map(|checked| of_call(call, checked)).collect());
    Expectation { calls: calls.collect() }
}
