//! report.html: the report as data, and the script that draws it.

use std::collections::HashMap;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use crate::base::{Result, files};
use crate::exec::CaseResult;
use crate::report::bench::{Comparison, Counter, Row};
use crate::report::{PAGE, Report, alike_findings};

const HTML: &str = include_str!("../../../templates/page/page.html");
const STYLE: &str = include_str!("../../../templates/page/page.css");
const SCRIPTS: [&str; 6] = [
    include_str!("../../../templates/page/chart.js"),
    include_str!("../../../templates/page/focus.js"),
    include_str!("../../../templates/page/search.js"),
    include_str!("../../../templates/page/results.js"),
    include_str!("../../../templates/page/costs.js"),
    include_str!("../../../templates/page/page.js"),
];

/// An earlier run's benchmark file.
pub struct Baseline {
    pub name: String,
    pub rows: Vec<Row>,
}

/// `[old, new]` by the index of the case: in cycles where both have them, or else in instructions.
fn changes(report: &Report, baseline: &Baseline) -> Value {
    let timed = report.cases.iter().enumerate().filter_map(|(index, case)| Some((index, Row::of_case(case)?)));
    let (indices, rows): (Vec<usize>, Vec<Row>) = timed.unzip();
    let comparison = Comparison::new(&baseline.rows, &rows);
    let has = |counter| comparison.pairs.iter().any(|pair| pair.change(counter).is_some());
    let counter = if has(Counter::Cycles) { Counter::Cycles } else { Counter::Instructions };
    let index_of: HashMap<*const Row, usize> = rows.iter().map(std::ptr::from_ref).zip(indices).collect();
    let pairs = comparison.pairs.iter().filter_map(|pair| {
        pair.change(counter).map(|change| (index_of[&std::ptr::from_ref(pair.new)], change.old, change.new))
    });
    json!({
        "name": baseline.name,
        "unit": counter.column(),
        "pairs": pairs.collect::<Vec<_>>(),
        "added": comparison.added.len(),
        "vanished": comparison.vanished.len(),
    })
}

fn case(report: &Report, case: &CaseResult, group: Option<&usize>) -> Value {
    let mut shown = json!({ "status": case.status, "params": case.params });
    let note = case.skip.as_ref().map(|skip| &*skip.message).or(case.known_failure.as_deref());
    let test = case.test_name() + ":";
    let fields = [
        ("point", json!(case.id.as_str().strip_prefix(&test).unwrap_or(""))),
        ("cycles", json!(case.counters.cycles)),
        ("instructions", json!(case.counters.instructions)),
        ("seconds", json!(Some(case.seconds).filter(|seconds| *seconds > 0.0))),
        ("bench", json!(case.bench.as_ref().map(|key| [key.ops, key.cores]))),
        ("findings", json!(Some(&case.findings).filter(|findings| !findings.is_empty()))),
        ("output", json!(Some(&case.output).filter(|output| !output.is_empty()))),
        ("again", json!(case.status.is_bad().then(|| report.again.command(case)))),
        ("note", json!(note)),
        ("group", json!(group)),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| shown[key] = value);
    shown
}

/// `error` stands above a report that could not be renewed.
pub fn write(report: &Report, baseline: Option<&Baseline>, error: Option<&str>, folder: &Path) -> Result<()> {
    let groups = alike_findings(report).into_iter().enumerate();
    let groups: HashMap<_, _> =
        groups.flat_map(|(group, cases)| cases.into_iter().map(move |one| (&one.id, group))).collect();
    let of_test = |cases: &[CaseResult]| {
        let CaseResult { testset, device, function, .. } = &cases[0];
        let cases: Vec<_> = cases.iter().map(|one| case(report, one, groups.get(&one.id))).collect();
        json!({ "testset": testset, "device": device, "function": function, "cases": cases })
    };
    let tests =
        report.cases.chunk_by(|a, b| (&a.testset, &a.device, &a.function) == (&b.testset, &b.device, &b.function));
    let written = Report::written_at(folder).and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let data = json!({
        "platform": report.platform,
        "seed": report.seed.to_string(),
        "shard": report.shard.as_ref().map(|shard| format!("{}/{}", shard.index, shard.count)),
        "interrupted": report.interrupted,
        "counts": report.counts,
        "written": written.map(|since| since.as_secs()),
        "error": error,
        "warnings": report.warnings,
        "issues": report.planning_issues,
        "tests": tests.map(of_test).collect::<Vec<_>>(),
        "baseline": baseline.map(|baseline| changes(report, baseline)),
    });
    // Inside a script element only `<` can start markup. The script puts all text in the page as text.
    let data = data.to_string().replace('<', "\\u003c");
    let page = HTML.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", &SCRIPTS.concat()).replacen("/*DATA*/", &data, 1);
    files::write_bytes(&folder.join(PAGE), page)
}
