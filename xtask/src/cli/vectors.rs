//! `vectors export`

use std::collections::BTreeMap;

use clap::Subcommand;
use rayon::prelude::*;

use super::args::{CaseArgs, SelectArgs};
use super::check::{exit_for, show_issues};
use super::exit::Exit;
use super::output::{note, say};
use super::workspace::{Purpose, Workspace};
use crate::base::{Cache, Diagnostic, Finding, FindingKind, Result, interrupt, text};
use crate::export::{Exported, write_files};
use crate::plan::Test;
use crate::reference::{Prepared, PythonReferences, ReferencePrograms, References};
use crate::run::build_references;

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

fn gather<'a>(
    test: &'a Test,
    programs: &ReferencePrograms,
    references: &mut References<'a>,
    seed: u64,
) -> Result<Exported<'a>, Finding> {
    let mut exported = Exported::new(test);
    let planned: Vec<_> = test.cases.iter().filter(|case| case.skip.is_none()).collect();
    for batch in planned.chunks(64) {
        let points: Vec<_> = batch.iter().map(|case| &case.point).collect();
        let specs = test.testset.resolve(&test.variant, &points).into_iter().zip(points);
        let cases: Result<Vec<Prepared>> =
            specs.map(|(spec, point)| Ok(Prepared::new(test, point, spec?, seed))).collect();
        let cases = cases.map_err(|error| Finding::of_diagnostic(FindingKind::Reference, &error))?;
        for ((planned, case), standard) in batch.iter().zip(&cases).zip(references.expect(test, programs, &cases)) {
            let standard = standard?;
            standard.opinions.iter().find_map(|opinion| opinion.fault.clone()).map_or(Ok(()), Err)?;
            exported.add(planned, case, standard.of_reference(&case.spec));
        }
    }
    Ok(exported)
}

pub fn run(VectorsCommand::Export { select, case }: &VectorsCommand) -> Result<Exit> {
    let folder = select.setup.out.as_ref().ok_or_else(|| Diagnostic::new("`vectors export` needs --out DIR"))?;
    let select = &super::rerun::selection(select)?;
    let workspace = Workspace::open(&select.paths, &select.setup)?;
    let (plan, seed) = workspace.plan(select, case.seed)?;
    workspace.require_tools(&plan, Purpose::Export)?;
    super::commands::catch_signals()?;
    let programs = build_references(&plan, &workspace.build_settings()?, &workspace.host)?;
    let platforms = workspace.platforms(&plan, false)?;
    let python = PythonReferences::new(&workspace.python, Cache::open(workspace.project.cache_folder())?, case.timeout);
    let mut by_function: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for pair in
        plan.tests.iter().zip(&programs).filter(|(test, _)| test.has_work() && test.testset.expected_error().is_none())
    {
        by_function.entry(&pair.0.variant.function).or_default().push(pair);
    }
    // Gives the number of cases, or nothing where a reference failed: a file is whole, or is not written.
    let export = |tests: &Vec<(&Test, &Result<ReferencePrograms, Finding>)>| -> Result<Option<usize>> {
        let (mut references, mut all) = (References::new(&platforms, &python, case.timeout), Vec::new());
        for (test, programs) in tests {
            match programs
                .as_ref()
                .map_err(Clone::clone)
                .and_then(|programs| gather(test, programs, &mut references, seed))
            {
                Ok(_) if interrupt::requested() => return Ok(None),
                Ok(exported) => all.push(exported),
                Err(Finding { message, source, detail, .. }) => {
                    let lines = [Some(message), detail, source.map(|source| format!("at {source}"))];
                    note(text::printable(&format!(
                        "ERROR {}\n{}\n",
                        test.name(),
                        text::indent(&text::join(lines.iter().flatten(), "\n"), 2)
                    )));
                    return Ok(None);
                }
            }
        }
        write_files(&all, folder).map(|()| Some(all.iter().map(Exported::len).sum()))
    };
    let counts: Vec<Option<usize>> = by_function.par_iter().map(|(_, tests)| export(tests)).collect::<Result<_>>()?;
    show_issues(&workspace, &plan);
    let (files, cases) = (counts.iter().flatten().count(), counts.iter().flatten().sum());
    let skipped = plan.tests.iter().flat_map(|test| &test.cases).filter(|case| case.skip.is_some()).count();
    let skipped = if skipped > 0 { format!("; {skipped} were skipped") } else { String::new() };
    say(format!(
        "wrote {} to {} in {}{skipped}",
        text::count(cases, "case"),
        text::count(files, "file"),
        folder.display()
    ));
    Ok(match exit_for(&workspace, &plan, files < counts.len()) {
        Exit::Success if files == 0 => Exit::NothingRan,
        exit => exit,
    })
}
