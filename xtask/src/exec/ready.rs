//! A case that has its expectation: the job that it sends to the target, and the judging of what comes back.

use super::Environment;
use super::verdict::Evidence;
use crate::base::{Finding, FindingKind, Key};
use crate::build::Size;
use crate::judge::{Allowance, check_budget, judge, margins};
use crate::platform::{EndState, Job, Outcome};
use crate::programs::BuiltKernel;
use crate::reference::{Criteria, Expectation, Prepared, RunKind};
use crate::spec::{ArrayRole, Data, MismatchTable};

/// A prepared case, with all that its results are held against. [`super::Executor::expect`] makes one.
pub struct ReadyCase<'k> {
    pub kernel: &'k BuiltKernel,
    pub case: Prepared,
    pub criteria: Criteria,
}

impl ReadyCase<'_> {
    /// The results that the testset's own reference gives.
    pub fn expectation(&self) -> &Expectation {
        self.criteria.of_reference(&self.case.spec)
    }

    /// The results that a right kernel is sure to give. For a corner run, they include the run's allowance.
    pub fn allowed_results(&self) -> Expectation {
        let RunKind::Corner(seeded) = &self.case.kind else { return self.expectation().clone() };
        let criteria = Allowance::new(&self.case, seeded).short_of_gross(&self.criteria, &[]);
        criteria.of_reference(&self.case.spec).clone()
    }

    /// The job of the case's judged run.
    pub fn job(&self, environment: &Environment<'_>) -> Job<'_> {
        let test = &self.kernel.test;
        let Prepared { point, spec, start, .. } = &self.case;
        let foreseen = self.expectation().foreseen(start);
        let job = Job::of_kernel(test, &test.device, spec, start, foreseen, environment.timeout(test, point));
        let sanitizers = &environment.options.sanitizers;
        let mut job = Job {
            is_sanitized: sanitizers.is_on(),
            is_counted: !self.case.is_made_up(),
            extras: self.case.extras,
            ..job
        };
        if sanitizers.has(FindingKind::Access) {
            let inputs = spec.arrays().filter(|(_, _, array)| array.role == ArrayRole::Input);
            job.inputs = inputs.map(|(index, _, _)| index).collect();
            job.is_spread = environment.platform.config.has_ram_to_spare_for(start.layout.spread().main_bytes);
        }
        job
    }

    /// Holds the outcome of the judged run against the criteria.
    pub(super) fn evidence(&self, environment: &Environment<'_>, outcome: &Outcome) -> Evidence {
        let mut evidence = Evidence {
            output: outcome.output.clone(),
            seconds: outcome.seconds,
            is_deadlock: outcome.is_deadlock(),
            ..Evidence::default()
        };
        match &outcome.end {
            Ok(end) => {
                evidence.findings = judge(&self.case, &self.criteria, end);
                if !self.case.is_made_up() {
                    evidence.margins = margins(&self.case, self.expectation(), end);
                }
                if evidence.findings.is_empty() && !self.case.is_made_up() {
                    self.check_budget(environment, end, &mut evidence);
                }
                evidence.counters = end.counters;
                evidence.bad_counters = end.bad_counters.clone();
                evidence.stack_bytes = Size::stack_bytes(self.kernel.size, end.stack_bytes);
            }
            Err(fault) => evidence.findings = vec![outcome.struct_fault(&self.case.spec).unwrap_or(fault.clone())],
        }
        if let Some(first) = evidence.findings.first_mut() {
            self.add_drawn_scalars(first);
        }
        evidence
    }

    /// Code that is built for a sanitizer has other costs than the code that the budget is for.
    fn check_budget(&self, environment: &Environment<'_>, end: &EndState, evidence: &mut Evidence) {
        let budget = &self.case.spec.budget;
        if environment.options.sanitizers.is_on() {
            evidence.unchecked_budget = budget.iter().map(|limit| limit.resource).collect();
            return;
        }
        let check = check_budget(budget, end, self.kernel.size);
        evidence.findings = check.findings;
        evidence.unchecked_budget = check.unchecked;
    }

    /// A key that is equal for two end states with the same checked results.
    pub(super) fn key_of_results(&self, end: &EndState) -> Key {
        let results = Expectation::of_end_state(&self.case.spec, &self.case.start, end);
        Key::of(Vec::from_iter(results.results().map(|result| &result.nominal)))
    }

    /// Adds the values of the random scalars to a finding, since the case's id does not show them.
    fn add_drawn_scalars(&self, finding: &mut Finding) {
        let Prepared { spec, start, .. } = &self.case;
        if spec.table == MismatchTable::None {
            return;
        }
        let mut drawn = Vec::new();
        for (arg, bits) in spec.args.iter().zip(&start.scalars) {
            if let Some(scalar) = arg.scalar()
                && matches!(scalar.data, Data::Random { .. })
            {
                drawn.push(format!("{} = {}", arg.name, scalar.ty.element.show(*bits)));
            }
        }
        if drawn.is_empty() {
            return;
        }
        let line = format!("with {}", drawn.join(", "));
        finding.detail = Some(match &finding.detail {
            Some(detail) => format!("{detail}\n{line}"),
            None => line,
        });
    }
}
