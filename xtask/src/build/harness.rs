//! Compiles the parts of harness-c that a target needs, with the target's settings as macros.

use std::path::Path;
use std::sync::Arc;

use super::compile::Flags;
use super::failure::BuildResult;
use super::object::Object;
use super::{Target, instrument};
use crate::base::{assets, parallel, text};
use crate::config::Counter;

/// This file marks the end of the harness's code.
const LAST_SOURCE: &str = "arch/bare/end.S";

pub fn compile(target: &Target<'_>) -> BuildResult<Vec<Arc<Object>>> {
    let flags = flags(target);
    let compile = |source: &Path| target.compile(&target.settings.unpacked.join(source), &flags, None);
    parallel::map(sources(target), compile).into_iter().collect()
}

/// The files to compile, relative to harness-c.
fn sources(target: &Target<'_>) -> Vec<&'static Path> {
    let mut parts = vec![target.harness.arch_folder];
    parts.extend(&target.harness.parts);
    parts.extend(target.compiler_support());
    parts.extend(target.instrument.harness_parts());
    let mut sources = Vec::new();
    for file in assets::files_under(&assets::HARNESS) {
        let path = file.path();
        let is_source = path.extension().is_some_and(|extension| extension != "h");
        if is_source && parts.iter().any(|part| path.starts_with(part)) {
            sources.push(path);
        }
    }
    sources.sort_by_key(|path| *path == Path::new(LAST_SOURCE));
    sources
}

fn flags(target: &Target<'_>) -> Flags {
    let folders = ["include", "core", target.harness.arch_folder, "arch/pmsis"];
    let include = folders.map(|folder| target.settings.unpacked.join(folder)).into();
    let toolchain = &target.toolchain;
    let mut rest = toolchain.adapt(toolchain.family.conventions().harness_flags.iter().copied());
    let defines = [platform_defines(target), instrument::harness_defines(target)].concat();
    rest.extend(defines.iter().map(|define| format!("-DXC_{define}")));
    Flags { include, rest }
}

/// The macros that describe the platform and the device, each as `NAME=VALUE` without the prefix `XC_`.
fn platform_defines(target: &Target<'_>) -> Vec<String> {
    let Target { platform, device, .. } = target;
    if target.harness.maps_its_memory {
        return vec![format!("RAM_BYTES={}", platform.ram.bytes)];
    }
    let mut defines = Vec::new();
    for &(name, counter) in Counter::NAMED {
        defines.push(format!("CSR_{}={}", name.to_uppercase(), platform.csr(counter).unwrap_or(0)));
    }
    let cluster = platform.cluster_of(device);
    let icache = cluster.map_or(platform.icache, |cluster| cluster.icache);
    let numbers = [
        ("PMP", platform.pmp.into()),
        ("CORES", device.cores),
        ("L1_BYTES", device.l1_bytes),
        ("STACK_BYTES", device.stack_bytes),
        ("TEAM_STACK_BYTES", device.team_stack_bytes),
        ("CLUSTER", cluster.map_or(0, |cluster| cluster.peripherals)),
        ("ICACHE", icache.unwrap_or(0)),
        ("DETOUR_BYTES", target.harness.detour_bytes),
        ("CALL_GAP_BYTES", target.harness.call_gap_bytes()),
        ("MAILBOX_BYTES", target.harness.port_buffer_bytes),
    ];
    defines.extend(numbers.map(|(name, value)| format!("{name}={value}")));
    defines.push(format!("START_STORES={}", macro_calls("STORE", &platform.start.stores)));
    defines.push(format!("START_CSRS={}", macro_calls("WRITE", &platform.start.csrs)));
    defines
}

/// One call of the C macro `name` for each pair of a place and a value.
fn macro_calls(name: &str, writes: &[[u32; 2]]) -> String {
    text::join(writes.iter().map(|[place, value]| format!("{name}({place:#x}, {value:#x})")), " ")
}
