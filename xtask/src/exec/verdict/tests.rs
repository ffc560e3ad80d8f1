//! Evidence and settings go in, and a verdict with its findings comes out.

use std::sync::Arc;

use expect_test::{Expect, expect};

use super::{Evidence, Verdicts};
use crate::base::FindingKind::{self, Access, Build, Guard, Mismatch, Timeout, Trap};
use crate::base::{Finding, SourceFile, SourceLine};
use crate::config::{Operation, Project};
use crate::input::testset::{TestsetInfo, Variant};
use crate::plan::TestInfo;
use crate::sanitize::SanitizerFinding;
use crate::spec::Point;

#[derive(Default)]
struct Run {
    settings: &'static str,
    is_report_only: bool,
    evidence: Evidence,
}

/// Settles the case `set:riscy:f:` on QEMU, with the sanitizers `access`, `operation` and `race` on.
fn check(run: Run, expected: Expect) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("crosscheck.toml");
    std::fs::write(&file, run.settings).unwrap();
    let project = Project::find(folder.path()).unwrap();
    let variant = Variant { device: "riscy".into(), version: String::new(), function: "f".into() };
    let at = SourceFile::read(&file, folder.path()).unwrap().at(0..0);
    let testset = TestsetInfo { id: "set".into(), at, sources: Arc::default(), requires: vec![], variants: vec![] };
    let device = project.device("riscy", &project.platform("qemu").unwrap()).unwrap();
    let test = TestInfo { testset: testset.into(), variant, device: device.into() };
    let verdicts = Verdicts {
        lists_all_findings: false,
        platform: "qemu",
        known_failures: &project.known_failures,
        sanitizers: &"access,operation,race".parse().unwrap(),
        suppressions: &project.suppressions,
        is_report_only: run.is_report_only,
    };

    let result = verdicts.settle(&test, &Point::default(), run.evidence);
    let mut shown = result.status.name().to_owned();
    if let Some(reason) = &result.known_failure {
        shown += &format!(" ({reason})");
    }
    for finding in &result.findings {
        let say = if finding.report_only { ", only listed" } else { "" };
        shown += &format!("; {}: {}{say}", finding.kind, finding.message);
    }
    expected.assert_eq(&shown);
}

fn findings(kinds: &[FindingKind]) -> Evidence {
    Evidence::of(kinds.iter().map(|&kind| Finding::new(kind, "own")).collect())
}

fn sanitized(kind: FindingKind, message: &str, file: &str) -> SanitizerFinding {
    let finding = Finding::new(kind, message).with_source(SourceLine::new(file, 1));
    SanitizerFinding { finding, functions: vec!["f".into()], operation: None, is_damaging: false }
}

fn run(evidence: Evidence) -> Run {
    Run { evidence, ..Run::default() }
}

#[test]
fn the_gravest_finding_decides() {
    check(run(findings(&[])), expect!["passed"]);
    check(run(findings(&[Mismatch, Guard])), expect!["failed; mismatch: own; guard: own"]);
    check(run(findings(&[Mismatch, Trap])), expect!["crashed; mismatch: own; trap: own"]);
    check(run(findings(&[Timeout, Trap])), expect!["timed_out; timeout: own; trap: own"]);
    check(run(findings(&[Timeout, Build])), expect!["error; timeout: own; build: own"]);
}

#[test]
fn a_failure_is_known_only_if_each_of_its_findings_is() {
    let settings = r#"known_failures = [
        { match = "set:.*", reason = "rounds" },
        { match = "set:.*", kinds = ["trap"], platform = "gvsoc", reason = "elsewhere" },
        { match = "other:.*", kinds = ["guard"], reason = "another testset" },
    ]"#;
    let known = |kinds| Run { settings, ..run(findings(kinds)) };
    check(known(&[]), expect!["passed"]);
    check(known(&[Mismatch]), expect!["known_failure (rounds); mismatch: own"]);
    check(known(&[Mismatch, Guard]), expect!["failed; mismatch: own; guard: own"]);
    check(known(&[Trap]), expect!["crashed; trap: own"]);
}

#[test]
fn the_first_finding_of_a_sanitizer_replaces_the_rest_but_a_shift_comes_last() {
    let shift = sanitized(FindingKind::Operation, "shift", "a.c");
    let sanitizer_findings = vec![
        SanitizerFinding { operation: Some(Operation::ShiftOfNegative), ..shift },
        sanitized(Access, "first", "a.c"),
        sanitized(Access, "second", "a.c"),
    ];
    check(run(Evidence { sanitizer_findings, ..findings(&[Trap]) }), expect!["failed; access: first"]);
}

#[test]
fn a_suppressed_finding_has_no_say() {
    let settings = "suppressions = [{ kind = 'access', file = 'old.c', reason = 'reads ahead' }]";
    let in_files = |files: &[&str]| {
        let sanitizer_findings = files.iter().map(|file| sanitized(Access, file, file)).collect();
        Run { settings, ..run(Evidence { sanitizer_findings, ..Evidence::default() }) }
    };
    check(in_files(&["old.c"]), expect!["passed"]);
    check(in_files(&["old.c", "new.c"]), expect!["failed; access: new.c"]);
}

#[test]
fn findings_that_are_only_reported_are_listed_once_and_leave_the_verdict_alone() {
    let listed = |kinds| {
        let sanitizer_findings = vec![sanitized(Access, "at 4", "a.c"), sanitized(Access, "at 8", "a.c")];
        let settings = "known_failures = [{ match = '.*', reason = 'rounds' }]";
        Run { settings, is_report_only: true, evidence: Evidence { sanitizer_findings, ..findings(kinds) } }
    };
    check(listed(&[]), expect!["passed; access: at 4, only listed"]);
    check(listed(&[Guard]), expect!["failed; guard: own; access: at 4, only listed"]);
    check(listed(&[Mismatch]), expect!["known_failure (rounds); mismatch: own; access: at 4, only listed"]);
}

#[test]
fn a_deadlock_is_a_race_and_another_hang_is_not() {
    check(run(Evidence { is_deadlock: true, ..findings(&[Timeout]) }), expect!["failed; race: own"]);
    check(run(findings(&[Timeout])), expect!["timed_out; timeout: own"]);
}
