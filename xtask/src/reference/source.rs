//! Hands each case to the kind of reference that it names.

use std::sync::Arc;
use std::time::Duration;

use super::Expectation;
use super::c::HostReferences;
use crate::base::Finding;
use crate::build::Program;
use crate::plan::Test;
use crate::platform::Platform;
use crate::spec::CaseSpec;
use crate::stimulus::StartState;

/// A case that is ready to run.
pub struct Prepared {
    pub spec: CaseSpec,
    pub start: StartState,
}

/// One worker's references. It keeps their processes between calls.
pub struct References<'a> {
    c: HostReferences<'a>,
}

impl<'a> References<'a> {
    pub fn new(host: &'a Platform<'a>, timeout: Duration) -> Self {
        Self { c: HostReferences::new(host, timeout) }
    }

    /// One result for each case, or fewer after an interrupt. `program` is the test's C reference, if it has one.
    pub fn expect(
        &mut self,
        test: &'a Test,
        program: Option<&Arc<Program>>,
        cases: &[Prepared],
    ) -> Vec<Result<Expectation, Finding>> {
        program.map_or_else(Vec::new, |program| self.c.expect(test, program, cases))
    }
}
