//! The flags that several commands share, and the request that they make.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use regex::Regex;

use crate::base::Result;
use crate::config::{Corner, CornerFlags, Sanitizers};
use crate::plan::{CaseId, Override, Shard};
use crate::workspace::{CaseChoice, DEFAULT_TIMEOUT, Request, RunChoice, Setup, with_last_failures};

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectArgs {
    /// Folders or testset files [default: the project's testsets, or those under the current folder]
    #[arg(value_name = "PATH", help_heading = None)]
    pub paths: Vec<PathBuf>,
    /// Only tests whose full function name matches
    #[arg(short, long, value_name = "REGEX")]
    pub function: Option<Regex>,
    /// Only tests whose device matches
    #[arg(short, long, value_name = "REGEX")]
    pub device: Option<Regex>,
    /// Only this case, also with values outside the sweep; repeatable
    #[arg(long = "case", value_name = "ID", conflicts_with_all = ["sample", "max_samples", "rerun_failed"])]
    pub cases: Vec<String>,
    /// Only case number N, from 0, of each test
    #[arg(long, value_name = "N", conflicts_with = "max_samples")]
    pub sample: Option<u64>,
    /// At most N cases a test, spread evenly from the first to the last
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_samples: Option<u64>,
    /// Replace a sweep's values: NAME=1,2,8 or NAME=1..40; repeatable
    #[arg(long = "set", value_name = "NAME=VALUES")]
    pub overrides: Vec<Override>,
    /// Only shard K, from 1, of N that cost about the same
    #[arg(long, value_name = "K/N", conflicts_with = "rerun_failed")]
    pub shard: Option<Shard>,
    /// Only what did not pass in the last report, with the flags that it was found with
    #[arg(long)]
    pub rerun_failed: bool,
    #[command(flatten)]
    pub setup: SetupArgs,
}

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Building and running")]
pub struct SetupArgs {
    /// What runs the cases [default: TEST_PLATFORM, else the project's setting, else qemu]
    #[arg(long, value_name = "NAME")]
    pub platform: Option<String>,
    /// Also run each case on this platform, and compare; repeatable
    #[arg(long, value_name = "PLATFORM")]
    pub oracle: Vec<String>,
    /// access, operation, value, race, abi or all, joined by commas or `|`
    #[arg(long, value_name = "LIST")]
    pub sanitizer: Vec<Sanitizers>,
    /// What a sanitizer's finding does
    #[arg(long, value_enum, default_value = "trap")]
    pub sanitizer_reporting: Reporting,
    /// How many compilers or simulators run at once [default: one for each processor]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// The folder of the reports [default: target/crosscheck/PLATFORM]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// A value for expressions (config.KEY) and for C (CONFIG_KEY); repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    pub config: Vec<String>,
    /// Such values from a JSON file, which may have comments; repeatable
    #[arg(long, value_name = "FILE")]
    pub config_file: Vec<PathBuf>,
    /// Test this archive instead of the library's sources; repeatable
    #[arg(long = "library", value_name = "FILE.a")]
    pub libraries: Vec<PathBuf>,
    /// Install missing tools through apt, with sudo if needed
    #[arg(long)]
    pub install_tools: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    /// The report on standard output
    Json,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Reporting {
    /// The first fails the case
    #[default]
    Trap,
    /// Each is listed, and the results decide the verdict
    ReportOnly,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Building and running")]
pub struct CaseArgs {
    /// The seed of all random inputs [default: 0, or with --rerun-failed the last run's]
    #[arg(long, value_name = "N|random", value_parser = parse_seed)]
    pub seed: Option<u64>,
    /// How long one case may take [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// Try corner inputs also for testset.cfg files, and where the project's settings turn them off
    #[arg(long, overrides_with = "no_corners")]
    pub corners: bool,
    /// Run each case on its seeded inputs alone
    #[arg(long, overrides_with = "corners")]
    pub no_corners: bool,
    /// Leave out the corner that a failure names; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub skip_corner: Vec<Corner>,
    /// At most N corner runs for each case that gets any [default: by the case's cost and the platform]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub corner_runs: Option<u32>,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Building and running")]
pub struct RunArgs {
    #[command(flatten)]
    pub case: CaseArgs,
    /// Stop at the first case that does not pass
    #[arg(long)]
    pub fail_fast: bool,
    /// Make one call a case and count nothing, for a quick verdict
    #[arg(long)]
    pub no_counters: bool,
    /// Add what fails to the project's known failures
    #[arg(long, conflicts_with = "fail_fast")]
    pub write_known_failures: bool,
    /// Show which lines and branches the cases reach, and write lcov.info
    #[arg(long)]
    pub coverage: bool,
    /// As --coverage, and exit with 3 if fewer of the lines are reached
    #[arg(long, value_name = "PERCENT", value_parser = parse_share)]
    pub fail_under: Option<f64>,
    /// What to print
    #[arg(long, value_enum, default_value = "human")]
    pub format: Format,
}

impl SelectArgs {
    /// The request as the user has typed it.
    pub fn request(&self) -> Request {
        let choice = CaseChoice {
            function: self.function.clone(),
            device: self.device.clone(),
            cases: self.cases.iter().cloned().map(CaseId::from).collect(),
            sample: self.sample,
            max_samples: self.max_samples,
            overrides: self.overrides.clone(),
            shard: self.shard,
            earlier_failures: None,
        };
        Request { choice, ..self.setup.request(&self.paths) }
    }

    /// The request of a command that runs no kernel. Under `--rerun-failed`, it takes all the last failures at once.
    pub fn selecting_request(&self) -> Result<Request> {
        if self.rerun_failed { with_last_failures(&self.request()) } else { Ok(self.request()) }
    }
}

impl SetupArgs {
    /// The request for all the cases under `paths`.
    pub fn request(&self, paths: &[PathBuf]) -> Request {
        let setup = Setup {
            platform: self.platform.clone(),
            oracles: self.oracle.clone(),
            sanitizers: self.sanitizer.clone(),
            is_report_only: self.sanitizer_reporting == Reporting::ReportOnly,
            jobs: self.jobs.map(usize::from),
            out: self.out.clone(),
            config: self.config.clone(),
            config_files: self.config_file.clone(),
            libraries: self.libraries.clone(),
            tflags: std::env::var("TFLAGS").ok().filter(|flags| !flags.is_empty()),
            install_tools: self.install_tools,
        };
        Request { paths: paths.to_vec(), setup, ..Request::default() }
    }
}

impl CaseArgs {
    pub fn run_choice(&self) -> RunChoice {
        let corners = CornerFlags {
            are_on: (self.corners || self.no_corners).then_some(self.corners),
            skipped: self.skip_corner.clone(),
            runs: self.corner_runs,
        };
        RunChoice { seed: self.seed, timeout: self.timeout.unwrap_or(DEFAULT_TIMEOUT), corners, ..RunChoice::default() }
    }
}

impl RunArgs {
    pub fn run_choice(&self) -> RunChoice {
        let coverage = self.coverage || self.fail_under.is_some();
        RunChoice { fail_fast: self.fail_fast, no_counters: self.no_counters, coverage, ..self.case.run_choice() }
    }
}

fn parse_seed(written: &str) -> Result<u64, &'static str> {
    use std::hash::{BuildHasher, RandomState};
    if written == "random" {
        // A seed of 32 bits is short enough to type, and for any reader of JSON to keep exact.
        Ok(RandomState::new().hash_one(0) >> 32)
    } else {
        written.parse().map_err(|_| "expected a whole number from 0 up, or `random`")
    }
}

pub fn parse_seconds(written: &str) -> Result<Duration, &'static str> {
    let seconds = written.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds above 0, up to a million")
}

pub fn parse_percent(written: &str) -> Result<f64, &'static str> {
    let number = written.strip_suffix('%').unwrap_or(written).parse::<f64>().ok();
    number.filter(|percent| percent.is_finite() && *percent >= 0.0).ok_or("expected a number from 0 up, such as 2.5")
}

pub fn parse_share(written: &str) -> Result<f64, &'static str> {
    parse_percent(written)
        .ok()
        .filter(|percent| *percent <= 100.0)
        .ok_or("expected a number from 0 to 100, such as 92.5")
}
