//! Reads the settings of a board: a chip behind a gdb server, and the commands that look after the chip.

use super::layers::flatten;
use super::tools::Tool;
use crate::base::{Node, NodeValue, Result, Table};

const DEFAULT_ANSWER_SECONDS: f64 = 10.0;

/// A program and its arguments.
pub type Words = Vec<String>;

/// How a chip is reset.
#[derive(Debug, Clone)]
pub enum Reset {
    /// A monitor command, which is sent to the gdb server.
    Monitor(String),
    Command(Words),
}

/// One chip, and how to reach it.
#[derive(Debug, Clone)]
pub struct Board {
    /// The server's address, as `host:port`. With `{port}`, each job starts a server of its own on a free port.
    pub gdb: String,
    pub server: Option<Words>,
    pub server_tool: Option<Tool>,
    pub reset: Option<Reset>,
    pub acquire: Option<Words>,
    pub release: Option<Words>,
    /// How long the server may take to start, and to answer.
    pub answer_seconds: f64,
    /// Whether the server does one thing at a time, so that it can share a core with the thread that steps it.
    pub one_core: bool,
}

impl Board {
    /// The keys in which one entry of `boards` may differ from the others.
    pub(super) const OWN_KEYS: &[&str] =
        &["gdb", "server", "reset", "acquire", "release", "answer_seconds", "one_core"];
    /// The keys that only the platform's table may have.
    pub(super) const SHARED_KEYS: &[&str] = &["package", "advice", "boards"];

    /// Reads a platform's boards. Each entry of `boards`, and each address of a list, is one board.
    pub(super) fn read_all(platform: &Table) -> Result<Vec<Self>> {
        let tables = match platform.get("boards") {
            Some(list) => list.each(|entry| Ok(flatten(platform, [entry.table(Self::OWN_KEYS)?])))?,
            None => vec![platform.clone()],
        };
        let mut boards = Vec::new();
        for table in tables {
            let hint =
                "a board needs `gdb = \"host:port\"` and `ram = { start = …, bytes = … }` under [platforms.NAME]";
            let gdb = table.require("gdb").map_err(|error| error.hint(hint))?;
            let addresses = gdb.list().unwrap_or(std::slice::from_ref(gdb));
            for address in addresses {
                boards.push(Self::read(&table, address)?);
            }
        }
        if boards.is_empty() {
            return Err(platform.at.error("the list of boards is empty"));
        }
        Ok(boards)
    }

    fn read(table: &Table, address: &Node) -> Result<Self> {
        Ok(Self {
            gdb: read_address(address, table.get("server").is_some())?,
            server: table.or_default("server", read_command)?,
            server_tool: read_server_tool(table)?,
            reset: table.or_default("reset", read_reset)?,
            acquire: table.or_default("acquire", read_command)?,
            release: table.or_default("release", read_command)?,
            answer_seconds: table.optional("answer_seconds", Node::seconds)?.unwrap_or(DEFAULT_ANSWER_SECONDS),
            one_core: table.or_default("one_core", Node::boolean)?,
        })
    }

    /// Whether a run can start any number of copies of the board.
    pub fn is_virtual(&self) -> bool {
        self.gdb.ends_with("{port}")
    }
}

fn read_address(node: &Node, has_server: bool) -> Result<String> {
    let address = node.string()?;
    let (host, port) = address.rsplit_once(':').unwrap_or_default();
    if port == "{port}" && !has_server {
        return Err(node.at.error("`{port}` needs a `server` that listens on it"));
    }
    let is_port = port == "{port}" || port.parse::<u16>().is_ok();
    if host.is_empty() || !is_port {
        return Err(node.at.error("expected `host:port`, such as \"127.0.0.1:3333\""));
    }
    Ok(address)
}

/// Reads the server's program, which is known only where `server` is a list.
fn read_server_tool(table: &Table) -> Result<Option<Tool>> {
    let Some(server) = table.get("server") else { return Ok(None) };
    let Ok([program, ..]) = server.list() else { return Ok(None) };
    let tool = Tool::read("gdb server", program)?.provided_as(table, program)?;
    Ok(Some(tool))
}

fn read_reset(node: &Node) -> Result<Option<Reset>> {
    if let Ok(line) = node.text()
        && let Some(command) = line.strip_prefix("monitor ")
    {
        return Ok(Some(Reset::Monitor(command.to_owned())));
    }
    Ok(read_command(node)?.map(Reset::Command))
}

/// A list is a program and its arguments, and a string is a line for the shell. An empty value turns the command off.
fn read_command(node: &Node) -> Result<Option<Words>> {
    if let NodeValue::List(items) = &node.value {
        return Ok(if items.is_empty() { None } else { Some(node.strings()?) });
    }
    let line = node.string()?;
    Ok(if line.is_empty() { None } else { Some(vec!["sh".to_owned(), "-c".to_owned(), line]) })
}
