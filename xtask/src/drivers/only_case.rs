//! Runs the one case that `debug` or `profile` has been given.

use crate::base::{Diagnostic, Finding, Result, text};
use crate::exec::{CaseResult, Environment, Executor, ReadyCase};
use crate::programs::BuiltTest;
use crate::reference::Prepared;

/// One case of a kernel, with its live program.
pub struct OnlyCase<'e, 'k> {
    pub executor: Executor<'e>,
    pub ready: ReadyCase<'k>,
}

pub fn not_a_kernel() -> Diagnostic {
    Diagnostic::new("that case is skipped, or is not a kernel's")
}

impl<'e, 'k> OnlyCase<'e, 'k> {
    /// Starts the program of a test that has one case, and asks the reference about that case.
    pub fn start(environment: &'e Environment<'e>, built: &'k BuiltTest<'_>) -> Result<Self> {
        let failed = |finding: &Finding| {
            Diagnostic::new(text::join(std::iter::once(&finding.message).chain(&finding.detail), "\n"))
        };
        let test = built.test.as_kernel().ok_or_else(not_a_kernel)?;
        let kernel = built.kernel().ok_or_else(|| built.failure().map_or_else(not_a_kernel, failed))?;
        let mut executor = Executor::start(environment, &kernel.program);
        let case = &built.test.cases[0];
        let spec = test.specs(&kernel.test.variant, &[case]).remove(0)?;
        let prepared = Prepared::new(&kernel.test, &case.point, spec, environment.options.seed);
        let ready = executor.expect(kernel, vec![prepared]).pop().ok_or_else(|| Diagnostic::new("interrupted"))?;
        Ok(Self { executor, ready: ready.map_err(|finding| failed(&finding))? })
    }

    /// There is no result after an interrupt.
    pub fn run(&mut self) -> Option<CaseResult> {
        self.executor.results(std::slice::from_ref(&self.ready)).pop()
    }
}
