//! Finds the simplest formula for the extents that an array has had.
//!
//! No formula rounds up to whole words, so a function that does is found to break its formula.

use std::ops::ControlFlow;

use super::formula::{Factor, Formula, Term};

/// A product has at most this many variables, and none more than twice.
const MOST_FACTORS: usize = 4;
const MOST_COEFFICIENT: i64 = 16;
/// Sums of two terms are tried among so many products, and sums of three for so many variables.
const MOST_FOR_PAIRS: usize = 130;
const MOST_VARIABLES_FOR_TRIPLES: usize = 4;
/// The bits of packed flags, and the halves of packed bytes.
const DIVISORS: [i64; 4] = [2, 4, 8, 32];
/// A bound must be reached by this share of the extents, less a penalty for each of its symbols.
const LEAST_SCORE: f64 = 0.05;
const PENALTY: f64 = 0.06;
/// A formula that is exceeded is preferred to a bound only if it has this much more of a score.
const HEAD_START_OF_BOUNDS: f64 = 0.2;
/// A formula that is exceeded must be met by this share of the extents. Rounding up to four meets a quarter or more.
const LEAST_SHARE_OF_BROKEN: f64 = 0.25;
/// An extent that exceeds a formula by more elements than this has another formula.
const MOST_EXCESS: i64 = 16;

/// One extent in elements, and the values of the variables that it was measured at.
pub type Measurement<'a> = (&'a [i64], i64);

#[derive(Debug, Clone, PartialEq)]
pub enum Fit {
    Exact(Formula),
    /// No extent exceeds the formula, and some fall short of it.
    Bound(Formula),
    /// The formula mostly holds, and some extents exceed it.
    Broken(Formula),
}

/// A term with its value at each measurement.
struct Column {
    term: Term,
    values: Vec<i64>,
}

/// The best formula of one sort so far.
type Best = Option<(f64, Formula)>;

struct Search<'a> {
    measurements: &'a [Measurement<'a>],
    residuals: Vec<i64>,
    bound: Best,
    broken: Best,
}

/// There is at least one measurement. The formula mentions only `variables`. Without `may_be_broken`, no extent
/// exceeds it.
pub fn fit(measurements: &[Measurement<'_>], variables: &[usize], may_be_broken: bool) -> Option<Fit> {
    let mut search = Search { measurements, residuals: Vec::new(), bound: None, broken: None };
    if let ControlFlow::Break(exact) = search.run(variables) {
        return Some(Fit::Exact(exact));
    }
    let score = |best: &Best| best.as_ref().map_or(f64::MIN, |(score, _)| *score);
    if may_be_broken && score(&search.broken) > score(&search.bound) + HEAD_START_OF_BOUNDS {
        search.broken.map(|(_, formula)| Fit::Broken(formula))
    } else {
        search.bound.map(|(_, formula)| Fit::Bound(formula))
    }
}

/// The terms that a formula is made of, the simplest first.
fn terms(variables: &[usize]) -> Vec<Term> {
    let mut products: Vec<Vec<usize>> = variables.iter().map(|&variable| vec![variable]).collect();
    let mut start = 0;
    for _ in 1..MOST_FACTORS {
        let end = products.len();
        for index in start..end {
            let shorter = products[index].clone();
            let may_follow =
                |next: &&usize| shorter.last() <= Some(next) && shorter.iter().filter(|own| own == next).count() < 2;
            products.extend(variables.iter().filter(may_follow).map(|&next| [&shorter[..], &[next]].concat()));
        }
        start = end;
    }
    let mut terms: Vec<Term> = products.iter().map(|product| Term::product(product)).collect();
    if variables.len() <= MOST_VARIABLES_FOR_TRIPLES {
        for (position, &a) in variables.iter().enumerate() {
            for &b in &variables[position + 1..] {
                let factors =
                    [Factor::Greatest(a, b), Factor::Least(a, b), Factor::Quotient(a, b), Factor::Quotient(b, a)];
                terms.extend(factors.map(|factor| Term { coefficient: 1, factors: vec![factor] }));
            }
        }
    }
    terms.sort_by_key(symbols);
    terms
}

/// How many variables and operators of weight a term has.
fn symbols(term: &Term) -> usize {
    let of_factors: usize =
        term.factors.iter().map(|factor| if let Factor::Variable(_) = factor { 1 } else { 2 }).sum();
    of_factors + usize::from(term.coefficient.abs() != 1)
}

fn keep_better(best: &mut Best, score: f64, formula: impl FnOnce() -> Formula) {
    if score > best.as_ref().map_or(LEAST_SCORE, |(known, _)| *known) {
        *best = Some((score, formula()));
    }
}

impl Search<'_> {
    /// Breaks with the first formula that is exact.
    fn run(&mut self, variables: &[usize]) -> ControlFlow<Formula> {
        self.try_sum(&[])?;
        let column =
            |term: Term| Column { values: self.measurements.iter().map(|(at, _)| term.value(at)).collect(), term };
        let mut columns: Vec<Column> = terms(variables).into_iter().map(column).collect();
        columns.retain(|column| column.values.iter().any(|value| *value != column.values[0]));
        let (largest, _) =
            self.measurements.iter().enumerate().max_by_key(|(_, (_, extent))| *extent).unwrap_or((0, &(&[], 0)));
        for only in &columns {
            let ratio = self.measurements[largest]
                .1
                .checked_div(only.values[largest])
                .filter(|ratio| *ratio > MOST_COEFFICIENT);
            for coefficient in (1..=MOST_COEFFICIENT).chain(ratio) {
                self.try_sum(&[(only, coefficient)])?;
            }
        }
        for only in columns.iter().filter(|column| column.term.variables().is_some()) {
            self.try_division(only)?;
        }
        columns.truncate(MOST_FOR_PAIRS);
        for (position, first) in columns.iter().enumerate() {
            for second in &columns[..position] {
                for [a, b] in [[1, 1], [1, -1], [-1, 1], [1, 2], [2, 1], [2, 2], [2, -1], [-1, 2], [1, 4], [4, 1]] {
                    self.try_sum(&[(second, b), (first, a)])?;
                }
            }
        }
        columns.retain(|column| symbols(&column.term) <= 2 && variables.len() <= MOST_VARIABLES_FOR_TRIPLES);
        for (position, first) in columns.iter().enumerate() {
            for (position, second) in columns[..position].iter().enumerate() {
                for third in &columns[..position] {
                    for [a, b, c] in [[1, 1, 1], [1, 1, -1], [1, -1, 1], [-1, 1, 1], [2, 2, -2], [2, -2, 2], [-2, 2, 2]]
                    {
                        self.try_sum(&[(third, c), (second, b), (first, a)])?;
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn try_division(&mut self, column: &Column) -> ControlFlow<Formula> {
        for divisor in DIVISORS {
            for constant in [0, divisor - 1] {
                let formula = Formula { terms: vec![column.term.clone()], constant, divisor };
                let excesses: Vec<i64> =
                    self.measurements.iter().map(|(at, extent)| extent - formula.value(at)).collect();
                let share = excesses.iter().filter(|excess| **excess == 0).count() as f64 / excesses.len() as f64;
                if share == 1.0 {
                    return ControlFlow::Break(formula);
                }
                if share >= LEAST_SHARE_OF_BROKEN && excesses.iter().all(|excess| (0..=1).contains(excess)) {
                    keep_better(&mut self.broken, share - 2.0 * PENALTY, || formula);
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Tries the sum of these columns, each with its coefficient, and with the constant that suits it.
    fn try_sum(&mut self, parts: &[(&Column, i64)]) -> ControlFlow<Formula> {
        self.residuals.clear();
        for (index, (_, extent)) in self.measurements.iter().enumerate() {
            self.residuals.push(extent - parts.iter().map(|(column, times)| column.values[index] * times).sum::<i64>());
        }
        let formula = |constant: i64| {
            Formula::sum(parts.iter().map(|(column, times)| column.term.times(*times)).collect(), constant)
        };
        let greatest = self.residuals.iter().copied().max().unwrap_or(0);
        let share = |constant: i64| {
            self.residuals.iter().filter(|one| **one == constant).count() as f64 / self.residuals.len() as f64
        };
        if share(greatest) == 1.0 {
            return ControlFlow::Break(formula(greatest));
        }
        let weight: usize = parts.iter().map(|(column, times)| symbols(&column.term) + usize::from(*times != 1)).sum();
        let consider = |best: &mut Best, constant: i64| {
            let score = share(constant) - PENALTY * (weight + usize::from(constant != 0)) as f64;
            keep_better(best, score, || formula(constant));
        };
        let is_small_table = parts.is_empty() && greatest <= MOST_EXCESS;
        if is_small_table || ((-2..=0).contains(&greatest) && parts.len() <= 2) {
            consider(&mut self.bound, greatest);
        }
        let is_near = self.residuals.iter().all(|residual| residual.abs() <= MOST_EXCESS);
        let is_plain = !parts.is_empty() && parts.iter().all(|(column, _)| column.term.variables().is_some());
        for constant in [0, -1] {
            if is_near && is_plain && constant < greatest && share(constant) >= LEAST_SHARE_OF_BROKEN {
                consider(&mut self.broken, constant);
            }
        }
        ControlFlow::Continue(())
    }
}
