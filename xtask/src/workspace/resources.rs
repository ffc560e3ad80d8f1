//! What a run holds while it lasts: its platforms with their boards, and the Python references.

use super::{Observing, Purpose, SearchKind, Workspace, rtl, tools};
use crate::base::Result;
use crate::exec::{Environment, RunOptions, Verdicts};
use crate::plan::Test;
use crate::platform::Platforms;
use crate::reference::PythonReferences;

/// Dropping the resources gives the boards back.
pub struct RunResources<'w> {
    workspace: &'w Workspace,
    pub platforms: Platforms<'w>,
    pub python: PythonReferences<'w>,
}

impl<'w> RunResources<'w> {
    /// Opens the platforms that `tests` run on. Without `runs_kernels`, no board is taken for the run's own platform.
    pub fn open(workspace: &'w Workspace, tests: impl Iterator<Item = &'w Test>, runs_kernels: bool) -> Result<Self> {
        let own = [(&workspace.platform, runs_kernels), (&workspace.host, false)];
        let tests = Vec::from_iter(tests);
        let others = tests.iter().flat_map(|test| test.other_sites()).map(|site| (&*site.platform, true));
        let purpose = if runs_kernels { Purpose::Run } else { Purpose::Export };
        let models = rtl::provide_models(workspace, &tools::sites(workspace, tests.iter().copied(), purpose))?;
        let platforms = Platforms::open(own.into_iter().chain(others), &models, &workspace.project.root)?;
        let timeout = workspace.request.run.reference_timeout();
        let python = PythonReferences::new(&workspace.python, workspace.cache()?, timeout);
        Ok(Self { workspace, platforms, python })
    }

    /// What an executor needs, as the request and the project's settings have it.
    pub fn environment<'a>(&'a self, observing: &'a Observing) -> Environment<'a> {
        let Workspace { request, project, platform, sanitizers, .. } = self.workspace;
        Environment {
            platform: self.platforms.get(&platform.name),
            platforms: &self.platforms,
            python: &self.python,
            options: RunOptions {
                seed: request.seed(),
                timeout: request.run.timeout,
                reference_timeout: request.run.reference_timeout(),
                sanitizers: sanitizers.clone(),
                keys_results: request.run.search == Some(SearchKind::Mutate),
            },
            observer: observing.observer.as_ref(),
            coverage: observing.recorder.as_ref(),
            strengths: observing.strengths.as_ref(),
            verdicts: Verdicts {
                platform: &platform.name,
                known_failures: &project.known_failures,
                sanitizers,
                suppressions: &project.suppressions,
                is_report_only: request.setup.is_report_only,
                lists_all_findings: request.run.search == Some(SearchKind::Fuzz),
            },
        }
    }
}
