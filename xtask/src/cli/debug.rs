//! `debug`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::args::{CaseArgs, SelectArgs, SetupArgs};
use super::check::show_issues;
use super::exit::Exit;
use super::install;
use super::output::{note, say};
use super::workspace::{Purpose, Workspace};
use crate::base::{Diagnostic, FindingKind, Result, interrupt, text};
use crate::build::{Instrument, Target};
use crate::debug::{debugger, fails_alike, run_gdb, shrink_data, smaller_points, write_reproducer};
use crate::plan::Plan;
use crate::reference::Prepared;
use crate::report::{Report, failure_block};
use crate::run::{CaseResult, Examiner, Programs, Ready, RunOptions, Runner};

/// After these, the smallest case so far is taken.
const SWEEP_TIME: Duration = Duration::from_secs(30);
const DATA_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Args)]
pub struct DebugArgs {
    /// The case, as `list` prints it
    id: String,
    /// Where its testset is [default: the project's testsets]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Do not shrink it: start QEMU and gdb, stopped at the function's first instruction
    #[arg(long)]
    gdb: bool,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    case: CaseArgs,
}

struct Debugger<'a> {
    args: &'a DebugArgs,
    workspace: Workspace,
    options: RunOptions,
}

impl Debugger<'_> {
    fn select(&self, cases: Vec<String>) -> SelectArgs {
        SelectArgs { paths: self.args.paths.clone(), cases, setup: self.args.setup.clone(), ..SelectArgs::default() }
    }

    fn build(&self, ids: Vec<String>) -> Result<(Plan, Programs)> {
        let (mut plan, _) = self.workspace.plan(&self.select(ids), Some(self.options.seed))?;
        self.workspace.require_tools(&plan, Purpose::Run)?;
        let (programs, _) = self.workspace.build(&mut plan)?;
        Ok((plan, programs))
    }

    fn run(&self, (plan, programs): &(Plan, Programs)) -> Result<Vec<CaseResult>> {
        self.workspace.with_runner((plan, programs), &self.options, &|_| {}, |runner| runner.run())
    }

    /// Lowers one sweep after the other, until none can go lower.
    fn shrink_sweeps(&self, built: &(Plan, Programs), mut best: CaseResult) -> Result<CaseResult> {
        let (test, deadline) = (&built.0.tests[0], Instant::now() + SWEEP_TIME);
        let (mut point, mut settled) = (test.cases[0].point.clone(), 0);
        for axis in (0..point.0.len()).cycle() {
            if settled == point.0.len() || Instant::now() > deadline || interrupt::requested() {
                break;
            }
            settled += 1;
            // These failures each cost a boot, so the smallest few values are tried by themselves first.
            let is_slow = best.findings[0].kind != FindingKind::Mismatch;
            let mut candidates = smaller_points(&point, axis, best.findings[0].kind == FindingKind::Timeout);
            // No cores means all of them.
            candidates.retain(|point| {
                test.testset.resolve(&test.variant, &[point]).iter().flatten().all(|spec| spec.cores() != Some(0))
            });
            for points in candidates.chunks(if is_slow { 4 } else { usize::MAX }) {
                let ids: Vec<String> = points.iter().map(|point| format!("{}:{point}", test.name())).collect();
                let results = self.run(&self.build(ids.clone())?)?;
                let alike =
                    |id: &String| results.iter().find(|result| result.id.as_str() == id && fails_alike(result, &best));
                if let Some((smaller, result)) =
                    points.iter().zip(&ids).find_map(|(point, id)| Some((point, alike(id)?)))
                {
                    (point, best, settled) = (smaller.clone(), result.clone(), 1);
                    break;
                }
            }
        }
        Ok(best)
    }

    fn folder(&self) -> PathBuf {
        self.workspace.out().join("debug")
    }

    fn show(&self, result: &CaseResult) -> String {
        let again = super::test::again(&self.workspace, &self.select(Vec::new()), &self.args.case, self.options.seed);
        failure_block(&Report { again, ..Report::default() }, result)
    }

    fn finish<'r>(&self, runner: &'r Runner<'r>, by_sweeps: CaseResult) -> Result<()> {
        let Workspace { project, host, .. } = &self.workspace;
        say(format!("the smallest case that fails alike:\n\n{}\n", self.show(&by_sweeps)));
        let (mut examiner, ready) = the_case(runner)?;
        let (ready, result) = shrink_data(&mut examiner, (ready, by_sweeps), Instant::now() + DATA_TIME);
        drop(examiner);
        say(format!("with the simplest data found:\n{}\n", text::indent(&inputs(&ready), 2)));
        result.findings.iter().for_each(|finding| {
            say(text::indent(
                &text::join([Some(&finding.message), finding.detail.as_ref()].into_iter().flatten(), "\n"),
                2,
            ))
        });
        let (settings, qemu) = (
            self.workspace.build_settings()?,
            project.platform(if runner.platform.config.is_host() { "host" } else { "qemu" })?,
        );
        let device = project.device(&ready.test.device.name, &qemu)?;
        let [target, host] =
            [&qemu, host].map(|platform| Target::for_kernels(&settings, platform, &device, Instrument::default()));
        write_reproducer(&self.folder(), &project.root, &ready, &result, [&target?, &host?])?;
        let folder = self.workspace.shown(&self.folder());
        say(format!(
            "\nwrote {folder}/reproducer.c; to build and run it: {}",
            text::shell_word(&format!("{folder}/run.sh"))
        ));
        Ok(())
    }
}

/// The plan's one case, with its expectation.
fn the_case<'a>(runner: &'a Runner<'a>) -> Result<(Examiner<'a>, Ready<'a>)> {
    let (test, failed) = (&runner.plan.tests[0], |finding: &crate::base::Finding| Diagnostic::new(&finding.message));
    let runnable = runner.programs.tests[0]
        .as_ref()
        .ok_or_else(|| Diagnostic::new("that case is skipped, or is not a kernel's"))?
        .as_ref()
        .map_err(failed)?;
    let (planned, mut examiner) = (&test.cases[0], Examiner::new(runner, runnable.kernel.clone()));
    let spec = test.testset.resolve(&test.variant, &[&planned.point]).remove(0)?;
    let ready = examiner
        .prepare(test, runnable, vec![(planned, Prepared::new(test, &planned.point, spec, runner.options.seed))])
        .pop();
    Ok((examiner, ready.ok_or_else(|| Diagnostic::new("interrupted"))?.map_err(|finding| failed(&finding))?))
}

fn inputs(Ready { case, .. }: &Ready<'_>) -> String {
    const SHOWN: usize = 32;
    let line = |(index, arg): (usize, &crate::spec::Arg)| {
        let of_array = arg.array().filter(|array| array.is_read()).map(|array| {
            let (element, bytes) = (array.ty.element, case.loaded(index));
            let values = (0..bytes.len() / element.bytes()).map(|at| element.show(element.load(&bytes, at)));
            format!(
                "[{}{}]",
                text::join(values.clone().take(SHOWN), ", "),
                if values.len() > SHOWN { ", ..." } else { "" }
            )
        });
        let values = of_array.or(arg.scalar().map(|scalar| scalar.ty.element.show(case.start.scalars[index])))?;
        Some(format!("{} = {values}", arg.name))
    };
    text::join(case.spec.args.iter().enumerate().filter_map(line), "\n")
}

pub fn debug(args: &DebugArgs) -> Result<Exit> {
    let mut workspace = Workspace::open(&args.paths, &args.setup)?;
    // Known failures are failures here.
    (workspace.platform.repeats, workspace.project.known_failures) = (0, Vec::new());
    let options = RunOptions {
        is_report_only: false,
        ..workspace.run_options(args.case.seed.unwrap_or(0), args.case.timeout, false)
    };
    let mut this = Debugger { args, workspace, options };
    super::commands::catch_signals()?;
    let built = this.build(vec![args.id.clone()])?;
    if built.0.tests.is_empty() {
        show_issues(&this.workspace, &built.0);
        return Ok(Exit::Failed);
    }
    if args.gdb {
        install::require([debugger()].into_iter(), args.setup.install_tools)?;
        note(format!("the program and gdb's commands are in {}", this.workspace.shown(&this.folder())));
        let is_done = this.workspace.with_runner((&built.0, &built.1), &this.options, &|_| {}, |runner| {
            let (_, ready) = the_case(runner)?;
            let (job, function) = (ready.job(runner).encode(1, 0), &ready.test.variant.function);
            run_gdb(&this.folder(), runner.platform.config, &ready.runnable.kernel.elf, &job, function)
        });
        return Ok(if is_done?? { Exit::Success } else { Exit::Failed });
    }
    let first = this.run(&built)?.remove(0);
    let is_kernels = |kind| {
        ![FindingKind::Build, FindingKind::Reference, FindingKind::Platform, FindingKind::State, FindingKind::Step]
            .contains(&kind)
    };
    if !built.0.tests[0].has_work() || !first.findings.first().is_some_and(|finding| is_kernels(finding.kind)) {
        say(format!("{}\nthere is nothing to shrink", this.show(&first)));
        if !first.status.is_bad() {
            note("to see an earlier failure, repeat that run's --platform, --seed and --sanitizer");
        }
        return Ok(if first.status.is_bad() { Exit::Failed } else { Exit::Success });
    }
    if first.findings[0].kind == FindingKind::Timeout {
        this.options.timeout /= 10;
    }
    let smallest = this.shrink_sweeps(&built, first)?;
    let built = this.build(vec![smallest.id.to_string()])?;
    this.workspace
        .with_runner((&built.0, &built.1), &this.options, &|_| {}, |runner| this.finish(runner, smallest))??;
    Ok(interrupt::signal().map_or(Exit::Failed, Exit::Interrupted))
}
