//! An [`Image`] holds the symbols and the machine code of a linked program.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::functions::{Label, functions_of};
use super::{Function, Instruction};
use crate::arch::{Arch, RV32};
use crate::base::{Diagnostic, Result};

#[derive(Default)]
pub struct Image {
    /// The architecture is absent for a program of the host.
    arch: Option<&'static Arch>,
    /// The bytes of each section of code, by the section's address.
    sections: BTreeMap<u32, Vec<u8>>,
    /// The assembler marks where data starts within such a section, and where code goes on. Data is `true`.
    is_data_from: BTreeMap<u32, bool>,
    functions: Vec<Function>,
    globals: HashMap<String, u32>,
}

impl Image {
    pub fn read(elf: &Path) -> Result<Self> {
        let bytes = std::fs::read(elf).map_err(|error| Diagnostic::io("read", elf, error))?;
        Self::parse(&bytes).map_err(|error| Diagnostic::io("read the symbols of", elf, error))
    }

    pub(super) fn parse(bytes: &[u8]) -> object::Result<Self> {
        let file = object::File::parse(bytes)?;
        let mut image = Self { arch: Arch::of_elf(file.architecture()), ..Self::default() };
        let mut section_ends = HashMap::new();
        for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
            image.sections.insert(section.address() as u32, section.data()?.to_vec());
            section_ends.insert(section.index(), (section.address() + section.size()) as u32);
        }
        let mut labels = Vec::new();
        for symbol in file.symbols() {
            let name = symbol.name()?;
            let address = symbol.address() as u32;
            if symbol.is_global() && !symbol.is_undefined() {
                image.globals.insert(name.to_owned(), address);
            }
            let Some(&section_end) = symbol.section_index().and_then(|index| section_ends.get(&index)) else {
                continue;
            };
            if name.starts_with("$x") {
                image.is_data_from.insert(address, false);
            } else if name == "$d" {
                image.is_data_from.entry(address).or_insert(true);
            } else if address < section_end {
                labels.push(Label {
                    name: name.to_owned(),
                    address,
                    bytes: symbol.size() as u32,
                    is_typed: symbol.kind() == SymbolKind::Text,
                    is_global: symbol.is_global(),
                    section_end,
                });
            }
        }
        image.functions = functions_of(labels);
        Ok(image)
    }

    pub fn arch(&self) -> &'static Arch {
        self.arch.unwrap_or(&RV32)
    }

    /// The four bytes of code at an address.
    pub fn word_at(&self, address: u32) -> Option<u32> {
        let (section_start, bytes) = self.sections.range(..=address).next_back()?;
        let word = bytes.get((address - section_start) as usize..)?.first_chunk()?;
        Some(u32::from_le_bytes(*word))
    }

    /// The value of a global symbol.
    pub fn symbol(&self, name: &str) -> Option<u32> {
        self.globals.get(name).copied()
    }

    /// The value of a symbol that the harness or its linker script defines.
    pub fn harness_symbol(&self, name: &str) -> Result<u32> {
        let missing = || Diagnostic::new(format!("the program has no symbol `{name}`"));
        self.symbol(name).ok_or_else(|| missing().hint("take out the linker flag that strips the symbols"))
    }

    /// All functions, by their addresses.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The index among [`Self::functions`] of the function that holds `address`.
    pub fn function_index(&self, address: u32) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.code.start <= address).checked_sub(1)?;
        self.functions[index].code.contains(&address).then_some(index)
    }

    pub fn function_at(&self, address: u32) -> Option<&Function> {
        Some(&self.functions[self.function_index(address)?])
    }

    /// Decodes all of `code`, which is known to hold only instructions.
    pub fn decode(&self, code: Range<u32>) -> Vec<Instruction> {
        let Some((section_start, bytes)) = self.sections.range(..=code.start).next_back() else { return Vec::new() };
        let from = ((code.start - section_start) as usize).min(bytes.len());
        let to = (from + code.len()).min(bytes.len());
        Instruction::decode_all(self.arch(), code.start, &bytes[from..to])
    }

    /// The instructions of a function, without the tables that assembly may keep between them.
    pub fn instructions_of(&self, function: &Function) -> Vec<Instruction> {
        let mut instructions = Vec::new();
        let mut code_start = Some(function.code.start);
        for (&address, &is_data) in self.is_data_from.range(function.code.clone()) {
            match code_start {
                Some(start) if is_data => {
                    instructions.extend(self.decode(start..address));
                    code_start = None;
                }
                None if !is_data => code_start = Some(address),
                _ => {}
            }
        }
        if let Some(start) = code_start {
            instructions.extend(self.decode(start..function.code.end));
        }
        instructions
    }
}
