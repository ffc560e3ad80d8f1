//! Finds the programs that a run needs, and says how to get a program that is missing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::layers::are_in_one_file;
use crate::arch::Arch;
use crate::base::{Diagnostic, Node, NodeValue, Result, Table, process};

/// The package that has QEMU for RISC-V before QEMU 9.1.
const SHARED_QEMU_PACKAGE: &str = "qemu-system-misc";
/// From QEMU 9.1 on, Debian has RISC-V in this package of its own.
const RISCV_QEMU_PACKAGE: &str = "qemu-system-riscv";

/// The name of each QEMU for RISC-V starts with this, and ends with the width of its registers.
const QEMU_NAME_START: &str = "qemu-system-riscv";
/// Clang 19 is the first that has both the vector intrinsics and `__bf16` on RISC-V, so the plain name comes last.
const CLANG_NAMES: [&str; 5] = ["clang-19", "clang-20", "clang-21", "clang-22", "clang"];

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

    /// The compiler of a device that needs clang, and names no compiler.
    pub fn clang() -> Self {
        Self::packaged("cross compiler", &CLANG_NAMES, &CLANG_NAMES[..1])
    }

    /// The compiler of host code that has 16-bit floats.
    pub fn host_clang() -> Self {
        Self { role: "host compiler", ..Self::clang() }
    }

    fn file_name(&self) -> String {
        self.name().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether the tool is a clang, to judge by its name.
    pub fn is_clang(&self) -> bool {
        self.file_name().contains("clang")
    }

    pub fn is_qemu(&self) -> bool {
        self.file_name().starts_with(QEMU_NAME_START)
    }

    /// Debian has each clang in a package of the same name, such as `clang-19`.
    pub(super) fn with_usual_packages(mut self) -> Self {
        let name = self.name().to_string_lossy().into_owned();
        let version = name.strip_prefix("clang-");
        if name == "clang" || version.is_some_and(|version| version.parse::<u32>().is_ok()) {
            self.packages = vec![name];
        }
        self
    }

    /// The tool that serves this architecture. QEMU has a program for each width, and those lie side by side.
    pub fn for_arch(&self, arch: &Arch) -> Self {
        let mut tool = self.clone();
        for candidate in &mut tool.candidates {
            if ["32", "64"].iter().any(|xlen| candidate.ends_with(format!("{QEMU_NAME_START}{xlen}"))) {
                candidate.set_file_name(format!("{QEMU_NAME_START}{}", arch.xlen()));
            }
        }
        tool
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

    /// The folders of the C library's headers, which this GCC lends to clang. GCC's own headers are left out.
    pub fn libc_header_folders(&self) -> Result<Vec<PathBuf>> {
        let path = self.require()?;
        let mut folders = system_header_folders(&path, self.libc_flag(&path)?)?;
        let own = process::first_line(&path, &["-print-file-name=include"]);
        let own = PathBuf::from(own.map_err(|error| Diagnostic::io("run", &path, error))?);
        folders.retain(|folder| *folder != own && *folder != own.with_file_name("include-fixed"));
        Ok(folders)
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

/// Asks a compiler where it looks for `#include <…>` under these flags.
pub fn system_header_folders(compiler: &Path, flags: impl IntoIterator<Item = String>) -> Result<Vec<PathBuf>> {
    let mut command = Command::new(compiler);
    command.args(flags).args(["-E", "-v", "-xc", "/dev/null"]).env("LC_ALL", "C");
    command.env_remove("CPATH").env_remove("C_INCLUDE_PATH");
    let output = process::run(command).map_err(|error| Diagnostic::io("run", compiler, error))?.output;
    let below_heading = output.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    Ok(below_heading.map_while(|line| line.strip_prefix(' ')).map(PathBuf::from).collect())
}

/// The flags that make clang compile for bare metal, with the C library of the usual GCC.
pub fn clang_target_flags(arch: &Arch) -> Result<Vec<String>> {
    let mut flags = vec![format!("--target={}", arch.clang_triple), "-nostdlibinc".to_owned()];
    let folders = Tool::cross_compiler().libc_header_folders()?;
    flags.extend(folders.iter().map(|folder| format!("-idirafter{}", folder.display())));
    Ok(flags)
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
