//! The binary floating-point formats, and the facts about each.
//!
//! Every match on a [`FloatFormat`] is exhaustive, so that the compiler points at each place that a new format needs.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FloatFormat {
    /// `_Float16`
    Binary16,
    /// `__bf16`, which is the upper half of a binary32.
    Brain16,
    Binary32,
    Binary64,
}

/// The widths of a format's fields, beside its sign bit. All of its limits follow from them.
struct Fields {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl FloatFormat {
    const fn fields(self) -> Fields {
        match self {
            Self::Binary16 => Fields { exponent_bits: 5, fraction_bits: 10 },
            Self::Brain16 => Fields { exponent_bits: 8, fraction_bits: 7 },
            Self::Binary32 => Fields { exponent_bits: 8, fraction_bits: 23 },
            Self::Binary64 => Fields { exponent_bits: 11, fraction_bits: 52 },
        }
    }

    /// The bits of the significand that are stored.
    pub const fn fraction_bits(self) -> u32 {
        self.fields().fraction_bits
    }

    /// The bits of the significand, with the hidden bit.
    pub const fn precision(self) -> i32 {
        self.fraction_bits() as i32 + 1
    }

    /// The exponent of the greatest finite value, which is also the exponent's bias.
    pub const fn greatest_exponent(self) -> i32 {
        (1 << (self.fields().exponent_bits - 1)) - 1
    }

    /// The least subnormal value is 2 to this power.
    pub const fn least_exponent(self) -> i32 {
        1 - self.greatest_exponent() - self.fraction_bits() as i32
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.fields().exponent_bits + self.fraction_bits())
    }

    pub const fn least_normal_bits(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub const fn greatest_finite_bits(self) -> u64 {
        self.infinity_bits() - 1
    }

    pub const fn infinity_bits(self) -> u64 {
        self.sign_bit() - self.least_normal_bits()
    }

    /// Whether every value of `other` is a value of this format.
    pub const fn holds(self, other: Self) -> bool {
        self.precision() >= other.precision() && self.greatest_exponent() >= other.greatest_exponent()
    }

    /// Below this magnitude, a product of four values is subnormal, such as the product of two sums of squares.
    /// `_Float16` has so few exponents that ordinary values lie below that level, so its level is for a product of two.
    pub fn underflow_level(self) -> f64 {
        let of_two = self.to_f64(self.least_normal_bits()).sqrt();
        if self == Self::Binary16 { of_two } else { of_two.sqrt() }
    }

    /// The most units in the last place that still count as a rounding error. They are at most 1/64 of a value.
    pub fn most_steps_of_rounding(self) -> i128 {
        1 << (self.precision() - 7)
    }

    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::Binary16 | Self::Brain16 => self.value_by_fields(bits),
            Self::Binary32 => f32::from_bits(bits as u32).into(),
            Self::Binary64 => f64::from_bits(bits),
        }
    }

    /// The bits of the format's nearest value.
    pub fn nearest(self, value: f64) -> u64 {
        match self {
            Self::Binary16 | Self::Brain16 => self.nearest_by_fields(value),
            Self::Binary32 => (value as f32).to_bits().into(),
            Self::Binary64 => value.to_bits(),
        }
    }

    /// Reads what [`Self::show`] gives.
    pub fn parse(self, written: &str) -> Option<u64> {
        match self {
            Self::Binary16 | Self::Brain16 => written.parse().ok().map(|value| self.nearest(value)),
            Self::Binary32 => written.parse().ok().map(|value: f32| value.to_bits().into()),
            Self::Binary64 => written.parse().ok().map(f64::to_bits),
        }
    }

    /// The shortest text that reads back as the same value.
    pub fn show(self, bits: u64) -> String {
        match self {
            Self::Binary16 | Self::Brain16 => format!("{:?}", self.with_fewest_digits(bits)),
            Self::Binary32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Binary64 => format!("{:?}", f64::from_bits(bits)),
        }
    }

    /// This method and the next two serve the formats that Rust has no type for.
    fn value_by_fields(self, bits: u64) -> f64 {
        let sign = if bits & self.sign_bit() == 0 { 1.0 } else { -1.0 };
        let magnitude = bits & (self.sign_bit() - 1);
        if magnitude >= self.infinity_bits() {
            return if magnitude == self.infinity_bits() { sign * f64::INFINITY } else { f64::NAN };
        }
        // The subnormal values have the same step as the least normal ones.
        let doublings = (magnitude >> self.fraction_bits()).saturating_sub(1);
        let steps = magnitude - (doublings << self.fraction_bits());
        sign * steps as f64 * power_of_two(self.least_exponent() + doublings as i32)
    }

    fn nearest_by_fields(self, value: f64) -> u64 {
        if value.is_nan() {
            return self.infinity_bits() | self.least_normal_bits() >> 1;
        }
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let double = Self::Binary64;
        let exponent = (value.abs().to_bits() >> double.fraction_bits()) as i32 - double.greatest_exponent();
        if exponent > self.greatest_exponent() {
            return sign | self.infinity_bits();
        }
        let exponent_of_step = (exponent - self.fraction_bits() as i32).max(self.least_exponent());
        let steps = (value.abs() * power_of_two(-exponent_of_step)).round_ties_even() as u64;
        let doublings = (exponent_of_step - self.least_exponent()) as u64;
        // A carry out of the fraction raises the exponent, and that of the greatest value gives infinity.
        sign | ((doublings << self.fraction_bits()) + steps)
    }

    /// A number that rounds to these bits. A whole number keeps all its digits, unless it is huge.
    fn with_fewest_digits(self, bits: u64) -> f64 {
        const MOST_DIGITS: usize = 5;
        let value = self.to_f64(bits);
        if value.fract() == 0.0 && value.abs() < 1e5 {
            return value;
        }
        let mut rounded = (0..MOST_DIGITS).filter_map(|decimals| format!("{value:.decimals$e}").parse().ok());
        rounded.find(|short| self.nearest(*short) == bits).unwrap_or(value)
    }
}

/// `exponent` must be that of a normal binary64.
fn power_of_two(exponent: i32) -> f64 {
    let double = FloatFormat::Binary64;
    f64::from_bits(((exponent + double.greatest_exponent()) as u64) << double.fraction_bits())
}

#[cfg(test)]
mod tests {
    use super::FloatFormat;

    #[test]
    fn every_half_float_converts_both_ways_and_rounds_to_even() {
        for format in [FloatFormat::Binary16, FloatFormat::Brain16] {
            for bits in 0..=0xffff {
                let value = format.to_f64(bits);
                let magnitude = bits & 0x7fff;
                assert_eq!(value.is_nan(), magnitude > format.infinity_bits());
                if value.is_nan() {
                    assert!(format.to_f64(format.nearest(value)).is_nan());
                    continue;
                }
                assert_eq!(format.nearest(value), bits);
                assert_eq!(format.parse(&format.show(bits)), Some(bits));
                if magnitude < format.greatest_finite_bits() {
                    let tie = (value + format.to_f64(bits + 1)) / 2.0;
                    assert_eq!(format.nearest(tie), bits + bits % 2);
                    assert_eq!(format.nearest(f64::from_bits(tie.to_bits() - 1)), bits);
                    assert_eq!(format.nearest(f64::from_bits(tie.to_bits() + 1)), bits + 1);
                }
            }
        }
        for bits in 0..0x7f81 {
            assert_eq!(FloatFormat::Brain16.to_f64(bits), f64::from(f32::from_bits((bits as u32) << 16)));
        }
        let half = FloatFormat::Binary16;
        assert_eq!([0x3c00, 0x7bff, 1].map(|bits| half.to_f64(bits)), [1.0, 65504.0, 2f64.powi(-24)]);
        assert_eq!([65519.9, 65520.0, 1e300, 1e-300].map(|value| half.nearest(value)), [0x7bff, 0x7c00, 0x7c00, 0]);
        assert_eq!([0x2e66, 0x7bff, 0x8001].map(|bits| half.show(bits)), ["0.1", "65504.0", "-6e-8"]);
    }

    #[test]
    fn the_facts_agree_with_rusts_own_floats() {
        let single = FloatFormat::Binary32;
        assert_eq!(single.precision(), f32::MANTISSA_DIGITS as i32);
        assert_eq!(single.least_exponent(), -149);
        assert_eq!(single.sign_bit(), u64::from((-0f32).to_bits()));
        assert_eq!(single.least_normal_bits(), u64::from(f32::MIN_POSITIVE.to_bits()));
        assert_eq!(single.greatest_finite_bits(), u64::from(f32::MAX.to_bits()));

        let double = FloatFormat::Binary64;
        assert_eq!(double.precision(), f64::MANTISSA_DIGITS as i32);
        assert_eq!(double.least_exponent(), -1074);
        assert_eq!(double.sign_bit(), (-0f64).to_bits());
        assert_eq!(double.least_normal_bits(), f64::MIN_POSITIVE.to_bits());
        assert_eq!(double.greatest_finite_bits(), f64::MAX.to_bits());
    }
}
