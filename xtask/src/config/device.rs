//! Reads the settings of a device, which is a kind of core as one platform has it.

use std::ops::RangeInclusive;

use super::layers::{Layer, flatten, is_built_in};
use super::tools::Tool;
use crate::arch::{self, Arch};
use crate::base::{Key, Node, Result, Table, text};

const CORES: RangeInclusive<u32> = 1..=16;
const L1_BYTES: RangeInclusive<u32> = 0..=16 << 20;
const STACK_BYTES: RangeInclusive<u32> = 256..=4 << 20;
const DEFAULT_STACK_BYTES: u32 = 16384;
const DEFAULT_TEAM_STACK_BYTES: u32 = 4096;

/// What a testset may ask for with `requires`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    Fpu,
    Atomics,
    Cluster,
    L1,
    Cycles,
    Gdb,
}

impl Feature {
    pub const NAMED: &[(&str, Self)] = &[
        ("fpu", Self::Fpu),
        ("atomics", Self::Atomics),
        ("cluster", Self::Cluster),
        ("l1", Self::L1),
        ("cycles", Self::Cycles),
        ("gdb", Self::Gdb),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|(_, feature)| *feature == self).map_or("", |(name, _)| name)
    }
}

/// A kind of core: its instruction set, its compiler and its memories.
#[derive(Debug, Clone)]
pub struct Device {
    pub name: String,
    /// The compiler that the user names, if any.
    pub compiler: Option<Tool>,
    pub arch: &'static Arch,
    pub march: String,
    /// The `march` of a core that has Xpulp. It replaces `march` where the compiler that the user names knows Xpulp.
    pub xpulp_march: Option<String>,
    pub mabi: String,
    /// Whether the project wrote `mabi`. Otherwise a compiler without libraries for `mabi` may use a softer ABI.
    pub is_abi_chosen: bool,
    pub flags: Vec<String>,
    pub cores: u32,
    pub l1_bytes: u32,
    pub stack_bytes: u32,
    pub team_stack_bytes: u32,
}

impl Device {
    /// The number of guard bytes below each stack. The harness has the same number.
    pub const RED_ZONE: u32 = 64;
    /// What the linker script leaves in a real L1 for the team's own variables.
    pub const TEAM_STATE_BYTES: u32 = 256;
    const KEYS: &[&str] = &[
        "extends",
        "compiler",
        "march",
        "xpulp_march",
        "mabi",
        "flags",
        "cores",
        "l1_bytes",
        "stack_bytes",
        "team_stack_bytes",
    ];

    /// Reads a device from its own layers and from those of the platform.
    pub(super) fn read(name: &str, device: &[Layer], platform: &[Layer]) -> Result<Self> {
        let table = merged_table(device, platform)?;
        table.only(Self::KEYS)?;
        let march = table.require("march")?;
        let Some(arch) = Arch::of_march(march.text()?) else {
            let supported = text::join(arch::SUPPORTED.map(|arch| arch.name), " and ");
            return Err(march.at.error(format!("only {supported} devices are supported")));
        };
        let mut device = Self {
            name: name.to_owned(),
            compiler: table.optional("compiler", |node| Tool::read("compiler", node))?,
            arch,
            march: march.string()?,
            xpulp_march: table.optional("xpulp_march", Node::string)?,
            mabi: table.or_default("mabi", Node::string)?,
            is_abi_chosen: table.get("mabi").is_some_and(|node| !is_built_in(node)),
            flags: table.or_default("flags", Node::strings)?,
            cores: table.optional("cores", |node| node.integer_in(CORES))?.unwrap_or(1),
            l1_bytes: read_size(&table, "l1_bytes", L1_BYTES)?.unwrap_or(0),
            stack_bytes: read_size(&table, "stack_bytes", STACK_BYTES)?.unwrap_or(DEFAULT_STACK_BYTES),
            team_stack_bytes: read_size(&table, "team_stack_bytes", STACK_BYTES)?.unwrap_or(DEFAULT_TEAM_STACK_BYTES),
        };
        if device.mabi.is_empty() {
            device.mabi = device.natural_abi();
        }
        Ok(device)
    }

    /// A key that is equal for two devices that build and run alike, wherever their compilers are installed.
    pub fn identity(&self) -> Key {
        let compiler = self.compiler.as_ref().map(|tool| tool.name().file_name());
        let memory = [self.cores, self.l1_bytes, self.stack_bytes, self.team_stack_bytes];
        Key::of((compiler, &self.march, &self.xpulp_march, &self.mabi, &self.flags, memory))
    }

    /// The size of the first core's stack, with its red zone.
    pub fn main_stack_bytes(&self) -> u32 {
        self.stack_bytes + Self::RED_ZONE
    }

    /// The size of the other cores' stacks together, with their red zones.
    pub fn team_stacks_bytes(&self) -> u32 {
        (self.cores - 1) * (self.team_stack_bytes + Self::RED_ZONE)
    }

    /// The size of all the stacks, with their red zones.
    pub fn all_stacks_bytes(&self) -> u32 {
        self.main_stack_bytes() + self.team_stacks_bytes()
    }

    /// The ABI that makes the most of the registers which `march` has.
    fn natural_abi(&self) -> String {
        let mut abi = self.arch.integer_abi.to_owned();
        if let Some(letter) = ['d', 'f', 'e'].into_iter().find(|&letter| self.has_extension(letter)) {
            abi.push(letter);
        }
        abi
    }

    /// Whether `march` names a single-letter extension.
    pub fn has_extension(&self, letter: char) -> bool {
        let letters = self.march[self.arch.name.len()..].split(['_', 'x', 'z']).next().unwrap_or("");
        letters.contains(letter) || (letters.contains('g') && "imafd".contains(letter))
    }
}

/// Reads a number of bytes, and rounds it down to a multiple of 16.
fn read_size(table: &Table, key: &str, range: RangeInclusive<u32>) -> Result<Option<u32>> {
    let bytes = table.optional(key, |node| node.integer_in(range))?;
    Ok(bytes.map(|bytes| bytes / 16 * 16))
}

fn merged_table(device: &[Layer], platform: &[Layer]) -> Result<Table> {
    let tables = tables_in_order(device, platform)?;
    let mut merged = flatten(&device[0].table, tables.iter().copied());
    // An inherited `mabi` or `xpulp_march` may not suit a new `march`.
    let last_with = |key: &str| tables.iter().rposition(|table| table.get(key).is_some());
    for key in ["mabi", "xpulp_march"] {
        if last_with(key) < last_with("march") {
            merged.entries.retain(|entry| entry.key != key);
        }
    }
    Ok(merged)
}

/// The device, and each device that it extends, has these tables in this order: the built-in table, the built-in
/// platform's changes to that table, the project's table, and the project's changes for this platform.
fn tables_in_order<'a>(device: &'a [Layer], platform: &'a [Layer]) -> Result<Vec<&'a Table>> {
    let mut tables = Vec::new();
    for same_name in device.chunk_by(|a, b| a.name == b.name) {
        let name = &same_name[0].name;
        for built_in in [true, false] {
            let has_this_origin = |layer: &&Layer| layer.built_in == built_in;
            tables.extend(same_name.iter().filter(has_this_origin).map(|layer| &layer.table));
            for layer in platform.iter().filter(has_this_origin) {
                let changes = layer.table.entries_of("devices")?;
                if let Some(entry) = changes.iter().find(|entry| entry.key == *name) {
                    tables.push(entry.node.map()?);
                }
            }
        }
    }
    Ok(tables)
}
