//! What one element of a result may be.

use super::{Element, Tolerance};

/// In [`Element::rank`]s, both ends included. It is empty where `low` is above `high`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
    /// Unless it is 0, integers that differ by a multiple of 2 to this power count as equal.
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

    pub fn only(element: Element, bits: u64) -> Self {
        match element.to_f64(bits) {
            value if value.is_finite() => Self::between(element.rank(bits), element.rank(bits)),
            value => Self { plus_inf: value > 0.0, minus_inf: value < 0.0, nan: value.is_nan(), ..Self::EMPTY },
        }
    }

    pub fn admits(&self, element: Element, bits: u64) -> bool {
        match element.to_f64(bits) {
            value if value.is_finite() => self.low <= self.high && self.steps_outside(element.rank(bits)) == 0,
            value if value.is_nan() => self.nan,
            value => (value > 0.0 && self.plus_inf) || (value < 0.0 && self.minus_inf),
        }
    }

    /// For a float, in units in the last place.
    pub fn steps_outside(&self, rank: i128) -> i128 {
        if self.modulo_bits == 0 {
            return (self.low - rank).max(rank - self.high).max(0);
        }
        let modulus = 1 << self.modulo_bits;
        let above_low = (rank - self.low).rem_euclid(modulus);
        (above_low - (self.high - self.low)).min(modulus - above_low).max(0)
    }

    /// A tolerance admits no infinity. Only one of PULP-DSP's makes an interval wrap.
    pub fn widened(self, element: Element, nominal: u64, tolerance: &Tolerance) -> Self {
        if self.low > self.high {
            return self;
        }
        let (least, greatest) = element.ranks();
        let magnitude = Some(element.to_f64(nominal).abs()).filter(|value| value.is_finite()).unwrap_or(0.0);
        let (slack, ulp) = (tolerance.abs + tolerance.rel * magnitude, tolerance.ulp.min(1e30));
        if !element.is_float() {
            let rounds_up = tolerance.is_pulp_dsp && tolerance.rel > 0.0;
            let slack = (if rounds_up { slack.ceil() } else { slack } + ulp).min(1e30) as i128;
            let wide = Self { low: self.low - slack, high: self.high + slack, ..self };
            return match () {
                () if self.modulo_bits > 0 || (least <= wide.low && wide.high <= greatest) => wide,
                () if tolerance.is_pulp_dsp => Self { modulo_bits: element.bits() as u8, ..wide },
                () => Self { low: wide.low.max(least), high: wide.high.min(greatest), ..self },
            };
        }
        let reach = |from: i128, direction: i128| {
            let value = element.to_f64(element.at_rank(from));
            let end = element.nearest(value + direction as f64 * slack);
            let overshot = (element.to_f64(end) - value).abs() > slack;
            element.rank(end) + direction * (ulp as i128 - i128::from(overshot))
        };
        Self { low: reach(self.low, -1).max(least), high: reach(self.high, 1).min(greatest), ..self }
    }

    /// `[1.0, 1.5] or NaN`
    pub fn show(&self, element: Element) -> String {
        let [low, high] = [self.low, self.high].map(|end| element.show(element.at_rank(end)));
        let modulo = if self.modulo_bits > 0 { format!(" modulo 2^{}", self.modulo_bits) } else { String::new() };
        let numbers = (self.low <= self.high).then(|| format!("[{low}, {high}]{modulo}"));
        let flags = [(self.plus_inf, "inf"), (self.minus_inf, "-inf"), (self.nan, "NaN")];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name.to_owned());
        numbers.into_iter().chain(flags).collect::<Vec<_>>().join(" or ")
    }
}

/// One output of a golden vector, over all of its calls.
#[derive(Debug)]
pub struct Stored {
    pub nominal: Vec<u8>,
    pub bounds: Vec<Interval>,
    /// By element, whether the function must leave it alone. It may be empty.
    pub unwritten: Vec<bool>,
    /// Whether a zero must have the nominal value's sign.
    pub signed_zeros: bool,
    /// What the bounds include already.
    pub tolerance: Tolerance,
}
