//! Takes a case's operands to the arithmetic for their type, and collects the results into an expectation.

use std::borrow::Cow;

use super::operands::{Bounded, Operand, Sink};
use super::{complex, float, integer};
use crate::reference::{CheckedResult, Expectation, Expected, Prepared, Subject};
use crate::spec::{Element, Exact, Interval, ScalarRole};

/// A larger shift gives the same results, since every result is narrower.
const MOST_FRACTION_BITS: u64 = 120;

/// `exact` must have passed [`Exact::check`] for this case.
pub fn expect(exact: &Exact, case: &Prepared) -> Expectation {
    Expectation::of_each_result(&case.spec, |call, checked| expect_result(exact, case, call, checked))
}

fn expect_result(exact: &Exact, case: &Prepared, call: usize, checked: CheckedResult) -> Expected {
    let input_elements = exact.input_elements(&case.spec);
    let input_bytes = exact.inputs.map(|arg| match case.spec.args[arg].scalar() {
        Some(scalar) => Cow::Owned(scalar.ty.element.pack(&[case.start.scalars[arg]])),
        None => case.input_of_call(arg, call),
    });
    let operands = [0, 1].map(|input| Operand { element: input_elements[input], bytes: &input_bytes[input] });

    let element = checked.element;
    let mut expected = Expected::new(checked, vec![0; checked.size(&case.spec)]);
    expected.signed_zeros = false;
    expected.is_proven = element.is_float();
    let depends_on_order = element.is_float() && !exact.any_order && !exact.op.is_by_element();
    let mut sink = |index: usize, result: Bounded| {
        store(&mut expected, element, index, &result);
        if depends_on_order {
            expected.in_any_order.push(result.in_any_order);
        }
    };
    let evaluate = |exact: &Exact, operands: [Operand<'_>; 2], sink: Sink<'_>| match element.float_format() {
        Some(format) => float::evaluate(exact, operands, element, format, sink),
        None => integer::evaluate(exact, operands, fraction_bits(case), element, sink),
    };
    if exact.mixes_parts() {
        // One result holds both parts in turn. Of two results, the first holds the real parts.
        let results: Vec<Subject> = CheckedResult::to_compute(&case.spec).map(|one| one.subject).collect();
        let position = results.iter().position(|subject| *subject == checked.subject).unwrap_or(0);
        for (index, sum) in complex::real_sums(exact, operands).skip(position).step_by(results.len()).enumerate() {
            evaluate(&sum.exact, sum.operands(), &mut |_, result| sink(index, result));
        }
    } else {
        evaluate(exact, operands, &mut sink);
    }
    expected
}

/// An interval is far larger than an element. So no interval is kept until one admits more than its nominal value.
fn store(expected: &mut Expected, element: Element, index: usize, result: &Bounded) {
    element.store(&mut expected.nominal, index, result.nominal);
    if expected.bounds.is_empty() && result.bounds == Interval::only(element, result.nominal) {
        return;
    }
    for earlier in expected.bounds.len()..index {
        let bits = element.load(&expected.nominal, earlier);
        expected.bounds.push(Interval::only(element, bits));
    }
    expected.bounds.push(result.bounds);
}

/// The value of the case's `fix_point` argument, or 0 if the case has none.
fn fraction_bits(case: &Prepared) -> u32 {
    match case.spec.args.iter().position(|arg| arg.is_scalar_with_role(ScalarRole::FixPoint)) {
        Some(arg) => case.start.scalars[arg].min(MOST_FRACTION_BITS) as u32,
        None => 0,
    }
}
