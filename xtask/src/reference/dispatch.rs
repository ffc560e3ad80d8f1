//! Hands each case to the kind of reference that it names.

use std::sync::Arc;
use std::time::Duration;
use std::vec;

use super::c::CReferences;
use super::oracle::Oracles;
use super::plain_form::{expect_in_plain_form, expect_without_gaps};
use super::{Criteria, Expectation, OracleResult, Prepared, PythonReferences, exact, round_trip, rust, stored};
use crate::base::{Finding, Inputs, interrupt};
use crate::build::Program;
use crate::plan::{Site, TestInfo};
use crate::platform::Platforms;
use crate::spec::Reference;

/// The programs that a test's expected results come from.
#[derive(Clone, Default)]
pub struct ReferencePrograms {
    /// The C reference, built for the host.
    pub c: Option<Arc<Program>>,
    /// Each of the test's oracles, with the kernel as it is built for that site.
    pub oracles: Vec<(Site, Arc<Program>)>,
    /// The files that went into the programs.
    pub inputs: Vec<Arc<Inputs>>,
    pub warnings: Vec<String>,
}

/// One worker's references. Their processes stay alive between calls.
pub struct References<'a> {
    c: CReferences<'a>,
    python: &'a PythonReferences<'a>,
    oracles: Oracles<'a>,
}

impl<'a> References<'a> {
    pub fn new(platforms: &'a Platforms<'a>, python: &'a PythonReferences<'a>, timeout: Duration) -> Self {
        Self { c: CReferences::new(platforms.get("host"), timeout), python, oracles: Oracles::new(platforms, timeout) }
    }

    /// Gives the criteria of each case, or why its reference has failed. There are fewer results after an interrupt,
    /// and where corner runs have taken a reference longer than one time limit.
    pub fn expect(
        &mut self,
        test: &TestInfo,
        programs: &ReferencePrograms,
        cases: &[Prepared],
    ) -> Vec<Result<Criteria, Finding>> {
        let mut batches = self.run_batches(test, programs, cases);
        let mut all_criteria = Vec::with_capacity(cases.len());
        for case in cases {
            let Some(oracle_results) = batches.next_oracle_results() else { break };
            let Some(expectation) = expect_case(test, case, &mut batches) else { break };
            if interrupt::requested() {
                break;
            }
            all_criteria.push(
                expectation
                    .map(|expectation| Criteria::new(expectation, oracle_results).with_stated_results(&case.spec)),
            );
        }
        all_criteria
    }

    fn run_batches(&mut self, test: &TestInfo, programs: &ReferencePrograms, cases: &[Prepared]) -> Batches {
        let mut oracles = Vec::new();
        for (oracle, program) in &programs.oracles {
            oracles.push(self.oracles.run(test, oracle, program, cases).into_iter());
        }
        let c = match &programs.c {
            Some(program) => self.c.expect(test, program, cases),
            None => Vec::new(),
        };
        let python = self.python.expect(test, cases);
        Batches { oracles, c: c.into_iter(), python: python.into_iter() }
    }
}

/// The results of the references that run in other processes, and therefore take all the cases at once.
/// Each list is in the order of the cases that it is for, and may end early.
struct Batches {
    oracles: Vec<vec::IntoIter<OracleResult>>,
    c: vec::IntoIter<Result<Expectation, Finding>>,
    python: vec::IntoIter<Result<Expectation, Finding>>,
}

impl Batches {
    /// What each oracle says of the next case.
    fn next_oracle_results(&mut self) -> Option<Vec<OracleResult>> {
        self.oracles.iter_mut().map(Iterator::next).collect()
    }
}

/// Asks the case's own reference. There is no answer if the reference's batch has ended early.
fn expect_case(test: &TestInfo, case: &Prepared, batches: &mut Batches) -> Option<Result<Expectation, Finding>> {
    match &case.spec.reference {
        Reference::C { .. } => batches.c.next(),
        Reference::Python { .. } => batches.python.next(),
        Reference::Rust { name, at } => {
            Some(expect_in_plain_form(test, case, |case| rust::expect(name, at, &test.variant.version, case)))
        }
        Reference::Exact(exact) => Some(expect_without_gaps(test, case, |case| Ok(exact::expect(exact, case)))),
        Reference::RoundTrip(trip) => Some(expect_without_gaps(test, case, |case| Ok(round_trip::expect(trip, case)))),
        Reference::None => Some(Ok(Expectation::without_results(&case.spec))),
        Reference::Stored(outputs) => Some(Ok(stored::expect(outputs, case))),
        // The oracle's result is what judges. If the oracle has none, the case still runs, to show its own fault.
        Reference::Oracle { .. } => Some(Ok(Expectation::without_results(&case.spec))),
    }
}
