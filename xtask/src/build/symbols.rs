//! What an object file defines and needs.

use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};
use serde::{Deserialize, Serialize};

use crate::base::{Diagnostic, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Symbols {
    pub strong: Vec<String>,
    pub weak: Vec<String>,
    pub needed: Vec<String>,
}

impl Symbols {
    pub fn read(bytes: &[u8]) -> object::Result<Self> {
        let mut symbols = Self::default();
        for symbol in object::File::parse(bytes)?.symbols().filter(ObjectSymbol::is_global) {
            let list = match (symbol.is_undefined(), symbol.is_weak() || symbol.is_common()) {
                (true, true) => continue,
                (true, false) => &mut symbols.needed,
                (false, true) => &mut symbols.weak,
                (false, false) => &mut symbols.strong,
            };
            list.push(symbol.name()?.to_owned());
        }
        Ok(symbols)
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
