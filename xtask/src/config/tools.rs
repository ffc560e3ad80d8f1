//! Finds the programs that a run needs, and says how to get a program that is missing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::layers::are_in_one_file;
use crate::base::{Diagnostic, Node, NodeValue, Result, Table, process};

/// The package that has QEMU for RISC-V before QEMU 9.1.
const SHARED_QEMU_PACKAGE: &str = "qemu-system-misc";
/// From QEMU 9.1 on, Debian has RISC-V in this package of its own.
const RISCV_QEMU_PACKAGE: &str = "qemu-system-riscv";

/// A program that a run needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tool {
    /// What messages call the tool, such as "compiler" or "simulator".
    pub role: &'static str,
    /// Names on PATH, or paths. The first candidate that exists is taken.
    pub candidates: Vec<PathBuf>,
    /// The Debian and Ubuntu packages that provide the tool.
    pub packages: Vec<String>,
    /// How to get the tool where no package provides it.
    pub advice: Option<String>,
}

impl Tool {
    pub fn packaged(role: &'static str, candidates: &[&str], packages: &[&str]) -> Self {
        let packages = packages.iter().map(|&package| package.to_owned()).collect();
        Self { role, candidates: candidates.iter().map(PathBuf::from).collect(), packages, advice: None }
    }

    pub fn cross_compiler() -> Self {
        Self::packaged(
            "cross compiler",
            &["riscv64-unknown-elf-gcc", "riscv32-unknown-elf-gcc", "riscv-none-elf-gcc"],
            &["gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf"],
        )
    }

    pub fn host_compiler() -> Self {
        Self::packaged("host compiler", &["gcc", "cc"], &["gcc", "libc6-dev"])
    }

    /// Reads a name or a list of names. A name with a slash is a path, relative to the file.
    pub(super) fn read(role: &'static str, node: &Node) -> Result<Self> {
        let candidate = |node: &Node| if node.text()?.contains('/') { node.path() } else { Ok(node.text()?.into()) };
        let candidates = match &node.value {
            NodeValue::List(items) if !items.is_empty() => node.each(candidate)?,
            _ => vec![candidate(node)?],
        };
        Ok(Self { role, candidates, packages: Vec::new(), advice: None })
    }

    /// Takes `package` and `advice` from `table`. A package provides the program that is named beside it, and not a
    /// program that the user put in its place.
    pub(super) fn provided_as(mut self, table: &Table, program: &Node) -> Result<Self> {
        if let Some(package) = table.get("package").filter(|package| are_in_one_file(package, program)) {
            self.packages = vec![package.string()?];
        }
        self.advice = table.optional("advice", Node::string)?;
        Ok(self)
    }

    pub fn find(&self) -> Option<PathBuf> {
        self.candidates.iter().find_map(|candidate| which::which(candidate).ok())
    }

    pub fn name(&self) -> &Path {
        &self.candidates[0]
    }

    pub fn require(&self) -> Result<PathBuf> {
        self.find().ok_or_else(|| self.missing(&format!("the {} {} was not found", self.role, self.name().display())))
    }

    /// The flag that gives the cross compiler at `path` a C library, if it needs a flag. Debian's compiler has no C
    /// library of its own, and takes picolibc through a specs file.
    pub fn libc_flag(&self, path: &Path) -> Result<Option<String>> {
        static FOUND: Mutex<BTreeMap<PathBuf, Option<String>>> = Mutex::new(BTreeMap::new());
        let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(flag) = found.get(path) {
            return Ok(flag.clone());
        }
        let flag = self.ask_for_libc(path)?;
        found.insert(path.to_owned(), flag.clone());
        Ok(flag)
    }

    fn ask_for_libc(&self, path: &Path) -> Result<Option<String>> {
        if compiler_has_file(path, "picolibc.specs")? {
            Ok(Some("--specs=picolibc.specs".to_owned()))
        } else if compiler_has_file(path, "libc.a")? {
            Ok(None)
        } else {
            Err(self.missing(&format!("{} has no C library: it needs picolibc or newlib", path.display())))
        }
    }

    /// An error that says how to get the tool.
    pub fn missing(&self, message: &str) -> Diagnostic {
        let hint = match &self.advice {
            Some(advice) => advice.clone(),
            None if self.packages.is_empty() => "put it on PATH, or correct its name in the settings".to_owned(),
            None => Self::install_advice(&self.packages),
        };
        Diagnostic::new(message).hint(hint)
    }

    pub fn install_advice(packages: &[String]) -> String {
        let names = Self::named_here(packages).join(" ");
        format!("on Debian or Ubuntu, pass --install-tools or run: sudo apt-get install {names}")
    }

    /// The packages as this system's apt calls them.
    pub fn named_here(packages: &[String]) -> Vec<String> {
        let mut names = packages.to_vec();
        for name in &mut names {
            if name == SHARED_QEMU_PACKAGE && apt_has(RISCV_QEMU_PACKAGE) {
                *name = RISCV_QEMU_PACKAGE.to_owned();
            }
        }
        names
    }
}

/// The compiler answers with the bare name for a file that it lacks.
fn compiler_has_file(compiler: &Path, file: &str) -> Result<bool> {
    let answer = process::first_line(compiler, &[format!("-print-file-name={file}")]);
    let found = answer.map_err(|error| Diagnostic::io("run", compiler, error))?;
    Ok(Path::new(&found).is_absolute())
}

/// A backport does not count: apt does not take what a backport depends on unless it is told to.
fn apt_has(package: &str) -> bool {
    let mut command = Command::new("apt-cache");
    command.args(["show", package]);
    let Ok(shown) = process::run(command) else { return false };
    let is_regular_version = |line: &str| line.starts_with("Version:") && !line.contains("~bpo");
    shown.status.success() && shown.output.lines().any(is_regular_version)
}
