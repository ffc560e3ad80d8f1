//! The proven bounds on the error of a sum of floats, or of products of floats.
//!
//! The symbols S, M, P, u, a, γ and B are those of "Floats" in docs/references.md.

use super::dyadic::Dyadic;
use super::operands::Bounded;
use super::orders::worst_cost;
use super::real::Real;
use crate::spec::{Element, Exact, FloatFormat, Interval, Op};

/// A growth beyond e to this power makes the `normal` bound wider than γ's, and must still be finite.
const GREATEST_LOG_OF_GROWTH: f64 = 100.0;

/// The rules for a sum of `count` terms.
pub struct FloatSum {
    element: Element,
    /// The format of the result.
    format: FloatFormat,
    /// The format of the products and the partial sums.
    accumulator: FloatFormat,
    pub count: usize,
    /// Whether each term is a product, which a kernel may round.
    pub has_products: bool,
    is_mean: bool,
    any_order: bool,
    /// u, the greatest relative error of one rounding.
    unit_roundoff: f64,
    /// γ, rounded up.
    gamma: f64,
    /// (1 + u)^(n - 1), rounded up.
    growth: f64,
}

/// What is known of the terms of one sum.
struct Totals<T> {
    /// S, the sum of the terms.
    sum: T,
    /// M, the sum of their absolute values.
    magnitude: T,
    /// By how much `sum`, and each partial sum in P, may be off.
    doubt: T,
}

impl FloatSum {
    pub fn new(exact: &Exact, element: Element, format: FloatFormat, count: usize) -> Self {
        let has_products = !matches!(exact.op, Op::Sum | Op::Mean);
        let accumulator = exact.float_accumulator(format);
        let unit_roundoff = 2f64.powi(-accumulator.precision());
        let additions = count.saturating_sub(1) as f64;
        let roundings = additions + f64::from(has_products && count > 0);
        // γ has no value once n·u reaches 1.
        let worst_share = (roundings * unit_roundoff).min(1.0 - 1e-9);
        let round_up = 1.0 + 2f64.powi(-48);
        Self {
            element,
            format,
            accumulator,
            count,
            has_products,
            is_mean: exact.op == Op::Mean,
            any_order: exact.any_order,
            unit_roundoff,
            gamma: worst_share / (1.0 - worst_share) * round_up,
            growth: (additions * unit_roundoff).min(GREATEST_LOG_OF_GROWTH).exp() * round_up,
        }
    }

    /// Bounds the sum of the products of `factors`. `scratch` is memory that one sum hands on to the next.
    pub fn bounded(&self, factors: impl Iterator<Item = (f64, f64)> + Clone, scratch: &mut Vec<f64>) -> Bounded {
        if self.count == 0 {
            return Bounded::only(self.element, if self.is_mean { f64::NAN } else { 0.0 });
        }
        let has_exact_products_in_binary64 = [self.format, self.accumulator].into_iter().all(|format| match format {
            FloatFormat::Binary16 | FloatFormat::Brain16 | FloatFormat::Binary32 => true,
            FloatFormat::Binary64 => false,
        });
        if has_exact_products_in_binary64 && let Some(bounded) = self.in_binary64(factors.clone(), scratch) {
            return bounded;
        }
        let is_finite = |(a, b): &(f64, f64)| a.is_finite() && b.is_finite();
        let finite_part = self.in_big_integers(factors.clone().filter(is_finite));
        let infinite_part: f64 = factors.filter(|pair| !is_finite(pair)).map(|(a, b)| a * b).sum();
        if infinite_part == 0.0 {
            return finite_part;
        }
        // An infinity stays, unless the finite terms can overflow to the other infinity.
        let may_cancel = if infinite_part > 0.0 { finite_part.bounds.minus_inf } else { finite_part.bounds.plus_inf };
        let Bounded { nominal, mut bounds, .. } = Bounded::only(self.element, infinite_part);
        bounds.nan |= may_cancel;
        Bounded::new(nominal, bounds)
    }

    /// This is the fast path. The error of a sum in binary64 lies far below the bound. There is no result where that
    /// error could still change the nominal value.
    fn in_binary64(&self, factors: impl Iterator<Item = (f64, f64)>, terms: &mut Vec<f64>) -> Option<Bounded> {
        terms.clear();
        terms.extend(factors.map(|(a, b)| a * b));
        let mut sum = 0.0;
        let mut magnitude = 0.0;
        for term in terms.iter() {
            sum += term;
            magnitude += term.abs();
        }
        let doubt = (self.count - 1) as f64 * f64::EPSILON * magnitude;
        let error_of_division = if self.is_mean { sum.abs() * f64::EPSILON } else { 0.0 };
        let margin = doubt + error_of_division;
        if !magnitude.is_finite() || self.round(&(sum - margin)) != self.round(&(sum + margin)) {
            return None;
        }
        Some(self.bound(terms, &Totals { sum, magnitude, doubt }))
    }

    /// This path is exact. All factors must be finite.
    pub fn in_big_integers(&self, factors: impl Iterator<Item = (f64, f64)>) -> Bounded {
        let terms: Vec<Dyadic> = factors.map(|(a, b)| Dyadic::of(a).times(&Dyadic::of(b))).collect();
        let mut sum = Dyadic::default();
        let mut magnitude = Dyadic::default();
        for term in &terms {
            sum = sum.plus(term);
            magnitude = magnitude.plus(&term.abs());
        }
        self.bound(&terms, &Totals { sum, magnitude, doubt: Dyadic::default() })
    }

    /// The bits of the result that a sum of this value gives.
    fn round<T: Real>(&self, sum: &T) -> u64 {
        let divisor = if self.is_mean { self.count } else { 1 };
        sum.nearest(divisor, self.format)
    }

    fn bound<T: Real>(&self, terms: &[T], totals: &Totals<T>) -> Bounded {
        // Each product that underflows may lose a, which is half of the least subnormal value.
        let products = if self.has_products { self.count as f64 } else { 0.0 };
        let underflow = T::power_of_two(self.accumulator.least_exponent() - 1).scaled(products);
        let any_order_bound = totals.magnitude.plus(&underflow).scaled(self.gamma).plus(&underflow);

        let specials = self.specials(totals, &any_order_bound);
        let in_any_order = self.interval(totals, &any_order_bound, specials);
        let mut bounds = in_any_order;
        if !self.any_order {
            let normal_bound = self.normal_bound(terms, totals, &underflow);
            if normal_bound.is_below(&any_order_bound) {
                bounds = self.interval(totals, &normal_bound, specials);
            }
        }
        Bounded { nominal: self.round(&totals.sum), bounds, in_any_order }
    }

    /// B for the `normal` orders of summation.
    fn normal_bound<T: Real>(&self, terms: &[T], totals: &Totals<T>, underflow: &T) -> T {
        let additions = worst_cost(terms).plus(&totals.doubt.scaled(self.count as f64));
        let products = totals.magnitude.scaled(self.has_products.into());
        let rounding_errors = additions.plus(&products).scaled(self.unit_roundoff);
        rounding_errors.plus(underflow).scaled(self.growth)
    }

    /// Gives an interval without numbers, whose flags say whether the sum may overflow in either direction.
    fn specials<T: Real>(&self, totals: &Totals<T>, any_order_bound: &T) -> Interval {
        // A value overflows from halfway between the greatest float and the next power of two.
        let greatest_bits = self.accumulator.greatest_finite_bits();
        let greatest = self.accumulator.to_f64(greatest_bits);
        let last_step = greatest - self.accumulator.to_f64(greatest_bits - 1);
        let threshold = T::of(greatest).plus(&T::of(last_step / 2.0));
        let may_overflow = |sign: f64| {
            let terms_of_that_sign = totals.magnitude.scaled(0.5).plus(&totals.sum.scaled(0.5 * sign));
            !terms_of_that_sign.plus(any_order_bound).plus(&totals.doubt).is_below(&threshold)
        };
        let plus_inf = may_overflow(1.0);
        let minus_inf = may_overflow(-1.0);
        Interval { plus_inf, minus_inf, nan: plus_inf && minus_inf, ..Interval::EMPTY }
    }

    /// Adds the finite values from S - B to S + B to `specials`.
    fn interval<T: Real>(&self, totals: &Totals<T>, bound: &T, mut specials: Interval) -> Interval {
        let mut bound = bound.clone();
        if self.is_mean {
            // A kernel may multiply by a rounded 1/n. In another format than the result's, that product is rounded too.
            let roundings = if self.accumulator == self.format { 1 } else { 2 };
            for _ in 0..roundings {
                bound = bound.plus(&totals.sum.abs().plus(&bound).scaled(self.unit_roundoff));
            }
        }
        let radius = bound.plus(&totals.doubt);
        let end = |sign: f64| self.element.rank(self.round(&totals.sum.plus(&radius.scaled(sign))));
        let low = end(-1.0);
        let high = end(1.0);
        let (least, greatest) = self.element.ranks();
        if self.accumulator != self.format {
            // A sum that the accumulator holds may still overflow as it becomes the result.
            specials.plus_inf |= high > greatest;
            specials.minus_inf |= low < least;
        }
        if low > greatest || high < least {
            return specials;
        }
        Interval { low: low.max(least), high: high.min(greatest), ..specials }
    }
}
