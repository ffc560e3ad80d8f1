//! Makes a new candidate from an old one, by a few random changes.

use std::sync::Arc;

use super::candidate::Candidate;
use super::comparisons::Dictionary;
use super::cost::CostModel;
use super::dice::Dice;
use super::frontier::Frontier;
use super::space::{Shape, Space};
use crate::config::Corner;
use crate::corners::{CornerRun, Input};
use crate::spec::{Number, Param, Poison, Variation};

/// A point is drawn this often before a change gives up, since `where` or the costs may refuse it.
const POINT_TRIES: usize = 4;
/// A small size lies at most this many values beyond twice the greatest listed one.
const SMALL_BEYOND: u64 = 40;

pub struct Varier<'v> {
    pub space: &'v Space<'v>,
    pub model: &'v CostModel,
    pub frontier: &'v Frontier,
    pub dictionary: &'v Dictionary,
    pub dice: &'v mut Dice,
}

impl Varier<'_> {
    /// `parent` has all its values.
    pub fn vary(&mut self, parent: &Candidate) -> Candidate {
        let mut child = parent.clone();
        for _ in 0..=self.dice.below(3) {
            match self.dice.below(100) {
                0..30 => self.change_point(&mut child),
                30..45 => self.take_corner(&mut child),
                45..83 => self.change_values(&mut child),
                83..93 => self.change_offsets(&mut child),
                93..97 => self.change_repeat(&mut child),
                _ => self.change_poison(&mut child),
            }
        }
        child
    }

    /// A candidate at another shape. Most get new values, and a large one is likely to get the extreme ones.
    pub fn moved_to(&mut self, parent: &Candidate, shape: Arc<Shape>) -> Candidate {
        let mut child = parent.moved_to(self.space, shape, 0);
        match self.dice.below(6) {
            0..3 if self.model.is_large(&child.shape) => self.fill_with_ends(&mut child),
            0 | 3 => self.take_corner(&mut child),
            1 | 4 => {
                for (input, (_, bytes)) in child.shape.inputs.iter().zip(&mut child.variation.values) {
                    *bytes = input.uniform_bytes(&mut self.dice.rng).into();
                }
            }
            _ => {}
        }
        child
    }

    fn fill_with_ends(&mut self, child: &mut Candidate) {
        let shared_end = self.dice.below(3);
        for (input, (_, bytes)) in child.shape.inputs.iter().zip(&mut child.variation.values) {
            let end = if shared_end < 2 { shared_end } else { self.dice.below(2) };
            *bytes = input.element().pack(&vec![input.ends()[end]; input.count]).into();
        }
    }

    fn change_point(&mut self, child: &mut Candidate) {
        let count = self.space.variables.len();
        for _ in (0..POINT_TRIES).filter(|_| count > 0) {
            let wants_large = self.model.has_room_for_large() && self.dice.one_in(8);
            let changes_all = self.dice.one_in(4);
            let chosen = self.dice.below(count);
            let mut point = child.shape.point.clone();
            for position in (0..count).filter(|&position| changes_all || position == chosen) {
                point.0[position].1 = self.draw_value(position, &point.0[position].1, wants_large);
            }
            if let Ok(shape) = self.space.shape(&point)
                && self.model.affords(&shape)
            {
                *child = self.moved_to(child, shape);
                return;
            }
        }
    }

    fn draw_value(&mut self, position: usize, present: &Param, wants_large: bool) -> Param {
        let variable = &self.space.variables[position];
        let last_listed = variable.last_listed_number();
        if let Some(reached) = self.frontier.reached(position).filter(|&reached| wants_large && reached > last_listed) {
            return self.draw_large(position, last_listed, reached);
        }
        let number = match self.dice.below(10) {
            0 => return variable.axis.values.get(self.dice.between(0, variable.listed_count() - 1).into()),
            1 | 2 => (variable.number_of(present) + self.dice.between(0, 8)).saturating_sub(4),
            3 => self.dice.between(0, last_listed.min(16)),
            _ if !variable.is_size => self.dice.between(0, variable.count() - 1),
            4 | 5 if variable.doubles() => self.dice.between(0, last_listed + 2),
            4 | 5 => self.dice.between(0, last_listed.saturating_mul(2).saturating_add(SMALL_BEYOND)),
            _ => self.dice.between(0, last_listed),
        };
        variable.value(number)
    }

    /// A large size is the greatest so far, lies beside a power of two, or is uniform in its logarithm.
    fn draw_large(&mut self, position: usize, low: u64, high: u64) -> Param {
        let variable = &self.space.variables[position];
        let ratio = (high + 1) as f64 / (low + 1) as f64;
        let number = (((low + 1) as f64 * ratio.powf(self.dice.share())) as u64).min(high);
        match (self.dice.below(8), variable.value(number)) {
            (0, _) => variable.value(high),
            (1..4, Param::Integer(size @ 1..)) => {
                let beside = (size as u128).next_power_of_two() as i128 + self.dice.below(3) as i128 - 1;
                variable.value(variable.number_of(&Param::Integer(beside)).min(high))
            }
            (_, value) => value,
        }
    }

    /// All inputs take the values of a corner, or only one does.
    fn take_corner(&mut self, child: &mut Candidate) {
        let inputs = &child.shape.inputs;
        if inputs.is_empty() {
            return;
        }
        let Some(run) = CornerRun::random(inputs, &self.space.rules.skipped, &mut self.dice.rng) else { return };
        let mut values = run.variation().values;
        if self.dice.one_in(4) {
            let position = self.dice.below(inputs.len());
            child.variation.values[position] = values.swap_remove(position);
        } else {
            child.variation.values = values;
        }
    }

    /// Changes one element, a stretch, or all of an input. Often the same place of the other inputs changes too.
    fn change_values(&mut self, child: &mut Candidate) {
        let inputs = child.shape.inputs.clone();
        if inputs.is_empty() {
            return;
        }
        let chosen = self.dice.below(inputs.len());
        let count = inputs[chosen].count;
        let start = match self.dice.below(4) {
            0 => count - 1,
            _ => self.dice.below(count),
        };
        let stretch = match self.dice.below(10) {
            0 => 0..count,
            1 | 2 => start..count.min(start + 2 + self.dice.below(6)),
            _ => start..start + 1,
        };
        let changes_all = self.dice.one_in(3);
        for (position, input) in inputs.iter().enumerate().filter(|(position, _)| changes_all || *position == chosen) {
            let element = input.element();
            let mut bytes = child.bytes(position).to_vec();
            let bits = self.draw_element(child, input, element.load(&bytes, start % input.count));
            if self.space.accepts(input, bits) {
                for index in stretch.clone() {
                    element.store(&mut bytes, index % input.count, bits);
                }
                child.variation.values[position].1 = bytes.into();
            }
        }
    }

    fn draw_element(&mut self, child: &Candidate, input: &Input, present: u64) -> u64 {
        let element = input.element();
        let mask = u64::MAX >> (64 - element.bits());
        let near = |rank: i128, steps: usize, dice: &mut Dice| {
            element.at_rank(rank + dice.below(2 * steps + 1) as i128 - steps as i128) & mask
        };
        match self.dice.below(16) {
            0 | 1 => near(element.rank(present), 4, self.dice),
            2 => present ^ 1 << self.dice.below(element.bits() as usize),
            3 => element.at_rank(-element.rank(present)) & mask,
            4 | 5 => {
                let (other, bytes) =
                    child.values().nth(self.dice.below(child.shape.inputs.len())).unwrap_or((input, &[]));
                let bits = other.element().load(bytes, self.dice.below(other.count));
                if other.element() == element { bits } else { input.nearest(other.element().to_f64(bits)) }
            }
            6..9 if !self.dictionary.words.is_empty() => {
                let rank = match self.dice.pick(&self.dictionary.words) {
                    Some(&Number::Integer(word)) if !element.is_float() => word,
                    word => element.rank(element.nearest(word.map_or(0.0, |word| word.to_f64()))),
                };
                near(rank, usize::from(self.dice.one_in(2)), self.dice)
            }
            9..13 if input.is_open => input.wild_value(&mut self.dice.rng),
            _ => input.any_value(&mut self.dice.rng),
        }
    }

    fn change_offsets(&mut self, child: &mut Candidate) {
        if !self.space.limits().offsets || !self.space.has_room_for_offsets(&child.shape) {
            return;
        }
        let spec = &child.shape.spec;
        child.variation.shifts.clear();
        for (owner, _, _) in spec.arrays().filter(|(_, _, array)| array.alias.is_none()) {
            let shifts: Vec<usize> = Variation::possible_shifts(spec, owner).collect();
            if let Some(&shift) = self.dice.pick(&shifts)
                && !self.dice.one_in(3)
            {
                child.variation.shifts.push((owner, shift));
            }
        }
    }

    fn change_repeat(&mut self, child: &mut Candidate) {
        let may_repeat = self.space.limits().repeat && Variation::can_repeat(&child.shape.spec);
        child.variation.is_repeated = may_repeat && !child.variation.is_repeated;
    }

    fn change_poison(&mut self, child: &mut Candidate) {
        let (corner, poison) =
            if self.dice.one_in(2) { (Corner::Nan, Poison::Nan) } else { (Corner::Junk, Poison::Negative) };
        if !self.space.rules.skipped.contains(&corner) {
            child.variation.poison = poison;
        }
    }
}
