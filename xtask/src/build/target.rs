//! Everything that the programs of one device on one platform share: compiler, harness and library.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compile::{Compiler, Flags};
use super::pool::{Index, Pool};
use super::symbols::read_archive;
use super::{Instrument, Toolchain};
use crate::base::{Cache, Result, assets, files};
use crate::config::{Device, PlatformConfig, Sources};

/// What is the same for every target of a run.
pub struct BuildSettings {
    pub(super) compiler: Compiler,
    pub(super) library: Sources,
    library_index: Arc<Index>,
    /// Stands in for the library's sources, except in references.
    prebuilt: Option<PathBuf>,
    defines: Vec<String>,
    /// Where the embedded C and linker scripts are unpacked.
    pub(super) unpacked: PathBuf,
}

impl BuildSettings {
    pub fn new(
        cache: Cache,
        root: &Path,
        library: &Sources,
        prebuilt: Option<PathBuf>,
        defines: Vec<String>,
    ) -> Result<Self> {
        Ok(Self {
            unpacked: assets::unpack_harness(&cache)?,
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
    pub instrument: Instrument,
    pub(super) settings: &'a BuildSettings,
    pub(super) library: Pool,
}

impl<'a> Target<'a> {
    pub fn for_kernels(
        settings: &'a BuildSettings,
        platform: &'a PlatformConfig,
        device: &'a Device,
        instrument: Instrument,
    ) -> Result<Self> {
        let mut target = Self::new(settings, platform, device, instrument)?;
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
        Self::new(settings, platform, device, Instrument::default())
    }

    fn new(
        settings: &'a BuildSettings,
        platform: &'a PlatformConfig,
        device: &'a Device,
        instrument: Instrument,
    ) -> Result<Self> {
        let toolchain = Toolchain::new(platform, device)?;
        let mut target =
            Self { toolchain, platform, device, instrument, settings, library: Pool::prebuilt(Vec::new()) };
        target.library = Pool::new(settings.library_index.clone(), target.user_flags(&Sources::default()));
        Ok(target)
    }

    /// For the user's C: the library's settings, then those of `own`.
    pub(super) fn user_flags(&self, own: &Sources) -> Flags {
        let mut flags = self.plain_flags(own);
        flags.rest.extend(self.sanitizer_flags());
        flags
    }

    /// The same without the sanitizers.
    pub(super) fn plain_flags(&self, own: &Sources) -> Flags {
        let library = &self.settings.library;
        // The SDK has the real pmsis.h.
        let ours = ["include"].into_iter().chain(self.platform.sdk().is_none().then_some("pulp"));
        let ours = ours.map(|folder| self.settings.unpacked.join(folder));
        let defines = library.defines.iter().chain(&own.defines).chain(&self.settings.defines);
        let defines = defines.map(|define| format!("-D{define}"));
        Flags {
            include: own.include.iter().chain(&library.include).cloned().chain(ours).collect(),
            rest: defines.chain(self.toolchain.adapt(library.flags.iter().chain(&own.flags))).collect(),
        }
    }

    /// What a call stub includes.
    pub fn headers<'s>(&'s self, own: &'s Sources) -> Vec<&'s str> {
        self.settings.library.headers.iter().chain(&own.headers).map(String::as_str).collect()
    }

    /// The compiler and its flags for the user's code, without our own headers, to be run in `root`.
    pub fn command_line(&self, own: &Sources, root: &Path) -> Vec<String> {
        let Flags { include, rest } = self.plain_flags(own);
        let include = include.iter().filter(|folder| !folder.starts_with(&self.settings.unpacked));
        let include =
            include.map(|folder| format!("-I{}", Path::new(".").join(files::relative(folder, root)).display()));
        let compiler = self.toolchain.path.file_name().map(|name| name.to_string_lossy().into_owned());
        compiler.into_iter().chain(self.toolchain.flags.clone()).chain(include).chain(rest).collect()
    }

    /// The flags that the library is compiled with, for the report.
    pub fn flags(&self) -> Vec<String> {
        [self.toolchain.flags.clone(), self.user_flags(&Sources::default()).rest].concat()
    }
}
