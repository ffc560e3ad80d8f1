//! `--config` and `--config-file`: values for expressions and for C.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use crate::base::{Diagnostic, Result, SourceFile, text};

#[derive(Debug, Default)]
pub struct ConfigValues {
    /// By dotted key.
    values: BTreeMap<String, Value>,
    pub mentions: Mentions,
}

/// What the testsets' expressions name: `config`, or a path such as `config.a.b`.
#[derive(Debug, Clone, Default)]
pub struct Mentions(Arc<Mutex<BTreeSet<String>>>);

impl Mentions {
    pub fn add(&self, path: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(format!("{path}."));
    }

    /// An expression reads a key by naming it, a table that holds it, or something within it.
    fn cover(&self, key: &str) -> bool {
        let own = format!("config.{key}.");
        let paths = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        paths.iter().any(|path| own.starts_with(path) || path.starts_with(&own))
    }
}

pub struct ConfigKey {
    pub name: String,
    pub macro_name: String,
}

impl ConfigValues {
    /// Later files win over earlier ones, and `assignments` over all files.
    pub fn read(files: &[PathBuf], assignments: &[String]) -> Result<Self> {
        let mut values = Self::default();
        for path in files {
            let file = SourceFile::read(path, Path::new(""))?;
            let options = ParseOptions {
                allow_missing_commas: false,
                allow_loose_object_property_names: false,
                ..Default::default()
            };
            let object: Map<String, Value> = jsonc_parser::parse_to_serde_value(&file.text, &options)
                .map_err(|error| file.at(error.range().start..error.range().end).error(error.kind().to_string()))?;
            for (key, value) in object {
                let at = file.at(0..file.text.len()).narrowed_to(&key);
                values.insert(key, value).map_err(|message| at.error(message))?;
            }
        }
        for assignment in assignments {
            let error = |message: &str| Diagnostic::new(format!("--config {assignment}: {message}"));
            let (key, written) = assignment.split_once('=').ok_or_else(|| error("expected KEY=VALUE"))?;
            let hex = written.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
            let value = hex.map(Value::from).or(serde_json::from_str(written).ok()).unwrap_or_else(|| written.into());
            values.insert(key.to_owned(), value).map_err(|message| error(&message))?;
        }
        Ok(values)
    }

    fn insert(&mut self, key: String, value: Value) -> Result<(), String> {
        if !key.split('.').all(|part| !part.is_empty() && part.chars().all(|c| text::is_word_char(c) || c == '-')) {
            return Err(format!("the key `{key}` must be words joined by dots"));
        }
        if let Value::Object(object) = value {
            return object.into_iter().try_for_each(|(inner, value)| self.insert(format!("{key}.{inner}"), value));
        }
        for other in self.values.keys().filter(|other| **other != key) {
            if macro_name(other) == macro_name(&key) {
                return Err(format!("`{other}` and `{key}` would both define {}", macro_name(&key)));
            }
            if other.starts_with(&format!("{key}.")) || key.starts_with(&format!("{other}.")) {
                return Err(format!("`{other}` and `{key}` cannot both have a value"));
            }
        }
        self.values.insert(key, value);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The keys that no expression of the testsets read so far names.
    pub fn unread_by_expressions(&self) -> Vec<ConfigKey> {
        let unread = self.values.keys().filter(|key| !self.mentions.cover(key));
        unread.map(|key| ConfigKey { name: key.clone(), macro_name: macro_name(key) }).collect()
    }

    /// As expressions see them.
    pub fn nested(&self) -> Value {
        let mut root = Value::Object(Map::new());
        for (key, value) in &self.values {
            *key.split('.').fold(&mut root, |parent, part| &mut parent[part]) = value.clone();
        }
        root
    }

    /// `CONFIG_A_B=VALUE` for each that is not null.
    pub fn defines(&self) -> Vec<String> {
        let defined = self.values.iter().filter(|(_, value)| !value.is_null());
        defined.map(|(key, value)| format!("{}={}", macro_name(key), c_literal(value))).collect()
    }
}

fn macro_name(key: &str) -> String {
    format!("CONFIG_{}", key.to_ascii_uppercase().replace(['.', '-'], "_"))
}

fn c_literal(value: &Value) -> String {
    match value {
        Value::Bool(boolean) => u8::from(*boolean).to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(string) => format!("\"{}\"", text::c_escaped(string)),
        Value::Array(items) => format!("{{{}}}", text::join(items.iter().map(c_literal), ",")),
        Value::Object(object) => format!("{{{}}}", text::join(object.values().map(c_literal), ",")),
        Value::Null => "0".to_owned(),
    }
}
