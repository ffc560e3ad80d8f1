//! The messages of faults, from the words of the harness's records and from what a simulator has logged.

use expect_test::{Expect, expect};

use super::{Fault, Termination, describe, describe_termination};
use crate::platform::testing::{no_symbols, riscy_on_qemu, show};

enum Input {
    /// The words of an `xc_fault`: kind, cause, pc, address, caller, core, in_setup.
    Record([u32; 7]),
    /// A trap in a simulator's log, with its pc and its address.
    Logged(Option<u32>, Option<u32>),
}
use Input::{Logged, Record};

fn check(inputs: &[Input], expected: Expect) {
    let (platform, device) = riscy_on_qemu();
    let mut shown = String::new();
    for input in inputs {
        let finding = match *input {
            Record(words) => {
                describe(Fault::decode(std::array::from_fn(|at| *words.get(at).unwrap_or(&0))), &device, &no_symbols())
            }
            Logged(pc, address) => {
                let termination = Termination { pc, address, ..Termination::new("invalid access") };
                describe_termination(&termination, &platform, &device, &no_symbols())
            }
        };
        shown += &show(&finding);
    }
    expected.assert_eq(&shown);
}

#[test]
fn a_trap_is_named_by_its_cause() {
    let traps: Vec<Input> = (0..=12).map(|cause| Record([1, cause, 0x100, 0xbad, 0, 0, 0])).collect();
    check(
        &traps,
        expect![[r#"
        trap: misaligned instruction at address 0xbad (mcause 0) at pc 0x100
        trap: instruction access fault at address 0xbad (mcause 1) at pc 0x100
        trap: illegal instruction (mcause 2) at pc 0x100
        trap: breakpoint (mcause 3) at pc 0x100
        trap: misaligned load at address 0xbad (mcause 4) at pc 0x100
        trap: load access fault at address 0xbad (mcause 5) at pc 0x100
        trap: misaligned store at address 0xbad (mcause 6) at pc 0x100
        trap: store access fault at address 0xbad (mcause 7) at pc 0x100
        trap: environment call (mcause 8) at pc 0x100
        trap: environment call (mcause 9) at pc 0x100
        trap: reserved trap (mcause 10) at pc 0x100
        trap: environment call (mcause 11) at pc 0x100
        trap: trap with mcause 0xc at pc 0x100
    "#]],
    );
}

#[test]
fn only_a_trap_can_be_at_pc_zero() {
    check(
        &[Record([1, 1, 0, 0, 0, 0, 0]), Record([4, 0, 0, 0, 0, 0, 0])],
        expect![[r#"
        trap: instruction access fault at address 0x0 (mcause 1) at pc 0x0
        trap: call of abort(), or a failed assert,
    "#]],
    );
}

#[test]
fn a_signal_is_named_by_its_number() {
    let signals = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP];
    check(
        &signals.map(|signal| Record([2, signal as u32, 0, 0xbad, 0, 0, 0])),
        expect![[r#"
        trap: invalid access at address 0xbad (SIGSEGV)
        trap: invalid access at address 0xbad (SIGBUS)
        trap: illegal instruction (SIGILL)
        trap: division by zero or overflow (SIGFPE)
        trap: abort (SIGABRT)
        trap: signal 5
    "#]],
    );
}

#[test]
fn the_core_and_the_setup_stand_between_the_place_and_the_setting() {
    check(
        &[
            Record([3, -1i32 as u32, 0, 0, 0, 0, 1]),
            Record([5, 0, 0x100, 0, 0, 0, 0]),
            Record([5, 3, 0x100, 0, 0, 3, 1]),
        ],
        expect![[r#"
            trap: call of exit(-1), during the setup
            trap: stack overflow at pc 0x100; riscy has `stack_bytes = 16384`
            trap: stack overflow at pc 0x100 on core 3, during the setup; riscy has `team_stack_bytes = 4096`
        "#]],
    );
}

#[test]
fn a_team_can_deadlock_or_fork_wrongly() {
    check(
        &[
            Record([6, 0, 0, 0, 0, 2, 0]),
            Record([6, 3, 0, 0, 0, 2, 0]),
            Record([7, 0, 0, 0, 0, 1, 0]),
            Record([7, 9, 0, 0, 0, 0, 0]),
        ],
        expect![[r#"
            timeout: deadlock at a barrier: a core returned without reaching it
            timeout: deadlock at a barrier: 3 of the cores returned without reaching it
            trap: a fork inside a fork on core 1
            trap: a fork of 9 cores; riscy has 8
        "#]],
    );
}

#[test]
fn a_bad_job_and_an_unknown_kind_are_faults_of_the_platform() {
    check(
        &[Record([9, 5000, 0, 4096, 0, 0, 0]), Record([8, 0, 0, 0, 0, 0, 0]), Record([99, 0, 0x100, 0, 0, 1, 1])],
        expect![[r#"
            platform: the case needs 5000 bytes of memory, and the program leaves 4096
            platform: the harness could not read its job
            platform: the harness could not read its job
        "#]],
    );
}

#[test]
fn a_logged_access_just_below_the_stacks_is_an_overflow() {
    let stacks = riscy_on_qemu().0.ram.start;
    check(
        &[
            Logged(Some(0x100), Some(stacks - 4)),
            Logged(Some(0x100), Some(stacks)),
            Logged(None, Some(stacks - 4)),
            Logged(Some(0x100), None),
        ],
        expect![[r#"
            trap: stack overflow at pc 0x100; riscy has `stack_bytes = 16384`
            trap: invalid access at address 0x80000000 at pc 0x100
            trap: invalid access at address 0x7ffffffc
            trap: invalid access at pc 0x100
        "#]],
    );
}
