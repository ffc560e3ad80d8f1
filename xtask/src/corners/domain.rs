//! The values that an argument's `range` allows.

use std::ops::RangeInclusive;

use crate::spec::{Data, Edges, Element};

/// A range of one type. Its ends are [`Element::rank`]s.
#[derive(Debug, Clone, Copy)]
pub struct Domain {
    pub element: Element,
    pub least: i128,
    pub greatest: i128,
    /// Whether the testset has asked for special floats, which lie outside any range.
    pub has_specials: bool,
}

impl Domain {
    /// Only random data has a domain.
    pub fn of(element: Element, data: &Data) -> Option<Self> {
        let Data::Random { low, high, edges } = data else { return None };
        let has_specials = *edges == Edges::Special && element.is_float();
        Some(Self { element, least: element.rank_of(*low), greatest: element.rank_of(*high), has_specials })
    }

    /// All the finite values of the type.
    pub fn widest(&self) -> Self {
        let (least, greatest) = self.element.ranks();
        Self { least, greatest, ..*self }
    }

    pub fn contains(&self, rank: i128) -> bool {
        (self.least..=self.greatest).contains(&rank)
    }

    /// The bits of the domain's nearest value.
    pub fn clamp(&self, rank: i128) -> u64 {
        self.element.at_rank(rank.clamp(self.least, self.greatest))
    }

    /// The bits of the domain's nearest value.
    pub fn nearest(&self, value: f64) -> u64 {
        self.clamp(self.rank_of(value))
    }

    /// The rank of the type's nearest value, which may lie outside the domain.
    pub fn rank_of(&self, value: f64) -> i128 {
        self.element.rank(self.element.nearest(value))
    }

    pub fn value_of(&self, rank: i128) -> f64 {
        self.element.to_f64(self.element.at_rank(rank))
    }

    pub fn least_bits(&self) -> u64 {
        self.clamp(self.least)
    }

    pub fn greatest_bits(&self) -> u64 {
        self.clamp(self.greatest)
    }

    /// The bits of zero, or of the value that is nearest to zero.
    pub fn zero_bits(&self) -> u64 {
        self.clamp(0)
    }

    /// The rank of the largest magnitude. For a signed integer type, that rank may lie outside the type.
    pub fn largest_rank(&self) -> i128 {
        self.least.abs().max(self.greatest.abs())
    }

    pub fn largest_magnitude(&self) -> f64 {
        self.value_of(self.least).abs().max(self.value_of(self.greatest).abs())
    }

    /// The value that lies this share of the way from the least value to the greatest.
    pub fn at_share(&self, share: f64) -> u64 {
        self.nearest(self.value_of(self.least) * (1.0 - share) + self.value_of(self.greatest) * share)
    }

    /// The part of the domain that lies within `ranks`, if any does.
    pub fn within(&self, ranks: RangeInclusive<i128>) -> Option<Self> {
        let least = self.least.max(*ranks.start());
        let greatest = self.greatest.min(*ranks.end());
        (least <= greatest).then_some(Self { least, greatest, ..*self })
    }

    pub fn is_subnormal(&self, rank: i128) -> bool {
        let format = self.element.float_format();
        format.is_some_and(|format| rank != 0 && rank.abs() < format.least_normal_bits().into())
    }
}
