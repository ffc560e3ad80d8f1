//! Lists what a run has not reached of the functions under test, and of all that those may call.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Branch, BuiltFunction};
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
        // A function may have run only where it is inlined.
        let has_reached_line = |function: &BuiltFunction| {
            function.lines.keys().any(|line| line.file == function.source.file && is_reached(line))
        };
        let mut gaps = BTreeMap::new();
        let mut never_run = Vec::new();
        for function in self.functions.iter().filter(|function| function.is_linked) {
            if has_reached_line(function) {
                let unreached = function.lines.keys().filter(|line| !is_reached(line));
                gaps.extend(unreached.map(|line| (line.clone(), Gap::Line)));
            } else {
                never_run.push((function.source.clone(), Gap::Function(Function::readable_name(&function.symbol))));
            }
        }
        // An inlined line also has branches in functions that no test links, and those are no gaps of the tests.
        let tested = self.builds_with_branches().filter(|function| function.is_linked && has_reached_line(function));
        let mut branches_by_line: BTreeMap<&SourceLine, Vec<&Branch>> = BTreeMap::new();
        for branch in tested.flat_map(|function| &function.branches) {
            branches_by_line.entry(&branch.source).or_default().push(branch);
        }
        for (source, branches) in branches_by_line {
            if let Some(words) = files[source.file.as_str()].missed_directions(source.line, &branches) {
                gaps.insert(source.clone(), Gap::Branches(words));
            }
        }
        gaps.extend(never_run);
        gaps
    }
}

impl FileCoverage<'_> {
    /// Says which directions these `branches` of a line have never taken, if the line was reached and there are any.
    pub fn missed_directions(&self, line: usize, branches: &[&Branch]) -> Option<String> {
        let is_unreached = |line: &usize| self.lines.get(line) == Some(&0);
        if is_unreached(&line) {
            return None;
        }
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
