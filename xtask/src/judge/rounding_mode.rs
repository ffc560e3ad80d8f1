//! Finds a call that leaves the FPU in another rounding mode, which would spoil every float result of its caller.

use crate::base::{Finding, FindingKind};
use crate::platform::EndState;

/// The modes, by their values of `frm`.
const MODE_NAMES: [&str; 5] = ["to nearest", "towards zero", "down", "up", "to nearest, ties away from zero"];

pub fn changed_rounding_mode(end: &EndState) -> Option<Finding> {
    let [before, after] = end.rounding_modes;
    if before == after {
        return None;
    }
    let show = |mode: u32| format!("{mode} ({})", MODE_NAMES.get(mode as usize).unwrap_or(&"invalid"));
    let message =
        format!("the call changed the rounding mode from {} to {}, and left it so", show(before), show(after));
    let finding = Finding::new(FindingKind::RoundingMode, message);
    Some(Finding { expected: Some(before.to_string()), actual: Some(after.to_string()), ..finding })
}
