//! Turns a report into the JSON that the scripts in xtask/templates/page draw.

use std::collections::HashMap;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::coverage::coverage_data;
use super::races::races_data;
use crate::exec::CaseResult;
use crate::plan::CaseId;
use crate::report::bench::{Comparison, Counter, Row};
use crate::report::grouping::TestKey;
use crate::report::model::excuse;
use crate::report::{Report, alike_findings};

/// An earlier run's benchmark file.
pub struct Baseline {
    pub name: String,
    pub rows: Vec<Row>,
}

/// `written` is when the report was written.
pub fn page_data(
    report: &Report,
    baseline: Option<&Baseline>,
    error: Option<&str>,
    written: Option<SystemTime>,
) -> Value {
    let since_epoch = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    json!({
        "platform": report.platform,
        "seed": report.seed.to_string(),
        "shard": report.shard.as_ref().map(|shard| format!("{}/{}", shard.index, shard.count)),
        "interrupted": report.interrupted,
        "counts": report.counts,
        "corners": report.corner_line(),
        "written": since_epoch.map(|since| since.as_secs()),
        "error": error,
        "warnings": report.warnings,
        "issues": report.planning_issues,
        "tests": tests_data(report),
        "races": races_data(report),
        "coverage": report.coverage.as_ref().map(coverage_data),
        "baseline": baseline.map(|baseline| baseline_data(report, baseline)),
    })
}

fn tests_data(report: &Report) -> Vec<Value> {
    let mut group_of: HashMap<&CaseId, usize> = HashMap::new();
    for (group, cases) in alike_findings(report).into_iter().enumerate() {
        group_of.extend(cases.into_iter().map(|case| (&case.id, group)));
    }
    let mut tests = Vec::new();
    for cases in report.cases.chunk_by(|one, next| TestKey::of(one) == TestKey::of(next)) {
        let CaseResult { testset, device, function, .. } = &cases[0];
        let cases: Vec<Value> = cases.iter().map(|case| case_data(report, case, group_of.get(&case.id))).collect();
        tests.push(json!({ "testset": testset, "device": device, "function": function, "cases": cases }));
    }
    tests
}

/// A key without a value is left out, since a page may hold very many cases. `group` numbers the cases that fail alike.
fn case_data(report: &Report, case: &CaseResult, group: Option<&usize>) -> Value {
    let point = case.id.as_str().strip_prefix(&(case.test_name() + ":")).unwrap_or("");
    let mut data = json!({ "status": case.status, "params": case.params, "point": point });
    if let Some(cycles) = case.counters.cycles {
        data["cycles"] = json!(cycles);
    }
    if let Some(instructions) = case.counters.instructions {
        data["instructions"] = json!(instructions);
    }
    if case.seconds > 0.0 {
        data["seconds"] = json!(case.seconds);
    }
    if let Some(key) = &case.bench {
        data["bench"] = json!([key.ops, key.cores]);
    }
    if !case.findings.is_empty() {
        data["findings"] = json!(case.findings);
    }
    if !case.output.is_empty() {
        data["output"] = json!(case.output);
    }
    if case.status.is_bad() {
        data["again"] = json!(report.again.command(case));
    }
    if let Some(note) = excuse(case) {
        data["note"] = json!(note);
    }
    if let Some(group) = group {
        data["group"] = json!(group);
    }
    data
}

/// Each pair is a case's index, its old count and its new count. The counts are cycles where any pair has those, and
/// otherwise instructions.
fn baseline_data(report: &Report, baseline: &Baseline) -> Value {
    let mut rows = Vec::new();
    let mut case_indices = Vec::new();
    for (index, case) in report.cases.iter().enumerate() {
        if let Some(row) = Row::of_case(case) {
            rows.push(row);
            case_indices.push(index);
        }
    }
    let comparison = Comparison::new(&baseline.rows, &rows);
    let has_cycles = comparison.pairs.iter().any(|pair| pair.change(Counter::Cycles).is_some());
    let counter = if has_cycles { Counter::Cycles } else { Counter::Instructions };
    let mut pairs = Vec::new();
    for pair in &comparison.pairs {
        if let Some(change) = pair.change(counter) {
            pairs.push(json!([case_indices[pair.new_index], change.old, change.new]));
        }
    }
    json!({
        "name": baseline.name,
        "unit": counter.column(),
        "pairs": pairs,
        "added": comparison.added.len(),
        "vanished": comparison.vanished.len(),
    })
}
