//! Everything that the programs of one device on one platform share: compiler, harness and library.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compile::{Compiler, Flags};
use super::index::Index;
use super::instrument::OPERATION_PARTS;
use super::pool::Pool;
use super::symbols::read_archive;
use super::{Flavor, Instrument, Toolchain};
use crate::base::{Cache, Inputs, Memo, Result, assets, files, response_files};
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
    /// The members of `--library`, which stand in for the library's sources.
    archive: Option<Arc<Pool>>,
    /// The library's sources, for each set of flags that a testset gives them.
    libraries: Memo<Flags, Arc<Pool>>,
}

impl<'a> Target<'a> {
    pub fn for_kernels(
        settings: &'a BuildSettings,
        platform: &'a PlatformConfig,
        device: &'a Device,
        flavor: &Flavor,
    ) -> Result<Self> {
        let mut target = Self::new(settings, platform, device, flavor.instrument)?;
        if let Some(path) = &settings.prebuilt {
            let archive = files::relative(path, &settings.compiler.root);
            let keep = |(name, bytes): (String, Vec<u8>)| {
                settings.compiler.keep_object(format!("{archive}({name})"), &bytes, Inputs::default())
            };
            let members = read_archive(path)?.into_iter().map(keep).collect::<Result<_>>()?;
            target.archive = Some(Arc::new(Pool::prebuilt(members)));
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
        let toolchain = Toolchain::new(platform, device, &settings.compiler.cache)?;
        Ok(Self { toolchain, platform, device, instrument, settings, archive: None, libraries: Memo::default() })
    }

    /// The library as a testset with these settings has it: its defines, flags and include path reach every source.
    pub(super) fn library(&self, own: &Sources) -> Arc<Pool> {
        if let Some(archive) = &self.archive {
            return archive.clone();
        }
        let flags = self.user_flags(own);
        self.libraries.get(flags.clone(), || Arc::new(Pool::new(self.settings.library_index.clone(), flags)))
    }

    pub(super) fn is_library_prebuilt(&self) -> bool {
        self.archive.is_some()
    }

    /// The flags of the device, the library and `own`, with the words of their response files.
    pub(super) fn expanded_flags(&self, own: &Sources) -> Vec<String> {
        let flags = self.toolchain.flags.iter().chain(&self.settings.library.flags).chain(&own.flags);
        response_files::expand(flags, &self.settings.compiler.root).words
    }

    /// What a link with these flags needs after them, so that it takes the right C library and libgcc.
    pub fn libraries_flag(&self, flags: &[String]) -> Option<String> {
        let words =
            response_files::expand(self.toolchain.flags.iter().chain(flags), &self.settings.compiler.root).words;
        let last = |option: &str| words.iter().rev().find_map(|word| word.strip_prefix(option));
        let march = self.toolchain.multilibs.as_ref()?.march_to_link(last("-march=")?, last("-mabi=")?)?;
        Some(format!("-march={march}"))
    }

    /// For the user's C: the library's settings, then those of `own`.
    pub(super) fn user_flags(&self, own: &Sources) -> Flags {
        let mut flags = self.plain_flags(own);
        let sanitizers = self.sanitizer_flags();
        if !sanitizers.is_empty() {
            // The last flag wins, and the user's may turn a part of a sanitizer off. Libraries that turn them all off
            // for their own builds would leave the run blind.
            let is_part_off = |flag: &&String| {
                flag.strip_prefix("-fno-sanitize=")
                    .is_some_and(|parts| parts.split(',').all(|part| OPERATION_PARTS.contains(&part)))
            };
            let turned_off: Vec<String> = flags.rest.iter().filter(is_part_off).cloned().collect();
            flags.rest.extend(sanitizers.into_iter().chain(turned_off));
        }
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
