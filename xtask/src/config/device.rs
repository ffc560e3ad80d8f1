//! Reads the settings of a device, which is a kind of core as one platform has it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::layers::{Layer, flatten, is_built_in};
use super::tools::Tool;
use super::vector_lengths::read_vlens;
use crate::arch::{self, Arch, Core, Isa, TypeWidths};
use crate::base::{Key, Location, Node, Result, Table, text};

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
    Rv32,
    Rv64,
    Vector,
}

impl Feature {
    pub const NAMED: &[(&str, Self)] = &[
        ("fpu", Self::Fpu),
        ("atomics", Self::Atomics),
        ("cluster", Self::Cluster),
        ("l1", Self::L1),
        ("cycles", Self::Cycles),
        ("gdb", Self::Gdb),
        ("rv32", Self::Rv32),
        ("rv64", Self::Rv64),
        ("vector", Self::Vector),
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
    pub isa: Arc<Isa>,
    /// Whether the project wrote `march`, and so vouches for a chip of which nothing else is known.
    pub is_march_chosen: bool,
    /// The lengths of the vector registers, in bits, at each of which every case runs. There are none without vectors,
    /// and none where the platform has a length of its own that the settings do not give.
    pub vlens: Vec<u32>,
    /// Whether the code that is built passes 16-bit floats. Only the device of a single test has this set.
    pub passes_half_floats: bool,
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
    /// The RTL core that runs the device's code, on a platform that has such cores.
    pub model: Option<ModelName>,
}

/// The value of a device's key `model`.
#[derive(Debug, Clone)]
pub struct ModelName {
    pub name: String,
    pub at: Location,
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
        "vlen",
        "flags",
        "cores",
        "l1_bytes",
        "stack_bytes",
        "team_stack_bytes",
        "model",
    ];

    /// Reads a device from its own layers and from those of the platform.
    pub(super) fn read(name: &str, device: &[Layer], platform: &[Layer]) -> Result<Self> {
        let table = merged_table(device, platform)?;
        table.only(Self::KEYS)?;
        let march = table.require("march")?;
        let Some(isa) = Isa::parse(march.text()?) else {
            let supported = text::join(arch::SUPPORTED.map(|arch| arch.name), " and ");
            let error = march.at.error(format!("only {supported} devices are supported"));
            let needs_lower_case = Isa::parse(&march.text()?.to_lowercase()).is_some();
            return Err(if needs_lower_case { error.hint("compilers take only lower case") } else { error });
        };
        let mut device = Self {
            name: name.to_owned(),
            compiler: table.optional("compiler", |node| Tool::read("compiler", node))?,
            arch: isa.arch,
            is_march_chosen: !is_built_in(march),
            vlens: table.or_default("vlen", |node| read_vlens(node, &isa))?,
            isa: Arc::new(isa),
            passes_half_floats: false,
            xpulp_march: table.optional("xpulp_march", Node::string)?,
            mabi: table.or_default("mabi", Node::string)?,
            is_abi_chosen: table.get("mabi").is_some_and(|node| !is_built_in(node)),
            flags: table.or_default("flags", Node::strings)?,
            cores: table.optional("cores", |node| node.integer_in(CORES))?.unwrap_or(1),
            l1_bytes: read_size(&table, "l1_bytes", L1_BYTES)?.unwrap_or(0),
            stack_bytes: read_size(&table, "stack_bytes", STACK_BYTES)?.unwrap_or(DEFAULT_STACK_BYTES),
            team_stack_bytes: read_size(&table, "team_stack_bytes", STACK_BYTES)?.unwrap_or(DEFAULT_TEAM_STACK_BYTES),
            model: table.optional("model", |node| Ok(ModelName { name: node.string()?, at: node.at.clone() }))?,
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
        let scalar = Key::of((compiler, &self.isa.march, &self.xpulp_march, &self.mabi, &self.flags, memory));
        let scalar = self.model.as_ref().map_or(scalar, |model| Key::of((scalar, &model.name)));
        if self.vlens.is_empty() { scalar } else { Key::of((scalar, &self.vlens)) }
    }

    /// The same device, for code that passes 16-bit floats.
    pub fn passing_half_floats(&self) -> Self {
        Self { passes_half_floats: true, ..self.clone() }
    }

    /// The compiler that the user names, or else the one that the instruction set and the types need.
    pub fn cross_compiler(&self) -> Tool {
        match &self.compiler {
            Some(named) => named.clone().with_usual_packages(),
            None if self.isa.needs_clang() || self.passes_half_floats => Tool::clang(),
            None => Tool::cross_compiler(),
        }
    }

    /// GCC makes each of the types `int_fastN_t` an `int`, and clang makes them as narrow as they can be.
    pub fn type_widths(&self) -> TypeWidths {
        let of_gcc = self.arch.type_widths;
        if self.cross_compiler().is_clang() { TypeWidths { fast_integer: 1, ..of_gcc } } else { of_gcc }
    }

    /// The core on which the device's code runs, unless a case chooses another `vlen`.
    pub fn usual_core(&self) -> Core {
        Core {
            isa: self.isa.clone(),
            vlen: super::vector_lengths::most_portable(&self.vlens),
            model: self.model.as_ref().map(|model| model.name.clone()),
        }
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
        self.isa.has(letter.encode_utf8(&mut [0; 4]))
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
    // An inherited `mabi`, `xpulp_march` or `vlen` may not suit a new `march`.
    let last_with = |key: &str| tables.iter().rposition(|table| table.get(key).is_some());
    for key in ["mabi", "xpulp_march", "vlen"] {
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
