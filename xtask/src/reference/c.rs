//! Expected results from a C function, which runs on the host through the same harness as the kernel.
//!
//! No tolerance applies to an element of an output that the reference leaves alone. But an element that ends as it
//! started may have been written all the same, so a case with such elements runs again with other starting values.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Expectation, Expected, Prepared, Subject};
use crate::base::{Finding, FindingKind, Key};
use crate::build::Program;
use crate::codegen::StubId;
use crate::plan::TestInfo;
use crate::platform::{EndState, Flow, Foreseen, Job, JobExtras, Outcome, Platform, Session, illegal_writes};
use crate::spec::{ArrayRole, CaseSpec, Data, Reference, Signature};
use crate::stimulus::StartState;

/// Runs C references, for one worker.
pub struct CReferences<'a> {
    host: &'a Platform<'a>,
    timeout: Duration,
    /// The live sessions, by the program's key.
    sessions: HashMap<Key, Session<'a>>,
}

/// One run of the reference.
#[derive(Clone, Copy)]
struct Run<'a> {
    spec: &'a CaseSpec,
    start: &'a StartState,
    is_corner: bool,
}

impl<'a> CReferences<'a> {
    pub fn new(host: &'a Platform<'a>, timeout: Duration) -> Self {
        Self { host, timeout, sessions: HashMap::new() }
    }

    /// Gives one result for each case that has a C reference, or fewer after an interrupt or a slow batch of corner runs.
    pub fn expect(
        &mut self,
        test: &TestInfo,
        program: &Arc<Program>,
        cases: &[Prepared],
    ) -> Vec<Result<Expectation, Finding>> {
        let cases: Vec<_> = cases.iter().filter(|case| matches!(case.spec.reference, Reference::C { .. })).collect();
        let runs: Vec<_> = cases.iter().copied().map(Run::of).collect();
        let started = Instant::now();
        let timeout = self.timeout;
        let mut expectations = self.run(test, program, &runs, |index| cases[index].ends_its_batch(started, timeout));

        let mut doubtful = Vec::new();
        for (index, expectation) in expectations.iter().enumerate() {
            if expectation.as_ref().is_ok_and(has_unwritten) {
                doubtful.push((index, with_outputs_inverted(cases[index])));
            }
        }
        let runs: Vec<_> = doubtful.iter().map(|(index, start)| Run { start, ..Run::of(cases[*index]) }).collect();
        for ((index, _), second) in doubtful.iter().zip(self.run(test, program, &runs, |_| false)) {
            match (&mut expectations[*index], second) {
                (Ok(first), Ok(second)) => confirm_unwritten(first, &second),
                (first, Err(finding)) => *first = Err(finding),
                (Err(_), Ok(_)) => {}
            }
        }
        expectations
    }

    /// `is_last` says, after the run with some index, whether to leave the later runs.
    fn run(
        &mut self,
        test: &TestInfo,
        program: &Arc<Program>,
        runs: &[Run<'_>],
        is_last: impl Fn(usize) -> bool,
    ) -> Vec<Result<Expectation, Finding>> {
        let jobs: Vec<Job<'_>> = runs.iter().filter_map(|run| run.job(test, self.timeout)).collect();
        let session = self.sessions.entry(program.key).or_insert_with(|| self.host.session(program.clone()));
        let mut expectations = Vec::new();
        session.run(&jobs, |index, Outcome { end, output, .. }| {
            let run = runs[index];
            let expectation = end.and_then(|end| run.read_results(&end));
            let flow = if expectation.is_ok() { Flow::Continue } else { Flow::Reboot };
            expectations.push(expectation.map_err(|finding| blame(run.spec, finding, &output)));
            if is_last(index) { Flow::Stop } else { flow }
        });
        expectations
    }
}

impl<'a> Run<'a> {
    fn of(case: &'a Prepared) -> Self {
        Self { spec: &case.spec, start: &case.start, is_corner: case.is_made_up() }
    }

    fn job(self, test: &'a TestInfo, timeout: Duration) -> Option<Job<'a>> {
        let signature = Signature::of_reference(self.spec)?;
        let foreseen = Expectation::without_results(self.spec).foreseen(self.start);
        Some(Job {
            device: &test.device,
            vlen: None,
            stub: StubId::of(&test.testset.id, &signature),
            start: self.start,
            foreseen: Foreseen::all(foreseen),
            has_setup: signature.has_setup(),
            timeout,
            is_inline: false,
            fill: Job::FILL,
            poison: self.spec.poison,
            is_sanitized: false,
            inputs: Vec::new(),
            is_spread: false,
            is_counted: false,
            extras: JobExtras::default(),
        })
    }

    fn read_results(self, end: &EndState) -> Result<Expectation, Finding> {
        if let Some(illegal_write) = illegal_writes(self.spec, self.start, end).into_iter().next() {
            return Err(illegal_write);
        }
        let mut expectation = Expectation::of_end_state(self.spec, self.start, end);
        if expectation.results().any(|expected| self.is_tolerant_output(expected)) {
            self.mark_unwritten(&mut expectation);
        }
        Ok(expectation)
    }

    /// Only for an output with a tolerance does it matter which elements the reference has written.
    fn is_tolerant_output(self, expected: &Expected) -> bool {
        let Subject::Arg(arg) = expected.subject else { return false };
        let Some(array) = self.spec.args[arg].array() else { return false };
        // A function may add to the values that the testset has given an output, and at a corner it often adds nothing.
        let may_be_added_to = self.is_corner && !matches!(array.data, Data::Pattern);
        array.role == ArrayRole::Output && !expected.tolerance.is_exact() && !may_be_added_to
    }

    /// Marks as unwritten each element that still has the value that was last loaded there.
    fn mark_unwritten(self, expectation: &mut Expectation) {
        let mut loaded_blocks = Vec::new();
        for (call, results) in expectation.calls.iter_mut().enumerate() {
            loaded_blocks = self.start.before(call, &loaded_blocks);
            for expected in results.iter_mut().filter(|expected| self.is_tolerant_output(expected)) {
                let size = expected.element.bytes();
                let loaded = expected.subject.bytes(self.start, expected.element, &loaded_blocks, &[0; 8]);
                let pairs = loaded.chunks(size).zip(expected.nominal.chunks(size));
                let is_same: Vec<bool> = pairs.map(|(before, after)| before == after).collect();
                if is_same.contains(&true) {
                    expected.unwritten = is_same;
                }
            }
        }
    }
}

fn has_unwritten(expectation: &Expectation) -> bool {
    expectation.results().any(|expected| !expected.unwritten.is_empty())
}

fn with_outputs_inverted(case: &Prepared) -> StartState {
    let mut start = case.start.clone();
    start.change_outputs(&case.spec, |byte| !byte);
    start
}

/// An element is unwritten only if it kept its starting value in both runs, and those two values differ.
fn confirm_unwritten(first_run: &mut Expectation, second_run: &Expectation) {
    for (first, second) in first_run.calls.iter_mut().flatten().zip(second_run.results()) {
        for index in 0..first.unwritten.len() {
            let is_inverted = first.nominal_at(index) != second.nominal_at(index);
            first.unwritten[index] &= second.is_unwritten(index) && is_inverted;
        }
    }
}

/// Makes a finding say that the reference is at fault, and not the kernel. `output` is what the reference printed.
fn blame(spec: &CaseSpec, finding: Finding, output: &str) -> Finding {
    let Reference::C { function, at, .. } = &spec.reference else { return finding };
    let message = format!("the reference {function} is at fault: {}", finding.message);
    let detail = finding.detail.clone().unwrap_or_default() + output;
    let source = finding.source.clone().or(Some(at.into()));
    Finding { kind: FindingKind::Reference, message, source, ..finding }.with_detail(&detail)
}
