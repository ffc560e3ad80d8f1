//! Reads the settings of a platform that the PULP SDK builds for: its make rules, and how to call them.

use super::tools::Tool;
use crate::base::{Node, Result, Table};

const DEFAULT_BUILD_SECONDS: f64 = 600.0;

/// How make builds and runs an application.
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
        Ok(Self {
            rules: read_rules(table.require("rules")?)?,
            make_args: table.or_default("make_args", Node::strings)?,
            build_seconds: table.optional("build_seconds", Node::seconds)?.unwrap_or(DEFAULT_BUILD_SECONDS),
        })
    }

    pub fn make() -> Tool {
        Tool::packaged("build tool", &["make"], &["make"])
    }
}

/// A value that starts with a variable is left to make. Any other value is a path, which is escaped for make.
fn read_rules(node: &Node) -> Result<String> {
    if node.text()?.starts_with('$') {
        return node.string();
    }
    let path = node.path()?;
    Ok(path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#"))
}
