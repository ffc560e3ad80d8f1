//! Hands each case to the kind of reference that it names.

use std::sync::Arc;
use std::time::Duration;

use super::c::HostReferences;
use super::{Expectation, PythonReferences};
use crate::base::{Finding, interrupt};
use crate::build::Program;
use crate::plan::Test;
use crate::platform::Platform;
use crate::spec::{CaseSpec, Reference};
use crate::stimulus::StartState;

/// A case that is ready to run.
pub struct Prepared {
    pub spec: CaseSpec,
    pub start: StartState,
    /// For a reference that draws random numbers.
    pub seed: u32,
}

/// One worker's references. It keeps their processes between calls.
pub struct References<'a> {
    c: HostReferences<'a>,
    python: &'a PythonReferences<'a>,
}

impl<'a> References<'a> {
    pub fn new(host: &'a Platform<'a>, python: &'a PythonReferences<'a>, timeout: Duration) -> Self {
        Self { c: HostReferences::new(host, timeout), python }
    }

    /// One result for each case, or fewer after an interrupt. `program` is the test's C reference, if it has one.
    pub fn expect(
        &mut self,
        test: &'a Test,
        program: Option<&Arc<Program>>,
        cases: &[Prepared],
    ) -> Vec<Result<Expectation, Finding>> {
        if let Some(program) = program {
            return self.c.expect(test, program, cases);
        }
        let expect = |case: &Prepared| match &case.spec.reference {
            Reference::Python { script, env } => Some(self.python.expect(case, script, env)),
            Reference::C { .. } => None,
        };
        cases.iter().map_while(|case| expect(case).filter(|_| !interrupt::requested())).collect()
    }
}
