//! The values that one element of a result may have.

use super::{Element, FloatFormat, Tolerance};

/// A slack is cut off here. That is wider than any type, and cannot overflow an `i128`.
const WIDEST_SLACK: f64 = 1e30;

/// A range of finite values, and whether an infinity or NaN is right too.
///
/// The ends are [`Element::rank`]s, and both are included. There are no finite values where `low` is above `high`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
    /// Unless this is 0, integers that differ by a multiple of 2 to this power count as equal.
    pub modulo_bits: u8,
    pub plus_inf: bool,
    pub minus_inf: bool,
    pub nan: bool,
}

impl Interval {
    pub const EMPTY: Self = Self::between(1, 0);

    pub const fn between(low: i128, high: i128) -> Self {
        Self { low, high, modulo_bits: 0, plus_inf: false, minus_inf: false, nan: false }
    }

    /// The interval that admits one value alone. Any NaN stands for every NaN.
    pub fn only(element: Element, bits: u64) -> Self {
        if let Some(format) = element.float_format() {
            let value = format.to_f64(bits);
            if !value.is_finite() {
                return Self { plus_inf: value > 0.0, minus_inf: value < 0.0, nan: value.is_nan(), ..Self::EMPTY };
            }
        }
        let rank = element.rank(bits);
        Self::between(rank, rank)
    }

    pub fn has_finite_values(&self) -> bool {
        self.low <= self.high
    }

    pub fn admits(&self, element: Element, bits: u64) -> bool {
        let value = element.to_f64(bits);
        if value.is_finite() {
            self.has_finite_values() && self.steps_outside(element.rank(bits)) == 0
        } else if value.is_nan() {
            self.nan
        } else if value > 0.0 {
            self.plus_inf
        } else {
            self.minus_inf
        }
    }

    /// How far a rank lies from the nearer end, or 0 if it lies inside. A float's steps are units in the last place.
    pub fn steps_outside(&self, rank: i128) -> i128 {
        if self.modulo_bits == 0 {
            return (self.low - rank).max(rank - self.high).max(0);
        }
        let modulus = 1 << self.modulo_bits;
        let above_low = (rank - self.low).rem_euclid(modulus);
        let above_high = above_low - (self.high - self.low);
        let below_low = modulus - above_low;
        above_high.min(below_low).max(0)
    }

    /// Adds a tolerance to both ends. A tolerance admits no infinity.
    pub fn widened(self, element: Element, nominal: u64, tolerance: &Tolerance) -> Self {
        if !self.has_finite_values() {
            return self;
        }
        let nominal = element.to_f64(nominal);
        let magnitude = if nominal.is_finite() { nominal.abs() } else { 0.0 };
        let slack = Slack { amount: tolerance.abs + tolerance.rel * magnitude, ulp: tolerance.ulp.min(WIDEST_SLACK) };
        let Some(format) = element.float_format() else {
            return self.widened_as_integers(element, slack, tolerance);
        };
        let (least, greatest) = element.ranks();
        let low = slack.float_reach(element, format, self.low, -1);
        let high = slack.float_reach(element, format, self.high, 1);
        Self { low: low.max(least), high: high.min(greatest), ..self }
    }

    /// Only a tolerance of PULP-DSP's makes an interval wrap around the type's ends.
    fn widened_as_integers(self, element: Element, slack: Slack, tolerance: &Tolerance) -> Self {
        let rounds_up = tolerance.is_pulp_dsp && tolerance.rel > 0.0;
        let amount = if rounds_up { slack.amount.ceil() } else { slack.amount };
        let steps = (amount + slack.ulp).min(WIDEST_SLACK) as i128;
        let wide = Self { low: self.low - steps, high: self.high + steps, ..self };
        let (least, greatest) = element.ranks();
        let fits_the_type = least <= wide.low && wide.high <= greatest;
        if self.modulo_bits > 0 || fits_the_type {
            wide
        } else if tolerance.is_pulp_dsp {
            Self { modulo_bits: element.bits() as u8, ..wide }
        } else {
            Self { low: wide.low.max(least), high: wide.high.min(greatest), ..self }
        }
    }

    /// The interval as a message shows it, such as `[1.0, 1.5] or NaN`.
    pub fn show(&self, element: Element) -> String {
        let mut parts = Vec::new();
        if self.has_finite_values() {
            let low = element.show(element.at_rank(self.low));
            let high = element.show(element.at_rank(self.high));
            parts.push(match self.modulo_bits {
                0 => format!("[{low}, {high}]"),
                bits => format!("[{low}, {high}] modulo 2^{bits}"),
            });
        }
        for (is_admitted, name) in [(self.plus_inf, "inf"), (self.minus_inf, "-inf"), (self.nan, "NaN")] {
            if is_admitted {
                parts.push(name.to_owned());
            }
        }
        parts.join(" or ")
    }
}

/// What a tolerance allows one element.
#[derive(Clone, Copy)]
struct Slack {
    /// The absolute and the relative part together.
    amount: f64,
    ulp: f64,
}

impl Slack {
    /// The furthest rank that is allowed from the rank `from`, in the direction 1 or -1.
    fn float_reach(self, element: Element, format: FloatFormat, from: i128, direction: i128) -> i128 {
        let value = format.to_f64(element.at_rank(from));
        let end = format.nearest(value + direction as f64 * self.amount);
        // Rounding to the format must not add a unit in the last place.
        let has_overshot = (format.to_f64(end) - value).abs() > self.amount;
        element.rank(end) + direction * (self.ulp as i128 - i128::from(has_overshot))
    }
}
