//! Starts gdb on a QEMU that has one case loaded, and is stopped at the function under test.

use std::path::Path;
use std::process::Command;

use crate::arch::Core;
use crate::base::{Diagnostic, Result, files, text, verbose};
use crate::config::tools::Tool;
use crate::config::{Launch, PlatformConfig};
use crate::platform::{bytes_to_load, simulator_command};

pub fn debugger() -> Tool {
    Tool::packaged(
        "debugger",
        &["gdb-multiarch", "riscv64-unknown-elf-gdb", "riscv32-unknown-elf-gdb"],
        &["gdb-multiarch"],
    )
}

/// Leaves the program, its job and gdb's commands in `folder`. Gives whether gdb has ended with success.
pub fn run_gdb(
    folder: &Path,
    platform: &PlatformConfig,
    core: &Core,
    elf: &Path,
    job: &[u8],
    function: &str,
) -> Result<bool> {
    let Some(launch) = platform.launch_for_gdb() else {
        return Err(Diagnostic::new(format!("--gdb needs QEMU, and the platform is {}", platform.name)));
    };
    let qemu = qemu_command(platform, launch, core)?;
    let program = bytes_to_load(platform, core, elf)?;
    files::write_bytes(&folder.join("program.elf"), program)?;
    files::write_bytes(&folder.join("jobs"), job)?;
    // QEMU speaks to gdb through a pipe, so no port is open.
    let script = format!("file program.elf\ntarget remote | exec {qemu} -S -gdb stdio\ntbreak *{function}\ncontinue\n");
    files::write_bytes(&folder.join("commands.gdb"), script)?;

    let gdb = debugger().require()?;
    // gdb runs in the terminal's own process group, so that Ctrl-C reaches it.
    let mut command = Command::new(&gdb);
    command.args(["-q", "-x", "commands.gdb"]).current_dir(folder);
    verbose::command(&command, &verbose::Context::default());
    let status = command.status().map_err(|error| Diagnostic::io("run", &gdb, error))?;
    Ok(status.success())
}

/// The platform's own command for a shell, but with its standard input and output left to gdb.
fn qemu_command(platform: &PlatformConfig, launch: &Launch, core: &Core) -> Result<String> {
    let (qemu, args) = simulator_command(platform, launch, core)?;
    let mut words = vec![qemu.to_string_lossy().into_owned()];
    for arg in args {
        words.push(if arg == "stdio" {
            "none".to_owned()
        } else {
            arg.replace("{elf}", "program.elf").replace("{dir}", ".")
        });
    }
    Ok(text::join(words.iter().map(|word| text::shell_word(word)), " "))
}
