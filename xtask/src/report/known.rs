//! `--write-known-failures`: what failed becomes entries in the project's settings.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, Value, value};

use super::Report;
use super::summary::grouped;
use crate::base::{Diagnostic, FindingKind, Result, files, text};
use crate::exec::CaseResult;

fn kinds(case: &CaseResult) -> BTreeSet<FindingKind> {
    case.findings.iter().filter(|finding| !finding.report_only).map(|finding| finding.kind).collect()
}

/// No line of an entry is much wider than this, unless one case's parameters are.
const LINE_WIDTH: usize = 100;

/// A regex for these cases of one test. A long one has several lines, between which `(?x)` ignores the white space.
fn pattern(test: &str, points: &[&str]) -> String {
    let one_line = format!("{}({})", regex::escape(test), text::join(points.iter().map(|one| regex::escape(one)), "|"));
    if one_line.len() <= LINE_WIDTH {
        return one_line;
    }
    let escaped = |literal: &str| {
        let escape = |c: char| if c.is_whitespace() { format!("\\x{{{:x}}}", u32::from(c)) } else { c.to_string() };
        regex::escape(literal).chars().map(escape).collect::<String>()
    };
    let mut lines: Vec<String> = Vec::new();
    for point in points.iter().map(|point| escaped(point)) {
        match lines.last_mut() {
            Some(line) if line.len() + point.len() < LINE_WIDTH => *line += &format!(" | {point}"),
            Some(_) => lines.push(format!("  | {point}")),
            None => lines.push(format!("    {point}")),
        }
    }
    format!("(?x)\n{}(\n{}\n)", escaped(test), lines.join("\n"))
}

/// The start of a finding's message.
fn reason(message: &str) -> String {
    let line = text::printable(message.lines().next().unwrap_or(""));
    match line.char_indices().nth(LINE_WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// They name each case, so that any other that fails later is new. A fault of the platform is not the code's.
fn entries(report: &Report, new_ids: &HashMap<String, String>) -> Vec<Table> {
    let new_id = |testset: &String| new_ids.get(testset).unwrap_or(testset).clone();
    let entry = |pattern: String, kinds: BTreeSet<FindingKind>, message: &str| {
        Table::from_iter([
            ("match", value(pattern)),
            ("kinds", value(kinds.iter().map(ToString::to_string).collect::<Array>())),
            ("platform", value(&report.platform)),
            ("reason", value(reason(message))),
        ])
    };
    let mut issues: Vec<_> = report.planning_issues.iter().filter(|issue| issue.known_failure.is_none()).collect();
    issues.dedup_by_key(|issue| &issue.testset);
    let of_issues = issues
        .iter()
        .map(|issue| entry(regex::escape(&new_id(&issue.testset)), [FindingKind::Planning].into(), &issue.message));
    let failed =
        report.cases.iter().filter(|case| case.status.is_bad() && !kinds(case).contains(&FindingKind::Platform));
    let groups = grouped(failed, |case| (&case.testset, &case.device, &case.function, kinds(case)));
    let of_cases = groups.iter().flat_map(|group| group.chunks(500)).map(|cases| {
        let test = cases[0].test_name() + ":";
        let points: Vec<&str> = cases.iter().map(|case| &case.id.as_str()[test.len()..]).collect();
        let test = new_id(&cases[0].testset) + &test[cases[0].testset.len()..];
        entry(pattern(&test, &points), kinds(cases[0]), &cases[0].findings[0].message)
    });
    of_issues.chain(of_cases).collect()
}

/// Adds to `file`, a crosscheck.toml or a Cargo.toml, and keeps what it holds. Gives the number of new entries.
///
/// The first settings of a project can change its testsets' ids, and `new_ids` says to what.
pub fn write_known_failures(report: &Report, file: &Path, new_ids: &HashMap<String, String>) -> Result<usize> {
    let entries = entries(report, new_ids);
    if entries.is_empty() {
        return Ok(0);
    }
    let old = if file.exists() {
        files::read_text(file).map_err(|error| Diagnostic::io("read", file, error))?
    } else {
        String::new()
    };
    let mut document: DocumentMut = old.parse().map_err(|error| Diagnostic::io("read", file, error))?;
    let path: &[&str] = if file.ends_with("Cargo.toml") { &["workspace", "metadata", "crosscheck"] } else { &[] };
    let settings = path.iter().fold(document.as_item_mut(), |item, key| &mut item[key]);
    if settings.get("known_failures").is_none() {
        settings["known_failures"] =
            if settings.is_table() { ArrayOfTables::new().into() } else { value(Array::new()) };
    }
    let count = entries.len();
    match &mut settings["known_failures"] {
        Item::ArrayOfTables(list) => list.extend(entries),
        inline => {
            if let Some(list) = inline.as_array_mut() {
                for entry in &entries {
                    list.push_formatted(Value::from(entry.clone().into_inline_table()).decorated("\n    ", ""));
                }
            }
        }
    }
    // The editor of TOML writes LF alone, which would make every line of a CRLF file a change.
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    files::write_bytes(file, text::join(document.to_string().lines(), line_end) + line_end).map(|()| count)
}
