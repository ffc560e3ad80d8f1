//! A [`CodeMap`] says where the lines and the branches of a program's functions lie.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::model::{Branch, BuiltFunction, Direction};
use super::probes::{Placed, Probes, probes_of};
use crate::base::{Cache, Key, Result, SourceLine};
use crate::build::Program;
use crate::code::{DebugInfo, Effect, Function, Image, Statement};

/// The number must change whenever the same program would get another map.
const CACHE_LABEL: &str = "code map 2";

#[derive(Serialize, Deserialize)]
pub struct CodeMap {
    /// The functions that have lines of the user's.
    pub functions: Vec<MappedFunction>,
    /// The map no longer holds once one of these files exists.
    missing_files: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct MappedFunction {
    /// All the counts here are 0.
    pub blank: BuiltFunction,
    pub code: Range<u32>,
    pub is_global: bool,
    /// The addresses outside the function that it calls or jumps to.
    pub callees: Vec<u32>,
    /// The probes of each of `blank`'s lines.
    pub probes: Vec<Probes>,
    /// The address behind each of `blank`'s branches.
    pub branch_ends: Vec<u32>,
}

impl CodeMap {
    pub fn of(program: &Program, root: &Path, cache: &Cache) -> Result<Self> {
        let key = Key::of((CACHE_LABEL, program.key, root));
        if let Some(map) = cache.get::<Self>(key).filter(|map| !map.missing_files.iter().any(|file| file.exists())) {
            return Ok(map);
        }
        let map = Self::read(&program.elf, root)?;
        cache.put(key, &map)?;
        Ok(map)
    }

    fn read(elf: &Path, root: &Path) -> Result<Self> {
        let image = Image::read(elf)?;
        let debug_info = DebugInfo::new(elf, None, root);
        let statements = debug_info.statements();
        // A catalogue has neither the harness nor a library.
        let users_code =
            image.symbol("xc_harness_end").unwrap_or(0)..image.symbol("xc_libraries_start").unwrap_or(u32::MAX);
        let mut functions = Vec::new();
        for function in image.functions().iter().filter(|function| users_code.contains(&function.code.start)) {
            for (symbol, code) in users_parts(function, &image, &debug_info) {
                functions.push(MappedFunction::new(symbol, function.is_global, &code, &statements));
            }
        }
        Ok(Self { functions, missing_files: debug_info.missing_files() })
    }
}

/// The instructions of `function` that have lines of the user's, by the name that they count under. That is the
/// function's own symbol, except in a stub, which holds the user's functions only where those are inlined.
fn users_parts(function: &Function, image: &Image, debug_info: &DebugInfo<'_>) -> BTreeMap<String, Vec<Placed>> {
    let mut parts: BTreeMap<String, Vec<Placed>> = BTreeMap::new();
    for instruction in image.instructions_of(function) {
        let frames = debug_info.frames(instruction.address);
        let Some(outermost) = frames.iter().rfind(|frame| frame.source.is_some()) else { continue };
        let name = outermost.function.as_ref().filter(|_| function.is_stub()).unwrap_or(&function.symbol).clone();
        let is_users = frames[0].source.is_some();
        let lines = frames.into_iter().filter_map(|frame| frame.source).collect();
        parts.entry(name).or_default().push(Placed { instruction, lines, is_users });
    }
    parts
}

/// The statements that start within `code`.
fn statements_within(statements: &[Statement], code: Range<u32>) -> &[Statement] {
    let first_from = |address: u32| statements.partition_point(|statement| statement.address < address);
    &statements[first_from(code.start)..first_from(code.end)]
}

impl MappedFunction {
    /// `code` is not empty.
    fn new(symbol: String, is_global: bool, code: &[Placed], all_statements: &[Statement]) -> Self {
        let range = code[0].instruction.address..code[code.len() - 1].instruction.end;
        let statements = statements_within(all_statements, range.clone());
        let (lines, probes) = probes_of(code, statements).into_iter().map(|(line, probes)| ((line, 0), probes)).unzip();

        let mut branches = Vec::new();
        let mut branch_ends = Vec::new();
        for Placed { instruction, lines, .. } in code.iter().filter(|placed| placed.is_users) {
            // Nobody can tell which way a branch to the next instruction has gone.
            if let Effect::Branch { condition, target } = instruction.effect
                && target != instruction.end
            {
                let source = lines[0].clone();
                let direction = |address| Direction { runs: 0, line: next_line(&source, address, code, statements) };
                branches.push(Branch { directions: [target, instruction.end].map(direction), source, condition });
                branch_ends.push(instruction.end);
            }
        }

        let targets = code.iter().filter_map(|placed| placed.instruction.target());
        let callees = targets.filter(|target| !range.contains(target)).collect();
        let source = first_line(code, statements);
        let blank = BuiltFunction { symbol, source, calls: 0, is_linked: false, is_reference: false, lines, branches };
        Self { blank, code: range, is_global, callees, probes, branch_ends }
    }
}

/// The line at which a function starts. The function's first instruction often belongs to a later one.
fn first_line(code: &[Placed], statements: &[Statement]) -> SourceLine {
    let own = &code[0].lines[code[0].lines.len() - 1];
    let first = statements.first().map(|statement| &statement.source);
    first.filter(|first| first.file == own.file && first.line < own.line).unwrap_or(own).clone()
}

/// The first line other than `from` that the block at `address` has in the same file.
fn next_line(from: &SourceLine, address: u32, code: &[Placed], statements: &[Statement]) -> Option<usize> {
    let start = code.binary_search_by_key(&address, |placed| placed.instruction.address).ok()?;
    let block = code[start..].split_inclusive(|placed| placed.instruction.ends_block()).next()?;
    let lines = || block.iter().flat_map(|placed| &placed.lines).filter(|line| line.file == from.file && *line != from);
    // A statement that starts in the block, and has instructions there, is what the direction is taken for.
    let started = statements_within(statements, address..block.last()?.instruction.end);
    let statement =
        started.iter().map(|statement| &statement.source).find(|source| lines().any(|line| line == *source));
    statement.or_else(|| lines().next()).map(|source| source.line)
}
