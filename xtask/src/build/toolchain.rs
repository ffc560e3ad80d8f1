//! A [`Toolchain`] is one compiler, set up for one device.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::Application;
use super::family::{CompilerFamily, CrossCompiler, Libraries};
use crate::arch::Arch;
use crate::base::process::{self, Finished, RunOptions};
use crate::base::{Cache, Diagnostic, Key, Memo, Result};
use crate::config::{Device, PlatformConfig, ToolchainSource};

pub struct Toolchain {
    pub path: PathBuf,
    pub version: String,
    /// Whether the compiler builds for this machine.
    pub is_host: bool,
    /// The flags that every command starts with.
    pub flags: Vec<String>,
    /// A warning, where the compiler cannot build for the device as the settings describe it.
    pub warning: Option<String>,
    pub(super) family: CompilerFamily,
    /// Whether the user or the SDK wrote some of the flags, which may then name files of the project.
    pub(super) has_users_flags: bool,
    /// A key that changes whenever the compiler does.
    pub(super) installation: Key,
    /// A key that changes whenever the compiler or its flags do.
    pub(super) identity: Key,
    /// Only a cross compiler that we set up ourselves has a choice of libraries.
    pub(super) libraries: Option<Libraries>,
    arch: &'static Arch,
    cache: Cache,
    accepted_flags: Memo<String, bool>,
    cc_tool: OnceLock<Result<cc::Tool>>,
}

impl Toolchain {
    pub fn new(platform: &PlatformConfig, device: &Device, cache: &Cache) -> Result<Self> {
        let source = platform.toolchain_source();
        let is_host = matches!(source, ToolchainSource::Native);
        let tool = platform.compiler(device);
        let mut path = tool.require()?;
        let mut sdk_flags = Vec::new();
        let mut has_users_flags = false;
        if let ToolchainSource::MakeRules(sdk) = source {
            let compiler = Application::compiler(sdk)?;
            path = compiler.path;
            sdk_flags = compiler.flags;
            has_users_flags = true;
        }

        let version =
            process::first_line(&path, &["--version"]).map_err(|error| Diagnostic::io("run", &path, error))?;
        let family = CompilerFamily::of_version(&version);
        let mut flags: Vec<String> = family.conventions().base_flags.iter().map(|&flag| flag.to_owned()).collect();
        flags.extend(sdk_flags);
        if is_host {
            flags.extend(family.host_flags_for(device));
        }
        let installation = installation_key(family, &path, &version, is_host);

        let mut libraries = None;
        let mut warning = None;
        if let ToolchainSource::Cross = source {
            let setup =
                family.set_up_cross(&CrossCompiler { tool: &tool, path: &path, installation, device, cache })?;
            flags.extend(setup.flags);
            libraries = Some(setup.libraries);
            warning = setup.warning;
        }
        if !is_host && !device.flags.is_empty() {
            flags.extend(device.flags.iter().cloned());
            has_users_flags = true;
        }
        Ok(Self {
            identity: Key::of((installation, &flags)),
            path,
            version,
            is_host,
            flags,
            warning,
            family,
            has_users_flags,
            installation,
            libraries,
            arch: device.arch,
            cache: cache.clone(),
            accepted_flags: Memo::default(),
            cc_tool: OnceLock::new(),
        })
    }

    /// The GCC that links for this compiler outside crosscheck, with its flags, if the compiler has no libraries of its own.
    pub(super) fn lending_gcc(&self, flags: &[String]) -> Option<(&Path, Vec<String>)> {
        self.libraries.as_ref()?.lender(flags)
    }

    /// Whether the compiler and its assembler take `flag`. Versions and vendors differ in that.
    pub(super) fn accepts(&self, flag: &str) -> bool {
        self.accepted_flags.get(flag.to_owned(), || self.recall_or_try(flag))
    }

    fn recall_or_try(&self, flag: &str) -> bool {
        let key = Key::of(("accepts", self.identity, flag));
        if self.cache.get(key) == Some(true) {
            return true;
        }
        let is_accepted = self.family.try_flag(self, flag);
        // A refusal is not cached: a full disk or an interrupt looks the same.
        if is_accepted {
            let _ = self.cache.put(key, &true);
        }
        is_accepted
    }

    /// The given flags as this compiler gets them, followed by the flags that they must not override.
    pub(super) fn adapt(&self, flags: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
        let conventions = self.family.conventions();
        let mut adapted: Vec<String> = flags.into_iter().map(Into::into).collect();
        if self.is_host {
            drop_chip_flags(&mut adapted, conventions.chip_flag_prefix);
            adapted.extend(conventions.host_flags.iter().map(|&flag| flag.to_owned()));
        }
        adapted.push(conventions.no_lto_flag.to_owned());
        adapted
    }

    /// The start of a command that runs the compiler in `folder`. The compiler's temporary files go to `scratch`, so that
    /// a kill leaves none elsewhere.
    pub(super) fn command(&self, folder: &Path, scratch: &Path) -> Result<Command> {
        let tool = self.cc_tool.get_or_init(|| self.find_cc_tool()).as_ref().map_err(Clone::clone)?;
        let mut command = Command::new(tool.path());
        // cc adds CFLAGS to the flags that it was given. CFLAGS are for Cargo's builds, not for this build.
        command.args(tool.args().iter().filter(|arg| self.flags.iter().any(|flag| **arg == **flag)));
        command.current_dir(folder).env("LC_ALL", "C").env("TMPDIR", scratch);
        for variable in self.family.conventions().search_path_variables {
            command.env_remove(variable);
        }
        Ok(command)
    }

    /// Runs a command that [`Self::command`] has started. A compiler that is killed is an error, and not a refusal.
    pub(super) fn run(&self, command: Command, options: RunOptions<'_>) -> Result<Finished> {
        let finished = process::run_with(command, options).map_err(|error| Diagnostic::io("run", &self.path, error))?;
        if finished.status.code().is_none() {
            let message = format!("{} was ended from outside ({})", self.path.display(), finished.status);
            return Err(Diagnostic::new(message));
        }
        Ok(finished)
    }

    fn find_cc_tool(&self) -> Result<cc::Tool> {
        let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH.replace("riscv64", "riscv64gc"));
        let target = if self.is_host { &host } else { self.arch.rust_triple };
        let mut build = cc::Build::new();
        build.compiler(&self.path).host(&host).target(target);
        build.opt_level(2).debug(false).warnings(false).no_default_flags(true).inherit_rustflags(false);
        build.cargo_metadata(false).cargo_warnings(false).flags(&self.flags);
        build.try_get_compiler().map_err(|error| Diagnostic::io("use the compiler", &self.path, error))
    }
}

/// clang's `-mllvm` is no flag of a chip, but its value is a word of its own, and GCC takes neither word.
fn drop_chip_flags(flags: &mut Vec<String>, prefix: &str) {
    let mut follows_llvm_flag = false;
    flags.retain(|flag| {
        let is_its_value = std::mem::replace(&mut follows_llvm_flag, flag == "-mllvm");
        !is_its_value && !flag.starts_with(prefix)
    });
}

fn installation_key(family: CompilerFamily, path: &Path, version: &str, is_host: bool) -> Key {
    let conventions = family.conventions();
    let size_and_time = path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let helper_names = if is_host { conventions.host_helpers } else { &[] };
    let helpers: Vec<_> = helper_names.iter().map(|name| which::which(name).ok()).collect();
    let variables: Vec<_> = conventions.installation_variables.iter().map(std::env::var_os).collect();
    Key::of((env!("CARGO_PKG_VERSION"), path, version, size_and_time, helpers, variables))
}
