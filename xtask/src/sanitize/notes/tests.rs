//! The findings for the notes of the sanitizers' run time.

use std::path::Path;

use expect_test::{Expect, expect};

use super::describe;
use crate::arch::RV32;
use crate::platform::testing::{array, case, no_symbols, show};
use crate::platform::{Note, NoteKind};
use crate::spec::ArrayRole;

/// The case has the arguments `in` and `out`, each of four `int16_t`. No note has a function, since no pc is found.
fn check(notes: &[Note], expected: Expect) {
    let spec = case(vec![("in", array(ArrayRole::Input)), ("out", array(ArrayRole::Output))]);
    let mut shown = String::new();
    for note in notes {
        let described = describe(note, &spec, &RV32, &no_symbols(), Path::new("/project"));
        if let Some(operation) = described.operation {
            shown += &format!("[{operation:?}] ");
        }
        if described.is_damaging {
            shown += "[damaging] ";
        }
        shown += &show(&described.finding);
    }
    expected.assert_eq(&shown);
}

fn note(kind: NoteKind, values: [u32; 6]) -> Note {
    Note { kind, pc: 0x100, values, text: String::new() }
}

/// The values are the object, its index, the offset, the object's size, the bytes, and whether it is a write.
fn access(values: [u32; 6]) -> Note {
    Note { text: "table".to_owned(), ..note(NoteKind::Access, values) }
}

/// An operation on two signed operands of 32 bits, in line 12.
fn operation(number: u32, left: i64, right: i64) -> Note {
    let packed = number | 1 << 6 | 1 << 7 | 32 << 8;
    let values = [packed, 12, left as u32, (left >> 32) as u32, right as u32, (right >> 32) as u32];
    Note { text: "/project/src/kernel.c".to_owned(), ..note(NoteKind::Operation, values) }
}

#[test]
fn an_access_to_an_argument_names_the_first_element_outside() {
    check(
        &[access([0, 1, 8, 8, 2, 1]), access([0, 0, -1i32 as u32, 8, 1, 0]), access([0, 0, 6, 8, 4, 0])],
        expect![[r#"
            [damaging] access: a write of 2 bytes at offset 8 of `out`, which has 8 bytes
                {"arg":"out","index":4}
            access: a read of 1 byte at offset -1 of `in`, which has 8 bytes
                {"arg":"in","index":-1}
            access: a read of 4 bytes at offset 6 of `in`, which has 8 bytes
                {"arg":"in","index":4}
        "#]],
    );
}

#[test]
fn an_access_names_its_object() {
    let freed_heap = 2 | 8;
    check(
        &[1, 2, freed_heap, 3, 4, 5].map(|object| access([object, 0, 16, 16, 4, 0])),
        expect![[r#"
        access: a read of 4 bytes at offset 16 of an L1 allocation, which has 16 bytes
        access: a read of 4 bytes at offset 16 of a heap allocation, which has 16 bytes
        access: a read of 4 bytes at offset 16 of a heap allocation, which was freed
        access: a read of 4 bytes at offset 16 of the global `table`, which has 16 bytes
        access: a read of 4 bytes at offset 16 of a local array, which has 16 bytes
        access: a read of 4 bytes of L1 that is not allocated
    "#]],
    );
}

#[test]
fn an_unknown_object_or_argument_counts_as_unallocated() {
    check(
        &[access([0x70, 0, 0, 0, 4, 0]), access([0, 2, 0, 0, 4, 1])],
        expect![[r#"
        access: a read of 4 bytes of L1 that is not allocated
        [damaging] access: a write of 4 bytes of L1 that is not allocated
    "#]],
    );
}

#[test]
fn arithmetic_shows_its_operands() {
    let least = i64::from(i32::MIN);
    check(
        &[
            operation(0, least, -1),
            operation(1, least, 1),
            operation(2, least, 2),
            operation(3, least, least),
            operation(4, 7, 0),
            operation(5, least, -1),
        ],
        expect![[r#"
            [Overflow] operation: signed overflow in an addition, -2147483648 + -1
                {"source":"src/kernel.c:12"}
            [Overflow] operation: signed overflow in a subtraction, -2147483648 - 1
                {"source":"src/kernel.c:12"}
            [Overflow] operation: signed overflow in a multiplication, -2147483648 * 2
                {"source":"src/kernel.c:12"}
            [Overflow] operation: signed overflow in a negation of -2147483648
                {"source":"src/kernel.c:12"}
            [DivisionByZero] operation: division by zero, 7 / 0
                {"source":"src/kernel.c:12"}
            [Overflow] operation: signed overflow in a division, -2147483648 / -1
                {"source":"src/kernel.c:12"}
        "#]],
    );
}

#[test]
fn a_shift_says_which_operand_is_wrong() {
    let mut of_unsigned = operation(6, -1, 64);
    of_unsigned.values[0] = 6 | 64 << 8;
    check(
        &[operation(6, 1, -1), operation(6, 1, 32), of_unsigned, operation(10, 3, 31), operation(11, -1, 4)],
        expect![[r#"
            [ShiftAmount] operation: a shift of 1 by -1, which is negative
                {"source":"src/kernel.c:12"}
            [ShiftAmount] operation: a shift of 1 by 32, which is too far for 32 bits
                {"source":"src/kernel.c:12"}
            [ShiftAmount] operation: a shift of 18446744073709551615 by 64, which is too far for 64 bits
                {"source":"src/kernel.c:12"}
            [ShiftOverflow] operation: signed overflow in a left shift, 3 << 31
                {"source":"src/kernel.c:12"}
            [ShiftOfNegative] operation: a left shift of a negative number, -1 << 4
                {"source":"src/kernel.c:12","detail":"C leaves this undefined, though GCC computes the product.\nTo allow it, add [[suppressions]] with kind = \"operation\" and check = \"shift_of_negative\"."}
        "#]],
    );
}

#[test]
fn the_other_operations_have_no_operands() {
    check(
        &[7, 8, 9, 63].map(|number| operation(number, 0, 0)),
        expect![[r#"
        [NullPointer] operation: use of a null pointer
            {"source":"src/kernel.c:12"}
        [MisalignedPointer] operation: use of a misaligned pointer
            {"source":"src/kernel.c:12"}
        [MissingReturn] operation: the function ends without returning a value
            {"source":"src/kernel.c:12"}
        operation: undefined behaviour
            {"source":"src/kernel.c:12"}
    "#]],
    );
}

#[test]
fn a_race_names_the_earlier_access_first() {
    check(
        &[note(NoteKind::Race, [0x1000, 3, 0, 0x200, 1, 1]), note(NoteKind::Full, [0; 6])],
        expect![[r#"
        race: a write by core 1 and a read by core 3 touch 0x1000 with no barrier between them
        race: there is too little memory to follow the team's accesses
    "#]],
    );
}

#[test]
fn a_register_is_named_by_its_place_in_the_context() {
    check(
        &[1, 2, 13, 14, 15, 16, 27].map(|place| note(NoteKind::Abi, [place, 0, 0, 0, 0, 0])),
        expect![[r#"
        abi: sp is not preserved
        abi: s0 is not preserved
        abi: s11 is not preserved
        abi: gp is not preserved
        abi: tp is not preserved
        abi: fs0 is not preserved
        abi: fs11 is not preserved
    "#]],
    );
}

#[test]
fn an_unknown_kind_counts_as_a_bad_free() {
    check(
        &[note(NoteKind::BadFree, [0; 6]), note(NoteKind::Unknown(99), [0; 6])],
        expect![[r#"
        access: memory is freed twice, or by the wrong call
        access: memory is freed twice, or by the wrong call
    "#]],
    );
}
