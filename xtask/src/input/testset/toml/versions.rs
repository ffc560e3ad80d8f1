//! The keys `function`, `versions` and `devices`, which say what tests a testset has, and the variables that tell an
//! expression which of those tests it is in.

use std::sync::Arc;

use minijinja::Value;

use super::types::Types;
use crate::base::{Location, Node, NodeValue, Result, Table, text};
use crate::config::{Feature, Project};
use crate::input::testset::Variant;
use crate::input::testset::scope::{Binding, Scope};

/// The names that every expression of a kernel's testset may use. [`given_scope`] has their values.
pub const GIVEN_NAMES: &[&str] =
    &["version", "base", "device", "function", "config", "fixed", "float", "parallel", "var_type", "ret_type"];

pub fn given_scope(variant: &Variant, types: &Types, config: &Value) -> Arc<Scope> {
    let mut bindings: Vec<Binding> = vec![
        ("version".into(), variant.version.as_str().into()),
        ("base".into(), variant.base().into()),
        ("device".into(), variant.device.as_str().into()),
        ("function".into(), variant.function.as_str().into()),
        ("config".into(), config.clone()),
        ("fixed".into(), is_fixed_point(variant).into()),
        ("float".into(), is_float(variant).into()),
        ("parallel".into(), variant.is_parallel().into()),
    ];
    if let Some(types) = types.of(variant) {
        bindings.push(("var_type".into(), types.var_type.into()));
        bindings.push(("ret_type".into(), types.ret_type.into()));
    }
    Scope::new(bindings)
}

pub fn is_fixed_point(variant: &Variant) -> bool {
    has_type_letters(variant, "q")
}

fn is_float(variant: &Variant) -> bool {
    has_type_letters(variant, "f") || has_type_letters(variant, "bf")
}

/// Whether the version starts with `letters` and a digit. So `q16` has the letter `q`, and `quick` has none.
fn has_type_letters(variant: &Variant, letters: &str) -> bool {
    let after_letter = variant.version.strip_prefix(letters);
    after_letter.is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
}

pub fn identifier(node: &Node) -> Result<String> {
    let name = node.string()?;
    if !text::is_identifier(&name) {
        return Err(node.at.error(format!("`{name}` is not a C identifier")));
    }
    Ok(name)
}

/// The name of one version of a function.
pub fn with_suffix(function: &str, version: &str) -> String {
    if version.is_empty() { function.to_owned() } else { format!("{function}_{version}") }
}

/// Gives one variant for each version on each device, in the order of the testset.
pub fn read_variants(table: &Table, project: &Project) -> Result<Vec<Variant>> {
    let stem = identifier(table.require("function")?)?;
    let mut variants: Vec<Variant> = Vec::new();
    for (device, list) in version_lists(table, project)? {
        let versions: Vec<(String, Location)> = match list {
            Some(list) => list.each(|node| Ok((node.string()?, node.at.clone())))?,
            None => vec![(String::new(), table.at.clone())],
        };
        for (version, at) in versions {
            if !version.chars().all(text::is_word_char) {
                return Err(at.error(format!("`{version}` cannot be part of a C function's name")));
            }
            let function = with_suffix(&stem, &version);
            if variants.iter().any(|known| known.device == device && known.version == version) {
                return Err(at.error(format!("`{function}` stands twice for {device}")));
            }
            variants.push(Variant { device: device.clone(), version, function });
        }
    }
    if variants.is_empty() {
        let at = table.get("versions").map_or(&table.at, |node| &node.at);
        return Err(at.error("this leaves no test to run"));
    }
    Ok(variants)
}

/// Gives each device with its list of versions. `versions` is one list for all devices, a table of lists, or absent.
fn version_lists<'a>(table: &'a Table, project: &Project) -> Result<Vec<(String, Option<&'a Node>)>> {
    let listed_devices = read_devices(table, project)?;
    let versions = table.get("versions");
    let Some(Node { value: NodeValue::Table(by_device), at }) = versions else {
        let devices = listed_devices.unwrap_or_else(|| project.default_devices.clone());
        return Ok(devices.into_iter().map(|device| (device, versions)).collect());
    };
    if listed_devices.is_some() {
        return Err(at.error("these `versions` name their devices, so leave out `devices`"));
    }
    let mut lists = Vec::new();
    for entry in &by_device.entries {
        let device = project.device_name(&entry.key, &entry.key_at)?;
        lists.push((device, Some(&entry.node)));
    }
    Ok(lists)
}

/// Reads the key `devices`, if the testset has it.
pub fn read_devices(table: &Table, project: &Project) -> Result<Option<Vec<String>>> {
    table.optional("devices", |list| list.each(|node| project.device_name(node.text()?, &node.at)))
}

pub fn read_requires(table: &Table) -> Result<Vec<Feature>> {
    table.or_default("requires", |list| list.each(read_feature))
}

/// A kernel's testset may also require files, each as a table. Those are looked for before the testset is read.
pub fn read_requires_of_kernel(table: &Table) -> Result<Vec<Feature>> {
    table.or_default("requires", Node::list)?.iter().filter(|node| node.map().is_err()).map(read_feature).collect()
}

fn read_feature(node: &Node) -> Result<Feature> {
    let feature = node.choice("feature", Feature::NAMED);
    let is_path = node.text().is_ok_and(|text| text.contains(['.', '/']));
    feature.map_err(|error| if is_path { error.hint("to require a file, write { file = \"PATH\" }") } else { error })
}
