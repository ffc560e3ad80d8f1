//! `fuzz` searches for inputs on which a kernel fails, shrinks them, and on request saves them.

use std::time::Duration;

use clap::Args;

use super::args::{CaseArgs, Format, SelectArgs, parse_seconds};
use super::exit::Exit;
use crate::base::output::{self, note, say};
use crate::base::{FindingKind, Result, files, text};
use crate::config::Sanitizers;
use crate::fuzz::{CampaignLimits, CampaignTally, Discovery};
use crate::report::{Actions, Annotation, fuzz_summary, retire, tally_line};
use crate::workspace::{self, Fuzzed, RunChoice, SearchKind, Workspace};

const DEFAULT_TIME: Duration = Duration::from_secs(10);

#[derive(Debug, Args)]
pub struct FuzzArgs {
    /// How long to search, after the build [default: 10, and then until functions with few inputs are tried on all]
    #[arg(long = "for", value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    /// Make N runs in all, without the corpus of earlier searches, so that the search repeats exactly
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// Store each finding beside its testset, for every later `test` to replay
    #[arg(long)]
    save: bool,
    /// What to print
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    case: CaseArgs,
}

pub fn fuzz(args: &FuzzArgs) -> Result<Exit> {
    let mut request = args.select.selecting_request()?;
    request.run = RunChoice { search: Some(SearchKind::Fuzz), ..args.case.run_choice() };
    request.setup.sanitizers.push(Sanitizers::where_possible(&[FindingKind::Access, FindingKind::Operation]));
    let workspace = Workspace::open(&request)?;
    let folder = workspace.fuzz_folder();
    retire(&folder)?;
    let plan = workspace::plan(&workspace)?;
    let is_unlimited = args.time.is_none() && args.runs.is_none();
    let time = args.time.or(is_unlimited.then_some(DEFAULT_TIME));
    let limits = CampaignLimits { time, runs: args.runs, completes: is_unlimited };
    let Fuzzed { report, discoveries, summaries, tally } = workspace::fuzz(&workspace, &plan, limits)?;

    let written = report.write_undated(&folder);
    let print = if args.format == Format::Json { note } else { say };
    let said = fuzz_summary(&report, &discoveries, &summaries);
    match Actions::detect(&workspace.project.root) {
        Some(actions) => {
            print(Actions::as_text(&said));
            actions.commands(Annotation::of_report(&report)).into_iter().for_each(print);
        }
        None if said.is_empty() => {}
        None => print(said),
    }
    if args.format == Format::Json {
        output::data(|out| report.write_json(out))?;
    }
    written?;
    print(tally_line(&CampaignTally { discoveries: discoveries.len(), ..tally }));
    let most_elements = summaries.iter().map(|(_, summary)| summary.most_elements).max().unwrap_or(0);
    let reach =
        if most_elements > 1 { format!(", with arrays of up to {most_elements} elements") } else { String::new() };
    let searched = text::count(summaries.iter().filter(|(_, summary)| summary.runs > 0).count(), "test");
    print(format!(
        "searched {searched} on {}, seed {}{reach}; reports are in {}",
        report.platform,
        report.seed,
        workspace.shown(&folder)
    ));
    if args.save {
        save(&workspace, discoveries.iter(), print)?;
    } else if discoveries.iter().any(|discovery| discovery.file.is_some()) {
        print("to have every `test` replay the findings, repeat this command with --save".to_owned());
    }
    Ok(match Exit::of_report(&report) {
        Exit::NothingRan if plan.others_have_work => Exit::Success,
        exit => exit,
    })
}

/// Writes the file of each discovery beside its testset, and says so through `print`.
pub fn save<'d>(
    workspace: &Workspace,
    discoveries: impl Iterator<Item = &'d Discovery>,
    print: impl Fn(String),
) -> Result<()> {
    let mut saved = std::collections::HashSet::new();
    for file in discoveries.filter_map(|discovery| discovery.file.as_ref()).filter(|file| saved.insert(&file.path)) {
        files::write_bytes(&file.path, &file.text)?;
        print(format!("saved {}", workspace.shown(&file.path)));
    }
    Ok(())
}
