//! An [`Object`] is an object file in the cache.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::symbols::Symbols;
use crate::base::{Cache, Diagnostic, Inputs, Key, Result};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Object {
    /// The key of the file's bytes in the cache.
    pub blob: Key,
    /// The object's source, as messages show it.
    pub name: String,
    pub symbols: Symbols,
    /// What went into the object, as far as that is known.
    pub inputs: Arc<Inputs>,
}

impl Object {
    /// Puts the `bytes` of an object file in the cache.
    pub fn store(cache: &Cache, name: String, bytes: &[u8], inputs: Arc<Inputs>) -> Result<Arc<Self>> {
        let symbols =
            Symbols::read(bytes).map_err(|error| Diagnostic::io("read the symbols of", Path::new(&name), error))?;
        Ok(Arc::new(Self { blob: cache.put_blob(bytes)?, name, symbols, inputs }))
    }
}
