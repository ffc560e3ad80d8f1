//! A chip behind a gdb server, and the commands that look after it.

use super::tools::Tool;
use crate::base::{Node, NodeValue, Result, Table};

/// A program and its arguments.
pub type Words = Vec<String>;

#[derive(Debug, Clone)]
pub enum Reset {
    /// Sent to the gdb server.
    Monitor(String),
    Command(Words),
}

#[derive(Debug, Clone)]
pub struct Board {
    /// `host:port`. With `{port}`, each job starts a server of its own on a free port.
    pub gdb: String,
    pub server: Option<Words>,
    pub server_tool: Option<Tool>,
    pub reset: Option<Reset>,
    pub acquire: Option<Words>,
    pub release: Option<Words>,
    /// How long the server may take to start, and to answer.
    pub answer_seconds: f64,
    /// The server does one thing at a time, so it can share a core with whoever steps it.
    pub one_core: bool,
}

impl Board {
    pub(super) const KEYS: &[&str] =
        &["gdb", "server", "reset", "acquire", "release", "answer_seconds", "one_core", "package", "advice", "boards"];

    /// Each entry of `boards`, and each address of a list, is one board.
    pub(super) fn read_all(table: &Table) -> Result<Vec<Self>> {
        let own = |node: &Node| {
            let mut merged = table.clone();
            merged.overlay(node.table(&Self::KEYS[..7])?);
            Ok(merged)
        };
        let mut boards = Vec::new();
        for table in table.optional("boards", |node| node.each(own))?.unwrap_or_else(|| vec![table.clone()]) {
            let hint =
                "a board needs `gdb = \"host:port\"` and `ram = { start = …, bytes = … }` under [platforms.NAME]";
            let gdb = table.require("gdb").map_err(|error| error.hint(hint))?;
            for address in gdb.list().unwrap_or(std::slice::from_ref(gdb)) {
                boards.push(Self::read(&table, address)?);
            }
        }
        if boards.is_empty() { Err(table.at.error("the list of boards is empty")) } else { Ok(boards) }
    }

    fn read(table: &Table, address: &Node) -> Result<Self> {
        let gdb = address.string()?;
        match gdb.rsplit_once(':') {
            Some((_, "{port}")) if table.get("server").is_none() => {
                return Err(address.at.error("`{port}` needs a `server` that listens on it"));
            }
            Some((host, port)) if !host.is_empty() && (port == "{port}" || port.parse::<u16>().is_ok()) => {}
            _ => return Err(address.at.error("expected `host:port`, such as \"127.0.0.1:3333\"")),
        }
        let reset = |node: &Node| match node.text().ok().and_then(|text| text.strip_prefix("monitor ")) {
            Some(command) => Ok(Some(Reset::Monitor(command.to_owned()))),
            None => Ok(command(node)?.map(Reset::Command)),
        };
        let program = table.get("server").and_then(|node| node.list().ok()?.first());
        Ok(Self {
            gdb,
            server: table.or_default("server", command)?,
            server_tool: program.map(|node| Tool::read("gdb server", node)?.provided_as(table, node)).transpose()?,
            reset: table.or_default("reset", reset)?,
            acquire: table.or_default("acquire", command)?,
            release: table.or_default("release", command)?,
            answer_seconds: table.optional("answer_seconds", Node::seconds)?.unwrap_or(10.0),
            one_core: table.or_default("one_core", Node::boolean)?,
        })
    }

    /// Whether there can be any number of it.
    pub fn is_virtual(&self) -> bool {
        self.gdb.ends_with("{port}")
    }
}

/// A list is a program and its arguments, and a string a line for the shell. An empty one turns the command off.
fn command(node: &Node) -> Result<Option<Words>> {
    Ok(match &node.value {
        NodeValue::List(_) => Some(node.strings()?).filter(|words| !words.is_empty()),
        _ => Some(node.text()?).filter(|line| !line.is_empty()).map(|line| ["sh", "-c", line].map(String::from).into()),
    })
}
