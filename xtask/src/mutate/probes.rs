//! Reads where the probes lie in a program or an object that was built with them.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use object::{Object, ObjectSymbol, Symbol, SymbolKind};

use super::sources::PROBE_PREFIX;
use crate::base::{Diagnostic, Result};
use crate::code::Function;
use crate::platform::BlockCount;

/// The address and the number of each probe, in order. A probe that the compiler has copied has several addresses.
pub struct ProbeMap(Vec<(u64, usize)>);

fn with_symbols<T>(path: &Path, read: impl FnOnce(&[Symbol<'_, '_>]) -> T) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| Diagnostic::io("read", path, error))?;
    let file = object::File::parse(&*bytes).map_err(|error| Diagnostic::io("read", path, error))?;
    Ok(read(&Vec::from_iter(file.symbols())))
}

fn probe_number(symbol: &Symbol<'_, '_>) -> Option<usize> {
    let (number, _) = symbol.name().ok()?.strip_prefix(PROBE_PREFIX)?.split_once('_')?;
    number.parse().ok()
}

impl ProbeMap {
    pub fn read(elf: &Path) -> Result<Self> {
        with_symbols(elf, |symbols| {
            let located = symbols.iter().filter_map(|symbol| Some((symbol.address(), probe_number(symbol)?)));
            Self(Vec::from_iter(BTreeSet::from_iter(located)))
        })
    }

    pub fn probes(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|&(_, probe)| probe)
    }

    /// The probes that lie in the `blocks` of a run.
    pub fn passed(&self, blocks: &[BlockCount]) -> BTreeSet<usize> {
        let first_from = |address: u32| self.0.partition_point(|&(start, _)| start < u64::from(address));
        let within = blocks.iter().flat_map(|block| &self.0[first_from(block.start)..first_from(block.end)]);
        within.map(|&(_, probe)| probe).collect()
    }
}

/// The probes of `object` that lie in code under test, whether that is linked or not.
///
/// `references` names the functions that are no such code. Beside a reference, a static function may only serve that.
pub fn compiled_probes(object: &Path, references: &HashSet<&str>) -> Result<BTreeSet<usize>> {
    with_symbols(object, |symbols| {
        let is_reference =
            |symbol: &Symbol<'_, '_>| references.contains(Function::name_of(symbol.name().unwrap_or("")));
        let mut functions: Vec<_> = symbols.iter().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
        if functions.iter().any(|function| is_reference(function)) {
            functions.retain(|function| function.is_global() && !is_reference(function));
        }
        let is_in_function = |probe: &&Symbol<'_, '_>| {
            functions.iter().any(|function| {
                let code = function.address()..function.address() + function.size();
                function.section_index() == probe.section_index() && code.contains(&probe.address())
            })
        };
        symbols
            .iter()
            .filter(|symbol| probe_number(symbol).is_some())
            .filter(is_in_function)
            .filter_map(probe_number)
            .collect()
    })
}
