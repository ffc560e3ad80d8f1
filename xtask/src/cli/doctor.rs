//! `doctor` lists the tools that were found, and those that are missing.

use std::sync::Arc;

use super::args::SetupArgs;
use super::exit::Exit;
use crate::arch::RV32;
use crate::base::output::say;
use crate::base::{Result, process};
use crate::config::tools::Tool;
use crate::config::{Device, PlatformConfig};
use crate::input::headers::require_libclang;
use crate::workspace::{self, Workspace, install};

/// The command fails if the chosen platform lacks a tool. The other platforms' simulators are only listed.
pub fn doctor(args: &SetupArgs) -> Result<Exit> {
    let workspace = Workspace::open(&args.request(&[]))?;
    let Workspace { project, platform, devices, .. } = &workspace;
    // The built-in devices beyond RV32 need their tools only once a project tests on them.
    let is_in_use = |device: &&Arc<Device>| {
        let is_plain = *device.arch == RV32 && !device.isa.needs_clang();
        is_plain || device.is_march_chosen || project.default_devices.contains(&device.name)
    };
    let tools_of = |device: &Arc<Device>| [platform.build_tools(device), platform.tools(device.arch)].concat();
    let mut needed: Vec<Tool> =
        devices.iter().filter(is_in_use).flat_map(|device| platform.build_tools(device)).collect();
    needed.push(Tool::host_compiler());
    needed.extend(devices.iter().filter(is_in_use).flat_map(|device| platform.tools(device.arch)));
    let optional = devices.iter().filter(|device| platform.cannot_run(device).is_none()).flat_map(tools_of);
    let has_all = install::require(needed.clone(), args.install_tools);

    // A board has no settings until the project gives it some, so not every platform can be read.
    let platforms: Vec<PlatformConfig> =
        project.platform_names().into_iter().filter_map(|name| project.platform(name).ok()).collect();
    let simulators: Vec<(Tool, Vec<String>)> =
        platforms.iter().filter_map(PlatformConfig::simulator_and_version_args).collect();
    let usual_version_args = ["--version".to_owned()];
    let all = needed.into_iter().chain(optional).chain(simulators.iter().map(|(tool, _)| tool.clone()));
    for tool in install::distinct(all) {
        let simulator = simulators.iter().find(|(simulator, _)| *simulator == tool);
        say(describe(&tool, simulator.map_or(&usual_version_args[..], |(_, version_args)| version_args)));
    }
    say(match require_libclang() {
        Ok(path) => format!("found    {:15} {}", "libclang", path.display()),
        Err(why) => format!("missing  {:15} {}", "libclang", why.summary()),
    });
    has_all?;
    for device in devices.iter().filter(is_in_use) {
        if let Some(model) = platform.rtl_model(device) {
            let folder = workspace::rtl_folder(&workspace, platform, model)?;
            say(format!("found    {:15} {}  {}, for {}", "RTL", folder.display(), model.name, device.name));
        }
    }
    say(format!("the platform {} has all that it needs", platform.name));
    Ok(Exit::Success)
}

/// One line of the list. A tool without `version_args` cannot say its version.
fn describe(tool: &Tool, version_args: &[String]) -> String {
    let path = match install::problem(tool).map_or_else(|| tool.require(), Err) {
        Ok(path) => path,
        Err(why) => return format!("missing  {:15} {}", tool.role, why.summary()),
    };
    let version = if version_args.is_empty() { None } else { process::first_line(&path, version_args).ok() };
    format!("found    {:15} {}  {}", tool.role, path.display(), version.unwrap_or_default())
}
