//! Reads what an object file defines and needs, and the members of archives.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use serde::{Deserialize, Serialize};

use crate::base::{Diagnostic, Result};

/// The room that a variable takes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    bytes: u64,
    alignment: u64,
}

/// The global symbols of one object file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Symbols {
    pub strong: Vec<String>,
    pub weak: Vec<String>,
    pub needed: Vec<String>,
    /// The symbols that the object refers to weakly, and so can do without.
    pub weakly_needed: Vec<String>,
    /// The weak symbols that are only zeroed memory.
    pub zeroed: BTreeMap<String, Extent>,
    /// The strong and weak symbols that lie in code.
    pub functions: Vec<String>,
    /// The weak symbols that are common symbols, which the linker lays out.
    pub common: Vec<String>,
}

impl Symbols {
    pub fn read(bytes: &[u8]) -> object::Result<Self> {
        let file = object::File::parse(bytes)?;
        let mut symbols = Self::default();
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            let section = symbol.section_index().map(|index| file.section_by_index(index)).transpose()?;
            symbols.add(&symbol, section)?;
        }
        Ok(symbols)
    }

    fn add(&mut self, symbol: &object::Symbol<'_, '_>, section: Option<object::Section<'_, '_>>) -> object::Result<()> {
        let name = symbol.name()?.to_owned();
        let bytes = symbol.size();
        match section {
            Some(section) if section.kind() == SectionKind::Text => self.functions.push(name.clone()),
            Some(section) if section.kind().is_bss() && symbol.is_weak() => {
                self.zeroed.insert(name.clone(), Extent { bytes, alignment: section.align() });
            }
            None if symbol.is_common() => {
                // A common symbol's value is its alignment.
                self.zeroed.insert(name.clone(), Extent { bytes, alignment: symbol.address() });
                self.common.push(name.clone());
            }
            _ => {}
        }
        let is_weak = symbol.is_weak() || symbol.is_common();
        let list = match (symbol.is_undefined(), is_weak) {
            (true, true) => &mut self.weakly_needed,
            (true, false) => &mut self.needed,
            (false, true) => &mut self.weak,
            (false, false) => &mut self.strong,
        };
        list.push(name);
        Ok(())
    }

    pub fn defines_strongly(&self, symbol: &str) -> bool {
        self.strong.iter().any(|name| name == symbol)
    }

    pub fn defined(&self) -> impl Iterator<Item = &String> {
        self.strong.iter().chain(&self.weak)
    }
}

/// One object file of an archive.
pub struct ArchiveMember {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn read_archive(path: &Path) -> Result<Vec<ArchiveMember>> {
    let bytes = fs::read(path).map_err(|error| Diagnostic::io("read", path, error))?;
    read_members(path, &bytes).map_err(|error| Diagnostic::io("read the archive", path, error))
}

fn read_members(path: &Path, archive: &[u8]) -> object::Result<Vec<ArchiveMember>> {
    let mut members = Vec::new();
    for member in ArchiveFile::parse(archive)?.members() {
        let member = member?;
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let bytes = if member.is_thin() {
            fs::read(path.with_file_name(&name)).unwrap_or_default()
        } else {
            member.data(archive)?.to_vec()
        };
        members.push(ArchiveMember { name, bytes });
    }
    Ok(members)
}

/// The files that a thin archive names, and does not hold. Any other file has none.
pub fn thin_members(path: &Path) -> Vec<PathBuf> {
    let mut magic = [0; object::archive::THIN_MAGIC.len()];
    let has_magic = fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
    if !has_magic || magic != object::archive::THIN_MAGIC {
        return Vec::new();
    }
    let members = read_archive(path).unwrap_or_default();
    members.into_iter().map(|member| path.with_file_name(member.name)).collect()
}
