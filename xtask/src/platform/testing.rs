//! Small settings and cases for the unit tests of this stage and of later ones.

use std::path::Path;

use super::Symbolizer;
use crate::base::Finding;
use crate::config::{Device, PlatformConfig, Project};
use crate::spec::{Array, ArrayRole, CaseSpec, Data, builder};

/// The built-in platform `qemu`, and the device `riscy` on it.
pub fn riscy_on_qemu() -> (PlatformConfig, Device) {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::find(folder.path()).unwrap();
    let platform = project.platform("qemu").unwrap();
    let device = project.device("riscy", &platform).unwrap();
    (platform, device)
}

/// A symbolizer that finds no address.
pub fn no_symbols() -> Symbolizer<'static> {
    Symbolizer::new(Path::new(""), None, Path::new("/project"))
}

/// An array of four `int16_t` that starts as zeros.
pub fn array(role: ArrayRole) -> Array {
    Array { data: Data::Repeat(0), check: None, ..builder::array(role, "int16_t", 4) }
}

/// A case of one call, whose arguments are these arrays.
pub fn case(arrays: Vec<(&str, Array)>) -> CaseSpec {
    let mut spec = CaseSpec::empty();
    for (name, array) in arrays {
        spec = spec.with_array(name, array);
    }
    spec
}

/// A finding's kind and message, and below them the other fields that it has.
pub fn show(finding: &Finding) -> String {
    let mut shown = format!("{}: {}\n", finding.kind, finding.message);
    let serde_json::Value::Object(mut fields) = serde_json::to_value(finding).unwrap() else { unreachable!() };
    fields.retain(|key, _| key != "kind" && key != "message");
    if !fields.is_empty() {
        shown += &format!("    {}\n", serde_json::Value::Object(fields));
    }
    shown
}
