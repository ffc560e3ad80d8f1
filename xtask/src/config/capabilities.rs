//! What a platform can do.
//!
//! The stages outside `config` and `platform` ask these questions, and never what kind of platform they have. A new
//! kind of platform then needs its answers here, and no change to those stages.

use super::tools::Tool;
use super::{Board, Counter, Device, Feature, Launch, PlatformConfig, PlatformKind};
use crate::arch::Arch;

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

    /// Whether a session occupies something that other sessions may be waiting for, so that an idle one must rest.
    pub fn sessions_hold_a_board(&self) -> bool {
        matches!(self.kind, PlatformKind::Boards(_))
    }

    /// Whether bytes reach the target so slowly that even a little work is worth another boot.
    pub fn has_slow_link(&self) -> bool {
        self.most_sessions().is_some()
    }

    /// Whether every batch of jobs costs a build, so that batches should be as large as they can be.
    pub fn builds_each_batch(&self) -> bool {
        matches!(self.kind, PlatformKind::Sdk(_))
    }

    /// Whether a boot is slow enough, and memory large enough, to put many testsets in one program.
    pub fn shares_boots(&self) -> bool {
        self.launch().is_some() && self.boot_seconds >= 0.2 && self.ram.bytes >= 1 << 20
    }

    /// Whether the platform can run an instruction test with no debugger, through a routine that loads the state.
    pub fn runs_state_routine(&self) -> bool {
        matches!(self.kind, PlatformKind::Simulator(_))
    }

    /// The launch of a simulator that can talk to gdb through a pipe, which only QEMU can.
    pub fn launch_for_gdb(&self) -> Option<&Launch> {
        self.launch().filter(|launch| launch.tool.name().to_string_lossy().contains("qemu-system"))
    }

    /// The platform's simulator, with the arguments that make it print its version.
    pub fn simulator_and_version_args(&self) -> Option<(&Tool, &[String])> {
        self.launch().map(|launch| (&launch.tool, &launch.version_args[..]))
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
}
