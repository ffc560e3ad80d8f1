//! Reads TOML as a tree in which every key and value knows its place in the file.

use std::path::PathBuf;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Diagnostic, Location, Result, SourceFile, files};

/// The newest `format` of settings and testsets that this release reads.
const FORMAT: i128 = 1;

/// A TOML value and its place. Each method that reads the value as some type gives an error that points there.
#[derive(Debug, Clone)]
pub struct Node {
    pub at: Location,
    pub value: NodeValue,
}

#[derive(Debug, Clone)]
pub enum NodeValue {
    Text(String),
    Integer(i128),
    Float(f64),
    Boolean(bool),
    List(Vec<Node>),
    Table(Table),
}

/// One key of a table, with its value.
#[derive(Debug, Clone)]
pub struct Entry {
    pub key: String,
    pub key_at: Location,
    pub node: Node,
}

/// A TOML table, with its entries in the file's order.
#[derive(Debug, Clone)]
pub struct Table {
    pub at: Location,
    pub entries: Vec<Entry>,
}

impl Node {
    fn from_toml(file: &Arc<SourceFile>, value: &Spanned<DeValue<'_>>) -> Result<Self> {
        let at = file.at(value.span());
        let value = match value.get_ref() {
            DeValue::String(text) => NodeValue::Text(text.to_string()),
            DeValue::Integer(number) => {
                let parsed = i128::from_str_radix(number.as_str(), number.radix());
                NodeValue::Integer(parsed.map_err(|_| at.error("this number is too large"))?)
            }
            DeValue::Float(number) => {
                NodeValue::Float(number.as_str().parse().map_err(|_| at.error("this is not a number"))?)
            }
            DeValue::Boolean(boolean) => NodeValue::Boolean(*boolean),
            DeValue::Datetime(_) => return Err(at.error("a date has no meaning here")),
            DeValue::Array(items) => {
                NodeValue::List(items.iter().map(|item| Self::from_toml(file, item)).collect::<Result<_>>()?)
            }
            DeValue::Table(table) => NodeValue::Table(Table::from_toml(at.clone(), table)?),
        };
        Ok(Self { at, value })
    }

    /// A value from a file that is not TOML. All its parts have the place `at`.
    pub fn from_json(value: &serde_json::Value, at: &Location) -> Result<Self> {
        use serde_json::Value;
        let entry = |(key, value): (&String, &Value)| {
            Ok(Entry { key: key.clone(), key_at: at.clone(), node: Self::from_json(value, at)? })
        };
        let value = match value {
            Value::Null => return Err(at.error("None has no meaning here")),
            Value::Bool(boolean) => NodeValue::Boolean(*boolean),
            Value::Number(number) => {
                number.as_i128().map_or(NodeValue::Float(number.as_f64().unwrap_or(0.0)), NodeValue::Integer)
            }
            Value::String(text) => NodeValue::Text(text.clone()),
            Value::Array(items) => {
                NodeValue::List(items.iter().map(|item| Self::from_json(item, at)).collect::<Result<_>>()?)
            }
            Value::Object(map) => {
                NodeValue::Table(Table { at: at.clone(), entries: map.iter().map(entry).collect::<Result<_>>()? })
            }
        };
        Ok(Self { at: at.clone(), value })
    }

    /// An error of the form "expected WHAT, found a string".
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.value {
            NodeValue::Text(_) => "a string",
            NodeValue::Integer(_) => "an integer",
            NodeValue::Float(_) => "a float",
            NodeValue::Boolean(_) => "a boolean",
            NodeValue::List(_) => "a list",
            NodeValue::Table(_) => "a table",
        };
        self.at.error(format!("expected {what}, found {found}"))
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            NodeValue::Text(text) if text.contains('\0') => Err(self.at.error("this string holds a NUL character")),
            NodeValue::Text(text) => Ok(text),
            _ => Err(self.expected("a string")),
        }
    }

    pub fn string(&self) -> Result<String> {
        self.text().map(str::to_owned)
    }

    pub fn boolean(&self) -> Result<bool> {
        match self.value {
            NodeValue::Boolean(boolean) => Ok(boolean),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn integer<T: TryFrom<i128>>(&self) -> Result<T> {
        match self.value {
            NodeValue::Integer(number) => {
                T::try_from(number).map_err(|_| self.at.error(format!("{number} is out of range here")))
            }
            _ => Err(self.expected("an integer")),
        }
    }

    pub fn integer_in(&self, range: std::ops::RangeInclusive<u32>) -> Result<u32> {
        let number: i128 = self.integer()?;
        let within = u32::try_from(number).ok().filter(|number| range.contains(number));
        within.ok_or_else(|| self.at.error(format!("{number} is not between {} and {}", range.start(), range.end())))
    }

    pub fn seconds(&self) -> Result<f64> {
        match self.value {
            NodeValue::Integer(seconds @ 0..=1_000_000) => Ok(seconds as f64),
            NodeValue::Float(seconds @ 0.0..=1e6) => Ok(seconds),
            _ => Err(self.at.error("expected a number of seconds, from 0 to a million")),
        }
    }

    pub fn list(&self) -> Result<&[Node]> {
        match &self.value {
            NodeValue::List(items) => Ok(items),
            _ => Err(self.expected("a list")),
        }
    }

    /// Reads every item of a list with `read`.
    pub fn each<T>(&self, read: impl FnMut(&Node) -> Result<T>) -> Result<Vec<T>> {
        self.list()?.iter().map(read).collect()
    }

    pub fn strings(&self) -> Result<Vec<String>> {
        self.each(Node::string)
    }

    /// Reads a table whose keys are the user's own names.
    pub fn map(&self) -> Result<&Table> {
        match &self.value {
            NodeValue::Table(table) => Ok(table),
            _ => Err(self.expected("a table")),
        }
    }

    /// Reads a table that may have only these `keys`.
    pub fn table(&self, keys: &[&str]) -> Result<&Table> {
        self.map()?.only(keys)
    }

    /// Reads a path, which is relative to the file that holds it.
    pub fn path(&self) -> Result<PathBuf> {
        Ok(files::join(&self.at.file.folder, self.text()?))
    }

    /// Reads one of the names in `choices`. `what` is the noun for such a name in an error.
    pub fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        self.at.choose(what, self.text()?, choices)
    }

    pub fn regex(&self) -> Result<regex::Regex> {
        regex::Regex::new(self.text()?).map_err(|error| self.at.error(error.to_string()))
    }

    /// Reads a regex that must match a whole text.
    pub fn anchored_regex(&self) -> Result<regex::Regex> {
        let anchored = format!("^(?:{})$", self.regex()?);
        regex::Regex::new(&anchored).map_err(|error| self.at.error(error.to_string()))
    }
}

impl Table {
    pub fn parse(file: &Arc<SourceFile>) -> Result<Self> {
        let table = DeTable::parse(&file.text)
            .map_err(|error| file.at(error.span().unwrap_or(0..0)).error(error.message().trim()))?;
        Self::from_toml(file.at(0..0), table.get_ref())
    }

    fn from_toml(at: Location, table: &DeTable<'_>) -> Result<Self> {
        let mut entries = Vec::with_capacity(table.len());
        for (key, value) in table {
            let node = Node::from_toml(&at.file, value)?;
            entries.push(Entry { key: key.get_ref().to_string(), key_at: at.file.at(key.span()), node });
        }
        Ok(Self { at, entries })
    }

    /// Refuses a file that a later release wrote, before its new keys are mistaken for typing errors.
    pub fn check_format(&self) -> Result<&Self> {
        let Some(node) = self.get("format") else { return Ok(self) };
        let format: i128 = node.integer()?;
        if format != FORMAT {
            let message = format!("this is format {format}, and this release reads format {FORMAT}");
            return Err(node.at.error(message).hint("update crosscheck"));
        }
        Ok(self)
    }

    /// Refuses any key that is not among `keys`.
    pub fn only(&self, keys: &[&str]) -> Result<&Self> {
        match self.entries.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            Some(entry) => Err(entry.key_at.error(format!("unknown key `{}`", entry.key)).suggest(&entry.key, keys)),
            None => Ok(self),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    pub fn require(&self, key: &str) -> Result<&Node> {
        self.get(key).ok_or_else(|| self.at.error(format!("`{key}` is missing")))
    }

    pub fn optional<'a, T>(&'a self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn or_default<'a, T: Default>(&'a self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<T> {
        Ok(self.optional(key, read)?.unwrap_or_default())
    }

    /// The entries of the table under `key`, if there is one.
    pub fn entries_of(&self, key: &str) -> Result<&[Entry]> {
        Ok(self.optional(key, Node::map)?.map_or(&[], |table| &table.entries))
    }

    /// Takes over `other`'s entries, in place of any with the same keys.
    pub fn overlay(&mut self, other: &Table) {
        self.at = other.at.clone();
        self.entries.retain(|entry| other.get(&entry.key).is_none());
        self.entries.extend(other.entries.iter().cloned());
    }
}
