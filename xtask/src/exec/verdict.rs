//! The one place where a case gets its verdict.
//!
//! Every way of running a case gathers [`Evidence`], and hands it to [`Verdicts::settle`]. That applies, in this order,
//! the suppressions, `--sanitizer-reporting`, the rank of the findings' kinds, and the known failures.

use std::collections::HashSet;

use super::CaseResult;
use super::result::BenchKey;
use crate::base::{Finding, FindingKind, Key};
use crate::config::{KnownFailure, Operation, Sanitizers, Suppression};
use crate::judge::{Margin, Status};
use crate::plan::{CaseId, TestInfo};
use crate::platform::{BadCounter, Counters, Observation};
use crate::reference::Prepared;
use crate::sanitize::SanitizerFinding;
use crate::spec::{Param, Point, Resource};

/// Under `--sanitizer-reporting report-only`, a case lists at most this many of the sanitizers' findings.
const MOST_LISTED: usize = 64;

/// All that has been observed of one case.
#[derive(Default)]
pub struct Evidence {
    /// What is wrong with the case, apart from what the sanitizers have found.
    pub findings: Vec<Finding>,
    pub sanitizer_findings: Vec<SanitizerFinding>,
    /// A mismatch of a corner run that the run's allowance covers.
    pub excused: Option<Finding>,
    /// Whether the first of `findings` is a deadlock, which the sanitizer `race` counts as a finding of its own.
    pub is_deadlock: bool,
    pub counters: Counters,
    pub bad_counters: Vec<BadCounter>,
    pub margins: Vec<Margin>,
    pub stack_bytes: Option<u32>,
    pub unchecked_budget: Vec<Resource>,
    /// What the kernel has printed.
    pub output: String,
    pub seconds: f64,
    pub observation: Observation,
    pub key_of_results: Option<Key>,
}

impl Evidence {
    /// The evidence of a case that has nothing to show but these findings.
    pub fn of(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }

    /// Whether the case has written where the next case would notice, so that the target must boot afresh.
    pub(super) fn shows_damage(&self) -> bool {
        self.findings.iter().any(|finding| finding.kind == FindingKind::Guard)
            || self.sanitizer_findings.iter().any(|one| one.is_damaging)
    }
}

/// The rules by which evidence becomes a verdict.
#[derive(Clone, Copy)]
pub struct Verdicts<'a> {
    /// The name of the run's platform, since a known failure may be for one platform only.
    pub platform: &'a str,
    pub known_failures: &'a [KnownFailure],
    pub sanitizers: &'a Sanitizers,
    pub suppressions: &'a [Suppression],
    /// Whether the sanitizers' findings are only listed, and leave the verdict alone.
    pub is_report_only: bool,
    /// Whether a case gets all its distinct findings, so that one which a search knows already hides no other.
    pub lists_all_findings: bool,
}

impl Verdicts<'_> {
    /// Gives a case its result.
    pub fn settle(&self, test: &TestInfo, point: &Point, evidence: Evidence) -> CaseResult {
        let result = CaseResult::unsettled(test, point);
        let findings = self.final_findings(evidence.findings, evidence.sanitizer_findings, evidence.is_deadlock);
        let known_failure = self.excuse(&result.id, &findings);
        CaseResult {
            status: if known_failure.is_some() { Status::KnownFailure } else { status_of(&findings) },
            known_failure: known_failure.map(|known| known.reason.clone()),
            findings,
            excused: evidence.excused.map(Box::new),
            counters: evidence.counters,
            bad_counters: evidence.bad_counters,
            margins: evidence.margins,
            stack_bytes: evidence.stack_bytes,
            unchecked_budget: evidence.unchecked_budget,
            output: evidence.output,
            seconds: (evidence.seconds * 1e6).round() / 1e6,
            observation: (!evidence.observation.is_empty()).then(|| Box::new(evidence.observation)),
            key_of_results: evidence.key_of_results.map(Box::new),
            ..result
        }
    }

    /// The same as [`Self::settle`] for a kernel that has run, which may earn a row in bench.csv.
    pub(super) fn settle_kernel(&self, test: &TestInfo, case: &Prepared, evidence: Evidence) -> CaseResult {
        let mut result = self.settle(test, &case.point, evidence);
        let is_first_trial = case.point.get("trial").is_none_or(|trial| *trial == Param::Integer(0));
        if result.status == Status::Passed && is_first_trial && !self.sanitizers.is_on() && !case.is_made_up() {
            let spec = &case.spec;
            result.bench = Some(BenchKey { dimension: spec.dimension.clone(), ops: spec.ops, cores: spec.cores() });
        }
        result
    }

    pub(super) fn is_known_to_hang(&self, test: &TestInfo, point: &Point) -> bool {
        let mut hangs = self.known_failures.iter().filter(|known| known.kinds.contains(&FindingKind::Timeout));
        hangs.any(|known| known.covers(test.case_id(point).as_str(), self.platform))
    }

    /// The first finding of a sanitizer replaces the case's own, since it is the likely cause of those.
    fn final_findings(
        &self,
        mut own: Vec<Finding>,
        sanitized: Vec<SanitizerFinding>,
        is_deadlock: bool,
    ) -> Vec<Finding> {
        let sanitized = self.unsuppressed(sanitized);
        let explains_own = sanitized.iter().any(|one| !one.operation.is_some_and(Operation::is_mostly_harmless));
        let mut of_sanitizers: Vec<Finding> = sanitized.into_iter().map(|one| one.finding).collect();
        if is_deadlock && self.sanitizers.has(FindingKind::Race) {
            of_sanitizers.extend(own.first().map(|deadlock| Finding { kind: FindingKind::Race, ..deadlock.clone() }));
        }
        if self.is_report_only {
            own.extend(as_report_only(of_sanitizers));
            return own;
        }
        if self.lists_all_findings {
            if explains_own {
                own.clear();
            }
            own.extend(of_sanitizers);
            return own;
        }
        match of_sanitizers.into_iter().next() {
            Some(first) => vec![first],
            None => own,
        }
    }

    fn unsuppressed(&self, mut findings: Vec<SanitizerFinding>) -> Vec<SanitizerFinding> {
        findings.retain(|one| {
            let file = one.finding.source.as_ref().map_or("", |source| &source.file);
            !self.suppressions.iter().any(|rule| rule.covers(one.finding.kind, one.operation, &one.functions, file))
        });
        // Much right code shifts negative numbers, and that must not bury any other finding.
        findings.sort_by_key(|one| one.operation == Some(Operation::ShiftOfNegative));
        findings
    }

    /// A failure is known only if each of its findings is. Gives the entry that covers the first.
    fn excuse(&self, id: &CaseId, findings: &[Finding]) -> Option<&KnownFailure> {
        let mut first_excuse = None;
        for finding in findings.iter().filter(|finding| !finding.report_only) {
            let covers =
                |known: &&KnownFailure| known.kinds.contains(&finding.kind) && known.covers(id.as_str(), self.platform);
            let excuse = self.known_failures.iter().find(covers)?;
            first_excuse.get_or_insert(excuse);
        }
        first_excuse
    }
}

impl CaseResult {
    /// Drops all findings but the first that `is_kept` takes, and gives the case the status of that finding.
    pub fn keep_one_finding(&mut self, is_kept: impl Fn(&Finding) -> bool) {
        self.findings.retain(is_kept);
        self.findings.truncate(1);
        self.status = status_of(&self.findings);
    }

    /// Makes the verdict of a corner run that has not passed the verdict of its case. The case keeps what its seeded
    /// run has measured, and so also its benchmark row.
    pub fn take_verdict_of(&mut self, corner_run: Self) {
        self.status = corner_run.status;
        self.known_failure = corner_run.known_failure;
        self.findings.splice(..0, corner_run.findings);
        self.output = corner_run.output;
    }
}

/// The gravest finding decides. An error is graver than a hang, a hang than a crash, and a crash than a wrong result.
fn status_of(findings: &[Finding]) -> Status {
    let of_finding = |finding: &Finding| match finding.kind {
        _ if finding.report_only => Status::Passed,
        FindingKind::Trap => Status::Crashed,
        FindingKind::Timeout => Status::TimedOut,
        FindingKind::Build | FindingKind::Reference | FindingKind::Platform => Status::Error,
        _ => Status::Failed,
    };
    findings.iter().map(of_finding).max().unwrap_or(Status::Passed)
}

/// Takes the findings' say in the verdict away, and lists each only once: an unrolled loop has copies of one line.
fn as_report_only(findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
    let mut seen = HashSet::new();
    let is_new = move |finding: &Finding| seen.insert(finding.likeness());
    findings.into_iter().filter(is_new).take(MOST_LISTED).map(|finding| Finding { report_only: true, ..finding })
}

#[cfg(test)]
mod tests;
