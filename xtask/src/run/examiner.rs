//! Takes cases that are ready from one program's session to their results.

use std::sync::Arc;

use super::programs::Runnable;
use super::result::BenchKey;
use super::sanitized::Sanitized;
use super::{CaseResult, Runner};
use crate::base::{Finding, FindingKind};
use crate::build::Program;
use crate::judge::{Status, judge, margins};
use crate::plan::{Case, Test};
use crate::platform::{Flow, Job, Outcome, Session};
use crate::reference::{Prepared, References, Standard};
use crate::spec::{Arg, Data, MismatchTable, Param};

/// A case that has its expectation.
pub struct Ready<'a> {
    pub test: &'a Test,
    pub runnable: &'a Runnable,
    pub planned: &'a Case,
    pub case: Prepared,
    pub standard: Standard,
}

pub struct Examiner<'a> {
    pub(super) runner: &'a Runner<'a>,
    pub(super) session: Session<'a>,
    pub(super) sanitized: Sanitized<'a>,
    references: References<'a>,
}

impl<'a> Examiner<'a> {
    pub fn new(runner: &'a Runner<'a>, program: Arc<Program>) -> Self {
        let references = References::new(runner.platforms, runner.python, runner.options.timeout);
        let mut session = runner.platform.session(program);
        session.warm_up();
        Self { runner, session, sanitized: Sanitized::default(), references }
    }

    /// One result for each case, or fewer after an interrupt. An error is the reference's.
    pub fn prepare(
        &mut self,
        test: &'a Test,
        runnable: &'a Runnable,
        cases: Vec<(&'a Case, Prepared)>,
    ) -> Vec<Result<Ready<'a>, Finding>> {
        let config = self.runner.platform.config;
        if config.mailbox_bytes().is_some() && test.oracles.iter().any(|oracle| oracle.platform.name == config.name) {
            // The oracle needs the board.
            self.session.rest();
        }
        let (planned, cases): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
        let standards = self.references.expect(test, &runnable.references, &cases);
        let ready = |((planned, case), standard): (_, Result<_, _>)| {
            standard.map(|standard| Ready { test, runnable, planned, case, standard })
        };
        planned.into_iter().zip(cases).zip(standards).map(ready).collect()
    }

    /// Gives `each` the results in order, as long as it gives true.
    pub fn examine(&mut self, ready: &[Ready<'a>], mut each: impl FnMut(usize, CaseResult) -> bool) {
        if self.runner.options.sanitizers.is_on() {
            let results = self.examine_sanitized(ready);
            results.into_iter().enumerate().all(|(position, result)| each(position, result));
            return;
        }
        let jobs: Vec<Job<'_>> = ready.iter().map(|one| one.job(self.runner)).collect();
        self.session.run(&jobs, |position, outcome| {
            let result = ready[position].result(&outcome);
            let flow = flow_after(&result);
            if each(position, result) { flow } else { Flow::Stop }
        });
    }
}

pub(super) fn flow_after(result: &CaseResult) -> Flow {
    let is_damaged = result.findings.iter().any(|finding| finding.kind == FindingKind::Guard);
    if is_damaged { Flow::Reboot } else { Flow::Continue }
}

impl Ready<'_> {
    pub fn job(&self, runner: &Runner<'_>) -> Job<'_> {
        let Prepared { spec, start, .. } = &self.case;
        let (foreseen, timeout) =
            (self.standard.of_reference(spec).foreseen(start), runner.timeout(self.test, self.planned));
        let job = Job::of_kernel(self.test, &self.test.device, spec, start, foreseen, timeout);
        Job { is_sanitized: runner.options.sanitizers.is_on(), ..job }
    }

    /// The case's id does not show these.
    fn drawn_scalars(&self) -> Option<String> {
        let Prepared { spec, start, .. } = &self.case;
        let show = |(slot, arg): (usize, &Arg)| {
            let scalar = arg.scalar().filter(|scalar| matches!(scalar.data, Data::Random { .. }))?;
            Some(format!("{} = {}", arg.name, scalar.ty.element.show(start.scalars[slot])))
        };
        let shown: Vec<String> = spec.args.iter().enumerate().filter_map(show).collect();
        (!shown.is_empty()).then(|| format!("with {}", shown.join(", ")))
    }

    pub(super) fn result(&self, outcome: &Outcome) -> CaseResult {
        let Self { test, planned, case, standard, .. } = self;
        let mut findings =
            outcome.end.as_ref().map_or_else(|finding| vec![finding.clone()], |end| judge(case, standard, end));
        if let Some(first) = findings.first_mut().filter(|_| case.spec.table != MismatchTable::None) {
            first.detail =
                [first.detail.take(), self.drawn_scalars()].into_iter().flatten().reduce(|a, b| a + "\n" + &b);
        }
        let mut result = CaseResult {
            output: outcome.output.clone(),
            seconds: (outcome.seconds * 1e6).round() / 1e6,
            ..CaseResult::new(test, planned, findings)
        };
        if let Ok(end) = &outcome.end {
            (result.counters, result.stack_bytes) = (end.counters, end.stack_bytes);
            result.bad_counters = end.bad_counters.clone();
            result.margins = margins(case, standard.of_reference(&case.spec), end);
        }
        if result.status == Status::Passed && planned.point.get("trial").is_none_or(|trial| *trial == Param::Integer(0))
        {
            result.bench =
                Some(BenchKey { dimension: case.spec.dimension.clone(), ops: case.spec.ops, cores: case.spec.cores() });
        }
        result
    }
}
