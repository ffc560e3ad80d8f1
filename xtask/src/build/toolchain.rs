//! One compiler, set up for one architecture.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::Application;
use crate::base::process::{self, Finished};
use crate::base::scratch::Scratch;
use crate::base::{Diagnostic, Key, Result};
use crate::config::{Device, PlatformConfig};

/// So that C on the host computes what it does on RISC-V, and signed overflow is not undefined in a reference.
const HOST_FLAGS: &[&str] = &["-funsigned-char", "-fwrapv", "-ffp-contract=off", "-fno-fast-math", "-fno-pie"];

pub struct Toolchain {
    pub path: PathBuf,
    pub version: String,
    pub is_host: bool,
    /// What every command starts with.
    pub flags: Vec<String>,
    /// Changes whenever the compiler or its flags do.
    pub identity: Key,
    tool: OnceLock<Result<cc::Tool>>,
}

impl Toolchain {
    pub fn new(platform: &PlatformConfig, device: &Device) -> Result<Self> {
        let compiler = platform.compiler(device);
        let mut path = compiler.require()?;
        let mut flags: Vec<String> = ["-O2", "-g", "-ffunction-sections", "-fdata-sections"].map(String::from).into();
        if let Some(sdk) = platform.sdk() {
            let theirs;
            (path, theirs) = Application::compiler(sdk)?;
            flags.extend(theirs.into_iter().chain(device.flags.iter().cloned()));
        } else if !platform.is_host() {
            let xpulp =
                device.xpulp_march.as_ref().filter(|march| device.compiler.is_some() && knows_xpulp(&path, march));
            flags.extend([format!("-march={}", xpulp.unwrap_or(&device.march)), format!("-mabi={}", device.mabi)]);
            flags.extend(device.xpulp_march.as_ref().map(|_| format!("-DXC_XPULP={}", 1 + u8::from(xpulp.is_some()))));
            flags.extend(compiler.libc_flag(&path)?);
            flags.extend(device.flags.iter().cloned());
        }
        let version =
            process::first_line(&path, &["--version"]).map_err(|error| Diagnostic::io("run", &path, error))?;
        let file = path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let identity = Key::of((env!("CARGO_PKG_VERSION"), &path, &version, file, &flags));
        Ok(Self { path, version, is_host: platform.is_host(), flags, identity, tool: OnceLock::new() })
    }

    /// 0 where the version does not end in a number.
    pub fn major_version(&self) -> u32 {
        let number = self.version.rsplit(')').next().and_then(|rest| rest.trim().split('.').next()?.parse().ok());
        number.unwrap_or(0)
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
        match process::run(command).map_err(|error| Diagnostic::io("run", &self.path, error))? {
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
