//! The edge values of a domain, in tiers from the most to the least likely to break a kernel.
//!
//! No edge is tiny or subnormal, unless it is an end of the range or the testset has asked for special floats. So a
//! user who leaves out the corners `tiny` and `subnormal` is rid of such inputs.

use std::collections::HashSet;

use super::domain::Domain;
use crate::spec::FloatFormat;

pub const TIERS: usize = 4;
/// The least power of two among the edges of floats is half a step of Q31.
const LEAST_FLOAT_EXPONENT: i32 = -32;
/// A domain with at most this many values has all of them tried.
const MOST_VALUES_TRIED: i128 = 256;

/// The bits of a domain's edge values. No value is in two tiers.
#[derive(Debug, Clone, Default)]
pub struct EdgeValues {
    /// The tiers are: the ends, 0 and ±1; their neighbours and half of the range; the powers of two; their neighbours.
    pub tiers: [Vec<u64>; TIERS],
    /// The values that are tried, but not in every pair: more halves, and the rest of a small domain.
    pub unpaired: Vec<u64>,
    /// The values of the case's fixed scalars, with their neighbours, since a kernel may compare with those. They may
    /// be in a tier too.
    pub given: Vec<u64>,
}

impl EdgeValues {
    /// `scalars` are the values of the case's fixed scalars.
    pub fn of(domain: &Domain, scalars: &[f64]) -> Self {
        let one = domain.rank_of(1.0);
        let powers = powers_of_two(domain);
        let half_of_range = powers.iter().rev().find(|&&power| power < domain.largest_rank()).copied().unwrap_or(one);
        let mut collector = Collector { domain, seen: HashSet::new() };

        let mut ends = vec![domain.least_bits(), domain.greatest_bits()];
        ends.dedup();
        collector.seen.extend(&ends);
        ends.extend(collector.signed([0, one]));
        let mut beside_ends = collector.take([domain.least + 1, domain.greatest - 1]);
        beside_ends.extend(collector.signed([half_of_range, one + 1, one - 1]));
        if domain.has_specials
            && let Some(format) = domain.element.float_format()
        {
            beside_ends.extend(specials(format).into_iter().filter(|&bits| collector.seen.insert(bits)));
        }
        let of_powers = collector.signed(powers.iter().copied());
        let beside_powers = collector.signed(powers.iter().flat_map(|power| [power - 1, power + 1]));

        let mut unpaired = collector.signed(odd_multiples(domain, &powers));
        if domain.greatest - domain.least < MOST_VALUES_TRIED {
            unpaired.extend(collector.take(domain.least..=domain.greatest));
        }
        let around_scalars =
            scalars.iter().map(|&value| domain.rank_of(value)).flat_map(|rank| [rank, rank - 1, rank + 1, -rank]);
        let given = Collector { domain, seen: HashSet::new() }.take(around_scalars);
        Self { tiers: [ends, beside_ends, of_powers, beside_powers], unpaired, given }
    }

    /// The values of the first `count` tiers.
    pub fn first_tiers(&self, count: usize) -> Vec<u64> {
        self.tiers[..count].concat()
    }
}

/// Keeps the ranks that lie in a domain, each once.
struct Collector<'a> {
    domain: &'a Domain,
    seen: HashSet<u64>,
}

impl Collector<'_> {
    fn take(&mut self, ranks: impl IntoIterator<Item = i128>) -> Vec<u64> {
        let mut taken = Vec::new();
        for rank in ranks {
            let bits = self.domain.element.at_rank(rank);
            if self.domain.contains(rank) && !self.domain.is_subnormal(rank) && self.seen.insert(bits) {
                taken.push(bits);
            }
        }
        taken
    }

    /// Takes each rank with both signs.
    fn signed(&mut self, ranks: impl IntoIterator<Item = i128>) -> Vec<u64> {
        self.take(ranks.into_iter().flat_map(|rank| [rank, -rank]))
    }
}

/// The ranks of the powers of two up to the domain's largest magnitude, in rising order.
fn powers_of_two(domain: &Domain) -> Vec<i128> {
    let mut ranks: Vec<i128> = match domain.element.float_format() {
        Some(format) => {
            let exponents = LEAST_FLOAT_EXPONENT..=format.greatest_exponent();
            exponents.map(|exponent| domain.rank_of(2_f64.powi(exponent))).collect()
        }
        None => (0..domain.element.bits()).map(|exponent| 1 << exponent).collect(),
    };
    ranks.retain(|&rank| rank <= domain.largest_rank());
    ranks
}

/// Three and five times each power of two. They round to 1.5 and 2.5 steps, which tells the rules for ties apart.
fn odd_multiples(domain: &Domain, powers: &[i128]) -> Vec<i128> {
    let mut ranks = Vec::new();
    for &power in powers {
        for factor in [3, 5] {
            let is_float = domain.element.is_float();
            ranks.push(if is_float { domain.rank_of(domain.value_of(power) * factor as f64) } else { power * factor });
        }
    }
    ranks
}

pub fn specials(format: FloatFormat) -> Vec<u64> {
    let mut values = vec![format.sign_bit(), format.nearest(f64::NAN)];
    for magnitude in [1, format.greatest_finite_bits(), format.infinity_bits()] {
        values.extend([magnitude, magnitude | format.sign_bit()]);
    }
    values
}
