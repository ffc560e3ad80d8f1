//! Turns an operation on complex numbers into real sums: one for each part of each output.

use super::operands::Operand;
use crate::spec::{Element, Exact, Op};

/// One part of one output, as a real operation with operands of its own.
pub struct RealSum {
    pub exact: Exact,
    elements: [Element; 2],
    bytes: [Vec<u8>; 2],
}

impl RealSum {
    pub fn operands(&self) -> [Operand<'_>; 2] {
        [0, 1].map(|input| Operand { element: self.elements[input], bytes: &self.bytes[input] })
    }
}

/// One input's values, in a type that also holds their negatives.
struct Parts<'a> {
    operand: Operand<'a>,
    is_conjugated: bool,
}

impl Parts<'_> {
    fn element(&self) -> Element {
        if self.operand.element.is_float() { self.operand.element } else { Element::I64 }
    }

    fn count(&self) -> usize {
        self.operand.bytes.len() / self.operand.element.bytes() / 2
    }

    /// The bits of the real and the imaginary part of one number.
    fn get(&self, index: usize) -> [u64; 2] {
        let [real, imaginary] = [0, 1].map(|part| {
            let bits = self.operand.element.load(self.operand.bytes, 2 * index + part);
            self.element().at_rank(self.operand.element.rank(bits))
        });
        [real, if self.is_conjugated { self.negative(imaginary) } else { imaginary }]
    }

    fn negative(&self, bits: u64) -> u64 {
        self.element().at_rank(-self.element().rank(bits))
    }
}

/// Gives the real part of the first output, then its imaginary part, and so on.
pub fn real_sums<'a>(exact: &'a Exact, operands: [Operand<'a>; 2]) -> impl Iterator<Item = RealSum> + 'a {
    let inputs = [0, 1].map(|input| Parts { operand: operands[input], is_conjugated: exact.conjugates[input] });
    let lens = [inputs[0].count(), inputs[1].count()];
    let terms = move |index: usize| exact.terms(lens, index / 2).indices();
    (0..2 * exact.outputs(lens)).map(move |index| real_sum(exact, &inputs, terms(index), index % 2))
}

fn real_sum(
    exact: &Exact,
    [a, b]: &[Parts<'_>; 2],
    terms: impl Iterator<Item = (usize, usize)>,
    part: usize,
) -> RealSum {
    let has_products = exact.op.input_count() == 2;
    let mut first = Vec::new();
    let mut second = Vec::new();
    for (i, k) in terms {
        if has_products {
            let [real, imaginary] = b.get(k);
            first.extend(a.get(i));
            second.extend(if part == 0 { [real, b.negative(imaginary)] } else { [imaginary, real] });
        } else {
            first.push(a.get(i)[part]);
        }
    }
    // Kernels differ too much in how they group the four products for any `normal` order.
    let op = if has_products { Op::Dot } else { exact.op };
    let exact = Exact { op, any_order: exact.any_order || has_products, is_complex: false, ..exact.clone() };
    let second = if has_products { &second } else { &first };
    RealSum { exact, elements: [a.element(), b.element()], bytes: [a.element().pack(&first), b.element().pack(second)] }
}
