//! What `view`, `compare` and `score` print.

use std::path::Path;

use super::comparison::{Change, Comparison, Pair};
use super::error::BenchError;
use super::gate::Verdict;
use super::row::{Counter, Key, Row};
use super::score::score;
use super::table::{Format, Page};

const KEY_HEADER: [&str; 3] = ["name", "device", "dimension"];
const COMPARED: [Counter; 2] = [Counter::Cycles, Counter::Instructions];
const STALLS: [Counter; 3] = [Counter::Imiss, Counter::LdStall, Counter::TcdmCont];

pub fn view_page(file: &Path, rows: &[Row], format: Format) -> String {
    let mut page = Page::new(format);
    page.notes([format!("file: {}", file.display())]);
    let cells = |row: &Row| {
        let ratio = |counter| row.per_cycle(counter).map(|ratio| format!("{ratio:.3}")).unwrap_or_default();
        let counts = Counter::ALL.map(|counter| count(row.get(counter)));
        line(&row.key, counts.into_iter().chain([Counter::Instructions, Counter::Ops].map(ratio)))
    };
    let header = [&KEY_HEADER[..], &Counter::ALL.map(Counter::column), &["ipc", "mpc"]].concat();
    page.table(&header, &rows.iter().map(cells).collect::<Vec<_>>());
    page.notes([row_count(rows.len())]);
    page.finish()
}

pub fn comparison_page(
    files: [&Path; 2],
    comparison: &Comparison,
    verdict: Option<&Verdict>,
    format: Format,
) -> String {
    let mut page = page_of_two(files, format);
    let header = [&KEY_HEADER[..], &COMPARED.map(Counter::column), &STALLS.map(Counter::column)].concat();
    let cells = |pair: &Pair| line(&pair.new.key, COMPARED.into_iter().chain(STALLS).map(|c| change_cell(pair, c)));
    page.table(&header, &comparison.pairs.iter().map(cells).collect::<Vec<_>>());
    let unpaired = |label: &str, rows: &[&Row]| rows.iter().map(|row| format!("{label}: {}", row.key)).collect();
    let (added, vanished): (Vec<_>, Vec<_>) =
        (unpaired("new row", &comparison.added), unpaired("vanished row", &comparison.vanished));
    page.notes(added.into_iter().chain(vanished));
    let means = COMPARED.into_iter().filter_map(|counter| {
        let mean = comparison.mean(counter)?;
        Some(format!("geometric mean of {}: {} over {}", counter.column(), percent(mean.percent), row_count(mean.rows)))
    });
    page.notes([tally(comparison)].into_iter().chain(means));
    page.notes(verdict.into_iter().flat_map(verdict_lines));
    page.finish()
}

pub fn score_page(files: [&Path; 2], comparison: &Comparison, format: Format) -> Result<String, BenchError> {
    let scores: Vec<Option<f64>> = comparison.pairs.iter().map(score).collect();
    let scored = scores.iter().flatten().count();
    if scored == 0 && !scores.is_empty() {
        return Err(BenchError::NothingToScore);
    }
    let mut page = page_of_two(files, format);
    let cells = |(pair, score): (&Pair, &Option<f64>)| line(&pair.new.key, [score.map(points).unwrap_or_default()]);
    let header = [&KEY_HEADER[..], &["score"]].concat();
    page.table(&header, &comparison.pairs.iter().zip(&scores).map(cells).collect::<Vec<_>>());
    let total = format!("total score: {} over {}", points(scores.iter().flatten().sum()), row_count(scored));
    page.notes([tally(comparison)].into_iter().chain((scored > 0).then_some(total)));
    Ok(page.finish())
}

fn page_of_two([old, new]: [&Path; 2], format: Format) -> Page {
    let mut page = Page::new(format);
    page.notes([format!("old: {}", old.display()), format!("new: {}", new.display())]);
    page
}

fn verdict_lines(verdict: &Verdict) -> Vec<String> {
    let regressions = verdict.regressions.iter().map(|regression| {
        format!("regression: {}: {} {}", regression.key, regression.counter.column(), movement(regression.change))
    });
    let incomparable = verdict.incomparable.iter().map(|key| format!("not comparable: {key}"));
    let summary = (verdict.judged > 0).then(|| {
        format!("{} of {} rose by more than {}%", verdict.regressions.len(), row_count(verdict.judged), verdict.limit)
    });
    regressions.chain(incomparable).chain(summary).collect()
}

fn tally(comparison: &Comparison) -> String {
    let (paired, added, vanished) = (comparison.pairs.len(), comparison.added.len(), comparison.vanished.len());
    format!("{} paired, {added} new, {vanished} vanished", row_count(paired))
}

fn line(key: &Key, values: impl IntoIterator<Item = String>) -> Vec<String> {
    [&key.name, &key.device, &key.dimension].into_iter().cloned().chain(values).collect()
}

fn change_cell(pair: &Pair, counter: Counter) -> String {
    match (pair.old.get(counter), pair.new.get(counter)) {
        (Some(old), Some(new)) => movement(Change { old, new }),
        (Some(old), None) => format!("{old} -> absent"),
        (None, Some(new)) => format!("absent -> {new}"),
        (None, None) => String::new(),
    }
}

fn movement(change: Change) -> String {
    let Change { old, new } = change;
    match change.percent() {
        0.0 => format!("{new} (same)"),
        f64::INFINITY => format!("{old} -> {new} (from zero)"),
        rise => format!("{old} -> {new} ({})", percent(rise)),
    }
}

fn count(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn percent(value: f64) -> String {
    format!("{value:+.2}%")
}

fn points(value: f64) -> String {
    // Adding zero turns the -0.0 of an unchanged row into 0.0.
    format!("{:+.3}", value + 0.0)
}

fn row_count(rows: usize) -> String {
    if rows == 1 { "1 row".to_owned() } else { format!("{rows} rows") }
}
