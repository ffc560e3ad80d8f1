//! Expected results from the same function on another platform or device.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Expectation, Expected, Prepared, Subject};
use crate::base::{Finding, FindingKind, Key};
use crate::build::Program;
use crate::plan::{Site, TestInfo};
use crate::platform::{EndState, Flow, Job, Platforms, Session, illegal_writes};
use crate::stimulus::StartState;

/// What one oracle says of one case.
pub struct OracleResult {
    pub name: String,
    pub expectation: Option<Expectation>,
    /// What went wrong there. It counts only if the case has no fault of its own to show.
    pub fault: Option<Finding>,
}

pub struct Oracles<'a> {
    platforms: &'a Platforms<'a>,
    timeout: Duration,
    sessions: HashMap<(String, Key), Session<'a>>,
}

impl<'a> Oracles<'a> {
    pub fn new(platforms: &'a Platforms<'a>, timeout: Duration) -> Self {
        Self { platforms, timeout, sessions: HashMap::new() }
    }

    /// One oracle_result for each case, or fewer after an interrupt.
    pub fn ask(
        &mut self,
        test: &TestInfo,
        oracle: &Site,
        program: &Arc<Program>,
        cases: &[Prepared],
    ) -> Vec<OracleResult> {
        let starts: Vec<StartState> =
            cases.iter().map(|case| StartState::new(&case.spec, oracle.device.l1_bytes > 0, &case.streams)).collect();
        let jobs: Vec<Job<'_>> = (cases.iter().zip(&starts))
            .map(|(case, start)| {
                let foreseen = Expectation { calls: vec![Vec::new(); case.spec.calls as usize] }.foreseen(start);
                Job::of_kernel(test, &oracle.device, &case.spec, start, foreseen, self.timeout)
            })
            .collect();
        let (platform, key) = (self.platforms.get(&oracle.platform.name), (oracle.platform.name.clone(), program.key));
        let mut session = self.sessions.remove(&key).unwrap_or_else(|| platform.session(program.clone()).uncounted());
        let mut oracle_results = Vec::new();
        session.run(&jobs, |index, outcome| {
            let (spec, start) = (&cases[index].spec, &starts[index]);
            let expectation = outcome.end.as_ref().ok().map(|end| results(&cases[index], start, end));
            let fault = outcome.end.map_or_else(Some, |end| illegal_writes(spec, start, &end).into_iter().next());
            let blamed = |fault: Finding| Finding {
                kind: FindingKind::Reference,
                message: format!("{} is at fault: {}", oracle.name_as_oracle(), fault.message),
                ..fault
            };
            let flow = if fault.is_some() { Flow::Reboot } else { Flow::Continue };
            oracle_results.push(OracleResult { name: oracle.name_as_oracle(), expectation, fault: fault.map(blamed) });
            flow
        });
        // Others may be waiting for a board.
        if !oracle.platform.sessions_hold_a_board() {
            self.sessions.insert(key, session);
        }
        oracle_results
    }
}

fn results(case: &Prepared, start: &StartState, end: &EndState) -> Expectation {
    let of_call = |ended: &crate::platform::CallEnd| {
        let returned = ended.returned.to_le_bytes();
        let one = |checked @ (subject, element, _): (Subject, _, _)| {
            Expected::new(checked, subject.bytes(start, element, &ended.blocks, &returned).to_vec())
        };
        Subject::all(&case.spec).map(one).collect()
    };
    Expectation { calls: end.calls.iter().map(of_call).collect() }
}

impl OracleResult {
    /// Two floats agree too if both lie in the reference's own interval.
    pub fn within(mut self, reference: &Expectation) -> Self {
        let own = self.expectation.iter_mut().flat_map(|all| all.calls.iter_mut().flatten());
        for (own, proven) in own
            .zip(reference.calls.iter().flatten())
            .filter(|(own, proven)| own.element.is_float() && proven.has_bounds())
        {
            let interval = |at: usize| match proven.admits(at, own.element.load(&own.nominal, at)) {
                true => proven.interval(at),
                false => own.interval(at),
            };
            own.bounds = (0..own.len()).map(interval).collect();
            (own.is_widened, own.signed_zeros) = (true, proven.signed_zeros);
        }
        self
    }
}
