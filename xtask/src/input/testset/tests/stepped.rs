//! The testsets of instruction tests and of interleaving tests.

use expect_test::expect;

use super::check::check;

#[test]
fn an_instruction_test_names_registers_and_memory() {
    let case = |lines: &str| {
        format!("kind = 'isa'\nsweep.x = [1, -1]\n[[cases]]\nname = 'c'\nasm = 'lw a0, {{{{ x }}}}'\n{lines}")
    };
    let states = "start = { a0 = 'x', fa0 = 1.5, a1 = 'data', memory = { 0x10 = '0a 0b' } }\nend = { trap = 2 }";
    check(
        &case(states),
        expect![[r#"
            riscy:c, 2 of x
              lw a0, -1
              NamedState { registers: {X(a): ffffffff, X(b): 10002040, F(a): 3fc00000}, memory: {10: a, 11: b}, trap: None }
              Some(NamedState { registers: {}, memory: {}, trap: Some(2) })
        "#]],
    );
    check(
        &case("start = { a0 = 1, x10 = 1 }"),
        expect![[r#"
        error at `x10`: x10 is named twice
    "#]],
    );
    check(
        &case("start = { trap = 2 }"),
        expect![[r#"
            error at `trap`: unknown register `trap`; expected one of x0 to x31, f0 to f31, their ABI names, pc, fflags, frm, memory
        "#]],
    );
    check(
        &case("start = { frm = 8 }"),
        expect![[r#"
        error at `8`: frm cannot hold 8
    "#]],
    );
    check(
        &case("start = { memory = { 0 = [1], 1 = 'ff' } }"),
        expect![[r#"
            error at `'ff'`: data[1] is named twice, as 00 and as ff
        "#]],
    );
    check(
        &case("end = { pc = 'code' }"),
        expect![[r#"
            error at `'lw a0, {{ x }}'`: this case ends where it starts, so no instruction would run; a run stops as soon as it is at `end.pc`
        "#]],
    );
}

#[test]
fn an_interleaving_test_sweeps_the_levels_of_optimisation() {
    let testset = "kind = 'interleave'\nfunction = 'f'\nschedule = 'each_point'";
    check(
        testset,
        expect![[r#"
            riscy:f, 2 of optimize
              Interleaving { optimize: "-O2", is_each_point: true, expects_failure: false, rest_after: 300 }
        "#]],
    );
    check(
        &format!("{testset}\noptimize = ['-Os', '-Os']"),
        expect![[r#"
            riscy:f, 1 of optimize
              Interleaving { optimize: "-Os", is_each_point: true, expects_failure: false, rest_after: 300 }
        "#]],
    );
}
