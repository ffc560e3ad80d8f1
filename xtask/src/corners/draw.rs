//! Draws random values from the parts of a domain that uniform values hardly ever reach.

use std::ops::RangeInclusive;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::Rng;

use super::domain::Domain;
use super::input::Input;
use crate::spec::FloatFormat;
use crate::stimulus::{draw_below, draw_share};

/// Mixed magnitudes of floats go down this many powers of two, from 1 or from the end of a smaller range.
const FLOAT_OCTAVES: i32 = 30;
/// Values that are nearly equal lie this many steps from their centre at most.
const NEARBY_STEPS: i128 = 2;
/// A few small values are the multiples of one step, up to this many.
const FEW_STEPS: i128 = 4;

/// How the values of one input are drawn in one run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Distribution {
    Uniform,
    Negative,
    Positive,
    /// A handful of values around zero, so that many elements tie.
    Few,
    /// Uniform values below a limit. The number, from 0 to 1, says how many of the domain's octaves lie below that.
    Quiet(f64),
    /// Values that are uniform in their exponent.
    Magnitudes,
    /// Small odd numbers times powers of two, whose sums and products often lie halfway between two results.
    Halves,
    /// The values of the first so many tiers of edges, and those around the case's fixed scalars.
    Edges(usize),
    /// Values around the one that lies this share of the way through the domain.
    Near(f64),
    /// Floats whose products are subnormal.
    Underflowing,
    /// Normal floats of any magnitude below the mixed magnitudes.
    Tiny,
    Subnormal,
}

impl Distribution {
    /// The words that follow `name =` in a message.
    pub fn words(self) -> &'static str {
        match self {
            Self::Uniform => "random",
            Self::Negative => "all negative",
            Self::Positive => "all positive",
            Self::Few => "a few small values",
            Self::Quiet(_) => "small values",
            Self::Magnitudes => "mixed magnitudes",
            Self::Halves => "odd multiples of powers of two",
            Self::Edges(_) => "edge values",
            Self::Near(_) => "nearly equal values",
            Self::Underflowing | Self::Tiny => "tiny values",
            Self::Subnormal => "subnormal values",
        }
    }

    /// Whether the domain has such values.
    pub fn suits(self, domain: &Domain) -> bool {
        match self {
            Self::Negative => domain.least < 0,
            Self::Positive => domain.greatest > 0,
            Self::Underflowing | Self::Tiny | Self::Subnormal => {
                let ranks = domain.element.float_format().map(|format| self.tiny_ranks(format));
                ranks.is_some_and(|ranks| !sides(domain, ranks).is_empty())
            }
            _ => true,
        }
    }

    /// The ranks of the positive values of one of the three distributions of tiny floats.
    fn tiny_ranks(self, format: FloatFormat) -> RangeInclusive<i128> {
        let power = |exponent: i32| i128::from(format.nearest(2_f64.powi(exponent)));
        let least_normal = i128::from(format.least_normal_bits());
        match self {
            Self::Underflowing => power(format.least_exponent() / 2)..=power(-format.greatest_exponent() / 2),
            Self::Subnormal => 1..=least_normal,
            _ => least_normal..=power(-FLOAT_OCTAVES),
        }
    }

    /// Gives `input.count` values. The distribution must suit the input.
    pub fn draw(self, input: &Input, rng: &mut ChaCha8Rng) -> Vec<u8> {
        let domain = &input.domain;
        let mut uniform_in = |part: Option<Domain>| input.pack(|_| uniform(&part.unwrap_or(*domain), rng));
        match self {
            Self::Uniform => uniform_in(None),
            Self::Negative => uniform_in(domain.within(i128::MIN..=-1)),
            Self::Positive => uniform_in(domain.within(1..=i128::MAX)),
            Self::Quiet(share) => uniform_in(quiet_part(domain, share)),
            Self::Few => input.pack(|_| few(domain, between(-FEW_STEPS..=FEW_STEPS, rng))),
            Self::Magnitudes => input.pack(|_| of_any_magnitude(domain, rng)),
            Self::Halves => input.pack(|_| with_few_digits(domain, of_any_magnitude(domain, rng), rng)),
            Self::Edges(tiers) => {
                let values = [input.edges().first_tiers(tiers), input.edges().given.clone()].concat();
                input.pack(|_| values[draw_below(values.len(), rng)])
            }
            Self::Near(share) => {
                let centre = domain.at_share(share);
                input.pack(|_| nearby(domain, centre, rng))
            }
            Self::Underflowing | Self::Tiny | Self::Subnormal => {
                let format = domain.element.float_format().expect("only floats suit this distribution");
                let sides = sides(domain, self.tiny_ranks(format));
                input.pack(|_| self.tiny(&sides[draw_below(sides.len(), rng)], rng))
            }
        }
    }

    /// The ranks of normal floats are uniform in the exponent, and those of subnormal floats are not.
    fn tiny(self, side: &Domain, rng: &mut ChaCha8Rng) -> u64 {
        let rank = between(side.least..=side.greatest, rng);
        if self == Self::Subnormal && draw_below(2, rng) == 0 {
            return side.clamp(rank >> draw_below(side.largest_rank().ilog2() as usize + 1, rng));
        }
        side.clamp(rank)
    }
}

/// `range` has at most 2^64 values.
pub fn between(range: RangeInclusive<i128>, rng: &mut ChaCha8Rng) -> i128 {
    let span = (range.end() - range.start()) as u128 + 1;
    range.start() + ((u128::from(rng.next_u64()) * span) >> 64) as i128
}

pub fn shuffle(values: &mut [u64], rng: &mut ChaCha8Rng) {
    for index in 1..values.len() {
        values.swap(index, draw_below(index + 1, rng));
    }
}

pub fn uniform(domain: &Domain, rng: &mut ChaCha8Rng) -> u64 {
    if domain.element.is_float() {
        domain.at_share(draw_share(rng))
    } else {
        domain.clamp(between(domain.least..=domain.greatest, rng))
    }
}

pub fn nearby(domain: &Domain, centre: u64, rng: &mut ChaCha8Rng) -> u64 {
    within_steps(domain, centre, NEARBY_STEPS, rng)
}

/// A value up to `steps` from `centre`. From the same stream, `-steps` gives the value on the other side. A float that
/// is zero or subnormal stays as it is, since even a few steps would be a large part of it.
pub fn within_steps(domain: &Domain, centre: u64, steps: i128, rng: &mut ChaCha8Rng) -> u64 {
    let element = domain.element;
    let rank = element.rank(centre);
    let is_fixed = element.is_float() && (rank == 0 || domain.is_subnormal(rank) || !domain.contains(rank));
    let offset = steps.signum() * between(-steps.abs()..=steps.abs(), rng);
    if is_fixed { centre } else { domain.clamp(rank + offset) }
}

/// The negative and the positive part of the domain whose magnitudes have these ranks, as far as the parts exist.
fn sides(domain: &Domain, ranks: RangeInclusive<i128>) -> Vec<Domain> {
    let negative = domain.within(-ranks.end()..=-ranks.start());
    negative.into_iter().chain(domain.within(ranks)).collect()
}

/// The value so many steps from zero. A step of floats is a power of two, so that sums are exact.
fn few(domain: &Domain, steps: i128) -> u64 {
    let zero = domain.zero_bits();
    if !domain.element.is_float() {
        return domain.clamp(domain.element.rank(zero) + steps);
    }
    let width = (domain.value_of(domain.greatest) - domain.value_of(domain.least)).max(f64::MIN_POSITIVE);
    let step = (width / (2 * FEW_STEPS) as f64).log2().floor().exp2().min(1.0);
    domain.nearest(domain.element.to_f64(zero) + steps as f64 * step)
}

/// The binary logarithms of the least and the greatest of the domain's mixed magnitudes.
fn octaves(domain: &Domain) -> [f64; 2] {
    let top = domain.largest_magnitude().max(f64::MIN_POSITIVE).log2();
    let bottom = if domain.element.is_float() { top.min(0.0) - f64::from(FLOAT_OCTAVES) } else { 0.0 };
    let nearest_to_zero = domain.element.to_f64(domain.zero_bits()).abs();
    [bottom.max(nearest_to_zero.log2()).min(top), top]
}

fn magnitude_at(domain: &Domain, share: f64) -> f64 {
    let [bottom, top] = octaves(domain);
    (bottom + share * (top - bottom)).exp2()
}

fn quiet_part(domain: &Domain, share: f64) -> Option<Domain> {
    let limit = domain.rank_of(magnitude_at(domain, share));
    domain.within(-limit..=limit)
}

pub fn of_any_magnitude(domain: &Domain, rng: &mut ChaCha8Rng) -> u64 {
    let magnitude = domain.rank_of(magnitude_at(domain, draw_share(rng)));
    // An `f64` has too few digits for the lowest bits of a wide integer.
    let low_bits = if domain.element.is_float() { 0 } else { between(0..=magnitude >> 40, rng) };
    let rank = magnitude - low_bits;
    let wants_negative = draw_below(2, rng) == 0;
    let is_negative = domain.least < 0 && (!domain.contains(rank) || (wants_negative && domain.contains(-rank)));
    domain.clamp(if is_negative { -rank } else { rank })
}

/// Keeps only the first one to four binary digits of a value.
fn with_few_digits(domain: &Domain, bits: u64, rng: &mut ChaCha8Rng) -> u64 {
    let rank = domain.element.rank(bits);
    let digits = match domain.element.float_format() {
        Some(format) => format.precision() as u32,
        None => i128::BITS - rank.abs().leading_zeros(),
    };
    let dropped = digits.saturating_sub(1 + draw_below(4, rng) as u32);
    domain.clamp(rank.signum() * (rank.abs() >> dropped << dropped))
}
