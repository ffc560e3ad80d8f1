//! Exact binary fractions of any size.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};

use crate::spec::Element;

/// `digits` times 2 to the `exponent`.
#[derive(Debug, Clone, Default)]
pub struct Dyadic {
    digits: BigInt,
    exponent: i64,
}

impl Dyadic {
    /// `value` is finite.
    pub fn of(value: f64) -> Self {
        let (field, fraction) = ((value.to_bits() >> 52 & 0x7ff) as i64, (value.to_bits() & ((1 << 52) - 1)) as i64);
        let digits = if field == 0 { fraction } else { fraction | 1 << 52 };
        if digits == 0 {
            return Self::default();
        }
        let zeros = digits.trailing_zeros();
        Self {
            digits: ((digits >> zeros) * if value < 0.0 { -1 } else { 1 }).into(),
            exponent: field.max(1) - 1075 + i64::from(zeros),
        }
    }

    pub fn power_of_two(exponent: i64) -> Self {
        Self { digits: 1.into(), exponent }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let (finer, coarser) = if self.exponent < other.exponent { (self, other) } else { (other, self) };
        Self {
            digits: (&coarser.digits << (coarser.exponent - finer.exponent)) + &finer.digits,
            exponent: finer.exponent,
        }
    }

    pub fn times(&self, other: &Self) -> Self {
        Self { digits: &self.digits * &other.digits, exponent: self.exponent + other.exponent }
    }

    pub fn negated(&self) -> Self {
        Self { digits: -&self.digits, exponent: self.exponent }
    }

    pub fn abs(&self) -> Self {
        Self { digits: self.digits.magnitude().clone().into(), exponent: self.exponent }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.plus(&other.negated()).digits.sign().cmp(&Sign::NoSign)
    }

    /// The bits of the float nearest to this over `divisor`, with ties to even.
    pub fn nearest(&self, divisor: usize, element: Element) -> u64 {
        let (precision, least) = if element == Element::F32 { (24, -149) } else { (53, -1074) };
        let infinity = element.nearest(f64::INFINITY);
        const GUARD: i64 = 160;
        if self.digits.sign() == Sign::NoSign {
            return 0;
        }
        let scaled = self.digits.magnitude() << GUARD;
        // The lowest bit says whether the division left anything.
        let digits = (&scaled / divisor) | BigUint::from(&scaled % divisor != BigUint::ZERO);
        let exponent = self.exponent - GUARD;
        let last_place = (exponent + digits.bits() as i64 - precision).max(least);
        let dropped = (last_place - exponent) as u64;
        let kept = u64::try_from(&digits >> dropped).unwrap_or(0);
        let rounds_up = digits.bit(dropped - 1) && (digits.trailing_zeros() < Some(dropped - 1) || kept % 2 == 1);
        let bits = (((last_place - least) as u128) << (precision - 1)) + u128::from(kept) + u128::from(rounds_up);
        bits.min(infinity.into()) as u64 | u64::from(self.digits.sign() == Sign::Minus) << (element.bits() - 1)
    }
}
