//! The names of C types in a testset, and the table `[types]`, which gives each version its `var_type` and `ret_type`.

use super::case::Case;
use crate::arch::TypeWidths;
use crate::base::{Location, Result, Table};
use crate::input::testset::Variant;
use crate::input::testset::expression::Template;
use crate::spec::{CType, TypeError};

/// The names of the two C types that a version stands for.
#[derive(Clone, Copy)]
pub struct VersionTypes {
    pub var_type: &'static str,
    pub ret_type: &'static str,
}

/// The table `[types]`, by version.
pub struct Types(Vec<(String, VersionTypes)>);

impl Types {
    pub fn read(table: &Table, variants: &[Variant]) -> Result<Self> {
        let versions: Vec<&str> = variants.iter().flat_map(|variant| [variant.base(), &variant.version]).collect();
        let mut types = Vec::new();
        for entry in table.entries_of("types")? {
            let version = entry.key.as_str();
            if default_types(version).is_none() && !versions.contains(&version) {
                return Err(entry.key_at.error(format!("unknown version `{version}`")).suggest(version, &versions));
            }
            let [var_type, ret_type] =
                entry.node.each(|node| named_type(node.text()?, TypeWidths::default(), &node.at))?[..]
            else {
                return Err(entry.node.at.error("expected two types: var_type and ret_type"));
            };
            types.push((version.to_owned(), VersionTypes { var_type: var_type.name, ret_type: ret_type.name }));
        }
        Ok(Self(types))
    }

    /// The types that the table gives for the version, with or without `_parallel`, or else the version's usual types.
    pub fn of(&self, variant: &Variant) -> Option<VersionTypes> {
        let given = |version: &str| self.0.iter().find(|(known, _)| known == version);
        if let Some((_, types)) = given(&variant.version).or(given(variant.base())) {
            return Some(*types);
        }
        let first_word = variant.version.split('_').next()?;
        default_types(first_word)
    }
}

fn default_types(version: &str) -> Option<VersionTypes> {
    let (var_type, ret_type) = match version {
        "i8" | "q8" | "q7" => ("int8_t", "int32_t"),
        "i16" | "q16" | "q15" => ("int16_t", "int32_t"),
        "i32" | "q32" | "q31" => ("int32_t", "int32_t"),
        "i64" => ("int64_t", "int64_t"),
        "u8" => ("uint8_t", "uint32_t"),
        "u16" => ("uint16_t", "uint32_t"),
        "u32" => ("uint32_t", "uint32_t"),
        "u64" => ("uint64_t", "uint64_t"),
        "f16" => ("_Float16", "_Float16"),
        "bf16" => ("__bf16", "__bf16"),
        "f32" => ("float", "float"),
        "f64" => ("double", "double"),
        _ => return None,
    };
    Some(VersionTypes { var_type, ret_type })
}

/// Resolves a key `type`, which names a C type, `var_type` or `ret_type`.
pub fn resolve_type(written: &Template, case: &Case<'_>) -> Result<CType> {
    let scope = case.scope;
    let widths = case.declared.device.type_widths();
    let name = written.render(scope)?;
    if name != "var_type" && name != "ret_type" {
        return named_type(&name, widths, &written.at);
    }
    let Some(c_name) = scope.get(&name).and_then(|value| value.as_str()) else {
        let error = written.at.error(format!("this version has no {name}"));
        return Err(error.hint("name a C type here, or give the version's types in `types`"));
    };
    named_type(c_name, widths, &written.at)
}

fn named_type(name: &str, widths: TypeWidths, at: &Location) -> Result<CType> {
    CType::named_on(name, widths).map_err(|error| {
        let diagnostic = at.error(error.to_string());
        match error {
            TypeError::Unknown(_) => {
                let usual_types = CType::names().take(12);
                diagnostic.suggest(name, usual_types.chain(["var_type", "ret_type"]))
            }
            TypeError::HalfFloat(_) | TypeError::Pointer(_) => diagnostic,
        }
    })
}
