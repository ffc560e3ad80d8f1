//! The further runs that the sanitizers `value` and `race` need.
//!
//! Each repeats the cases that came to an end, with one thing changed, through the sessions of the executor that
//! judged them. What a repeat shows is added to the case's evidence. No verdict is made here.

use std::cell::LazyCell;
use std::sync::Arc;

use super::sessions::Sessions;
use super::{Environment, Evidence, ReadyCase};
use crate::base::{Finding, FindingKind};
use crate::build::{Flavor, Instrument, Program};
use crate::config::Sanitizers;
use crate::platform::{EndState, Flow, Foreseen, Job, Outcome, Symbolizer, illegal_writes};
use crate::sanitize::{self, SanitizerFinding};
use crate::stimulus::StartState;

/// Flipping these bits of an output's bytes turns zeros into neither NaN nor a small number.
const OTHER_OUTPUT_BITS: u8 = 0x4b;

/// A case after its judged run.
pub struct JudgedRun<'r> {
    pub ready: &'r ReadyCase<'r>,
    /// The end state is absent after a fault, and then the case is not repeated.
    pub end: Option<EndState>,
    pub evidence: Evidence,
}

/// One further run of one case.
struct Repeat<'j> {
    /// The case's index among the judged runs.
    index: usize,
    program: &'j Arc<Program>,
    job: Job<'j>,
}

pub fn are_needed(sanitizers: &Sanitizers) -> bool {
    sanitizers.has(FindingKind::Value) || sanitizers.has(FindingKind::Race)
}

pub fn run_all(environment: &Environment<'_>, sessions: &mut Sessions<'_>, runs: &mut [JudgedRun<'_>]) {
    let sanitizers = &environment.options.sanitizers;
    if sanitizers.has(FindingKind::Value) {
        let mut findings = with_other_outputs(environment, sessions, runs);
        findings.extend(with_other_fill(environment, sessions, runs));
        add_value_findings(environment, runs, findings);
    }
    if sanitizers.has(FindingKind::Race) {
        look_for_races(environment, sessions, runs);
    }
}

/// A result must not depend on what its output held before the call. Gives findings with the indices of their runs.
fn with_other_outputs(
    environment: &Environment<'_>,
    sessions: &mut Sessions<'_>,
    runs: &[JudgedRun<'_>],
) -> Vec<(usize, Finding)> {
    let other_start = |run: &JudgedRun<'_>| {
        let mut start = run.ready.case.start.clone();
        start.change_outputs(&run.ready.case.spec, |byte| byte ^ OTHER_OUTPUT_BITS);
        start
    };
    let starts: Vec<StartState> = runs.iter().map(other_start).collect();
    let mut repeats = Vec::new();
    for (index, (JudgedRun { ready, .. }, start)) in runs.iter().zip(&starts).enumerate() {
        let foreseen = Foreseen::all(ready.expectation().foreseen(start));
        let job = Job { start, foreseen, ..ready.job(environment) };
        repeats.push(Repeat { index, program: &ready.kernel.program, job });
    }
    let mut findings = Vec::new();
    for (index, outcome) in run_repeats(sessions, runs, repeats) {
        let run = &runs[index];
        let cause = "what an output or scratch array held before the call";
        let non_finite = || sanitize::non_finite(&run.ready.case, run.end.as_ref()?);
        if let Some(finding) = dependence(run, &starts[index], outcome, cause).or_else(non_finite) {
            findings.push((index, finding));
        }
    }
    findings
}

/// A result must not depend on memory that nobody has written. Gives findings with the indices of their runs.
fn with_other_fill(
    environment: &Environment<'_>,
    sessions: &mut Sessions<'_>,
    runs: &[JudgedRun<'_>],
) -> Vec<(usize, Finding)> {
    let mut repeats = in_flavor(environment, runs, Instrument::ZEROED);
    for repeat in &mut repeats {
        repeat.job.fill = 0;
    }
    let mut findings = Vec::new();
    for (index, outcome) in run_repeats(sessions, runs, repeats) {
        let run = &runs[index];
        if let Some(finding) = dependence(run, &run.ready.case.start, outcome, "uninitialised stack, L1 or heap") {
            findings.push((index, finding));
        }
    }
    findings
}

/// Says how a repeat that began with `start` differs from the judged run. `cause` names what was changed for it.
fn dependence(run: &JudgedRun<'_>, start: &StartState, repeated: Outcome, cause: &str) -> Option<Finding> {
    let case = &run.ready.case;
    match repeated.end {
        Ok(end) => sanitize::dependences(&case.spec, [(&case.start, run.end.as_ref()?), (start, &end)], cause),
        Err(fault) => {
            let message = format!("what happens depends on {cause}: {}", fault.message);
            Some(Finding { kind: FindingKind::Value, message, ..fault })
        }
    }
}

/// A dependence has no line of its own, so it is placed where the function starts.
fn add_value_findings(environment: &Environment<'_>, runs: &mut [JudgedRun<'_>], findings: Vec<(usize, Finding)>) {
    let Some(first) = runs.first() else { return };
    let program = &first.ready.kernel.program;
    let symbols = LazyCell::new(|| Symbolizer::new(&program.elf, None, environment.platform.root));
    for (index, mut finding) in findings {
        let run = &mut runs[index];
        if finding.source.is_none() {
            finding.source = symbols.definition(&run.ready.kernel.test.variant.function);
        }
        run.add_finding_of_function(finding);
    }
}

/// Only a kernel that starts a team has the flavor that looks for races.
fn look_for_races(environment: &Environment<'_>, sessions: &mut Sessions<'_>, runs: &mut [JudgedRun<'_>]) {
    let root = environment.platform.root;
    let flavor = Flavor::instrumented(Instrument::RACE);
    let repeats = in_flavor(environment, runs, flavor.instrument);
    for (index, outcome) in run_repeats(sessions, runs, repeats) {
        let run = &mut runs[index];
        let ReadyCase { kernel, case, .. } = run.ready;
        let symbols = LazyCell::new(|| Symbolizer::new(&kernel.flavors[&flavor].elf, None, root));
        for note in &outcome.notes {
            let arch = kernel.test.device.arch;
            run.evidence.sanitizer_findings.push(sanitize::describe(note, &case.spec, arch, &symbols, root));
        }
        if let Err(fault) = outcome.end {
            let message = format!("in the build that looks for races: {}", fault.message);
            run.add_finding_of_function(Finding { kind: FindingKind::Race, message, ..fault });
        }
    }
}

/// The same jobs as those of the judged runs, for the kernels that are built with this instrumentation.
fn in_flavor<'r>(environment: &Environment<'_>, runs: &[JudgedRun<'r>], instrument: Instrument) -> Vec<Repeat<'r>> {
    let flavor = Flavor::instrumented(instrument);
    let mut repeats = Vec::new();
    for (index, JudgedRun { ready, .. }) in runs.iter().enumerate() {
        if let Some(program) = ready.kernel.flavors.get(&flavor) {
            repeats.push(Repeat { index, program, job: ready.job(environment) });
        }
    }
    repeats
}

/// Runs the repeats of the cases that came to an end. Gives the outcomes with the indices of their runs.
fn run_repeats(sessions: &mut Sessions<'_>, runs: &[JudgedRun<'_>], repeats: Vec<Repeat<'_>>) -> Vec<(usize, Outcome)> {
    let mut outcomes = Vec::new();
    let mut repeats = repeats.into_iter().filter(|repeat| runs[repeat.index].end.is_some()).peekable();
    while let Some(program) = repeats.peek().map(|repeat| repeat.program) {
        let of_program = std::iter::from_fn(|| repeats.next_if(|repeat| repeat.program.key == program.key));
        let (indices, jobs): (Vec<usize>, Vec<Job<'_>>) = of_program.map(|repeat| (repeat.index, repeat.job)).unzip();
        sessions.run(program, &jobs, |position, outcome| {
            let index = indices[position];
            let is_damaged = runs[index].may_have_damaged_target(jobs[position].start, &outcome);
            outcomes.push((index, outcome));
            if is_damaged { Flow::Reboot } else { Flow::Continue }
        });
    }
    outcomes
}

impl JudgedRun<'_> {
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
