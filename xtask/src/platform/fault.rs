//! Puts the harness's faults into words.

use super::link::Ending;
use super::symbolizer::Symbolizer;
use super::wire::Fault;
use crate::base::{Finding, FindingKind};
use crate::config::{Device, PlatformConfig};

/// `enum xc_fault_kind`
const TRAP: u32 = 1;
const SIGNAL: u32 = 2;
const EXIT: u32 = 3;
const ABORT: u32 = 4;
const STACK: u32 = 5;
const DEADLOCK: u32 = 6;
const FORK: u32 = 7;
const MEMORY: u32 = 9;

pub fn is_deadlock(fault: &Fault) -> bool {
    fault.kind == DEADLOCK
}

/// By `mcause`, with whether `mtval` is an address.
const TRAPS: &[(&str, bool)] = &[
    ("misaligned instruction", true),
    ("instruction access fault", true),
    ("illegal instruction", false),
    ("breakpoint", false),
    ("misaligned load", true),
    ("load access fault", true),
    ("misaligned store", true),
    ("store access fault", true),
    ("environment call", false),
    ("environment call", false),
    ("reserved trap", false),
    ("environment call", false),
];

fn trap(cause: u32, address: u32) -> String {
    match TRAPS.get(cause as usize) {
        Some((name, true)) => format!("{name} at address {address:#x} (mcause {cause})"),
        Some((name, false)) => format!("{name} (mcause {cause})"),
        None => format!("trap with mcause {cause:#x}"),
    }
}

fn signal(number: u32, address: u32) -> String {
    match number as i32 {
        libc::SIGSEGV => format!("invalid access at address {address:#x} (SIGSEGV)"),
        libc::SIGBUS => format!("invalid access at address {address:#x} (SIGBUS)"),
        libc::SIGILL => "illegal instruction (SIGILL)".to_owned(),
        libc::SIGFPE => "division by zero or overflow (SIGFPE)".to_owned(),
        libc::SIGABRT => "abort (SIGABRT)".to_owned(),
        other => format!("signal {other}"),
    }
}

pub fn describe(fault: Fault, device: &Device, symbols: &Symbolizer<'_>) -> Finding {
    let Fault { cause, address, core, .. } = fault;
    let (kind, what, advice) = match fault.kind {
        TRAP => (FindingKind::Trap, trap(cause, address), String::new()),
        SIGNAL => (FindingKind::Trap, signal(cause, address), String::new()),
        EXIT => (FindingKind::Trap, format!("call of exit({})", cause as i32), String::new()),
        ABORT => (FindingKind::Trap, "call of abort(), or a failed assert,".to_owned(), String::new()),
        STACK => {
            let (key, bytes) = if cause == 0 {
                ("stack_bytes", device.stack_bytes)
            } else {
                ("team_stack_bytes", device.team_stack_bytes)
            };
            (FindingKind::Trap, "stack overflow".to_owned(), format!("; {} has `{key} = {bytes}`", device.name))
        }
        DEADLOCK => (
            FindingKind::Timeout,
            "deadlock at a barrier".to_owned(),
            match cause {
                0 => ": a core returned without reaching it".to_owned(),
                cores => format!(": {cores} of the cores returned without reaching it"),
            },
        ),
        FORK if cause == 0 => (FindingKind::Trap, "a fork inside a fork".to_owned(), String::new()),
        FORK => {
            (FindingKind::Trap, format!("a fork of {cause} cores"), format!("; {} has {}", device.name, device.cores))
        }
        MEMORY => {
            let message = format!("the case needs {cause} bytes of memory, and the program leaves {address}");
            return Finding::new(FindingKind::Platform, message);
        }
        _ => return Finding::new(FindingKind::Platform, "the harness could not read its job"),
    };
    let has_pc = fault.pc != 0 || fault.kind == TRAP;
    let (place, source) = symbols.describe(has_pc.then_some(fault.pc), Some(fault.caller));
    let on_core = if core == 0 || fault.kind == DEADLOCK { String::new() } else { format!(" on core {core}") };
    let when = if fault.in_setup { ", during the setup" } else { "" };
    Finding { source, ..Finding::new(kind, format!("{what}{place}{on_core}{when}{advice}")) }
}

/// A trap that the simulator or the debugger has seen, and the harness has not.
pub fn of_ending(ending: &Ending, platform: &PlatformConfig, device: &Device, symbols: &Symbolizer<'_>) -> Finding {
    let stacks = platform.cluster_of(device).map_or(platform.ram, |cluster| cluster.l1).start;
    if let (Some(pc), Some(1..=0x10_0000)) = (ending.pc, ending.address.map(|address| stacks.wrapping_sub(address))) {
        let overflow = Fault { kind: STACK, cause: 0, pc, address: 0, caller: 0, core: 0, in_setup: false };
        return describe(overflow, device, symbols);
    }
    let (place, source) = symbols.describe(ending.pc, None);
    let address = ending.address.map_or(String::new(), |address| format!(" at address {address:#x}"));
    Finding { source, ..Finding::new(FindingKind::Trap, format!("{}{address}{place}", ending.message)) }
}
