//! The executor keeps one program alive, and turns prepared cases into judged results.

use std::borrow::Borrow;
use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::repeats::{self, JudgedRun};
use super::sessions::{Sessions, Watched};
use super::{CaseResult, Environment, Evidence, ReadyCase, allowance};
use crate::base::{Finding, FindingKind, interrupt};
use crate::build::Program;
use crate::platform::{Flow, Job, Symbolizer};
use crate::programs::BuiltKernel;
use crate::reference::{Criteria, Prepared, References};
use crate::sanitize;

/// One thread's way to run cases. It keeps the target and the references' processes alive between calls.
///
/// A driver calls [`Self::expect`] for some cases of a kernel, and then [`Self::run`] with what that gives. Several
/// kernels can share a program, and then an executor too.
pub struct Executor<'a> {
    pub environment: &'a Environment<'a>,
    program: Arc<Program>,
    sessions: Sessions<'a>,
    references: References<'a>,
}

impl<'a> Executor<'a> {
    /// Boots `program`, which is the [`BuiltKernel::program`] of every kernel that this executor is given.
    pub fn start(environment: &'a Environment<'a>, program: &Arc<Program>) -> Self {
        Self {
            environment,
            program: program.clone(),
            references: References::new(
                environment.platforms,
                environment.python,
                environment.options.reference_timeout,
            ),
            sessions: Sessions::start(environment, Watched::judged(environment, program)),
        }
    }

    /// Whether this executor has the program of `kernel`.
    pub fn can_run(&self, kernel: &BuiltKernel) -> bool {
        kernel.program.key == self.program.key
    }

    /// Asks the kernel's references what each case should give. An error is the reference's fault.
    ///
    /// There is one result for each case, or fewer after an interrupt or a slow batch of corner runs.
    pub fn expect<'k>(&mut self, kernel: &'k BuiltKernel, cases: Vec<Prepared>) -> Vec<Result<ReadyCase<'k>, Finding>> {
        assert!(self.can_run(kernel), "{} is linked into another program", kernel.test.name());
        let criteria = self.ask_references(kernel, &cases);
        let ready =
            cases.into_iter().zip(criteria).map(|(case, criteria)| Ok(ReadyCase { kernel, case, criteria: criteria? }));
        ready.collect()
    }

    fn ask_references(&mut self, kernel: &BuiltKernel, cases: &[Prepared]) -> Vec<Result<Criteria, Finding>> {
        let own_platform = &self.environment.platform.config.name;
        if kernel.references.oracles.iter().any(|(oracle, _)| oracle.platform.name == *own_platform) {
            self.sessions.release_board();
        }
        self.references.expect(&kernel.test, &kernel.references, cases)
    }

    /// Runs and judges the cases. It calls `each` with their indices and results in order, until `each` breaks or the
    /// run is interrupted.
    ///
    /// A corner run that hangs or costs a boot is the last one to run, since the next ones are likely to do the same.
    pub fn run<'k>(
        &mut self,
        cases: &[impl Borrow<ReadyCase<'k>>],
        mut each: impl FnMut(usize, CaseResult) -> ControlFlow<()>,
    ) {
        self.run_borrowed(&Vec::from_iter(cases.iter().map(Borrow::borrow)), &mut each);
    }

    fn run_borrowed(&mut self, cases: &[&ReadyCase<'_>], each: &mut dyn FnMut(usize, CaseResult) -> ControlFlow<()>) {
        let environment = self.environment;
        let root = environment.platform.root;
        let program = self.program.clone();
        let symbols = LazyCell::new(|| Symbolizer::new(&program.elf, None, root));
        let mut settle = |index: usize, mut evidence: Evidence| {
            let ReadyCase { kernel, case, .. } = cases[index];
            for finding in evidence.findings.iter_mut().filter(|finding| finding.kind == FindingKind::RoundingMode) {
                finding.source = symbols.definition(&kernel.test.variant.function);
            }
            each(index, environment.verdicts.settle_kernel(&kernel.test, case, evidence))
        };

        // A verdict must wait if a sanitizer runs the case again, or if an allowance may ask the reference again.
        let has_repeats = repeats::are_needed(environment);
        let must_wait = has_repeats || cases.iter().any(|ready| ready.case.is_made_up());
        let mut waiting = Vec::new();
        let jobs: Vec<Job<'_>> = cases.iter().map(|ready| ready.job(environment)).collect();
        self.sessions.run(Watched::judged(environment, &program), &jobs, |index, outcome| {
            let ready = cases[index];
            let mut evidence = ready.evidence(environment, &outcome);
            for note in &outcome.notes {
                let arch = ready.kernel.test.device.arch;
                evidence.sanitizer_findings.push(sanitize::describe(note, &ready.case.spec, arch, &symbols, root));
            }
            if !outcome.observation.accesses.is_empty() {
                let accesses = &outcome.observation.accesses;
                sanitize::add_observed(&mut evidence.sanitizer_findings, accesses, &ready.case.spec, &symbols);
            }
            if environment.options.keys_results {
                evidence.key_of_results = outcome.end.as_ref().ok().map(|end| ready.key_of_results(end));
            }
            if let (Some(strengths), Ok(end)) = (environment.strengths, &outcome.end) {
                strengths.add_run(ready.kernel, &ready.case, end, &outcome.observation.blocks);
            }
            evidence.observation = outcome.observation;
            let flow = match (outcome.end.is_err() || evidence.shows_damage(), ready.case.is_corner()) {
                (true, true) => Flow::Stop,
                (true, false) => Flow::Reboot,
                (false, _) => Flow::Continue,
            };
            if must_wait {
                waiting.push(JudgedRun { ready, end: outcome.end.ok(), evidence });
            } else if settle(index, evidence).is_break() {
                return Flow::Stop;
            }
            flow
        });

        repeats::run_all(environment, &mut self.sessions, &mut waiting);
        for (index, mut run) in waiting.into_iter().enumerate() {
            let kernel = run.ready.kernel;
            allowance::apply(&mut run, &mut |disturbed| self.ask_references(kernel, disturbed));
            // An interrupt may have cut off the very run that would have failed the case.
            if interrupt::requested() || settle(index, run.evidence).is_break() {
                break;
            }
        }
    }

    /// Takes cases through [`Self::expect`] and [`Self::run`]. A case whose reference fails is left out.
    pub fn run_all<'k>(&mut self, kernel: &'k BuiltKernel, cases: Vec<Prepared>) -> Vec<(ReadyCase<'k>, CaseResult)> {
        let ready: Vec<ReadyCase<'k>> = self.expect(kernel, cases).into_iter().filter_map(Result::ok).collect();
        let results = self.results(&ready);
        ready.into_iter().zip(results).collect()
    }

    /// The results that [`Self::run`] gives, in order. Like that method, this one may end early.
    pub fn results<'k>(&mut self, cases: &[impl Borrow<ReadyCase<'k>>]) -> Vec<CaseResult> {
        let mut results = Vec::new();
        self.run(cases, |_, result| {
            results.push(result);
            ControlFlow::Continue(())
        });
        results
    }
}
