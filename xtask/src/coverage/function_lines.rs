//! The lines of one function in one program, by which a test's reach is measured.

use std::collections::BTreeSet;
use std::path::Path;

use super::map::CodeMap;
use super::probes::Probes;
use super::recorder::Runs;
use crate::base::{Cache, Result, files};
use crate::build::Program;
use crate::code::Function;
use crate::platform::BlockCount;

/// The lines in the function's own file that have instructions in the function. What it calls does not count,
/// nor does a brace on a line of its own.
pub struct FunctionLines(Vec<(usize, Probes)>);

impl FunctionLines {
    /// A function without debug information has no lines.
    pub fn of(program: &Program, name: &str, root: &Path, cache: &Cache) -> Result<Self> {
        let mut lines = Vec::new();
        for function in CodeMap::of(program, root, cache)?.functions {
            if Function::name_of(&function.blank.symbol) == name {
                let file = &function.blank.source.file;
                let source = files::source_text(root, file);
                let texts: Vec<&str> = source.lines().map(str::trim).collect();
                // A compiler gives a brace the copies of a return that only an empty input reaches.
                let is_brace = |line: usize| matches!(texts.get(line.wrapping_sub(1)), Some(&("{" | "}")));
                let mut own: Vec<(usize, Probes)> = Vec::new();
                for (line, probes) in function.blank.lines.keys().zip(function.probes) {
                    own.extend((line.file == *file).then_some((line.line, probes)));
                }
                if !own.iter().all(|(line, _)| is_brace(*line)) {
                    own.retain(|(line, _)| !is_brace(*line));
                }
                lines.extend(own);
            }
        }
        Ok(Self(lines))
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|(line, _)| line).collect::<BTreeSet<_>>().len()
    }

    /// Adds the numbers of the lines that one run's `blocks` have reached.
    pub fn add_reached(&self, blocks: &[BlockCount], reached: &mut BTreeSet<usize>) {
        let mut runs = None;
        for (line, probes) in &self.0 {
            if !reached.contains(line) {
                let runs = runs.get_or_insert_with(|| Runs::of(blocks));
                if probes.count(|address| runs.at(address)) > 0 {
                    reached.insert(*line);
                }
            }
        }
    }
}
