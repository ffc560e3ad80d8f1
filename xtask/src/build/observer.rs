//! Builds the observer, which is a plugin for QEMU, with the host's compiler.

use std::sync::Arc;

use super::compile::Flags;
use super::family::LinkOutput;
use super::{BuildSettings, Program, Target, link};
use crate::base::{Result, parallel};
use crate::config::{Device, PlatformConfig};

const SOURCES: [&str; 6] = [
    "observer/footprints.c",
    "observer/plugin.c",
    "observer/blocks.c",
    "observer/steps.c",
    "observer/accesses32.c",
    "observer/accesses64.c",
];

/// The plugin is the same for every `device`.
pub fn build_observer(settings: &BuildSettings, host: &PlatformConfig, device: &Device) -> Result<Arc<Program>> {
    let target = Target::for_host(settings, host, device, "QEMU's plugin")?;
    let family = target.toolchain.family;
    let flags = Flags {
        include: ["include", "core", "sanitize"].map(|folder| settings.unpacked.join(folder)).into(),
        rest: family.conventions().plugin_flags.iter().map(|&flag| flag.to_owned()).collect(),
    };
    let compile = |source: &str| target.compile(&settings.unpacked.join(source), &flags, None);
    let objects: Result<Vec<_>, _> = parallel::map(SOURCES, compile).into_iter().collect();
    let link_flags = family.link_flags(LinkOutput::Plugin);
    let plugin = objects.and_then(|objects| link::link(&target, &Vec::from_iter(&objects), &link_flags));
    plugin.map_err(|failure| failure.diagnostic())
}
