//! The PULP SDK's make rules, and how to call them.

use super::tools::Tool;
use crate::base::{Node, Result, Table};

#[derive(Debug, Clone)]
pub struct Sdk {
    /// What the generated Makefile includes, as make reads it.
    pub rules: String,
    pub make_args: Vec<String>,
    /// How long make may take to build and boot one application.
    pub build_seconds: f64,
}

impl Sdk {
    pub(super) const KEYS: &[&str] = &["rules", "make_args", "budget_bytes", "build_seconds"];

    pub(super) fn read(table: &Table) -> Result<Self> {
        let rules = table.require("rules")?;
        Ok(Self {
            rules: match rules.text()?.starts_with('$') {
                true => rules.string()?,
                false => rules.path()?.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#"),
            },
            make_args: table.or_default("make_args", Node::strings)?,
            build_seconds: table.optional("build_seconds", Node::seconds)?.unwrap_or(600.0),
        })
    }

    pub fn make() -> Tool {
        Tool::packaged("build tool", &["make"], &["make"])
    }
}
