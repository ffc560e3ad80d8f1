//! `mutate` runs the cases, plants faults in the code that they test, and says which faults they miss.

use std::time::Instant;

use clap::Args;

use super::args::{CaseArgs, SelectArgs, parse_share};
use super::exit::Exit;
use super::fuzz::save;
use crate::base::output::say;
use crate::base::{Diagnostic, FindingKind, Result};
use crate::mutate::{Mutant, MutantChoice, MutantStatus, Mutated, Revision};
use crate::report::{Actions, mutation_summary, retire, summary, write_mutants};
use crate::workspace::{self, RunChoice, SearchKind, Workspace};

#[derive(Debug, Args)]
pub struct MutateArgs {
    /// Only mutants on lines that differ from this git revision
    #[arg(long, value_name = "REVISION")]
    in_diff: Option<String>,
    /// Exit with 3 if fewer of the mutants are caught
    #[arg(long, value_name = "PERCENT", value_parser = parse_share)]
    fail_under: Option<f64>,
    /// Store each input that would catch a mutant beside its testset, for every later `test` to replay
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    case: CaseArgs,
}

pub fn mutate(args: &MutateArgs) -> Result<Exit> {
    let started = Instant::now();
    let mut request = args.select.selecting_request()?;
    request.run = RunChoice { search: Some(SearchKind::Mutate), ..args.case.run_choice() };
    // A shard has a part of the mutants, and all the cases.
    let shard = request.choice.shard.take();
    let workspace = Workspace::open(&request)?;
    check_request(&workspace)?;
    let root = &workspace.project.root;
    let changed_since = args.in_diff.as_ref().map(|written| Revision::find(written, root)).transpose()?;
    let choice = MutantChoice { changed_since, shard, has_all_tests: selects_all_tests(&args.select) };
    let print = |said: String| say(if Actions::detect(root).is_some() { Actions::as_text(&said) } else { said });

    let out = workspace.out();
    retire(&out)?;
    let mut plan = workspace::plan(&workspace)?;
    // Instruction tests and interleaving tests catch no mutants.
    plan.tests.retain(|test| test.as_kernel().is_some());
    let report = workspace::execute(&workspace, &plan)?.report;
    report.write_undated(&out)?;
    print(format!("{}\n", summary(&report, false)));
    let exit = Exit::of_report(&report);
    if !matches!(exit, Exit::Success | Exit::Failed) {
        return Ok(exit);
    }

    let Mutated { mut mutants, discoveries } = workspace::mutate(&workspace, &plan, &choice)?;
    if exit == Exit::Failed {
        mutants.warnings.push("the cases that fail without any mutant are left out".to_owned());
    }
    let written = write_mutants(&mutants, &out);
    print(mutation_summary(&mutants));
    written?;
    let is_unexplained = |mutant: &Mutant| mutant.status == MutantStatus::Survived && !mutant.has_catching_input;
    if mutants.mutants.iter().any(is_unexplained) && !workspace.sanitizers.has(FindingKind::Access) {
        say("to catch a survivor that only reads outside a buffer, add --sanitizer access".to_owned());
    }
    if args.save {
        save(&workspace, discoveries.iter(), say)?;
    } else if !discoveries.is_empty() {
        say("to have every `test` replay the inputs that were found, repeat this command with --save".to_owned());
    }
    let may_be_empty = args.in_diff.is_some() || shard.is_some();
    let exit = match exit {
        Exit::Success if mutants.mutants.is_empty() && !may_be_empty => Exit::NothingRan,
        exit => exit.gated_by_mutants(&mutants, args.fail_under, say),
    };
    let seconds = started.elapsed().as_secs_f64();
    say(format!("took {seconds:.2} s; reports are in {}", workspace.shown(&out)));
    Ok(Exit::unless_interrupted(exit))
}

fn check_request(workspace: &Workspace) -> Result<()> {
    if !workspace.request.setup.libraries.is_empty() {
        return Err(Diagnostic::new("`mutate` needs the library's sources, so it cannot take --library"));
    }
    if workspace.sanitizers.has(FindingKind::Value) || workspace.sanitizers.has(FindingKind::Race) {
        let error =
            Diagnostic::new("`mutate` cannot use the sanitizers `value` and `race`, which need builds of their own");
        return Err(error.hint("give --sanitizer access,operation,abi"));
    }
    Ok(())
}

fn selects_all_tests(select: &SelectArgs) -> bool {
    let SelectArgs { paths, function, device, cases, rerun_failed, .. } = select;
    paths.is_empty() && function.is_none() && device.is_none() && cases.is_empty() && !rerun_failed
}
