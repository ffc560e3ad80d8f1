//! What the terminal shows of a run's coverage: what the functions under test have missed, and a table by file.

use crate::base::{SourceLine, text};
use crate::coverage::{Coverage, FileCoverage, Gap, Share};

/// The terminal lists this many gaps.
const MOST_GAPS: usize = 60;
/// Where more files than this were never reached, they share one row of the table.
const MOST_UNREACHED_FILES: usize = 20;
/// A quoted line is cut after this many characters.
const QUOTE_CHARS: usize = 100;

pub fn blocks(coverage: &Coverage) -> Vec<String> {
    gap_block(coverage).into_iter().chain([table(coverage)]).collect()
}

fn gap_block(coverage: &Coverage) -> Option<String> {
    let gaps = coverage.gaps();
    let shown = || gaps.iter().take(MOST_GAPS);
    let width = shown().map(|(source, _)| source.to_string().chars().count()).max()?;
    let mut lines = vec!["not reached in the functions under test:".to_owned()];
    for (source, gap) in shown() {
        let words = match gap {
            Gap::Function(name) => format!("all of {name}"),
            Gap::Line => quote(coverage, source),
            Gap::Branches(missed) => format!("{}  <- {missed}", quote(coverage, source)),
        };
        lines.push(format!("  {:width$}  {words}", source.to_string()));
    }
    if gaps.len() > MOST_GAPS {
        lines.push(format!("  and {} more, which the page of `report` shows", gaps.len() - MOST_GAPS));
    }
    Some(lines.join("\n"))
}

fn quote(coverage: &Coverage, source: &SourceLine) -> String {
    let line = coverage.sources.get(&source.file).and_then(|text| text.lines().nth(source.line.checked_sub(1)?));
    text::one_line(line.unwrap_or(""), QUOTE_CHARS)
}

fn table(coverage: &Coverage) -> String {
    let files = coverage.files();
    let unreached: Vec<&FileCoverage<'_>> = files.values().filter(|file| file.line_share().reached == 0).collect();
    let are_joined = unreached.len() > MOST_UNREACHED_FILES;
    let mut rows = vec![["coverage", "lines", "", "branches", ""].map(str::to_owned).into()];
    for (name, file) in &files {
        if !are_joined || file.line_share().reached > 0 {
            rows.push(row(name, &[file]));
        }
    }
    if are_joined {
        rows.push(row(&format!("{} files that nothing reaches", unreached.len()), &unreached));
    }
    if files.len() != 1 {
        rows.push(row("total", &Vec::from_iter(files.values())));
    }
    text::table_with_labels(&rows)
}

fn row(label: &str, files: &[&FileCoverage<'_>]) -> Vec<String> {
    let lines: Share = files.iter().map(|file| file.line_share()).sum();
    let branches: Share = files.iter().map(|file| file.branch_share()).sum();
    let mut cells = vec![label.to_owned()];
    for share in [lines, branches] {
        cells.extend([share.to_string(), share.percent().unwrap_or_default()]);
    }
    cells
}
