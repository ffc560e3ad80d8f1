//! gdb, on a QEMU that has one case loaded.

use std::path::Path;
use std::process::Command;

use crate::base::{Diagnostic, Result, files, text};
use crate::config::PlatformConfig;
use crate::config::tools::Tool;

pub fn debugger() -> Tool {
    Tool::packaged(
        "debugger",
        &["gdb-multiarch", "riscv64-unknown-elf-gdb", "riscv32-unknown-elf-gdb"],
        &["gdb-multiarch"],
    )
}

/// Leaves the program, its job and gdb's commands in `folder`. QEMU speaks to gdb through a pipe, so no port is open.
pub fn run_gdb(folder: &Path, platform: &PlatformConfig, elf: &Path, job: &[u8], function: &str) -> Result<bool> {
    let launch = platform
        .launch_for_gdb()
        .ok_or_else(|| Diagnostic::new(format!("--gdb needs QEMU, and the platform is {}", platform.name)))?;
    let qemu = launch.tool.require()?;
    files::write_bytes(
        &folder.join("program.elf"),
        std::fs::read(elf).map_err(|error| Diagnostic::io("read", elf, error))?,
    )?;
    files::write_bytes(&folder.join("jobs"), job)?;
    let args = launch.args(&qemu).iter().map(|arg| {
        if arg == "stdio" { "none".to_owned() } else { arg.replace("{elf}", "program.elf").replace("{dir}", ".") }
    });
    let words = [qemu.to_string_lossy().into_owned()].into_iter().chain(args).map(|word| text::shell_word(&word));
    let script = format!(
        "file program.elf\ntarget remote | exec {} -S -gdb stdio\ntbreak *{function}\ncontinue\n",
        text::join(words, " ")
    );
    files::write_bytes(&folder.join("commands.gdb"), script)?;
    let gdb = debugger().require()?;
    // In the terminal's own process group, so that Ctrl-C reaches it.
    let status = Command::new(&gdb).args(["-q", "-x", "commands.gdb"]).current_dir(folder).status();
    status.map(|status| status.success()).map_err(|error| Diagnostic::io("run", &gdb, error))
}
