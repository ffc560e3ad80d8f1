//! Reads the settings of a simulator: how to start it, and how to understand what it prints.

use std::path::Path;

use regex::Regex;

use super::tools::Tool;
use crate::base::{Node, NodeValue, Result, Table};

/// How a simulator is started.
#[derive(Debug, Clone)]
pub struct Launch {
    pub tool: Tool,
    arg_lists: Vec<ArgList>,
    pub version_args: Vec<String>,
    /// What to type to a simulator that hangs, and how to find the pc in its answer.
    pub find_pc: Option<(String, Regex)>,
}

/// The arguments for one of the programs that a simulator may be.
#[derive(Debug, Clone)]
struct ArgList {
    /// The program's file name. A list without a name suits any program.
    program: Option<String>,
    args: Vec<String>,
}

/// A rule that recognises one of a simulator's own messages.
#[derive(Debug, Clone)]
pub struct LogRule {
    /// The pattern may capture `pc` and `address`, in hexadecimal.
    pub pattern: Regex,
    /// The message may use the pattern's other captures, as `$name`.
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
        Ok(Self {
            tool,
            arg_lists: table.or_default("args", read_arg_lists)?,
            version_args: table.or_default("version_args", Node::strings)?,
            find_pc: table.optional("find_pc", read_find_pc)?,
        })
    }

    /// The arguments for the `program` that was found. A program of another name, such as a wrapper, gets the first list.
    pub fn args(&self, program: &Path) -> &[String] {
        let is_for_program = |list: &&ArgList| list.program.as_ref().is_some_and(|name| program.ends_with(name));
        match self.arg_lists.iter().find(is_for_program).or(self.arg_lists.first()) {
            Some(list) => &list.args,
            None => &[],
        }
    }
}

fn read_arg_lists(node: &Node) -> Result<Vec<ArgList>> {
    let NodeValue::Table(by_program) = &node.value else {
        return Ok(vec![ArgList { program: None, args: node.strings()? }]);
    };
    let mut lists = Vec::new();
    for entry in &by_program.entries {
        lists.push(ArgList { program: Some(entry.key.clone()), args: entry.node.strings()? });
    }
    Ok(lists)
}

fn read_find_pc(node: &Node) -> Result<(String, Regex)> {
    let table = node.table(&["send", "pattern"])?;
    let question = table.require("send")?.string()?;
    let pattern = table.require("pattern")?.regex()?;
    Ok((question, pattern))
}

impl LogRule {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["pattern", "trap", "error"])?;
        let is_trap = table.get("trap").is_some();
        let message = match (table.get("trap"), table.get("error")) {
            (Some(message), None) | (None, Some(message)) => message,
            _ => return Err(node.at.error("give either `trap` or `error`")),
        };
        Ok(Self { pattern: table.require("pattern")?.regex()?, message: message.string()?, is_trap })
    }
}
