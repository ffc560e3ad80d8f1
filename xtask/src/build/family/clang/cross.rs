//! Sets clang up for a device. clang brings no C library for bare metal, so it borrows from the usual GCC: the headers,
//! the libraries that suit the device, and the linker, whose scripts and messages are then the same for both families.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::{Diagnostic, Key, Memo, Result, process};
use crate::build::family::gcc::{self, Multilibs};
use crate::build::family::{CrossCompiler, CrossSetup, Libraries};
use crate::config::tools::{Tool, clang_target_flags};

/// The libraries of a GCC, as a link by clang names them.
pub struct BorrowedLibraries {
    pub gcc: PathBuf,
    pub multilibs: Multilibs,
    /// The flags of a link, by the flags that make GCC choose the libraries.
    found: Memo<Vec<String>, Vec<String>>,
}

pub fn set_up_cross(clang: &CrossCompiler<'_>) -> Result<CrossSetup> {
    let device = clang.device;
    let tool = Tool::cross_compiler();
    let path = tool.require()?;
    let file = path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let gcc = CrossCompiler { tool: &tool, path: &path, installation: Key::of((&path, file)), ..*clang };
    let multilibs = Multilibs::new(&gcc, tool.libc_flag(&path)?);

    let (mut flags, warning) = gcc::probes::chip_flags(&gcc, &multilibs, &device.isa.march, false);
    flags.extend(clang_target_flags(device.arch)?);
    flags.push("-ftls-model=local-exec".to_owned());
    flags.push(format!("--ld-path={}", linker_of(&path)?.display()));
    flags.push(format!("-Wl,-melf{}lriscv", device.arch.xlen()));
    let libraries = BorrowedLibraries { gcc: path, multilibs, found: Memo::default() };
    Ok(CrossSetup { flags, libraries: Libraries::Borrowed(libraries), warning })
}

fn linker_of(gcc: &Path) -> Result<PathBuf> {
    let answer =
        process::first_line(gcc, &["-print-prog-name=ld"]).map_err(|error| Diagnostic::io("run", gcc, error))?;
    which::which(&answer).map_err(|error| Diagnostic::io("find the linker of", gcc, error))
}

impl BorrowedLibraries {
    /// The flags that a link with `flags` needs after them.
    pub fn flags_after(&self, flags: &[String]) -> Vec<String> {
        if flags.iter().any(|flag| flag == "-nostdlib") {
            return Vec::new();
        }
        let of_gcc = self.multilibs.flags_for_libraries(flags);
        self.found.get(of_gcc.clone(), || self.ask_gcc(&of_gcc))
    }

    /// Takes the folders and the libraries from the command with which GCC would link.
    fn ask_gcc(&self, flags: &[String]) -> Vec<String> {
        let mut command = Command::new(&self.gcc);
        command.args(flags).args(["-###", "program.o"]);
        let answer = process::run(command).map(|finished| finished.output).unwrap_or_default();
        let link = answer.lines().rfind(|line| line.starts_with(' ')).and_then(shlex::split).unwrap_or_default();
        let with_prefix = |prefix: &'static str| link.iter().filter(move |word| word.starts_with(prefix)).cloned();

        let mut flags = vec!["-nostdlib".to_owned()];
        flags.extend(with_prefix("-L"));
        flags.push("-Wl,--start-group".to_owned());
        flags.extend(with_prefix("-l"));
        flags.push("-Wl,--end-group".to_owned());
        flags
    }
}
