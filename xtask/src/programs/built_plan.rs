//! Sorts a plan's tests by their kind, builds each kind its own way, and puts the results back in the plan's order.

use super::kernels::build_kernels;
use super::stepped::{build_instruction_tests, build_interleaving_test, uncovered_instructions};
use super::{BuildContext, BuiltPlan, BuiltTest, TestProgram};
use crate::base::{Result, parallel};
use crate::plan::{Plan, PlanningIssue, TestKind};

/// A test that does not build is part of the result. An error means that a tool is missing.
pub fn build_plan<'p>(context: &BuildContext<'_>, plan: &'p Plan) -> Result<BuiltPlan<'p>> {
    let mut tests = Vec::new();
    let mut kernel_tests = Vec::new();
    let mut instruction_tests = Vec::new();
    let mut interleaving_tests = Vec::new();
    for test in &plan.tests {
        match &test.kind {
            _ if !test.has_work() => tests.push(BuiltTest::new(test, TestProgram::NotBuilt)),
            TestKind::Kernel(kernel) => kernel_tests.push((test, kernel)),
            TestKind::Instructions(instructions) => instruction_tests.push((test, instructions)),
            TestKind::Interleaving(interleaving) => interleaving_tests.push((test, interleaving)),
        }
    }

    let kernels = build_kernels(context, &kernel_tests)?;
    let mut issues = plan.issues.clone();
    for ((test, _), built) in kernel_tests.iter().zip(kernels.tests) {
        match built {
            Ok(built) => tests.push(built),
            Err(diagnostic) => {
                add_once(&mut issues, PlanningIssue { testset: test.info.testset.id.clone(), diagnostic })
            }
        }
    }
    tests.extend(build_instruction_tests(context, &instruction_tests)?);
    for built in parallel::map(interleaving_tests, |(test, kind)| build_interleaving_test(context, test, kind)) {
        tests.push(built?);
    }

    tests.sort_by_key(|built| built.test.cases.first().map(|case| case.position));
    let uncovered = uncovered_instructions(&tests);
    Ok(BuiltPlan { tests, issues, compilers: kernels.compilers, uncovered })
}

/// A function that is defined twice is so for each device, and is reported once.
fn add_once(issues: &mut Vec<PlanningIssue>, issue: PlanningIssue) {
    let is_same =
        |known: &PlanningIssue| known.testset == issue.testset && known.diagnostic.message == issue.diagnostic.message;
    if !issues.iter().any(is_same) {
        issues.push(issue);
    }
}
