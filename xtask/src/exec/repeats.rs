//! The further runs that the sanitizers `value` and `race` need, and that coverage needs beside a sanitizer.
//!
//! Each repeats the cases that came to an end, with something changed, through the sessions of the executor that
//! judged them. What a repeat shows is added to the case's evidence. No verdict is made here.

use std::collections::HashMap;
use std::sync::Arc;

use super::sessions::{Sessions, Watched};
use super::{Environment, Evidence, ReadyCase};
use crate::base::{Finding, FindingKind, Key};
use crate::build::{Flavor, Instrument, Program};
use crate::platform::{EndState, Flow, Foreseen, Job, Note, Outcome, Subjects, Symbolizer, illegal_writes};
use crate::sanitize::{self, SanitizerFinding};
use crate::stimulus::StartState;

/// Flipping these bits of an output's bytes turns zeros into neither NaN nor a small number.
const OTHER_OUTPUT_BITS: u8 = 0x4b;
const OUTPUTS: &str = "what an output or scratch array held before the call";
const UNWRITTEN_MEMORY: &str = "uninitialised stack, L1 or heap";

/// A case after its judged run.
pub struct JudgedRun<'r> {
    pub ready: &'r ReadyCase<'r>,
    /// The end state is absent after a fault, and then no sanitizer repeats the case.
    pub end: Option<EndState>,
    pub evidence: Evidence,
}

/// One further run of one case.
struct Repeat<'j> {
    /// The case's index among the judged runs.
    index: usize,
    watched: Watched<'j>,
    job: Job<'j>,
}

impl<'j> Repeat<'j> {
    fn unwatched(index: usize, program: &'j Arc<Program>, job: Job<'j>) -> Self {
        Self { index, watched: Watched { program, subjects: Subjects::NONE }, job }
    }
}

pub fn are_needed(environment: &Environment<'_>) -> bool {
    let sanitizers = &environment.options.sanitizers;
    sanitizers.has(FindingKind::Value) || sanitizers.has(FindingKind::Race) || needs_plain_run(environment)
}

/// Coverage is that of the code without sanitizers.
fn needs_plain_run(environment: &Environment<'_>) -> bool {
    environment.coverage.is_some() && environment.options.sanitizers.is_on()
}

pub fn run_all(environment: &Environment<'_>, sessions: &mut Sessions<'_>, runs: &mut [JudgedRun<'_>]) {
    let sanitizers = &environment.options.sanitizers;
    let mut repeater = Repeater { environment, sessions, runs, symbols: HashMap::new() };
    if needs_plain_run(environment) {
        repeater.measure_coverage();
    }
    let mut unsettled: Vec<usize> =
        (0..repeater.runs.len()).filter(|&index| repeater.runs[index].end.is_some()).collect();
    if sanitizers.has(FindingKind::Value) {
        let starts: Vec<StartState> = repeater.runs.iter().map(JudgedRun::start_with_other_outputs).collect();
        unsettled = repeater.with_all_changed(&unsettled, &starts);
        repeater.with_other_outputs(&unsettled, &starts);
        repeater.with_other_fill(&unsettled);
    }
    if sanitizers.has(FindingKind::Race) {
        repeater.look_for_races(&unsettled);
    }
}

/// Each method takes the indices of the runs that it repeats. `starts` has a start state for each of all the runs.
struct Repeater<'a, 's, 'r> {
    environment: &'a Environment<'a>,
    sessions: &'a mut Sessions<'s>,
    runs: &'a mut [JudgedRun<'r>],
    /// A program's symbols are read for its first finding.
    symbols: HashMap<Key, Symbolizer<'a>>,
}

impl<'a, 'r> Repeater<'a, '_, 'r> {
    /// A case that hangs would only hang again.
    fn measure_coverage(&mut self) {
        let mut repeats = Vec::new();
        for (index, JudgedRun { ready, evidence, .. }) in self.runs.iter().enumerate() {
            if evidence.findings.iter().all(|finding| finding.kind != FindingKind::Timeout) {
                let watched = Watched { program: ready.kernel.plain_program(), subjects: Subjects::BLOCKS };
                repeats.push(Repeat { index, watched, job: ready.job(self.environment) });
            }
        }
        self.run(repeats);
    }

    /// Makes the changes of all the other repeats in one run, which is all that a right kernel needs. Gives the runs
    /// whose results differ, and for which the other repeats must find out why.
    fn with_all_changed(&mut self, indices: &[usize], starts: &[StartState]) -> Vec<usize> {
        let mut repeats = Vec::new();
        for &index in indices {
            let ready = self.runs[index].ready;
            let program = self.race_program(ready).unwrap_or(zeroed_program(ready));
            repeats.push(Repeat::unwatched(index, program, Job { fill: 0, ..self.job_from(ready, &starts[index]) }));
        }
        let mut differing = Vec::new();
        for (index, outcome) in self.run(repeats) {
            if self.runs[index].dependence(&starts[index], &outcome, OUTPUTS).is_some() {
                differing.push(index);
            } else {
                self.add_value_finding(index, self.runs[index].non_finite());
                self.add_races(index, &outcome.notes);
            }
        }
        differing
    }

    /// A result must not depend on what its output held before the call.
    fn with_other_outputs(&mut self, indices: &[usize], starts: &[StartState]) {
        let mut repeats = Vec::new();
        for &index in indices {
            let ready = self.runs[index].ready;
            let watched = Watched::judged(self.environment, &ready.kernel.program);
            repeats.push(Repeat { index, watched, job: self.job_from(ready, &starts[index]) });
        }
        for (index, outcome) in self.run(repeats) {
            let run = &self.runs[index];
            self.add_value_finding(
                index,
                run.dependence(&starts[index], &outcome, OUTPUTS).or_else(|| run.non_finite()),
            );
        }
    }

    /// A result must not depend on memory that nobody has written.
    fn with_other_fill(&mut self, indices: &[usize]) {
        let mut repeats = Vec::new();
        for &index in indices {
            let ready = self.runs[index].ready;
            repeats.push(Repeat::unwatched(
                index,
                zeroed_program(ready),
                Job { fill: 0, ..ready.job(self.environment) },
            ));
        }
        for (index, outcome) in self.run(repeats) {
            let run = &self.runs[index];
            self.add_value_finding(index, run.dependence(&run.ready.case.start, &outcome, UNWRITTEN_MEMORY));
        }
    }

    fn look_for_races(&mut self, indices: &[usize]) {
        let mut repeats = Vec::new();
        for &index in indices {
            let ready = self.runs[index].ready;
            if let Some(program) = self.race_program(ready) {
                repeats.push(Repeat::unwatched(index, program, ready.job(self.environment)));
            }
        }
        for (index, outcome) in self.run(repeats) {
            self.add_races(index, &outcome.notes);
            if let Err(fault) = outcome.end {
                let message = format!("in the build that looks for races: {}", fault.message);
                self.runs[index].add_finding_of_function(Finding { kind: FindingKind::Race, message, ..fault });
            }
        }
    }

    /// Only a kernel that starts a team has the flavor that looks for races.
    fn race_program(&self, ready: &ReadyCase<'r>) -> Option<&'r Arc<Program>> {
        ready.kernel.flavors.get(&Flavor::instrumented(Instrument::for_races(&self.environment.options.sanitizers)))
    }

    /// The job of the judged run, with another start state.
    fn job_from<'j>(&self, ready: &'j ReadyCase<'j>, start: &'j StartState) -> Job<'j> {
        let foreseen = Foreseen::all(ready.expectation().foreseen(start));
        Job { start, foreseen, ..ready.job(self.environment) }
    }

    /// A dependence has no line of its own, so it is placed where the function starts.
    fn add_value_finding(&mut self, index: usize, finding: Option<Finding>) {
        let Some(mut finding) = finding else { return };
        if finding.source.is_none() {
            let kernel = self.runs[index].ready.kernel;
            finding.source = self.symbols_of(&kernel.program).definition(&kernel.test.variant.function);
        }
        self.runs[index].add_finding_of_function(finding);
    }

    fn add_races(&mut self, index: usize, notes: &[Note]) {
        let ReadyCase { kernel, case, .. } = self.runs[index].ready;
        let Some(program) = self.race_program(self.runs[index].ready) else { return };
        let root = self.environment.platform.root;
        for note in notes {
            let finding = sanitize::describe(note, &case.spec, kernel.test.device.arch, self.symbols_of(program), root);
            self.runs[index].evidence.sanitizer_findings.push(finding);
        }
    }

    fn symbols_of(&mut self, program: &'a Program) -> &Symbolizer<'a> {
        let root = self.environment.platform.root;
        self.symbols.entry(program.key).or_insert_with(|| Symbolizer::new(&program.elf, None, root))
    }

    /// Gives the outcomes with the indices of their runs.
    fn run(&mut self, repeats: Vec<Repeat<'_>>) -> Vec<(usize, Outcome)> {
        let mut outcomes = Vec::new();
        let mut repeats = repeats.into_iter().peekable();
        while let Some(watched) = repeats.peek().map(|repeat| repeat.watched) {
            let of_program = std::iter::from_fn(|| repeats.next_if(|repeat| repeat.watched.key() == watched.key()));
            let (indices, jobs): (Vec<usize>, Vec<Job<'_>>) =
                of_program.map(|repeat| (repeat.index, repeat.job)).unzip();
            self.sessions.run(watched, &jobs, |position, outcome| {
                let index = indices[position];
                let is_damaged = self.runs[index].may_have_damaged_target(jobs[position].start, &outcome);
                outcomes.push((index, outcome));
                if is_damaged { Flow::Reboot } else { Flow::Continue }
            });
        }
        outcomes
    }
}

fn zeroed_program<'k>(ready: &ReadyCase<'k>) -> &'k Arc<Program> {
    &ready.kernel.flavors[&Flavor::instrumented(Instrument::ZEROED)]
}

impl JudgedRun<'_> {
    fn start_with_other_outputs(&self) -> StartState {
        let mut start = self.ready.case.start.clone();
        start.change_outputs(&self.ready.case.spec, |byte| byte ^ OTHER_OUTPUT_BITS);
        start
    }

    /// Says how a repeat that began with `start` differs from the judged run. `cause` names what was changed for it.
    fn dependence(&self, start: &StartState, repeated: &Outcome, cause: &str) -> Option<Finding> {
        let case = &self.ready.case;
        match &repeated.end {
            Ok(end) => sanitize::dependences(&case.spec, [(&case.start, self.end.as_ref()?), (start, end)], cause),
            Err(fault) => {
                let message = format!("what happens depends on {cause}: {}", fault.message);
                Some(Finding { kind: FindingKind::Value, message, ..fault.clone() })
            }
        }
    }

    fn non_finite(&self) -> Option<Finding> {
        sanitize::non_finite(&self.ready.case, self.end.as_ref()?)
    }

    /// Whether a repeat that began with `start` may have written where the next case would notice.
    fn may_have_damaged_target(&self, start: &StartState, repeated: &Outcome) -> bool {
        let breaks_guard = |end: &EndState| {
            illegal_writes(&self.ready.case.spec, start, end).iter().any(|finding| finding.kind == FindingKind::Guard)
        };
        repeated.end.as_ref().is_ok_and(breaks_guard)
            || self.evidence.sanitizer_findings.iter().any(|one| one.is_damaging)
    }

    /// Adds a finding that is about the function as a whole, and so is suppressed by that function's name.
    fn add_finding_of_function(&mut self, finding: Finding) {
        let functions = vec![self.ready.kernel.test.variant.function.clone()];
        self.evidence.sanitizer_findings.push(SanitizerFinding {
            finding,
            functions,
            operation: None,
            is_damaging: false,
        });
    }
}
