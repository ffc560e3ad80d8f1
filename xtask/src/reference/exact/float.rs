//! Computes the results of an operation on floats. A single operation has one right value, and a sum has bounds.

use super::float_sum::FloatSum;
use super::operands::{Bounded, Numbers, Operand, Sink};
use crate::spec::{Element, Exact, FloatFormat, Op};

/// The output has the type `element` and the format `format`, which holds every value of the operands.
pub fn evaluate(exact: &Exact, operands: [Operand<'_>; 2], element: Element, format: FloatFormat, sink: Sink<'_>) {
    let [a, b] = operands.map(|operand| Numbers::new(operand, Element::to_f64));
    let lens = [a.len(), b.len()];
    let mut sum = FloatSum::new(exact, element, format, 0);
    let mut scratch = Vec::new();
    for index in 0..exact.outputs(lens) {
        let terms = exact.terms(lens, index);
        // A binary64 sum or product of two narrower values rounds to the right value of their format.
        let result = match exact.op {
            Op::Add => Bounded::only(element, a.get(terms.a_at) + b.get(terms.b_at)),
            Op::Sub => Bounded::only(element, a.get(terms.a_at) - b.get(terms.b_at)),
            Op::Mul | Op::Scale => Bounded::only(element, a.get(terms.a_at) * b.get(terms.b_at)),
            Op::Sum | Op::Mean | Op::Power | Op::Dot | Op::Matmul | Op::Conv | Op::Correlate => {
                if sum.count != terms.count {
                    sum = FloatSum::new(exact, element, format, terms.count);
                }
                let second_factor = |k: usize| if sum.has_products { b.get(k) } else { 1.0 };
                let factors = terms.indices().map(|(i, k)| (a.get(i), second_factor(k)));
                sum.bounded(factors, &mut scratch)
            }
        };
        sink(index, result);
    }
}
