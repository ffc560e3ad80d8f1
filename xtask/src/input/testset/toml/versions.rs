//! `function`, `versions`, `devices` and `types`: which tests a testset has, and what each knows of itself.

use std::sync::Arc;

use minijinja::Value;

use crate::base::{Node, NodeValue, Result, Table, text};
use crate::config::{Feature, Project};
use crate::input::testset::Variant;
use crate::input::testset::expression::Scope;
use crate::spec::{CType, TypeError};

/// What every expression of a kernel testset sees.
pub const NAMES: &[&str] =
    &["version", "base", "device", "function", "config", "fixed", "float", "parallel", "var_type", "ret_type"];

/// `var_type` and `ret_type` by version.
const DEFAULT_TYPES: &[(&[&str], [&str; 2])] = &[
    (&["i8", "q8", "q7"], ["int8_t", "int32_t"]),
    (&["i16", "q16", "q15"], ["int16_t", "int32_t"]),
    (&["i32", "q32", "q31"], ["int32_t", "int32_t"]),
    (&["i64"], ["int64_t", "int64_t"]),
    (&["u8"], ["uint8_t", "uint32_t"]),
    (&["u16"], ["uint16_t", "uint32_t"]),
    (&["u32"], ["uint32_t", "uint32_t"]),
    (&["u64"], ["uint64_t", "uint64_t"]),
    (&["f16"], ["_Float16", "_Float16"]),
    (&["f32"], ["float", "float"]),
    (&["f64"], ["double", "double"]),
];

pub fn identifier(node: &Node) -> Result<String> {
    let name = node.string()?;
    if text::is_identifier(&name) { Ok(name) } else { Err(node.at.error(format!("`{name}` is not a C identifier"))) }
}

pub fn with_suffix(function: &str, version: &str) -> String {
    if version.is_empty() { function.to_owned() } else { format!("{function}_{version}") }
}

pub fn read_variants(table: &Table, project: &Project) -> Result<Vec<Variant>> {
    let function = identifier(table.require("function")?)?;
    let listed = table.optional("devices", |list| list.each(|node| project.device_name(node.text()?, &node.at)))?;
    let by_device: Vec<(String, Option<&Node>)> = match table.get("versions") {
        Some(Node { value: NodeValue::Table(by_device), at }) => {
            if listed.is_some() {
                return Err(at.error("these `versions` name their devices, so leave out `devices`"));
            }
            let entries = by_device.entries.iter();
            entries
                .map(|entry| Ok((project.device_name(&entry.key, &entry.key_at)?, Some(&entry.node))))
                .collect::<Result<_>>()?
        }
        list => {
            listed.as_ref().unwrap_or(&project.default_devices).iter().map(|device| (device.clone(), list)).collect()
        }
    };
    let mut variants: Vec<Variant> = Vec::new();
    for (device, list) in by_device {
        let versions = list.map_or(Ok(vec![(String::new(), table.at.clone())]), |list| {
            list.each(|node| Ok((node.string()?, node.at.clone())))
        })?;
        for (version, at) in versions {
            if !version.chars().all(text::is_word_char) {
                return Err(at.error(format!("`{version}` cannot be part of a C function's name")));
            }
            if variants.iter().any(|known| known.device == device && known.version == version) {
                return Err(at.error(format!("`{}` stands twice for {device}", with_suffix(&function, &version))));
            }
            variants.push(Variant { device: device.clone(), function: with_suffix(&function, &version), version });
        }
    }
    if variants.is_empty() {
        return Err(table.get("versions").map_or(&table.at, |node| &node.at).error("this leaves no test to run"));
    }
    Ok(variants)
}

/// The `types` table.
pub struct Types(Vec<(String, [CType; 2])>);

impl Types {
    pub fn read(table: &Table, variants: &[Variant]) -> Result<Self> {
        let versions: Vec<&str> = variants.iter().flat_map(|variant| [variant.base(), &variant.version]).collect();
        let mut types = Vec::new();
        for entry in table.entries_of("types")? {
            let is_standard = DEFAULT_TYPES.iter().any(|(names, _)| names.contains(&entry.key.as_str()));
            if !is_standard && !versions.contains(&entry.key.as_str()) {
                return Err(entry
                    .key_at
                    .error(format!("unknown version `{}`", entry.key))
                    .suggest(&entry.key, &versions));
            }
            let pair = entry.node.each(|node| named_type(node.text()?, &node.at))?;
            let pair = pair.try_into().map_err(|_| entry.node.at.error("expected two types: var_type and ret_type"))?;
            types.push((entry.key.clone(), pair));
        }
        Ok(Self(types))
    }

    fn of(&self, variant: &Variant) -> Option<[&'static str; 2]> {
        let given = |version: &str| self.0.iter().find(|(known, _)| known == version);
        let given = given(&variant.version).or(given(variant.base())).map(|(_, pair)| pair.map(|ty| ty.name));
        let first_word = variant.version.split('_').next().unwrap_or("");
        given.or_else(|| DEFAULT_TYPES.iter().find(|(names, _)| names.contains(&first_word)).map(|(_, pair)| *pair))
    }

    pub fn scope(&self, variant: &Variant, config: &Value) -> Arc<Scope> {
        let mut values: Vec<(Arc<str>, Value)> = vec![
            ("version".into(), variant.version.as_str().into()),
            ("base".into(), variant.base().into()),
            ("device".into(), variant.device.as_str().into()),
            ("function".into(), variant.function.as_str().into()),
            ("config".into(), config.clone()),
            ("fixed".into(), is_of_class(variant, 'q').into()),
            ("float".into(), is_of_class(variant, 'f').into()),
            ("parallel".into(), variant.is_parallel().into()),
        ];
        if let Some([var_type, ret_type]) = self.of(variant) {
            values.extend([("var_type".into(), var_type.into()), ("ret_type".into(), ret_type.into())]);
        }
        Scope::new(values)
    }
}

/// Whether the version starts with `letter` and a digit: `q16` is fixed-point, `quick` is not.
pub fn is_of_class(variant: &Variant, letter: char) -> bool {
    variant.version.strip_prefix(letter).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn named_type(name: &str, at: &crate::base::Location) -> Result<CType> {
    CType::named(name).map_err(|error| {
        let diagnostic = at.error(error.to_string());
        match error {
            TypeError::Unknown(_) => diagnostic.suggest(name, CType::names().take(10).chain(["var_type", "ret_type"])),
            TypeError::HalfFloat(_) | TypeError::Pointer(_) => diagnostic,
        }
    })
}

pub fn read_requires(table: &Table) -> Result<Vec<Feature>> {
    table.or_default("requires", |list| list.each(|node| node.choice("feature", Feature::NAMED)))
}
