//! The integers that exact integer results are computed in. 128 bits are fast, and `BigInt` is always wide enough.

use std::num::Wrapping;
use std::ops::{Add, Mul, Shl, Shr, Sub};

use num_bigint::BigInt;

use crate::spec::Element;

pub trait Wide:
    Clone
    + Ord
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    fn of(value: i128) -> Self;

    /// The lowest 128 bits, in two's complement.
    fn low_bits(&self) -> i128;

    fn divided_towards_zero(self, divisor: usize) -> Self;

    fn total(terms: impl Iterator<Item = Self>) -> Self {
        terms.fold(Self::of(0), Add::add)
    }

    /// The value that C's conversion to an integer type gives.
    fn wrapped_to(&self, element: Element) -> Self {
        let bits = element.at_rank(self.low_bits());
        Self::of(element.rank(bits))
    }
}

/// Nothing ever wraps in 128 bits. `Wrapping` only spares each operation its overflow check.
impl Wide for Wrapping<i128> {
    fn of(value: i128) -> Self {
        Self(value)
    }

    fn low_bits(&self) -> i128 {
        self.0
    }

    fn divided_towards_zero(self, divisor: usize) -> Self {
        Self(self.0 / divisor as i128)
    }
}

impl Wide for BigInt {
    fn of(value: i128) -> Self {
        value.into()
    }

    fn low_bits(&self) -> i128 {
        u128::try_from(self & BigInt::from(u128::MAX)).unwrap_or(0) as i128
    }

    fn divided_towards_zero(self, divisor: usize) -> Self {
        self / divisor
    }
}
