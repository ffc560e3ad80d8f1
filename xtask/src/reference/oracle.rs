//! Expected results from an oracle, which is the same function on another platform or device.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Expectation, OracleResult, Prepared};
use crate::base::{Finding, FindingKind, Key};
use crate::build::Program;
use crate::plan::{Site, TestInfo};
use crate::platform::{EndState, Flow, Job, Platforms, Session, illegal_writes};
use crate::spec::CaseSpec;
use crate::stimulus::StartState;

/// Runs cases on oracles, for one worker.
pub struct Oracles<'a> {
    platforms: &'a Platforms<'a>,
    timeout: Duration,
    /// The live sessions, by the platform's name and the program's key.
    sessions: HashMap<(String, Key), Session<'a>>,
}

impl<'a> Oracles<'a> {
    pub fn new(platforms: &'a Platforms<'a>, timeout: Duration) -> Self {
        Self { platforms, timeout, sessions: HashMap::new() }
    }

    /// Gives one result for each case, or fewer after an interrupt or a slow batch of corner runs.
    pub fn run(
        &mut self,
        test: &TestInfo,
        oracle: &Site,
        program: &Arc<Program>,
        cases: &[Prepared],
    ) -> Vec<OracleResult> {
        // The oracle's device may lay the same data out differently.
        let has_l1 = oracle.device.l1_bytes > 0;
        let starts: Vec<_> = cases.iter().map(|case| StartState::new(&case.spec, has_l1, &case.streams)).collect();
        let mut jobs = Vec::with_capacity(cases.len());
        for (case, start) in cases.iter().zip(&starts) {
            let foreseen = Expectation::without_results(&case.spec).foreseen(start);
            let job = Job::of_kernel(test, &oracle.device, &case.spec, start, foreseen, self.timeout);
            jobs.push(Job { is_counted: false, ..job });
        }

        let platform = self.platforms.get(&oracle.platform.name);
        let key = (oracle.platform.name.clone(), program.key);
        let mut session = self.sessions.remove(&key).unwrap_or_else(|| platform.session(program.clone()));
        let mut results = Vec::new();
        let started = Instant::now();
        session.run(&jobs, |index, outcome| {
            let result = read_result(oracle, &cases[index].spec, &starts[index], outcome.end);
            let flow = if result.fault.is_some() { Flow::Reboot } else { Flow::Continue };
            results.push(result);
            if cases[index].ends_its_batch(started, self.timeout) { Flow::Stop } else { flow }
        });
        // Other workers may be waiting for a board.
        if !oracle.platform.sessions_hold_a_board() {
            self.sessions.insert(key, session);
        }
        results
    }
}

fn read_result(oracle: &Site, spec: &CaseSpec, start: &StartState, end: Result<EndState, Finding>) -> OracleResult {
    let name = oracle.name_as_oracle();
    match end {
        Ok(end) => {
            let illegal_write = illegal_writes(spec, start, &end).into_iter().next();
            let fault = illegal_write.map(|finding| blame(&name, finding));
            OracleResult { name, expectation: Some(Expectation::of_end_state(spec, start, &end)), fault }
        }
        Err(finding) => OracleResult { fault: Some(blame(&name, finding)), name, expectation: None },
    }
}

fn blame(oracle_name: &str, fault: Finding) -> Finding {
    Finding { kind: FindingKind::Reference, message: format!("{oracle_name} is at fault: {}", fault.message), ..fault }
}
