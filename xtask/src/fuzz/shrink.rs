//! Makes a failing candidate as ordinary, as small and as simple as it can be while it keeps its symptom.

use super::candidate::Candidate;
use super::departure::Departure;
use super::runner::{Ran, Runner};
use super::space::with_value;
use super::symptom::Symptom;
use crate::base::interrupt;
use crate::exec::CaseResult;
use crate::spec::{Param, Poison};

/// This many of a variable's listed values are tried.
const LISTED_TRIES: u64 = 8;
/// The least values of a variable are tried one by one, since a failure may need a window of them.
const LEAST_VALUES: u64 = 40;
/// Stretches of an array are halved only while no more than this many are left that cannot be zero.
const MOST_STRETCHES: usize = 24;

pub struct Shrinker<'s, 'r, 'c, 'e> {
    pub runner: &'s mut Runner<'r, 'c, 'e>,
    pub symptom: &'s Symptom,
    /// The best candidate so far, and how it fails. It has all its values, unless it fails only with the seed's.
    pub best: Candidate,
    pub result: CaseResult,
    /// The shrinker gives up when its runner has spent this much.
    pub most_spent: u64,
}

impl Shrinker<'_, '_, '_, '_> {
    /// Brings the candidate as close to what the testset lists as it can, and gives the departures that remain.
    pub fn approach_testset(&mut self) -> Vec<Departure> {
        for _ in 0..2 {
            self.drop_extras();
            self.drop_wild_floats();
            self.each_variable(Self::take_listed_value);
            self.each_variable(|shrinker, position| {
                if !shrinker.is_listed(position) {
                    shrinker.lower(position);
                }
            });
            self.simplify_values();
        }
        self.drop_extras();
        Departure::all_of(self.runner.space, &self.best)
    }

    /// Lowers the sizes also to values that the testset does not list.
    pub fn minimise_sizes(&mut self) {
        self.each_variable(|shrinker, position| {
            if shrinker.runner.space.variables[position].is_size && shrinker.is_listed(position) {
                shrinker.lower(position);
            }
        });
        self.simplify_values();
    }

    fn attempt(&mut self, candidate: Candidate) -> bool {
        let is_same = candidate.shape.point == self.best.shape.point && candidate.variation == self.best.variation;
        !is_same && self.runner.spent < self.most_spent && !interrupt::requested() && self.run_as_best(candidate)
    }

    /// Runs a candidate. If it has the symptom, it is the best from now on.
    pub fn run_as_best(&mut self, candidate: Candidate) -> bool {
        match self.runner.run(std::slice::from_ref(&candidate)).pop() {
            Some(Ran::Judged { result, .. }) if Symptom::all_of(&result).contains(self.symptom) => {
                self.best = candidate;
                self.result = *result;
                true
            }
            _ => false,
        }
    }

    fn attempt_changed(&mut self, change: impl FnOnce(&mut Candidate)) -> bool {
        let mut candidate = self.best.clone();
        change(&mut candidate);
        self.attempt(candidate)
    }

    fn drop_extras(&mut self) {
        self.attempt_changed(|candidate| candidate.variation.is_repeated = false);
        self.attempt_changed(|candidate| candidate.variation.poison = Poison::default());
        self.attempt_changed(|candidate| candidate.variation.shifts.clear());
        for index in (0..self.best.variation.shifts.len()).rev() {
            self.attempt_changed(|candidate| _ = candidate.variation.shifts.remove(index));
        }
    }

    fn drop_wild_floats(&mut self) {
        if self.best.has_seeded_values() {
            return;
        }
        for (position, input) in self.best.shape.inputs.clone().iter().enumerate().filter(|(_, input)| input.is_open) {
            let element = input.element();
            let tame = |bits: u64| if input.is_listed(bits) { bits } else { input.nearest(element.to_f64(bits)) };
            let values: Vec<u64> = element.load_all(self.best.bytes(position)).map(tame).collect();
            self.attempt(self.best.with_bytes(position, element.pack(&values)));
        }
    }

    fn each_variable(&mut self, shrink: impl Fn(&mut Self, usize)) {
        for position in 0..self.runner.space.variables.len() {
            shrink(self, position);
        }
    }

    fn is_listed(&self, position: usize) -> bool {
        self.runner.space.variables[position].axis.values.contains(&self.best.shape.point.0[position].1)
    }

    /// A shorter array keeps its start, its end, or what follows its leading zeros.
    fn attempt_value(&mut self, position: usize, value: Param) -> bool {
        let space = self.runner.space;
        let Ok(shape) = space.shape(&with_value(&self.best.shape.point, position, value)) else { return false };
        if self.best.has_seeded_values() {
            let mut moved = self.best.moved_to(space, shape, 0);
            moved.variation.values.clear();
            return self.attempt(moved);
        }
        let mut firsts = vec![0];
        if shape.elements < self.best.shape.elements {
            let arrays = self.best.values().filter(|(input, _)| input.is_array);
            let nonzero =
                arrays.filter_map(|(input, bytes)| input.element().load_all(bytes).position(|bits| bits != 0));
            firsts.extend(nonzero.max().filter(|first| *first > 0));
            firsts.push(usize::MAX);
        }
        let mut candidates: Vec<Candidate> =
            firsts.into_iter().map(|first| self.best.moved_to(space, shape.clone(), first)).collect();
        candidates.dedup_by(|one, other| one.variation == other.variation);
        candidates.into_iter().any(|candidate| self.attempt(candidate))
    }

    fn take_listed_value(&mut self, position: usize) {
        let present = self.best.shape.point.0[position].1.clone();
        for value in self.runner.space.variables[position].some_listed(LISTED_TRIES) {
            if value == present || self.attempt_value(position, value) {
                return;
            }
        }
    }

    fn lower(&mut self, position: usize) {
        let variable = &self.runner.space.variables[position];
        let mut failing = variable.number_of(&self.best.shape.point.0[position].1);
        let least = failing.min(LEAST_VALUES);
        if (0..least).any(|number| self.attempt_value(position, variable.value(number))) {
            return;
        }
        let mut passing = least.saturating_sub(1);
        while passing + 1 < failing {
            let middle = passing.midpoint(failing);
            if self.attempt_value(position, variable.value(middle)) {
                failing = middle;
            } else {
                passing = middle;
            }
        }
    }

    fn simplify_values(&mut self) {
        if self.best.has_seeded_values() {
            return;
        }
        for (position, input) in self.best.shape.inputs.clone().iter().enumerate() {
            let element = input.element();
            let zero = input.nearest(0.0);
            let filled = |bits: u64| element.pack(&vec![bits; input.count]);
            let present = self.best.bytes(position).to_vec();
            let mut constants = vec![zero, input.nearest(1.0)];
            if input.count > MOST_STRETCHES {
                constants.extend([element.load(&present, 0), input.ends()[0], input.ends()[1]]);
            }
            let is_constant = constants
                .into_iter()
                .any(|bits| filled(bits) == present || self.attempt(self.best.with_bytes(position, filled(bits))));
            if !is_constant && self.fill_stretches(position, zero) {
                self.simplify_each(position, zero);
            }
        }
    }

    /// Sets ever shorter stretches of an input to `bits`. Says whether it has got down to single elements.
    fn fill_stretches(&mut self, position: usize, bits: u64) -> bool {
        let input = self.best.shape.inputs[position].clone();
        let element = input.element();
        let mut left = vec![0..input.count; 1];
        while left.len() <= MOST_STRETCHES {
            if left.iter().all(|stretch| stretch.len() == 1) {
                return true;
            }
            let halves = left.iter().flat_map(|stretch| {
                let middle = stretch.start.midpoint(stretch.end);
                [stretch.start..middle, middle..stretch.end]
            });
            left = halves.filter(|half| !half.is_empty()).collect();
            left.retain(|stretch| {
                let mut bytes = self.best.bytes(position).to_vec();
                stretch.clone().for_each(|index| element.store(&mut bytes, index, bits));
                bytes != self.best.bytes(position) && !self.attempt(self.best.with_bytes(position, bytes))
            });
        }
        false
    }

    /// Tries 1, -1 and a round number for each element that cannot be zero.
    fn simplify_each(&mut self, position: usize, zero: u64) {
        let input = self.best.shape.inputs[position].clone();
        let element = input.element();
        let values: Vec<u64> = element.load_all(self.best.bytes(position)).collect();
        for (index, present) in values.into_iter().enumerate().filter(|(_, bits)| *bits != zero) {
            let rounded = format!("{:.0e}", element.to_f64(present)).parse().unwrap_or(0.0);
            for bits in [input.nearest(1.0), input.nearest(-1.0), element.nearest(rounded)] {
                let mut bytes = self.best.bytes(position).to_vec();
                element.store(&mut bytes, index, bits);
                let is_allowed =
                    self.runner.space.accepts(&input, bits) && (input.is_listed(bits) || !input.is_listed(present));
                if bits == present || (is_allowed && self.attempt(self.best.with_bytes(position, bytes))) {
                    break;
                }
            }
        }
    }
}
