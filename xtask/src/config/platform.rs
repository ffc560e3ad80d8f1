//! What runs the cases, described as data.

use super::device::Device;
use super::layers::{Layer, flatten};
use super::tools::Tool;
use super::{Board, Launch, LogRule, Sdk};
use crate::base::{Key, Node, Result, Table};

/// In the order of the harness's records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Cycles,
    Instructions,
    Imiss,
    LdStall,
    TcdmCont,
    /// The upper word of the instruction count, where the platform has one that works.
    InstructionsHigh,
}

impl Counter {
    pub const NAMED: &[(&str, Self)] = &[
        ("cycles", Self::Cycles),
        ("instructions", Self::Instructions),
        ("imiss", Self::Imiss),
        ("ld_stall", Self::LdStall),
        ("tcdm_cont", Self::TcdmCont),
        ("instructions_high", Self::InstructionsHigh),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Memory {
    pub start: u32,
    pub bytes: u32,
}

/// A PULP cluster, on which devices with L1 or several cores run.
#[derive(Debug, Clone, Copy)]
pub struct Cluster {
    pub l1: Memory,
    pub peripherals: u32,
    pub icache: Option<u32>,
}

/// What a core writes before anything else: pairs of an address or a CSR, and a value.
#[derive(Debug, Clone, Default)]
pub struct Start {
    pub stores: Vec<[u32; 2]>,
    pub csrs: Vec<[u32; 2]>,
}

#[derive(Debug, Clone)]
pub enum PlatformKind {
    /// The program is a process of this machine.
    Host,
    /// A simulator with semihosting.
    Simulator(Launch),
    /// Chips behind gdb servers.
    Boards(Vec<Board>),
    /// An application that the PULP SDK builds and runs.
    Sdk(Sdk),
}

#[derive(Debug, Clone)]
pub struct PlatformConfig {
    pub name: String,
    pub kind: PlatformKind,
    /// With the SDK, the budget of one application's jobs and buffers.
    pub ram: Memory,
    pub cluster: Option<Cluster>,
    /// The register that turns the instruction cache on and off, without emptying it.
    pub icache: Option<u32>,
    /// The same implementation behind a gdb stub, for the tests that need one.
    pub gdb_platform: Option<String>,
    pub start: Start,
    /// Whether the core has physical memory protection, to make wild writes trap.
    pub pmp: bool,
    /// What a fresh start costs. It decides how work is grouped.
    pub boot_seconds: f64,
    /// Each counter's CSR.
    pub counters: Vec<(Counter, u32)>,
    /// The most calls that may follow the judged one, to warm the caches.
    pub repeats: u32,
    pub errors: Vec<LogRule>,
    pub(super) layers: Vec<Layer>,
}

impl PlatformConfig {
    const KEYS: &[&str] = &["extends", "kind", "start", "boot_seconds", "counters", "repeats", "errors", "devices"];
    const MEMORY_KEYS: &[&str] = &["ram", "pmp", "cluster", "icache"];

    pub(super) fn read(name: &str, layers: Vec<Layer>) -> Result<Self> {
        let table = flatten(&layers[0].table, layers[1..].iter().map(|layer| &layer.table));
        type KeysAndReader = ([&'static [&'static str]; 2], fn(&Table) -> Result<PlatformKind>);
        let kinds: [(&str, KeysAndReader); 4] = [
            ("host", ([&["ram"], &[]], |_| Ok(PlatformKind::Host))),
            (
                "simulator",
                ([Self::MEMORY_KEYS, Launch::KEYS], |table| Launch::read(table).map(PlatformKind::Simulator)),
            ),
            ("board", ([Self::MEMORY_KEYS, Board::KEYS], |table| Board::read_all(table).map(PlatformKind::Boards))),
            ("sdk", ([&[], Sdk::KEYS], |table| Sdk::read(table).map(PlatformKind::Sdk))),
        ];
        let kind = table.require("kind").map_err(|error| error.hint("start from another with `extends = \"qemu\"`"))?;
        let (keys, read_kind) = kind.choice("kind of platform", &kinds)?;
        table.only(&[Self::KEYS, keys[0], keys[1]].concat())?;
        let kind = read_kind(&table)?;
        let ram = match kind {
            PlatformKind::Sdk(_) => {
                Memory { start: 0, bytes: table.require("budget_bytes")?.integer_in(1024..=1 << 28)? }
            }
            _ => {
                read_memory(table.require("ram").map_err(|error| error.hint("add `ram = { start = …, bytes = … }`"))?)?
            }
        };
        Ok(Self {
            name: name.to_owned(),
            kind,
            ram,
            cluster: table.optional("cluster", read_cluster)?,
            icache: table.optional("icache", Node::integer)?,
            // The twin is the program that is named beside it, not one that the user put in its place.
            gdb_platform: table
                .get("gdb_platform")
                .filter(|twin| {
                    table.get("args").is_none_or(|args| {
                        !twin.at.file.name.starts_with("built-in") || args.at.file.name == twin.at.file.name
                    })
                })
                .map(Node::string)
                .transpose()?,
            start: table.or_default("start", read_start)?,
            pmp: table.or_default("pmp", Node::boolean)?,
            boot_seconds: table.or_default("boot_seconds", Node::seconds)?,
            counters: table.or_default("counters", read_counters)?,
            repeats: table.or_default("repeats", |node| node.integer_in(0..=100))?,
            errors: table.or_default("errors", |node| node.each(LogRule::read))?,
            layers,
        })
    }

    /// Equal for two platforms that run and count alike, wherever their programs and boards are.
    pub fn identity(&self) -> Key {
        let arguments = match &self.kind {
            PlatformKind::Simulator(launch) => launch.args(launch.tool.name()),
            PlatformKind::Sdk(sdk) => &sdk.make_args,
            PlatformKind::Host | PlatformKind::Boards(_) => &[],
        };
        let chip = format!("{:?}", (self.ram, self.cluster, self.icache, &self.start, &self.counters));
        Key::of((arguments, chip, self.pmp, self.repeats))
    }

    /// The real cluster that `device` runs on, if it does.
    pub fn cluster_of(&self, device: &Device) -> Option<Cluster> {
        self.cluster.filter(|_| device.cores > 1 || device.l1_bytes > 0)
    }

    /// Cuts the device's L1 down to what is there: what the stacks leave of a real one, or else a quarter of RAM.
    pub(super) fn fit(&self, mut device: Device) -> Result<Device> {
        let room = match (self.cluster_of(&device), &self.kind) {
            (Some(cluster), _) => {
                let (needed, there) = (device.all_stacks_bytes() + Device::TEAM_STATE_BYTES, cluster.l1.bytes);
                there.checked_sub(needed).filter(|room| *room > 0).ok_or_else(|| {
                    let message =
                        format!("the stacks of {} need {needed} bytes of L1, and there are {there}", device.name);
                    let table = format!("[platforms.{}.devices.{}]", self.name, device.name);
                    crate::base::Diagnostic::new(message)
                        .hint(format!("lower `stack_bytes` or `team_stack_bytes` in {table}"))
                })?
            }
            (None, PlatformKind::Sdk(_)) => u32::MAX,
            (None, _) => self.ram.bytes / 64 * 16,
        };
        device.l1_bytes = device.l1_bytes.min(room);
        Ok(device)
    }

    /// The size of each of the two buffers that a debugger serves.
    pub fn mailbox_bytes(&self) -> Option<u32> {
        matches!(self.kind, PlatformKind::Boards(_)).then(|| (self.ram.bytes / 256 * 16).clamp(512, 256 << 10))
    }

    pub fn csr(&self, counter: Counter) -> Option<u32> {
        self.counters.iter().find(|(known, _)| *known == counter).map(|(_, csr)| *csr)
    }

    pub fn is_host(&self) -> bool {
        matches!(self.kind, PlatformKind::Host)
    }

    /// What builds for `device` here.
    pub fn compiler(&self, device: &Device) -> Tool {
        match self.kind {
            PlatformKind::Host => Tool::host_compiler(),
            PlatformKind::Sdk(_) => Sdk::make(),
            _ => device.compiler.clone().unwrap_or_else(Tool::cross_compiler),
        }
    }

    pub fn launch(&self) -> Option<&Launch> {
        if let PlatformKind::Simulator(launch) = &self.kind { Some(launch) } else { None }
    }

    pub fn sdk(&self) -> Option<&Sdk> {
        if let PlatformKind::Sdk(sdk) = &self.kind { Some(sdk) } else { None }
    }

    /// The programs that it starts.
    pub fn tools(&self) -> Vec<Tool> {
        match &self.kind {
            PlatformKind::Simulator(launch) => vec![launch.tool.clone()],
            PlatformKind::Boards(boards) => boards.iter().filter_map(|board| board.server_tool.clone()).collect(),
            PlatformKind::Host | PlatformKind::Sdk(_) => Vec::new(),
        }
    }
}

fn read_cluster(node: &Node) -> Result<Cluster> {
    let table = node.table(&["l1", "peripherals", "icache"])?;
    Ok(Cluster {
        l1: read_memory(table.require("l1")?)?,
        peripherals: table.require("peripherals")?.integer()?,
        icache: table.optional("icache", Node::integer)?,
    })
}

fn read_start(node: &Node) -> Result<Start> {
    let table = node.table(&["stores", "csrs"])?;
    let pairs = |key: &str, last: u32| {
        let pair = |node: &Node| match node.list()? {
            [place, value] => Ok([place.integer_in(0..=last)?, value.integer()?]),
            _ => Err(node.at.error("expected a pair: where to write, and what")),
        };
        table.or_default(key, |node| node.each(pair))
    };
    Ok(Start { stores: pairs("stores", u32::MAX)?, csrs: pairs("csrs", 0xfff)? })
}

fn read_memory(node: &Node) -> Result<Memory> {
    let table = node.table(&["start", "bytes"])?;
    let memory =
        Memory { start: table.require("start")?.integer()?, bytes: table.require("bytes")?.integer_in(0..=1 << 30)? };
    if !(memory.start | memory.bytes).is_multiple_of(16) || memory.start.checked_add(memory.bytes).is_none() {
        return Err(node.at.error("`start` and `bytes` must be multiples of 16, and end below 4 GiB"));
    }
    Ok(memory)
}

fn read_counters(node: &Node) -> Result<Vec<(Counter, u32)>> {
    let table = node.table(&Counter::NAMED.iter().map(|(name, _)| *name).collect::<Vec<_>>())?;
    (Counter::NAMED.iter())
        .filter_map(|&(name, counter)| Some(table.get(name)?.integer_in(1..=0xfff).map(|csr| (counter, csr))))
        .collect()
}
