//! Turns a program's addresses into functions and source lines, with its debug information.

use std::path::Path;

use crate::base::{Finding, FindingKind, SourceLine};
use crate::code::{DebugInfo, Image};

/// What lies at one address of a program.
#[derive(Debug, Clone)]
pub struct CodePlace {
    pub function: String,
    /// The line in the user's sources. It is absent within the harness and the C library.
    pub source: Option<SourceLine>,
    /// The functions that are inlined there, the innermost first.
    pub inlined: Vec<String>,
}

impl CodePlace {
    /// The function, and then the functions that are inlined there.
    pub fn functions(self) -> impl Iterator<Item = String> {
        std::iter::once(self.function).chain(self.inlined)
    }
}

/// Where the code was, as a finding says it.
pub struct PlaceDescription {
    /// Words to append to a message, such as " in main". They are empty where nothing is known.
    pub words: String,
    /// The nearest line of the user's.
    pub source: Option<SourceLine>,
}

pub struct Symbolizer<'a> {
    /// The image is empty where the program cannot be read. No address is found then.
    image: Image,
    debug_info: DebugInfo<'a>,
}

impl<'a> Symbolizer<'a> {
    /// `elf` lies in the cache. `running` is what another tool has made of it.
    pub fn new(elf: &'a Path, running: Option<&Path>, root: &'a Path) -> Self {
        let image = Image::read(running.unwrap_or(elf)).unwrap_or_default();
        Self { image, debug_info: DebugInfo::new(elf, running, root) }
    }

    pub fn find(&self, address: u32) -> Option<CodePlace> {
        let function = self.image.function_at(address)?.name().to_owned();
        let inlined = self.debug_info.frames(address).into_iter().filter_map(|frame| frame.function).collect();
        Some(CodePlace { function, source: self.debug_info.line(address), inlined })
    }

    /// Finds the call that a return address belongs to.
    pub fn find_call(&self, return_address: u32) -> Option<CodePlace> {
        self.find(return_address.wrapping_sub(1))
    }

    /// An address as a disassembler shows it, such as `main+0x1c`.
    pub fn label(&self, address: u32) -> String {
        match self.image.function_at(address) {
            Some(function) => format!("{}+{:#x}", function.symbol, address - function.code.start),
            None => format!("{address:#x}"),
        }
    }

    /// The four bytes of code at an address.
    pub fn word_at(&self, address: u32) -> Option<u32> {
        self.image.word_at(address)
    }

    /// The line at which a function starts.
    pub fn definition(&self, function: &str) -> Option<SourceLine> {
        self.debug_info.line(self.image.symbol(function)?)
    }

    /// Says where the code was. `caller` is a return address, which helps where `pc` is not in the user's code.
    pub fn describe(&self, pc: Option<u32>, caller: Option<u32>) -> PlaceDescription {
        let here = pc.and_then(|pc| self.find(pc));
        let caller = caller.and_then(|address| self.find_call(address)).filter(|place| place.source.is_some());
        match (here, caller) {
            (Some(here), Some(caller)) if here.source.is_none() => PlaceDescription {
                words: format!(" in {}, called from {}", here.function, caller.function),
                source: caller.source,
            },
            (Some(place), _) | (None, Some(place)) => {
                PlaceDescription { words: format!(" in {}", place.function), source: place.source }
            }
            (None, None) => {
                PlaceDescription { words: pc.map(|pc| format!(" at pc {pc:#x}")).unwrap_or_default(), source: None }
            }
        }
    }

    /// A finding whose message is `what`, followed by the place of `pc`.
    pub fn finding_at(&self, kind: FindingKind, what: &str, pc: Option<u32>) -> Finding {
        let place = self.describe(pc, None);
        Finding { source: place.source, ..Finding::new(kind, format!("{what}{}", place.words)) }
    }
}
