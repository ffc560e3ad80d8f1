//! Reads `--config` and `--config-file`, which give values to expressions and to C.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use crate::base::{Diagnostic, Result, SourceFile, text};

/// All the values that a run was given.
#[derive(Debug, Default)]
pub struct ConfigValues {
    /// The values by their dotted keys.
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

/// A dotted key, with the macro that C knows its value by.
pub struct ConfigKey {
    pub name: String,
    pub macro_name: String,
}

impl ConfigValues {
    /// Later files win over earlier ones, and `assignments` over all files.
    pub fn read(files: &[PathBuf], assignments: &[String]) -> Result<Self> {
        let mut values = Self::default();
        for path in files {
            values.add_file(&SourceFile::read(path, Path::new(""))?)?;
        }
        for assignment in assignments {
            let added = values.add_assignment(assignment);
            added.map_err(|message| Diagnostic::new(format!("--config {assignment}: {message}")))?;
        }
        Ok(values)
    }

    pub(super) fn add_file(&mut self, file: &Arc<SourceFile>) -> Result<()> {
        let options = ParseOptions {
            allow_missing_commas: false,
            allow_loose_object_property_names: false,
            ..Default::default()
        };
        let object: Map<String, Value> = jsonc_parser::parse_to_serde_value(&file.text, &options)
            .map_err(|error| file.at(error.range().start..error.range().end).error(error.kind().to_string()))?;
        for (key, value) in object {
            let at = file.at(0..file.text.len()).narrowed_to(&key);
            self.insert(key, value).map_err(|message| at.error(message))?;
        }
        Ok(())
    }

    fn add_assignment(&mut self, assignment: &str) -> Result<(), String> {
        let (key, written) = assignment.split_once('=').ok_or("expected KEY=VALUE")?;
        self.insert(key.to_owned(), parse_value(written))
    }

    fn insert(&mut self, key: String, value: Value) -> Result<(), String> {
        let is_word = |part: &str| !part.is_empty() && part.chars().all(|c| text::is_word_char(c) || c == '-');
        if !key.split('.').all(is_word) {
            return Err(format!("the key `{key}` must be words joined by dots"));
        }
        if let Value::Object(object) = value {
            for (inner_key, inner_value) in object {
                self.insert(format!("{key}.{inner_key}"), inner_value)?;
            }
            return Ok(());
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

    /// The values as nested objects, which is how expressions see them.
    pub fn nested(&self) -> Value {
        let mut root = Value::Object(Map::new());
        for (key, value) in &self.values {
            let mut place = &mut root;
            for part in key.split('.') {
                place = &mut place[part];
            }
            *place = value.clone();
        }
        root
    }

    /// A define of the form `CONFIG_A_B=VALUE` for each value that is not null.
    pub fn defines(&self) -> Vec<String> {
        let defined = self.values.iter().filter(|(_, value)| !value.is_null());
        defined.map(|(key, value)| format!("{}={}", macro_name(key), c_literal(value))).collect()
    }
}

/// A value on the command line is a hexadecimal number, or JSON, or else a string.
fn parse_value(written: &str) -> Value {
    if let Some(digits) = written.strip_prefix("0x")
        && let Ok(number) = u64::from_str_radix(digits, 16)
    {
        return number.into();
    }
    serde_json::from_str(written).unwrap_or_else(|_| written.into())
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
