//! Lists what a run has not reached of the functions under test, and of all that those may call.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Coverage, FileCoverage};
use crate::base::{SourceLine, text};
use crate::code::Function;

#[derive(Debug, PartialEq, Eq)]
pub enum Gap {
    /// The function with this name starts at the line, and has never run.
    Function(String),
    Line,
    /// The line was reached, but some of its branches have not gone both ways. The text says which.
    Branches(String),
}

impl Coverage {
    pub fn gaps(&self) -> BTreeMap<SourceLine, Gap> {
        let files = self.files();
        let is_reached = |source: &SourceLine| {
            let runs = files.get(source.file.as_str()).and_then(|file| file.lines.get(&source.line));
            runs.is_some_and(|&runs| runs > 0)
        };
        let mut gaps = BTreeMap::new();
        let mut never_run = Vec::new();
        let mut branch_lines = HashSet::new();
        for function in self.functions.iter().filter(|function| function.is_linked) {
            // A function may have run only where it is inlined.
            if function.lines.keys().any(|line| line.file == function.source.file && is_reached(line)) {
                let unreached = function.lines.keys().filter(|line| !is_reached(line));
                gaps.extend(unreached.map(|line| (line.clone(), Gap::Line)));
                branch_lines.extend(function.branches.iter().map(|branch| &branch.source));
            } else {
                never_run
                    .push((function.source.clone(), Gap::Function(Function::name_of(&function.symbol).to_owned())));
            }
        }
        for source in branch_lines {
            if let Some(words) = files.get(source.file.as_str()).and_then(|file| file.missed_directions(source.line)) {
                gaps.insert(source.clone(), Gap::Branches(words));
            }
        }
        gaps.extend(never_run);
        gaps
    }
}

impl FileCoverage<'_> {
    /// Says which directions the branches of a line have never taken, if the line was reached and there are any.
    pub fn missed_directions(&self, line: usize) -> Option<String> {
        let is_unreached = |line: &usize| self.lines.get(line) == Some(&0);
        let branches = self.branches.get(&line).filter(|_| !is_unreached(&line))?;
        let directions = branches.iter().flat_map(|branch| branch.directions);
        let missed = Vec::from_iter(directions.filter(|direction| direction.runs == 0));
        let lines: BTreeSet<usize> =
            missed.iter().filter_map(|direction| direction.line).filter(is_unreached).collect();
        let count = format!("misses {} of {} directions", missed.len(), 2 * branches.len());
        let never = format!("never goes to line {}", text::join(&lines, " or "));
        match (missed.len(), lines.is_empty()) {
            (0, _) => None,
            (1, true) if branches.len() == 1 => Some("always goes the same way".to_owned()),
            (_, true) => Some(count),
            (1, false) => Some(never),
            (_, false) => Some(format!("{count}, and {never}")),
        }
    }
}
