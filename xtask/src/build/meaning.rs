//! What each symbol stands for in a program. Tests can share one only where they agree on that.

use std::collections::HashMap;
use std::sync::Arc;

use super::compile::Object;
use crate::base::Key;

#[derive(PartialEq)]
enum Meaning {
    DefinedBy(Key),
    /// Weak, zeroed memory of this size and alignment. A header may put it in every object, and any copy will do.
    Blank([u64; 2]),
    /// Left to the harness and the C library, or to nothing.
    External,
}

pub struct Meanings<'a>(HashMap<&'a str, Meaning>);

impl<'a> Meanings<'a> {
    /// As the linker chooses among `objects`: a strong definition, or else the first weak one.
    pub fn of(objects: &'a [Arc<Object>]) -> Self {
        let mut meanings = HashMap::new();
        let mut offer = |symbol: &'a String, meaning| {
            meanings.entry(symbol.as_str()).or_insert(meaning);
        };
        for Object { blob, symbols, .. } in objects.iter().map(Arc::as_ref) {
            symbols.strong.iter().for_each(|symbol| offer(symbol, Meaning::DefinedBy(*blob)));
        }
        for Object { blob, symbols, .. } in objects.iter().map(Arc::as_ref) {
            for symbol in &symbols.weak {
                offer(
                    symbol,
                    symbols.blank.get(symbol).map_or(Meaning::DefinedBy(*blob), |room| Meaning::Blank(*room)),
                );
            }
        }
        for symbol in objects.iter().flat_map(|object| object.symbols.needed.iter().chain(&object.symbols.wished)) {
            offer(symbol, Meaning::External);
        }
        Self(meanings)
    }

    pub fn agree(&self, other: &Self) -> bool {
        self.0.iter().all(|(symbol, meaning)| other.0.get(symbol).is_none_or(|theirs| theirs == meaning))
    }

    pub fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}
