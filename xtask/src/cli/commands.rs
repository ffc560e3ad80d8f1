//! The commands, and the way from each to its exit code.

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use super::args::{CaseArgs, RunArgs, SelectArgs, SetupArgs};
use super::bench::{self, BenchCommand};
use super::debug::{self, DebugArgs};
use super::exit::Exit;
use super::fuzz::{self, FuzzArgs};
use super::init::{self, InitArgs};
use super::mutate::{self, MutateArgs};
use super::new::{self, NewArgs};
use super::profile::{self, ProfileArgs};
use super::report::{self, PageArgs, ReportArgs};
use super::shards::{self, MatrixArgs, MergeArgs};
use super::vectors::{self, VectorsCommand};
use super::{check, doctor, test, untested, watch};
use crate::base::{Result, cache_upkeep, output, response_files, text, verbose};
use crate::workspace::program_name;

/// Tests and benchmarks C kernels on RISC-V simulators and boards
#[derive(Parser)]
#[command(name = "crosscheck", version)]
struct CommandLine {
    /// Show each compiler and simulator command, and why a file is compiled again
    #[arg(short, long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build and run the testsets, and write the reports
    Test {
        #[command(flatten)]
        select: SelectArgs,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Search for inputs that the testsets do not list, and on which a kernel fails
    Fuzz(FuzzArgs),
    /// Plant small faults in the kernels, and show those that no case catches
    Mutate(MutateArgs),
    /// Print the ids of the selected cases
    List(SelectArgs),
    /// Plan, compile and link, without running
    Check {
        #[command(flatten)]
        select: SelectArgs,
        /// Instead, list the functions in the headers that no testset calls
        #[arg(long, help_heading = None)]
        untested: bool,
    },
    /// Run the testsets, and then again whatever a saved file affects
    Watch {
        #[command(flatten)]
        select: SelectArgs,
        #[command(flatten)]
        case: CaseArgs,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Write a run's results as one HTML page
    Report(ReportArgs),
    /// Measure a function, or all untested ones, and write a testset for it
    New(NewArgs),
    /// Join the reports of a run's shards
    Merge(MergeArgs),
    /// Print a GitHub Actions matrix of platforms and shards
    CiMatrix(MatrixArgs),
    /// Show and compare benchmark files
    #[command(subcommand)]
    Bench(BenchCommand),
    /// Shrink one failing case and write a stand-alone reproducer, or open it in gdb
    Debug(DebugArgs),
    /// Show where the instructions or the cycles of one case go, by function and line
    Profile(ProfileArgs),
    /// Golden vectors
    #[command(subcommand)]
    Vectors(VectorsCommand),
    /// Write the settings for the repository in this folder
    Init(InitArgs),
    /// List the tools that were found
    Doctor(SetupArgs),
    /// Print a shell's completions for `crosscheck`
    Completions { shell: clap_complete::Shell },
    /// Print a JSON Schema, with which editors complete and check a file
    Schema { file: Schema },
}

#[derive(Clone, Copy, ValueEnum)]
enum Schema {
    /// testset.toml
    Testset,
    /// crosscheck.toml
    Settings,
}

fn print(bytes: impl AsRef<[u8]>) -> Result<Exit> {
    output::data(|out| out.write_all(bytes.as_ref())).map(|()| Exit::Success)
}

fn run(command: &Command) -> Result<Exit> {
    match command {
        Command::Test { select, run } => test::test(select, run),
        Command::Fuzz(args) => fuzz::fuzz(args),
        Command::Mutate(args) => mutate::mutate(args),
        Command::List(select) => check::list(select),
        Command::Check { select, untested: false } => check::check(select),
        Command::Check { select, untested: true } => untested::untested(select),
        Command::Watch { select, case, page } => watch::watch(select, case, page),
        Command::Report(args) => report::report(args),
        Command::New(args) => new::new(args),
        Command::Merge(args) => shards::merge(args),
        Command::CiMatrix(args) => shards::matrix(args),
        Command::Schema { file: Schema::Testset } => print(include_str!("../../schemas/testset.json")),
        Command::Schema { file: Schema::Settings } => print(include_str!("../../schemas/settings.json")),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut CommandLine::command(), "crosscheck", &mut script);
            print(script)
        }
        Command::Vectors(command) => vectors::run(command),
        Command::Debug(args) => debug::debug(args),
        Command::Profile(args) => profile::profile(args),
        Command::Init(args) => init::init(args),
        Command::Doctor(setup) => doctor::doctor(setup),
        Command::Bench(command) => bench::bench(command),
    }
}

/// Each batch of cases frees what the next allocates, and glibc would hand it back to the kernel in between.
fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it only sets parameters of the allocator.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
}

/// A `test` whose flags are wrong has not started either. Only `--out` tells for sure where it would have written.
fn retire_named_reports() {
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let command = words.iter().find(|word| !word.starts_with('-'));
    if command.is_some_and(|command| command == "test") {
        for folder in response_files::values_of("--out", &words) {
            let _ = crate::report::retire(folder.trim_start_matches('=').as_ref());
        }
    }
}

pub fn main() -> ExitCode {
    keep_freed_memory();
    let matches = CommandLine::command().bin_name(program_name()).try_get_matches().unwrap_or_else(|error| {
        if error.use_stderr() {
            retire_named_reports();
        }
        error.exit()
    });
    let command_line = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if command_line.verbose {
        verbose::turn_on();
    }
    let exit = run(&command_line.command).unwrap_or_else(|error| {
        output::note(format!("error: {}", text::printable(&error.to_string())));
        Exit::unless_interrupted(Exit::CannotStart)
    });
    cache_upkeep::release();
    exit.into()
}
