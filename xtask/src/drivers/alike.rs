//! Whether a smaller case still shows the failure that is being shrunk.

use crate::base::FindingKind;
use crate::exec::CaseResult;

/// Whether the same thing goes wrong first, in the same place.
pub fn fails_alike(one: &CaseResult, other: &CaseResult) -> bool {
    let (Some(one), Some(other)) = (one.findings.first(), other.findings.first()) else { return false };
    // A hang is caught anywhere in its loop.
    let is_same_place = one.kind == FindingKind::Timeout || one.source == other.source;
    one.kind == other.kind && one.arg == other.arg && is_same_place
}
