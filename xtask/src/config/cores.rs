//! Says which devices a platform can run, and fits the platform's commands to a device's core.

use super::tools::Tool;
use super::vector_lengths::{GREATEST_SIMULATED_VLEN, LEAST_SIMULATED_VLEN, LEAST_VLEN_OF_V};
use super::{Device, Feature, PlatformConfig, PlatformKind};
use crate::arch::Core;

const QEMU_CPU_FLAG: &str = "-cpu";
const MARCH_PLACEHOLDER: &str = "{march}";
const XLEN_PLACEHOLDER: &str = "{xlen}";
const VLEN_PLACEHOLDER: &str = "{vlen}";

/// One of a simulator's or a server's arguments, for this core.
pub fn word_for_core(word: &str, core: &Core) -> String {
    let vlen = core.vlen.unwrap_or(0);
    let word = word.replace(MARCH_PLACEHOLDER, &core.isa.march);
    word.replace(XLEN_PLACEHOLDER, &core.isa.arch.xlen().to_string()).replace(VLEN_PLACEHOLDER, &vlen.to_string())
}

/// Whether [`word_for_core`] would change the word.
pub fn depends_on_core(word: &str) -> bool {
    [MARCH_PLACEHOLDER, XLEN_PLACEHOLDER, VLEN_PLACEHOLDER].iter().any(|placeholder| word.contains(placeholder))
}

/// Whether the arguments of a QEMU leave the choice of its processor to the device.
pub fn leaves_cpu_open(args: &[String]) -> bool {
    args.iter().all(|arg| arg != QEMU_CPU_FLAG)
}

impl PlatformConfig {
    /// The program that brings a core into being, with its arguments. A real chip has none.
    fn core_command(&self) -> Option<(&Tool, &[String])> {
        match &self.kind {
            PlatformKind::Simulator(launch) => Some((&launch.tool, launch.args(launch.tool.name()))),
            PlatformKind::Boards(boards) => Some((boards[0].server_tool.as_ref()?, boards[0].server.as_ref()?)),
            PlatformKind::Host | PlatformKind::Verilator(_) | PlatformKind::Sdk(_) => None,
        }
    }

    fn has_placeholder(&self, placeholder: &str) -> bool {
        self.core_command().is_some_and(|(_, args)| args.iter().any(|arg| arg.contains(placeholder)))
    }

    /// Whether the platform is a QEMU whose `-cpu` follows from each device.
    pub fn chooses_qemu_cpu(&self) -> bool {
        let Some((tool, args)) = self.core_command() else { return false };
        (tool.is_qemu() || self.launch_for_observer().is_some()) && leaves_cpu_open(args)
    }

    /// Whether the platform can give its core any `vlen`.
    pub(super) fn sets_vlen(&self) -> bool {
        self.chooses_qemu_cpu() || self.has_placeholder(VLEN_PLACEHOLDER)
    }

    /// Whether the platform's core takes its width from the device. A wrapper around QEMU has only one width.
    fn sets_xlen(&self) -> bool {
        let is_plain_qemu = self.chooses_qemu_cpu() && self.core_command().is_some_and(|(tool, _)| tool.is_qemu());
        is_plain_qemu || self.has_placeholder(XLEN_PLACEHOLDER) || self.has_placeholder(MARCH_PLACEHOLDER)
    }

    /// Why the platform cannot run the code of `device`, if it cannot.
    pub fn cannot_run(&self, device: &Device) -> Option<String> {
        let Self { name: platform, .. } = self;
        let Device { name, isa, .. } = device;
        if let Some(feature) = self.lacks.iter().find(|&&feature| self.has(device, feature)) {
            let what = match feature {
                Feature::Vector => "RISC-V vectors".to_owned(),
                other => other.name().to_owned(),
            };
            return Some(format!("{platform} cannot run {name} ({}), since it has no {what}", isa.march));
        }
        let table = format!("[platforms.{platform}.devices.{name}]");
        if self.testbench().is_some() {
            return match self.rtl_model(device) {
                None => Some(format!("{platform} has no core for {name}; give `model` in {table}")),
                Some(model) if model.runs(isa) => None,
                Some(model) => Some(format!(
                    "{platform} cannot run {name} ({}), since its model {} is {}; give another `march` or `model` in {table}",
                    isa.march, model.name, model.isa.march
                )),
            };
        }
        let is_unknown_width = self.has(device, Feature::Rv64) && !self.sets_xlen();
        let has_unknown_vectors = isa.has_vectors() && !self.sets_vlen();
        if (is_unknown_width || has_unknown_vectors) && !device.is_march_chosen && !self.is_host() {
            return Some(format!(
                "{platform} is not known to run {name} ({}); if it does, give `march` in {table}",
                isa.march
            ));
        }
        None
    }

    /// Why the platform cannot give a core vector registers of this length, if it cannot.
    pub fn cannot_set_vlen(&self, device: &Device, vlen: u32) -> Option<String> {
        let lengths = LEAST_SIMULATED_VLEN..=GREATEST_SIMULATED_VLEN;
        if self.chooses_qemu_cpu() && !lengths.contains(&vlen) {
            return Some(format!("QEMU runs a vlen from {} to {}, and not {vlen}", lengths.start(), lengths.end()));
        }
        let lacks_subsets = || self.qemu_properties(device.arch).is_some_and(|qemu| !qemu.runs_vector_subsets());
        (vlen < LEAST_VLEN_OF_V && lacks_subsets())
            .then(|| format!("this QEMU runs no vlen below {LEAST_VLEN_OF_V}; QEMU 7.2 runs {vlen}"))
    }
}
