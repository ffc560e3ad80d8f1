//! Decides whether one result is wrong, and describes it as a finding: what differs, and by how much.

use super::comparison::{Comparison, log_of_signal};
use super::likely_cause::likely_cause;
use super::plot::plot;
use crate::base::{Finding, FindingKind, text};
use crate::reference::FreeElements;
use crate::reference::Subject;
use crate::spec::MismatchTable;

/// The usual table of wrong elements has at most this many rows.
const FIRST_ROWS: usize = 8;
/// Even a table of all the wrong elements ends after this many rows.
const MOST_ROWS: usize = 1 << 16;
/// A float that is this many units in the last place outside its interval has probably only been rounded otherwise.
const SLIGHT_ULP: i128 = 16;
/// A whole amount from this size on is written with an exponent.
const LEAST_WITH_EXPONENT: f64 = 1e15;

/// Gives a finding if the result is wrong. `bytes_before` gives what the result's bytes were before the call.
pub fn find_mismatch(comparison: &Comparison<'_>, bytes_before: impl FnOnce() -> Vec<u8>) -> Option<Finding> {
    let expected = comparison.expected;
    // A stored interval need not hold its own nominal value.
    if comparison.is_identical() && expected.bounds.is_empty() {
        return None;
    }
    let wrong: Vec<usize> = (0..expected.len()).filter(|&index| comparison.is_wrong(index)).collect();
    if wrong.is_empty() {
        return check_snr(comparison);
    }
    let mismatch = Mismatch { comparison, wrong: &wrong };
    let mut summary = mismatch.summary();
    if let Some(cause) = likely_cause(comparison, &wrong, &bytes_before()) {
        summary = format!("{summary}; {cause}");
    }
    Some(mismatch.finding(&summary))
}

/// A result with too much noise lists its inexact elements, with the largest error first.
fn check_snr(comparison: &Comparison<'_>) -> Option<Finding> {
    let least = comparison.expected.tolerance.snr_db?;
    let noise_level = comparison.log_of_noise();
    if noise_level <= comparison.expected.allowed_noise.log10() {
        return None;
    }
    let snr = 20.0 * (log_of_signal(comparison.expected) - noise_level);
    if snr >= least {
        return None;
    }
    let mut inexact: Vec<usize> = (0..comparison.expected.len()).filter(|&at| comparison.error(at) > 0.0).collect();
    inexact.sort_by(|&a, &b| comparison.error(b).total_cmp(&comparison.error(a)));
    let summary = format!("the signal-to-noise ratio is {snr:.1} dB (required: {least})");
    Some(Mismatch { comparison, wrong: &inexact }.finding(&summary))
}

/// A result that is wrong.
struct Mismatch<'a> {
    comparison: &'a Comparison<'a>,
    /// The indices of the elements that are to blame, in the order in which they are listed.
    wrong: &'a [usize],
}

impl Mismatch<'_> {
    fn finding(&self, summary: &str) -> Finding {
        let spec = self.comparison.spec;
        let subject = self.subject();
        let name = subject.name(spec);
        let first = self.wrong.first().copied();
        let mut finding = Finding::new(FindingKind::Mismatch, format!("{name}: {summary}"));
        finding.arg = Some(name.to_owned());
        finding.expected = first.map(|index| self.show_nominal(index));
        finding.actual = first.map(|index| self.show_actual(index));
        finding.source = subject.location(spec).map(Into::into);
        finding.is_slight = self.is_slight();
        if subject.is_array(spec) {
            finding.index = first.map(|index| index as i64);
            finding.detail = self.table();
        }
        if !subject.is_pointer() {
            finding.plot = Some(Box::new(plot(self.comparison, self.wrong)));
        }
        finding
    }

    fn summary(&self) -> String {
        if self.shows_bounds() { self.summary_by_bounds() } else { self.summary_by_error() }
    }

    /// Describes the element that lies furthest outside its interval.
    fn summary_by_bounds(&self) -> String {
        let comparison = self.comparison;
        let furthest = self.wrong.iter().copied().max_by_key(|&index| comparison.steps_outside(index)).unwrap_or(0);
        let how_far = match comparison.steps_outside(furthest) {
            Some(steps) if comparison.element().is_float() => format!("{steps} ulp outside"),
            Some(steps) => format!("{steps} outside"),
            None => "outside".to_owned(),
        };
        let place = format!("{} lies {how_far} {}", self.show_actual(furthest), self.show_interval(furthest));
        if self.subject().is_array(comparison.spec) { format!("{}; {place}", self.how_many()) } else { place }
    }

    /// Describes the element that lies furthest from its nominal value.
    fn summary_by_error(&self) -> String {
        let comparison = self.comparison;
        let by_error = |a: &usize, b: &usize| comparison.error(*a).total_cmp(&comparison.error(*b));
        let worst = self.wrong.iter().copied().max_by(by_error).unwrap_or(0);
        let error = comparison.error(worst);
        let is_measurable = error.is_finite() && error > 0.0;
        let allowed =
            if comparison.expected.free_elements != FreeElements::None { "allowed at a corner" } else { "allowed" };
        let amounts = format!("{} ({allowed}: {})", show_amount(error), show_amount(comparison.allowed(worst)));
        let values = format!("expected {}, got {}", self.show_nominal(worst), self.show_actual(worst));
        let subject = self.subject();
        let is_named = subject.name_of(comparison.spec, comparison.element(), comparison.nominal_at(worst)).is_some();
        match (subject.is_array(comparison.spec), is_measurable) {
            (true, true) => format!("{}, by at most {amounts}", self.how_many()),
            (true, false) => format!("{}: {values}", self.how_many()),
            (false, true) if !subject.is_pointer() && !is_named => format!("{values}, off by {amounts}"),
            (false, _) => values,
        }
    }

    fn how_many(&self) -> String {
        let differ = if self.wrong.len() == 1 { "differs" } else { "differ" };
        format!("{} of {} {differ}", self.wrong.len(), text::count(self.comparison.expected.len(), "element"))
    }

    fn table(&self) -> Option<String> {
        let listed = match self.comparison.spec.table {
            MismatchTable::None => return None,
            MismatchTable::FirstRows => FIRST_ROWS,
            MismatchTable::AllRows => MOST_ROWS,
        };
        let mut heading = ["index", "expected", "actual"].map(String::from).to_vec();
        if self.shows_bounds() {
            heading.extend(["allowed", "outside by"].map(String::from));
        }
        let mut rows = vec![heading];
        rows.extend(self.wrong.iter().take(listed).map(|&index| self.row(index)));
        Some(text::table(&rows))
    }

    fn row(&self, index: usize) -> Vec<String> {
        let mut row = vec![index.to_string(), self.show_nominal(index), self.show_actual(index)];
        if self.shows_bounds() {
            row.push(self.show_interval(index));
            row.push(self.comparison.steps_outside(index).map(|steps| steps.to_string()).unwrap_or_default());
        }
        row
    }

    /// Whether other rounding could explain every wrong element.
    fn is_slight(&self) -> bool {
        let most = if self.comparison.element().is_float() { SLIGHT_ULP } else { 1 };
        self.wrong.iter().all(|&index| self.comparison.steps_outside(index).is_some_and(|steps| steps <= most))
    }

    fn subject(&self) -> Subject {
        self.comparison.expected.subject
    }

    fn shows_bounds(&self) -> bool {
        self.comparison.expected.has_bounds() && !self.subject().is_pointer()
    }

    fn show_nominal(&self, index: usize) -> String {
        self.show(self.comparison.nominal_at(index))
    }

    fn show_actual(&self, index: usize) -> String {
        self.show(self.comparison.actual_at(index))
    }

    fn show(&self, bits: u64) -> String {
        self.subject().show(self.comparison.spec, self.comparison.element(), bits)
    }

    fn show_interval(&self, index: usize) -> String {
        self.comparison.expected.interval(index).show(self.comparison.element())
    }
}

fn show_amount(amount: f64) -> String {
    if amount.fract() == 0.0 && amount < LEAST_WITH_EXPONENT { amount.to_string() } else { format!("{amount:.2e}") }
}
