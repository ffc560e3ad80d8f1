//! Spells the `-cpu` that makes QEMU the core of a device.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use crate::arch::{Core, Isa};
use crate::base::{process, text};
use crate::config::PlatformConfig;

/// This version is the first that translates the conversions which round towards zero.
const FIRST_WITH_CONVERSIONS: u64 = 8;

/// These commands of QEMU's monitor list the properties of the first core.
const QUESTIONS: &str = r#"{"execute": "qmp_capabilities"}
{"execute": "qom-list", "arguments": {"path": "/machine/soc0/harts[0]"}}
{"execute": "quit"}
"#;

/// Every QEMU has these extensions unasked, or needs no switch for them.
const ALWAYS_THERE: &[&str] =
    &["zicsr", "zifencei", "zicntr", "zihpm", "zihintpause", "zmmul", "zba", "zbb", "zbc", "zbs"];
/// QEMU 7.2 has no switch for these extensions, and runs their instructions all the same.
const WITHOUT_SWITCH: &[&str] = &["zvfh", "zvfhmin", "zca", "zcf", "zcd", "zaamo", "zalrsc"];
/// Where QEMU lacks a subset of the vector extension, the next larger one stands in.
const LARGER_SUBSETS: &[(&str, &str)] = &[("zve32x", "zve32f"), ("zve64x", "zve64f"), ("zve64d", "v")];

/// The properties of one QEMU's processor. Versions differ in which they have, and in their capitals.
struct Properties {
    names: BTreeSet<String>,
    major_version: Option<u64>,
}

impl Properties {
    /// Asks each program once.
    fn of(qemu: &Path) -> Arc<Self> {
        static KNOWN: Mutex<BTreeMap<PathBuf, Arc<Properties>>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(qemu.to_owned()).or_insert_with(|| Arc::new(Self::ask(qemu))).clone()
    }

    /// Asks the monitor of a stopped machine, since the help of newer versions leaves the extensions out.
    fn ask(qemu: &Path) -> Self {
        let mut command = Command::new(qemu);
        command.args(["-M", "virt", "-S", "-bios", "none", "-nodefaults", "-display", "none", "-qmp", "stdio"]);
        let answers = process::answer_to(command, QUESTIONS).unwrap_or_default();
        let answers: Vec<Value> = answers.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let properties = answers.iter().filter_map(|answer| answer["return"].as_array()).flatten();
        Self {
            names: properties.filter_map(|property| Some(property["name"].as_str()?.to_owned())).collect(),
            major_version: answers.iter().find_map(|answer| answer["QMP"]["version"]["qemu"]["major"].as_u64()),
        }
    }

    /// The name as this QEMU spells it. Where both spellings exist, the one with a capital is deprecated.
    fn find(&self, name: &str) -> Option<&String> {
        self.names.get(name).or_else(|| self.names.iter().find(|known| known.eq_ignore_ascii_case(name)))
    }
}

/// The standard extensions beyond the vectors that QEMU must be told of. The vector length has a property of its own.
fn further_extensions(isa: &Isa) -> impl Iterator<Item = &str> {
    let is_further = |name: &&str| {
        name.starts_with('z') && !name.starts_with("zve") && !name.starts_with("zvl") && !ALWAYS_THERE.contains(name)
    };
    isa.extensions.iter().map(String::as_str).filter(is_further)
}

/// The arguments that choose the processor. There are none for a core that QEMU's default processor covers.
pub fn cpu_args(qemu: &Path, Core { isa, vlen }: &Core) -> Vec<String> {
    if !isa.has_vectors() && further_extensions(isa).next().is_none() {
        return Vec::new();
    }
    let properties = Properties::of(qemu);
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
        switch(larger.map_or(name, |(_, larger)| larger), true);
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

/// The properties of the platform's QEMU, if the platform is a QEMU that follows its devices and has answered.
fn properties_of(platform: &PlatformConfig, isa: &Isa) -> Option<Arc<Properties>> {
    let qemu = platform.tools(isa.arch).first().filter(|_| platform.chooses_qemu_cpu())?.find()?;
    Some(Properties::of(&qemu)).filter(|properties| !properties.names.is_empty())
}

/// The extensions of `isa` that the platform's QEMU cannot run.
pub fn missing_extensions<'a>(platform: &PlatformConfig, isa: &'a Isa) -> Vec<&'a str> {
    let is_missing = |name: &&str| {
        !WITHOUT_SWITCH.contains(name) && properties_of(platform, isa).is_some_and(|known| known.find(name).is_none())
    };
    further_extensions(isa).filter(is_missing).collect()
}

/// Whether the platform is a QEMU that needs [detours](super::detours).
pub fn aborts_on_conversions(platform: &PlatformConfig, isa: &Isa) -> bool {
    let version = properties_of(platform, isa).and_then(|properties| properties.major_version);
    version.is_some_and(|major| major < FIRST_WITH_CONVERSIONS)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    /// QEMU is not asked for these cores, so its path does not matter.
    fn check(march: &str, expected: Expect) {
        let core = Core { isa: Arc::new(Isa::parse(march).unwrap()), vlen: None };
        expected.assert_eq(&cpu_args(Path::new(""), &core).join(" "));
    }

    #[test]
    fn a_usual_core_is_qemus_default() {
        check("rv32imafc", expect![""]);
        check("rv64gc_zicsr_zba_zbb_xvendor", expect![""]);
    }
}
