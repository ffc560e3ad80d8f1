//! Finds out what a GCC can do by trying, and never by its version.

use std::path::Path;
use std::process::Command;

use super::Multilibs;
use crate::base::scratch::Scratch;
use crate::base::{Result, process};
use crate::build::Toolchain;
use crate::build::family::{CrossCompiler, CrossSetup, Libraries};

/// The values of the macro `XC_XPULP` on a core that has Xpulp, by whether the compiler knows Xpulp too.
const XPULP_IN_CORE_ONLY: u8 = 1;
const XPULP_IN_CORE_AND_COMPILER: u8 = 2;

pub fn set_up_cross(compiler: &CrossCompiler<'_>) -> Result<CrossSetup> {
    let device = compiler.device;
    let xpulp_march = usable_xpulp_march(compiler);
    let march = xpulp_march.unwrap_or(&device.march);
    let libc_flag = compiler.tool.libc_flag(compiler.path)?;
    let multilibs = Multilibs::new(compiler, libc_flag.clone());

    let mut mabi = device.mabi.clone();
    let mut warning = None;
    if !device.is_abi_chosen
        && let Some(softer) = multilibs.softer_abi(march, &mabi)
    {
        warning = Some(format!(
            "{} has no libraries for {mabi}, so {} is built for {softer}; set its `mabi` to choose",
            compiler.path.display(),
            device.name
        ));
        mabi = softer;
    }

    let mut flags = vec![format!("-march={march}"), format!("-mabi={mabi}")];
    if device.xpulp_march.is_some() {
        let level = if xpulp_march.is_some() { XPULP_IN_CORE_AND_COMPILER } else { XPULP_IN_CORE_ONLY };
        flags.push(format!("-DXC_XPULP={level}"));
    }
    flags.extend(libc_flag);
    Ok(CrossSetup { flags, libraries: Libraries::Gcc(multilibs), warning })
}

/// The device's `xpulp_march`, if the user names a compiler that knows Xpulp. A stock GCC accepts the name too, so only
/// an instruction tells.
fn usable_xpulp_march<'a>(compiler: &CrossCompiler<'a>) -> Option<&'a str> {
    let device = compiler.device;
    let march = device.xpulp_march.as_deref()?;
    let args = [&format!("-march={march}"), &format!("-mabi={}", device.arch.integer_abi), "-c", "probe.s"];
    let is_usable = device.compiler.is_some() && succeeds(compiler.path, &args, &[("probe.s", "p.mac a0, a1, a2\n")]);
    is_usable.then_some(march)
}

pub fn try_flag(toolchain: &Toolchain, flag: &str) -> bool {
    // The user's flags are left out, since they may name files that are not in the probe's folder.
    let mut args: Vec<&str> = toolchain.flags.iter().map(String::as_str).collect();
    args.retain(|own| own.starts_with("-march=") || own.starts_with("-mabi="));
    args.extend([flag, "-w", "-c", "-xc", "/dev/null", "-o", "probe.o"]);
    succeeds(&toolchain.path, &args, &[])
}

/// Whether the compiler succeeds in a new folder that holds only `files`, each of which is a name and a text.
pub(super) fn succeeds(compiler: &Path, args: &[&str], files: &[(&str, &str)]) -> bool {
    let Ok(folder) = Scratch::new() else { return false };
    for (name, text) in files {
        if std::fs::write(folder.path().join(name), text).is_err() {
            return false;
        }
    }
    let mut command = Command::new(compiler);
    command.args(args).current_dir(folder.path());
    process::run(command).is_ok_and(|finished| finished.status.success())
}
