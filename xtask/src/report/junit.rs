//! Writes junit.xml, with a suite for each testset.

use std::collections::BTreeMap;
use std::io::{self, Write};

use junit_report::{Duration, TestCase, TestCaseBuilder, TestSuite};

use super::model::excuse;
use super::{Issue, Report, failure_block};
use crate::base::text;
use crate::exec::CaseResult;
use crate::judge::Status;

/// junit-report writes control characters and `]]>` as they are, and XML allows neither.
fn clean(text: &str) -> String {
    text::printable(text).replace("]]>", "]] >")
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut by_testset: BTreeMap<&str, Vec<TestCase>> = BTreeMap::new();
    for (index, issue) in report.planning_issues.iter().enumerate() {
        by_testset.entry(&issue.testset).or_default().push(test_case_of_issue(report, issue, index + 1));
    }
    for case in &report.cases {
        by_testset.entry(&case.testset).or_default().push(test_case(report, case));
    }

    let mut document = junit_report::Report::new();
    let mut skipped_counts = Vec::new();
    for (testset, testcases) in by_testset {
        skipped_counts.push(testcases.iter().filter(|case| case.is_skipped()).count());
        document.add_testsuite(TestSuite { testcases, ..TestSuite::new(&clean(testset)) });
    }
    let mut xml = Vec::new();
    document.write_xml(&mut xml).map_err(io::Error::other)?;
    write_with_skipped(&String::from_utf8_lossy(&xml), &skipped_counts, out)
}

/// Adds the attribute `skipped` to each suite, since junit-report leaves it out. Only a CDATA section can hold text
/// that looks like a tag.
fn write_with_skipped(xml: &str, skipped_counts: &[usize], out: &mut dyn Write) -> io::Result<()> {
    const OPENING: &str = "<testsuite ";
    let mut counts = skipped_counts.iter();
    for stretch in xml.split_inclusive("]]>") {
        let cdata_at = stretch.find("<![CDATA[").unwrap_or(stretch.len());
        let (markup, cdata) = stretch.split_at(cdata_at);
        for part in markup.split_inclusive(OPENING) {
            out.write_all(part.as_bytes())?;
            if part.ends_with(OPENING) {
                write!(out, "skipped=\"{}\" ", counts.next().unwrap_or(&0))?;
            }
        }
        out.write_all(cdata.as_bytes())?;
    }
    Ok(())
}

fn test_case_of_issue(report: &Report, issue: &Issue, number: usize) -> TestCase {
    let name = format!("planning issue {number}");
    let mut built = match &issue.known_failure {
        Some(reason) => TestCase::skipped_with_cause(&name, Status::KnownFailure.name(), &clean(reason)),
        None => TestCaseBuilder::error(&name, Duration::ZERO, "planning", &clean(&issue.message))
            .set_trace(&clean(&issue.detail))
            .build(),
    };
    built.set_classname(&clean(&format!("{}.{}", report.platform, issue.testset)));
    built
}

/// The class is the platform, the testset and the device. The name is the rest of the case's id.
fn test_case(report: &Report, case: &CaseResult) -> TestCase {
    let id = case.id.as_str();
    let name = text::printable(id.strip_prefix(&format!("{}:{}:", case.testset, case.device)).unwrap_or(id));
    let time = Duration::microseconds((case.seconds * 1e6) as i64);
    let mut built = match case.status {
        Status::Passed => TestCase::success(&name, time),
        Status::Skipped | Status::KnownFailure => {
            TestCase::skipped_with_cause(&name, case.status.name(), &clean(excuse(case).unwrap_or("")))
        }
        Status::Failed | Status::Crashed | Status::TimedOut | Status::Error => failed_case(report, case, &name, time),
    };
    built.set_classname(&text::printable(&format!("{}.{}.{}", report.platform, case.testset, case.device)));
    if !case.output.is_empty() {
        built.set_system_out(&clean(&case.output));
    }
    built
}

/// The first finding gives the type and the message.
fn failed_case(report: &Report, case: &CaseResult, name: &str, time: Duration) -> TestCase {
    let first = case.findings.first();
    let kind = first.map(|finding| finding.kind.to_string()).unwrap_or_default();
    let message = first.map(|finding| clean(&finding.message_with_corner())).unwrap_or_default();
    let mut builder = if case.status == Status::Error {
        TestCaseBuilder::error(name, time, &kind, &message)
    } else {
        TestCaseBuilder::failure(name, time, &kind, &message)
    };
    builder.set_trace(&clean(&failure_block(report, case))).build()
}
