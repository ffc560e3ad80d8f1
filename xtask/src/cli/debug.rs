//! `debug` shrinks one failing case and writes a stand-alone reproducer, or opens the case in gdb, or writes
//! the waveform of its call.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::args::{CaseArgs, SetupArgs};
use super::exit::Exit;
use super::issues::show_issues;
use crate::base::output::{note, say};
use crate::base::{Diagnostic, Finding, FindingKind, Result, files, interrupt, text};
use crate::build::{Flavor, Target};
use crate::corners::Input;
use crate::debug::{
    ReproducerTargets, core_of, debugger, may_escape_reproducer, run_gdb, show_inputs, write_reproducer,
};
use crate::drivers::{BatchRun, FailingPoint, OnlyCase, SweepShrinker, not_a_kernel, shrink_data, with_corners};
use crate::exec::{CaseResult, Environment, Executor, ReadyCase};
use crate::judge::Status;
use crate::plan::{CaseId, Test};
use crate::platform::{Waves, with_detours};
use crate::programs::{BuildContext, BuiltPlan, BuiltTest, build_plan};
use crate::report::{Report, failure_block};
use crate::workspace::{self, Observing, Purpose, RunResources, Workspace, install};

/// After this long, the smallest parameters so far are taken.
const SWEEP_TIME: Duration = Duration::from_secs(30);
/// After this long, the simplest data so far is taken.
const DATA_TIME: Duration = Duration::from_secs(2);
/// While a hang is shrunk, each try gets one part in this many of the time limit.
const HANG_DIVISOR: u32 = 10;
const WAVES: &str = "waves.vcd";
/// `MOST_CYCLES_IN_WAVES` of the test bench.
const MOST_CYCLES_IN_WAVES: u64 = 200_000;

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
    /// Do not shrink it: write the waveform of its call on an RTL core
    #[arg(long, conflicts_with = "gdb")]
    waves: bool,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    case: CaseArgs,
}

pub fn debug(args: &DebugArgs) -> Result<Exit> {
    let mut request = args.setup.request(&args.paths);
    request.choice.cases = vec![CaseId::from(args.id.clone())];
    request.run = args.case.run_choice();
    request.run.waves = args.waves;
    let mut workspace = Workspace::open(&request)?;
    if args.waves && !workspace.platform.sees_each_cycle() {
        let error =
            Diagnostic::new(format!("--waves needs an RTL core, and the platform is {}", workspace.platform.name));
        return Err(error.hint("add --platform verilator"));
    }
    // A known failure is a failure here.
    workspace.project.known_failures.clear();
    interrupt::catch()?;

    let plan = workspace::plan(&workspace)?;
    // Only a budget needs the counts of warm caches.
    if !plan.tests.iter().filter_map(Test::as_kernel).any(|kernel| kernel.testset.has_budget()) {
        workspace.platform.repeats = 0;
    }
    workspace::require_tools(&workspace, &plan, Purpose::Run)?;
    let builds = workspace.build_context()?;
    let observing = Observing::start(&workspace, &builds, &plan)?;
    observing.warning.iter().for_each(|warning| text::warn(warning));
    let built = build_plan(&builds, &plan)?;
    if built.tests.is_empty() {
        show_issues(&workspace, &built.issues);
        return Ok(Exit::Failed);
    }
    if args.gdb {
        install::require([debugger()], args.setup.install_tools)?;
    }
    let resources = RunResources::open(&workspace, built.planned_tests(), built.has_kernels())?;
    let mut environment = resources.environment(&observing);
    // A sanitizer's finding is a failure here too.
    environment.verdicts.is_report_only = false;
    let mut debugger = Debugger { workspace: &workspace, builds: &builds, environment };
    if args.gdb {
        debugger.open_in_gdb(&built.tests[0])
    } else if args.waves {
        debugger.write_waves(&built)
    } else {
        debugger.shrink(&built)
    }
}

struct Debugger<'a> {
    workspace: &'a Workspace,
    builds: &'a BuildContext<'a>,
    environment: Environment<'a>,
}

impl Debugger<'_> {
    fn folder(&self) -> PathBuf {
        self.workspace.out().join("debug")
    }

    fn open_in_gdb(&self, built: &BuiltTest<'_>) -> Result<Exit> {
        note(format!("the program and gdb's commands are in {}", self.workspace.shown(&self.folder())));
        let (OnlyCase { ready, .. }, _) = self.start_only_case(built, true)?;
        let job = ready.job(&self.environment).encode(1, 0);
        let function = &ready.kernel.test.variant.function;
        let is_done = run_gdb(
            &self.folder(),
            &self.workspace.platform,
            &core_of(&ready),
            &ready.kernel.program.elf,
            &job,
            function,
        )?;
        Ok(if is_done { Exit::Success } else { Exit::Failed })
    }

    /// A case that gets to no call has the waveform of its boot instead.
    fn write_waves(&self, plan: &BuiltPlan<'_>) -> Result<Exit> {
        let path = files::join(&self.workspace.here, self.folder().join(WAVES));
        files::write_bytes(&path, "")?;
        let is_written = || path.metadata().is_ok_and(|file| file.len() > 0);
        let result = self.run_with_waves(plan, Waves { path: path.clone(), is_of_boot: false })?;
        say(format!("{}\n", self.show(&result)));
        if !is_written() {
            self.run_with_waves(plan, Waves { path: path.clone(), is_of_boot: true })?;
            if is_written() {
                say(format!("the case has made no call, so {} shows the boot", self.workspace.shown(&path)));
            } else {
                let _ = std::fs::remove_file(&path);
                say("there is no waveform, since the case has not run");
            }
            return Ok(Exit::Failed);
        }
        say(format!("wrote {}", self.workspace.shown(&path)));
        let is_long = result.counters.cycles.is_some_and(|cycles| cycles > MOST_CYCLES_IN_WAVES);
        if is_long || result.status == Status::TimedOut {
            say(format!("a waveform holds at most the first {MOST_CYCLES_IN_WAVES} cycles of a call"));
        }
        Ok(if result.status.is_bad() { Exit::Failed } else { Exit::Success })
    }

    /// The waveform is that of the seeded run, unless that run passes and a corner run fails.
    fn run_with_waves(&self, plan: &BuiltPlan<'_>, waves: Waves) -> Result<CaseResult> {
        let built = &plan.tests[0];
        let Some(kernel) = built.kernel() else {
            self.environment.platform.record_waves(waves);
            return Ok(self.run_whole(plan));
        };
        let (OnlyCase { ready, .. }, _) = self.start_only_case(built, !waves.is_of_boot)?;
        self.environment.platform.record_waves(waves);
        let mut only = OnlyCase { executor: Executor::start(&self.environment, &kernel.program), ready };
        only.run().ok_or_else(|| Diagnostic::new("interrupted"))
    }

    /// Runs the plan's one case as `test` does.
    fn run_whole(&self, plan: &BuiltPlan<'_>) -> CaseResult {
        let batch =
            BatchRun { plan, environment: &self.environment, builds: self.builds, fail_fast: false, listener: &|_| {} };
        batch.run().remove(0)
    }

    fn shrink(&mut self, plan: &BuiltPlan<'_>) -> Result<Exit> {
        let result = self.run_whole(plan);
        let test = plan.tests[0].test;
        let kernels_fault = result.findings.first().filter(|finding| is_kernels_fault(finding));
        let (Some(kernel_test), Some(fault)) = (test.as_kernel(), kernels_fault) else {
            return Ok(self.nothing_to_shrink(&result));
        };
        if fault.kind == FindingKind::Timeout {
            self.environment.options.timeout /= HANG_DIVISOR;
        }

        let planner = self.workspace.planner();
        let shrinker = SweepShrinker {
            environment: &self.environment,
            planner: &planner,
            builds: self.builds,
            info: &test.info,
            test: kernel_test,
        };
        let failing = self.failing_point(&plan.tests[0], result)?;
        let smallest = shrinker.shrink(failing, Instant::now() + SWEEP_TIME)?;
        say(format!("the smallest case that fails alike:\n\n{}\n", self.show(&smallest.result)));

        if smallest.result.findings.first().is_some_and(|finding| finding.kind == FindingKind::Budget) {
            say("its results are right, so there is no reproducer; `profile` shows where a case's time goes");
            return Ok(Exit::unless_interrupted(Exit::Failed));
        }

        let smallest_plan = planner.plan_points(&test.info, kernel_test, &[smallest.point]);
        let smallest_built = build_plan(self.builds, &smallest_plan)?;
        let built = smallest_built.tests.first().ok_or_else(not_a_kernel)?;
        let (OnlyCase { mut executor, ready }, inputs) =
            self.start_only_case(built, smallest.result.is_from_corner())?;
        let (ready, result) = shrink_data(&mut executor, &inputs, ready, smallest.result, Instant::now() + DATA_TIME);
        drop(executor);
        show_simplest(&ready, &result);
        self.write_reproducer(&ready, &result)?;
        Ok(Exit::unless_interrupted(Exit::Failed))
    }

    /// A corner run may have other sizes than its case. The shrinking then starts from those sizes.
    fn failing_point(&self, built: &BuiltTest<'_>, result: CaseResult) -> Result<FailingPoint> {
        let case = &built.test.cases[0];
        if case.tries_vector_sizes && result.is_from_corner() {
            let (mut only, _) = self.start_only_case(built, true)?;
            if only.ready.case.point != case.point
                && let Some(result) = only.run().filter(|result| result.status.is_bad())
            {
                return Ok(FailingPoint { point: only.ready.case.point, result });
            }
        }
        Ok(FailingPoint { point: case.point.clone(), result })
    }

    /// Starts the program of a test that has one case. With `tries_corners`, a corner run that fails takes the place of
    /// a seeded run that passes. Also gives the arguments whose values the testset leaves open.
    fn start_only_case<'k>(
        &self,
        built: &'k BuiltTest<'_>,
        tries_corners: bool,
    ) -> Result<(OnlyCase<'_, 'k>, Vec<Input>)> {
        let mut only = OnlyCase::start(&self.environment, built)?;
        let mut inputs = Input::all(&only.ready.case.spec);
        let case = &built.test.cases[0];
        if let Some(test) = built.test.as_kernel().filter(|_| tries_corners && case.corners.is_some())
            && let Some(result) = only.run()
        {
            (only.ready, _) = with_corners(&mut only.executor, test, case, (only.ready, result));
            if only.ready.case.point != case.point {
                inputs = Input::all(&only.ready.case.spec);
            }
        }
        Ok((only, inputs))
    }

    fn show(&self, result: &CaseResult) -> String {
        failure_block(&Report { again: workspace::again(self.workspace), ..Report::default() }, result)
    }

    fn nothing_to_shrink(&self, result: &CaseResult) -> Exit {
        say(format!("{}\nthere is nothing to shrink", self.show(result)));
        if result.status.is_bad() {
            return Exit::Failed;
        }
        note("to see an earlier failure, repeat that run's --platform, --seed, --sanitizer and flags for corners");
        Exit::Success
    }

    fn write_reproducer(&self, ready: &ReadyCase<'_>, result: &CaseResult) -> Result<()> {
        let Workspace { project, platform, host, .. } = self.workspace;
        let platform = project.platform(platform.reproducer_platform())?;
        let tested = &ready.kernel.test.device;
        let mut device = project.device(&tested.name, &platform)?;
        device.passes_half_floats = tested.passes_half_floats;
        let usual = Target::for_kernels(&self.builds.settings, &platform, &device, &Flavor::default())?;
        let host = Target::for_kernels(&self.builds.settings, host, &device, &Flavor::default())?;
        write_reproducer(&self.folder(), &project.root, ready, result, &ReproducerTargets { usual, host })?;
        let folder = self.workspace.shown(&self.folder());
        let script = text::shell_word(&format!("{folder}/run.sh"));
        say(format!("\nwrote {folder}/reproducer.c; to build and run it: {script}"));
        if result.findings.first().is_some_and(|finding| may_escape_reproducer(finding, &device)) {
            say("only crosscheck's sanitizer sees this access, so run.sh may pass; to stop at it, use `debug --gdb`");
        }
        if with_detours(&platform, &core_of(ready), &ready.kernel.program.elf)?.is_some() {
            say("this QEMU aborts on the program's `vfcvt.rtz`, so run.sh needs QEMU 8.1; or use `debug --gdb`");
        }
        Ok(())
    }
}

/// Only what the kernel does wrong can be shrunk, and not a fault of a tool or of the reference.
fn is_kernels_fault(finding: &Finding) -> bool {
    !matches!(finding.kind, FindingKind::Build | FindingKind::Reference | FindingKind::Platform)
}

fn show_simplest(ready: &ReadyCase<'_>, result: &CaseResult) {
    say(format!("with the simplest data found:\n{}\n", text::indent(&show_inputs(&ready.case), 2)));
    for finding in &result.findings {
        let lines = std::iter::once(&finding.message).chain(&finding.detail);
        say(text::indent(&text::join(lines, "\n"), 2));
    }
}
