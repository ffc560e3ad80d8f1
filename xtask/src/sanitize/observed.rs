//! Puts the accesses that the observer has seen into words, and joins them with those that the run time has noted.

use super::SanitizerFinding;
use super::access::{BadAccess, Direction};
use crate::base::{Finding, FindingKind};
use crate::platform::{CodePlace, ObservedAccess, Symbolizer};
use crate::spec::CaseSpec;

/// Adds the observer's `accesses` to the `findings` of the same run. The observer also sees what instrumented code has
/// noted by itself, and then it only adds the instruction.
pub fn add_observed(
    findings: &mut Vec<SanitizerFinding>,
    accesses: &[ObservedAccess],
    spec: &CaseSpec,
    symbols: &Symbolizer<'_>,
) {
    let noted_count = findings.len();
    for access in accesses {
        let observed = describe(access, spec, symbols);
        let is_same = |noted: &&mut SanitizerFinding| is_same_access(noted, &observed);
        match findings[..noted_count].iter_mut().find(is_same) {
            Some(noted) if noted.finding.detail.is_none() => noted.finding.detail = observed.finding.detail,
            Some(_) => {}
            None => findings.push(observed),
        }
    }
}

fn is_same_access(noted: &SanitizerFinding, observed: &SanitizerFinding) -> bool {
    noted.finding.kind == FindingKind::Access
        && noted.finding.source == observed.finding.source
        && noted.finding.arg == observed.finding.arg
        && noted.is_damaging == observed.is_damaging
}

fn describe(access: &ObservedAccess, spec: &CaseSpec, symbols: &Symbolizer<'_>) -> SanitizerFinding {
    let pc = access.note.pc;
    let bad_access = BadAccess::unpack(&access.note, spec);
    let finding = bad_access.finding();
    // An address just past the start of a call serves as its return address.
    let place = symbols.describe(Some(pc), access.call.map(|call| call + 1));
    let detail = match &access.instruction {
        Some(instruction) => format!("the instruction is `{instruction}`, at {}", symbols.label(pc)),
        None => format!("the instruction is at {}", symbols.label(pc)),
    };
    let finding = Finding {
        message: format!("{}{}", finding.message, place.words),
        source: place.source,
        detail: Some(detail),
        needs_observer: true,
        ..finding
    };
    let places = [Some(pc), access.call].into_iter().flatten().filter_map(|address| symbols.find(address));
    SanitizerFinding {
        finding,
        functions: places.flat_map(CodePlace::functions).collect(),
        operation: None,
        is_damaging: bad_access.direction == Direction::Write,
    }
}
