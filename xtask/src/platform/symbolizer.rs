//! Turns a program's addresses into functions and source lines, with its debug information.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};

use crate::base::{Finding, FindingKind, SourceLine, files};

/// What lies at one address of a program.
#[derive(Debug, Clone)]
pub struct CodePlace {
    pub function: String,
    /// The line in the user's sources. It is absent within the harness and the C library.
    pub source: Option<SourceLine>,
    /// The functions that are inlined there, the innermost first.
    pub inlined: Vec<String>,
}

/// Where the code was, as a finding says it.
pub struct PlaceDescription {
    /// Words to append to a message, such as " in main". They are empty where nothing is known.
    pub words: String,
    /// The nearest line of the user's.
    pub source: Option<SourceLine>,
}

pub struct Symbolizer<'a> {
    /// The loader is absent where the program cannot be read. No address is found then.
    loader: Option<addr2line::Loader>,
    elf: PathBuf,
    root: &'a Path,
    /// The cache's folder, which holds the harness's sources and the generated ones.
    cache: Option<&'a Path>,
}

impl<'a> Symbolizer<'a> {
    /// `elf` lies in the cache. `running` is what another tool has made of it.
    pub fn new(elf: &'a Path, running: Option<&Path>, root: &'a Path) -> Self {
        let program = running.unwrap_or(elf);
        Self {
            loader: addr2line::Loader::new(program).ok(),
            elf: program.to_owned(),
            root,
            cache: elf.ancestors().nth(2),
        }
    }

    pub fn find(&self, address: u32) -> Option<CodePlace> {
        let loader = self.loader.as_ref()?;
        let address = u64::from(address);
        let code = loader.get_section_range(b".text")?;
        if !(code.begin..code.end).contains(&address) {
            return None;
        }

        // Where one of our headers is inlined, the line that counts is the one that called it.
        let mut source = None;
        let mut inlined = Vec::new();
        if let Ok(mut frames) = loader.find_frames(address) {
            while let Ok(Some(frame)) = frames.next() {
                if source.is_none() {
                    source = frame.location.and_then(|location| self.users_line(&location));
                }
                if let Some(function) = frame.function
                    && let Ok(name) = function.raw_name()
                {
                    inlined.push(name.into_owned());
                }
            }
        }
        if source.is_none()
            && let Ok(Some(location)) = loader.find_location(address)
        {
            source = self.users_line(&location);
        }

        let function = match (function_of_symbol(loader.find_symbol(address)?), inlined.last()) {
            (Some(name), _) => name.to_owned(),
            (None, Some(outermost)) => outermost.clone(),
            (None, None) => format!("{address:#x}"),
        };
        Some(CodePlace { function, source, inlined })
    }

    /// Finds the call that a return address belongs to.
    pub fn find_call(&self, return_address: u32) -> Option<CodePlace> {
        self.find(return_address.wrapping_sub(1))
    }

    /// The location as a line, if it lies in one of the user's files.
    fn users_line(&self, location: &addr2line::Location<'_>) -> Option<SourceLine> {
        let file = files::join(self.root, location.file?);
        if !file.exists() || self.cache.is_some_and(|cache| file.starts_with(cache)) {
            return None;
        }
        Some(SourceLine::new(files::relative(&file, self.root), location.line? as usize))
    }

    /// The line at which a function starts.
    pub fn definition(&self, function: &str) -> Option<SourceLine> {
        let bytes = std::fs::read(&self.elf).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let address = file.symbol_by_name(function)?.address();
        self.find(address as u32)?.source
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

/// The compiler names its copies of a function `name.part.0` and the like. Local labels start with a dot, and the
/// assembler's mapping symbols with `$`.
fn function_of_symbol(symbol: &str) -> Option<&str> {
    symbol.split('.').next().filter(|name| !name.is_empty() && !name.starts_with('$'))
}
