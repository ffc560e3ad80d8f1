//! Puts the notes of harness-c/sanitize into words.

use std::path::Path;

use super::operations;
use crate::base::{Finding, FindingKind, SourceLine, files, text};
use crate::config::Operation;
use crate::platform::{Note, Symbolizer};
use crate::spec::CaseSpec;

/// A finding, with what a suppression may name.
pub struct SanitizerFinding {
    pub finding: Finding,
    pub functions: Vec<String>,
    /// What was undefined, for a finding of the sanitizer `operation`.
    pub operation: Option<Operation>,
    /// Whether it was a write, which may have damaged the target.
    pub is_damaging: bool,
}

const NEGATIVE_SHIFT_ADVICE: &str = "C leaves this undefined, though GCC computes the product.
To allow it, add [[suppressions]] with kind = \"operation\" and check = \"shift_of_negative\".";

fn verb(is_write: u32) -> &'static str {
    if is_write != 0 { "write" } else { "read" }
}

fn access(note: &Note, spec: &CaseSpec) -> Finding {
    let [object, index, offset, size, bytes, is_write] = note.values;
    let (offset, what) = (offset as i32, format!("a {} of {}", verb(is_write), text::count(bytes as usize, "byte")));
    let arg = spec.args.get(index as usize).filter(|_| object == 0);
    let name = match (object & 7, arg) {
        (0, Some(arg)) => format!("`{}`", arg.name),
        (1, _) => "an L1 allocation".to_owned(),
        (2, _) => "a heap allocation".to_owned(),
        (3, _) => format!("the global `{}`", note.text),
        (4, _) => "a local array".to_owned(),
        _ => return Finding::new(FindingKind::Access, format!("{what} of L1 that is not allocated")),
    };
    let state =
        if object & 8 != 0 { "was freed".to_owned() } else { format!("has {}", text::count(size as usize, "byte")) };
    // The first element that is outside.
    let outside = if offset < 0 { offset } else { offset.max(size as i32) };
    Finding {
        arg: arg.map(|arg| arg.name.to_string()),
        index: arg.and_then(|arg| arg.array()).map(|array| outside.div_euclid(array.ty.element.bytes() as i32).into()),
        ..Finding::new(FindingKind::Access, format!("{what} at offset {offset} of {name}, which {state},"))
    }
}

fn register(place: u32) -> String {
    match place {
        1 => "sp".to_owned(),
        2..14 => format!("s{}", place - 2),
        14 => "gp".to_owned(),
        15 => "tp".to_owned(),
        _ => format!("fs{}", place.saturating_sub(16)),
    }
}

pub fn describe(note: &Note, spec: &CaseSpec, symbols: &Symbolizer<'_>, root: &Path) -> SanitizerFinding {
    let place = |pc: u32| symbols.find(pc.wrapping_sub(1));
    let (here, [first, second, third, other_pc, other_core, other_is_write]) = (place(note.pc), note.values);
    let mut source = here.as_ref().and_then(|place| place.source.clone());
    let mut operation = None;
    let finding = match note.kind {
        1 => access(note, spec),
        2 => {
            let undefined = operations::describe(note);
            operation = undefined.operation;
            source = source.filter(|_| !Path::new(&note.text).exists()).or(Some(SourceLine::new(
                files::relative(&files::join(root, &note.text), root),
                undefined.line as usize,
            )));
            let finding = Finding::new(FindingKind::Operation, undefined.message);
            if operation == Some(Operation::ShiftOfNegative) {
                finding.with_detail(NEGATIVE_SHIFT_ADVICE)
            } else {
                finding
            }
        }
        3 => {
            let line = |source: Option<SourceLine>| source.map_or(String::new(), |source| format!(" at {source}"));
            let (earlier, later) = (line(place(other_pc).and_then(|place| place.source)), line(source.clone()));
            let message = format!(
                "a {} by core {other_core}{earlier} and a {} by core {second}{later} touch {first:#x} with no barrier between them,",
                verb(other_is_write),
                verb(third)
            );
            Finding::new(FindingKind::Race, message)
        }
        4 => Finding::new(FindingKind::Abi, format!("{} is not preserved", register(first))),
        5 => Finding::new(FindingKind::Race, "there is too little memory to follow the team's accesses"),
        _ => Finding::new(FindingKind::Access, "memory is freed twice, or by the wrong call,"),
    };
    let functions: Vec<String> =
        here.into_iter().flat_map(|place| [place.function].into_iter().chain(place.inlined)).collect();
    let message = match functions.first() {
        Some(function) => format!("{} in {function}", finding.message),
        None => finding.message.trim_end_matches(',').to_owned(),
    };
    SanitizerFinding {
        finding: Finding { message, source, ..finding },
        functions,
        operation,
        is_damaging: note.kind == 1 && other_is_write != 0,
    }
}
