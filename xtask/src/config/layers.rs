//! Devices and platforms are stacks of tables: what they extend, the built-in table, then the project's table.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::{Diagnostic, Entry, Location, Node, Result, SourceFile, Table, assets};

/// The name of a built-in file starts with this.
const BUILT_IN_PREFIX: &str = "built-in ";

/// One table that defines or changes the device or platform `name`.
#[derive(Debug, Clone)]
pub struct Layer {
    pub name: String,
    pub built_in: bool,
    pub table: Table,
}

/// The layers of all the devices, or of all the platforms.
#[derive(Debug)]
pub struct Layers {
    noun: &'static str,
    all: Vec<Layer>,
}

impl Layers {
    /// `key` is "devices" or "platforms", and names the built-in folder. `own` is the project's table under that key.
    pub fn new(noun: &'static str, key: &str, own: Option<&Table>) -> Result<Self> {
        let mut all = built_in_layers(key)?;
        for entry in own.iter().flat_map(|table| &table.entries) {
            check_name(noun, entry)?;
            let table = entry.node.map()?.clone();
            // A built-in that only extends another, as `rtl` does, gives way to a whole definition of that name.
            if table.get("kind").is_some() || table.get("extends").is_some() {
                all.retain(|layer| layer.name != entry.key || layer.table.get("extends").is_none());
            }
            all.push(Layer { name: entry.key.clone(), built_in: false, table });
        }
        Ok(Self { noun, all })
    }

    /// The tables that lie under `key` in any of the `outer` layers.
    pub fn nested(noun: &'static str, key: &str, outer: &[Layer]) -> Result<Self> {
        let mut all = Vec::new();
        for layer in outer {
            for entry in layer.table.entries_of(key)? {
                check_name(noun, entry)?;
                all.push(Layer { name: entry.key.clone(), built_in: layer.built_in, table: entry.node.map()?.clone() });
            }
        }
        Ok(Self { noun, all })
    }

    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.all.iter().map(|layer| layer.name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The layers of `name` and of all that it extends, with the most general layer first.
    pub fn stack(&self, name: &str) -> Result<Vec<Layer>> {
        let mut stack: Vec<Layer> = Vec::new();
        let mut name = name;
        let mut named_at: Option<Location> = None;
        loop {
            let own: Vec<&Layer> = self.all.iter().filter(|layer| layer.name == name).collect();
            let error = |message| Diagnostic { message, at: named_at.clone(), hint: None };
            if own.is_empty() {
                return Err(error(format!("unknown {} `{name}`", self.noun)).suggest(name, self.names()));
            }
            if stack.iter().any(|layer| layer.name == name) {
                return Err(error(format!("the {} `{name}` extends itself", self.noun)));
            }
            stack.splice(0..0, own.iter().copied().cloned());
            let Some(parent) = own.iter().rev().find_map(|layer| layer.table.get("extends")) else {
                return Ok(stack);
            };
            name = parent.text()?;
            named_at = Some(parent.at.clone());
        }
    }
}

/// Reads the files in one folder of target-configs.
fn built_in_layers(folder: &str) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    for file in assets::TARGET_CONFIGS.get_dir(folder).into_iter().flat_map(|folder| folder.files()) {
        let source = Arc::new(SourceFile {
            name: format!("{BUILT_IN_PREFIX}{}", file.path().display()),
            folder: PathBuf::new(),
            text: String::from_utf8_lossy(file.contents()).into_owned(),
        });
        let name = file.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        layers.push(Layer { name, built_in: true, table: Table::parse(&source)? });
    }
    Ok(layers)
}

fn check_name(noun: &str, Entry { key, key_at, .. }: &Entry) -> Result<()> {
    if key.starts_with(['.', '-']) || !key.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(key_at.error(format!("a {noun}'s name is made of letters, digits, `-`, `_` and `.`")));
    }
    Ok(())
}

/// Whether a value of a merged table comes from a built-in file, and not from the project.
pub fn is_built_in(node: &Node) -> bool {
    node.at.file.name.starts_with(BUILT_IN_PREFIX)
}

/// Whether one file gave both of these values of a merged table.
pub fn are_in_one_file(first: &Node, second: &Node) -> bool {
    first.at.file.name == second.at.file.name
}

/// Merges tables into one. The later tables win.
pub fn flatten<'a>(first: &Table, rest: impl IntoIterator<Item = &'a Table>) -> Table {
    let mut merged = first.clone();
    for table in rest {
        merged.overlay(table);
    }
    merged
}
