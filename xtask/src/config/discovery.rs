//! Finds the settings: in crosscheck.toml, or under `[workspace.metadata.crosscheck]` in a Cargo workspace.

use std::path::{Path, PathBuf};

use toml::de::DeTable;

use crate::base::{Diagnostic, Result, SourceFile, Table, files};

pub const SETTINGS_FILE: &str = "crosscheck.toml";
/// The keys that lead to the settings in a Cargo manifest.
const MANIFEST_KEYS: &[&str] = &["workspace", "metadata", "crosscheck"];

/// The table of settings, and the folder of the file that holds the table.
pub struct Settings {
    pub root: PathBuf,
    pub table: Table,
}

/// Walks up from `folder`, which must be absolute.
pub fn find_settings(folder: &Path) -> Result<Option<Settings>> {
    for root in folder.ancestors() {
        let path = root.join(SETTINGS_FILE);
        if path.is_file() {
            let table = Table::parse(&SourceFile::read(&path, root)?)?;
            return Ok(Some(Settings { root: root.to_owned(), table }));
        }
        if let Some(settings) = settings_of_cargo(root)? {
            return Ok(Some(settings));
        }
    }
    Ok(None)
}

/// The settings in the manifest in `folder`, or in the manifest of the workspace that its package belongs to.
fn settings_of_cargo(folder: &Path) -> Result<Option<Settings>> {
    let path = folder.join("Cargo.toml");
    if !path.is_file() {
        return Ok(None);
    }
    let manifest = Table::parse(&SourceFile::read(&path, folder)?)?;
    let nested = |keys: &[&str]| keys.iter().try_fold(&manifest, |table, key| table.get(key)?.map().ok());
    if let Some(table) = nested(MANIFEST_KEYS) {
        return Ok(Some(Settings { root: folder.to_owned(), table: table.clone() }));
    }
    // A workspace above is met by walking on. Only a workspace that lies elsewhere takes Cargo to find.
    let names_its_workspace = nested(&["package"]).is_some_and(|package| package.get("workspace").is_some());
    if !names_its_workspace {
        return Ok(None);
    }
    let metadata = cargo_metadata::MetadataCommand::new().manifest_path(&path).no_deps().exec();
    let root = metadata.map_err(|error| Diagnostic::io("read", &path, error))?.workspace_root;
    if root == folder { Ok(None) } else { settings_of_cargo(root.as_std_path()) }
}

/// As much as can be told of settings that may have errors.
pub struct Guess<'a> {
    pub root: &'a Path,
    pub platform: Option<String>,
}

/// Walks up from `folder` as [`find_settings`] does, but cannot fail.
pub fn guess_settings(folder: &Path) -> Guess<'_> {
    for root in folder.ancestors() {
        if let Ok(text) = files::read_text(&root.join(SETTINGS_FILE)) {
            return Guess { root, platform: guess_platform(&text, &[]) };
        }
        if let Ok(text) = files::read_text(&root.join("Cargo.toml"))
            && text.contains("metadata.crosscheck")
        {
            return Guess { root, platform: guess_platform(&text, MANIFEST_KEYS) };
        }
    }
    Guess { root: folder, platform: None }
}

/// The value of `platform` in the table that `keys` lead to.
fn guess_platform(text: &str, keys: &[&str]) -> Option<String> {
    let (document, _errors) = DeTable::parse_recoverable(text);
    let mut table = document.get_ref();
    for key in keys {
        table = table.get(*key)?.get_ref().as_table()?;
    }
    let name = table.get("platform")?.get_ref().as_str()?;
    Some(name.to_owned())
}
