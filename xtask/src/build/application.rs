//! An [`Application`] is a folder with a Makefile, which the PULP SDK builds and runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use minijinja::{Value, context};

use crate::base::process::{self, Finished};
use crate::base::scratch::Scratch;
use crate::base::{Diagnostic, Result, text};
use crate::codegen::render;
use crate::config::Sdk;

const WORD_BYTES: usize = 4;

/// The SDK's compiler, and the flags that the SDK gives an application's sources.
pub struct SdkCompiler {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

pub struct Application<'a> {
    sdk: &'a Sdk,
    folder: Scratch,
}

impl<'a> Application<'a> {
    /// `tests` is the object of the harness and the kernels, and `memory_bytes` what the largest of the jobs needs.
    pub fn new(sdk: &'a Sdk, tests: Option<&Path>, jobs: &[u8], memory_bytes: usize) -> Result<Self> {
        let folder = Scratch::new()?;
        let words: Value = jobs.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        let source = render("application.c", context! { words, memory_words => memory_bytes.div_ceil(WORD_BYTES) })?;
        let makefile = render("Makefile", context! { rules => sdk.rules.as_str() })?;
        let cannot_write = |error| Diagnostic::io("write", folder.path(), error);
        fs::write(folder.path().join("application.c"), source).map_err(cannot_write)?;
        fs::write(folder.path().join("Makefile"), makefile).map_err(cannot_write)?;
        if let Some(tests) = tests {
            fs::copy(tests, folder.path().join("tests.o")).map_err(cannot_write)?;
        }
        Ok(Self { sdk, folder })
    }

    /// An application that is only built, and never run.
    pub(super) fn without_jobs(sdk: &'a Sdk, tests: Option<&Path>) -> Result<Self> {
        Self::new(sdk, tests, &[], WORD_BYTES)
    }

    /// The command that makes `goals` in the application's folder.
    pub fn make(&self, goals: &[&str]) -> Command {
        let mut command = Command::new(Sdk::make().name());
        command.args(goals).args(&self.sdk.make_args).current_dir(self.folder.path()).env("LC_ALL", "C");
        // With an outer make's -j, `clean` would run beside `all`.
        command.env_remove("MAKEFLAGS");
        command
    }

    pub fn run(&self, goal: &str) -> Result<Finished> {
        process::run(self.make(&[goal])).map_err(|error| Diagnostic::io("run", Sdk::make().name(), error))
    }

    /// The program that make has linked.
    pub fn elf(&self) -> Option<PathBuf> {
        let mut files = walkdir::WalkDir::new(self.folder.path()).into_iter().flatten();
        files.find(|file| file.file_type().is_file() && file.file_name() == "crosscheck").map(|file| file.into_path())
    }

    /// Asks the make rules for their compiler.
    pub(super) fn compiler(sdk: &Sdk) -> Result<SdkCompiler> {
        let output = Application::without_jobs(sdk, None)?.run("crosscheck-compiler")?.output;
        let words = output.lines().find_map(|line| shlex::split(line.strip_prefix("compiler: ")?));
        let Some((compiler, flags)) = words.as_ref().and_then(|words| words.split_first()) else {
            let message = format!("the make rules {} name no compiler:\n{}", sdk.rules, text::tail(&output, 5));
            return Err(Diagnostic::new(message).hint("source the SDK's configs/pulp-open.sh, or set `rules`"));
        };
        let path = which::which(compiler).map_err(|_| {
            Diagnostic::new(format!("the SDK's compiler {compiler} was not found"))
                .hint("set PULP_RISCV_GCC_TOOLCHAIN to the folder of PULP's GCC")
        })?;
        Ok(SdkCompiler { path, flags: flags.to_vec() })
    }
}
