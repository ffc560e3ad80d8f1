//! Takes a case's operands to the arithmetic for their type.

use super::{float, integer};
use crate::reference::{CheckedResult, Expectation, Expected, Prepared};
use crate::spec::{Arg, Element, Exact, Interval, ScalarRole};

/// It is given each output in order, with its index.
pub type Sink<'a> = &'a mut dyn FnMut(usize, Bounded);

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

/// An input's elements as they lie in the case.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub element: Element,
    pub bytes: &'a [u8],
}

/// An operand's elements as numbers of a wider type.
pub struct Numbers<'a, T> {
    operand: Operand<'a>,
    convert: fn(Element, u64) -> T,
    /// The first elements, converted once. A matrix product reads each many times, and a long array is not copied.
    first: Vec<T>,
}

impl<'a, T: Clone> Numbers<'a, T> {
    const MOST_CONVERTED: usize = 1 << 16;

    pub fn new(operand: Operand<'a>, convert: fn(Element, u64) -> T) -> Self {
        let mut numbers = Self { operand, convert, first: Vec::new() };
        numbers.first = (0..numbers.len().min(Self::MOST_CONVERTED)).map(|index| numbers.get(index)).collect();
        numbers
    }

    pub fn len(&self) -> usize {
        self.operand.bytes.len() / self.operand.element.bytes()
    }

    #[inline]
    pub fn get(&self, index: usize) -> T {
        match self.first.get(index) {
            Some(number) => number.clone(),
            None => (self.convert)(self.operand.element, self.operand.element.load(self.operand.bytes, index)),
        }
    }
}

/// `exact` has passed [`Exact::check`] for this case.
pub fn expect(exact: &Exact, case: &Prepared) -> Expectation {
    let of_call =
        |call| CheckedResult::all(&case.spec).map(|checked| expect_result(exact, case, call, checked)).collect();
    Expectation { calls: (0..case.spec.calls as usize).map(of_call).collect() }
}

fn expect_result(exact: &Exact, case: &Prepared, call: usize, checked: CheckedResult) -> Expected {
    let Prepared { spec, start, .. } = case;
    let element = checked.element;
    let types = exact.input_elements(spec);
    let scalars = exact.inputs.map(|arg| start.scalars[arg].to_le_bytes());
    let operands = [0, 1].map(|at| {
        let arg = exact.inputs[at];
        let bytes = match spec.args[arg].array() {
            Some(array) => start.loaded(arg, if array.per_call { call } else { 0 }),
            None => &scalars[at][..types[at].bytes()],
        };
        Operand { element: types[at], bytes }
    });
    let mut expected = Expected::new(checked, vec![0; checked.size(spec)]);
    expected.signed_zeros = false;
    expected.is_proven = element.is_float();
    let has_orders = element.is_float() && !exact.any_order && !exact.op.is_by_element();
    let mut keep = |index: usize, result: Bounded| {
        element.store(&mut expected.nominal, index, result.nominal);
        // An interval is far larger than an element, so none is kept until one holds more than the nominal value.
        if !expected.bounds.is_empty() || result.bounds != Interval::only(element, result.nominal) {
            let earlier = expected.bounds.len()..index;
            expected.bounds.extend(earlier.map(|at| Interval::only(element, element.load(&expected.nominal, at))));
            expected.bounds.push(result.bounds);
        }
        if has_orders {
            expected.in_any_order.push(result.in_any_order);
        }
    };
    if element.is_float() {
        float::evaluate(exact, operands, &mut keep);
    } else {
        let is_shift = |arg: &Arg| arg.scalar().is_some_and(|scalar| scalar.role == ScalarRole::FixPoint);
        let shift = spec.args.iter().position(is_shift).map_or(0, |arg| start.scalars[arg].min(120) as u32);
        integer::evaluate(exact, operands, shift, element, &mut keep);
    }
    expected
}
