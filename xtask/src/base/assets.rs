//! The folders that are compiled into the binary.

use include_dir::{Dir, File, include_dir};

pub static HARNESS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/harness-c");
pub static TARGET_CONFIGS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/target-configs");

/// Every file under `folder`, at any depth.
pub fn files_under(folder: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files_under)).collect()
}
