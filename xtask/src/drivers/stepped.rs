//! One thread's work on instruction tests and interleaving tests in a batch run.
//!
//! These tests call no kernel through the harness, so they need no executor: the stage `stepped` drives the core and
//! gives findings. Their verdicts are settled like any other.

use std::collections::BTreeMap;
use std::time::Instant;

use super::results::Results;
use crate::base::{Diagnostic, Finding, FindingKind, Result, interrupt};
use crate::exec::{Environment, Evidence};
use crate::plan::{Case, Site, TestInfo};
use crate::programs::{BuildContext, BuiltInterleaving, BuiltPlan, InstructionCase, TestProgram};
use crate::stepped::{Implementation, Interleaver, compare_states};
use crate::stimulus::Streams;

/// Every this many cases of a device are worth starting its sites once more, on another thread.
const CASES_WORTH_A_SHARE: usize = 200;

/// One thread's part of the instruction tests.
#[derive(Default)]
pub struct InstructionShare<'a> {
    /// The cases, in one group for each device.
    by_device: Vec<Vec<&'a InstructionCase<'a>>>,
}

/// Deals the instruction cases of a plan out into shares.
pub fn instruction_shares<'a>(plan: &'a BuiltPlan<'a>) -> Vec<InstructionShare<'a>> {
    let mut by_device: BTreeMap<&str, Vec<&InstructionCase<'_>>> = BTreeMap::new();
    for built in &plan.tests {
        if let TestProgram::Instructions(cases) = &built.program {
            by_device.entry(&built.test.info.device.name).or_default().extend(cases);
        }
    }
    let mut shares: Vec<InstructionShare<'a>> = Vec::new();
    for cases in by_device.into_values() {
        // A share holds one board of each site, so there are no more shares than boards.
        let boards = cases[0].sites.iter().filter_map(|site| site.platform.most_sessions()).min();
        let most_shares = rayon::current_num_threads().min(boards.unwrap_or(usize::MAX));
        let count = most_shares.min(1 + cases.len() / CASES_WORTH_A_SHARE);
        shares.resize_with(shares.len().max(count), InstructionShare::default);
        for (number, share) in shares.iter_mut().take(count).enumerate() {
            share.by_device.push(cases.iter().copied().skip(number).step_by(count).collect());
        }
    }
    shares
}

pub fn run_instructions(
    environment: &Environment<'_>,
    builds: &BuildContext<'_>,
    share: &InstructionShare<'_>,
    results: &Results<'_>,
) {
    for cases in &share.by_device {
        let start = |site: &Site| {
            let platform = environment.platforms.get(&site.platform.name);
            Implementation::new(platform, &site.device, &builds.plain_target(site)?)
        };
        let mut implementations: Result<Vec<Implementation<'_>>> = cases[0].sites.iter().map(start).collect();
        for case in cases {
            run_case(environment, case.test, case.case, results, || {
                let implementations = implementations.as_mut().map_err(|error| platform_failure(error))?;
                compare_implementations(environment, implementations, case)
            });
        }
    }
}

/// Runs one case on the implementation under test and on its oracles, and compares the states in which they end.
fn compare_implementations(
    environment: &Environment<'_>,
    implementations: &mut [Implementation<'_>],
    InstructionCase { test, case, assembled, .. }: &InstructionCase<'_>,
) -> Result<Vec<Finding>, Finding> {
    let streams = Streams::new(environment.options.seed, &test.variant.function, &case.point);
    let timeout = environment.timeout(test, &case.point);
    let mut observed = Vec::new();
    for (implementation, at_site) in implementations.iter_mut().zip(assembled) {
        let code = at_site.code.as_ref().map_err(Finding::clone)?;
        observed.push(implementation.run(&at_site.instructions, code, &streams, timeout));
    }
    Ok(compare_states(&observed, &assembled[0].instructions.at))
}

pub fn run_interleaving(
    environment: &Environment<'_>,
    builds: &BuildContext<'_>,
    BuiltInterleaving { test, case, site, rules, program, .. }: &BuiltInterleaving<'_>,
    results: &Results<'_>,
) {
    run_case(environment, test, case, results, || {
        let interleaver = Interleaver {
            program: program.as_ref().map_err(Finding::clone)?,
            target: &builds.plain_target(site).map_err(|error| platform_failure(&error))?,
            platform: environment.platforms.get(&site.platform.name),
            function: &test.variant.function,
            rules,
            timeout: environment.timeout(test, &case.point),
        };
        Ok(interleaver.findings())
    });
}

/// Times `run`, and adds its result. `run` gives the case's findings, or as an error why the case could not run.
fn run_case(
    environment: &Environment<'_>,
    test: &TestInfo,
    case: &Case,
    results: &Results<'_>,
    run: impl FnOnce() -> Result<Vec<Finding>, Finding>,
) {
    if results.should_stop() {
        return;
    }
    let started = Instant::now();
    let findings = run().unwrap_or_else(|obstacle| vec![obstacle]);
    // An interrupt fails the case that it cuts short.
    if !interrupt::requested() {
        let evidence = Evidence { seconds: started.elapsed().as_secs_f64(), ..Evidence::of(findings) };
        results.add(case, environment.verdicts.settle(test, &case.point, evidence));
    }
}

fn platform_failure(error: &Diagnostic) -> Finding {
    Finding::of_diagnostic(FindingKind::Platform, error)
}
