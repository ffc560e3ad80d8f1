//! Lists what a run has not reached of the functions under test, and of all that those may call.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::model::{Branch, Coverage};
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
        for source in branch_lines.into_iter().filter(|source| is_reached(source)) {
            let branches = files.get(source.file.as_str()).and_then(|file| file.branches.get(&source.line));
            if let Some(words) = branches.and_then(|branches| Branch::describe_missed(branches)) {
                gaps.insert(source.clone(), Gap::Branches(words));
            }
        }
        gaps.extend(never_run);
        gaps
    }
}

impl Branch {
    /// Says which directions the `branches` of one line have never taken, if there are any.
    pub fn describe_missed(branches: &[&Self]) -> Option<String> {
        let directions = || branches.iter().flat_map(|branch| branch.directions);
        let missed_count = directions().filter(|direction| direction.runs == 0).count();
        let mut lines: BTreeSet<usize> = directions().filter_map(|direction| direction.line).collect();
        lines.retain(|&line| directions().all(|direction| direction.line != Some(line) || direction.runs == 0));
        let destinations = text::join(&lines, " or ");
        let total = 2 * branches.len();
        match (missed_count, lines.is_empty()) {
            (0, _) => None,
            (1, false) => Some(format!("never goes to line {destinations}")),
            (_, false) => {
                Some(format!("misses {missed_count} of {total} directions, and never goes to line {destinations}"))
            }
            (_, true) => Some(format!("misses {missed_count} of {total} directions")),
        }
    }
}
