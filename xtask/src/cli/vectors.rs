//! `vectors export` writes each function's inputs and expected results to a file of golden vectors.

use std::collections::BTreeMap;
use std::path::Path;

use clap::Subcommand;

use super::args::{CaseArgs, SelectArgs};
use super::exit::Exit;
use super::issues::show_issues;
use crate::base::output::{note, say};
use crate::base::{Diagnostic, Finding, Result, interrupt, parallel, text};
use crate::export::{Exported, write_files};
use crate::plan::{KernelTest, Plan, Test};
use crate::programs::build_references;
use crate::reference::{ReferencePrograms, References};
use crate::workspace::{self, Purpose, Request, RunResources, Workspace};

#[derive(Debug, Subcommand)]
pub enum VectorsCommand {
    /// Write each test's inputs and expected results to FUNCTION.json under --out
    Export {
        #[command(flatten)]
        select: SelectArgs,
        #[command(flatten)]
        case: CaseArgs,
    },
}

/// A test, with the programs that its expected results come from.
struct TestToExport<'p> {
    test: &'p Test,
    kernel: &'p KernelTest,
    programs: Result<ReferencePrograms, Finding>,
}

pub fn run(VectorsCommand::Export { select, case }: &VectorsCommand) -> Result<Exit> {
    let folder = select.setup.out.as_ref().ok_or_else(|| Diagnostic::new("`vectors export` needs --out DIR"))?;
    let workspace = Workspace::open(&Request { run: case.run_choice(), ..select.selecting_request()? })?;
    let mut plan = workspace::plan(&workspace)?;
    // A saved input may have an offset or a second call, which a file of vectors cannot hold.
    for test in &mut plan.tests {
        test.cases.retain(|case| case.point.fuzz_input().is_none());
    }
    workspace::require_tools(&workspace, &plan, Purpose::Export)?;
    interrupt::catch()?;

    let tests = exportable_tests(&plan);
    let programs = build_references(&workspace.build_context()?, &tests)?;
    let mut by_function: BTreeMap<&str, Vec<TestToExport<'_>>> = BTreeMap::new();
    for ((test, kernel), programs) in tests.into_iter().zip(programs) {
        by_function.entry(&test.info.variant.function).or_default().push(TestToExport { test, kernel, programs });
    }
    let resources = RunResources::open(&workspace, plan.tests.iter(), false)?;
    let exports =
        parallel::map(by_function.values(), |tests| export_function(&workspace.request, &resources, tests, folder));
    let case_counts: Vec<usize> = exports.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;

    show_issues(&workspace, &plan.issues);
    let cases = text::count(case_counts.iter().sum(), "case");
    let mut line = format!("wrote {cases} to {} in {}", text::count(case_counts.len(), "file"), folder.display());
    let skipped = plan.tests.iter().flat_map(|test| &test.cases).filter(|case| case.skip.is_some()).count();
    if skipped > 0 {
        line += &format!("; {skipped} were skipped");
    }
    say(line);
    let has_failure = case_counts.len() < by_function.len() || !workspace.excuses_all(&plan.issues);
    Ok(match Exit::of_plan(&plan, has_failure) {
        Exit::Success if case_counts.is_empty() => Exit::NothingRan,
        exit => exit,
    })
}

/// Only a kernel that is meant to compile has results to export.
fn exportable_tests(plan: &Plan) -> Vec<(&Test, &KernelTest)> {
    let kernels = plan.tests.iter().filter_map(|test| Some((test, test.as_kernel()?)));
    kernels.filter(|(test, kernel)| test.has_work() && kernel.testset.expected_error().is_none()).collect()
}

/// Gives the number of cases in the function's file. A file is whole or is not written, and then there is no number.
fn export_function(
    request: &Request,
    resources: &RunResources<'_>,
    tests: &[TestToExport<'_>],
    folder: &Path,
) -> Result<Option<usize>> {
    let mut references = References::new(&resources.platforms, &resources.python, request.run.timeout);
    let mut all = Vec::new();
    for TestToExport { test, kernel, programs } in tests {
        let programs = programs.as_ref().map_err(Finding::clone);
        match programs.and_then(|programs| Exported::gather(test, kernel, programs, &mut references, request.seed())) {
            Ok(_) if interrupt::requested() => return Ok(None),
            Ok(exported) => all.push(exported),
            Err(finding) => {
                show_failure(test, finding);
                return Ok(None);
            }
        }
    }
    write_files(&all, folder)?;
    Ok(Some(all.iter().map(Exported::len).sum()))
}

fn show_failure(test: &Test, finding: Finding) {
    let mut lines = vec![finding.message];
    lines.extend(finding.detail);
    lines.extend(finding.source.map(|source| format!("at {source}")));
    note(text::printable(&format!("ERROR {}\n{}\n", test.info.name(), text::indent(&lines.join("\n"), 2))));
}
