//! Measures the room that a function takes in a program, with all that the function pulls in.
//!
//! The measure follows the relocations from section to section, as a linker does when it drops unused code. It reads
//! the objects and not the linked program, so a function's size does not depend on what else is tested.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use object::elf::{R_RISCV_ALIGN, R_RISCV_CALL, R_RISCV_CALL_PLT, R_RISCV_RELAX, SHF_ALLOC, SHF_EXECINSTR};
use object::read::archive::ArchiveFile;
use object::{
    Object as _, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionFlags, SectionIndex,
    SymbolIndex,
};
use serde::{Deserialize, Serialize};

use super::{BuildSettings, Program};
use crate::base::{Key, Memo};
use crate::code::deepest_frames;

/// A linker turns the two instructions of a call into one of four bytes.
const BYTES_SAVED_ON_A_CALL: u64 = 4;

/// The room that one function takes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub code_bytes: u64,
    /// Constants, variables and zeroed variables.
    pub data_bytes: u64,
    /// The stack that the deepest chain of the user's frames takes, as far as the compiler has said.
    pub frame_bytes: u64,
}

impl Size {
    /// The stack that a case needs, if the deepest of its writes lies `written_bytes` down.
    pub fn stack_bytes(size: Option<Self>, written_bytes: Option<u32>) -> Option<u32> {
        let frame_bytes = size.map_or(0, |size| size.frame_bytes.try_into().unwrap_or(u32::MAX));
        Some(written_bytes?.max(frame_bytes))
    }
}

/// Measures the functions of one run. Each library of the toolchain is read at most once.
pub struct Sizer<'a> {
    settings: &'a BuildSettings,
    libraries: Memo<PathBuf, Arc<Vec<u8>>>,
}

/// An object file, or a member of an archive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unit {
    /// The index is that among the program's objects.
    Object(usize),
    /// The index is that among the other files that the linker has read.
    Library { index: usize, start: usize, end: usize },
}

/// One search through a program.
struct Walk<'a> {
    sizer: &'a Sizer<'a>,
    program: &'a Program,
    files: HashMap<Unit, Arc<Vec<u8>>>,
    sections: HashSet<(Unit, SectionIndex)>,
    globals: HashSet<String>,
    /// The global symbols whose definitions have yet to be counted.
    wanted: Vec<String>,
    size: Size,
}

impl<'a> Sizer<'a> {
    pub fn new(settings: &'a BuildSettings) -> Self {
        Self { settings, libraries: Memo::default() }
    }

    /// There is no size for a macro, or for a function that is only inlined.
    pub fn measure(&self, program: &Program, function: &str) -> Option<Size> {
        let cache = &self.settings.compiler.cache;
        let key = Key::of(("size", program.key, function));
        if let Some(known) = cache.get(key) {
            return known;
        }
        let mut walk = Walk {
            sizer: self,
            program,
            files: HashMap::new(),
            sections: HashSet::new(),
            globals: HashSet::new(),
            wanted: Vec::new(),
            size: Size::default(),
        };
        let frame_bytes = deepest_frames(&program.elf, function).unwrap_or(0);
        let size = walk.count_all(function).map(|size| Size { frame_bytes, ..size });
        // A full cache costs only time.
        let _ = cache.put(key, &size);
        size
    }
}

impl Walk<'_> {
    fn count_all(&mut self, function: &str) -> Option<Size> {
        // A header's static function lies beside the stubs that call it.
        let unit = self.defining_unit(function).or_else(|| self.stubs_with(function))?;
        self.count_from(unit, function)?;
        while let Some(name) = self.wanted.pop() {
            // The linker script defines some symbols, and a weak one needs no definition.
            if let Some(unit) = self.defining_unit(&name).filter(|&unit| !self.is_ours(unit)) {
                self.count_from(unit, &name)?;
            }
        }
        Some(self.size)
    }

    /// Whether the unit belongs to the harness or holds stubs. A real program has a run time of its own in their place.
    fn is_ours(&self, unit: Unit) -> bool {
        let compiler = &self.sizer.settings.compiler;
        let Unit::Object(index) = unit else { return false };
        compiler.cache.holds(&compiler.root.join(&self.program.objects[index].name))
    }

    fn defining_unit(&self, name: &str) -> Option<Unit> {
        let objects = &self.program.objects;
        let strong = objects.iter().position(|object| object.symbols.defines_strongly(name));
        let weak = || objects.iter().position(|object| object.symbols.defined().any(|defined| defined == name));
        strong.or_else(weak).map(Unit::Object).or_else(|| self.library_with(name))
    }

    fn stubs_with(&mut self, function: &str) -> Option<Unit> {
        let units = (0..self.program.objects.len()).map(Unit::Object);
        let ours: Vec<Unit> = units.filter(|&unit| self.is_ours(unit)).collect();
        ours.into_iter().find(|&unit| {
            let bytes = self.bytes_of(unit);
            object::File::parse(&bytes[..])
                .is_ok_and(|file| file.section_by_name("xc_stubs").is_some() && definition(&file, function).is_some())
        })
    }

    fn library(&self, index: usize) -> Arc<Vec<u8>> {
        let path = &self.program.inputs.files[index];
        self.sizer.libraries.get(path.clone(), || Arc::new(std::fs::read(path).unwrap_or_default()))
    }

    /// The first archive or object among the linker's inputs that defines `name`.
    fn library_with(&self, name: &str) -> Option<Unit> {
        let paths = self.program.inputs.files.iter().enumerate();
        let mut libraries = paths.filter(|(_, path)| path.extension().is_some_and(|kind| kind == "a" || kind == "o"));
        libraries.find_map(|(index, _)| {
            let bytes = self.library(index);
            let Ok(archive) = ArchiveFile::parse(&bytes[..]) else {
                let is_there = definition(&object::File::parse(&bytes[..]).ok()?, name).is_some();
                return is_there.then_some(Unit::Library { index, start: 0, end: bytes.len() });
            };
            let symbol = archive.symbols().ok()??.flatten().find(|symbol| symbol.name() == name.as_bytes())?;
            let member = archive.member(symbol.offset()).ok().filter(|member| !member.is_thin())?;
            let (start, length) = member.file_range();
            Some(Unit::Library { index, start: start as usize, end: (start + length) as usize })
        })
    }

    fn bytes_of(&mut self, unit: Unit) -> Arc<Vec<u8>> {
        if !self.files.contains_key(&unit) {
            let bytes = match unit {
                Unit::Object(index) => self.sizer.settings.compiler.cache.blob(self.program.objects[index].blob),
                Unit::Library { index, start, end } => self.library(index).get(start..end).map(<[u8]>::to_vec),
            };
            self.files.insert(unit, Arc::new(bytes.unwrap_or_default()));
        }
        self.files[&unit].clone()
    }

    /// Counts the section that defines `name`, and the sections of the same unit that it leads to.
    fn count_from(&mut self, unit: Unit, name: &str) -> Option<()> {
        let bytes = self.bytes_of(unit);
        let file = object::File::parse(&bytes[..]).ok()?;
        let mut symbols = vec![definition(&file, name)?];
        while let Some(index) = symbols.pop() {
            let symbol = file.symbol_by_index(index).ok()?;
            if symbol.is_common() {
                self.size.data_bytes += symbol.size();
            }
            let Some(section) = symbol.section_index().filter(|&section| self.sections.insert((unit, section))) else {
                continue;
            };
            let section = file.section_by_index(section).ok()?;
            self.add(&section);
            for (_, relocation) in section.relocations() {
                let RelocationTarget::Symbol(index) = relocation.target() else { continue };
                let target = file.symbol_by_index(index).ok()?;
                if target.is_local() {
                    symbols.push(index);
                } else if self.globals.insert(target.name().ok()?.to_owned()) {
                    self.wanted.push(target.name().ok()?.to_owned());
                }
            }
        }
        Some(())
    }

    fn add(&mut self, section: &object::Section<'_, '_>) {
        let SectionFlags::Elf { sh_flags, .. } = section.flags() else { return };
        if sh_flags.contains(SHF_EXECINSTR) {
            self.size.code_bytes += section.size().saturating_sub(bytes_saved_by_linker(section));
        } else if sh_flags.contains(SHF_ALLOC) {
            self.size.data_bytes += section.size();
        }
    }
}

fn definition(file: &object::File<'_>, name: &str) -> Option<SymbolIndex> {
    let symbol = file.symbols().find(|symbol| !symbol.is_undefined() && symbol.name() == Ok(name))?;
    Some(symbol.index())
}

/// The assembler leaves room for the longest form of each call, and for the most padding that an alignment can need.
fn bytes_saved_by_linker(section: &object::Section<'_, '_>) -> u64 {
    let mut saved = 0;
    let mut last_call = None;
    for (offset, relocation) in section.relocations() {
        let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
        match r_type {
            R_RISCV_CALL | R_RISCV_CALL_PLT => last_call = Some(offset),
            R_RISCV_RELAX if last_call == Some(offset) => saved += BYTES_SAVED_ON_A_CALL,
            R_RISCV_ALIGN => saved += relocation.addend().unsigned_abs(),
            _ => {}
        }
    }
    saved
}
