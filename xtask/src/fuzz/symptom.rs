//! Tells one failure from another, so that a search shrinks each only once.

use super::departure::Departure;
use crate::base::{Finding, FindingKind, SourceLine};
use crate::config::Sanitizers;
use crate::exec::CaseResult;

/// A test shrinks at most this many failures with one symptom.
const MOST_OF_A_SYMPTOM: usize = 6;

/// What is the same in all the findings of one fault.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Symptom {
    pub kind: FindingKind,
    /// The line of the user's code at which the fault has happened, if the finding tells.
    pub line: Option<SourceLine>,
    arg: Option<String>,
}

impl Symptom {
    pub fn of(finding: &Finding) -> Self {
        let kind = finding.kind;
        let has_line = kind == FindingKind::Trap || Sanitizers::is_sanitizer(kind);
        let line = finding.source.clone().filter(|_| has_line);
        Self { kind, arg: finding.arg.clone().filter(|_| line.is_none()), line }
    }

    /// The symptoms of a run: that of each sanitizer's finding, and that of the first other finding.
    pub fn all_of(result: &CaseResult) -> Vec<Self> {
        if !result.status.is_bad() {
            return Vec::new();
        }
        let findings = result.findings.iter().filter(|finding| !finding.report_only);
        let (sanitized, own): (Vec<&Finding>, Vec<&Finding>) =
            findings.partition(|finding| Sanitizers::is_sanitizer(finding.kind));
        own.into_iter().take(1).chain(sanitized).map(Self::of).collect()
    }
}

/// The failures that one search has dealt with.
#[derive(Default)]
pub struct KnownSymptoms {
    all: Vec<Known>,
    /// The symptoms that some thread is shrinking.
    claimed: Vec<Symptom>,
}

struct Known {
    symptom: Symptom,
    departures: Vec<Departure>,
    /// Whether each such failure costs a boot.
    is_costly: bool,
}

impl KnownSymptoms {
    /// A failure is known if an earlier one has needed no departure that this one lacks. So a failure outside a
    /// kernel's contract hides none within it.
    pub fn covers(&self, symptom: &Symptom, departures: &[Departure]) -> bool {
        let alike: Vec<&Known> = self.all.iter().filter(|known| known.symptom == *symptom).collect();
        let is_covered = |known: &&Known| {
            let is_no_closer = symptom.line.is_some() && known.departures.len() <= departures.len();
            is_no_closer || Departure::are_among(&known.departures, departures)
        };
        let has_enough = alike.len() >= 2 * MOST_OF_A_SYMPTOM && !departures.is_empty();
        alike.iter().any(is_covered) || has_enough || self.claimed.contains(symptom)
    }

    /// Keeps other threads from shrinking the same. Gives false if the failure is known by now.
    pub fn claim(&mut self, symptom: &Symptom, departures: &[Departure]) -> bool {
        let is_free = !self.covers(symptom, departures);
        if is_free {
            self.claimed.push(symptom.clone());
        }
        is_free
    }

    pub fn release(&mut self, symptom: &Symptom) {
        self.claimed.retain(|claimed| claimed != symptom);
    }

    pub fn add(&mut self, symptom: Symptom, departures: Vec<Departure>, is_costly: bool) {
        self.all.push(Known { symptom, departures, is_costly });
    }

    pub fn has_costly_departure(&self) -> bool {
        self.all.iter().any(|known| known.is_costly && !known.departures.is_empty())
    }

    /// Whether an input with these departures is likely to cost a boot for a known failure.
    pub fn warns_of(&self, departures: &[Departure]) -> bool {
        let mut costly = self.all.iter().filter(|known| known.is_costly && !known.departures.is_empty());
        costly.any(|known| Departure::are_among(&known.departures, departures))
    }
}
