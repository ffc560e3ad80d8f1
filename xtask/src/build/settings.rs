//! [`BuildSettings`] hold what is the same for every target of a run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compile::Compiler;
use super::index::Index;
use super::link;
use crate::base::{Cache, Result, assets};
use crate::config::Sources;

pub struct BuildSettings {
    pub(super) compiler: Compiler,
    pub(super) library: Sources,
    pub(super) library_index: Arc<Index>,
    /// The archives of `--library`, which stand in for the library's sources, except in references.
    pub(super) prebuilt: Vec<PathBuf>,
    /// The macros that all the user's code is given.
    pub(super) defines: Vec<String>,
    /// Where the embedded C and linker scripts are unpacked.
    pub(super) unpacked: PathBuf,
}

impl BuildSettings {
    pub fn new(
        cache: Cache,
        root: &Path,
        library: &Sources,
        prebuilt: Vec<PathBuf>,
        defines: Vec<String>,
    ) -> Result<Self> {
        let unpacked = assets::unpack_harness(&cache)?;
        link::keep_aligned_script(&cache, &unpacked)?;
        Ok(Self {
            unpacked,
            compiler: Compiler::new(cache, root),
            library_index: Arc::new(Index::new(library.files.clone())),
            library: library.clone(),
            prebuilt,
            defines,
        })
    }

    /// How many times the compiler has had to compile.
    pub fn compiled(&self) -> usize {
        self.compiler.compiled_count()
    }
}
