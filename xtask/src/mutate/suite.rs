//! The runs that pass on the code as it is, by program, each with the probes that it reaches.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::probes::{ProbeMap, compiled_probes};
use super::sources::{Guard, SourceFile, Sources};
use crate::base::{Key, Result, interrupt, parallel, text};
use crate::build::{Edits, Flavor, Instrument, Program, Rebuilder, Rebuilt, Target};
use crate::config::BuildVariant;
use crate::drivers::{PassedRun, passed_runs};
use crate::exec::{Environment, Executor};
use crate::plan::Test;
use crate::programs::{BuildContext, BuiltKernel, BuiltPlan};

/// A mutant hangs after this many times the original's steps, and so many more.
const STEP_FACTOR: u64 = 20;
const LEAST_STEP_LIMIT: u64 = 500_000;
/// The probes of so many runs are asked for at once.
const BATCH_RUNS: usize = 256;

/// One program with all that runs on it.
pub struct TestedProgram<'b> {
    pub program: &'b Arc<Program>,
    pub rebuilder: Arc<Rebuilder<'b>>,
    pub tests: Vec<(&'b Test, &'b BuiltKernel)>,
    /// The seeded runs come first. Within each kind the order is mixed, so that the first few runs differ widely.
    pub runs: Vec<PassedRun<'b>>,
    /// The user's files that have gone into the program.
    pub files: BTreeSet<PathBuf>,
    /// The reach is absent where the probes have failed. Every run then counts as reaching all.
    reach: Option<Reach>,
}

#[derive(Default)]
struct Reach {
    /// The sets of probes that runs have passed, and the index of each run's set.
    sets: Vec<BTreeSet<usize>>,
    set_of_run: Vec<usize>,
    /// The probes that the program holds.
    linked: BTreeSet<usize>,
    /// The probes of all the functions in the program's sources, linked or not, without the references.
    compiled: BTreeSet<usize>,
}

/// The programs of the kernels in `built`, in the order of the plan. They have no runs yet.
pub fn programs_of<'b>(builds: &'b BuildContext<'_>, built: &'b BuiltPlan<'_>) -> Result<Vec<TestedProgram<'b>>> {
    let tests: Vec<(&Test, &BuiltKernel)> =
        built.tests.iter().filter_map(|built| Some((built.test, built.kernel()?))).collect();
    let flavor = Flavor::instrumented(Instrument::main(builds.sanitizers));
    let mut rebuilders: HashMap<(&str, BuildVariant), Arc<Rebuilder<'b>>> = HashMap::new();
    let mut programs: Vec<TestedProgram<'b>> = Vec::new();
    for (test, kernel) in tests {
        let device = &kernel.test.device;
        let build = (device.name.as_str(), builds.platform.build_variant(device));
        if let Entry::Vacant(entry) = rebuilders.entry(build) {
            let target = Target::for_kernels(&builds.settings, builds.platform, device, &flavor)?;
            entry.insert(Arc::new(Rebuilder::new(target)));
        }
        if let Some(known) = programs.iter_mut().find(|known| known.program.key == kernel.program.key) {
            known.tests.push((test, kernel));
            continue;
        }
        let rebuilder = rebuilders[&build].clone();
        let files = rebuilder.users_files(&kernel.program);
        programs.push(TestedProgram {
            program: &kernel.program,
            rebuilder,
            tests: vec![(test, kernel)],
            runs: Vec::new(),
            files,
            reach: None,
        });
    }
    Ok(programs)
}

/// Gives the programs their runs, and finds out what each run reaches. Gives a warning for each program where that
/// cannot be done.
pub fn trace(
    programs: &mut [TestedProgram<'_>],
    environment: &Environment<'_>,
    sources: &Sources,
) -> Result<Vec<String>> {
    parallel::map(&mut *programs, |program| program.run_original(environment));
    let probed = sources.with_probes();
    let kernel_tests = programs.iter().flat_map(|program| &program.tests).filter_map(|(test, _)| test.as_kernel());
    let signatures =
        kernel_tests.filter_map(|test| test.c_reference.as_ref()).flat_map(|reference| &reference.signatures);
    let references: HashSet<&str> = signatures.map(|signature| signature.symbol.as_str()).collect();
    let traced = parallel::map(&*programs, |program| program.trace(environment, &probed, &references));
    let mut warnings = Vec::new();
    for (program, reach) in programs.iter_mut().zip(traced) {
        match reach? {
            Ok(reach) => program.reach = Some(reach),
            Err(why) => {
                let testset = &program.tests[0].1.test.testset.id;
                warnings.push(format!("every mutant counts as reached by all cases of {testset}, since {why}"));
            }
        }
    }
    warnings.dedup();
    Ok(warnings)
}

impl<'b> TestedProgram<'b> {
    fn run_original(&mut self, environment: &Environment<'_>) {
        let mut executor = Executor::start(environment, self.program);
        for &(test, kernel) in &self.tests {
            let Some(kernel_test) = test.as_kernel() else { continue };
            self.runs.extend(passed_runs(&mut executor, kernel, kernel_test, &Vec::from_iter(test.cases_to_run())));
        }
        for run in &mut self.runs {
            run.ready.case.extras.step_limit = Some(LEAST_STEP_LIMIT + STEP_FACTOR * run.steps);
        }
        let mut number = 0_u64;
        self.runs.sort_by_cached_key(|run| {
            number += 1;
            (run.ready.case.is_corner(), Key::of(number).to_bytes())
        });
    }

    /// Runs everything on a build with probes. The inner error says why that build proves nothing.
    fn trace(
        &self,
        environment: &Environment<'_>,
        probed: &Edits,
        references: &HashSet<&str>,
    ) -> Result<Result<Reach, String>> {
        let mut build = self.rebuilder.start(probed)?;
        let mut reach = Reach::default();
        if let Rebuilt::Changed(objects) = build.objects(&self.rebuilder, self.program)? {
            for object in objects.values() {
                reach.compiled.extend(compiled_probes(object, references)?);
            }
        }
        let program = match build.program(&self.rebuilder, self.program)? {
            Rebuilt::Changed(program) => program,
            Rebuilt::SameCode => self.program.clone(),
            Rebuilt::Refused(words) => {
                let error = words.lines().find(|line| line.contains("rror")).unwrap_or(&words);
                return Ok(Err(format!("its code does not build with probes: {}", text::one_line(error, 160))));
            }
        };
        let map = ProbeMap::read(&program.elf)?;
        reach.linked = map.probes().collect();

        let mut executor = Executor::start(environment, &program);
        let mut indices: HashMap<BTreeSet<usize>, usize> = HashMap::new();
        for batch in self.runs.chunks(BATCH_RUNS) {
            let results = executor.results(&Vec::from_iter(batch.iter().map(|run| &run.ready)));
            // A build with probes may round in another way, and still takes the same path.
            let has_ended =
                results.len() == batch.len() && results.iter().all(|result| result.key_of_results.is_some());
            if !has_ended || interrupt::requested() {
                return Ok(Err("its code does not run with probes".to_owned()));
            }
            for result in results {
                let passed = map.passed(&result.observation.unwrap_or_default().blocks);
                let index = *indices.entry(passed).or_insert_with_key(|passed| {
                    reach.sets.push(passed.clone());
                    reach.sets.len() - 1
                });
                reach.set_of_run.push(index);
            }
        }
        Ok(Ok(reach))
    }

    /// Whether the program holds the code behind `guard`, which lies in `file`.
    pub fn links(&self, file: &SourceFile, guard: &Guard) -> bool {
        let is_linked = |reach: &Reach| guard.is_at_file_scope || !reach.linked.is_disjoint(&guard.probes);
        self.files.contains(&file.path) && self.reach.as_ref().is_none_or(is_linked)
    }

    /// Whether one of the program's sources has the code behind `guard`, in a function that may have no test.
    pub fn compiles(&self, guard: &Guard) -> bool {
        self.reach.as_ref().is_some_and(|reach| !reach.compiled.is_disjoint(&guard.probes))
    }

    /// The runs that reach the code behind `guard`, which the program must hold.
    pub fn runs_reaching(&self, guard: &Guard) -> Vec<&PassedRun<'b>> {
        if guard.is_at_file_scope { self.runs.iter().collect() } else { self.runs_passing(&guard.probes) }
    }

    /// The runs that pass one of `probes`.
    pub fn runs_passing(&self, probes: &BTreeSet<usize>) -> Vec<&PassedRun<'b>> {
        let Some(reach) = &self.reach else { return self.runs.iter().collect() };
        let passes: Vec<bool> = reach.sets.iter().map(|set| !set.is_disjoint(probes)).collect();
        self.runs.iter().zip(&reach.set_of_run).filter(|(_, set)| passes[**set]).map(|(run, _)| run).collect()
    }
}
