//! junit.xml: a suite for each testset.

use std::collections::BTreeMap;
use std::io::{self, Write};

use junit_report::{Duration, TestCase, TestCaseBuilder, TestSuite};

use super::{Report, failure};
use crate::base::text;
use crate::exec::CaseResult;
use crate::judge::Status;

/// junit-report writes control characters and `]]>` as they are.
fn clean(text: &str) -> String {
    text::printable(text).replace("]]>", "]] >")
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut suites: BTreeMap<&str, Vec<TestCase>> = BTreeMap::new();
    for (number, issue) in report.planning_issues.iter().enumerate() {
        let name = format!("planning issue {}", number + 1);
        let mut case = match &issue.known_failure {
            Some(reason) => TestCase::skipped_with_cause(&name, Status::KnownFailure.name(), &clean(reason)),
            None => TestCaseBuilder::error(&name, Duration::ZERO, "planning", &clean(&issue.message))
                .set_trace(&clean(&issue.detail))
                .build(),
        };
        case.set_classname(&clean(&format!("{}.{}", report.platform, issue.testset)));
        suites.entry(&issue.testset).or_default().push(case);
    }
    for case in &report.cases {
        suites.entry(&case.testset).or_default().push(test_case(report, case));
    }
    let skipped: Vec<usize> =
        suites.values().map(|cases| cases.iter().filter(|case| case.is_skipped()).count()).collect();
    let mut document = junit_report::Report::new();
    document.add_testsuites(
        suites.into_iter().map(|(testset, testcases)| TestSuite { testcases, ..TestSuite::new(&clean(testset)) }),
    );
    let mut xml = Vec::new();
    document.write_xml(&mut xml).map_err(io::Error::other)?;
    write_with_skipped(&String::from_utf8_lossy(&xml), &skipped, out)
}

/// junit-report leaves out each suite's attribute `skipped`. Only a CDATA section can hold text that looks like a tag.
fn write_with_skipped(xml: &str, skipped: &[usize], out: &mut dyn Write) -> io::Result<()> {
    const OPENING: &str = "<testsuite ";
    let mut counts = skipped.iter();
    for stretch in xml.split_inclusive("]]>") {
        let (markup, cdata) = stretch.split_at(stretch.find("<![CDATA[").unwrap_or(stretch.len()));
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

fn test_case(report: &Report, case: &CaseResult) -> TestCase {
    let class = format!("{}:{}:", case.testset, case.device);
    let name = text::printable(case.id.as_str().strip_prefix(&class).unwrap_or(case.id.as_str()));
    let time = Duration::microseconds((case.seconds * 1e6) as i64);
    let (kind, message) =
        case.findings.first().map(|finding| (finding.kind.to_string(), clean(&finding.message))).unwrap_or_default();
    let reason = case.skip.as_ref().map(|skip| &*skip.message).or(case.known_failure.as_deref()).unwrap_or("");
    let mut built = match case.status {
        Status::Passed => TestCase::success(&name, time),
        Status::Skipped | Status::KnownFailure => {
            TestCase::skipped_with_cause(&name, case.status.name(), &clean(reason))
        }
        Status::Error => TestCaseBuilder::error(&name, time, &kind, &message)
            .set_trace(&clean(&failure::block(report, case)))
            .build(),
        _ => TestCaseBuilder::failure(&name, time, &kind, &message)
            .set_trace(&clean(&failure::block(report, case)))
            .build(),
    };
    built.set_classname(&text::printable(&format!("{}.{}.{}", report.platform, case.testset, case.device)));
    if !case.output.is_empty() {
        built.set_system_out(&clean(&case.output));
    }
    built
}
