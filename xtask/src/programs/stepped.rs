//! Builds the code of instruction tests, and the programs of interleaving tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::model::AssembledCase;
use super::{BuildContext, BuiltInterleaving, BuiltTest, InstructionCase, TestProgram};
use crate::arch;
use crate::base::{Result, parallel};
use crate::plan::{Case, InstructionTest, InterleavingTest, Site, Test};
use crate::spec::stepped::Instructions;
use crate::stepped::{assemble_all, build_interleaving, uncovered};

/// Assembles the cases of instruction tests. The result is in no particular order.
pub fn build_instruction_tests<'p>(
    context: &BuildContext<'_>,
    tests: &[(&'p Test, &'p InstructionTest)],
) -> Result<Vec<BuiltTest<'p>>> {
    let mut by_device: BTreeMap<&str, Vec<(&Test, &InstructionTest)>> = BTreeMap::new();
    for &(test, instruction_test) in tests {
        by_device.entry(&test.info.device.name).or_default().push((test, instruction_test));
    }
    let mut built = Vec::new();
    for tests in by_device.into_values() {
        built.extend(build_for_one_device(context, &tests)?);
    }
    Ok(built)
}

/// The tests of one device have the same sites, and one run of the assembler serves all their cases at a site.
fn build_for_one_device<'p>(
    context: &BuildContext<'_>,
    tests: &[(&'p Test, &'p InstructionTest)],
) -> Result<Vec<BuiltTest<'p>>> {
    let mut by_site = Vec::new();
    for site in &tests[0].1.sites {
        by_site.push(assemble_at(context, site, tests)?.into_iter());
    }
    let mut built = Vec::new();
    for &(test, instruction_test) in tests {
        let mut cases = Vec::new();
        for case in test.cases_to_run() {
            let assembled = by_site.iter_mut().filter_map(Iterator::next).collect();
            cases.push(InstructionCase { test: &test.info, case, sites: &instruction_test.sites, assembled });
        }
        built.push(BuiltTest::new(test, TestProgram::Instructions(cases)));
    }
    Ok(built)
}

/// Gives every case that `tests` run, in order, as `site` has it.
fn assemble_at(
    context: &BuildContext<'_>,
    site: &Site,
    tests: &[(&Test, &InstructionTest)],
) -> Result<Vec<AssembledCase>> {
    let resolve_test = |(test, instruction_test): &(&Test, &InstructionTest)| -> Vec<Result<Instructions>> {
        let resolve =
            |case: &Case| instruction_test.testset.resolve(&test.info.variant, &case.point, site.platform.ram.start);
        test.cases_to_run().map(resolve).collect()
    };
    let resolved: Vec<Instructions> =
        parallel::map(tests, resolve_test).into_iter().flatten().collect::<Result<_>>()?;
    let codes = assemble_all(&context.plain_target(site)?, &resolved.iter().collect::<Vec<_>>())?;
    Ok(resolved.into_iter().zip(codes).map(|(instructions, code)| AssembledCase { instructions, code }).collect())
}

/// Lists the instructions of the devices under test that no case holds. Without instruction tests there is no list.
pub fn uncovered_instructions(tests: &[BuiltTest<'_>]) -> Option<Vec<String>> {
    let mut cases: Vec<&InstructionCase<'_>> = Vec::new();
    for built in tests {
        if let TestProgram::Instructions(of_test) = &built.program {
            cases.extend(of_test);
        }
    }
    if cases.is_empty() {
        return None;
    }
    let mut names: Vec<String> = Vec::new();
    // An instruction does other things at another width, so each architecture counts for itself.
    for arch in arch::SUPPORTED {
        let cases = Vec::from_iter(cases.iter().filter(|case| case.sites[0].device.arch == arch));
        let codes = cases.iter().filter_map(|case| case.assembled[0].code.as_deref().ok());
        let has_extension = |letter: char| cases.iter().any(|case| case.sites[0].device.has_extension(letter));
        for name in uncovered(arch, codes, has_extension) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    Some(names)
}

/// Builds one program for each case of an interleaving test.
pub fn build_interleaving_test<'p>(
    context: &BuildContext<'_>,
    test: &'p Test,
    InterleavingTest { testset, site }: &'p InterleavingTest,
) -> Result<BuiltTest<'p>> {
    let build_case = |case: &'p Case| -> Result<_> {
        let rules = testset.resolve(&case.point);
        let built = build_interleaving(&context.plain_target(site)?, &test.info, &rules)?;
        let program = built.program.map_err(Arc::unwrap_or_clone);
        Ok((BuiltInterleaving { test: &test.info, case, site, rules, program, inputs: built.inputs }, built.warnings))
    };
    let mut cases = Vec::new();
    let mut warnings = Vec::new();
    for built in parallel::map(test.cases_to_run(), build_case) {
        let (case, its_warnings) = built?;
        cases.push(case);
        warnings.extend(its_warnings);
    }
    Ok(BuiltTest { warnings, ..BuiltTest::new(test, TestProgram::Interleavings(cases)) })
}
