//! The [`Recorder`] adds up what the jobs of a run have reached.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::map::{CodeMap, MappedFunction};
use super::model::{BuiltFunction, Coverage};
use crate::base::{Cache, Key, Memo, Result, files, parallel};
use crate::build::Program;
use crate::code::Function;
use crate::platform::BlockCount;

pub struct Recorder {
    root: PathBuf,
    cache: Cache,
    by_program: Memo<Key, Result<Arc<Tally>>>,
}

/// What the jobs of one program have reached so far.
struct Tally {
    map: CodeMap,
    /// The counts of each of the map's functions.
    functions: Mutex<Vec<BuiltFunction>>,
}

impl Recorder {
    pub fn new(root: &Path, cache: Cache) -> Self {
        Self { root: root.to_owned(), cache, by_program: Memo::default() }
    }

    fn tally(&self, program: &Program) -> Result<Arc<Tally>> {
        self.by_program.get(program.key, || {
            let map = CodeMap::of(program, &self.root, &self.cache)?;
            let linked = |function: &MappedFunction| BuiltFunction { is_linked: true, ..function.blank.clone() };
            Ok(Arc::new(Tally { functions: Mutex::new(map.functions.iter().map(linked).collect()), map }))
        })
    }

    /// Adds the blocks of one job. Each job is counted by itself, so the sums of shards are those of a whole run.
    pub fn add(&self, program: &Program, blocks: &[BlockCount]) {
        // The error comes again in `finish`.
        let Ok(tally) = self.tally(program) else { return };
        let runs = Runs::of(blocks);
        let mut functions = tally.functions.lock().unwrap_or_else(PoisonError::into_inner);
        for (mapped, counts) in tally.map.functions.iter().zip(functions.iter_mut()) {
            if blocks.iter().any(|block| block.start < mapped.code.end && mapped.code.start < block.end) {
                count(mapped, blocks, &runs, counts);
            }
        }
    }

    /// Whether `program` has lines of the user's for the function with this name.
    pub fn has_lines(&self, program: &Program, name: &str) -> bool {
        let is_named = |function: &MappedFunction| Function::name_of(&function.blank.symbol) == name;
        self.tally(program).is_ok_and(|tally| tally.map.functions.iter().any(is_named))
    }

    /// `programs` are all that the run has linked, and `volumes` those of its catalogues. `references` are the names of
    /// the testsets' C references.
    pub fn finish(&self, programs: &[&Program], volumes: &[&Program], references: &HashSet<&str>) -> Result<Coverage> {
        let mut functions = Vec::new();
        for tally in parallel::map(programs, |program| self.tally(program)) {
            functions.append(&mut tally?.functions.lock().unwrap_or_else(PoisonError::into_inner));
        }
        for map in parallel::map(volumes, |volume| CodeMap::of(volume, &self.root, &self.cache)) {
            let mut mapped = map?.functions;
            mark_references(&mut mapped, references);
            functions.extend(mapped.into_iter().map(|function| function.blank));
        }
        let mut coverage = Coverage { root: self.root.clone(), ..Coverage::default() };
        coverage.add_functions(functions);

        let lines = coverage.functions.iter().flat_map(|function| function.lines.keys());
        let names: BTreeSet<&String> = lines.map(|line| &line.file).collect();
        coverage.sources = names.into_iter().map(|name| (name.clone(), files::source_text(&self.root, name))).collect();
        Ok(coverage)
    }
}

/// How often the instructions have run, from each of these addresses up to the next.
pub(super) struct Runs(Vec<(u32, u64)>);

impl Runs {
    pub fn of(blocks: &[BlockCount]) -> Self {
        let mut changes: BTreeMap<u32, i128> = BTreeMap::new();
        for block in blocks {
            *changes.entry(block.start).or_default() += i128::from(block.runs);
            *changes.entry(block.end).or_default() -= i128::from(block.runs);
        }
        let mut runs = 0;
        let mut steps = Vec::new();
        for (address, change) in changes {
            runs += change;
            steps.push((address, runs as u64));
        }
        Self(steps)
    }

    pub fn at(&self, address: u32) -> u64 {
        let steps_so_far = &self.0[..self.0.partition_point(|&(start, _)| start <= address)];
        steps_so_far.last().map_or(0, |&(_, runs)| runs)
    }
}

fn count(mapped: &MappedFunction, blocks: &[BlockCount], runs: &Runs, counts: &mut BuiltFunction) {
    counts.calls += runs.at(mapped.code.start);
    for (probes, sum) in mapped.probes.iter().zip(counts.lines.values_mut()) {
        *sum += probes.count(|address| runs.at(address));
    }
    for block in blocks {
        if let Ok(index) = mapped.branch_ends.binary_search(&block.end) {
            let [jump, next] = &mut counts.branches[index].directions;
            jump.runs += block.runs.saturating_sub(block.falls);
            next.runs += block.falls;
        }
    }
}

/// Marks the functions with these `names`, and the static functions that only those call.
fn mark_references(functions: &mut [MappedFunction], names: &HashSet<&str>) {
    for function in functions.iter_mut() {
        function.blank.is_reference = names.contains(Function::name_of(&function.blank.symbol));
    }
    let only_serves_references = |helper: &MappedFunction, all: &[MappedFunction]| {
        let callers = || all.iter().filter(|caller| caller.callees.contains(&helper.code.start));
        !helper.is_global && callers().next().is_some() && callers().all(|caller| caller.blank.is_reference)
    };
    while functions.iter().any(|function| function.blank.is_reference)
        && let Some(index) =
            functions.iter().position(|helper| !helper.blank.is_reference && only_serves_references(helper, functions))
    {
        functions[index].blank.is_reference = true;
    }
}
