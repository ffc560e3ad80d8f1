//! The commands, and the way from each to its exit code.

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use super::args::{RunArgs, SelectArgs, SetupArgs};
use super::bench::{self, BenchCommand};
use super::debug::{self, DebugArgs};
use super::exit::Exit;
use super::vectors::{self, VectorsCommand};
use super::workspace::current_folder;
use super::{check, init, install, output, test};
use crate::base::{Diagnostic, Result, interrupt, text};
use crate::config::Project;

/// Tests and benchmarks C kernels on RISC-V simulators and boards
#[derive(Parser)]
#[command(name = "crosscheck", version)]
enum Command {
    /// Build and run the testsets, and write the reports
    Test {
        #[command(flatten)]
        select: SelectArgs,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Print the ids of the selected cases
    List(SelectArgs),
    /// Plan, compile and link, without running
    Check(SelectArgs),
    /// Show and compare benchmark files
    #[command(subcommand)]
    Bench(BenchCommand),
    /// Shrink one failing case and write a stand-alone reproducer, or open it in gdb
    Debug(DebugArgs),
    /// Golden vectors
    #[command(subcommand)]
    Vectors(VectorsCommand),
    /// Write the settings for the repository in this folder
    Init {
        /// Also make a virtual environment for Python testsets
        #[arg(long)]
        install_tools: bool,
    },
    /// List the tools that were found
    Doctor(SetupArgs),
}

/// What the user typed to start this program.
pub fn program_name() -> &'static str {
    if std::env::var_os("CARGO_MANIFEST_DIR").is_some() { "cargo xtask" } else { "crosscheck" }
}

/// From here on an interrupt lets the command stop its children and write its reports.
pub fn catch_signals() -> Result<()> {
    interrupt::catch().map_err(|error| Diagnostic::new(format!("cannot catch signals: {error}")))
}

fn run(command: &Command) -> Result<Exit> {
    match command {
        Command::Test { select, run } => test::test(select, run),
        Command::List(select) => check::list(select),
        Command::Check(select) => check::check(select),
        Command::Vectors(command) => vectors::run(command),
        Command::Debug(args) => debug::debug(args),
        Command::Init { install_tools } => init::init(*install_tools),
        Command::Doctor(setup) => install::doctor(setup),
        Command::Bench(command) => {
            let here = current_folder()?;
            let results = Project::find(&here)?.results_folder();
            bench::run(command, results.strip_prefix(&here).unwrap_or(&results), &mut std::io::stdout())
                .map_err(|error| Diagnostic::new(error.to_string()))
        }
    }
}

pub fn main() -> ExitCode {
    let matches = Command::command().bin_name(program_name()).get_matches();
    let command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let exit = run(&command).unwrap_or_else(|error| {
        output::note(format!("error: {}", text::printable(&error.to_string())));
        interrupt::signal().map_or(Exit::CannotStart, Exit::Interrupted)
    });
    exit.into()
}
