//! Spells the `-cpu` that makes QEMU the core of a device.

use std::path::Path;

use crate::arch::{Core, Isa};
use crate::base::text;
use crate::config::{PlatformConfig, QemuProperties};

/// Every QEMU has these extensions unasked, or needs no switch for them.
const ALWAYS_THERE: &[&str] =
    &["zicsr", "zifencei", "zicntr", "zihpm", "zihintpause", "zmmul", "zba", "zbb", "zbc", "zbs"];
/// QEMU 7.2 has no switch for these extensions, and runs their instructions all the same.
const WITHOUT_SWITCH: &[&str] = &["zvfh", "zvfhmin", "zca", "zcf", "zcd", "zaamo", "zalrsc"];
/// Where QEMU lacks a subset of the vector extension, the next larger one stands in.
const LARGER_SUBSETS: &[(&str, &str)] = &[("zve32x", "zve32f"), ("zve64x", "zve64f"), ("zve64d", "v")];

/// The standard extensions beyond the vectors that QEMU must be told of. The vector length has a property of its own.
fn further_extensions(isa: &Isa) -> impl Iterator<Item = &str> {
    let is_further = |name: &&str| {
        name.starts_with('z') && !name.starts_with("zve") && !name.starts_with("zvl") && !ALWAYS_THERE.contains(name)
    };
    isa.extensions.iter().map(String::as_str).filter(is_further)
}

/// The arguments that choose the processor. There are none for a core that QEMU's default processor covers.
pub fn cpu_args(qemu: &Path, Core { isa, vlen, .. }: &Core) -> Vec<String> {
    if !isa.has_vectors() && further_extensions(isa).next().is_none() {
        return Vec::new();
    }
    let properties = QemuProperties::of(qemu);
    let mut settings = vec![isa.arch.name.to_owned()];
    let mut switch =
        |name: &str, is_on: bool| settings.extend(properties.find(name).map(|name| format!("{name}={is_on}")));
    for name in further_extensions(isa) {
        switch(name, true);
    }
    if isa.has("zfinx") || isa.has("zdinx") || isa.has("zhinx") {
        for name in ["f", "d", "zfa"] {
            switch(name, false);
        }
    }
    if let (Some(name), Some(elen), Some(vlen)) = (isa.vector_extension(), isa.elen(), vlen.or(isa.least_vlen())) {
        let larger = LARGER_SUBSETS.iter().find(|(subset, _)| *subset == name && properties.find(name).is_none());
        let name = larger.map_or(name, |(_, larger)| larger);
        switch(if properties.runs_vector_subsets() { name } else { "v" }, true);
        // A kernel that relies on an agnostic element then finds ones there, and not the old value.
        settings.push(format!("vext_spec=v1.0,vlen={vlen},elen={elen},rvv_ta_all_1s=true,rvv_ma_all_1s=true"));
    }
    vec!["-cpu".to_owned(), text::join(settings, ",")]
}

/// The name of the usual QEMU for this core, and the arguments that choose its processor.
pub fn qemu_command(core: &Core) -> Vec<String> {
    let qemu = format!("qemu-system-riscv{}", core.isa.arch.xlen());
    let args = cpu_args(Path::new(&qemu), core);
    [vec![qemu], args].concat()
}

/// The extensions of `isa` that the platform's QEMU cannot run.
pub fn missing_extensions<'a>(platform: &PlatformConfig, isa: &'a Isa) -> Vec<&'a str> {
    let is_missing = |name: &&str| {
        !WITHOUT_SWITCH.contains(name)
            && platform.qemu_properties(isa.arch).is_some_and(|known| known.find(name).is_none())
    };
    further_extensions(isa).filter(is_missing).collect()
}

/// Whether the platform is a QEMU that needs [detours](super::detours).
pub fn aborts_on_conversions(platform: &PlatformConfig, isa: &Isa) -> bool {
    platform.qemu_properties(isa.arch).is_some_and(|properties| properties.aborts_on_conversions())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use expect_test::{Expect, expect};

    use super::*;

    /// QEMU is not asked for these cores, so its path does not matter.
    fn check(march: &str, expected: Expect) {
        let core = Core { isa: Arc::new(Isa::parse(march).unwrap()), vlen: None, model: None };
        expected.assert_eq(&cpu_args(Path::new(""), &core).join(" "));
    }

    #[test]
    fn a_usual_core_is_qemus_default() {
        check("rv32imafc", expect![""]);
        check("rv64gc_zicsr_zba_zbb_xvendor", expect![""]);
    }
}
