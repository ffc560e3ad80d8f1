//! Computes the results of an operation on integers or on fixed-point numbers.

use std::num::Wrapping;

use num_bigint::BigInt;

use super::operands::{Bounded, Numbers, Operand, Sink};
use super::wide::Wide;
use crate::spec::{Element, Exact, Interval, Op, Rounding, Shift};

/// `shift` is the number of fractional bits, and `output` is the type of the results.
pub fn evaluate(exact: &Exact, operands: [Operand<'_>; 2], shift: u32, output: Element, sink: Sink<'_>) {
    let rules = Rules { exact, shift: shift as usize, output };
    // Products of 32-bit values, summed over the longest array, fit 128 bits.
    let fits_128_bits = operands.iter().all(|operand| operand.element.bits() <= 32) && shift < 64;
    if fits_128_bits {
        evaluate_in::<Wrapping<i128>>(&rules, operands, sink);
    } else {
        evaluate_in::<BigInt>(&rules, operands, sink);
    }
}

fn evaluate_in<T: Wide>(rules: &Rules<'_>, operands: [Operand<'_>; 2], sink: Sink<'_>) {
    let [a, b] = operands.map(|operand| Numbers::new(operand, |element, bits| T::of(element.rank(bits))));
    let exact = rules.exact;
    let lens = [a.len(), b.len()];
    let term = |(i, k): (usize, usize)| match exact.op {
        Op::Sum | Op::Mean => a.get(i),
        Op::Add => a.get(i) + b.get(k),
        Op::Sub => a.get(i) - b.get(k),
        Op::Power | Op::Dot | Op::Mul | Op::Scale | Op::Matmul | Op::Conv | Op::Correlate => a.get(i) * b.get(k),
    };
    for index in 0..exact.outputs(lens) {
        let terms = exact.terms(lens, index).indices().map(term);
        sink(index, rules.result(terms, a.len()));
    }
}

/// How the terms of one output become its result.
struct Rules<'a> {
    exact: &'a Exact,
    shift: usize,
    output: Element,
}

/// The least and the greatest total that a correct kernel can reach.
struct Totals<T> {
    low: T,
    high: T,
    /// Where the accumulator can overflow, totals count as equal if they agree in this many low bits.
    modulo_bits: Option<u32>,
}

impl Rules<'_> {
    /// `count` is the number that a mean divides by.
    fn result<T: Wide>(&self, terms: impl Iterator<Item = T> + Clone, count: usize) -> Bounded {
        let total = match self.exact.shift {
            Shift::Each => self.in_accumulator(T::total(terms.clone().map(|term| self.shifted(term)))),
            Shift::Sum | Shift::Any => self.shifted(T::total(terms.clone())),
        };
        let totals = if self.exact.shift == Shift::Any && self.shift > 0 {
            self.over_all_groupings(terms)
        } else {
            Totals { low: total.clone(), high: total.clone(), modulo_bits: None }
        };
        let nominal = self.output.at_rank(self.finished(total, count).low_bits());
        Bounded::new(nominal, self.interval(totals, count))
    }

    fn interval<T: Wide>(&self, totals: Totals<T>, count: usize) -> Interval {
        let exact_low = self.finished(totals.low, count);
        let exact_high = self.finished(totals.high, count);
        let low = exact_low.wrapped_to(self.output).low_bits();
        let high = low + (exact_high - exact_low).low_bits();
        let (_, greatest) = self.output.ranks();
        let modulo_bits = match totals.modulo_bits {
            Some(bits) => bits.min(self.output.bits()),
            // The interval wraps around the end of the output's type.
            None if high > greatest => self.output.bits(),
            None => 0,
        };
        Interval { modulo_bits: modulo_bits as u8, ..Interval::between(low, high) }
    }

    fn in_accumulator<T: Wide>(&self, value: T) -> T {
        match self.exact.accumulator {
            Some(accumulator) => value.wrapped_to(accumulator),
            None => value,
        }
    }

    /// What is added before a shift: a half for rounding to nearest, and otherwise nothing.
    fn rounding_offset<T: Wide>(&self) -> T {
        if self.exact.rounding == Some(Rounding::Nearest) { (T::of(1) << self.shift) >> 1 } else { T::of(0) }
    }

    fn shifted<T: Wide>(&self, value: T) -> T {
        self.in_accumulator(value + self.rounding_offset()) >> self.shift
    }

    /// Divides the total of a mean, and saturates.
    fn finished<T: Wide>(&self, total: T, count: usize) -> T {
        let value = if self.exact.op == Op::Mean { self.divided(total, count) } else { total };
        if !self.exact.saturate {
            return value;
        }
        let (least, greatest) = self.output.ranks();
        value.clamp(T::of(least), T::of(greatest))
    }

    fn divided<T: Wide>(&self, total: T, count: usize) -> T {
        match self.exact.rounding {
            None => total.divided_towards_zero(count),
            Some(Rounding::Floor) => divided_down(total, count),
            Some(Rounding::Nearest) => divided_down((total << 1) + T::of(count as i128), 2 * count),
        }
    }

    /// The totals that can come out, however the terms are grouped before each shift.
    fn over_all_groupings<T: Wide>(&self, terms: impl Iterator<Item = T> + Clone) -> Totals<T> {
        let shift = self.shift;
        let sum = T::total(terms.clone());
        let sum_of_floors = T::total(terms.clone().map(|term| term >> shift));
        let modulo_bits = self.bits_that_survive_overflow(terms.clone());
        if self.exact.rounding != Some(Rounding::Nearest) {
            return Totals { low: sum_of_floors, high: sum >> shift, modulo_bits };
        }
        // Only a group with a fraction is rounded, and by at most a half.
        let has_fraction = |term: &T| (term.clone() >> shift) << shift != *term;
        let inexact_terms = T::of(terms.filter(has_fraction).count() as i128);
        let slack = inexact_terms.clone() * self.rounding_offset();
        let low_rounded_up = T::of(0) - ((slack.clone() - sum.clone()) >> shift);
        let high_rounded_down = (sum + slack) >> shift;
        Totals {
            low: low_rounded_up.max(sum_of_floors.clone()),
            high: high_rounded_down.min(sum_of_floors + inexact_terms),
            modulo_bits,
        }
    }

    /// A group that overflows the accumulator moves the total by a power of two. The bits below that power stay right.
    /// There is no result if no group can overflow.
    fn bits_that_survive_overflow<T: Wide>(&self, terms: impl Iterator<Item = T> + Clone) -> Option<u32> {
        let accumulator = self.exact.accumulator?;
        let least_group = T::total(terms.clone().map(|term| term.min(T::of(0))));
        let greatest_group = T::total(terms.map(|term| term.max(T::of(0)))) + self.rounding_offset();
        let (least, greatest) = accumulator.ranks();
        let can_overflow = least_group < T::of(least) || greatest_group > T::of(greatest);
        can_overflow.then(|| accumulator.bits().saturating_sub(self.shift as u32).max(1))
    }
}

/// Divides, and rounds towards minus infinity.
fn divided_down<T: Wide>(dividend: T, divisor: usize) -> T {
    let quotient = dividend.clone().divided_towards_zero(divisor);
    let was_rounded_up = quotient.clone() * T::of(divisor as i128) > dividend;
    if was_rounded_up { quotient - T::of(1) } else { quotient }
}
