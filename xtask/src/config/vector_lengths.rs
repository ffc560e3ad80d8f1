//! The lengths of a device's vector registers: those that its key `vlen` lists, or else the usual two.

use crate::arch::Isa;
use crate::base::{Node, Result};

/// The name of the device's key, and of the parameter that each case then has.
pub const VLEN: &str = "vlen";

/// The specification allows no longer register.
const GREATEST_VLEN: u32 = 65536;
/// QEMU has these limits. With shorter registers it crashes as it fills a tail.
pub const LEAST_SIMULATED_VLEN: u32 = 64;
pub const GREATEST_SIMULATED_VLEN: u32 = 1024;
/// The whole vector extension, unlike its subsets, allows no shorter register.
pub const LEAST_VLEN_OF_V: u32 = 128;
/// The second of the usual lengths is so many times the first. A kernel that copes with only one doubling shows then.
const USUAL_FACTOR: u32 = 4;

/// Gives the length if a core with this instruction set can have it.
pub fn check_vlen(written: i128, isa: &Isa) -> Result<u32, String> {
    let Some(least) = isa.least_vlen() else {
        return Err(format!("`vlen` needs vectors, and {} has none", isa.march));
    };
    match u32::try_from(written) {
        Ok(vlen) if vlen.is_power_of_two() && (least..=GREATEST_VLEN).contains(&vlen) => Ok(vlen),
        _ => {
            Err(format!("{written} is no `vlen` of {}: give a power of two from {least} to {GREATEST_VLEN}", isa.march))
        }
    }
}

/// Reads one length, or a list of lengths.
pub(super) fn read_vlens(node: &Node, isa: &Isa) -> Result<Vec<u32>> {
    let mut vlens = Vec::new();
    for item in node.list().unwrap_or(std::slice::from_ref(node)) {
        let vlen = check_vlen(item.integer::<i64>()?.into(), isa).map_err(|message| item.at.error(message))?;
        if vlens.contains(&vlen) {
            return Err(item.at.error(format!("{vlen} stands twice in this list")));
        }
        vlens.push(vlen);
    }
    if vlens.is_empty() {
        return Err(node.at.error("`vlen` needs at least one length"));
    }
    Ok(vlens)
}

/// The least length that can be simulated, and a larger one. An instruction set without vectors has none.
pub(super) fn usual_vlens(isa: &Isa) -> Vec<u32> {
    // QEMU 7.2 has doubles in vectors only as a part of the whole extension.
    let least_simulated = if isa.vector_extension() == Some("zve64d") { LEAST_VLEN_OF_V } else { LEAST_SIMULATED_VLEN };
    let Some(least) = isa.least_vlen().map(|least| least.max(least_simulated)) else { return Vec::new() };
    let larger = least.saturating_mul(USUAL_FACTOR).min(GREATEST_SIMULATED_VLEN);
    if larger > least { vec![least, larger] } else { vec![least] }
}

/// The first of the lengths that every QEMU runs, or else the first.
pub(super) fn most_portable(vlens: &[u32]) -> Option<u32> {
    let is_portable = |vlen: &&u32| (LEAST_VLEN_OF_V..=GREATEST_SIMULATED_VLEN).contains(vlen);
    vlens.iter().find(is_portable).or(vlens.first()).copied()
}
