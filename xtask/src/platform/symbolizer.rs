//! Addresses become functions and lines.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};

use crate::base::{SourceLine, files};

#[derive(Debug, Clone)]
pub struct Place {
    pub function: String,
    pub source: Option<SourceLine>,
    /// Whether it lies in the user's sources, and not in the harness or the C library.
    pub is_users: bool,
    /// The functions that are inlined there, the innermost first.
    pub inlined: Vec<String>,
}

pub struct Symbolizer<'a> {
    loader: Option<addr2line::Loader>,
    elf: PathBuf,
    root: &'a Path,
    cache: Option<&'a Path>,
}

impl<'a> Symbolizer<'a> {
    /// `elf` lies in the cache. `running` is what another tool has made of it.
    pub fn new(elf: &'a Path, running: Option<&Path>, root: &'a Path) -> Self {
        Self {
            loader: addr2line::Loader::new(running.unwrap_or(elf)).ok(),
            elf: running.unwrap_or(elf).to_owned(),
            root,
            cache: elf.ancestors().nth(2),
        }
    }

    pub fn find(&self, address: u32) -> Option<Place> {
        let (loader, address) = (self.loader.as_ref()?, u64::from(address));
        loader.get_section_range(b".text").filter(|text| (text.begin..text.end).contains(&address))?;
        let users = |location: addr2line::Location<'_>| {
            let file = files::join(self.root, location.file?);
            let is_users = file.exists() && self.cache.is_none_or(|cache| !file.starts_with(cache));
            is_users
                .then(|| Some(SourceLine::new(files::relative(&file, self.root), location.line? as usize)))
                .flatten()
        };
        // Where one of our headers is inlined, the line that counts is the one that called it.
        let (mut source, mut inlined, mut frames) = (None, Vec::new(), loader.find_frames(address).ok());
        while let Some(frame) = frames.as_mut().and_then(|frames| frames.next().ok()?) {
            source = source.or_else(|| users(frame.location?));
            inlined.extend(frame.function.and_then(|function| function.raw_name().ok().map(String::from)));
        }
        source = source.or_else(|| users(loader.find_location(address).ok()??));
        // The compiler names its copies of a function `name.part.0` and the like.
        let symbol =
            loader.find_symbol(address)?.split('.').next().filter(|name| !name.is_empty() && !name.starts_with('$'));
        let function = symbol.map(str::to_owned).or(inlined.last().cloned()).unwrap_or_else(|| format!("{address:#x}"));
        Some(Place { function, is_users: source.is_some(), source, inlined })
    }

    /// Where a function starts.
    pub fn definition(&self, function: &str) -> Option<SourceLine> {
        let bytes = std::fs::read(&self.elf).ok()?;
        self.find(object::File::parse(&*bytes).ok()?.symbol_by_name(function)?.address() as u32)?.source
    }

    /// Words for where the code was, and the nearest line of the user's. `caller` is a return address.
    pub fn describe(&self, pc: Option<u32>, caller: Option<u32>) -> (String, Option<SourceLine>) {
        let caller = caller.and_then(|address| self.find(address.wrapping_sub(1))).filter(|place| place.is_users);
        match (pc.and_then(|pc| self.find(pc)), caller) {
            (Some(here), Some(caller)) if !here.is_users => {
                (format!(" in {}, called from {}", here.function, caller.function), caller.source)
            }
            (Some(place), _) | (None, Some(place)) => (format!(" in {}", place.function), place.source),
            (None, None) => (pc.map_or(String::new(), |pc| format!(" at pc {pc:#x}")), None),
        }
    }
}
