//! One result beside what it may be: what differs, by how much, and perhaps why.

use crate::base::{Finding, FindingKind, Plot, text};
use crate::reference::{Expected, Subject};
use crate::spec::{CaseSpec, Data, Element, Interval, MismatchTable};

const ROWS: usize = 8;
/// Even a table of all the wrong elements ends here.
const MOST_ROWS: usize = 1 << 16;
/// A float that is this many units in the last place outside its interval has probably only been rounded otherwise.
const SLIGHT_ULP: i128 = 16;
const PLOTTED: usize = 48;

pub struct Comparison<'a> {
    pub spec: &'a CaseSpec,
    pub expected: &'a Expected,
    pub actual: &'a [u8],
    /// Which of the case's calls gave the result, from 0.
    pub call: usize,
}

/// Exact for integers of any width, as far as an `f64` can hold the difference itself.
fn distance(element: Element, a: u64, b: u64) -> f64 {
    if element.is_float() {
        (element.to_f64(a) - element.to_f64(b)).abs()
    } else {
        (element.rank(a) - element.rank(b)).abs() as f64
    }
}

fn amount(value: f64) -> String {
    if value.fract() == 0.0 && value < 1e15 { value.to_string() } else { format!("{value:.2e}") }
}

impl Comparison<'_> {
    pub fn pair(&self, index: usize) -> (u64, u64) {
        let element = self.expected.element;
        (element.load(&self.expected.nominal, index), element.load(self.actual, index))
    }

    pub fn error(&self, index: usize) -> f64 {
        let (nominal, actual) = self.pair(index);
        let [a, b] = [nominal, actual].map(|bits| self.expected.element.to_f64(bits));
        if nominal == actual || (a.is_nan() && b.is_nan()) {
            0.0
        } else {
            distance(self.expected.element, nominal, actual)
        }
    }

    /// How far the element may lie from its nominal value, on the side where it does lie.
    pub fn allowed(&self, index: usize) -> f64 {
        let (element, interval, (nominal, actual)) =
            (self.expected.element, self.expected.interval(index), self.pair(index));
        let end = if element.rank(actual) < element.rank(nominal) { interval.low } else { interval.high };
        match () {
            () if interval.low > interval.high => 0.0,
            () if element.is_float() => distance(element, nominal, element.at_rank(end)),
            () => (end - element.rank(nominal)).abs() as f64,
        }
    }

    pub fn mismatch(&self, before: impl FnOnce() -> Vec<u8>) -> Option<Finding> {
        // A stored interval need not hold its own nominal value.
        if self.actual == self.expected.nominal && self.expected.bounds.is_empty() {
            return None;
        }
        let mut wrong: Vec<usize> =
            (0..self.expected.len()).filter(|&index| !self.expected.admits(index, self.pair(index).1)).collect();
        if !wrong.is_empty() {
            return Some(self.finding(&(self.summary(&wrong) + self.likely_cause(&wrong, &before())), &wrong));
        }
        let (snr, least) = (self.snr_db(), self.expected.tolerance.snr_db?);
        if snr >= least {
            return None;
        }
        wrong.extend((0..self.expected.len()).filter(|&index| self.error(index) > 0.0));
        wrong.sort_by(|&a, &b| self.error(b).total_cmp(&self.error(a)));
        Some(self.finding(&format!("the signal-to-noise ratio is {snr:.1} dB (required: {least})"), &wrong))
    }

    /// Over the finite elements that the reference wrote. Scaled, so that no square overflows or vanishes.
    fn snr_db(&self) -> f64 {
        let signal = |index: usize| self.expected.element.to_f64(self.pair(index).0).abs();
        let counted =
            (0..self.expected.len()).filter(|&index| signal(index).is_finite() && !self.expected.is_unwritten(index));
        let level = |values: Vec<f64>| match values.iter().copied().fold(0.0, f64::max) {
            scale if scale == 0.0 || scale.is_infinite() => scale.log10(),
            scale => scale.log10() + values.iter().map(|value| (value / scale).powi(2)).sum::<f64>().log10() / 2.0,
        };
        match level(counted.clone().map(|index| self.error(index)).collect()) {
            f64::NEG_INFINITY => f64::INFINITY,
            noise => 20.0 * (level(counted.map(signal).collect()) - noise),
        }
    }

    fn show(&self, bits: u64) -> String {
        self.expected.subject.show(self.spec, self.expected.element, bits)
    }

    fn has_bounds(&self) -> bool {
        self.expected.has_bounds() && !matches!(self.expected.subject, Subject::Pointer(_))
    }

    /// `None` where that is no number above 0.
    fn steps_outside(&self, index: usize) -> Option<i128> {
        let (element, interval, actual) = (self.expected.element, self.expected.interval(index), self.pair(index).1);
        let is_measurable = interval.low <= interval.high && element.to_f64(actual).is_finite();
        Some(interval.steps_outside(element.rank(actual))).filter(|steps| is_measurable && *steps > 0)
    }

    fn summary(&self, wrong: &[usize]) -> String {
        let worst = wrong.iter().copied().max_by(|&a, &b| self.error(a).total_cmp(&self.error(b))).unwrap_or(0);
        let (nominal, actual) = self.pair(worst);
        let (error, allowed) = (self.error(worst), amount(self.allowed(worst)));
        let differ = if wrong.len() == 1 { "differs" } else { "differ" };
        let how_many = format!("{} of {} {differ}", wrong.len(), text::count(self.expected.len(), "element"));
        let values = format!("expected {}, got {}", self.show(nominal), self.show(actual));
        match self.expected.subject {
            _ if self.has_bounds() => {
                let furthest = wrong.iter().copied().max_by_key(|&index| self.steps_outside(index)).unwrap_or(worst);
                let unit = if self.expected.element.is_float() { " ulp" } else { "" };
                let by = self.steps_outside(furthest).map_or(String::new(), |steps| format!("{steps}{unit} "));
                let (actual, interval) =
                    (self.show(self.pair(furthest).1), self.expected.interval(furthest).show(self.expected.element));
                let count = if matches!(self.expected.subject, Subject::Arg(_)) {
                    format!("{how_many}; ")
                } else {
                    String::new()
                };
                format!("{count}{actual} lies {by}outside {interval}")
            }
            Subject::Arg(_) if error.is_finite() && error > 0.0 => {
                format!("{how_many}, by at most {} (allowed: {allowed})", amount(error))
            }
            Subject::Arg(_) => format!("{how_many}: {values}"),
            Subject::Return if error.is_finite() && error > 0.0 => {
                format!("{values}, off by {} (allowed: {allowed})", amount(error))
            }
            _ => values,
        }
    }

    /// Whether the array held a pattern before the call, which no kernel writes but by a rare chance.
    fn started_as_pattern(&self) -> bool {
        let Subject::Arg(index) = self.expected.subject else { return false };
        let Some(array) = self.spec.args[index].array() else { return false };
        let buffer = array.alias.unwrap_or(index);
        let shares_with_input =
            self.spec.arrays().any(|(other, _, array)| array.is_read() && array.alias.unwrap_or(other) == buffer);
        matches!(array.data, Data::Pattern) && !shares_with_input && (self.call == 0 || array.per_call)
    }

    fn likely_cause(&self, wrong: &[usize], before: &[u8]) -> &'static str {
        let element = self.expected.element;
        let all = |holds: &dyn Fn(usize, u64, (u64, u64)) -> bool| {
            wrong.iter().all(|&at| holds(at, element.load(before, at), self.pair(at)))
        };
        let sum = |a, b| element.at_rank(element.rank(a) + element.rank(b));
        let in_any_order = &self.expected.in_any_order;
        match () {
            () if !in_any_order.is_empty() && all(&|at, _, (_, actual)| in_any_order[at].admits(element, actual)) => {
                "; that is right for another order of summation, which `standard = \"any_order\"` allows"
            }
            () if !matches!(self.expected.subject, Subject::Arg(_)) => "",
            // Zero is too likely a result to tell anything.
            () if all(&|_, before, (nominal, _)| before == 0 && nominal != 0) => "",
            // A kernel may well write the value that was there, or the reference may.
            () if !self.started_as_pattern() => match all(&|_, before, (_, actual)| actual == before) {
                true => "; the same as before the call",
                false => "",
            },
            () if all(&|_, before, (_, actual)| actual == before) => match element.is_float() {
                true => "; left unwritten, or added to instead of set",
                false => "; left unwritten",
            },
            () if all(&|_, before, (nominal, _)| nominal == before) => "; written where the reference writes nothing",
            () if !element.is_float()
                && all(&|_, before, (nominal, actual)| before != 0 && actual == sum(before, nominal)) =>
            {
                "; added to instead of set"
            }
            () => "",
        }
    }

    fn plot(&self, wrong: &[usize]) -> Plot {
        let (element, len) = (self.expected.element, self.expected.len());
        let start = wrong.first().map_or(0, |first| first.saturating_sub(PLOTTED / 4)).min(len.saturating_sub(PLOTTED));
        let window = start..len.min(start + PLOTTED);
        // Through its text, so that an `f32` keeps its few digits.
        let number = |bits: u64| element.show(bits).parse().ok().filter(|value: &f64| value.is_finite());
        let intervals: Vec<_> = window.clone().map(|index| self.expected.interval(index)).collect();
        let (least, greatest) = element.ranks();
        // An SNR alone, or an interval that wraps, has no ends to draw.
        let end = |rank: i128, interval: &Interval| {
            let is_drawn = interval.low <= interval.high && (interval.low, interval.high) != (least, greatest);
            number(element.at_rank(rank.clamp(least, greatest))).filter(|_| is_drawn)
        };
        let has_band = intervals.iter().any(|interval| interval.low < interval.high);
        Plot {
            start,
            expected: window.clone().map(|index| number(self.pair(index).0)).collect(),
            actual: window.clone().map(|index| number(self.pair(index).1)).collect(),
            allowed: intervals.iter().filter(|_| has_band).map(|one| [end(one.low, one), end(one.high, one)]).collect(),
            wrong: wrong.iter().copied().filter(|index| window.contains(index)).collect(),
        }
    }

    fn is_slight(&self, wrong: &[usize]) -> bool {
        let most = if self.expected.element.is_float() { SLIGHT_ULP } else { 1 };
        wrong.iter().all(|&index| self.steps_outside(index).is_some_and(|steps| steps <= most))
    }

    fn finding(&self, summary: &str, wrong: &[usize]) -> Finding {
        let subject = self.expected.subject;
        let row =
            |&index: &usize| vec![index.to_string(), self.show(self.pair(index).0), self.show(self.pair(index).1)];
        let mut rows = vec![["index", "expected", "actual"].map(String::from).to_vec()];
        let listed = if self.spec.table == MismatchTable::AllRows { MOST_ROWS } else { ROWS };
        rows.extend(wrong.iter().take(listed).map(row));
        if self.has_bounds() {
            rows[0].extend(["allowed", "outside by"].map(String::from));
            for (row, &index) in rows[1..].iter_mut().zip(wrong) {
                let steps = self.steps_outside(index).map_or(String::new(), |steps| steps.to_string());
                row.extend([self.expected.interval(index).show(self.expected.element), steps]);
            }
        }
        let is_array = matches!(subject, Subject::Arg(_));
        Finding {
            kind: FindingKind::Mismatch,
            arg: Some(subject.name(self.spec).to_owned()),
            index: wrong.first().filter(|_| is_array).map(|&index| index as i64),
            expected: rows.get(1).map(|row| row[1].clone()),
            actual: rows.get(1).map(|row| row[2].clone()),
            source: subject.location(self.spec).map(Into::into),
            message: format!("{}: {summary}", subject.name(self.spec)),
            detail: (is_array && self.spec.table != MismatchTable::None).then(|| text::table(&rows)),
            plot: (!matches!(subject, Subject::Pointer(_))).then(|| Box::new(self.plot(wrong))),
            is_slight: self.is_slight(wrong),
            report_only: false,
        }
    }
}
