//! The programs that a run needs, and where they come from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::base::{Diagnostic, Node, NodeValue, Result, Table, process};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tool {
    /// "compiler", "simulator"
    pub role: &'static str,
    /// Names on PATH, or paths. The first that exists is taken.
    pub candidates: Vec<PathBuf>,
    /// The Debian and Ubuntu packages that provide it.
    pub packages: Vec<String>,
    /// How to get it where no package does.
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

    /// A name or a list of names. One with a slash is relative to the file.
    pub(super) fn read(role: &'static str, node: &Node) -> Result<Self> {
        let candidate = |node: &Node| if node.text()?.contains('/') { node.path() } else { Ok(node.text()?.into()) };
        let candidates = match &node.value {
            NodeValue::List(items) if !items.is_empty() => node.each(candidate)?,
            _ => vec![candidate(node)?],
        };
        Ok(Self { role, candidates, packages: Vec::new(), advice: None })
    }

    /// Takes `package` and `advice` from `table`. A package provides the program that is named beside it, not one
    /// that the user put in its place.
    pub(super) fn provided_as(mut self, table: &Table, program: &Node) -> Result<Self> {
        if let Some(package) = table.get("package").filter(|package| package.at.file.name == program.at.file.name) {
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

    /// Debian's cross compiler, here at `path`, has no C library of its own, and takes picolibc through a specs file.
    pub fn libc_flag(&self, path: &Path) -> Result<Option<String>> {
        static FOUND: Mutex<BTreeMap<PathBuf, Option<String>>> = Mutex::new(BTreeMap::new());
        let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
        let flag = found.get(path).cloned().map_or_else(|| self.ask_for_libc(path), Ok)?;
        Ok(found.entry(path.to_owned()).or_insert(flag).clone())
    }

    fn ask_for_libc(&self, path: &Path) -> Result<Option<String>> {
        let has = |file: &str| match process::first_line(path, &[format!("-print-file-name={file}")]) {
            Ok(found) => Ok(Path::new(&found).is_absolute()),
            Err(error) => Err(Diagnostic::io("run", path, error)),
        };
        if has("picolibc.specs")? {
            Ok(Some("--specs=picolibc.specs".to_owned()))
        } else if has("libc.a")? {
            Ok(None)
        } else {
            Err(self.missing(&format!("{} has no C library: it needs picolibc or newlib", path.display())))
        }
    }

    /// An error that says how to get the tool.
    pub fn missing(&self, message: &str) -> Diagnostic {
        Diagnostic::new(message).hint(match &self.advice {
            Some(advice) => advice.clone(),
            None if self.packages.is_empty() => "put it on PATH, or correct its name in the settings".to_owned(),
            None => Self::install_advice(&self.packages),
        })
    }

    pub fn install_advice(packages: &[String]) -> String {
        format!(
            "on Debian or Ubuntu, pass --install-tools or run: sudo apt-get install {}",
            Self::named_here(packages).join(" ")
        )
    }

    /// The packages as this system's apt calls them. From QEMU 9.1 on, Debian has RISC-V in a package of its own.
    pub fn named_here(packages: &[String]) -> Vec<String> {
        const OLD: &str = "qemu-system-misc";
        const NEW: &str = "qemu-system-riscv";
        let is_split = || {
            let mut command = std::process::Command::new("apt-cache");
            command.args(["show", NEW]);
            let shown = process::run(command).ok().filter(|finished| finished.status.success());
            // apt does not take what a backport depends on unless it is told to.
            shown.is_some_and(|shown| {
                shown.output.lines().any(|line| line.starts_with("Version:") && !line.contains("~bpo"))
            })
        };
        packages
            .iter()
            .map(|package| if package == OLD && is_split() { NEW.to_owned() } else { package.clone() })
            .collect()
    }
}
