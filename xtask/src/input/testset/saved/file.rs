//! The format of a file `NAME.finding.toml`, which holds one input of one function and no expected result.

use std::fmt::Write;
use std::sync::Arc;

use super::elements::{parse_elements, show_elements};
use crate::base::{Diagnostic, Entry, FindingKind, Location, Node, Result, SourceFile, Table, text};
use crate::config::{Sanitizers, VLEN};
use crate::corners::Input;
use crate::input::testset::Axis;
use crate::input::testset::toml::read_param;
use crate::spec::{CaseSpec, Param, Point, Poison, Variation};

const KEYS: &[&str] =
    &["format", "testset", "function", "device", "sanitizer", "repeat", "poison", "params", "offsets", "inputs"];
/// A long list of values is written with this many items on a line.
const ITEMS_ON_A_LINE: usize = 8;

/// What a file says before its input.
#[derive(Debug, Clone)]
pub struct SavedHeader {
    /// The name of the testset's file, since a folder may hold several testsets.
    pub testset: String,
    pub function: String,
    pub device: String,
    /// The sanitizer that has made the finding, and that a replay therefore needs.
    pub sanitizer: Option<FindingKind>,
}

pub struct SavedInput {
    pub header: SavedHeader,
    /// Where the file names its function.
    pub at: Location,
    params: Vec<Entry>,
    offsets: Vec<Entry>,
    inputs: Vec<Entry>,
    is_repeated: bool,
    poison: Poison,
}

impl SavedInput {
    pub fn parse(file: &Arc<SourceFile>) -> Result<Self> {
        let table = Table::parse(file)?;
        table.check_format()?.only(KEYS)?;
        let function = table.require("function")?;
        let header = SavedHeader {
            testset: table.require("testset")?.string()?,
            function: function.string()?,
            device: table.or_default("device", Node::string)?,
            sanitizer: table.optional("sanitizer", Sanitizers::read_kind)?,
        };
        Ok(Self {
            header,
            at: function.at.clone(),
            params: table.entries_of("params")?.to_vec(),
            offsets: table.entries_of("offsets")?.to_vec(),
            inputs: table.entries_of("inputs")?.to_vec(),
            is_repeated: table.or_default("repeat", Node::boolean)?,
            poison: table.or_default("poison", |node| node.choice("poison", Poison::NAMED))?,
        })
    }

    /// The point among `axes` that the input is for. A sweep that the file does not know has its first value.
    pub fn point(&self, axes: &[Axis]) -> Result<Point> {
        // A platform that has a vector length of its own replays the input at that length.
        let is_unknown = |entry: &&Entry| entry.key != VLEN && axes.iter().all(|axis| *axis.name != *entry.key);
        if let Some(entry) = self.params.iter().find(is_unknown) {
            return Err(outdated(&entry.key_at, format!("the testset has no sweep `{}` here", entry.key)));
        }
        let mut point = Point::default();
        for axis in axes {
            let value = match self.params.iter().find(|entry| *entry.key == *axis.name) {
                Some(entry) => read_param(&entry.node)?,
                None => axis.values.get(0),
            };
            point.0.push((axis.name.clone(), value));
        }
        Ok(point)
    }

    /// What the input changes in `spec`, which is the case at the input's point.
    pub fn variation(&self, spec: &CaseSpec) -> Result<Variation> {
        let mut variation = Variation { is_repeated: self.is_repeated, poison: self.poison, ..Variation::default() };
        let inputs = Input::all(spec);
        for Entry { key, key_at, node } in &self.inputs {
            let unknown = || outdated(key_at, format!("the testset has no argument `{key}` with random values"));
            let input = inputs.iter().find(|input| *input.name == **key).ok_or_else(unknown)?;
            let bytes = parse_elements(input.element(), node.text()?, input.count);
            variation.values.push((input.arg, bytes.map_err(|message| outdated(&node.at, message))?.into()));
        }
        for Entry { key, key_at, node } in &self.offsets {
            let unknown = || outdated(key_at, format!("the testset has no array `{key}` with a buffer of its own"));
            let mut owners = spec.arrays().filter(|(_, _, array)| array.alias.is_none());
            let (index, _, array) = owners.find(|(_, arg, _)| *arg.name == **key).ok_or_else(unknown)?;
            variation.shifts.push((index, node.integer_in(1..=15)? as usize * array.ty.element.bytes()));
        }
        Ok(variation)
    }
}

/// An error in a file that has been edited, or whose testset has.
pub(super) fn outdated(at: &Location, message: String) -> Diagnostic {
    at.error(message).hint("mend this file, or delete it if the testset has changed")
}

impl SavedHeader {
    /// The text of a file for `variation` of `spec`, which is the case at `point`.
    pub fn render(&self, point: &Point, spec: &CaseSpec, variation: &Variation) -> String {
        let mut file = String::from("format = 1\n");
        for (key, value) in [("testset", &self.testset), ("function", &self.function), ("device", &self.device)] {
            let _ = writeln!(file, "{key} = {}", quoted(value));
        }
        if let Some(sanitizer) = self.sanitizer {
            let _ = writeln!(file, "sanitizer = \"{sanitizer}\"");
        }
        if variation.is_repeated {
            file += "repeat = true\n";
        }
        if variation.poison != Poison::default() {
            let _ = writeln!(file, "poison = \"{}\"", Poison::NAMED[variation.poison as usize].0);
        }

        let params = point.0.iter().map(|(name, value)| (&**name, show_param(value)));
        add_table(&mut file, "params", params.collect());
        let offset =
            |&(arg, bytes): &(usize, usize)| (&*spec.args[arg].name, (bytes / spec.element_bytes(arg)).to_string());
        add_table(&mut file, "offsets", variation.shifts.iter().map(offset).collect());
        let mut inputs = Vec::new();
        for (arg, bytes) in &variation.values {
            let arg = &spec.args[*arg];
            inputs.extend(arg.element().map(|element| (&*arg.name, show_items(&show_elements(element, bytes)))));
        }
        add_table(&mut file, "inputs", inputs);
        file
    }
}

fn add_table(file: &mut String, name: &str, entries: Vec<(&str, String)>) {
    if !entries.is_empty() {
        let _ = writeln!(file, "\n[{name}]");
    }
    for (key, value) in entries {
        let _ = writeln!(file, "{} = {value}", toml_edit::Key::new(key));
    }
}

fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

fn show_param(value: &Param) -> String {
    match value {
        Param::Text(text) => quoted(text),
        Param::Float(float) => toml_edit::Value::from(*float).to_string(),
        Param::List(items) => format!("[{}]", text::join(items.iter().map(show_param), ", ")),
        Param::Integer(_) | Param::Boolean(_) => value.to_string(),
    }
}

fn show_items(items: &[String]) -> String {
    if items.len() <= ITEMS_ON_A_LINE {
        return format!("\"{}\"", items.join(", "));
    }
    let lines = items.chunks(ITEMS_ON_A_LINE).map(|line| line.join(", "));
    format!("\"\"\"\n{}\"\"\"", text::join(lines, ",\n"))
}
