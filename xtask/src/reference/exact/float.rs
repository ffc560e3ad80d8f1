//! Float results, and the proven bounds on their errors.

use super::dyadic::Dyadic;
use super::evaluate::{Bounded, Numbers, Operand, Sink};
use super::orders::{Real, worst_cost};
use crate::spec::{Element, Exact, Interval, Op, Terms};

/// Both operands have the type of the outputs.
pub fn evaluate(exact: &Exact, operands: [Operand<'_>; 2], sink: Sink<'_>) {
    let element = operands[0].element;
    let [a, b] = operands.map(|operand| Numbers::new(operand, Element::to_f64));
    let (lens, mut scratch) = ([a.len(), b.len()], Vec::new());
    let mut sum = Sum::new(exact, element, 0);
    let mut output = |terms: Terms| {
        // A binary64 sum or product of two binary32 values rounds to the right binary32 value.
        let single = match exact.op {
            Op::Add => a.get(terms.a_at) + b.get(terms.b_at),
            Op::Sub => a.get(terms.a_at) - b.get(terms.b_at),
            Op::Mul | Op::Scale => a.get(terms.a_at) * b.get(terms.b_at),
            _ => {
                if sum.count != terms.count {
                    sum = Sum::new(exact, element, terms.count);
                }
                let has_products = sum.has_products;
                let factors = terms.indices().map(|(i, k)| (a.get(i), if has_products { b.get(k) } else { 1.0 }));
                return sum.bounded(factors, &mut scratch);
            }
        };
        Bounded::new(element.nearest(single), Interval::only(element, element.nearest(single)))
    };
    for index in 0..exact.outputs(lens) {
        sink(index, output(exact.terms(lens, index)));
    }
}

/// The rules for a sum of `count` terms.
#[derive(Clone, Copy)]
pub struct Sum {
    element: Element,
    count: usize,
    has_products: bool,
    is_mean: bool,
    any_order: bool,
    /// u, γ and (1 + u)^(n - 1). The last two are rounded up.
    unit: f64,
    gamma: f64,
    growth: f64,
}

impl Sum {
    pub fn new(exact: &Exact, element: Element, count: usize) -> Self {
        let has_products = !matches!(exact.op, Op::Sum | Op::Mean);
        let unit = if element == Element::F32 { 2f64.powi(-24) } else { 2f64.powi(-53) };
        let additions = count.saturating_sub(1) as f64;
        let roundings = ((additions + f64::from(has_products && count > 0)) * unit).min(1.0 - 1e-9);
        let up = 1.0 + 2f64.powi(-48);
        let (gamma, growth) = (roundings / (1.0 - roundings) * up, (additions * unit).exp() * up);
        Self {
            element,
            count,
            has_products,
            is_mean: exact.op == Op::Mean,
            any_order: exact.any_order,
            unit,
            gamma,
            growth,
        }
    }

    pub fn bounded(&self, factors: impl Iterator<Item = (f64, f64)> + Clone, scratch: &mut Vec<f64>) -> Bounded {
        let only = |value: f64| {
            Bounded::new(self.element.nearest(value), Interval::only(self.element, self.element.nearest(value)))
        };
        if self.count == 0 {
            return only(if self.is_mean { f64::NAN } else { 0.0 });
        }
        if let Some(bounded) =
            (self.element == Element::F32).then(|| self.in_binary64(factors.clone(), scratch)).flatten()
        {
            return bounded;
        }
        let is_finite = |(a, b): &(f64, f64)| a.is_finite() && b.is_finite();
        let finite = self.in_big_integers(factors.clone().filter(is_finite));
        let infinite: f64 = factors.filter(|pair| !is_finite(pair)).map(|(a, b)| a * b).sum();
        if infinite == 0.0 {
            return finite;
        }
        // An infinity stays, unless the finite terms can overflow to the other one.
        let mut bounded = only(infinite);
        bounded.bounds.nan |= if infinite > 0.0 { finite.bounds.minus_inf } else { finite.bounds.plus_inf };
        Bounded::new(bounded.nominal, bounded.bounds)
    }

    /// Products of binary32 values are exact in binary64, and the error of their sum is far below the bound. It gives
    /// up where that error could change the nominal value.
    fn in_binary64(&self, factors: impl Iterator<Item = (f64, f64)>, terms: &mut Vec<f64>) -> Option<Bounded> {
        terms.clear();
        terms.extend(factors.map(|(a, b)| a * b));
        let (sum, size) = terms.iter().fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
        let doubt = (self.count - 1) as f64 * f64::EPSILON * size;
        let divisor = if self.is_mean { self.count as f64 } else { 1.0 };
        let round = |value: &f64| self.element.nearest(value / divisor);
        let margin = doubt + if self.is_mean { sum.abs() * f64::EPSILON } else { 0.0 };
        (size.is_finite() && round(&(sum - margin)) == round(&(sum + margin)))
            .then(|| self.assemble(terms, [sum, size, doubt], 2f64.powi(-150), round))
    }

    pub fn in_big_integers(&self, factors: impl Iterator<Item = (f64, f64)>) -> Bounded {
        let terms: Vec<Dyadic> = factors.map(|(a, b)| Dyadic::of(a).times(&Dyadic::of(b))).collect();
        let sum = terms.iter().fold(Dyadic::default(), |sum, term| sum.plus(term));
        let size = terms.iter().fold(Dyadic::default(), |size, term| size.plus(&term.abs()));
        let tiny = Dyadic::power_of_two(if self.element == Element::F32 { -150 } else { -1075 });
        let round = |value: &Dyadic| value.nearest(if self.is_mean { self.count } else { 1 }, self.element);
        self.assemble(&terms, [sum, size, Dyadic::default()], tiny, round)
    }

    /// `sum` is S, `size` is M and `tiny` is a. S, and each partial sum in P, may be off by `doubt`.
    fn assemble<T: Real>(
        &self,
        terms: &[T],
        [sum, size, doubt]: [T; 3],
        tiny: T,
        round: impl Fn(&T) -> u64,
    ) -> Bounded {
        let (element, count, unit) = (self.element, self.count as f64, T::of(self.unit));
        let scaled = |value: &T, factor: f64| value.times(&T::of(factor));
        let underflow = scaled(&tiny, if self.has_products { count } else { 0.0 });
        let any_order = scaled(&size.plus(&underflow), self.gamma).plus(&underflow);
        let normal = || {
            let roundings =
                worst_cost(terms).plus(&scaled(&doubt, count)).plus(&scaled(&size, self.has_products.into()));
            let bound = scaled(&roundings.times(&unit).plus(&underflow), self.growth);
            if bound.is_below(&any_order) { bound } else { any_order.clone() }
        };
        // Halfway between the largest float and the next power of two.
        let greatest = element.to_f64(element.ranks().1 as u64);
        let limit = T::of(greatest).plus(&T::of((greatest - element.to_f64(element.ranks().1 as u64 - 1)) / 2.0));
        let [plus_inf, minus_inf] = [0.5, -0.5].map(|side| {
            let one_sided = scaled(&size, 0.5).plus(&scaled(&sum, side));
            !one_sided.plus(&any_order).plus(&doubt).is_below(&limit)
        });
        let interval = |bound: &T| {
            let bound = if self.is_mean { bound.plus(&unit.times(&sum.abs().plus(bound))) } else { bound.clone() };
            let [low, high] =
                [-1.0, 1.0].map(|side| element.rank(round(&sum.plus(&scaled(&bound.plus(&doubt), side)))));
            let (least, greatest) = element.ranks();
            let numbers = match low > greatest || high < least {
                true => Interval::EMPTY,
                false => Interval::between(low.max(least), high.min(greatest)),
            };
            Interval { plus_inf, minus_inf, nan: plus_inf && minus_inf, ..numbers }
        };
        let in_any_order = interval(&any_order);
        Bounded {
            nominal: round(&sum),
            bounds: if self.any_order { in_any_order } else { interval(&normal()) },
            in_any_order,
        }
    }
}
