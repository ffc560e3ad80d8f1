//! Everything that the programs of one device on one platform share: compiler, harness and library.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::Toolchain;
use super::compile::{Compiler, Flags, Object};
use super::pool::{Index, Pool};
use super::symbols::read_archive;
use crate::base::{Cache, Finding, Key, Result, assets, files};
use crate::config::{Counter, Device, PlatformConfig, Sources};

/// Below each stack. The harness has the same number.
const RED_ZONE: u32 = 64;

/// What is the same for every target of a run.
pub struct BuildSettings {
    pub(super) compiler: Compiler,
    pub(super) library: Sources,
    library_index: Arc<Index>,
    /// Stands in for the library's sources, except in references.
    prebuilt: Option<PathBuf>,
    defines: Vec<String>,
    /// Where the embedded C and linker scripts are unpacked.
    unpacked: PathBuf,
}

impl BuildSettings {
    pub fn new(
        cache: Cache,
        root: &Path,
        library: &Sources,
        prebuilt: Option<PathBuf>,
        defines: Vec<String>,
    ) -> Result<Self> {
        let embedded = [assets::files_under(&assets::HARNESS), assets::files_under(&assets::TARGET_CONFIGS)].concat();
        let key = Key::of(embedded.iter().map(|file| (file.path(), file.contents())).collect::<Vec<_>>());
        let folder = PathBuf::from(format!("harness/{key}"));
        for file in embedded {
            cache.keep_text(&folder.join(file.path()), file.contents())?;
        }
        Ok(Self {
            unpacked: cache.folder().join(folder),
            compiler: Compiler::new(cache, root),
            library_index: Arc::new(Index::new(library.files.clone())),
            library: library.clone(),
            prebuilt,
            defines,
        })
    }

    /// How many times the compiler has had to compile.
    pub fn compiled(&self) -> usize {
        self.compiler.compiled.load(std::sync::atomic::Ordering::Relaxed)
    }
}

pub struct Target<'a> {
    pub toolchain: Toolchain,
    pub platform: &'a PlatformConfig,
    pub device: &'a Device,
    pub(super) settings: &'a BuildSettings,
    pub(super) library: Pool,
}

impl<'a> Target<'a> {
    pub fn for_kernels(settings: &'a BuildSettings, platform: &'a PlatformConfig, device: &'a Device) -> Result<Self> {
        let mut target = Self::for_references(settings, platform, device)?;
        if let Some(path) = &settings.prebuilt {
            let archive = files::relative(path, &settings.compiler.root);
            let keep =
                |(name, bytes): (String, Vec<u8>)| settings.compiler.keep_object(format!("{archive}({name})"), &bytes);
            target.library = Pool::prebuilt(read_archive(path)?.into_iter().map(keep).collect::<Result<_>>()?);
        }
        Ok(target)
    }

    pub fn for_references(
        settings: &'a BuildSettings,
        platform: &'a PlatformConfig,
        device: &'a Device,
    ) -> Result<Self> {
        let toolchain = Toolchain::new(platform, device)?;
        let mut target = Self { toolchain, platform, device, settings, library: Pool::prebuilt(Vec::new()) };
        target.library = Pool::new(settings.library_index.clone(), target.user_flags(&Sources::default()));
        Ok(target)
    }

    /// For the user's C: the library's settings, then those of `own`.
    pub(super) fn user_flags(&self, own: &Sources) -> Flags {
        let library = &self.settings.library;
        let ours = self.settings.unpacked.join("include");
        let defines = library.defines.iter().chain(&own.defines).chain(&self.settings.defines);
        let defines = defines.map(|define| format!("-D{define}"));
        Flags {
            include: own.include.iter().chain(&library.include).cloned().chain([ours]).collect(),
            rest: defines.chain(self.toolchain.adapt(library.flags.iter().chain(&own.flags))).collect(),
        }
    }

    /// The flags that the library is compiled with, for the report.
    pub fn flags(&self) -> Vec<String> {
        [self.toolchain.flags.clone(), self.user_flags(&Sources::default()).rest].concat()
    }

    pub(super) fn harness(&self) -> Result<Vec<Arc<Object>>, Arc<Finding>> {
        let (arch, port) =
            if self.toolchain.is_host { ("arch/host", "ports/files.c") } else { ("arch/riscv", "ports/semihosting.c") };
        let parts = ["core", arch, "team/cooperative.c", port];
        let sources: Vec<&Path> = (assets::files_under(&assets::HARNESS).into_iter().map(|file| file.path()))
            .filter(|path| {
                path.extension().is_some_and(|kind| kind != "h") && parts.iter().any(|part| path.starts_with(part))
            })
            .collect();
        // The harness must not call memcpy or memset, which may be under test.
        let fixed =
            ["-O2", "-std=gnu11", "-fno-strict-aliasing", "-fno-tree-loop-distribute-patterns", "-Wall", "-Wextra"];
        let defines = self.harness_defines().into_iter().map(|(name, value)| format!("-DXC_{name}={value}"));
        let unpacked = &self.settings.unpacked;
        let flags = Flags {
            include: ["include", "core", arch].map(|folder| unpacked.join(folder)).into(),
            rest: self.toolchain.adapt(&fixed.map(String::from)).into_iter().chain(defines).collect(),
        };
        let compile = |source: &Path| self.settings.compiler.compile(&self.toolchain, &unpacked.join(source), &flags);
        sources.into_par_iter().with_max_len(1).map(compile).collect()
    }

    fn harness_defines(&self) -> Vec<(String, u32)> {
        if self.toolchain.is_host {
            return vec![("RAM_BYTES".to_owned(), self.platform.ram.bytes)];
        }
        let csr = |&(name, counter): &(&str, Counter)| {
            (format!("CSR_{}", name.to_uppercase()), self.platform.csr(counter).unwrap_or(0))
        };
        let sizes = [
            ("PMP", self.platform.pmp.into()),
            ("CORES", self.device.cores),
            ("TEAM_STACK_BYTES", self.device.team_stack_bytes),
        ];
        Counter::NAMED.iter().map(csr).chain(sizes.map(|(name, value)| (name.to_owned(), value))).collect()
    }

    /// What follows the objects on the linker's command line.
    pub(super) fn link_flags(&self, own: &Sources) -> Vec<String> {
        let mut flags = self.toolchain.adapt(self.settings.library.flags.iter().chain(&own.flags));
        flags.extend(["-Wl,--gc-sections,--wrap=exit,--wrap=_exit,--wrap=abort", "-lm"].map(String::from));
        if self.toolchain.is_host {
            flags.extend(["-no-pie", "-Wl,-z,now"].map(String::from));
            return flags;
        }
        let (platform, device) = (self.platform, self.device);
        let symbols = [
            ("ram_start", platform.ram.start),
            ("ram_bytes", platform.ram.bytes),
            ("page_bytes", if platform.pmp { 4096 } else { 16 }),
            ("l1_bytes", device.l1_bytes),
            ("stack_bytes", device.stack_bytes + RED_ZONE),
            ("team_stacks_bytes", (device.cores - 1) * (device.team_stack_bytes + RED_ZONE)),
        ];
        flags.extend(symbols.map(|(name, value)| format!("-Wl,--defsym=xc_{name}={value:#x}")));
        let script = self.settings.unpacked.join("linker/riscv.ld");
        flags.extend(["-nostartfiles".to_owned(), "-T".to_owned(), script.to_string_lossy().into_owned()]);
        flags
    }
}
