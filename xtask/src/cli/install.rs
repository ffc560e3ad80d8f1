//! Missing tools: `doctor`, and `--install-tools`.

use std::process::Command;

use super::args::SetupArgs;
use super::exit::Exit;
use super::output::{note, say};
use super::workspace::Workspace;
use crate::base::{Diagnostic, Result, process, text};
use crate::config::tools::Tool;

/// A cross compiler is of no use without a C library.
fn problem(tool: &Tool) -> Option<Diagnostic> {
    let is_packaged_cross = *tool == Tool::cross_compiler();
    tool.require().and_then(|path| if is_packaged_cross { tool.libc_flag(&path) } else { Ok(None) }).err()
}

fn distinct(tools: impl Iterator<Item = Tool>) -> Vec<Tool> {
    tools.fold(Vec::new(), |mut all, tool| {
        if !all.contains(&tool) {
            all.push(tool);
        }
        all
    })
}

/// One error for all that are missing, so that one command gets them all.
pub fn require(tools: impl Iterator<Item = Tool>, install: bool) -> Result<()> {
    let (tools, problems): (Vec<Tool>, Vec<Diagnostic>) =
        distinct(tools).into_iter().filter_map(|tool| problem(&tool).map(|why| (tool, why))).unzip();
    let packages: Vec<String> = tools.iter().flat_map(|tool| tool.packages.clone()).collect();
    if tools.is_empty() {
        return Ok(());
    }
    if install && !packages.is_empty() && which::which("apt-get").is_ok() {
        apt_install(&packages)?;
        return require(tools.into_iter(), false);
    }
    let unpackaged = tools
        .iter()
        .zip(&problems)
        .filter(|(tool, _)| tool.packages.is_empty())
        .filter_map(|(_, why)| why.hint.clone());
    let packaged = (!packages.is_empty()).then(|| Tool::install_advice(&packages));
    let message = text::join(problems.iter().map(|why| &why.message), "; ");
    Err(Diagnostic::new(message).hint(text::join(unpackaged.chain(packaged), "\n  ")))
}

/// Installs libclang if the flag says so and it is missing. Nothing has asked for it yet then.
pub fn offer_libclang(install: bool) -> Result<()> {
    let is_missing = install && which::which("apt-get").is_ok() && clang_sys::load_manually().is_err();
    if is_missing { apt_install(&["libclang-dev".to_owned()]) } else { Ok(()) }
}

pub fn apt_install(packages: &[String]) -> Result<()> {
    let sudo = if rustix::process::geteuid().is_root() { &[][..] } else { &["sudo"] };
    let install =
        ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "--yes", "--quiet", "--no-install-recommends"];
    let run = |words: &[&str]| {
        let words = [sudo, words].concat();
        note(format!("$ {}", words.join(" ")));
        // In the terminal's own process group, so that sudo can ask for a password.
        match Command::new(words[0]).args(&words[1..]).stdout(std::io::stderr()).status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(Diagnostic::new(format!("`{}` failed ({status})", words.join(" ")))),
            Err(error) => Err(Diagnostic::new(format!("cannot run {}: {error}", words[0]))),
        }
    };
    // One unreachable source of other packages fails the update, and need not stop the install.
    let _ = run(&["apt-get", "update", "--quiet"]);
    let packages = Tool::named_here(packages);
    note(format!("installing {}", packages.join(" ")));
    run(&install.into_iter().chain(packages.iter().map(String::as_str)).collect::<Vec<_>>())
}

/// It fails if the chosen platform lacks a tool. Other platforms' tools are only listed.
pub fn doctor(setup: &SetupArgs) -> Result<Exit> {
    let workspace = Workspace::open(&[], setup)?;
    let Workspace { project, platform, devices, .. } = &workspace;
    let compilers = devices.iter().map(|device| platform.compiler(device)).chain([Tool::host_compiler()]);
    let needed = distinct(compilers.chain(platform.tools()));
    let verdict = require(needed.iter().cloned(), setup.install_tools);
    // A board has no settings until the project gives it some.
    let platforms: Vec<_> = project.platform_names().into_iter().flat_map(|name| project.platform(name)).collect();
    let launches: Vec<_> = platforms.iter().filter_map(|platform| platform.launch()).collect();
    for tool in distinct(needed.into_iter().chain(launches.iter().map(|launch| launch.tool.clone()))) {
        let launch = launches.iter().find(|launch| launch.tool == tool);
        let version_args = launch.map_or(vec!["--version".to_owned()], |launch| launch.version_args.clone());
        say(match (problem(&tool), tool.find()) {
            (None, Some(path)) => {
                let version = Some(version_args)
                    .filter(|args| !args.is_empty())
                    .and_then(|args| process::first_line(&path, &args).ok());
                format!("found    {:15} {}  {}", tool.role, path.display(), version.unwrap_or_default())
            }
            (why, _) => format!("missing  {:15} {}", tool.role, why.map(|why| why.summary()).unwrap_or_default()),
        });
    }
    say(match crate::headers::require_libclang() {
        Ok(path) => format!("found    {:15} {}", "libclang", path.display()),
        Err(why) => format!("missing  {:15} {}", "libclang", why.summary()),
    });
    verdict.map(|()| say(format!("the platform {} has all that it needs", platform.name)))?;
    Ok(Exit::Success)
}
