//! What an object file defines and needs.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use serde::{Deserialize, Serialize};

use crate::base::{Diagnostic, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Symbols {
    pub strong: Vec<String>,
    pub weak: Vec<String>,
    pub needed: Vec<String>,
    /// What it refers to weakly, and so can do without.
    pub wished: Vec<String>,
    /// Those of `weak` that are only zeroed memory, with their size and alignment.
    pub blank: BTreeMap<String, [u64; 2]>,
    /// Those of `strong` and `weak` that lie in code.
    pub functions: Vec<String>,
    /// Those of `weak` that are common symbols, which the linker lays out.
    pub common: Vec<String>,
}

impl Symbols {
    pub fn read(bytes: &[u8]) -> object::Result<Self> {
        let (mut symbols, file) = (Self::default(), object::File::parse(bytes)?);
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            let section = symbol.section_index().map(|index| file.section_by_index(index)).transpose()?;
            if section.as_ref().is_some_and(|section| section.kind() == SectionKind::Text) {
                symbols.functions.push(symbol.name()?.to_owned());
            }
            let alignment = match section {
                Some(section) => (symbol.is_weak() && section.kind().is_bss()).then(|| section.align()),
                // A common symbol's value is its alignment.
                None => symbol.is_common().then(|| symbol.address()),
            };
            if let Some(alignment) = alignment {
                symbols.blank.insert(symbol.name()?.to_owned(), [symbol.size(), alignment]);
            }
            if symbol.is_common() {
                symbols.common.push(symbol.name()?.to_owned());
            }
            let list = match (symbol.is_undefined(), symbol.is_weak() || symbol.is_common()) {
                (true, true) => &mut symbols.wished,
                (true, false) => &mut symbols.needed,
                (false, true) => &mut symbols.weak,
                (false, false) => &mut symbols.strong,
            };
            list.push(symbol.name()?.to_owned());
        }
        Ok(symbols)
    }

    pub fn defines_strongly(&self, symbol: &str) -> bool {
        self.strong.iter().any(|name| name == symbol)
    }

    pub fn defined(&self) -> impl Iterator<Item = &String> {
        self.strong.iter().chain(&self.weak)
    }
}

/// Each member of an archive, by name.
pub fn read_archive(path: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let bytes = std::fs::read(path).map_err(|error| Diagnostic::io("read", path, error))?;
    let members = || -> object::Result<_> {
        let archive = ArchiveFile::parse(&*bytes)?;
        let read = |member: object::read::archive::ArchiveMember<'_>| {
            let name = String::from_utf8_lossy(member.name()).into_owned();
            let beside = member.is_thin().then(|| std::fs::read(path.with_file_name(&name)).unwrap_or_default());
            Ok((name, beside.unwrap_or(member.data(&*bytes)?.to_vec())))
        };
        archive.members().map(|member| read(member?)).collect()
    };
    members().map_err(|error| Diagnostic::io("read the archive", path, error))
}

/// The files that a thin archive names, and does not hold. Any other file has none.
pub fn thin_members(path: &Path) -> Vec<PathBuf> {
    let mut magic = [0; 8];
    let is_thin = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == object::archive::THIN_MAGIC;
    if !is_thin {
        return Vec::new();
    }
    read_archive(path).unwrap_or_default().into_iter().map(|(name, _)| path.with_file_name(name)).collect()
}
