//! Devices and platforms are stacks of tables: what they extend, the built-in one, then the project's.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::{Diagnostic, Result, SourceFile, Table, assets};

#[derive(Debug, Clone)]
pub struct Layer {
    pub name: String,
    pub built_in: bool,
    pub table: Table,
}

/// All the definitions of one kind.
#[derive(Debug)]
pub struct Layers {
    noun: &'static str,
    all: Vec<Layer>,
}

impl Layers {
    /// `key` is "devices" or "platforms": the built-in folder, and the project's table.
    pub fn new(noun: &'static str, key: &str, own: Option<&Table>) -> Result<Self> {
        let mut all = Vec::new();
        for file in assets::TARGET_CONFIGS.get_dir(key).into_iter().flat_map(|folder| folder.files()) {
            let source = Arc::new(SourceFile {
                name: format!("built-in {}", file.path().display()),
                folder: PathBuf::new(),
                text: String::from_utf8_lossy(file.contents()).into_owned(),
            });
            let name = file.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
            all.push(Layer { name, built_in: true, table: Table::parse(&source)? });
        }
        for entry in own.iter().flat_map(|table| &table.entries) {
            if entry.key.starts_with(['.', '-']) || !entry.key.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
            {
                return Err(entry
                    .key_at
                    .error(format!("a {noun}'s name is made of letters, digits, `-`, `_` and `.`")));
            }
            let table = entry.node.map()?.clone();
            // A built-in that only extends another, as `rtl` does, gives way to a whole definition of that name.
            if table.get("kind").is_some() || table.get("extends").is_some() {
                all.retain(|layer| layer.name != entry.key || layer.table.get("extends").is_none());
            }
            all.push(Layer { name: entry.key.clone(), built_in: false, table });
        }
        Ok(Self { noun, all })
    }

    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.all.iter().map(|layer| layer.name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The layers of `name`, the most general first.
    pub fn stack(&self, name: &str) -> Result<Vec<Layer>> {
        let mut stack: Vec<Layer> = Vec::new();
        let (mut name, mut named_at) = (name, None);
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
            match own.iter().rev().find_map(|layer| layer.table.get("extends")) {
                Some(parent) => (name, named_at) = (parent.text()?, Some(parent.at.clone())),
                None => return Ok(stack),
            }
        }
    }
}

/// One table, in which later ones win.
pub fn flatten<'a>(first: &Table, rest: impl IntoIterator<Item = &'a Table>) -> Table {
    let mut merged = first.clone();
    rest.into_iter().for_each(|table| merged.overlay(table));
    merged
}
