//! Small settings and cases for the unit tests of this stage and of later ones.

use std::path::Path;
use std::sync::Arc;

use super::Symbolizer;
use crate::base::{Finding, Location, SourceFile};
use crate::config::{Device, PlatformConfig, Project};
use crate::spec::{Arg, ArgKind, Array, ArrayRole, CType, CaseSpec, Data, MismatchTable, Point, Reference};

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

fn location() -> Location {
    Arc::new(SourceFile { name: "testset.toml".to_owned(), folder: "/project".into(), text: String::new() }).at(0..0)
}

/// An array of four `int16_t` that starts as zeros.
pub fn array(role: ArrayRole) -> Array {
    let ty = CType::named("int16_t").unwrap();
    Array {
        ty,
        len: 4,
        role,
        data: Data::Repeat(0),
        offset: 0,
        use_l1: false,
        alias: None,
        per_call: false,
        check: None,
    }
}

/// A case of one call, whose arguments are these arrays.
pub fn case(arrays: Vec<(&str, Array)>) -> CaseSpec {
    let arg = |(name, array): (&str, Array)| Arg {
        name: name.into(),
        at: location(),
        in_function: true,
        kind: ArgKind::Array(array),
    };
    CaseSpec {
        dimension: String::new(),
        ops: None,
        args: arrays.into_iter().map(arg).collect(),
        returns: None,
        calls: 1,
        setup: None,
        file_scope: None,
        inline: false,
        reference: Reference::Stored(Vec::new()),
        vector_params: Point::default(),
        table: MismatchTable::FirstRows,
    }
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
