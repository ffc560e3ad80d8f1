//! Integer and fixed-point results.

use std::num::Wrapping;
use std::ops::{Add, Mul, Shl, Shr, Sub};

use num_bigint::BigInt;

use super::evaluate::{Bounded, Numbers, Operand, Sink};
use crate::spec::{Element, Exact, Interval, Op, Rounding, Shift};

/// Integers that are wide enough not to overflow.
trait Wide:
    Clone
    + Ord
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    fn of(value: i128) -> Self;
    /// The lowest 127 bits or more.
    fn low(&self) -> i128;
    fn towards_zero(self, divisor: usize) -> Self;
}

impl Wide for Wrapping<i128> {
    fn of(value: i128) -> Self {
        Self(value)
    }

    fn low(&self) -> i128 {
        self.0
    }

    fn towards_zero(self, divisor: usize) -> Self {
        Self(self.0 / divisor as i128)
    }
}

impl Wide for BigInt {
    fn of(value: i128) -> Self {
        value.into()
    }

    fn low(&self) -> i128 {
        u128::try_from(self & BigInt::from(u128::MAX)).unwrap_or(0) as i128
    }

    fn towards_zero(self, divisor: usize) -> Self {
        self / divisor
    }
}

/// Products of 32-bit values, summed over the longest array, fit 128 bits. Only wider ones need big integers.
pub fn evaluate(exact: &Exact, operands: [Operand<'_>; 2], shift: u32, out: Element, sink: Sink<'_>) {
    let rules = Rules { exact, shift: shift as usize, out };
    match operands.iter().all(|operand| operand.element.bits() <= 32) && shift < 64 {
        true => evaluate_in::<Wrapping<i128>>(&rules, operands, sink),
        false => evaluate_in::<BigInt>(&rules, operands, sink),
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
        _ => a.get(i) * b.get(k),
    };
    for output in 0..exact.outputs(lens) {
        sink(output, rules.result(exact.terms(lens, output).indices().map(term), lens[0]));
    }
}

struct Rules<'a> {
    exact: &'a Exact,
    shift: usize,
    out: Element,
}

fn wrapped<T: Wide>(value: &T, element: Element) -> T {
    T::of(element.rank(element.at_rank(value.low())))
}

fn total<T: Wide>(terms: impl Iterator<Item = T>) -> T {
    terms.fold(T::of(0), Add::add)
}

impl Rules<'_> {
    fn accumulated<T: Wide>(&self, value: T) -> T {
        self.exact.accumulator.map_or(value.clone(), |element| wrapped(&value, element))
    }

    fn half<T: Wide>(&self) -> T {
        (T::of((self.exact.rounding == Some(Rounding::Nearest)).into()) << self.shift) >> 1
    }

    fn shifted<T: Wide>(&self, value: T) -> T {
        self.accumulated(value + self.half()) >> self.shift
    }

    fn result<T: Wide>(&self, terms: impl Iterator<Item = T> + Clone, count: usize) -> Bounded {
        let nominal = match self.exact.shift {
            Shift::Each => self.accumulated(total(terms.clone().map(|term| self.shifted(term)))),
            _ => self.shifted(total(terms.clone())),
        };
        let (ends, modulo_bits) = match self.exact.shift == Shift::Any && self.shift > 0 {
            true => self.over_groupings(terms),
            false => ([nominal.clone(), nominal.clone()], None),
        };
        let (least, greatest) = self.out.ranks();
        let finish = |value: T| {
            let value = if self.exact.op == Op::Mean { self.divided(value, count) } else { value };
            if self.exact.saturate { value.clamp(T::of(least), T::of(greatest)) } else { value }
        };
        let [low, high] = ends.map(finish);
        let (width, low) = ((high - low.clone()).low(), wrapped(&low, self.out).low());
        let modulo_bits =
            modulo_bits.or((low + width > greatest).then_some(64)).map_or(0, |bits| bits.min(self.out.bits()) as u8);
        Bounded::new(
            self.out.at_rank(finish(nominal).low()),
            Interval { modulo_bits, ..Interval::between(low, low + width) },
        )
    }

    /// The least and the greatest total, however the terms are grouped before each shift. A group that can overflow
    /// the accumulator moves the total by a power of two, which is given too.
    fn over_groupings<T: Wide>(&self, terms: impl Iterator<Item = T> + Clone) -> ([T; 2], Option<u32>) {
        let (zero, shift) = (T::of(0), self.shift);
        let (sum, floors) = (total(terms.clone()), total(terms.clone().map(|term| term >> shift)));
        let ends = if self.half::<T>() == zero {
            [floors, sum >> shift]
        } else {
            // Only a group with a fraction is rounded, and by at most a half.
            let inexact = T::of(terms.clone().filter(|term| (term.clone() >> shift) << shift != *term).count() as i128);
            let slack = inexact.clone() * self.half();
            let low = zero.clone() - ((slack.clone() - sum.clone()) >> shift);
            [low.max(floors.clone()), ((sum + slack) >> shift).min(floors + inexact)]
        };
        let [below, above] =
            [Ord::min, Ord::max].map(|side: fn(T, T) -> T| total(terms.clone().map(|term| side(term, zero.clone()))));
        let can_overflow =
            |element: &Element| below < T::of(element.ranks().0) || above + self.half() > T::of(element.ranks().1);
        let overflows = self.exact.accumulator.filter(can_overflow);
        (ends, overflows.map(|element| element.bits().saturating_sub(shift as u32).max(1)))
    }

    fn divided<T: Wide>(&self, value: T, count: usize) -> T {
        let Some(rounding) = self.exact.rounding else { return value.towards_zero(count) };
        let twice = (value << 1) + T::of(if rounding == Rounding::Nearest { count as i128 } else { 0 });
        let quotient = twice.clone().towards_zero(2 * count);
        let is_above = quotient.clone() * T::of(2 * count as i128) > twice;
        quotient - T::of(is_above.into())
    }
}
