//! Holds each checked result against what it may be.

use crate::base::{Finding, FindingKind, text};
use crate::platform::{EndState, trespasses};
use crate::reference::{Expectation, Expected, Prepared, Subject};
use crate::spec::{CaseSpec, Element};

const ROWS: usize = 8;

/// Only the first call that goes wrong is reported, since the later ones start from its state.
pub fn judge(case: &Prepared, expectation: &Expectation, end: &EndState) -> Vec<Finding> {
    let Prepared { spec, start, .. } = case;
    let mut findings = trespasses(spec, start, end);
    for (call, (results, ended)) in expectation.calls.iter().zip(&end.calls).enumerate() {
        let (count, returned) = (findings.len(), ended.returned.to_le_bytes());
        for expected in results {
            let actual = expected.subject.bytes(start, expected.element, &ended.blocks, &returned);
            let comparison = Comparison { spec, expected, actual };
            let before = || {
                let blocks = start.before(call, &end.calls[call.saturating_sub(1)].blocks);
                expected.subject.bytes(start, expected.element, &blocks, &[0; 8]).to_vec()
            };
            findings.extend(comparison.mismatch(before).map(|finding| finding.in_call(call, spec.calls)));
        }
        if findings.len() > count {
            break;
        }
    }
    findings
}

struct Comparison<'a> {
    spec: &'a CaseSpec,
    expected: &'a Expected,
    actual: &'a [u8],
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
    fn pair(&self, index: usize) -> (u64, u64) {
        let element = self.expected.element;
        (element.load(&self.expected.nominal, index), element.load(self.actual, index))
    }

    fn error(&self, index: usize) -> f64 {
        let (nominal, actual) = self.pair(index);
        distance(self.expected.element, nominal, actual)
    }

    /// How far the element may lie from its nominal value, on the side where it does lie.
    fn allowed(&self, index: usize) -> f64 {
        let (element, interval, (nominal, actual)) =
            (self.expected.element, self.expected.interval(index), self.pair(index));
        let end = if element.rank(actual) < element.rank(nominal) { interval.low } else { interval.high };
        match () {
            () if interval.low > interval.high => 0.0,
            () if element.is_float() => distance(element, nominal, element.at_rank(end)),
            () => (end - element.rank(nominal)).abs() as f64,
        }
    }

    fn mismatch(&self, before: impl FnOnce() -> Vec<u8>) -> Option<Finding> {
        if self.actual == self.expected.nominal {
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

    fn summary(&self, wrong: &[usize]) -> String {
        let worst = wrong.iter().copied().max_by(|&a, &b| self.error(a).total_cmp(&self.error(b))).unwrap_or(0);
        let (nominal, actual) = self.pair(worst);
        let (error, allowed) = (self.error(worst), amount(self.allowed(worst)));
        let differ = if wrong.len() == 1 { "differs" } else { "differ" };
        let how_many = format!("{} of {} {differ}", wrong.len(), text::count(self.expected.len(), "element"));
        let values = format!("expected {}, got {}", self.show(nominal), self.show(actual));
        match self.expected.subject {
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

    fn likely_cause(&self, wrong: &[usize], before: &[u8]) -> &'static str {
        let element = self.expected.element;
        let all = |holds: &dyn Fn(usize, u64, (u64, u64)) -> bool| {
            wrong.iter().all(|&at| holds(at, element.load(before, at), self.pair(at)))
        };
        let sum = |a, b| element.at_rank(element.rank(a) + element.rank(b));
        match () {
            () if !matches!(self.expected.subject, Subject::Arg(_)) => "",
            // Zero is too likely a result to tell anything.
            () if all(&|_, before, (nominal, _)| before == 0 && nominal != 0) => "",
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

    fn finding(&self, summary: &str, wrong: &[usize]) -> Finding {
        let subject = self.expected.subject;
        let row =
            |&index: &usize| vec![index.to_string(), self.show(self.pair(index).0), self.show(self.pair(index).1)];
        let mut rows = vec![["index", "expected", "actual"].map(String::from).to_vec()];
        rows.extend(wrong.iter().take(ROWS).map(row));
        let is_array = matches!(subject, Subject::Arg(_));
        Finding {
            kind: FindingKind::Mismatch,
            arg: Some(subject.name(self.spec).to_owned()),
            index: wrong.first().filter(|_| is_array).map(|&index| index as i64),
            expected: rows.get(1).map(|row| row[1].clone()),
            actual: rows.get(1).map(|row| row[2].clone()),
            source: subject.location(self.spec).map(ToString::to_string),
            message: format!("{}: {summary}", subject.name(self.spec)),
            detail: (is_array && !self.spec.is_brief).then(|| text::table(&rows)),
        }
    }
}
