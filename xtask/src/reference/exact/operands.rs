//! What goes into the exact arithmetic, and what comes out of it.

use crate::spec::{Element, Interval};

/// An input's elements, as they lie in the case.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub element: Element,
    pub bytes: &'a [u8],
}

/// An operand's elements as numbers of a wider type.
pub struct Numbers<'a, T> {
    operand: Operand<'a>,
    convert: fn(Element, u64) -> T,
    /// The first elements are converted once, since a matrix product reads each of them many times. The others are
    /// converted on demand, so that a long array is not copied.
    converted: Vec<T>,
}

impl<'a, T: Clone> Numbers<'a, T> {
    const MOST_CONVERTED: usize = 1 << 16;

    pub fn new(operand: Operand<'a>, convert: fn(Element, u64) -> T) -> Self {
        let first_bits = operand.element.load_all(operand.bytes).take(Self::MOST_CONVERTED);
        let converted = first_bits.map(|bits| convert(operand.element, bits)).collect();
        Self { operand, convert, converted }
    }

    pub fn len(&self) -> usize {
        self.operand.bytes.len() / self.operand.element.bytes()
    }

    #[inline]
    pub fn get(&self, index: usize) -> T {
        match self.converted.get(index) {
            Some(number) => number.clone(),
            None => self.convert_on_demand(index),
        }
    }

    #[cold]
    fn convert_on_demand(&self, index: usize) -> T {
        let bits = self.operand.element.load(self.operand.bytes, index);
        (self.convert)(self.operand.element, bits)
    }
}

/// What one element of an output may be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounded {
    /// The bits of the exact result, correctly rounded.
    pub nominal: u64,
    pub bounds: Interval,
    /// The bounds that would hold if the terms could be summed in any order.
    pub in_any_order: Interval,
}

impl Bounded {
    /// A result whose bounds do not depend on the order of summation.
    pub fn new(nominal: u64, bounds: Interval) -> Self {
        Self { nominal, bounds, in_any_order: bounds }
    }

    /// A result that has one right value: the type's nearest to `value`.
    pub fn only(element: Element, value: f64) -> Self {
        let bits = element.nearest(value);
        Self::new(bits, Interval::only(element, bits))
    }
}

/// A function that receives each element of the output in order, with its index.
pub type Sink<'a> = &'a mut dyn FnMut(usize, Bounded);
