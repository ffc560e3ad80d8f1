//! Addresses become functions and lines.

use std::path::Path;

use crate::base::files;

#[derive(Debug, Clone)]
pub struct Place {
    pub function: String,
    /// `file:line`
    pub source: Option<String>,
    /// Whether it lies in the user's sources, and not in the harness or the C library.
    pub is_users: bool,
}

pub struct Symbolizer<'a> {
    loader: Option<addr2line::Loader>,
    root: &'a Path,
    cache: Option<&'a Path>,
}

impl<'a> Symbolizer<'a> {
    /// `elf` lies in the cache. `running` is what another tool has made of it.
    pub fn new(elf: &'a Path, running: Option<&Path>, root: &'a Path) -> Self {
        Self { loader: addr2line::Loader::new(running.unwrap_or(elf)).ok(), root, cache: elf.ancestors().nth(2) }
    }

    pub fn find(&self, address: u32) -> Option<Place> {
        let (loader, address) = (self.loader.as_ref()?, u64::from(address));
        loader.get_section_range(b".text").filter(|text| (text.begin..text.end).contains(&address))?;
        let location = loader.find_location(address).ok().flatten();
        let file = location.as_ref().and_then(|location| location.file).map(|file| files::join(self.root, file));
        let is_users =
            file.as_ref().is_some_and(|file| file.exists() && self.cache.is_none_or(|cache| !file.starts_with(cache)));
        let line = location.and_then(|location| location.line).filter(|_| is_users);
        let source = file.zip(line).map(|(file, line)| format!("{}:{line}", files::relative(&file, self.root)));
        // The compiler names its copies of a function `name.part.0` and the like.
        let function =
            loader.find_symbol(address)?.split('.').next().filter(|name| !name.is_empty() && !name.starts_with('$'));
        let inlined = || loader.find_frames(address).ok()?.next().ok()??.function?.raw_name().ok().map(String::from);
        Some(Place {
            function: function.map(str::to_owned).or_else(inlined).unwrap_or_else(|| format!("{address:#x}")),
            source,
            is_users,
        })
    }

    /// Words for where the code was, and the nearest line of the user's. `caller` is a return address.
    pub fn describe(&self, pc: Option<u32>, caller: Option<u32>) -> (String, Option<String>) {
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
