//! Asks a QEMU which processors it can be.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use super::PlatformConfig;
use crate::arch::Arch;
use crate::base::process;

/// These commands of QEMU's monitor list the properties of the first core.
const QUESTIONS: &str = r#"{"execute": "qmp_capabilities"}
{"execute": "qom-list", "arguments": {"path": "/machine/soc0/harts[0]"}}
{"execute": "quit"}
"#;

/// The properties of one QEMU's processor. Versions differ in which they have, and in their capitals.
pub struct QemuProperties {
    names: BTreeSet<String>,
    major_version: Option<u64>,
}

impl QemuProperties {
    /// Asks each program once.
    pub fn of(qemu: &Path) -> Arc<Self> {
        static KNOWN: Mutex<BTreeMap<PathBuf, Arc<QemuProperties>>> = Mutex::new(BTreeMap::new());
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
    pub fn find(&self, name: &str) -> Option<&String> {
        self.names.get(name).or_else(|| self.names.iter().find(|known| known.eq_ignore_ascii_case(name)))
    }

    /// QEMU 7 aborts as it translates a conversion of vectors that rounds towards zero.
    pub fn aborts_on_conversions(&self) -> bool {
        self.major_version.is_some_and(|major| major <= 7)
    }

    /// Versions after QEMU 7 may refuse to turn on the vectors of a core that has only a subset, as 10.0 does. The whole
    /// extension then stands in, with the subset's `elen`.
    pub fn runs_vector_subsets(&self) -> bool {
        self.major_version.is_none_or(|major| major <= 7)
    }
}

impl PlatformConfig {
    /// The properties of the platform's QEMU, if the platform is a QEMU that follows its devices and has answered.
    pub fn qemu_properties(&self, arch: &Arch) -> Option<Arc<QemuProperties>> {
        let qemu = self.tools(arch).first().filter(|_| self.chooses_qemu_cpu())?.find()?;
        Some(QemuProperties::of(&qemu)).filter(|properties| !properties.names.is_empty())
    }
}
