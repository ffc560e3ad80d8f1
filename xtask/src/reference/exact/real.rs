//! The arithmetic that the bounds of floats are computed in. `f64` is fast, and `Dyadic` is exact.

use crate::spec::FloatFormat;

pub trait Real: Clone + Default {
    /// `value` must be finite.
    fn of(value: f64) -> Self;
    fn power_of_two(exponent: i32) -> Self;
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn abs(&self) -> Self;
    fn is_below(&self, other: &Self) -> bool;

    /// The bits of the float that is nearest to this number divided by `divisor`. Ties go to the even float.
    fn nearest(&self, divisor: usize, format: FloatFormat) -> u64;

    fn scaled(&self, factor: f64) -> Self {
        self.times(&Self::of(factor))
    }
}

impl Real for f64 {
    fn of(value: f64) -> Self {
        value
    }

    fn power_of_two(exponent: i32) -> Self {
        2f64.powi(exponent)
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn abs(&self) -> Self {
        f64::abs(*self)
    }

    fn is_below(&self, other: &Self) -> bool {
        self < other
    }

    fn nearest(&self, divisor: usize, format: FloatFormat) -> u64 {
        format.nearest(self / divisor as f64)
    }
}
