//! Decides what QEMU's plugin watches in a run, and gets that plugin ready.

use super::{SearchKind, Workspace};
use crate::base::{Diagnostic, FindingKind, Result};
use crate::build::build_observer;
use crate::config::Launch;
use crate::coverage::Recorder;
use crate::exec::StrengthRecorder;
use crate::plan::Plan;
use crate::platform::{Observer, Subjects};
use crate::programs::BuildContext;

/// What watches the kernels of one run. The default watches nothing.
#[derive(Default)]
pub struct Observing {
    pub observer: Option<Observer>,
    pub recorder: Option<Recorder>,
    pub strengths: Option<StrengthRecorder>,
    /// Says what the sanitizer `access` cannot see, where that sanitizer has to do without the plugin.
    pub warning: Option<String>,
}

/// The flag or command of the request that is of no use without the plugin.
pub fn what_needs_observer(workspace: &Workspace) -> Option<&'static str> {
    let request = &workspace.request;
    if request.run.profile && !workspace.platform.sees_each_cycle() {
        Some("`profile`")
    } else if request.run.search == Some(SearchKind::Mutate) {
        Some("`mutate`")
    } else if request.run.coverage {
        Some("--coverage")
    } else if workspace.sanitizers.has(FindingKind::Access) && !request.setup.libraries.is_empty() {
        Some("`--sanitizer access` with --library")
    } else {
        None
    }
}

/// Gives the launch of the platform's QEMU. It is an error if the request needs the plugin and there is no QEMU.
pub fn launch_for_observer(workspace: &Workspace) -> Result<Option<&Launch>> {
    match (workspace.platform.launch_for_observer(), what_needs_observer(workspace)) {
        (None, Some(_)) if workspace.request.run.profile => {
            let message =
                format!("`profile` needs QEMU or an RTL core, and the platform is {}", workspace.platform.name);
            Err(Diagnostic::new(message)
                .hint("add --platform qemu for instructions, or --platform verilator for cycles"))
        }
        (None, Some(what)) => {
            let error = Diagnostic::new(format!("{what} needs QEMU, and the platform is {}", workspace.platform.name));
            Err(error.hint("add --platform qemu"))
        }
        (launch, _) => Ok(launch),
    }
}

/// Builds the plugin, and checks that the QEMU of `launch` loads it.
pub(super) fn load_observer(
    workspace: &Workspace,
    builds: &BuildContext<'_>,
    launch: &Launch,
    subjects: Subjects,
) -> Result<Observer> {
    let plugin = build_observer(&builds.settings, &workspace.host, &workspace.devices[0])?;
    Observer::probe(launch, plugin, subjects, &workspace.cache()?)
}

impl Observing {
    pub fn start(workspace: &Workspace, builds: &BuildContext<'_>, plan: &Plan) -> Result<Self> {
        let run = &workspace.request.run;
        let cache = workspace.cache()?;
        let recorder = run.coverage.then(|| Recorder::new(&workspace.project.root, cache));
        let unobserved = Self { recorder, ..Self::default() };
        if run.profile && workspace.platform.sees_each_cycle() {
            return Ok(Self { observer: Some(Observer::of_testbench()), ..unobserved });
        }
        let subjects = Subjects {
            // Beside a sanitizer, coverage has runs of its own.
            blocks: (run.coverage && !workspace.sanitizers.is_on()) || run.search.is_some(),
            path: run.profile,
            accesses: workspace.sanitizers.has(FindingKind::Access),
            steps: run.search.is_some(),
            footprints: false,
        };
        let has_kernels = plan.tests.iter().any(|test| test.has_work() && test.as_kernel().is_some());
        let is_wanted = has_kernels && (run.coverage || subjects != Subjects::NONE);
        let Some(launch) = launch_for_observer(workspace)?.filter(|_| is_wanted) else { return Ok(unobserved) };

        match (load_observer(workspace, builds, launch, subjects), what_needs_observer(workspace)) {
            (Ok(observer), _) => Ok(Self { observer: Some(observer), ..unobserved }),
            (Err(why), Some(what)) => {
                Err(Diagnostic { message: format!("{what} needs a plugin for QEMU, but {}", why.message), ..why })
            }
            (Err(why), None) => {
                let blind = "the sanitizer `access` has checked only the C that it has compiled";
                Ok(Self { warning: Some(format!("{blind}, because {}", why.summary())), ..unobserved })
            }
        }
    }
}
