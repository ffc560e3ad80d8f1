//! The executor keeps one program alive, and turns prepared cases into judged results.

use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::repeats::{self, JudgedRun};
use super::sessions::Sessions;
use super::{CaseResult, Environment, Evidence, ReadyCase};
use crate::base::{Finding, interrupt};
use crate::build::Program;
use crate::platform::{Flow, Job, Symbolizer};
use crate::programs::BuiltKernel;
use crate::reference::{Prepared, References};
use crate::sanitize;

/// One thread's way to run cases. It keeps the target and the references' processes alive between calls.
///
/// A driver calls [`Self::expect`] for some cases of a kernel, and then [`Self::run`] with what that gives. Several
/// kernels can share a program, and then an executor too.
pub struct Executor<'a> {
    environment: &'a Environment<'a>,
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
            references: References::new(environment.platforms, environment.python, environment.options.timeout),
            sessions: Sessions::start(environment.platform, program),
        }
    }

    /// Whether this executor has the program of `kernel`.
    pub fn can_run(&self, kernel: &BuiltKernel) -> bool {
        kernel.program.key == self.program.key
    }

    /// Asks the kernel's references what each case should give. An error is the reference's fault.
    ///
    /// There is one result for each case, or fewer after an interrupt.
    pub fn expect<'k>(&mut self, kernel: &'k BuiltKernel, cases: Vec<Prepared>) -> Vec<Result<ReadyCase<'k>, Finding>> {
        assert!(self.can_run(kernel), "{} is linked into another program", kernel.test.name());
        let own_platform = &self.environment.platform.config.name;
        if kernel.references.oracles.iter().any(|(oracle, _)| oracle.platform.name == *own_platform) {
            self.sessions.release_board();
        }
        let criteria = self.references.expect(&kernel.test, &kernel.references, &cases);
        let ready =
            cases.into_iter().zip(criteria).map(|(case, criteria)| Ok(ReadyCase { kernel, case, criteria: criteria? }));
        ready.collect()
    }

    /// Runs and judges the cases. It calls `each` with their indices and results in order, until `each` breaks or the
    /// run is interrupted.
    pub fn run(&mut self, cases: &[ReadyCase<'_>], mut each: impl FnMut(usize, CaseResult) -> ControlFlow<()>) {
        let environment = self.environment;
        let root = environment.platform.root;
        let symbols = LazyCell::new(|| Symbolizer::new(&self.program.elf, None, root));
        let mut settle = |index: usize, evidence: Evidence| {
            let ReadyCase { kernel, case, .. } = &cases[index];
            each(index, environment.verdicts.settle_kernel(&kernel.test, case, evidence))
        };

        // Some sanitizers run each case again, and then its verdict must wait for those runs.
        let has_repeats = repeats::are_needed(&environment.options.sanitizers);
        let mut waiting = Vec::new();
        let jobs: Vec<Job<'_>> = cases.iter().map(|ready| ready.job(environment)).collect();
        self.sessions.run(&self.program, &jobs, |index, outcome| {
            let ready = &cases[index];
            let mut evidence = ready.evidence(&outcome);
            for note in &outcome.notes {
                let arch = ready.kernel.test.device.arch;
                evidence.sanitizer_findings.push(sanitize::describe(note, &ready.case.spec, arch, &symbols, root));
            }
            let flow = if evidence.shows_damage() { Flow::Reboot } else { Flow::Continue };
            if has_repeats {
                waiting.push(JudgedRun { ready, end: outcome.end.ok(), evidence });
            } else if settle(index, evidence).is_break() {
                return Flow::Stop;
            }
            flow
        });

        repeats::run_all(environment, &mut self.sessions, &mut waiting);
        for (index, run) in waiting.into_iter().enumerate() {
            // An interrupt may have cut off the very run that would have failed the case.
            if interrupt::requested() || settle(index, run.evidence).is_break() {
                break;
            }
        }
    }

    /// Takes cases through [`Self::expect`] and [`Self::run`]. A case whose reference fails is left out.
    pub fn run_all<'k>(&mut self, kernel: &'k BuiltKernel, cases: Vec<Prepared>) -> Vec<(ReadyCase<'k>, CaseResult)> {
        let ready: Vec<ReadyCase<'k>> = self.expect(kernel, cases).into_iter().filter_map(Result::ok).collect();
        let mut results = Vec::new();
        self.run(&ready, |_, result| {
            results.push(result);
            ControlFlow::Continue(())
        });
        ready.into_iter().zip(results).collect()
    }
}
