//! A kind of core, as one platform has it.

use super::layers::{Layer, flatten};
use super::tools::Tool;
use crate::arch::{self, Arch};
use crate::base::{Key, Node, Result, Table, text};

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

#[derive(Debug, Clone)]
pub struct Device {
    pub name: String,
    /// Where the user names one.
    pub compiler: Option<Tool>,
    pub arch: &'static Arch,
    pub march: String,
    /// Says that the core has Xpulp. It replaces `march` where the compiler that the user names knows it.
    pub xpulp_march: Option<String>,
    pub mabi: String,
    /// Whether the project wrote `mabi`. Otherwise a compiler without its libraries may use a softer one.
    pub is_abi_chosen: bool,
    pub flags: Vec<String>,
    pub cores: u32,
    pub l1_bytes: u32,
    pub stack_bytes: u32,
    pub team_stack_bytes: u32,
}

impl Device {
    /// Below each stack. The harness has the same number.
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

    /// For the device and each that it extends: the built-in table, the built-in platform's changes to it,
    /// the project's table, and the project's changes for this platform.
    pub(super) fn read(name: &str, device: &[Layer], platform: &[Layer]) -> Result<Self> {
        let mut tables: Vec<&Table> = Vec::new();
        for same_name in device.chunk_by(|a, b| a.name == b.name) {
            for built_in in [true, false] {
                tables.extend(same_name.iter().filter(|layer| layer.built_in == built_in).map(|layer| &layer.table));
                for layer in platform.iter().filter(|layer| layer.built_in == built_in) {
                    let changes =
                        layer.table.entries_of("devices")?.iter().find(|entry| entry.key == same_name[0].name);
                    tables.extend(changes.map(|entry| entry.node.map()).transpose()?);
                }
            }
        }
        let mut table = flatten(&device[0].table, tables.iter().copied());
        // What is inherited may not suit a new `march`.
        let last_with = |key: &str| tables.iter().rposition(|table| table.get(key).is_some());
        for key in ["mabi", "xpulp_march"].into_iter().filter(|key| last_with(key) < last_with("march")) {
            table.entries.retain(|entry| entry.key != key);
        }
        table.only(Self::KEYS)?;
        let march = table.require("march")?;
        let Some(arch) = Arch::of_march(march.text()?) else {
            let supported = text::join(arch::SUPPORTED.map(|arch| arch.name), " and ");
            return Err(march.at.error(format!("only {supported} devices are supported")));
        };
        let bytes = |key: &str, range, default: u32| -> Result<u32> {
            Ok(table.optional(key, |node| node.integer_in(range))?.unwrap_or(default) / 16 * 16)
        };
        let mut device = Self {
            name: name.to_owned(),
            compiler: table.optional("compiler", |node| Tool::read("compiler", node))?,
            arch,
            march: march.string()?,
            xpulp_march: table.optional("xpulp_march", Node::string)?,
            mabi: table.or_default("mabi", Node::string)?,
            is_abi_chosen: table.get("mabi").is_some_and(|node| !node.at.file.name.starts_with("built-in")),
            flags: table.or_default("flags", Node::strings)?,
            cores: table.optional("cores", |node| node.integer_in(1..=16))?.unwrap_or(1),
            l1_bytes: bytes("l1_bytes", 0..=16 << 20, 0)?,
            stack_bytes: bytes("stack_bytes", 256..=4 << 20, 16384)?,
            team_stack_bytes: bytes("team_stack_bytes", 256..=4 << 20, 4096)?,
        };
        if device.mabi.is_empty() {
            device.mabi = device.natural_abi().to_owned();
        }
        Ok(device)
    }

    /// Equal for two devices that build and run alike, wherever their compilers are installed.
    pub fn identity(&self) -> Key {
        let compiler = self.compiler.as_ref().map(|tool| tool.name().file_name());
        let memory = [self.cores, self.l1_bytes, self.stack_bytes, self.team_stack_bytes];
        Key::of((compiler, &self.march, &self.xpulp_march, &self.mabi, &self.flags, memory))
    }

    /// With their red zones.
    pub fn all_stacks_bytes(&self) -> u32 {
        self.stack_bytes + Self::RED_ZONE + (self.cores - 1) * (self.team_stack_bytes + Self::RED_ZONE)
    }

    fn natural_abi(&self) -> &'static str {
        match () {
            () if self.has_extension('d') => "ilp32d",
            () if self.has_extension('f') => "ilp32f",
            () if self.has_extension('e') => "ilp32e",
            () => "ilp32",
        }
    }

    /// Whether `march` names a single-letter extension.
    pub fn has_extension(&self, letter: char) -> bool {
        let letters = self.march[self.arch.name.len()..].split(['_', 'x', 'z']).next().unwrap_or("");
        letters.contains(letter) || (letters.contains('g') && "imafd".contains(letter))
    }
}
