//! Expected results from a C function, run on the host through the same harness as the kernel.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Expectation, Expected, Prepared, Subject};
use crate::base::{Finding, FindingKind, Key};
use crate::build::Program;
use crate::codegen::StubId;
use crate::plan::TestInfo;
use crate::platform::{EndState, Foreseen, Job, Outcome, Platform, Session, illegal_writes};
use crate::spec::{ArrayRole, CaseSpec, Reference, Signature};
use crate::stimulus::StartState;

pub struct HostReferences<'a> {
    host: &'a Platform<'a>,
    timeout: Duration,
    sessions: HashMap<Key, Session<'a>>,
}

impl<'a> HostReferences<'a> {
    pub fn new(host: &'a Platform<'a>, timeout: Duration) -> Self {
        Self { host, timeout, sessions: HashMap::new() }
    }

    pub fn expect(
        &mut self,
        test: &TestInfo,
        program: &Arc<Program>,
        cases: &[Prepared],
    ) -> Vec<Result<Expectation, Finding>> {
        let starts: Vec<_> = cases.iter().map(|case| (&case.spec, &case.start)).collect();
        let ends = self.run(test, program, &starts);
        let read = |(case, end): (&Prepared, Result<EndState, Finding>)| {
            end.map(|end| read_results(&case.spec, &case.start, &end))
        };
        let mut expectations: Vec<_> = cases.iter().zip(ends).map(read).collect();

        // An element that ends as it started may have been written all the same. Starting it otherwise tells.
        let doubtful: Vec<(usize, StartState)> = (expectations.iter().zip(cases).enumerate())
            .filter(|(_, (expectation, _))| {
                expectation.iter().flat_map(|all| all.calls.iter().flatten()).any(|one| !one.unwritten.is_empty())
            })
            .map(|(index, (_, case))| (index, complemented(case)))
            .collect();
        let starts: Vec<_> = doubtful.iter().map(|(index, start)| (&cases[*index].spec, start)).collect();
        for ((index, start), end) in doubtful.iter().zip(self.run(test, program, &starts)) {
            match (&mut expectations[*index], end) {
                (Ok(first), Ok(end)) => {
                    let second = read_results(&cases[*index].spec, start, &end);
                    for (first, second) in first.calls.iter_mut().flatten().zip(second.calls.iter().flatten()) {
                        let is_flipped =
                            |at| first.element.load(&first.nominal, at) != second.element.load(&second.nominal, at);
                        first.unwritten = (0..first.unwritten.len())
                            .map(|at| first.unwritten[at] && second.is_unwritten(at) && is_flipped(at))
                            .collect();
                    }
                }
                (slot, Err(finding)) => *slot = Err(finding),
                (Err(_), Ok(_)) => {}
            }
        }
        expectations
    }

    fn run(
        &mut self,
        test: &TestInfo,
        program: &Arc<Program>,
        cases: &[(&CaseSpec, &StartState)],
    ) -> Vec<Result<EndState, Finding>> {
        let job = |&(spec, start): &(&CaseSpec, &'_ StartState)| {
            let signature = Signature::of_reference(spec)?;
            let foreseen = Expectation { calls: vec![Vec::new(); spec.calls as usize] }.foreseen(start);
            Some((StubId::of(&test.testset.id, &signature), Foreseen::all(foreseen), signature.has_setup()))
        };
        let jobs: Vec<Job<'_>> = (cases.iter().filter_map(|case| Some((job(case)?, case.1))))
            .map(|((stub, foreseen, has_setup), start)| Job {
                device: &test.device,
                stub,
                start,
                foreseen,
                has_setup,
                timeout: self.timeout,
                is_inline: false,
                fill: Job::FILL,
                is_sanitized: false,
            })
            .collect();
        let session = self.sessions.entry(program.key).or_insert_with(|| self.host.session(program.clone()));
        let first_illegal_write =
            |index: usize, end: &EndState| illegal_writes(cases[index].0, cases[index].1, end).into_iter().next();
        let mut ends = Vec::new();
        session.run(&jobs, |index, Outcome { end, output, .. }| {
            let end = end.and_then(|end| first_illegal_write(index, &end).map_or(Ok(end), Err));
            let flow = if end.is_ok() { crate::platform::Flow::Continue } else { crate::platform::Flow::Reboot };
            ends.push(end.map_err(|finding| blame(cases[index].0, finding, &output)));
            flow
        });
        ends
    }
}

fn blame(spec: &CaseSpec, finding: Finding, output: &str) -> Finding {
    let Reference::C { function, at, .. } = &spec.reference else { return finding };
    let message = format!("the reference {function} is at fault: {}", finding.message);
    let detail = finding.detail.clone().unwrap_or_default() + output;
    Finding { kind: FindingKind::Reference, message, source: finding.source.clone().or(Some(at.into())), ..finding }
        .with_detail(&detail)
}

/// Marks as unwritten what still has the value that was last loaded there.
fn read_results(spec: &CaseSpec, start: &StartState, end: &EndState) -> Expectation {
    let mut loaded: Vec<Vec<u8>> = Vec::new();
    let mut calls = Vec::new();
    for (call, ended) in end.calls.iter().enumerate() {
        let mut results = Vec::new();
        let returned = ended.returned.to_le_bytes();
        let is_lenient = |subject, is_exact: bool| {
            !is_exact
                && matches!(subject, Subject::Arg(arg) if spec.args[arg].array().is_some_and(|array| array.role == ArrayRole::Output))
        };
        if Subject::all(spec).any(|(subject, _, tolerance)| is_lenient(subject, tolerance.is_exact())) {
            loaded = start.before(call, &loaded);
        }
        for checked @ (subject, element, tolerance) in Subject::all(spec) {
            let mut expected = Expected::new(checked, subject.bytes(start, element, &ended.blocks, &returned).to_vec());
            if is_lenient(subject, tolerance.is_exact()) {
                let before = subject.bytes(start, element, &loaded, &returned).chunks(element.bytes());
                let same: Vec<bool> =
                    before.zip(expected.nominal.chunks(element.bytes())).map(|(a, b)| a == b).collect();
                expected.unwritten = if same.contains(&true) { same } else { Vec::new() };
            }
            results.push(expected);
        }
        calls.push(results);
    }
    Expectation { calls }
}

fn complemented(case: &Prepared) -> StartState {
    let mut start = case.start.clone();
    start.change_outputs(&case.spec, |byte| !byte);
    start
}
