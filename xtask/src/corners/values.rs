//! Single values of an input, for a search that makes up inputs as it goes.

use rand_chacha::ChaCha8Rng;

use super::draw::{self, Distribution};
use super::edges::{TIERS, specials};
use super::input::Input;
use crate::stimulus::draw_below;

impl Input {
    /// A value from the input's range: an edge, one of any magnitude, or a uniform one.
    pub fn any_value(&self, rng: &mut ChaCha8Rng) -> u64 {
        let tier = &self.edges().tiers[draw_below(TIERS, rng)];
        match draw_below(4, rng) {
            0 | 1 if !tier.is_empty() => tier[draw_below(tier.len(), rng)],
            2 => draw::of_any_magnitude(&self.domain, rng),
            _ => draw::uniform(&self.domain, rng),
        }
    }

    /// A float that is large, infinite or NaN. An integer gets [`Self::any_value`].
    pub fn wild_value(&self, rng: &mut ChaCha8Rng) -> u64 {
        let Some(format) = self.element().float_format() else { return self.any_value(rng) };
        let mut specials = specials(format);
        specials.retain(|&bits| !self.domain.contains(self.element().rank(bits)));
        let wide = self.domain.widest();
        let sign = if draw_below(2, rng) == 0 { 1.0 } else { -1.0 };
        match draw_below(4, rng) {
            0 if !specials.is_empty() => specials[draw_below(specials.len(), rng)],
            // Code that converts a float to an integer breaks near powers of two.
            1 => draw::nearby(&wide, wide.nearest(sign * 2_f64.powi(draw_below(66, rng) as i32)), rng),
            2 => wide.nearest(self.element().to_f64(self.any_value(rng)) * 2_f64.powi(draw_below(16, rng) as i32)),
            _ => draw::of_any_magnitude(&wide, rng),
        }
    }

    pub fn uniform_bytes(&self, rng: &mut ChaCha8Rng) -> Vec<u8> {
        Distribution::Uniform.draw(self, rng)
    }

    /// The bits of the least and the greatest value of the range.
    pub fn ends(&self) -> [u64; 2] {
        [self.domain.least_bits(), self.domain.greatest_bits()]
    }

    /// How many values the range has.
    pub fn range_size(&self) -> u128 {
        self.domain.greatest.abs_diff(self.domain.least) + 1
    }

    /// The bits of the value that lies `steps` above the least.
    pub fn nth_value(&self, steps: u64) -> u64 {
        self.domain.clamp(self.domain.least + i128::from(steps))
    }

    /// Whether the testset asks for floats outside its range, with `special = true`.
    pub fn has_specials(&self) -> bool {
        self.domain.has_specials
    }

    /// Whether a float is one of those that the corners `tiny` and `subnormal` stand for.
    pub fn is_tiny(&self, bits: u64) -> bool {
        let magnitude = self.element().to_f64(bits).abs();
        magnitude != 0.0 && magnitude < 2_f64.powi(-32)
    }
}
