//! Checks that tools are there, and under `--install-tools` installs the missing ones through apt.

use std::process::Command;

use crate::base::output::note;
use crate::base::{Diagnostic, Result, text};
use crate::config::tools::Tool;

/// Says why a tool cannot be used. A cross compiler is of no use without a C library.
pub fn problem(tool: &Tool) -> Option<Diagnostic> {
    match tool.require() {
        Err(why) => Some(why),
        Ok(path) if *tool == Tool::cross_compiler() => tool.libc_flag(&path).err(),
        Ok(_) => None,
    }
}

/// Gives each tool once, in the order in which they first come.
pub fn distinct(tools: impl IntoIterator<Item = Tool>) -> Vec<Tool> {
    let mut all = Vec::new();
    for tool in tools {
        if !all.contains(&tool) {
            all.push(tool);
        }
    }
    all
}

/// Gives one error for all the tools that are missing, so that one command gets them all.
pub fn require(tools: impl IntoIterator<Item = Tool>, install: bool) -> Result<()> {
    let mut missing: Vec<(Tool, Diagnostic)> = Vec::new();
    for tool in distinct(tools) {
        if let Some(why) = problem(&tool) {
            missing.push((tool, why));
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    let packages: Vec<String> = missing.iter().flat_map(|(tool, _)| tool.packages.clone()).collect();
    if install && !packages.is_empty() && has_apt() {
        apt_install(&packages)?;
        return require(missing.into_iter().map(|(tool, _)| tool).collect::<Vec<Tool>>(), false);
    }
    let unpackaged = missing.iter().filter(|(tool, _)| tool.packages.is_empty());
    let mut advice: Vec<String> = unpackaged.filter_map(|(_, why)| why.hint.clone()).collect();
    if !packages.is_empty() {
        advice.push(Tool::install_advice(&packages));
    }
    let message = text::join(missing.iter().map(|(_, why)| &why.message), "; ");
    Err(Diagnostic::new(message).hint(advice.join("\n  ")))
}

/// Installs libclang if the flag says so and it is missing. This must come before anything asks for libclang.
pub fn offer_libclang(install: bool) -> Result<()> {
    if install && has_apt() && clang_sys::load_manually().is_err() {
        apt_install(&["libclang-dev".to_owned()])?;
    }
    Ok(())
}

fn has_apt() -> bool {
    which::which("apt-get").is_ok()
}

pub fn apt_install(packages: &[String]) -> Result<()> {
    // One unreachable source of other packages fails the update, and need not stop the install.
    let _ = run_as_root(&["apt-get", "update", "--quiet"]);
    let packages = Tool::named_here(packages);
    note(format!("installing {}", packages.join(" ")));
    let mut words = vec![
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "install",
        "--yes",
        "--quiet",
        "--no-install-recommends",
    ];
    words.extend(packages.iter().map(String::as_str));
    run_as_root(&words)
}

/// The command runs in the terminal's own process group, so that sudo can ask for a password.
fn run_as_root(words: &[&str]) -> Result<()> {
    let sudo: &[&str] = if rustix::process::geteuid().is_root() { &[] } else { &["sudo"] };
    let words = [sudo, words].concat();
    note(format!("$ {}", words.join(" ")));
    match Command::new(words[0]).args(&words[1..]).stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(Diagnostic::new(format!("`{}` failed ({status})", words.join(" ")))),
        Err(error) => Err(Diagnostic::new(format!("cannot run {}: {error}", words[0]))),
    }
}
