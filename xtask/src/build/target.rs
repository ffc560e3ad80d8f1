//! A [`Target`] is one device on one platform, in one flavor. Its programs share a compiler, a harness and a library.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compile::{Compilation, Compiled, Compiler, Flags};
use super::history::Purpose;
use super::index::Index;
use super::object::Object;
use super::pool::Pool;
use super::symbols::read_archive;
use super::{Assembled, BuildSettings, Flavor, Instrument, Toolchain, assemble, instrument};
use crate::base::{Key, Memo, Result, files, response_files};
use crate::config::{Device, Harness, PlatformConfig, Sources};

pub struct Target<'a> {
    pub toolchain: Toolchain,
    pub platform: &'a PlatformConfig,
    pub device: &'a Device,
    pub instrument: Instrument,
    pub(super) harness: Harness,
    pub(super) settings: &'a BuildSettings,
    /// A key that names the target from run to run, whatever its settings are.
    name: Key,
    /// The target as `-v` names it, such as `riscy on qemu`.
    pub(super) title: String,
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
        let name = Key::of((&platform.name, &device.name, platform.build_variant(device), flavor.instrument));
        let mut title = format!("{} on {}", device.name, platform.name);
        if flavor.instrument != Instrument::default() {
            title += " with sanitizers";
        }
        let mut target = Self::new(settings, platform, device, flavor, name, title)?;
        if !settings.prebuilt.is_empty() {
            target.archive = Some(Arc::new(pool_of_archives(&settings.compiler, &settings.prebuilt)?));
        }
        Ok(target)
    }

    /// Code for this machine, such as a reference, is built from the sources as they stand, and is the same for every
    /// device. `title` says under `-v` what the code is.
    pub fn for_host(
        settings: &'a BuildSettings,
        host: &'a PlatformConfig,
        device: &'a Device,
        title: &str,
    ) -> Result<Self> {
        Self::new(
            settings,
            host,
            device,
            &Flavor::default(),
            Key::of((&host.name, host.build_variant(device))),
            title.to_owned(),
        )
    }

    fn new(
        settings: &'a BuildSettings,
        platform: &'a PlatformConfig,
        device: &'a Device,
        flavor: &Flavor,
        name: Key,
        title: String,
    ) -> Result<Self> {
        Ok(Self {
            toolchain: Toolchain::new(platform, device, &settings.compiler.cache)?,
            platform,
            device,
            instrument: flavor.instrument,
            harness: platform.harness(device),
            settings,
            name,
            title,
            archive: None,
            libraries: Memo::default(),
        })
    }

    /// `testset` is the testset that the `flags` come from, if any.
    pub(super) fn compilation<'c>(
        &'c self,
        source: &'c Path,
        flags: &'c Flags,
        testset: Option<&'c str>,
    ) -> Compilation<'c> {
        let purpose = Purpose { target: self.name, target_title: &self.title, testset };
        Compilation { toolchain: &self.toolchain, source, flags, purpose }
    }

    pub(super) fn compile(&self, source: &Path, flags: &Flags, testset: Option<&str>) -> Compiled {
        self.settings.compiler.compile(&self.compilation(source, flags, testset))
    }

    /// The sources that a testset with the settings `own` lists.
    pub(super) fn own_pool(&self, own: &Sources, testset: &str) -> Pool {
        let index = Index::new(own.files.clone());
        Pool::new(Arc::new(index), self.user_flags(own), Some(testset))
    }

    /// The library as a testset with the settings `own` has it: its defines, flags and include path reach every source.
    pub(super) fn library(&self, own: &Sources, testset: &str) -> Arc<Pool> {
        let adds_flags = !own.include.is_empty() || !own.defines.is_empty() || !own.flags.is_empty();
        if adds_flags { self.library_with(own, Some(testset)) } else { self.usual_library() }
    }

    /// The library with no testset's settings.
    pub(super) fn usual_library(&self) -> Arc<Pool> {
        self.library_with(&Sources::default(), None)
    }

    fn library_with(&self, own: &Sources, testset: Option<&str>) -> Arc<Pool> {
        if let Some(archive) = &self.archive {
            return archive.clone();
        }
        let flags = self.user_flags(own);
        self.libraries.get(flags.clone(), || {
            let pool = Pool::new(self.settings.library_index.clone(), flags, testset);
            Arc::new(pool.with_groups(&self.settings.library.groups))
        })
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
    pub fn library_flags(&self, flags: &[String]) -> Vec<String> {
        let Some(libraries) = &self.toolchain.libraries else { return Vec::new() };
        libraries.flags_after(&self.with_own_flags(flags))
    }

    /// The command that links a program with the C library's own start-up code, where that is not the compiler itself.
    pub fn separate_linker(&self, flags: &[String]) -> Option<Vec<String>> {
        let (gcc, flags) = self.toolchain.lending_gcc(&self.with_own_flags(flags))?;
        Some([vec![gcc.file_name()?.to_string_lossy().into_owned()], flags].concat())
    }

    fn with_own_flags(&self, flags: &[String]) -> Vec<String> {
        response_files::expand(self.toolchain.flags.iter().chain(flags), &self.settings.compiler.root).words
    }

    /// The files of harness-c that a program needs for its compiler's sake.
    pub fn compiler_support(&self) -> &'static [&'static str] {
        self.toolchain.family.conventions().harness_parts
    }

    /// The flags of the user's C: the library's settings, then the settings of `own`, then the sanitizers.
    pub(super) fn user_flags(&self, own: &Sources) -> Flags {
        let mut flags = self.plain_flags(own);
        let family = self.toolchain.family;
        let sanitizers = family.sanitizer_flags(&self.toolchain, self.instrument, instrument::shadow_offset(self));
        if sanitizers.is_empty() {
            return flags;
        }
        // The last flag wins, so the user's flags that turn single checks off are repeated. A flag that turns all the
        // sanitizers off is not repeated: libraries have such flags for their own builds, and the run would be blind.
        let mut turned_off = flags.rest.clone();
        turned_off.retain(|flag| family.turns_off_operation_checks(flag));
        flags.rest.extend(sanitizers);
        flags.rest.extend(turned_off);
        flags
    }

    /// The flags of [`Self::user_flags`] without the sanitizers.
    pub(super) fn plain_flags(&self, own: &Sources) -> Flags {
        let library = &self.settings.library;
        let mut include = [&own.include[..], &library.include].concat();
        include.extend(self.harness.public_headers.iter().map(|folder| self.settings.unpacked.join(folder)));
        let defines = library.defines.iter().chain(&own.defines).chain(&self.settings.defines);
        let mut rest: Vec<String> = defines.map(|define| format!("-D{define}")).collect();
        rest.extend(self.toolchain.adapt(library.flags.iter().chain(&own.flags)));
        Flags { include, rest }
    }

    /// The headers that a call stub includes.
    pub fn headers<'s>(&'s self, own: &'s Sources) -> Vec<&'s str> {
        self.settings.library.headers.iter().chain(&own.headers).map(String::as_str).collect()
    }

    /// The compiler and its flags for the user's code in a `group`, without our own headers, to be run in `root`.
    pub fn command_line(&self, own: &Sources, group: &Sources, root: &Path) -> Vec<String> {
        let mut flags = self.plain_flags(own).with_group(group);
        flags.include.retain(|folder| !folder.starts_with(&self.settings.unpacked));
        for folder in &mut flags.include {
            *folder = Path::new(".").join(files::relative(folder, root));
        }
        let mut words = Vec::new();
        words.extend(self.toolchain.path.file_name().map(|name| name.to_string_lossy().into_owned()));
        words.extend(self.toolchain.flags.iter().cloned());
        words.extend(flags.words());
        words
    }

    /// The group of the library that a source belongs to, if it belongs to one.
    pub fn group_of(&self, source: &Path) -> Option<&Sources> {
        self.settings.library.groups.iter().find(|group| group.files.iter().any(|file| file == source))
    }

    /// The flags that the library is compiled with, for the report.
    pub fn flags(&self) -> Vec<String> {
        [self.toolchain.flags.clone(), self.user_flags(&Sources::default()).rest].concat()
    }

    /// Assembles each of the `pieces` of instruction tests for `address`.
    pub fn assemble(&self, pieces: &[&str], address: u32) -> Result<Vec<Assembled>> {
        assemble::assemble(self, pieces, address)
    }

    /// Builds the program that loads and saves the state where no debugger can.
    pub fn state_routine(&self) -> Result<PathBuf> {
        assemble::state_routine(self)
    }

    /// The instructions of `elf` from `start` up to `end`, by their addresses.
    pub fn disassemble(&self, elf: &Path, start: u32, end: u32) -> HashMap<u32, String> {
        assemble::disassemble(self, elf, start, end)
    }
}

/// The archives may need each other in any order. An archive that is named twice counts once.
fn pool_of_archives(compiler: &Compiler, paths: &[PathBuf]) -> Result<Pool> {
    let mut objects = Vec::new();
    for (_, path) in paths.iter().enumerate().filter(|(position, path)| !paths[..*position].contains(path)) {
        let archive = compiler.name_of(path);
        for member in read_archive(path)? {
            let name = format!("{archive}({})", member.name);
            objects.push(Object::store(&compiler.cache, name, &member.bytes, Arc::default())?);
        }
    }
    Ok(Pool::prebuilt(objects))
}
