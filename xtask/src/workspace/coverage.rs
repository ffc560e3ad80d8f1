//! Completes a run's coverage with the code that no test links, and says what coverage cannot see.

use std::collections::{BTreeSet, HashSet};

use crate::base::{FindingKind, Result, text};
use crate::build::{Catalogue, Program};
use crate::coverage::{Coverage, Recorder};
use crate::exec::CaseResult;
use crate::plan::Plan;
use crate::programs::{BuildContext, BuiltPlan, BuiltTest, build_catalogues};

/// A warning names this many files or functions.
const MOST_NAMED: usize = 5;

pub struct Measured {
    pub coverage: Coverage,
    pub warnings: Vec<String>,
}

pub fn measure(recorder: &Recorder, builds: &BuildContext<'_>, plan: &Plan, built: &BuiltPlan<'_>) -> Result<Measured> {
    let catalogues = build_catalogues(builds, plan)?;
    let volumes: Vec<&Program> = catalogues.iter().flat_map(|all| &all.volumes).map(AsRef::as_ref).collect();
    let mut seen = HashSet::new();
    let programs = built.tests.iter().filter_map(BuiltTest::kernel).map(|kernel| kernel.plain_program().as_ref());
    let programs: Vec<&Program> = programs.filter(|program| seen.insert(program.key)).collect();
    let references = plan.tests.iter().filter_map(|test| test.as_kernel()?.c_reference.as_ref());
    let references = references.flat_map(|reference| &reference.signatures).map(|signature| signature.symbol.as_str());

    let coverage = recorder.finish(&programs, &volumes, &references.collect())?;
    let warnings = left_out(&catalogues).into_iter().chain(without_lines(recorder, built)).collect();
    Ok(Measured { coverage, warnings })
}

fn left_out(catalogues: &[Catalogue]) -> Option<String> {
    let files: BTreeSet<&String> = catalogues.iter().flat_map(|catalogue| &catalogue.left_out).collect();
    let named = text::short_list(files.iter(), MOST_NAMED);
    let count = text::count(files.len(), "source");
    (!files.is_empty()).then(|| format!("coverage may leave out {count} that cannot be built: {named}"))
}

/// QEMU is stopped in the middle of such a case, before the plugin has sent the case's counts.
pub fn warn_of_timeouts(cases: &[CaseResult]) -> Option<String> {
    let mut findings = cases.iter().flat_map(|case| &case.findings);
    let has_timeout = findings.any(|finding| finding.kind == FindingKind::Timeout);
    has_timeout
        .then(|| "coverage leaves out the runs that timed out, and so misses the lines of their loops".to_owned())
}

fn without_lines(recorder: &Recorder, built: &BuiltPlan<'_>) -> Option<String> {
    let mut names = BTreeSet::new();
    for kernel in built.tests.iter().filter_map(BuiltTest::kernel) {
        let name = &kernel.test.variant.function;
        if !recorder.has_lines(kernel.plain_program(), name) {
            names.insert(name);
        }
    }
    let named = text::short_list(names.iter(), MOST_NAMED);
    let count = text::count(names.len(), "tested function");
    let causes = "a macro or a function of the C library has none, a --library needs -g and its sources, \
                  and flags such as -g0 and -ffile-prefix-map hide the lines";
    (!names.is_empty()).then(|| format!("coverage finds no lines of {count}: {named}; {causes}"))
}
