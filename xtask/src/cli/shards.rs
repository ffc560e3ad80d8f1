//! `ci-matrix` and `merge`: the two ends of a sharded run.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::args::parse_share;
use super::exit::Exit;
use crate::base::output::{self, say};
use crate::base::{Diagnostic, Result};
use crate::config::Project;
use crate::mutate::Mutants;
use crate::report::{self, Actions, Report, summary};
use crate::workspace::current_folder;

/// GitHub's limit for one matrix.
const MOST_JOBS: usize = 256;

#[derive(Debug, Args)]
pub struct MatrixArgs {
    /// The platforms, joined by commas [default: the project's]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    platform: Vec<String>,
    /// How many shards each platform gets
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u16).range(1..))]
    shards: u16,
}

#[derive(Debug, Args)]
pub struct MergeArgs {
    /// The folder of each shard's reports
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder of the joined reports
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Exit with 3 if the shards reach fewer of the lines, which needs --coverage, or catch fewer of their mutants
    #[arg(long, value_name = "PERCENT", value_parser = parse_share)]
    fail_under: Option<f64>,
}

pub fn matrix(args: &MatrixArgs) -> Result<Exit> {
    let project = Project::find(&current_folder()?)?;
    let mut platforms: Vec<&str> = Vec::new();
    for name in &args.platform {
        if !project.platform_names().contains(&name.as_str()) {
            return Err(Diagnostic::new(format!("unknown platform `{name}`")).suggest(name, project.platform_names()));
        }
        if !platforms.contains(&name.as_str()) {
            platforms.push(name);
        }
    }
    if platforms.is_empty() {
        platforms.push(project.default_platform());
    }
    let job = |platform, shard| json!({ "platform": platform, "shard": shard, "shards": args.shards });
    let jobs: Vec<_> = platforms.iter().flat_map(|name| (1..=args.shards).map(move |shard| job(name, shard))).collect();
    if jobs.len() > MOST_JOBS {
        return Err(Diagnostic::new(format!("that is {} jobs, and a matrix holds at most {MOST_JOBS}", jobs.len())));
    }
    output::data(|out| writeln!(out, "{}", json!({ "include": jobs })))?;
    Ok(Exit::Success)
}

pub fn merge(args: &MergeArgs) -> Result<Exit> {
    let hint = |error: Diagnostic| Diagnostic {
        hint: error.hint.or(Some("name each shard's folder, as in shards/*".into())),
        ..error
    };
    let read = |folder: &PathBuf| Ok((folder.display().to_string(), Report::read(folder).map_err(hint)?));
    let shards = args.folders.iter().map(read).collect::<Result<Vec<_>>>();
    let read_mutants = |folder: &PathBuf| Ok((folder.display().to_string(), report::read_mutants(folder)?));
    let mutants = args.folders.iter().map(read_mutants).collect::<Result<Vec<_>>>();
    // An earlier report goes even if a shard cannot be read, unless that report is one of the shards.
    let is_a_shard = args.folders.iter().any(|folder| folder.canonicalize().ok() == args.out.canonicalize().ok());
    if !is_a_shard {
        report::retire(&args.out)?;
    }
    let mut shards = shards?;
    let mutants = mutants?;
    if mutants.iter().any(|(_, mutants)| mutants.is_some()) {
        // Each shard of `mutate` has run all the cases.
        let (_, report) = shards.swap_remove(0);
        return conclude_mutants(args, &report, &report::merge_mutants(mutants)?);
    }
    let whole = report::merge(shards)?;
    if args.fail_under.is_some() && whole.coverage.is_none() {
        return Err(Diagnostic::new("--fail-under needs shards that were run with --coverage"));
    }
    whole.write(&args.out)?;
    say_as_text(args, summary(&whole, false));
    let exit = Exit::of_report(&whole).gated_by_coverage(&whole, args.fail_under, say);
    say(format!("reports are in {}", args.out.display()));
    Ok(exit)
}

fn conclude_mutants(args: &MergeArgs, report: &Report, mutants: &Mutants) -> Result<Exit> {
    report.write_undated(&args.out)?;
    report::write_mutants(mutants, &args.out)?;
    say_as_text(args, format!("{}\n\n{}", summary(report, false), report::mutation_summary(mutants)));
    let exit = if mutants.interrupted { Exit::Failed } else { Exit::of_report(report) };
    let exit = exit.gated_by_mutants(mutants, args.fail_under, say);
    say(format!("reports are in {}", args.out.display()));
    Ok(exit)
}

fn say_as_text(args: &MergeArgs, said: String) {
    say(if Actions::detect(&args.out).is_some() { Actions::as_text(&said) } else { said });
}
