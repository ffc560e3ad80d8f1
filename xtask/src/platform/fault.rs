//! Puts a fault of the code under test into words: what happened, where, and which setting bears on it.

use std::ops::RangeInclusive;

use super::link::Termination;
use super::symbolizer::Symbolizer;
use super::wire::{Fault, FaultKind};
use crate::arch::{Arch, vectors};
use crate::base::{Finding, FindingKind};
use crate::config::{Device, PlatformConfig};
use crate::spec::CaseSpec;

/// An access that lies this many bytes below the stacks counts as a stack overflow.
const OVERFLOW_DISTANCE: RangeInclusive<u32> = 1..=0x10_0000;

/// Describes a fault that the harness has reported.
pub fn describe(fault: Fault, device: &Device, symbols: &Symbolizer<'_>) -> Finding {
    let what = what_happened(fault.kind, device.arch);
    let kind = match fault.kind {
        FaultKind::BadJob | FaultKind::TooLittleMemory { .. } | FaultKind::OtherVlen { .. } => {
            return Finding::new(FindingKind::Platform, what);
        }
        FaultKind::Deadlock { .. } => FindingKind::Timeout,
        _ => FindingKind::Trap,
    };
    // The harness sends 0 where it knows no pc, but a call through a null pointer really traps there.
    let has_pc = fault.pc != 0 || matches!(fault.kind, FaultKind::Trap { .. });
    let place = symbols.describe(has_pc.then_some(fault.pc), Some(fault.caller));

    let mut message = what + &place.words;
    if fault.core != 0 && !fault.kind.is_deadlock() {
        message += &format!(" on core {}", fault.core);
    }
    if fault.in_setup {
        message += ", during the setup";
    }
    message += &explanation(fault.kind, device);
    if fault.kind.is_illegal_instruction() && symbols.word_at(fault.pc).is_some_and(vectors::is_vector_instruction) {
        message += &vector_explanation(device);
    }
    Finding { source: place.source, ..Finding::new(kind, message) }
}

/// Describes a fault that a stub has found in one of its structs. Any other fault gets no description here.
pub fn describe_struct_fault(kind: FaultKind, spec: &CaseSpec) -> Option<Finding> {
    let (FaultKind::Initialiser { arg, .. } | FaultKind::ChangedField { arg, .. }) = kind else { return None };
    let arg = spec.args.get(arg as usize)?;
    let whole = arg.as_struct()?;
    let finding = match kind {
        FaultKind::Initialiser { status, .. } => {
            let initialiser = whole.initialiser.as_ref()?;
            let returned = match initialiser.status {
                Some(expected) if expected != i64::from(status) => format!("returned {status}, and not {expected}"),
                _ => "gave a null pointer".to_owned(),
            };
            let message = format!("{}: its initialiser {} {returned}", arg.name, initialiser.function);
            Finding { arg: Some(arg.name.to_string()), ..Finding::new(FindingKind::Mismatch, message) }
        }
        FaultKind::ChangedField { field, .. } => {
            let name = format!("{}.{}", arg.name, whole.constant_fields.get(field as usize)?.path);
            let message = format!("{name}: this field was changed, and the `role` of `{}` is \"input\"", arg.name);
            Finding { arg: Some(name), ..Finding::new(FindingKind::InputModified, message) }
        }
        _ => return None,
    };
    Some(finding.with_source(&arg.at))
}

/// Describes a trap that the simulator or the debugger has seen, and the harness has not.
pub fn describe_termination(
    termination: &Termination,
    platform: &PlatformConfig,
    device: &Device,
    symbols: &Symbolizer<'_>,
) -> Finding {
    let Some(address) = termination.address else {
        return symbols.finding_at(FindingKind::Trap, &termination.message, termination.pc);
    };
    let stacks_start = match platform.cluster_of(device) {
        Some(cluster) => cluster.l1.start,
        None => platform.ram.start,
    };
    if let Some(pc) = termination.pc
        && OVERFLOW_DISTANCE.contains(&stacks_start.wrapping_sub(address))
    {
        let kind = FaultKind::StackOverflow { is_team_stack: false };
        return describe(Fault { kind, pc, caller: 0, core: 0, in_setup: false }, device, symbols);
    }
    let what = format!("{} at address {address:#x}", termination.message);
    symbols.finding_at(FindingKind::Trap, &what, termination.pc)
}

/// The words that open a fault's message, before its place.
fn what_happened(kind: FaultKind, arch: &Arch) -> String {
    match kind {
        FaultKind::Trap { cause, address } => describe_trap(cause, address, arch),
        FaultKind::Signal { number, address } => describe_signal(number, address),
        FaultKind::Exit { status } => format!("call of exit({status})"),
        FaultKind::Abort => "call of abort(), or a failed assert,".to_owned(),
        FaultKind::StackOverflow { .. } => "stack overflow".to_owned(),
        FaultKind::Deadlock { .. } => "deadlock at a barrier".to_owned(),
        FaultKind::NestedFork => "a fork inside a fork".to_owned(),
        FaultKind::OversizedFork { cores } => format!("a fork of {cores} cores"),
        FaultKind::Initialiser { status, .. } => format!("an initialiser has returned {status}"),
        FaultKind::ChangedField { .. } => "a struct that is an input was changed".to_owned(),
        FaultKind::OtherVlen { wanted, actual } => {
            format!("the case is for a vlen of {wanted}, and the core has {actual}; correct the device's `vlen`")
        }
        FaultKind::BadJob => "the harness could not read its job".to_owned(),
        FaultKind::TooLittleMemory { needed, available } => {
            format!("the case needs {needed} bytes of memory, and the program leaves {available}")
        }
    }
}

/// The words that close a fault's message, after its place. Most faults have none.
fn explanation(kind: FaultKind, device: &Device) -> String {
    let name = &device.name;
    match kind {
        FaultKind::StackOverflow { is_team_stack: false } => {
            format!("; {name} has `stack_bytes = {}`", device.stack_bytes)
        }
        FaultKind::StackOverflow { is_team_stack: true } => {
            format!("; {name} has `team_stack_bytes = {}`", device.team_stack_bytes)
        }
        FaultKind::Deadlock { returned_cores: None } => ": a core returned without reaching it".to_owned(),
        FaultKind::Deadlock { returned_cores: Some(cores) } => {
            format!(": {cores} of the cores returned without reaching it")
        }
        FaultKind::OversizedFork { .. } => format!("; {name} has {}", device.cores),
        _ => String::new(),
    }
}

/// The words that close the message of a vector instruction which the core has refused.
fn vector_explanation(Device { name, isa, .. }: &Device) -> String {
    match isa.elen() {
        None => format!("; it is a vector instruction, and {name} has no vectors (its `march` is {})", isa.march),
        Some(elen) => format!(
            "; it is a vector instruction, so check the vsetvli before it, and that its registers suit LMUL \
             (the elements of {name} have up to {elen} bits, and fewer under a fractional LMUL)"
        ),
    }
}

fn describe_trap(cause: u32, address: u64, arch: &Arch) -> String {
    match arch.trap(cause) {
        Some(trap) if trap.has_address => format!("{} at address {address:#x} (mcause {cause})", trap.name),
        Some(trap) => format!("{} (mcause {cause})", trap.name),
        None => format!("trap with mcause {cause:#x}"),
    }
}

fn describe_signal(number: i32, address: u64) -> String {
    match number {
        libc::SIGSEGV => format!("invalid access at address {address:#x} (SIGSEGV)"),
        libc::SIGBUS => format!("invalid access at address {address:#x} (SIGBUS)"),
        libc::SIGILL => "illegal instruction (SIGILL)".to_owned(),
        libc::SIGFPE => "division by zero or overflow (SIGFPE)".to_owned(),
        libc::SIGABRT => "abort (SIGABRT)".to_owned(),
        other => format!("signal {other}"),
    }
}

#[cfg(test)]
mod tests;
