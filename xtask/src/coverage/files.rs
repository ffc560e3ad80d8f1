//! Sums a run's coverage up by file.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::model::{Branch, BuiltFunction, Coverage};
use crate::code::Function;

#[derive(Debug, Default)]
pub struct FileCoverage<'c> {
    /// How often each line was reached, in all the functions that hold it.
    pub lines: BTreeMap<usize, u64>,
    /// The branches of each line.
    pub branches: BTreeMap<usize, Vec<&'c Branch>>,
    /// The functions that start in the file, by their names in the source.
    pub functions: BTreeMap<&'c str, FunctionCalls>,
}

#[derive(Debug)]
pub struct FunctionCalls {
    pub line: usize,
    pub calls: u64,
}

/// How many of some lines, directions or functions were reached.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Share {
    pub reached: usize,
    pub total: usize,
}

impl Share {
    fn of(counts: impl Iterator<Item = u64>) -> Self {
        counts.map(|runs| Self { reached: (runs > 0).into(), total: 1 }).sum()
    }

    /// The percentage is rounded down, so that only a whole share shows as 100.0%.
    pub fn percent(self) -> Option<String> {
        let tenths = (1000 * self.reached).checked_div(self.total)?;
        Some(format!("{}.{}%", tenths / 10, tenths % 10))
    }

    /// Where there is nothing to reach, only a limit of 0 is met.
    pub fn is_under(self, percent: f64) -> bool {
        (100 * self.reached) as f64 / (self.total.max(1) as f64) < percent
    }
}

impl std::iter::Sum for Share {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            reached: sum.reached + part.reached,
            total: sum.total + part.total,
        })
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.reached, self.total)
    }
}

impl FileCoverage<'_> {
    pub fn line_share(&self) -> Share {
        Share::of(self.lines.values().copied())
    }

    /// Each branch counts twice, once for each direction.
    pub fn branch_share(&self) -> Share {
        Share::of(self.branches.values().flatten().flat_map(|branch| branch.directions.map(|direction| direction.runs)))
    }

    pub fn function_share(&self) -> Share {
        Share::of(self.functions.values().map(|function| function.calls))
    }
}

impl Coverage {
    pub fn line_share(&self) -> Share {
        self.files().values().map(FileCoverage::line_share).sum()
    }

    pub fn files(&self) -> BTreeMap<&str, FileCoverage<'_>> {
        let mut files: BTreeMap<&str, FileCoverage<'_>> = BTreeMap::new();
        let mut calls_by_symbol: BTreeMap<(&str, &str), FunctionCalls> = BTreeMap::new();
        for function in self.functions.iter().filter(|function| function.counts()) {
            for (source, runs) in &function.lines {
                let sum = files.entry(&source.file).or_default().lines.entry(source.line).or_default();
                *sum = sum.saturating_add(*runs);
            }
            let blank = FunctionCalls { line: function.source.line, calls: 0 };
            let sum = calls_by_symbol.entry((&function.source.file, &function.symbol)).or_insert(blank);
            sum.calls = sum.calls.saturating_add(function.calls);
        }
        // The compiler may split a function in parts, of which one calls the other.
        for ((file, symbol), part) in calls_by_symbol {
            let functions = &mut files.entry(file).or_default().functions;
            let whole = functions.entry(Function::name_of(symbol)).or_insert(FunctionCalls { ..part });
            whole.calls = whole.calls.max(part.calls);
        }
        for branch in self.builds_with_branches().flat_map(|function| &function.branches) {
            files.entry(&branch.source.file).or_default().branches.entry(branch.source.line).or_default().push(branch);
        }
        files
    }

    /// The builds whose branches count: those that have run, and one build of each function that has never run.
    /// Otherwise a testset with flags of its own would leave the library's usual build unreached for ever.
    pub(super) fn builds_with_branches(&self) -> impl Iterator<Item = &BuiltFunction> {
        let name = |function: &BuiltFunction| (function.source.file.clone(), function.symbol.clone());
        let mut known: HashSet<_> = self.functions.iter().filter(|function| function.has_run()).map(name).collect();
        let counted = self.functions.iter().filter(|function| function.counts());
        counted.filter(move |function| function.has_run() || known.insert(name(function)))
    }
}

#[cfg(test)]
mod tests {
    use super::Share;

    #[test]
    fn a_share_is_never_rounded_up() {
        let nearly_all = Share { reached: 9999, total: 10000 };
        assert_eq!(nearly_all.percent().unwrap(), "99.9%");
        assert!(nearly_all.is_under(100.0) && !nearly_all.is_under(99.99));
        assert!(!Share { reached: 29, total: 100 }.is_under(29.0));
        assert!(Share::default().percent().is_none() && Share::default().is_under(1.0));
    }
}
