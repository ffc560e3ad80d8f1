//! Writes what failed as entries of `known_failures` in the project's settings, for `--write-known-failures`.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, Value, value};

use super::Report;
use super::grouping::{TestKey, group_by};
use crate::base::{Diagnostic, FindingKind, Result, files, text};
use crate::exec::CaseResult;

/// No line of an entry is much wider than this, unless one case's parameters are.
const LINE_WIDTH: usize = 100;
const MOST_CASES_IN_AN_ENTRY: usize = 500;
const KEY: &str = "known_failures";

/// Adds entries to `file`, a crosscheck.toml or a Cargo.toml, and keeps what it holds. Gives the number of new entries.
///
/// The first settings of a project can change its testsets' ids, and `new_ids` says to what.
pub fn write_known_failures(report: &Report, file: &Path, new_ids: &HashMap<String, String>) -> Result<usize> {
    let entries = entries(report, new_ids);
    let count = entries.len();
    if count == 0 {
        return Ok(0);
    }
    let old_text = if file.exists() {
        files::read_text(file).map_err(|error| Diagnostic::io("read", file, error))?
    } else {
        String::new()
    };
    let mut document: DocumentMut = old_text.parse().map_err(|error| Diagnostic::io("read", file, error))?;
    let mut settings = document.as_item_mut();
    if file.ends_with("Cargo.toml") {
        settings = &mut settings["workspace"]["metadata"]["crosscheck"];
    }
    append(settings, entries.iter().map(|entry| entry.to_table(&report.platform)));

    // The editor of TOML writes LF alone, which would make every line of a CRLF file a change.
    let line_end = if old_text.contains("\r\n") { "\r\n" } else { "\n" };
    let new_text = text::join(document.to_string().lines(), line_end) + line_end;
    files::write_bytes(file, new_text)?;
    Ok(count)
}

/// Adds tables in the form that the settings use already: `[[known_failures]]`, or an inline array.
fn append(settings: &mut Item, tables: impl Iterator<Item = Table>) {
    if settings.get(KEY).is_none() {
        settings[KEY] = if settings.is_table() { ArrayOfTables::new().into() } else { value(Array::new()) };
    }
    match &mut settings[KEY] {
        Item::ArrayOfTables(list) => list.extend(tables),
        Item::Value(Value::Array(list)) => {
            for table in tables {
                list.push_formatted(Value::from(table.into_inline_table()).decorated("\n    ", ""));
            }
        }
        _ => {}
    }
}

/// One known failure.
struct Entry<'a> {
    /// A regex for the ids that the entry covers.
    pattern: String,
    kinds: BTreeSet<FindingKind>,
    /// The message whose start becomes the entry's reason.
    message: &'a str,
}

impl Entry<'_> {
    fn to_table(&self, platform: &str) -> Table {
        let kinds: Array = self.kinds.iter().map(ToString::to_string).collect();
        Table::from_iter([
            ("match", value(&self.pattern)),
            ("kinds", value(kinds)),
            ("platform", value(platform)),
            ("reason", value(self.reason())),
        ])
    }

    fn reason(&self) -> String {
        let line = text::printable(self.message.lines().next().unwrap_or(""));
        match line.char_indices().nth(LINE_WIDTH) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    }
}

/// The entries name each case, so that any other case that fails later is new.
fn entries<'a>(report: &'a Report, new_ids: &HashMap<String, String>) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    let mut issues: Vec<_> = report.unexcused_issues().collect();
    issues.dedup_by_key(|issue| &issue.testset);
    for issue in issues {
        let pattern = regex::escape(new_ids.get(&issue.testset).unwrap_or(&issue.testset));
        entries.push(Entry { pattern, kinds: [FindingKind::Planning].into(), message: &issue.message });
    }

    // A fault of the platform is not the code's.
    let is_codes_failure = |case: &&CaseResult| case.status.is_bad() && !kinds(case).contains(&FindingKind::Platform);
    let failed = report.cases.iter().filter(is_codes_failure);
    for group in group_by(failed, |case| (TestKey::of(case), kinds(case))) {
        for cases in group.chunks(MOST_CASES_IN_AN_ENTRY) {
            entries.push(entry_of_cases(cases, new_ids));
        }
    }
    entries
}

/// The cases belong to one test, and have findings of the same kinds.
fn entry_of_cases<'a>(cases: &[&'a CaseResult], new_ids: &HashMap<String, String>) -> Entry<'a> {
    let first = cases[0];
    let old_prefix = first.test_name() + ":";
    let points: Vec<&str> = cases.iter().map(|case| &case.id.as_str()[old_prefix.len()..]).collect();
    let testset = new_ids.get(&first.testset).unwrap_or(&first.testset);
    let new_prefix = format!("{testset}{}", &old_prefix[first.testset.len()..]);
    Entry { pattern: pattern(&new_prefix, &points), kinds: kinds(first), message: &first.findings[0].message }
}

/// The kinds of the findings that have a say in a case's verdict.
fn kinds(case: &CaseResult) -> BTreeSet<FindingKind> {
    case.findings.iter().filter(|finding| !finding.report_only).map(|finding| finding.kind).collect()
}

/// A regex for `prefix` followed by any of `points`. A long regex has several lines, between which `(?x)` ignores the
/// white space.
fn pattern(prefix: &str, points: &[&str]) -> String {
    let alternatives = text::join(points.iter().map(|point| regex::escape(point)), "|");
    let one_line = format!("{}({alternatives})", regex::escape(prefix));
    if one_line.len() <= LINE_WIDTH {
        return one_line;
    }
    let mut lines: Vec<String> = Vec::new();
    for point in points {
        let point = escape_with_white_space(point);
        match lines.last_mut() {
            Some(line) if line.len() + point.len() < LINE_WIDTH => *line += &format!(" | {point}"),
            Some(_) => lines.push(format!("  | {point}")),
            None => lines.push(format!("    {point}")),
        }
    }
    format!("(?x)\n{}(\n{}\n)", escape_with_white_space(prefix), lines.join("\n"))
}

/// Escapes text for a regex under `(?x)`, where white space must be spelled out.
fn escape_with_white_space(literal: &str) -> String {
    let mut escaped = String::new();
    for character in regex::escape(literal).chars() {
        if character.is_whitespace() {
            escaped += &format!("\\x{{{:x}}}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
