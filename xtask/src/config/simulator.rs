//! How to start a simulator, and read what it says.

use std::path::Path;

use regex::Regex;

use super::tools::Tool;
use crate::base::{Node, NodeValue, Result, Table};

#[derive(Debug, Clone)]
pub struct Launch {
    pub tool: Tool,
    /// By the file name of the program that was found; `None` suits any.
    args: Vec<(Option<String>, Vec<String>)>,
    pub version_args: Vec<String>,
    /// What to type to a simulator that hangs, and how to find the pc in its answer.
    pub find_pc: Option<(String, Regex)>,
}

/// One of a simulator's own messages.
#[derive(Debug, Clone)]
pub struct LogRule {
    /// May capture `pc` and `address`, in hexadecimal.
    pub pattern: Regex,
    /// May use other captures, as `$name`.
    pub message: String,
    /// Whether the code under test is to blame.
    pub is_trap: bool,
}

impl Launch {
    pub(super) const KEYS: &[&str] =
        &["program", "package", "advice", "args", "version_args", "find_pc", "gdb_platform"];

    pub(super) fn read(table: &Table) -> Result<Self> {
        let program = table.require("program")?;
        let tool = Tool::read("simulator", program)?.provided_as(table, program)?;
        let find_pc = |node: &Node| {
            let table = node.table(&["send", "pattern"])?;
            Ok((table.require("send")?.string()?, table.require("pattern")?.regex()?))
        };
        let args = |node: &Node| match &node.value {
            NodeValue::Table(by_name) => {
                by_name.entries.iter().map(|entry| Ok((Some(entry.key.clone()), entry.node.strings()?))).collect()
            }
            _ => Ok(vec![(None, node.strings()?)]),
        };
        Ok(Self {
            tool,
            args: table.or_default("args", args)?,
            version_args: table.or_default("version_args", Node::strings)?,
            find_pc: table.optional("find_pc", find_pc)?,
        })
    }

    /// A program of another name, such as a wrapper, gets the first list.
    pub fn args(&self, program: &Path) -> &[String] {
        let named = self.args.iter().find(|(name, _)| name.as_ref().is_some_and(|name| program.ends_with(name)));
        named.or(self.args.first()).map_or(&[], |(_, args)| args)
    }
}

impl LogRule {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["pattern", "trap", "error"])?;
        let (message, is_trap) = match (table.get("trap"), table.get("error")) {
            (Some(trap), None) => (trap, true),
            (None, Some(error)) => (error, false),
            _ => return Err(node.at.error("give either `trap` or `error`")),
        };
        Ok(Self { pattern: table.require("pattern")?.regex()?, message: message.string()?, is_trap })
    }
}
