//! One compiler, set up for one architecture.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::Application;
use super::multilib::Multilibs;
use crate::base::process::{self, Finished};
use crate::base::scratch::Scratch;
use crate::base::{Cache, Diagnostic, Key, Memo, Result};
use crate::config::{Device, PlatformConfig};

/// These change which programs the compiler starts, or what those write.
const VARIABLES: [&str; 6] =
    ["GCC_EXEC_PREFIX", "COMPILER_PATH", "SOURCE_DATE_EPOCH", "GNUTARGET", "LDEMULATION", "LD_RUN_PATH"];

/// So that C on the host computes what it does on RISC-V, and signed overflow is not undefined in a reference.
const HOST_FLAGS: &[&str] = &["-funsigned-char", "-fwrapv", "-ffp-contract=off", "-fno-fast-math", "-fno-pie"];

pub struct Toolchain {
    pub path: PathBuf,
    pub version: String,
    pub is_host: bool,
    /// What every command starts with.
    pub flags: Vec<String>,
    /// Whether the user or the SDK wrote some of the flags, which may then name files of the project.
    pub has_users_flags: bool,
    /// Changes whenever the compiler or its flags do.
    pub identity: Key,
    /// Says so where the compiler cannot build for the device as that is described.
    pub warning: Option<String>,
    /// Only a compiler for bare metal has these.
    pub(super) multilibs: Option<Multilibs>,
    cache: Cache,
    accepted: Memo<String, bool>,
    tool: OnceLock<Result<cc::Tool>>,
}

impl Toolchain {
    pub fn new(platform: &PlatformConfig, device: &Device, cache: &Cache) -> Result<Self> {
        let compiler = platform.compiler(device);
        let mut path = compiler.require()?;
        let mut flags: Vec<String> = ["-O2", "-g", "-ffunction-sections", "-fdata-sections"].map(String::from).into();
        if let Some(sdk) = platform.sdk() {
            let theirs;
            (path, theirs) = Application::compiler(sdk)?;
            flags.extend(theirs.into_iter().chain(device.flags.iter().cloned()));
        }
        let version =
            process::first_line(&path, &["--version"]).map_err(|error| Diagnostic::io("run", &path, error))?;
        let file = path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        // A compiler for the host finds its assembler and its linker on PATH.
        let helpers = platform.is_host().then(|| ["as", "ld"].map(|name| which::which(name).ok()));
        let variables = VARIABLES.map(std::env::var_os);
        let installation = Key::of((env!("CARGO_PKG_VERSION"), &path, &version, file, helpers, variables));

        let mut multilibs = None;
        let mut warning = None;
        if platform.sdk().is_none() && !platform.is_host() {
            let xpulp =
                device.xpulp_march.as_ref().filter(|march| device.compiler.is_some() && knows_xpulp(&path, march));
            let march = xpulp.unwrap_or(&device.march);
            let libc = compiler.libc_flag(&path)?;
            let libraries = multilibs.insert(Multilibs::new(&path, libc.clone(), installation, cache));
            let mut mabi = device.mabi.as_str();
            if !device.is_abi_chosen
                && let Some(softer) = libraries.softer_abi(march, mabi)
            {
                warning = Some(format!(
                    "{} has no libraries for {mabi}, so {} is built for {softer}; set its `mabi` to choose",
                    path.display(),
                    device.name
                ));
                mabi = softer;
            }
            flags.extend([format!("-march={march}"), format!("-mabi={mabi}")]);
            flags.extend(device.xpulp_march.as_ref().map(|_| format!("-DXC_XPULP={}", 1 + u8::from(xpulp.is_some()))));
            flags.extend(libc);
            flags.extend(device.flags.iter().cloned());
        }
        Ok(Self {
            identity: Key::of((installation, &flags)),
            is_host: platform.is_host(),
            has_users_flags: platform.sdk().is_some() || (!platform.is_host() && !device.flags.is_empty()),
            path,
            version,
            flags,
            warning,
            multilibs,
            cache: cache.clone(),
            accepted: Memo::default(),
            tool: OnceLock::new(),
        })
    }

    /// Gives `flag` back if the compiler and its assembler take it. Versions and vendors differ in that.
    pub fn accepted<'f>(&self, flag: &'f str) -> Option<&'f str> {
        let is_accepted = self.accepted.get(flag.to_owned(), || {
            let key = Key::of(("accepts", self.identity, flag));
            // A refusal is not cached: a full disk or an interrupt looks the same.
            if self.cache.get(key) == Some(true) {
                return true;
            }
            let compiles = self.compiles_with(flag).unwrap_or(false);
            if compiles {
                let _ = self.cache.put(key, &true);
            }
            compiles
        });
        is_accepted.then_some(flag)
    }

    fn compiles_with(&self, flag: &str) -> Result<bool> {
        let scratch = Scratch::new()?;
        let mut command = Command::new(&self.path);
        // The user's flags are left out, since they may name files that are not here.
        command.args(self.flags.iter().filter(|own| own.starts_with("-march=") || own.starts_with("-mabi=")));
        command.args([flag, "-w", "-c", "-xc", "/dev/null", "-o", "probe.o"]).current_dir(scratch.path());
        let finished = process::run(command).map_err(|error| Diagnostic::io("run", &self.path, error))?;
        Ok(finished.status.success())
    }

    /// The user's flags as this compiler gets them. Those that choose a chip mean nothing on the host.
    pub fn adapt<'a>(&self, flags: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        let kept = flags.into_iter().filter(|flag| !(self.is_host && flag.starts_with("-m"))).cloned();
        // With link-time optimisation a kernel could be inlined into its stub.
        let last = if self.is_host { HOST_FLAGS } else { &[] }.iter().chain(&["-fno-lto"]);
        kept.chain(last.map(|&flag| flag.to_owned())).collect()
    }

    /// Runs the compiler in `folder`. Its temporary files go to `scratch`, so that a kill leaves none elsewhere.
    pub fn run(&self, folder: &Path, scratch: &Path, complete: impl FnOnce(&mut Command)) -> Result<Finished> {
        self.run_printing_to(None, folder, scratch, complete)
    }

    /// The same as [`Self::run`]. With a file, standard output goes there.
    pub fn run_printing_to(
        &self,
        printed: Option<File>,
        folder: &Path,
        scratch: &Path,
        complete: impl FnOnce(&mut Command),
    ) -> Result<Finished> {
        let tool = self.tool.get_or_init(|| self.probe()).as_ref().map_err(Clone::clone)?;
        // cc adds CFLAGS to the flags that it was given. Those are for Cargo's builds, not for this one.
        let mut command = Command::new(tool.path());
        command
            .args(tool.args().iter().filter(|arg| self.flags.iter().any(|flag| **arg == **flag)))
            .current_dir(folder);
        command.env("LC_ALL", "C").env("TMPDIR", scratch);
        for variable in ["CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH"] {
            command.env_remove(variable);
        }
        complete(&mut command);
        match process::run_printing_to(command, printed).map_err(|error| Diagnostic::io("run", &self.path, error))? {
            Finished { status, .. } if status.code().is_none() => {
                Err(Diagnostic::new(format!("{} was ended from outside ({status})", self.path.display())))
            }
            finished => Ok(finished),
        }
    }

    fn probe(&self) -> Result<cc::Tool> {
        let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH.replace("riscv64", "riscv64gc"));
        let mut build = cc::Build::new();
        build.compiler(&self.path).host(&host).target(if self.is_host { &host } else { "riscv32imc-unknown-none-elf" });
        build.opt_level(2).debug(false).warnings(false).no_default_flags(true).inherit_rustflags(false);
        build.cargo_metadata(false).cargo_warnings(false).flags(&self.flags);
        build.try_get_compiler().map_err(|error| Diagnostic::io("use the compiler", &self.path, error))
    }
}

/// A stock GCC accepts the name too, so only an instruction tells.
fn knows_xpulp(compiler: &Path, march: &str) -> bool {
    let assembles = || {
        let folder = Scratch::new().ok()?;
        std::fs::write(folder.path().join("probe.s"), "p.mac a0, a1, a2\n").ok()?;
        let mut command = Command::new(compiler);
        command.args([&format!("-march={march}"), "-mabi=ilp32", "-c", "probe.s"]).current_dir(folder.path());
        Some(process::run(command).ok()?.status.success())
    };
    assembles() == Some(true)
}
