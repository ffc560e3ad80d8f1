//! Some folders are compiled into the binary. This module writes them to the cache, where other tools can read them.

use std::path::PathBuf;

use include_dir::{Dir, File, include_dir};

use super::{Cache, Key, Result};

pub static HARNESS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/harness-c");
pub static TARGET_CONFIGS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/target-configs");
pub static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python");

/// Writes `folders` into one folder of the cache, which is named by their contents, and gives its path.
pub fn unpack(cache: &Cache, name: &str, folders: &[&'static Dir<'static>]) -> Result<PathBuf> {
    let files: Vec<_> = folders.iter().flat_map(|folder| files_under(folder)).collect();
    let key = Key::of(files.iter().map(|file| (file.path(), file.contents())).collect::<Vec<_>>());
    let folder = PathBuf::from(format!("{name}/{key}"));
    for file in files {
        cache.keep_text(&folder.join(file.path()), file.contents())?;
    }
    Ok(cache.folder().join(folder))
}

/// Every file under `folder`, at any depth.
pub fn files_under(folder: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files_under)).collect()
}

/// Unpacks the C that runs on the target, and the linker scripts.
pub fn unpack_harness(cache: &Cache) -> Result<PathBuf> {
    unpack(cache, "harness", &[&HARNESS, &TARGET_CONFIGS])
}
