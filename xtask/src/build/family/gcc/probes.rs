//! Finds out what a GCC can do by trying, and never by its version.

use std::path::Path;
use std::process::Command;

use super::Multilibs;
use crate::arch::RV64;
use crate::base::scratch::Scratch;
use crate::base::{Result, process};
use crate::build::Toolchain;
use crate::build::family::{CrossCompiler, CrossSetup, Libraries};

/// The values of the macro `XC_XPULP` on a core that has Xpulp, by whether the compiler knows Xpulp too.
const XPULP_IN_CORE_ONLY: u8 = 1;
const XPULP_IN_CORE_AND_COMPILER: u8 = 2;

/// These extensions of the built-in devices add no mnemonic, and older assemblers refuse their names.
const NAMES_THAT_MAY_BE_UNKNOWN: [&str; 1] = ["_zvfh"];

pub fn set_up_cross(compiler: &CrossCompiler<'_>) -> Result<CrossSetup> {
    let xpulp_march = usable_xpulp_march(compiler);
    let march = xpulp_march.map_or_else(|| known_march(compiler), str::to_owned);
    let libc_flag = compiler.tool.libc_flag(compiler.path)?;
    let multilibs = Multilibs::new(compiler, libc_flag.clone());
    let (mut flags, warning) = chip_flags(compiler, &multilibs, &march, xpulp_march.is_some());
    flags.extend(libc_flag);
    Ok(CrossSetup { flags, libraries: Libraries::Gcc(multilibs), warning })
}

/// The flags that choose the instruction set and the ABI. A warning says where the ABI is not the device's.
pub fn chip_flags(
    compiler: &CrossCompiler<'_>,
    multilibs: &Multilibs,
    march: &str,
    knows_xpulp: bool,
) -> (Vec<String>, Option<String>) {
    let device = compiler.device;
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
    // The usual model of RV64 reaches only the lowest 2 GiB, and RAM often starts there.
    if *device.arch == RV64 {
        flags.push("-mcmodel=medany".to_owned());
    }
    if device.xpulp_march.is_some() {
        let level = if knows_xpulp { XPULP_IN_CORE_AND_COMPILER } else { XPULP_IN_CORE_ONLY };
        flags.push(format!("-DXC_XPULP={level}"));
    }
    (flags, warning)
}

/// The device's `march`. A built-in one loses the names that this compiler refuses.
fn known_march(compiler: &CrossCompiler<'_>) -> String {
    let device = compiler.device;
    let march = &device.isa.march;
    let shorter = NAMES_THAT_MAY_BE_UNKNOWN.iter().fold(march.clone(), |march, name| march.replace(name, ""));
    if device.is_march_chosen || shorter == *march {
        return march.clone();
    }
    let args = [&format!("-march={march}"), &format!("-mabi={}", device.mabi), "-c", "probe.c"];
    if succeeds(compiler.path, &args, &[("probe.c", "int probe;\n")]) { march.clone() } else { shorter }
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
    args.retain(|own| ["--target=", "-march=", "-mabi="].iter().any(|start| own.starts_with(start)));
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
