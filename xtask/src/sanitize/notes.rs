//! Puts the notes of harness-c/sanitize into words, and places them in the user's code.
//!
//! A message ends with the function, as in "… in main". Where a comma must stand before those words, the message of
//! that kind of note ends with the comma.

use std::path::Path;

use super::access::{BadAccess, Direction};
use super::operations::UndefinedOperation;
use crate::arch::Arch;
use crate::base::{Finding, FindingKind, SourceLine, files};
use crate::config::Operation;
use crate::platform::{Note, NoteKind, Symbolizer};
use crate::spec::CaseSpec;

const NEGATIVE_SHIFT_ADVICE: &str = "C leaves this undefined, though GCC computes the product.
To allow it, add [[suppressions]] with kind = \"operation\" and check = \"shift_of_negative\".";
const RETURN_FORM_ADVICE: &str = "A caller relies on the upper bits of the register.
If the function is written in C, check that `returns` has its type.";

/// A finding, with what a suppression may name.
pub struct SanitizerFinding {
    pub finding: Finding,
    /// The function in which it happened, and then the functions that are inlined there.
    pub functions: Vec<String>,
    /// What was undefined, for a finding of the sanitizer `operation`.
    pub operation: Option<Operation>,
    /// Whether the finding is about a write, which may have damaged the target.
    pub is_damaging: bool,
}

/// Describes one note of a case. `symbols` are those of the program that sent it.
pub fn describe(note: &Note, spec: &CaseSpec, arch: &Arch, symbols: &Symbolizer<'_>, root: &Path) -> SanitizerFinding {
    let mut functions = Vec::new();
    let mut source = None;
    if let Some(place) = symbols.find_call(note.pc) {
        source = place.source.clone();
        functions.extend(place.functions());
    }

    let mut operation = None;
    let mut is_damaging = false;
    let finding = match note.kind {
        NoteKind::Access => {
            let access = BadAccess::unpack(note, spec);
            is_damaging = access.direction == Direction::Write;
            access.finding()
        }
        NoteKind::Operation => {
            let undefined = UndefinedOperation::unpack(note);
            operation = undefined.operation();
            // A note has room only for the end of a long path, and then the debug information knows better.
            if source.is_none() || Path::new(&note.text).exists() {
                let file = files::relative(&files::join(root, &note.text), root);
                source = Some(SourceLine::new(file, undefined.line as usize));
            }
            operation_finding(&undefined)
        }
        NoteKind::Race => Race::unpack(note).finding(symbols),
        NoteKind::Abi => match note.values {
            [0, return_form, ..] => badly_returned(return_form),
            [place_in_context, ..] => {
                let register = preserved_register(place_in_context as usize, arch);
                Finding::new(FindingKind::Abi, format!("{register} is not preserved"))
            }
        },
        NoteKind::Full => Finding::new(FindingKind::Race, "there is too little memory to follow the team's accesses"),
        NoteKind::BadFree | NoteKind::Unknown(_) => {
            Finding::new(FindingKind::Access, "memory is freed twice, or by the wrong call,")
        }
    };

    let message = match functions.first() {
        Some(function) => format!("{} in {function}", finding.message),
        None => finding.message.trim_end_matches(',').to_owned(),
    };
    SanitizerFinding { finding: Finding { message, source, ..finding }, functions, operation, is_damaging }
}

fn operation_finding(undefined: &UndefinedOperation) -> Finding {
    let finding = Finding::new(FindingKind::Operation, undefined.message());
    match undefined.operation() {
        Some(Operation::ShiftOfNegative) => finding.with_detail(NEGATIVE_SHIFT_ADVICE),
        _ => finding,
    }
}

/// Words a result whose register does not have the `xc_return_form` of its type.
fn badly_returned(return_form: u32) -> Finding {
    let fault = match return_form {
        1 => "a0 is not sign-extended from 8 bits",
        2 => "a0 is not zero-extended from 8 bits",
        3 => "a0 is not sign-extended from 16 bits",
        4 => "a0 is not zero-extended from 16 bits",
        5 => "a0 is not sign-extended from 32 bits",
        _ => "fa0 is not NaN-boxed",
    };
    Finding::new(FindingKind::Abi, format!("the result in {fault}")).with_detail(RETURN_FORM_ADVICE)
}

/// Names the register at a place of `xc_context`, which has the return address, the integers and then the floats.
fn preserved_register(place: usize, arch: &Arch) -> String {
    let integers = arch.registers.preserved;
    let first_float = 1 + integers.len();
    if (1..first_float).contains(&place) {
        integers[place - 1].to_owned()
    } else {
        format!("{}{}", arch.registers.preserved_float_prefix, place.saturating_sub(first_float))
    }
}

/// The values of an `XC_NOTE_RACE`: two cores touch one address with no barrier between them.
struct Race {
    address: u32,
    earlier: RacingAccess,
    later: RacingAccess,
}

struct RacingAccess {
    core: u32,
    direction: Direction,
    /// A return address.
    pc: u32,
}

impl Race {
    fn unpack(note: &Note) -> Self {
        let [address, core, is_write, other_pc, other_core, other_is_write] = note.values;
        Self {
            address,
            earlier: RacingAccess { core: other_core, direction: Direction::unpack(other_is_write), pc: other_pc },
            later: RacingAccess { core, direction: Direction::unpack(is_write), pc: note.pc },
        }
    }

    fn finding(&self, symbols: &Symbolizer<'_>) -> Finding {
        let earlier = self.earlier.describe(symbols);
        let later = self.later.describe(symbols);
        let message = format!("{earlier} and {later} touch {:#x} with no barrier between them,", self.address);
        Finding::new(FindingKind::Race, message)
    }
}

impl RacingAccess {
    fn describe(&self, symbols: &Symbolizer<'_>) -> String {
        let access = format!("a {} by core {}", self.direction, self.core);
        match symbols.find_call(self.pc).and_then(|place| place.source) {
            Some(source) => format!("{access} at {source}"),
            None => access,
        }
    }
}

#[cfg(test)]
mod tests;
