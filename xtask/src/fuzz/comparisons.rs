//! Uses the operands that a run has compared: where one operand stands in the input, the other takes its place.

use std::collections::HashSet;

use super::candidate::{Candidate, Purpose};
use super::dice::Dice;
use super::space::{Space, with_value};
use crate::corners::Input;
use crate::platform::Comparison;
use crate::spec::{Element, Number, Param};

/// One run gives at most this many candidates.
const MOST_FOLLOW_UPS: usize = 96;
/// An operand is replaced in at most this many places of one input.
const MOST_PLACES: usize = 3;
/// A difference between operands is applied to each value of the inputs that have no more than this many.
const FEW_VALUES: usize = 4;
const MOST_WORDS: usize = 256;
/// Random values and loop counters reach integers of a smaller magnitude by themselves.
const LEAST_WORD: u64 = 32;

/// The values that the code compares with, and that random changes put anywhere.
#[derive(Default)]
pub struct Dictionary {
    pub words: Vec<Number>,
}

impl Dictionary {
    pub fn add(&mut self, word: Number, dice: &mut Dice) {
        if self.words.contains(&word) || word.to_f64().is_nan() {
            return;
        }
        if self.words.len() == MOST_WORDS {
            self.words.swap_remove(dice.below(MOST_WORDS));
        }
        self.words.push(word);
    }

    /// Takes the first operand of each place at which that operand never changes.
    pub fn learn(&mut self, comparisons: &[Comparison], dice: &mut Dice) {
        for comparison in comparisons.iter().filter(|one| one.are_floats || magnitude(one, 0) >= LEAST_WORD) {
            let mut of_place = comparisons.iter().filter(|other| other.pc == comparison.pc);
            if of_place.all(|other| other.operands[0] == comparison.operands[0]) {
                self.add(number(comparison, 0), dice);
            }
        }
    }
}

fn signed(bits: u64, bytes: u32) -> i64 {
    let unused = 64 - 8 * bytes;
    (bits << unused) as i64 >> unused
}

fn magnitude(comparison: &Comparison, side: usize) -> u64 {
    signed(comparison.operands[side], comparison.bytes).unsigned_abs()
}

fn number(comparison: &Comparison, side: usize) -> Number {
    let bits = comparison.operands[side];
    match (comparison.are_floats, comparison.bytes) {
        (true, 4) => Number::Float(Element::F32.to_f64(bits)),
        (true, _) => Number::Float(Element::F64.to_f64(bits)),
        (false, bytes) => Number::Integer(signed(bits, bytes).into()),
    }
}

/// The candidates that might make the unequal ones of `comparisons` equal, or tip them over.
pub fn follow_ups(space: &Space<'_>, parent: &Candidate, comparisons: &[Comparison]) -> Vec<Candidate> {
    let mut seen = HashSet::new();
    let mut unequal: Vec<&Comparison> = comparisons.iter().filter(|one| one.operands[0] != one.operands[1]).collect();
    unequal.retain(|one| seen.insert(one.operands));
    // Each place gets its turn before any gets a second, and loop counters come last.
    let earlier_of_place = |index: usize| unequal[..index].iter().filter(|other| other.pc == unequal[index].pc).count();
    let mut order: Vec<usize> = (0..unequal.len()).collect();
    order.sort_by_cached_key(|&index| {
        let is_small = (0..2).all(|side| magnitude(unequal[index], side) < LEAST_WORD);
        (is_small, earlier_of_place(index))
    });

    let mut follower = Follower { space, parent, found: Vec::new() };
    for index in order {
        if follower.found.len() >= MOST_FOLLOW_UPS {
            break;
        }
        follower.follow(unequal[index]);
    }
    follower.found.into_iter().map(|candidate| candidate.with_purpose(Purpose::Watched)).collect()
}

struct Follower<'f> {
    space: &'f Space<'f>,
    parent: &'f Candidate,
    found: Vec<Candidate>,
}

impl Follower<'_> {
    fn follow(&mut self, comparison: &Comparison) {
        let found_before = self.found.len();
        for (present, wanted) in [(1, 0), (0, 1)] {
            let (present, wanted) = (number(comparison, present), number(comparison, wanted));
            for position in 0..self.parent.shape.inputs.len() {
                self.replace_values(position, present, wanted, comparison.bytes);
            }
            if let (Number::Integer(present), Number::Integer(wanted)) = (present, wanted) {
                self.replace_variables(present, wanted);
            }
        }
        if self.found.len() == found_before && !comparison.are_floats {
            self.replace_bytes(comparison);
            self.apply_difference(comparison);
        }
    }

    fn add_value(&mut self, position: usize, index: usize, bits: u64) {
        let input = &self.parent.shape.inputs[position];
        if self.space.accepts(input, bits) {
            let mut bytes = self.parent.bytes(position).to_vec();
            input.element().store(&mut bytes, index, bits);
            self.found.push(self.parent.with_bytes(position, bytes));
        }
    }

    /// An integer matches by as many of its low bytes as the comparison has looked at.
    fn replace_values(&mut self, position: usize, present: Number, wanted: Number, width: u32) {
        let input: &Input = &self.parent.shape.inputs[position];
        let element = input.element();
        let is_present = |bits: u64| match present {
            Number::Float(present) => element.to_f64(bits).abs() == present.abs(),
            Number::Integer(present) if element.is_float() => present == signed(bits, width).into(),
            Number::Integer(present) => present == signed(element.rank(bits) as u64, width).into(),
        };
        let wanted_rank = match wanted {
            Number::Float(wanted) => element.rank(element.nearest(wanted)),
            Number::Integer(wanted) => element.rank(wanted as u64 & (u64::MAX >> (64 - element.bits()))),
        };
        let values = element.load_all(self.parent.bytes(position)).enumerate();
        let places: Vec<usize> = values.filter(|(_, bits)| is_present(*bits)).map(|(index, _)| index).collect();
        for (turn, index) in places.into_iter().take(MOST_PLACES).enumerate() {
            let steps: &[i128] = if turn == 0 { &[0, 1, -1] } else { &[0] };
            for step in steps {
                self.add_value(
                    position,
                    index,
                    element.at_rank(wanted_rank + step) & (u64::MAX >> (64 - element.bits())),
                );
            }
        }
    }

    fn replace_variables(&mut self, present: i128, wanted: i128) {
        let point = &self.parent.shape.point;
        for (position, variable) in self.space.variables.iter().enumerate() {
            // A loop's counter is compared with its size in every run.
            if point.0[position].1 != Param::Integer(present) || (variable.is_size && wanted < present) {
                continue;
            }
            for value in [wanted, wanted + 1].map(Param::Integer).into_iter().filter(|value| variable.allows(value)) {
                if let Ok(shape) = self.space.shape(&with_value(point, position, value)) {
                    self.found.push(self.parent.moved_to(self.space, shape, 0));
                }
            }
        }
    }

    /// The second operand may be made of several elements or of a part of one, in either order of bytes.
    fn replace_bytes(&mut self, comparison: &Comparison) {
        let widest = comparison.operands[0] | comparison.operands[1];
        let width = (widest.max(1).ilog2() as usize / 8 + 1).next_power_of_two();
        for is_reversed in [false, true] {
            let [wanted, present] = comparison.operands.map(|operand| {
                let mut bytes = operand.to_le_bytes()[..width].to_vec();
                if is_reversed {
                    bytes.reverse();
                }
                bytes
            });
            for (position, (input, old)) in self.parent.values().enumerate().filter(|_| width > 1) {
                let Some(start) = old.windows(width).position(|window| window == present) else { continue };
                let mut bytes = old.to_vec();
                bytes[start..start + width].copy_from_slice(&wanted);
                if input.element().load_all(&bytes).all(|bits| self.space.accepts(input, bits)) {
                    self.found.push(self.parent.with_bytes(position, bytes));
                }
            }
        }
    }

    /// The second operand may be a sum, a difference or an exclusive or of an input and something else.
    fn apply_difference(&mut self, comparison: &Comparison) {
        let [wanted, present] = comparison.operands;
        let difference = i128::from(signed(wanted.wrapping_sub(present), comparison.bytes));
        for (position, (input, bytes)) in self.parent.values().enumerate() {
            let element = input.element();
            if element.is_float() || (input.count > FEW_VALUES && magnitude(comparison, 0) < LEAST_WORD) {
                continue;
            }
            for (index, bits) in element.load_all(bytes).enumerate().take(FEW_VALUES.min(input.count)) {
                let rank = element.rank(bits);
                for changed in [rank + difference, rank - difference, rank ^ i128::from(wanted ^ present)] {
                    self.add_value(position, index, element.at_rank(changed));
                }
                if input.count > FEW_VALUES {
                    break;
                }
            }
        }
    }
}
