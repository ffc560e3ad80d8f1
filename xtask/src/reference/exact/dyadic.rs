//! Binary fractions of any size. Every finite float is one, and their sums and products are exact.

use num_bigint::{BigInt, BigUint, Sign};

use super::real::Real;
use crate::spec::FloatFormat;

/// How many further bits a quotient is computed to before it is rounded. That is more than any divisor and any
/// significand have together.
const GUARD_BITS: i64 = 160;

/// The number `digits` times 2 to the power `exponent`.
#[derive(Debug, Clone, Default)]
pub struct Dyadic {
    digits: BigInt,
    exponent: i64,
}

impl Real for Dyadic {
    fn of(value: f64) -> Self {
        const FORMAT: FloatFormat = FloatFormat::Binary64;
        let bits = value.abs().to_bits();
        if bits == 0 {
            return Self::default();
        }
        let exponent_field = (bits >> FORMAT.fraction_bits()) as i64;
        let mut significand = bits % FORMAT.least_normal_bits();
        let mut exponent = i64::from(FORMAT.least_exponent());
        if exponent_field > 0 {
            // A normal value has a hidden bit.
            significand += FORMAT.least_normal_bits();
            exponent += exponent_field - 1;
        }
        let zeros = significand.trailing_zeros();
        let digits = BigInt::from(significand >> zeros);
        Self { digits: if value < 0.0 { -digits } else { digits }, exponent: exponent + i64::from(zeros) }
    }

    fn power_of_two(exponent: i32) -> Self {
        Self { digits: 1.into(), exponent: exponent.into() }
    }

    fn plus(&self, other: &Self) -> Self {
        let (finer, coarser) = if self.exponent < other.exponent { (self, other) } else { (other, self) };
        let aligned = &coarser.digits << (coarser.exponent - finer.exponent);
        Self { digits: aligned + &finer.digits, exponent: finer.exponent }
    }

    fn times(&self, other: &Self) -> Self {
        Self { digits: &self.digits * &other.digits, exponent: self.exponent + other.exponent }
    }

    fn abs(&self) -> Self {
        Self { digits: self.digits.magnitude().clone().into(), exponent: self.exponent }
    }

    fn is_below(&self, other: &Self) -> bool {
        let negated = Self { digits: -&other.digits, exponent: other.exponent };
        self.plus(&negated).digits.sign() == Sign::Minus
    }

    fn nearest(&self, divisor: usize, format: FloatFormat) -> u64 {
        let sign_bit = match self.digits.sign() {
            Sign::NoSign => return 0,
            Sign::Plus => 0,
            Sign::Minus => format.sign_bit(),
        };
        let dividend = self.digits.magnitude() << GUARD_BITS;
        let mut quotient = &dividend / divisor;
        // The lowest bit records a remainder, so that a quotient just above a tie is not taken for the tie.
        if &dividend % divisor != BigUint::ZERO {
            quotient.set_bit(0, true);
        }
        sign_bit | nearest_magnitude(&quotient, self.exponent - GUARD_BITS, format)
    }
}

/// The bits of the positive float that is nearest to `digits` times 2 to the power `exponent`.
fn nearest_magnitude(digits: &BigUint, exponent: i64, format: FloatFormat) -> u64 {
    // The float's last bit is worth 2 to the power `last_place`. Subnormal values all have the least last place.
    let least_place = i64::from(format.least_exponent());
    let first_place_above = exponent + digits.bits() as i64;
    let last_place = (first_place_above - i64::from(format.precision())).max(least_place);

    let dropped_bits = (last_place - exponent) as u64;
    let significand = u64::try_from(digits >> dropped_bits).unwrap_or(0);
    let is_half_or_more = digits.bit(dropped_bits - 1);
    let has_lower_bits = digits.trailing_zeros() < Some(dropped_bits - 1);
    let rounds_up = is_half_or_more && (has_lower_bits || significand % 2 == 1);

    // The hidden bit, and any carry from rounding, spill over into the exponent's field, as they should.
    let exponent_field = ((last_place - least_place) as u128) << format.fraction_bits();
    let bits = exponent_field + u128::from(significand) + u128::from(rounds_up);
    bits.min(format.infinity_bits().into()) as u64
}
