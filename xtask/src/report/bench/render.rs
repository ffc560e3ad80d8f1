//! Writes what `bench view`, `bench compare` and `bench score` print.

use std::path::Path;

use super::comparison::{Change, Comparison, Pair};
use super::error::BenchError;
use super::gate::Verdict;
use super::row::{Counter, KEY_COLUMNS, Key, RATIO_COLUMNS, Row};
use super::score::score;
use super::table::{Document, Format};
use crate::base::text;

/// The counters whose mean change a comparison states.
const AVERAGED: [Counter; 2] = [Counter::Cycles, Counter::Instructions];
/// The counters that a comparison has a column for.
const COMPARED: [Counter; 5] =
    [Counter::Cycles, Counter::Instructions, Counter::Imiss, Counter::LdStall, Counter::TcdmCont];

pub fn view_page(file: &Path, rows: &[Row], format: Format) -> String {
    let mut document = Document::new(format);
    document.notes([format!("file: {}", file.display())]);
    let header = [&KEY_COLUMNS[..], &Counter::ALL.map(Counter::column), &RATIO_COLUMNS].concat();
    let lines: Vec<_> = rows.iter().map(view_line).collect();
    document.table(&header, &lines);
    document.notes([row_count(rows.len())]);
    document.finish()
}

fn view_line(row: &Row) -> Vec<String> {
    let mut cells = key_cells(&row.key);
    for counter in Counter::ALL {
        cells.push(row.get(counter).map(|count| count.to_string()).unwrap_or_default());
    }
    for counter in [Counter::Instructions, Counter::Ops] {
        cells.push(row.per_cycle(counter).map(|ratio| format!("{ratio:.3}")).unwrap_or_default());
    }
    cells
}

/// What to do about a regression.
pub struct Advice {
    pub title: String,
    pub commands: Vec<String>,
}

/// `files` are the old file and the new file.
pub fn comparison_page(
    files: [&Path; 2],
    comparison: &Comparison,
    verdict: Option<&Verdict>,
    advice: Option<&Advice>,
    format: Format,
) -> String {
    let mut document = document_of_two(files, format);
    let header = [&KEY_COLUMNS[..], &COMPARED.map(Counter::column)].concat();
    let lines: Vec<_> = comparison.pairs.iter().map(comparison_line).collect();
    document.table(&header, &lines);

    let added = comparison.added.iter().map(|row| format!("new row: {}", row.key));
    let vanished = comparison.vanished.iter().map(|row| format!("vanished row: {}", row.key));
    document.notes(added.chain(vanished));

    let mut totals = vec![tally(comparison)];
    for counter in AVERAGED {
        if let Some(mean) = comparison.mean(counter) {
            let change = percent(mean.percent);
            totals.push(format!("geometric mean of {}: {change} over {}", counter.column(), row_count(mean.rows)));
        }
    }
    document.notes(totals);
    if let Some(verdict) = verdict {
        document.notes(gate_lines(verdict));
    }
    if let Some(advice) = advice {
        document.commands(&advice.title, &advice.commands);
    }
    document.finish()
}

fn comparison_line(pair: &Pair) -> Vec<String> {
    let mut cells = key_cells(&pair.new.key);
    cells.extend(COMPARED.map(|counter| change_cell(pair, counter)));
    cells
}

/// `files` are the old file and the new file.
pub fn score_page(files: [&Path; 2], comparison: &Comparison, format: Format) -> Result<String, BenchError> {
    let mut lines = Vec::new();
    let mut scores = Vec::new();
    for pair in &comparison.pairs {
        let mut cells = key_cells(&pair.new.key);
        match score(pair) {
            Some(score) => {
                cells.push(points(score));
                scores.push(score);
            }
            None => cells.push(String::new()),
        }
        lines.push(cells);
    }
    if scores.is_empty() && !lines.is_empty() {
        return Err(BenchError::NothingToScore);
    }

    let mut document = document_of_two(files, format);
    let header = [&KEY_COLUMNS[..], &["score"]].concat();
    document.table(&header, &lines);
    let mut totals = vec![tally(comparison)];
    if !scores.is_empty() {
        totals.push(format!("total score: {} over {}", points(scores.iter().sum()), row_count(scores.len())));
    }
    document.notes(totals);
    Ok(document.finish())
}

fn document_of_two([old, new]: [&Path; 2], format: Format) -> Document {
    let mut document = Document::new(format);
    document.notes([format!("old: {}", old.display()), format!("new: {}", new.display())]);
    document
}

/// What `--fail-above` has found.
fn gate_lines(verdict: &Verdict) -> Vec<String> {
    let mut lines = Vec::new();
    for regression in &verdict.regressions {
        let change = describe_change(regression.change);
        lines.push(format!("regression: {}: {} {change}", regression.pair.new.key, regression.counter.column()));
    }
    for key in &verdict.incomparable {
        lines.push(format!("not comparable: {key}"));
    }
    if verdict.judged > 0 {
        let risen = verdict.regressions.len();
        lines.push(format!("{risen} of {} rose by more than {}%", row_count(verdict.judged), verdict.limit));
    }
    lines
}

fn tally(comparison: &Comparison) -> String {
    let paired = row_count(comparison.pairs.len());
    format!("{paired} paired, {} new, {} vanished", comparison.added.len(), comparison.vanished.len())
}

fn key_cells(key: &Key) -> Vec<String> {
    vec![key.name.clone(), key.device.clone(), key.dimension.clone()]
}

fn change_cell(pair: &Pair, counter: Counter) -> String {
    match (pair.old.get(counter), pair.new.get(counter)) {
        (Some(old), Some(new)) => describe_change(Change { old, new }),
        (Some(old), None) => format!("{old} -> absent"),
        (None, Some(new)) => format!("absent -> {new}"),
        (None, None) => String::new(),
    }
}

fn describe_change(change: Change) -> String {
    let Change { old, new } = change;
    match change.percent() {
        0.0 => format!("{new} (same)"),
        f64::INFINITY => format!("{old} -> {new} (from zero)"),
        rise => format!("{old} -> {new} ({})", percent(rise)),
    }
}

fn percent(value: f64) -> String {
    format!("{value:+.2}%")
}

fn points(value: f64) -> String {
    // Adding zero turns the -0.0 of an unchanged row into 0.0.
    format!("{:+.3}", value + 0.0)
}

fn row_count(rows: usize) -> String {
    text::count(rows, "row")
}
