//! Builds the kernel tests of a plan: each kernel in every flavor that the run needs, and its references.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::orders::{Delivery, Order, build_orders, kernel_request};
use super::{BuildContext, BuiltKernel, BuiltTest, TestProgram, ToolRecord, build_references};
use crate::base::{Diagnostic, Finding, FindingKind, Result, parallel, text};
use crate::build::{Built, Flavor, Instrument, Program, Sizer};
use crate::input::testset::ExpectedError;
use crate::plan::{KernelTest, Test, TestInfo};
use crate::reference::ReferencePrograms;

pub struct BuiltKernels<'p> {
    /// One result for each test. An error takes the test out of the run: its function is defined twice.
    pub tests: Vec<Result<BuiltTest<'p>>>,
    /// How the kernels were compiled, by the name of the device.
    pub compilers: BTreeMap<String, ToolRecord>,
}

/// All that was built for one test.
struct Builds {
    judged: Built,
    flavors: Vec<(Flavor, Built)>,
    references: Result<ReferencePrograms, Finding>,
}

/// An error means that a tool is missing.
pub fn build_kernels<'p>(context: &BuildContext<'_>, tests: &[(&'p Test, &KernelTest)]) -> Result<BuiltKernels<'p>> {
    let instrument = Instrument { comparisons: context.sends_comparisons, ..Instrument::main(context.sanitizers) };
    let judged_flavor = Flavor::instrumented(instrument);
    let (judged, references) =
        rayon::join(|| build_flavor(context, tests, &judged_flavor, |_| true), || build_references(context, tests));
    let judged = judged?;
    let mut flavors = Vec::new();
    if context.sanitizers.has(FindingKind::Race) {
        let flavor = Flavor::instrumented(Instrument::for_races(context.sanitizers));
        let built = build_flavor(context, tests, &flavor, |number| judged.built[&number].forks)?.built;
        flavors.push((flavor, built));
    }
    let zeroed = context.sanitizers.has(FindingKind::Value).then(|| Flavor::instrumented(Instrument::ZEROED));
    let plain = (context.measures_coverage && context.sanitizers.is_on()).then(Flavor::default);
    for flavor in zeroed.into_iter().chain(plain) {
        let built = build_flavor(context, tests, &flavor, |_| true)?.built;
        flavors.push((flavor, built));
    }
    let mut finished = Vec::new();
    for ((number, built), references) in judged.built.into_iter().zip(references?) {
        let (test, kernel) = tests[number];
        let flavors = flavors.iter_mut().filter_map(|(flavor, built)| Some((flavor.clone(), built.remove(&number)?)));
        finished.push(finish(test, kernel, Builds { judged: built, flavors: flavors.collect(), references }));
    }
    if !context.sanitizers.is_on() && !context.sends_comparisons {
        add_sizes(context, &mut finished);
    }
    Ok(BuiltKernels { tests: finished, compilers: judged.compilers })
}

/// The size of code for the host says nothing about a chip.
fn add_sizes(context: &BuildContext<'_>, tests: &mut [Result<BuiltTest<'_>>]) {
    let sizer = Sizer::new(&context.settings);
    parallel::map(tests.iter_mut().flatten(), |built| {
        if let TestProgram::Kernel(kernel) = &mut built.program
            && context.platform.cross_arch(&kernel.test.device).is_some()
        {
            kernel.size = sizer.measure(&kernel.program, &kernel.test.variant.function);
        }
    });
}

/// Builds those of `tests` whose numbers are wanted. The results are tagged with these numbers.
fn build_flavor(
    context: &BuildContext<'_>,
    tests: &[(&Test, &KernelTest)],
    flavor: &Flavor,
    is_wanted: impl Fn(usize) -> bool,
) -> Result<Delivery<usize>> {
    let mut orders = Vec::new();
    for (number, (test, kernel)) in tests.iter().enumerate() {
        if is_wanted(number) {
            let request = kernel_request(&test.info, kernel);
            orders.push(Order { tag: number, platform: context.platform, device: &test.info.device, request });
        }
    }
    build_orders(&context.settings, flavor, orders)
}

fn finish<'p>(test: &'p Test, kernel: &KernelTest, builds: Builds) -> Result<BuiltTest<'p>> {
    let defined_in = match &builds.judged.defined_in[..] {
        [] => None,
        [only] => Some(only.clone()),
        several => return Err(defined_twice(&test.info, several)),
    };
    let mut warnings = builds.judged.warnings.clone();
    if let Ok(references) = &builds.references {
        warnings.extend(references.warnings.iter().cloned());
    }
    let program = match kernel.testset.expected_error() {
        Some(expected) => check_refusal(&builds.judged, expected).map(|()| TestProgram::RefusedAsExpected),
        None => built_kernel(&test.info, builds).map(TestProgram::Kernel),
    };
    Ok(BuiltTest { test, program: program.unwrap_or_else(TestProgram::Failed), defined_in, warnings })
}

fn defined_twice(info: &TestInfo, sources: &[String]) -> Diagnostic {
    let message = format!("{} is defined more than once: in {}", info.variant.function, text::join(sources, " and "));
    info.testset.at.error(message).hint("leave one out of `sources`, or name it in `exclude`")
}

/// Checks that the compiler has refused a test, and in the expected words.
fn check_refusal(built: &Built, ExpectedError { pattern, at }: &ExpectedError) -> Result<(), Finding> {
    let failed = |message: String| Finding::new(FindingKind::Build, message).with_source(at);
    let Err(refusal) = &built.program else {
        return Err(failed(format!("this compiles, and an error that matches `{pattern}` was expected")));
    };
    if built.tool_errors().iter().any(|error| pattern.is_match(error)) {
        return Ok(());
    }
    let finding = failed(format!("{}, but no error matches `{pattern}`", refusal.message));
    Err(finding.with_detail(refusal.detail.as_deref().unwrap_or("")))
}

/// An error is the first of the test's programs that does not build.
fn built_kernel(info: &TestInfo, builds: Builds) -> Result<BuiltKernel, Finding> {
    let program_of = |built: &Built| -> Result<Arc<Program>, Finding> {
        built.program.clone().map_err(|finding| Finding::clone(&finding).or_source(&info.testset.at))
    };
    let program = program_of(&builds.judged)?;
    let references = builds.references?;
    let mut flavors = HashMap::new();
    for (flavor, built) in builds.flavors {
        flavors.insert(flavor, program_of(&built)?);
    }
    let Built { sources, inputs, .. } = builds.judged;
    Ok(BuiltKernel { test: info.clone(), program, flavors, references, size: None, sources, inputs })
}
