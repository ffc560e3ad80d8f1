//! Reads the settings of a platform, which is what runs the cases.

use super::chip::{Cluster, Counter, Memory, Start, read_cluster, read_counters, read_memory, read_start};
use super::device::{Device, Feature, ModelName};
use super::layers::{Layer, are_in_one_file, flatten, is_built_in};
use super::tools::Tool;
use super::vector_lengths::usual_vlens;
use super::{Board, Launch, LogRule, RtlModel, Sdk, Testbench};
use crate::arch::Arch;
use crate::base::{Diagnostic, Key, Node, Result, Table};

/// The keys of every kind of platform.
const COMMON_KEYS: &[&str] =
    &["extends", "kind", "start", "boot_seconds", "counters", "repeats", "errors", "lacks", "devices"];
/// The keys of the platforms whose memory we lay out.
const MEMORY_KEYS: &[&str] = &["ram", "pmp", "cluster", "icache"];
/// What a platform may name in `lacks`.
const LACKABLE: &[(&str, Feature)] = &[("rv32", Feature::Rv32), ("rv64", Feature::Rv64), ("vector", Feature::Vector)];
const AMPLE_RAM_BYTES: u32 = 1 << 20;
const LEAST_MAILBOX_BYTES: u32 = 512;
const MOST_MAILBOX_BYTES: u32 = 256 << 10;

/// The value of a platform's key `kind`.
#[derive(Clone, Copy)]
enum KindName {
    Host,
    Simulator,
    Verilator,
    Board,
    Sdk,
}

impl KindName {
    const NAMED: &[(&str, Self)] = &[
        ("host", Self::Host),
        ("simulator", Self::Simulator),
        ("verilator", Self::Verilator),
        ("board", Self::Board),
        ("sdk", Self::Sdk),
    ];

    /// All the keys that a platform of this kind may have.
    fn keys(self) -> Vec<&'static str> {
        match self {
            Self::Host => [COMMON_KEYS, &["ram"]].concat(),
            Self::Simulator => [COMMON_KEYS, MEMORY_KEYS, Launch::KEYS].concat(),
            Self::Verilator => [COMMON_KEYS, Testbench::KEYS].concat(),
            Self::Board => [COMMON_KEYS, MEMORY_KEYS, Board::OWN_KEYS, Board::SHARED_KEYS].concat(),
            Self::Sdk => [COMMON_KEYS, Sdk::KEYS].concat(),
        }
    }
}

/// How a platform runs a program. Only the stages `config` and `platform` look at this.
#[derive(Debug, Clone)]
pub enum PlatformKind {
    /// The program is a process of this machine.
    Host,
    /// A simulator with semihosting.
    Simulator(Launch),
    /// RTL cores in our own test bench.
    Verilator(Testbench),
    /// Chips behind gdb servers.
    Boards(Vec<Board>),
    /// An application that the PULP SDK builds and runs.
    Sdk(Sdk),
}

/// The settings of one platform, with all its layers merged.
#[derive(Debug, Clone)]
pub struct PlatformConfig {
    pub name: String,
    pub kind: PlatformKind,
    /// The memory of a program. With an SDK, this is the budget of one application's jobs and buffers.
    pub ram: Memory,
    pub cluster: Option<Cluster>,
    /// The register that turns the instruction cache on and off, without emptying it.
    pub icache: Option<u32>,
    /// The same implementation behind a gdb stub, for the tests that need one.
    pub gdb_platform: Option<String>,
    pub start: Start,
    /// Whether the core has physical memory protection, to make wild writes trap.
    pub pmp: bool,
    /// The time that a fresh start takes, which decides how work is grouped.
    pub boot_seconds: f64,
    /// Each counter's CSR.
    pub counters: Vec<(Counter, u32)>,
    /// The most calls that may follow the judged one, to warm the caches.
    pub repeats: u32,
    pub errors: Vec<LogRule>,
    /// A device that has one of these features is skipped.
    pub(super) lacks: Vec<Feature>,
    pub(super) layers: Vec<Layer>,
}

impl PlatformConfig {
    pub(super) fn read(name: &str, layers: Vec<Layer>) -> Result<Self> {
        let table = flatten(&layers[0].table, layers[1..].iter().map(|layer| &layer.table));
        let kind = read_kind(&table, &layers)?;
        let ram = read_ram(&table, &kind)?;
        Ok(Self {
            name: name.to_owned(),
            kind,
            ram,
            cluster: table.optional("cluster", read_cluster)?,
            icache: table.optional("icache", Node::integer)?,
            gdb_platform: read_gdb_platform(&table)?,
            start: table.or_default("start", read_start)?,
            pmp: table.or_default("pmp", Node::boolean)?,
            boot_seconds: table.or_default("boot_seconds", Node::seconds)?,
            counters: table.or_default("counters", read_counters)?,
            repeats: table.or_default("repeats", |node| node.integer_in(0..=100))?,
            errors: table.or_default("errors", |node| node.each(LogRule::read))?,
            lacks: table.or_default("lacks", |list| list.each(|node| node.choice("feature", LACKABLE)))?,
            layers,
        })
    }

    /// A key that is equal for two platforms that run and count alike, wherever their programs and boards are.
    pub fn identity(&self) -> Key {
        let arguments = match &self.kind {
            PlatformKind::Simulator(launch) => launch.args(launch.tool.name()),
            PlatformKind::Sdk(sdk) => &sdk.make_args,
            PlatformKind::Host | PlatformKind::Verilator(_) | PlatformKind::Boards(_) => &[],
        };
        let chip = format!("{:?}", (self.ram, self.cluster, self.icache, &self.start, &self.counters));
        let identity = Key::of((arguments, chip, self.pmp, self.repeats));
        self.testbench().map_or(identity, |testbench| Key::of((identity, testbench.identity())))
    }

    /// The real cluster that `device` runs on, if it does.
    pub fn cluster_of(&self, device: &Device) -> Option<Cluster> {
        let needs_cluster = device.cores > 1 || device.l1_bytes > 0;
        if needs_cluster { self.cluster } else { None }
    }

    /// Gives the device its vector lengths, and cuts its L1 down to what is there: what the stacks leave of a real L1,
    /// or else a quarter of RAM.
    pub(super) fn fit(&self, mut device: Device) -> Result<Device> {
        self.check_model(&mut device)?;
        if self.is_host() {
            device.vlens.clear();
        } else if device.vlens.is_empty() && self.sets_vlen() {
            device.vlens = usual_vlens(&device.isa);
        }
        let cluster = self.cluster_of(&device).filter(|_| self.cannot_run(&device).is_none());
        let room = match (cluster, &self.kind) {
            (Some(cluster), _) => self.l1_beside_stacks(&device, cluster)?,
            (None, PlatformKind::Sdk(_)) => u32::MAX,
            (None, _) => self.share_of_ram(4),
        };
        device.l1_bytes = device.l1_bytes.min(room);
        Ok(device)
    }

    /// A device's `model` must be one of the test bench's. It means nothing on a platform without a test bench.
    fn check_model(&self, device: &mut Device) -> Result<()> {
        match (self.testbench(), &device.model) {
            (Some(testbench), Some(ModelName { name, at })) if testbench.model(name).is_none() => {
                let names = testbench.models.iter().map(|model| model.name.as_str());
                return Err(at.error(format!("{} has no model `{name}`", self.name)).suggest(name, names));
            }
            (Some(_), _) => {}
            (None, _) => device.model = None,
        }
        Ok(())
    }

    fn l1_beside_stacks(&self, device: &Device, cluster: Cluster) -> Result<u32> {
        let needed = device.all_stacks_bytes() + Device::TEAM_STATE_BYTES;
        let there = cluster.l1.bytes;
        if needed < there {
            return Ok(there - needed);
        }
        let message = format!("the stacks of {} need {needed} bytes of L1, and there are {there}", device.name);
        let table = format!("[platforms.{}.devices.{}]", self.name, device.name);
        Err(Diagnostic::new(message).hint(format!("lower `stack_bytes` or `team_stack_bytes` in {table}")))
    }

    /// The size of one of `shares` equal parts of RAM, rounded down to a multiple of 16.
    fn share_of_ram(&self, shares: u32) -> u32 {
        self.ram.bytes / shares / 16 * 16
    }

    /// Whether RAM has room for larger stacks, or for the code of many testsets.
    pub(super) fn has_ample_ram(&self) -> bool {
        self.ram.bytes >= AMPLE_RAM_BYTES
    }

    /// The size of each of the two buffers that a debugger serves.
    pub fn mailbox_bytes(&self) -> Option<u32> {
        match self.kind {
            PlatformKind::Boards(_) => Some(self.share_of_ram(16).clamp(LEAST_MAILBOX_BYTES, MOST_MAILBOX_BYTES)),
            _ => None,
        }
    }

    pub fn csr(&self, counter: Counter) -> Option<u32> {
        self.counters.iter().find(|(known, _)| *known == counter).map(|(_, csr)| *csr)
    }

    pub fn is_host(&self) -> bool {
        matches!(self.kind, PlatformKind::Host)
    }

    /// The tool that builds for `device` on this platform.
    pub fn compiler(&self, device: &Device) -> Tool {
        match self.kind {
            PlatformKind::Host if device.passes_half_floats => Tool::host_clang(),
            PlatformKind::Host => Tool::host_compiler(),
            PlatformKind::Sdk(_) => Sdk::make(),
            _ => device.cross_compiler(),
        }
    }

    /// All the tools that a build for `device` needs. clang takes its linker and its libraries from a GCC.
    pub fn build_tools(&self, device: &Device) -> Vec<Tool> {
        let compiler = self.compiler(device);
        let of_gcc = if self.is_host() { Tool::host_compiler() } else { Tool::cross_compiler() };
        if compiler.is_clang() { vec![compiler, of_gcc] } else { vec![compiler] }
    }

    pub fn launch(&self) -> Option<&Launch> {
        if let PlatformKind::Simulator(launch) = &self.kind { Some(launch) } else { None }
    }

    pub fn sdk(&self) -> Option<&Sdk> {
        if let PlatformKind::Sdk(sdk) = &self.kind { Some(sdk) } else { None }
    }

    pub fn testbench(&self) -> Option<&Testbench> {
        if let PlatformKind::Verilator(testbench) = &self.kind { Some(testbench) } else { None }
    }

    /// The RTL core that `device` runs on, if it does.
    pub fn rtl_model(&self, device: &Device) -> Option<&RtlModel> {
        self.testbench()?.model(&device.model.as_ref()?.name)
    }

    /// The programs that the platform starts for code of this architecture.
    pub fn tools(&self, arch: &Arch) -> Vec<Tool> {
        let as_named = match &self.kind {
            PlatformKind::Simulator(launch) => vec![launch.tool.clone()],
            PlatformKind::Verilator(_) => Testbench::tools(),
            PlatformKind::Boards(boards) => boards.iter().filter_map(|board| board.server_tool.clone()).collect(),
            PlatformKind::Host | PlatformKind::Sdk(_) => Vec::new(),
        };
        as_named.iter().map(|tool| tool.for_arch(arch)).collect()
    }
}

fn read_kind(table: &Table, layers: &[Layer]) -> Result<PlatformKind> {
    let written = table.require("kind").map_err(|error| error.hint("start from another with `extends = \"qemu\"`"))?;
    let name = written.choice("kind of platform", KindName::NAMED)?;
    table.only(&name.keys())?;
    Ok(match name {
        KindName::Host => PlatformKind::Host,
        KindName::Simulator => PlatformKind::Simulator(Launch::read(table)?),
        KindName::Verilator => PlatformKind::Verilator(Testbench::read(table, layers)?),
        KindName::Board => PlatformKind::Boards(Board::read_all(table)?),
        KindName::Sdk => PlatformKind::Sdk(Sdk::read(table)?),
    })
}

fn read_ram(table: &Table, kind: &PlatformKind) -> Result<Memory> {
    if let PlatformKind::Sdk(_) = kind {
        let bytes = table.require("budget_bytes")?.integer_in(1024..=1 << 28)?;
        return Ok(Memory { start: 0, bytes });
    }
    let ram = table.require("ram").map_err(|error| error.hint("add `ram = { start = …, bytes = … }`"))?;
    let memory = read_memory(ram)?;
    if matches!(kind, PlatformKind::Verilator(_)) && memory.start + memory.bytes > Testbench::OWN_PAGE {
        return Err(ram.at.error(format!("the test bench needs the addresses from {:#x} on", Testbench::OWN_PAGE)));
    }
    Ok(memory)
}

/// A built-in `gdb_platform` is the twin of the simulator that is named beside it, and not of a simulator that the
/// user has given other `args`.
fn read_gdb_platform(table: &Table) -> Result<Option<String>> {
    let Some(twin) = table.get("gdb_platform") else { return Ok(None) };
    let has_other_args = table.get("args").is_some_and(|args| !are_in_one_file(args, twin));
    if is_built_in(twin) && has_other_args {
        return Ok(None);
    }
    Ok(Some(twin.string()?))
}
