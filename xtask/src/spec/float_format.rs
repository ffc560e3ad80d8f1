//! The binary floating-point formats, and the facts about each.
//!
//! Every match on a [`FloatFormat`] is exhaustive, so that the compiler points at each place that a new format needs.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FloatFormat {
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

    /// Below this magnitude, a product of four values is subnormal, such as the product of two sums of squares.
    pub fn underflow_level(self) -> f64 {
        self.to_f64(self.least_normal_bits()).sqrt().sqrt()
    }

    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::Binary32 => f32::from_bits(bits as u32).into(),
            Self::Binary64 => f64::from_bits(bits),
        }
    }

    /// The bits of the format's nearest value.
    pub fn nearest(self, value: f64) -> u64 {
        match self {
            Self::Binary32 => (value as f32).to_bits().into(),
            Self::Binary64 => value.to_bits(),
        }
    }

    /// Reads what [`Self::show`] gives.
    pub fn parse(self, written: &str) -> Option<u64> {
        match self {
            Self::Binary32 => written.parse().ok().map(|value: f32| value.to_bits().into()),
            Self::Binary64 => written.parse().ok().map(f64::to_bits),
        }
    }

    /// The shortest text that reads back as the same value.
    pub fn show(self, bits: u64) -> String {
        match self {
            Self::Binary32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Binary64 => format!("{:?}", f64::from_bits(bits)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FloatFormat;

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
