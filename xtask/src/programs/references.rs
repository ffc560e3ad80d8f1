//! Builds the programs that expected results come from: C references for the host, and kernels for oracles.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::BuildContext;
use super::orders::{Order, build_orders, kernel_request};
use crate::base::{Finding, FindingKind, Location, Result};
use crate::build::{Built, Definition, Flavor, Program, Request, Role};
use crate::config::Sources;
use crate::plan::{CReference, KernelTest, Test, TestInfo};
use crate::reference::ReferencePrograms;

/// Which of a test's programs an order is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    /// The oracle with this index.
    Oracle(usize),
    CReference,
}

/// Gives one result for each of `tests`. The outer error means that a tool is missing.
pub fn build_references(
    context: &BuildContext<'_>,
    tests: &[(&Test, &KernelTest)],
) -> Result<Vec<Result<ReferencePrograms, Finding>>> {
    let mut orders = Vec::new();
    for (number, (test, kernel)) in tests.iter().enumerate() {
        let info = &test.info;
        for (index, oracle) in kernel.oracles.iter().enumerate() {
            let tag = (number, Purpose::Oracle(index));
            let request = kernel_request(info, kernel);
            orders.push(Order { tag, platform: &oracle.platform, device: &oracle.device, request });
        }
        if let Some(reference) = &kernel.c_reference {
            let tag = (number, Purpose::CReference);
            let request = reference_request(info, reference);
            orders.push(Order { tag, platform: context.host, device: &info.device, request });
        }
    }
    let built = build_orders(&context.settings, &Flavor::default(), orders)?.built;
    let collect =
        |(number, (test, kernel)): (usize, &(&Test, &KernelTest))| collect(&test.info, kernel, number, &built);
    Ok(tests.iter().enumerate().map(collect).collect())
}

/// A reference is compiled with its testset's settings, but without the kernel's sources: those may not suit the host.
fn reference_request<'a>(info: &'a TestInfo, reference: &'a CReference) -> Request<'a> {
    let of_testset = &info.testset.sources;
    let lists_sources = !reference.sources.files.is_empty();
    let files = if lists_sources { &reference.sources.files } else { &of_testset.files };
    let headers = [&of_testset.headers[..], &reference.sources.headers].concat();
    Request {
        testset: &info.testset.id,
        own: Arc::new(Sources { files: files.clone(), headers, ..Sources::clone(of_testset) }),
        signatures: &reference.signatures,
        role: Role::Reference { kernel: &info.variant.function, lists_sources },
    }
}

/// Gathers the programs of the test with this `number`, or gives the first reason why one is of no use.
fn collect(
    info: &TestInfo,
    kernel: &KernelTest,
    number: usize,
    built: &BTreeMap<(usize, Purpose), Built>,
) -> Result<ReferencePrograms, Finding> {
    let mut programs = ReferencePrograms::default();
    for (index, oracle) in kernel.oracles.iter().enumerate() {
        let built = &built[&(number, Purpose::Oracle(index))];
        let program = take(&mut programs, built, &oracle.name_as_oracle(), &info.testset.at)?;
        programs.oracles.push((oracle.clone(), program));
    }
    if let Some(reference) = &kernel.c_reference {
        let name = format!("the reference {}", reference.signatures[0].symbol);
        let program = take(&mut programs, &built[&(number, Purpose::CReference)], &name, &reference.at)?;
        check_prototype(reference, &program)?;
        programs.c = Some(program);
    }
    Ok(programs)
}

/// Gives the program of `built`, and adds its inputs and warnings to `programs`. An error blames `name`.
fn take(programs: &mut ReferencePrograms, built: &Built, name: &str, at: &Location) -> Result<Arc<Program>, Finding> {
    programs.inputs.extend(built.inputs.iter().cloned());
    programs.warnings.extend(built.warnings.iter().cloned());
    built.program.clone().map_err(|finding| Finding {
        kind: FindingKind::Reference,
        message: format!("{name} cannot be built: {}", finding.message),
        ..Finding::clone(&finding).or_source(at)
    })
}

/// The stub declares a reference itself, so the compiler cannot see that the definition has another prototype.
fn check_prototype(reference: &CReference, program: &Program) -> Result<(), Finding> {
    let symbol = &reference.signatures[0].symbol;
    let Some(definition) = Definition::find(&program.elf, symbol) else { return Ok(()) };
    let Some(why) = reference.signatures.iter().find_map(|call| definition.misfit(call)) else { return Ok(()) };
    let message = format!("the reference {symbol} must have the kernel's prototype, but {why}");
    Err(Finding::new(FindingKind::Reference, message).with_source(&reference.at))
}
