//! What runs the cases, described as data.

use regex::Regex;

use super::device::{Device, Feature};
use super::layers::{Layer, flatten};
use super::tools::Tool;
use crate::base::{Node, Result, Table};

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
}

#[derive(Debug, Clone, Copy)]
pub struct Memory {
    pub start: u32,
    pub bytes: u32,
}

/// How to start a simulator, and read it.
#[derive(Debug, Clone)]
pub struct Launch {
    pub tool: Tool,
    pub args: Vec<String>,
    pub version_args: Vec<String>,
    /// What to type to a simulator that hangs, and how to find the pc in its answer.
    pub find_pc: Option<(String, Regex)>,
}

#[derive(Debug, Clone)]
pub enum PlatformKind {
    /// The program is a process of this machine.
    Host,
    /// A simulator with semihosting.
    Simulator(Launch),
}

#[derive(Debug, Clone)]
pub struct PlatformConfig {
    pub name: String,
    pub kind: PlatformKind,
    pub ram: Memory,
    /// Whether the core has physical memory protection, to make wild writes trap.
    pub pmp: bool,
    /// What a fresh start costs. It decides how work is grouped.
    pub boot_seconds: f64,
    /// Each counter's CSR.
    pub counters: Vec<(Counter, u32)>,
    pub(super) layers: Vec<Layer>,
}

impl PlatformConfig {
    const KEYS: &[&str] = &["extends", "kind", "ram", "pmp", "boot_seconds", "counters", "devices"];
    const LAUNCH_KEYS: &[&str] = &["program", "package", "advice", "args", "version_args", "find_pc"];

    pub(super) fn read(name: &str, layers: Vec<Layer>) -> Result<Self> {
        let table = flatten(&layers[0].table, layers[1..].iter().map(|layer| &layer.table));
        type ReadKind = fn(&Table) -> Result<PlatformKind>;
        let kinds: [(&str, (&[&str], ReadKind)); 2] = [
            ("host", (&[], |_| Ok(PlatformKind::Host))),
            ("simulator", (Self::LAUNCH_KEYS, |table| read_launch(table).map(PlatformKind::Simulator))),
        ];
        let kind = table.require("kind").map_err(|error| error.hint("start from another with `extends = \"qemu\"`"))?;
        let (keys, read_kind) = kind.choice("kind of platform", &kinds)?;
        table.only(&[Self::KEYS, keys].concat())?;
        Ok(Self {
            name: name.to_owned(),
            kind: read_kind(&table)?,
            ram: read_memory(table.require("ram")?)?,
            pmp: table.or_default("pmp", Node::boolean)?,
            boot_seconds: table.or_default("boot_seconds", Node::seconds)?,
            counters: table.or_default("counters", read_counters)?,
            layers,
        })
    }

    pub fn csr(&self, counter: Counter) -> Option<u32> {
        self.counters.iter().find(|(known, _)| *known == counter).map(|(_, csr)| *csr)
    }

    pub fn is_host(&self) -> bool {
        matches!(self.kind, PlatformKind::Host)
    }

    /// Whether a boot is slow enough, and memory large enough, to put many testsets in one program.
    pub fn shares_boots(&self) -> bool {
        self.boot_seconds >= 0.2 && self.ram.bytes >= 1 << 20
    }

    pub fn has(&self, device: &Device, feature: Feature) -> bool {
        match feature {
            Feature::Fpu => device.has_extension('f'),
            Feature::Atomics => device.has_extension('a'),
            Feature::Cluster => device.cores > 1,
            Feature::L1 => device.l1_bytes > 0,
            Feature::Cycles => self.csr(Counter::Cycles).is_some(),
            Feature::Gdb => false,
        }
    }

    /// The compiler that builds for `device` here.
    pub fn compiler(&self, device: &Device) -> Tool {
        if self.is_host() {
            Tool::host_compiler()
        } else {
            device.compiler.clone().unwrap_or_else(Tool::cross_compiler)
        }
    }

    /// The program that this platform starts, if it is not the test program itself.
    pub fn launch(&self) -> Option<&Launch> {
        match &self.kind {
            PlatformKind::Host => None,
            PlatformKind::Simulator(launch) => Some(launch),
        }
    }
}

fn read_launch(table: &Table) -> Result<Launch> {
    let program = table.require("program")?;
    let mut tool = Tool::read("simulator", program)?;
    // A package provides the program that is named beside it, not one that the user put in its place.
    if let Some(package) = table.get("package").filter(|package| package.at.file.name == program.at.file.name) {
        tool.packages = vec![package.string()?];
    }
    tool.advice = table.optional("advice", Node::string)?;
    let find_pc = |node: &Node| {
        let table = node.table(&["send", "pattern"])?;
        Ok((table.require("send")?.string()?, table.require("pattern")?.regex()?))
    };
    Ok(Launch {
        tool,
        args: table.or_default("args", Node::strings)?,
        version_args: table.or_default("version_args", Node::strings)?,
        find_pc: table.optional("find_pc", find_pc)?,
    })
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
