//! Writes what `bench view`, `bench compare` and `bench score` print.

use std::path::Path;

use super::comparison::{Change, Comparison, Pair};
use super::error::BenchError;
use super::gate::{Subject, Verdict};
use super::row::{Counter, KEY_COLUMNS, Key, RATIO_COLUMNS, Row, Shape};
use super::run_files::RunFiles;
use super::score::score;
use super::table::{Document, Format};
use crate::base::text;

/// The counters whose mean change a comparison states.
const AVERAGED: [Counter; 3] = [Counter::Cycles, Counter::Instructions, Counter::CodeBytes];
/// The counters that a comparison has a column for.
const COMPARED: [Counter; 5] =
    [Counter::Cycles, Counter::Instructions, Counter::Imiss, Counter::LdStall, Counter::TcdmCont];

/// `exceeded` has a line for each size that is above its `--limit`.
pub fn view_page(run: &RunFiles, exceeded: &[String], format: Format) -> String {
    let mut document = Document::new(format);
    document.notes([format!("file: {}", run.path.display())]);
    if let Some(rows) = &run.rows {
        add_view(&mut document, Shape::Cases, rows);
        document.notes([row_count(rows.len())]);
    }
    for subject in [Subject::WorstTrials, Subject::Sizes] {
        if let Some(rows @ [_, ..]) = run.rows_of(subject) {
            document.notes(title(subject));
            add_view(&mut document, subject.shape(), rows);
        }
    }
    document.notes(exceeded.iter().cloned());
    document.finish()
}

/// The line above a table that is not the benchmark file's own.
fn title(subject: Subject) -> Option<String> {
    match subject {
        Subject::Cases => None,
        Subject::WorstTrials => Some("the worst of each case's trials:".to_owned()),
        Subject::Sizes => Some("sizes:".to_owned()),
    }
}

fn add_view(document: &mut Document, shape: Shape, rows: &[Row]) {
    let lines: Vec<_> = rows.iter().map(|row| view_line(row, shape)).collect();
    let header = [header(shape, shape.counters()), RATIO_COLUMNS.into()].concat();
    document.table(&header, shape.key_columns().len(), &lines);
}

fn header(shape: Shape, counters: &[Counter]) -> Vec<&'static str> {
    shape.key_columns().iter().copied().chain(counters.iter().map(|counter| counter.column())).collect()
}

fn view_line(row: &Row, shape: Shape) -> Vec<String> {
    let mut cells = key_cells(&row.key, shape);
    for &counter in shape.counters() {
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

/// All that `bench compare` has found.
pub struct ComparisonPage<'a> {
    /// The old run and the new run.
    pub runs: [&'a RunFiles; 2],
    /// A subject has a comparison if both runs have its file.
    pub comparisons: &'a [(Subject, Comparison<'a>)],
    pub verdicts: &'a [Verdict<'a>],
    /// A line for each new size that is above its `--limit`.
    pub exceeded: &'a [String],
    pub advice: Option<&'a Advice>,
}

impl ComparisonPage<'_> {
    pub fn render(&self, format: Format) -> String {
        let mut document = document_of_two(self.runs.map(|run| run.path.as_path()), format);
        for (subject, comparison) in self.comparisons {
            add_comparison(&mut document, *subject, comparison);
        }
        document.notes(self.not_compared());
        for verdict in self.verdicts {
            document.notes(gate_lines(verdict));
        }
        document.notes(self.exceeded.iter().cloned());
        if let Some(advice) = self.advice {
            document.commands(&advice.title, &advice.commands);
        }
        document.finish()
    }

    /// Says so if only one of the runs has a file with rows.
    fn not_compared(&self) -> Option<String> {
        let has_rows = |run: &&RunFiles, subject: Subject| run.rows_of(subject).is_some_and(|rows| !rows.is_empty());
        self.runs.iter().filter(|run| run.rows.is_some()).find_map(|run| {
            let is_missed = |&subject: &Subject| {
                run.rows_of(subject).is_none() && self.runs.iter().any(|other| has_rows(other, subject))
            };
            let missed = text::join(Subject::ALL.into_iter().filter(is_missed).map(Subject::file), " or ");
            let path = run.path.display();
            (!missed.is_empty())
                .then(|| format!("{path} has no {missed} beside it; to compare those too, keep a run's whole folder"))
        })
    }
}

fn add_comparison(document: &mut Document, subject: Subject, comparison: &Comparison) {
    let Comparison { pairs, added, vanished } = comparison;
    if subject != Subject::Cases && pairs.is_empty() {
        return;
    }
    let shape = subject.shape();
    let counters: &[Counter] = if shape == Shape::Cases { &COMPARED } else { &Counter::SIZES };
    let line = |pair: &Pair| {
        let changes = counters.iter().map(|&counter| change_cell(pair, counter));
        key_cells(&pair.new.key, shape).into_iter().chain(changes).collect()
    };
    document.notes(title(subject));
    document.table(&header(shape, counters), shape.key_columns().len(), &Vec::from_iter(pairs.iter().map(line)));

    let mut totals = Vec::new();
    // The other files gain and lose their rows with the benchmark file.
    if subject == Subject::Cases {
        let added = added.iter().map(|row| format!("new row: {}", row.key));
        document.notes(added.chain(vanished.iter().map(|row| format!("vanished row: {}", row.key))));
        totals.push(tally(comparison));
    }
    let of_worst = if subject == Subject::WorstTrials { "the worst " } else { "" };
    for counter in AVERAGED {
        if let Some(mean) = comparison.mean(counter) {
            let change = percent(mean.percent);
            let rows = row_count(mean.rows);
            totals.push(format!("geometric mean of {of_worst}{}: {change} over {rows}", counter.column()));
        }
    }
    document.notes(totals);
}

/// `files` are the old file and the new file.
pub fn score_page(files: [&Path; 2], comparison: &Comparison, format: Format) -> Result<String, BenchError> {
    let mut lines = Vec::new();
    let mut scores = Vec::new();
    for pair in &comparison.pairs {
        let mut cells = key_cells(&pair.new.key, Shape::Cases);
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
    document.table(&header, KEY_COLUMNS.len(), &lines);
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

/// What one flag has found.
fn gate_lines(verdict: &Verdict) -> Vec<String> {
    let (place, noun) = match verdict.subject {
        Subject::Cases => ("", "row"),
        Subject::WorstTrials => (" in the worst trial", "worst trial"),
        Subject::Sizes => (" in size", "footprint"),
    };
    let mut lines = Vec::new();
    for regression in &verdict.regressions {
        let change = describe_change(regression.change);
        lines.push(format!("regression{place}: {}: {} {change}", regression.pair.new.key, regression.counter.column()));
    }
    for key in &verdict.incomparable {
        lines.push(format!("not comparable: {key}"));
    }
    if verdict.judged > 0 {
        let risen = verdict.risen_rows();
        lines.push(format!("{risen} of {} rose by more than {}%", text::count(verdict.judged, noun), verdict.limit));
    }
    lines
}

fn tally(comparison: &Comparison) -> String {
    let paired = row_count(comparison.pairs.len());
    format!("{paired} paired, {} new, {} vanished", comparison.added.len(), comparison.vanished.len())
}

fn key_cells(key: &Key, shape: Shape) -> Vec<String> {
    [&key.name, &key.device, &key.dimension].into_iter().take(shape.key_columns().len()).cloned().collect()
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
