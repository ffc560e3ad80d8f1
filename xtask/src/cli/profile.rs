//! `profile` shows where the instructions or the cycles of one case go, and writes them in Callgrind's format.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::Args;

use super::args::{CaseArgs, SetupArgs};
use super::exit::Exit;
use super::issues::show_issues;
use crate::base::output::say;
use crate::base::{Diagnostic, Result, interrupt};
use crate::build::{Flavor, Target};
use crate::config::Counter;
use crate::drivers::OnlyCase;
use crate::exec::CaseResult;
use crate::plan::CaseId;
use crate::profile::{Profile, ProfiledRun, Spent, callgrind};
use crate::programs::{BuildContext, BuiltKernel, build_plan};
use crate::report::{ProfileView, Report, failure_block};
use crate::workspace::{self, Observing, Purpose, RunResources, Workspace};

/// The longest instruction has this many bytes.
const INSTRUCTION_BYTES: u32 = 4;

#[derive(Debug, Args)]
#[command(mut_arg("sanitizer", |arg| arg.hide(true)), mut_arg("sanitizer_reporting", |arg| arg.hide(true)))]
pub struct ProfileArgs {
    /// The case, as `list` prints it
    id: String,
    /// Where its testset is [default: the project's testsets]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show each instruction, with how often it has run, and its cycles on an RTL core
    #[arg(long)]
    asm: bool,
    /// An earlier profile.callgrind or its folder, to show the lines that have changed most
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    case: CaseArgs,
}

pub fn profile(args: &ProfileArgs) -> Result<Exit> {
    let file_of = |named: &PathBuf| if named.is_dir() { named.join(callgrind::FILE_NAME) } else { named.clone() };
    let baseline_file = args.baseline.as_ref().map(file_of);
    let baseline = baseline_file.as_deref().map(callgrind::read).transpose()?;
    let workspace = open(args)?;
    let path = workspace.out().join(callgrind::FILE_NAME);
    // An earlier profile would pass for this run's if this run gives none. But a baseline is still needed then.
    if baseline_file.is_none_or(|baseline| baseline.canonicalize().ok() != path.canonicalize().ok()) {
        let _ = std::fs::remove_file(&path);
    }
    interrupt::catch()?;
    let plan = workspace::plan(&workspace)?;
    workspace::require_tools(&workspace, &plan, Purpose::Run)?;
    let no_counter =
        || Diagnostic::new(format!("the platform {} does not count instructions", workspace.platform.name));
    let counter_csr = workspace.platform.csr(Counter::Instructions).ok_or_else(no_counter)?;

    let builds = workspace.build_context()?;
    let observing = Observing::start(&workspace, &builds, &plan)?;
    let built = build_plan(&builds, &plan)?;
    let Some(test) = built.tests.first() else {
        show_issues(&workspace, &built.issues);
        return Ok(Exit::Failed);
    };
    let resources = RunResources::open(&workspace, built.planned_tests(), built.has_kernels())?;
    let environment = resources.environment(&observing);
    let mut only = OnlyCase::start(&environment, test)?;
    let result = only.run().ok_or_else(|| Diagnostic::new("interrupted"))?;
    let exit = show_failure(&workspace, &result);
    let (Some(instructions), Some(observation)) = (result.counters.instructions, &result.observation) else {
        say("there is no profile, since the case has no count of instructions");
        return Ok(Exit::Failed);
    };

    let counted = Spent { instructions, cycles: result.counters.cycles.unwrap_or(0) };
    let kernel = only.ready.kernel;
    let root = &workspace.project.root;
    let function = &kernel.test.variant.function;
    let run =
        ProfiledRun { id: result.id.as_str(), function, elf: &kernel.program.elf, root, counter_csr, observation };
    let profile = run.profile()?;
    let disassembly = args.asm.then(|| disassemble(&builds, kernel, &profile)).transpose()?;
    say(ProfileView { profile: &profile, counted, baseline: baseline.as_ref(), disassembly: disassembly.as_ref() }
        .render());
    callgrind::write(&profile, root, &path)?;
    say(format!("\nwrote {}", workspace.shown(&path)));
    Ok(exit)
}

fn open(args: &ProfileArgs) -> Result<Workspace> {
    let mut request = args.setup.request(&args.paths);
    request.choice.cases = vec![CaseId::from(args.id.clone())];
    request.run = args.case.run_choice();
    request.run.profile = true;
    let mut workspace = Workspace::open(&request)?;
    if workspace.sanitizers.is_on() {
        return Err(Diagnostic::new("a profile is of the code as it is really built").hint("take out --sanitizer"));
    }
    // A repeat would only count the same instructions again.
    workspace.platform.repeats = 0;
    Ok(workspace)
}

/// A case that fails may still have a profile, but the user should know.
fn show_failure(workspace: &Workspace, result: &CaseResult) -> Exit {
    if !result.findings.is_empty() {
        let report = Report { again: workspace::again(workspace), ..Report::default() };
        say(format!("{}\n", failure_block(&report, result)));
    }
    if result.status.is_bad() { Exit::Failed } else { Exit::Success }
}

/// The text of every instruction from the first that has run to the last.
fn disassemble(builds: &BuildContext<'_>, kernel: &BuiltKernel, profile: &Profile) -> Result<HashMap<u32, String>> {
    let addresses = || profile.code.values().flat_map(|code| code.instructions.keys().copied());
    let (Some(first), Some(last)) = (addresses().min(), addresses().max()) else { return Ok(HashMap::new()) };
    let target = Target::for_kernels(&builds.settings, builds.platform, &kernel.test.device, &Flavor::default())?;
    let disassembly = target.disassemble(&kernel.program.elf, first, last + INSTRUCTION_BYTES);
    if disassembly.is_empty() {
        return Err(Diagnostic::new("--asm needs the objdump that lies beside the compiler, and that gives nothing"));
    }
    Ok(disassembly)
}
