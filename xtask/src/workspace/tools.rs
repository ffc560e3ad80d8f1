//! Works out which tools a plan needs: compilers, simulators, gdb servers and Python.

use super::{Workspace, install, observing, rtl};
use crate::base::{FindingKind, Result};
use crate::config::{Device, PlatformConfig};
use crate::plan::{Plan, Test};

/// What a plan is wanted for, which decides the tools that must be there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Everything is built, and nothing runs.
    Check,
    Run,
    /// Only the references run.
    Export,
}

/// Checks for the tools that the plan needs, and installs them if the request says so.
pub fn require_tools(workspace: &Workspace, plan: &Plan, purpose: Purpose) -> Result<()> {
    let will_run = purpose != Purpose::Check;
    let mut tools = Vec::new();
    let sites = sites(workspace, plan.tests.iter(), purpose);
    for &(platform, device) in &sites {
        tools.extend(platform.build_tools(device));
        if will_run {
            tools.extend(platform.tools(device.arch));
        }
    }
    // The host's compiler builds QEMU's plugin. The sanitizer `access` can do without, so it only takes an offer.
    if purpose == Purpose::Run && observing::launch_for_observer(workspace)?.is_some() {
        let is_offered = workspace.request.setup.install_tools && workspace.sanitizers.has(FindingKind::Access);
        if is_offered || observing::what_needs_observer(workspace).is_some() {
            tools.push(workspace.host.compiler(&workspace.devices[0]));
        }
    }
    let mut kernels = plan.tests.iter().filter(|test| test.has_work()).filter_map(|test| test.as_kernel());
    let needs_python = will_run && kernels.any(|kernel| kernel.python_reference.is_some());
    if needs_python {
        tools.push(workspace.python.tool.clone());
    }
    install::require(tools, workspace.request.setup.install_tools)?;
    if needs_python {
        workspace.python.require_numpy()?;
    }
    // A model that does not build stops the run here, before any case.
    if will_run {
        rtl::provide_models(workspace, &sites)?;
    }
    Ok(())
}

/// Everything that the tests' code is built for: the run's own platform, then the host, then the other sites.
pub(super) fn sites<'a>(
    workspace: &'a Workspace,
    tests: impl Iterator<Item = &'a Test>,
    purpose: Purpose,
) -> Vec<(&'a PlatformConfig, &'a Device)> {
    let mut own = Vec::new();
    let mut on_host = Vec::new();
    let mut others = Vec::new();
    for test in tests.filter(|test| test.has_work()) {
        if let Some(kernel) = test.as_kernel() {
            if purpose != Purpose::Export {
                own.push((&workspace.platform, &*test.info.device));
            }
            if kernel.c_reference.is_some() {
                on_host.push((&workspace.host, &*test.info.device));
            }
        }
        others.extend(test.other_sites().iter().map(|site| (&*site.platform, &*site.device)));
    }
    [own, on_host, others].concat()
}
