//! Says what a platform can do, and how its programs are built.
//!
//! The stages outside `config` and `platform` ask these questions, and never what kind of platform they have. A new
//! kind of platform then needs its answers here, and no change to those stages.

use super::tools::Tool;
use super::{
    Board, BuildVariant, Counter, Device, Feature, Harness, Launch, LinkStyle, PlatformConfig, PlatformKind, Testbench,
    ToolchainSource,
};
use crate::arch::{Arch, RV32, RV64};

/// A boot that takes this long is worth sharing between testsets.
const SLOW_BOOT_SECONDS: f64 = 0.2;
/// A flag that only QEMU has, and that a harness on QEMU needs.
const QEMU_FLAG: &str = "-semihosting-config";
/// Buffers that take no more than one part in this many of RAM leave enough for any heap.
const SPARE_RAM_FACTOR: usize = 8;
/// This is room for more than 200 detours.
const DETOUR_BYTES: u32 = 8192;

impl PlatformConfig {
    /// Whether `device` has, on this platform, what a testset asks for with `requires`.
    pub fn has(&self, device: &Device, feature: Feature) -> bool {
        match feature {
            Feature::Fpu => device.has_extension('f'),
            Feature::Atomics => device.has_extension('a'),
            Feature::Cluster => device.cores > 1,
            Feature::L1 => device.l1_bytes > 0,
            Feature::Cycles => self.counts_cycles(),
            Feature::Gdb => self.gdb_platform.is_some() || matches!(self.kind, PlatformKind::Boards(_)),
            Feature::Rv32 => *device.arch == RV32,
            Feature::Rv64 => *device.arch == RV64,
            Feature::Vector => device.isa.has_vectors(),
        }
    }

    pub fn counts_cycles(&self) -> bool {
        self.csr(Counter::Cycles).is_some()
    }

    /// How many programs can run at once, where that is limited.
    pub fn most_sessions(&self) -> Option<usize> {
        match &self.kind {
            PlatformKind::Boards(boards) if !boards.iter().any(Board::is_virtual) => Some(boards.len()),
            _ => None,
        }
    }

    /// Whether a session occupies something that other sessions may be waiting for, so that an idle session must rest.
    pub fn sessions_hold_a_board(&self) -> bool {
        matches!(self.kind, PlatformKind::Boards(_))
    }

    /// Whether a boot takes so little time beside a case that even a little work is worth another boot.
    pub fn boots_cheaply(&self) -> bool {
        self.most_sessions().is_some() || self.testbench().is_some()
    }

    /// Whether every batch of jobs costs a build, so that batches should be as large as they can be.
    pub fn builds_each_batch(&self) -> bool {
        matches!(self.kind, PlatformKind::Sdk(_))
    }

    /// Whether a boot is slow enough, and memory large enough, to put many testsets in one program.
    pub fn shares_boots(&self) -> bool {
        self.launch().is_some() && self.boot_seconds >= SLOW_BOOT_SECONDS && self.has_ample_ram()
    }

    /// Whether a case takes many times as long as on QEMU, so that runs which the user has not listed should be few.
    pub fn is_slow(&self) -> bool {
        let is_rtl = self.testbench().is_some();
        self.boot_seconds >= SLOW_BOOT_SECONDS || is_rtl || self.sessions_hold_a_board() || self.builds_each_batch()
    }

    /// Whether the platform can run an instruction test with no debugger, through a routine that loads the state.
    pub fn runs_state_routine(&self) -> bool {
        matches!(self.kind, PlatformKind::Simulator(_) | PlatformKind::Verilator(_))
    }

    /// Whether the platform sees each cycle of its core, and so gives profiles and waveforms with no plugin.
    pub fn sees_each_cycle(&self) -> bool {
        self.testbench().is_some()
    }

    /// The launch of a simulator that can talk to gdb through a pipe, which only QEMU can.
    pub fn launch_for_gdb(&self) -> Option<&Launch> {
        self.launch().filter(|launch| launch.tool.name().to_string_lossy().contains("qemu-system"))
    }

    /// The launch of a simulator that may load the observer, which only QEMU can. A wrapper is known by QEMU's flags.
    pub fn launch_for_observer(&self) -> Option<&Launch> {
        let has_qemus_flags = |launch: &&Launch| launch.args(launch.tool.name()).iter().any(|arg| arg == QEMU_FLAG);
        self.launch_for_gdb().or(self.launch().filter(has_qemus_flags))
    }

    /// Whether RAM has room for `bytes` of buffers many times over.
    pub fn has_ram_to_spare_for(&self, bytes: usize) -> bool {
        bytes <= self.ram.bytes as usize / SPARE_RAM_FACTOR
    }

    /// The platform's simulator, with the arguments that make it print its version.
    pub fn simulator_and_version_args(&self) -> Option<(Tool, Vec<String>)> {
        match &self.kind {
            PlatformKind::Simulator(launch) => Some((launch.tool.clone(), launch.version_args.clone())),
            PlatformKind::Verilator(_) => Some((Testbench::verilator(), vec!["--version".to_owned()])),
            PlatformKind::Host | PlatformKind::Boards(_) | PlatformKind::Sdk(_) => None,
        }
    }

    /// The built-in platform that a stand-alone reproducer of a failure on this platform runs on.
    pub fn reproducer_platform(&self) -> &'static str {
        if self.is_host() { "host" } else { "qemu" }
    }

    /// The architecture that code for `device` is compiled for. It is absent where the code runs on this machine.
    pub fn cross_arch(&self, device: &Device) -> Option<&'static Arch> {
        if self.is_host() { None } else { Some(device.arch) }
    }

    /// The compiler whose system headers the code for `device` sees. An SDK hides its own compiler behind `make`.
    pub fn header_compiler(&self, device: &Device) -> Tool {
        match self.kind {
            PlatformKind::Sdk(_) => Tool::cross_compiler(),
            _ => self.compiler(device),
        }
    }

    pub fn build_variant(&self, device: &Device) -> BuildVariant {
        let usual = Device { passes_half_floats: false, ..device.clone() };
        if !device.passes_half_floats || self.compiler(device) == self.compiler(&usual) {
            return BuildVariant::Usual;
        }
        BuildVariant::HalfFloats { rounds_each_operation: device.isa.computes_in_half_floats() }
    }

    pub fn toolchain_source(&self) -> ToolchainSource<'_> {
        match &self.kind {
            PlatformKind::Host => ToolchainSource::Native,
            PlatformKind::Simulator(_) | PlatformKind::Verilator(_) | PlatformKind::Boards(_) => ToolchainSource::Cross,
            PlatformKind::Sdk(sdk) => ToolchainSource::MakeRules(sdk),
        }
    }

    pub fn link_style(&self) -> LinkStyle<'_> {
        match &self.kind {
            PlatformKind::Host => LinkStyle::Executable,
            PlatformKind::Simulator(_) | PlatformKind::Verilator(_) | PlatformKind::Boards(_) => LinkStyle::Image,
            PlatformKind::Sdk(sdk) => LinkStyle::ApplicationObject(sdk),
        }
    }

    /// The harness that runs the cases of `device`.
    pub fn harness(&self, device: &Device) -> Harness {
        let team = if self.cluster_of(device).is_some() { "team/cluster.c" } else { "team/cooperative.c" };
        let parts = match self.kind {
            PlatformKind::Host => vec!["core", "words", team, "ports/files.c"],
            PlatformKind::Simulator(_) => vec!["arch/bare", "core", "words", team, "ports/semihosting.c"],
            PlatformKind::Verilator(_) => vec!["arch/bare", "core", team, "ports/testbench.c"],
            PlatformKind::Boards(_) => vec!["arch/bare", "core", "words", team, "ports/mailbox.c"],
            PlatformKind::Sdk(_) => vec!["arch/pmsis", "core", "words", "team/pmsis.c", "ports/console.c"],
        };
        let has_real_pmsis = self.sdk().is_some();
        Harness {
            arch_folder: if self.is_host() { "arch/host" } else { "arch/riscv" },
            parts,
            public_headers: if has_real_pmsis { &["include"] } else { &["include", "pulp"] },
            maps_its_memory: self.is_host(),
            port_buffer_bytes: self.mailbox_bytes().unwrap_or(0),
            is_in_testbench: self.testbench().is_some(),
            detour_bytes: if self.chooses_qemu_cpu() && device.isa.has_vectors() { DETOUR_BYTES } else { 0 },
        }
    }
}
