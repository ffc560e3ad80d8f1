//! What one input holds in one corner run: as a short recipe, as bytes, and in words.

use std::ops::Range;

use rand_chacha::ChaCha8Rng;

use super::draw::{self, Distribution};
use super::input::Input;
use crate::base::text;
use crate::config::Corner;

/// A list of values is shown up to this many.
const MOST_SHOWN: usize = 4;

/// One corner run before its values are made.
#[derive(Debug, Clone)]
pub struct Recipe {
    pub corner: Corner,
    /// There is one fill for each input, or none if the inputs keep their seeded values.
    pub fills: Vec<Fill>,
}

#[derive(Debug, Clone)]
pub enum Fill {
    All(u64),
    Alternating(u64, u64),
    /// These values, repeated until the input is full.
    Listed(Vec<u64>),
    Rising,
    Falling,
    /// Zeros, or the values nearest to zero, except at one index.
    Single {
        index: usize,
        bits: u64,
    },
    /// Random values, but zeros at these indices.
    Silence(Range<usize>),
    /// One value before `index`, and another from there on.
    Step {
        index: usize,
        before: u64,
        after: u64,
    },
    Drawn(Distribution),
    /// Values that follow from those of the input at position `source`, which has the same type and another fill.
    Like {
        source: usize,
        relation: Relation,
    },
}

/// How an input follows from another one.
#[derive(Debug, Clone, Copy)]
pub enum Relation {
    /// The values are the source's, from this index of the source on.
    Equal {
        from: usize,
    },
    /// The value at `index` lies so many steps away, or as far as the range allows.
    OneDifference {
        index: usize,
        steps: i128,
    },
    NearlyEqual,
    Negated,
    /// Each value lies as far from the greatest value as the source's lies from the least.
    Mirrored,
}

impl Fill {
    pub const RANDOM: Self = Self::Drawn(Distribution::Uniform);

    /// `made` has the bytes of the inputs by position. It must have those of this fill's source already.
    pub fn bytes(&self, input: &Input, made: &[Vec<u8>], rng: &mut ChaCha8Rng) -> Vec<u8> {
        let domain = &input.domain;
        let last = input.count - 1;
        let ramp = |index: usize| match index {
            0 => domain.least_bits(),
            _ => domain.at_share(index as f64 / last as f64),
        };
        match self {
            Self::All(bits) => input.pack(|_| *bits),
            Self::Alternating(even, odd) => input.pack(|index| if index % 2 == 0 { *even } else { *odd }),
            Self::Listed(values) => input.pack(|index| values[index % values.len()]),
            Self::Rising => input.pack(ramp),
            Self::Falling => input.pack(|index| ramp(last - index)),
            Self::Single { index, bits } => input.pack(|at| if at == *index { *bits } else { domain.zero_bits() }),
            Self::Silence(indices) => {
                input.pack(|at| if indices.contains(&at) { domain.zero_bits() } else { draw::uniform(domain, rng) })
            }
            Self::Step { index, before, after } => input.pack(|at| if at < *index { *before } else { *after }),
            Self::Drawn(distribution) => distribution.draw(input, rng),
            Self::Like { source, relation } => relation.bytes(input, &made[*source], rng),
        }
    }

    /// The words that follow `name =` in a message. `bytes` are what the fill has made.
    pub fn words(&self, input: &Input, bytes: &[u8], inputs: &[Input]) -> String {
        let element = input.element();
        let show = |index: usize| element.show(element.load(bytes, index));
        if !input.is_array {
            return show(0);
        }
        if element.is_constant(bytes) {
            let is_by_chance = input.count == 1 && !matches!(self, Self::All(_));
            return if is_by_chance { format!("[{}]", show(0)) } else { format!("all {}", show(0)) };
        }
        match self {
            Self::All(_) | Self::Listed(_) => text::short_list((0..input.count).map(show), MOST_SHOWN),
            Self::Alternating(..) => format!("{} and {} in turn", show(0), show(1)),
            Self::Rising => format!("rising from {} to {}", show(0), show(input.count - 1)),
            Self::Falling => format!("falling from {} to {}", show(0), show(input.count - 1)),
            Self::Single { index, .. } => {
                format!("all {} but for {} at index {index}", element.show(input.domain.zero_bits()), show(*index))
            }
            Self::Silence(indices) if input.calls > 1 => {
                let call = indices.start / indices.len() + 1;
                format!("random, but all {} in call {call}", show(indices.start))
            }
            Self::Silence(indices) => {
                format!("random, but {} from index {} to {}", show(indices.start), indices.start, indices.end - 1)
            }
            Self::Step { index, .. } => format!("{} and from index {index} on {}", show(0), show(*index)),
            Self::Drawn(distribution) => distribution.words().to_owned(),
            Self::Like { source, relation } => relation.words(&inputs[*source].name),
        }
    }
}

impl Relation {
    fn bytes(self, input: &Input, source: &[u8], rng: &mut ChaCha8Rng) -> Vec<u8> {
        let domain = &input.domain;
        let element = input.element();
        let source_count = source.len() / element.bytes();
        let rank_at = |index: usize| element.rank(element.load(source, index % source_count));
        input.pack(|at| match self {
            Self::Equal { from } => domain.clamp(rank_at(from + at)),
            Self::OneDifference { index, steps } if index == at => {
                let same = domain.clamp(rank_at(at));
                let moved = domain.clamp(rank_at(at) + steps);
                if moved == same { domain.clamp(rank_at(at) - steps) } else { moved }
            }
            Self::OneDifference { .. } => domain.clamp(rank_at(at)),
            Self::NearlyEqual => draw::nearby(domain, domain.clamp(rank_at(at)), rng),
            Self::Negated => domain.clamp(-rank_at(at)),
            Self::Mirrored => domain.clamp(domain.least + domain.greatest - rank_at(at)),
        })
    }

    fn words(self, source: &str) -> String {
        match self {
            Self::Equal { from: 0 } => source.to_owned(),
            Self::Equal { from } => format!("{source} from index {from} on"),
            Self::OneDifference { index, .. } => format!("{source} but for index {index}"),
            Self::NearlyEqual => format!("nearly {source}"),
            Self::Negated => format!("-{source}"),
            Self::Mirrored => format!("{source} mirrored in its range"),
        }
    }
}
