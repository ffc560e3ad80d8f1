//! The findings for bytes that a call has changed in and around its arrays.

use expect_test::{Expect, expect};

use super::illegal_writes;
use crate::platform::testing::{array, case, show};
use crate::platform::{CallEnd, EndState};
use crate::spec::ArrayRole::{Inplace, Input, Output, Scratch};
use crate::spec::{Array, CaseSpec, Point};
use crate::stimulus::{StartState, Streams};

/// A call flips the lowest bit of the byte at this distance from an argument's start.
struct Write {
    call: usize,
    arg: usize,
    offset: isize,
}

fn write(arg: usize, offset: isize) -> Write {
    Write { call: 0, arg, offset }
}

fn check(spec: &CaseSpec, writes: &[Write], expected: Expect) {
    let start = StartState::new(spec, false, &Streams::new(0, "kernel", &Point::default()));
    let mut end = EndState::default();
    let mut blocks = Vec::new();
    for call in 0..spec.calls as usize {
        blocks = start.before(call, &blocks);
        for write in writes.iter().filter(|write| write.call == call) {
            let (block, bytes) = start.layout.find(write.arg).unwrap();
            blocks[block][bytes.start.checked_add_signed(write.offset).unwrap()] ^= 1;
        }
        end.calls.push(CallEnd { blocks: blocks.clone(), returned: 0 });
    }
    let shown: String = illegal_writes(spec, &start, &end).iter().map(show).collect();
    expected.assert_eq(&shown);
}

fn input_and_output() -> CaseSpec {
    case(vec![("in", array(Input)), ("out", array(Output))])
}

#[test]
fn only_an_input_may_not_be_written() {
    let spec =
        case(vec![("out", array(Output)), ("both", array(Inplace)), ("tmp", array(Scratch)), ("in", array(Input))]);
    check(
        &spec,
        &[write(0, 0), write(1, 7), write(2, 3), write(3, 3)],
        expect![[r#"
        input_modified: in: this input was changed, at in[1]
            {"arg":"in","index":1,"expected":"0","actual":"256","source":"testset.toml:1"}
    "#]],
    );
}

#[test]
fn each_guard_has_a_finding_that_counts_elements() {
    check(
        &input_and_output(),
        &[write(1, -1), write(1, 8), write(1, 9), write(1, 14)],
        expect![[r#"
        guard: out: a write before its start, to out[-1]
            {"arg":"out","index":-1,"source":"testset.toml:1"}
        guard: out: a write past its 4 elements, to 2 elements from out[4] to out[7]
            {"arg":"out","index":4,"source":"testset.toml:1"}
    "#]],
    );
}

#[test]
fn an_input_may_be_written_where_an_output_shares_its_bytes() {
    let spec = case(vec![("in", array(Input)), ("out", Array { alias: Some(0), offset: 2, ..array(Output) })]);
    check(
        &spec,
        &[write(0, 2), write(0, 4), write(1, 8)],
        expect![[r#"
        input_modified: in: this input was changed, at in[1]
            {"arg":"in","index":1,"expected":"0","actual":"1","source":"testset.toml:1"}
        guard: out: a write past its 4 elements, to out[4]
            {"arg":"out","index":4,"source":"testset.toml:1"}
    "#]],
    );
}

#[test]
fn a_guard_between_equals_is_blamed_on_the_writable_array() {
    let spec = case(vec![("in", array(Input)), ("out", Array { alias: Some(0), ..array(Output) })]);
    check(
        &spec,
        &[write(0, 8)],
        expect![[r#"
        guard: out: a write past its 4 elements, to out[4]
            {"arg":"out","index":4,"source":"testset.toml:1"}
    "#]],
    );
}

#[test]
fn only_the_first_call_with_an_illegal_write_counts() {
    let spec = CaseSpec { calls: 3, ..input_and_output() };
    check(
        &spec,
        &[Write { call: 1, arg: 0, offset: 0 }, Write { call: 2, arg: 1, offset: 8 }],
        expect![[r#"
        input_modified: in: this input was changed, at in[0], in call 2 of 3
            {"arg":"in","index":0,"expected":"0","actual":"1","source":"testset.toml:1"}
    "#]],
    );
}
