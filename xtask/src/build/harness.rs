//! The parts of harness-c that a platform needs, their settings, and the memory layout.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::Target;
use super::compile::{Flags, Object};
use crate::base::{Finding, assets, text};
use crate::config::{Counter, Device, PlatformKind, Sources};

impl Target<'_> {
    /// Folders and files of harness-c. The first holds arch.h.
    fn harness_parts(&self) -> Vec<&'static str> {
        let team = self.platform.cluster_of(self.device).map_or("team/cooperative.c", |_| "team/cluster.c");
        match self.platform.kind {
            PlatformKind::Host => vec!["arch/host", "core", team, "ports/files.c"],
            PlatformKind::Simulator(_) => vec!["arch/riscv", "arch/bare", "core", team, "ports/semihosting.c"],
            PlatformKind::Boards(_) => vec!["arch/riscv", "arch/bare", "core", team, "ports/mailbox.c"],
            PlatformKind::Sdk(_) => vec!["arch/riscv", "arch/pmsis", "core", "team/pmsis.c", "ports/console.c"],
        }
    }

    pub(super) fn harness(&self) -> Result<Vec<Arc<Object>>, Arc<Finding>> {
        let parts: Vec<&str> = self.harness_parts().into_iter().chain(self.instrument.harness_parts()).collect();
        let sources: Vec<&Path> = (assets::files_under(&assets::HARNESS).into_iter().map(|file| file.path()))
            .filter(|path| {
                path.extension().is_some_and(|kind| kind != "h") && parts.iter().any(|part| path.starts_with(part))
            })
            .collect();
        // The harness must not call memcpy or memset, which may be under test.
        let fixed = ["-O2", "-std=gnu11", "-fno-strict-aliasing", "-fno-tree-loop-distribute-patterns"];
        let defines =
            self.harness_defines().into_iter().chain(self.sanitizer_defines()).map(|define| format!("-DXC_{define}"));
        let unpacked = &self.settings.unpacked;
        let flags = Flags {
            include: ["include", "core", parts[0], "arch/pmsis"].map(|folder| unpacked.join(folder)).into(),
            rest: self.toolchain.adapt(&fixed.map(String::from)).into_iter().chain(defines).collect(),
        };
        let compile = |source: &Path| self.settings.compiler.compile(&self.toolchain, &unpacked.join(source), &flags);
        sources.into_par_iter().with_max_len(1).map(compile).collect()
    }

    fn harness_defines(&self) -> Vec<String> {
        let (platform, device) = (self.platform, self.device);
        if platform.is_host() {
            return vec![format!("RAM_BYTES={}", platform.ram.bytes)];
        }
        let csr = |&(name, counter): &(&str, Counter)| {
            format!("CSR_{}={}", name.to_uppercase(), platform.csr(counter).unwrap_or(0))
        };
        let numbers = [
            ("PMP", platform.pmp.into()),
            ("CORES", device.cores),
            ("L1_BYTES", device.l1_bytes),
            ("STACK_BYTES", device.stack_bytes),
            ("TEAM_STACK_BYTES", device.team_stack_bytes),
            ("CLUSTER", platform.cluster_of(device).map_or(0, |cluster| cluster.peripherals)),
            ("ICACHE", platform.cluster_of(device).map_or(platform.icache, |cluster| cluster.icache).unwrap_or(0)),
            ("MAILBOX_BYTES", platform.mailbox_bytes().unwrap_or(0)),
        ];
        let list = |name: &str, each: &str, pairs: &[[u32; 2]]| {
            format!(
                "{name}={}",
                text::join(pairs.iter().map(|[to, value]| format!("{each}({to:#x}, {value:#x})")), " ")
            )
        };
        let lists =
            [list("START_STORES", "STORE", &platform.start.stores), list("START_CSRS", "WRITE", &platform.start.csrs)];
        Counter::NAMED
            .iter()
            .map(csr)
            .chain(numbers.map(|(name, value)| format!("{name}={value}")))
            .chain(lists)
            .collect()
    }

    /// What follows the objects on the linker's command line.
    pub(super) fn link_flags(&self, own: &Sources) -> Vec<String> {
        let (platform, device) = (self.platform, self.device);
        let mut flags = self.toolchain.adapt(self.settings.library.flags.iter().chain(&own.flags));
        flags.extend(self.instrument.link_flags());
        let mut add = |words: &[&str]| flags.extend(words.iter().map(|&word| word.to_owned()));
        let script = |name: &str| self.settings.unpacked.join("linker").join(name).to_string_lossy().into_owned();
        add(&["-Wl,--wrap=exit,--wrap=_exit,--wrap=abort"]);
        match platform.kind {
            PlatformKind::Host => add(&["-Wl,--gc-sections", "-lm", "-no-pie", "-Wl,-z,now"]),
            PlatformKind::Sdk(_) => {
                add(&["-r", "-nostdlib", "-Wl,-d,--no-gc-sections", "-T", &script("application.ld")])
            }
            _ => {
                let symbols = [
                    ("ram_start", platform.ram.start),
                    ("ram_bytes", platform.ram.bytes.saturating_sub(self.shadow_bytes())),
                    ("page_bytes", if platform.pmp { 4096 } else { 16 }),
                    ("cluster_l1", platform.cluster_of(device).map_or(0, |cluster| cluster.l1.start)),
                    ("l1_bytes", device.l1_bytes),
                    ("stack_bytes", device.stack_bytes + Device::RED_ZONE),
                    ("team_stacks_bytes", device.all_stacks_bytes() - device.stack_bytes - Device::RED_ZONE),
                ];
                symbols.iter().for_each(|(name, value)| add(&[&format!("-Wl,--defsym=xc_{name}={value:#x}")]));
                add(&["-Wl,--gc-sections,--nmagic", "-lm", "-nostartfiles", "-T", &script("riscv.ld")]);
            }
        }
        flags
    }
}
