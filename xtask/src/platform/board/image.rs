//! What a debugger needs to know of a program.

use std::collections::HashMap;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::base::{Diagnostic, Result};

#[derive(Default)]
pub struct Image {
    pub entry: u32,
    /// Each section that has contents, with its address.
    pub sections: Vec<(u32, Vec<u8>)>,
    symbols: HashMap<String, u32>,
}

impl Image {
    pub fn read(elf: &Path) -> Result<Self> {
        let bytes = std::fs::read(elf).map_err(|error| Diagnostic::io("read", elf, error))?;
        let file = object::File::parse(&*bytes).map_err(|error| Diagnostic::io("read", elf, error))?;
        let is_loaded = |section: &object::Section<'_, '_>| {
            use SectionKind::{Data, ReadOnlyData, ReadOnlyString, Text, Tls};
            matches!(section.kind(), Text | Data | ReadOnlyData | ReadOnlyString | Tls) && section.size() > 0
        };
        let contents =
            |section: object::Section<'_, '_>| Some((section.address() as u32, section.data().ok()?.to_vec()));
        let global = file.symbols().filter(|symbol| symbol.is_global());
        Ok(Self {
            entry: file.entry() as u32,
            sections: file.sections().filter(is_loaded).filter_map(contents).collect(),
            symbols: global
                .filter_map(|symbol| Some((symbol.name().ok()?.to_owned(), symbol.address() as u32)))
                .collect(),
        })
    }

    /// One that loads nothing.
    pub fn empty(entry: u32) -> Self {
        Self { entry, ..Self::default() }
    }

    pub fn symbol(&self, name: &str) -> Result<u32> {
        self.symbols.get(name).copied().ok_or_else(|| Diagnostic::new(format!("the program lacks the symbol {name}")))
    }
}
