//! Works out what each symbol stands for in a program. Tests can share a program only where they agree on that.

use std::collections::HashMap;
use std::sync::Arc;

use super::object::Object;
use super::symbols::Extent;
use crate::base::Key;

#[derive(PartialEq)]
enum Binding {
    /// The object with this blob defines the symbol.
    DefinedBy(Key),
    /// The symbol is weak, zeroed memory. A header may put such memory in every object, and any copy will do.
    Zeroed(Extent),
    /// The symbol is left to the harness and the C library, or to nothing.
    External,
}

/// The binding of each symbol that some objects define or mention.
pub struct Bindings<'a>(HashMap<&'a str, Binding>);

impl<'a> Bindings<'a> {
    /// Chooses among `objects` as the linker does: a strong definition, or else the first weak definition.
    pub fn of(objects: &'a [Arc<Object>]) -> Self {
        let mut bindings = Self(HashMap::new());
        for object in objects {
            for symbol in &object.symbols.strong {
                bindings.offer(symbol, Binding::DefinedBy(object.blob));
            }
        }
        for object in objects {
            for symbol in &object.symbols.weak {
                match object.symbols.zeroed.get(symbol) {
                    Some(&extent) => bindings.offer(symbol, Binding::Zeroed(extent)),
                    None => bindings.offer(symbol, Binding::DefinedBy(object.blob)),
                }
            }
        }
        for object in objects {
            for symbol in object.symbols.needed.iter().chain(&object.symbols.weakly_needed) {
                bindings.offer(symbol, Binding::External);
            }
        }
        bindings
    }

    /// The first offer for a symbol wins.
    fn offer(&mut self, symbol: &'a str, binding: Binding) {
        self.0.entry(symbol).or_insert(binding);
    }

    /// Whether every symbol that both have stands for the same thing.
    pub fn agree(&self, other: &Self) -> bool {
        self.0.iter().all(|(symbol, binding)| other.0.get(symbol).is_none_or(|theirs| theirs == binding))
    }

    pub fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}
