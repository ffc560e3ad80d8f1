//! Reads from an ELF file what a debugger needs to load the program and to find its way in it.

use std::collections::HashMap;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::arch::Core;
use crate::base::{Diagnostic, Result};
use crate::config::PlatformConfig;
use crate::platform::bytes_to_load;

/// A program as a debugger writes it into a board.
pub struct LoadableProgram {
    /// The core that the program needs.
    pub core: Core,
    pub entry: u32,
    pub sections: Vec<Section>,
    /// The addresses of the global symbols.
    symbols: HashMap<String, u32>,
}

/// A section that has contents.
pub struct Section {
    pub address: u32,
    pub bytes: Vec<u8>,
}

impl LoadableProgram {
    pub fn read(platform: &PlatformConfig, core: &Core, elf: &Path) -> Result<Self> {
        let bytes = bytes_to_load(platform, core, elf)?;
        let file = object::File::parse(&*bytes).map_err(|error| Diagnostic::io("read", elf, error))?;
        let mut program = Self::empty(core, file.entry() as u32);
        for section in file.sections().filter(is_loaded) {
            if let Ok(bytes) = section.data() {
                program.sections.push(Section { address: section.address() as u32, bytes: bytes.to_vec() });
            }
        }
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            if let Ok(name) = symbol.name() {
                program.symbols.insert(name.to_owned(), symbol.address() as u32);
            }
        }
        Ok(program)
    }

    /// A program that loads nothing, and only sets the pc.
    pub fn empty(core: &Core, entry: u32) -> Self {
        Self { core: core.clone(), entry, sections: Vec::new(), symbols: HashMap::new() }
    }

    /// The address of a global symbol.
    pub fn symbol(&self, name: &str) -> Result<u32> {
        self.symbols.get(name).copied().ok_or_else(|| Diagnostic::new(format!("the program lacks the symbol {name}")))
    }
}

fn is_loaded(section: &object::Section<'_, '_>) -> bool {
    use SectionKind::{Data, ReadOnlyData, ReadOnlyString, Text, Tls};
    matches!(section.kind(), Text | Data | ReadOnlyData | ReadOnlyString | Tls) && section.size() > 0
}
