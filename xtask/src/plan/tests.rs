//! A testset and a selection go in, and the ids of the plan's cases come out.
//!
//! Users store case ids in known failures, scripts and reports. So the ids that these tests show may never change.

use std::sync::Arc;

use expect_test::{Expect, expect};

use super::{CaseId, Plan, Planner, RunPlatforms, Selection, Shard};
use crate::input::testset::sample;

/// The end of every kernel's testset here.
const KERNEL: &str = r#"
function = "scale"
reference = { rust = "model" }
args = [{ name = "out", kind = "output", type = "int", len = "len" }]
"#;

fn plan(testset: &str, selection: &Selection) -> Result<Plan, String> {
    let (project, testsets) = sample::load(testset);
    assert!(testsets.unreadable.is_empty(), "{:?}", testsets.unreadable);
    let platform = project.platform("qemu").unwrap();
    let devices: Vec<_> = project.devices(&platform).unwrap().into_iter().map(Arc::new).collect();
    let platforms = RunPlatforms { platform: &platform, oracles: &[], project: &project };
    Planner { platforms, devices: &devices, corners: &Default::default() }
        .plan(selection, &testsets.read, Vec::new())
        .map_err(|error| error.summary())
}

/// Shows each case as its sample number and its id, and then the planning issues.
fn check(plan: Result<Plan, String>, expected: Expect) {
    let plan = match plan {
        Ok(plan) => plan,
        Err(error) => return expected.assert_eq(&format!("error: {error}\n")),
    };
    let mut shown = String::new();
    for test in &plan.tests {
        for case in &test.cases {
            let sample = case.sample.map_or("-".to_owned(), |sample| sample.to_string());
            let skip = case.skip.as_ref().map_or(String::new(), |skip| format!(" ({})", skip.message));
            shown += &format!("{sample} {}{skip}\n", test.info.case_id(&case.point));
        }
    }
    for issue in &plan.issues {
        shown += &format!("issue: {}\n", issue.diagnostic.summary());
    }
    expected.assert_eq(&shown);
}

fn kernel(head: &str, selection: Selection) -> Result<Plan, String> {
    plan(&format!("{head}\n{KERNEL}"), &selection)
}

fn named(ids: &[&str]) -> Selection {
    let cases = ids.iter().map(|id| CaseId::from((*id).to_owned())).collect();
    Selection { cases: Some(cases), cases_must_exist: true, ..Selection::default() }
}

#[test]
fn an_id_names_the_testset_the_device_the_function_and_the_point() {
    let head = "sweep = { len = [3, 1], gain = [-0.5, 2.0] }";
    check(
        kernel(head, Selection::default()),
        expect![[r#"
        0 dsp/scale:riscy:scale:len=3,gain=-0.5
        1 dsp/scale:riscy:scale:len=3,gain=2.0
        2 dsp/scale:riscy:scale:len=1,gain=-0.5
        3 dsp/scale:riscy:scale:len=1,gain=2.0
    "#]],
    );
    let head = "trials = 2\nsweep = { len = [1], mode = ['a b'], flag = [true], taps = [[1, -2]] }";
    check(
        kernel(head, Selection::default()),
        expect![[r#"
        0 dsp/scale:riscy:scale:len=1,mode=a b,flag=true,taps=[1 -2],trial=0
        1 dsp/scale:riscy:scale:len=1,mode=a b,flag=true,taps=[1 -2],trial=1
    "#]],
    );
    let head = "versions = ['i16', 'f32_parallel']\ndevices = ['riscy', 'ibex']\nsweep = { len = [4] }";
    check(
        kernel(head, Selection::default()),
        expect![[r#"
        0 dsp/scale:riscy:scale_i16:len=4
        0 dsp/scale:riscy:scale_f32_parallel:len=4
        0 dsp/scale:ibex:scale_i16:len=4
        0 dsp/scale:ibex:scale_f32_parallel:len=4 (needs 2 cores, and ibex has 1)
    "#]],
    );
}

#[test]
fn the_other_kinds_of_test_have_ids_of_the_same_form() {
    let instructions = "kind = 'isa'\ncases = [{ name = 'addi', sweep = { imm = [-1, 7] }, asm = 'nop', end = {} }]";
    check(
        plan(instructions, &Selection::default()),
        expect![[r#"
        0 dsp/scale:riscy:addi:imm=-1
        1 dsp/scale:riscy:addi:imm=7
    "#]],
    );
    check(
        plan("kind = 'interleave'\nfunction = 'push'", &Selection::default()),
        expect![[r#"
        0 dsp/scale:riscy:push:optimize=-O0
        1 dsp/scale:riscy:push:optimize=-O2
    "#]],
    );
}

const TEN: &str = "sweep = { len = { from = 1, to = 10 } }";

#[test]
fn samples_are_spread_from_the_first_to_the_last() {
    check(
        kernel(TEN, Selection { max_samples: Some(3), ..Selection::default() }),
        expect![[r#"
        0 dsp/scale:riscy:scale:len=1
        5 dsp/scale:riscy:scale:len=6
        9 dsp/scale:riscy:scale:len=10
    "#]],
    );
    check(
        kernel(TEN, Selection { sample: Some(9), ..Selection::default() }),
        expect![[r#"
        9 dsp/scale:riscy:scale:len=10
    "#]],
    );
    check(kernel(TEN, Selection { sample: Some(10), ..Selection::default() }), expect![""]);
}

#[test]
fn flags_may_name_values_outside_the_sweep_but_no_other_names() {
    let set = |written: &str| Selection { overrides: vec![written.parse().unwrap()], ..Selection::default() };
    check(
        kernel(TEN, set("len=40,2..3,2")),
        expect![[r#"
        0 dsp/scale:riscy:scale:len=40
        1 dsp/scale:riscy:scale:len=2
        2 dsp/scale:riscy:scale:len=3
    "#]],
    );
    check(
        kernel(TEN, set("lem=1")),
        expect![[r#"
            error: --set lem: no testset has a sweep named `lem`; did you mean `len`?
        "#]],
    );
    check(
        kernel(TEN, named(&["dsp/scale:riscy:scale:len=99", "dsp/scale:riscy:scale:len=2"])),
        expect![[r#"
        1 dsp/scale:riscy:scale:len=2
        - dsp/scale:riscy:scale:len=99
    "#]],
    );
    check(
        kernel(TEN, named(&["dsp/scale:riscy:scale:n=2"])),
        expect![[r#"
            error: --case dsp/scale:riscy:scale:n=2: this test's ids have the form dsp/scale:riscy:scale:len=VALUE
        "#]],
    );
    check(
        kernel(TEN, named(&["dsp/scale:riscy:other:len=2"])),
        expect![[r#"
            error: dsp/scale:riscy:other:len=2: there is no such test; an id is TESTSET:DEVICE:FUNCTION:PARAMS, as `list` prints it
        "#]],
    );
}

#[test]
fn a_point_that_cannot_be_planned_costs_only_its_own_case() {
    check(
        kernel("sweep = { len = [-1, 2, -3] }", Selection::default()),
        expect![[r#"
        1 dsp/scale:riscy:scale:len=2
        issue: this is -1, and must be at least 0 (in dsp/scale:riscy:scale:len=-1 and 1 more case)
    "#]],
    );
}

#[test]
fn shards_cut_the_plan_into_stretches() {
    let shard = |index| kernel(TEN, Selection::default()).map(|plan| Shard { index, count: 3 }.of(plan, ()));
    check(
        shard(1),
        expect![[r#"
        0 dsp/scale:riscy:scale:len=1
        1 dsp/scale:riscy:scale:len=2
        2 dsp/scale:riscy:scale:len=3
    "#]],
    );
    check(
        shard(2),
        expect![[r#"
        3 dsp/scale:riscy:scale:len=4
        4 dsp/scale:riscy:scale:len=5
        5 dsp/scale:riscy:scale:len=6
        6 dsp/scale:riscy:scale:len=7
    "#]],
    );
    check(
        shard(3),
        expect![[r#"
        7 dsp/scale:riscy:scale:len=8
        8 dsp/scale:riscy:scale:len=9
        9 dsp/scale:riscy:scale:len=10
    "#]],
    );
}

/// Shows the cases that are chosen for corner runs, with their number of runs if each cost the same.
fn check_corners(sweep: &str, len: &str, selection: Selection, expected: Expect) {
    let args = format!("args = [{{ name = 'x', kind = 'inplace', type = 'int', len = '{len}' }}]");
    let testset = format!("sweep = {{ {sweep} }}\nfunction = 'scale'\nreference = {{ rust = 'model' }}\n{args}");
    let mut shown = String::new();
    for case in &plan(&testset, &selection).unwrap().tests[0].cases {
        if let Some(budget) = case.corners {
            shown += &format!("{}: {}\n", case.point, budget.runs(26_000, 2));
        }
    }
    expected.assert_eq(&shown);
}

#[test]
fn corners_go_to_a_short_case_one_with_a_tail_a_wide_one_and_the_largest() {
    let all = Selection::default;
    check_corners(
        "len = [0, 1, 2, 4, 15, 16, 31, 32, 100, 4096]",
        "len",
        all(),
        expect![[r#"
        len=2: 100
        len=31: 400
        len=100: 400
        len=4096: 100
    "#]],
    );
    check_corners(
        "len = { from = 0, to = 40 }",
        "len",
        all(),
        expect![[r#"
            len=2: 83
            len=9: 83
            len=10: 83
            len=39: 666
            len=40: 83
        "#]],
    );
    check_corners(
        "m = [0, 4, 5], n = [2, 7, 8]",
        "m * n",
        all(),
        expect![[r#"
            m=4,n=2: 90
            m=5,n=2: 90
            m=5,n=7: 727
            m=5,n=8: 90
        "#]],
    );
    check_corners(
        "len = [0]",
        "len",
        all(),
        expect![[r#"
        len=0: 1000
    "#]],
    );
}

#[test]
fn corners_reach_each_value_of_a_sweep_that_is_no_size() {
    let sweep = "len = [4, 31], shift = [0, 7, 15], mode = ['up', 'down']";
    check_corners(
        sweep,
        "len",
        Selection::default(),
        expect![[r#"
        len=4,shift=15,mode=down: 83
        len=31,shift=0,mode=down: 83
        len=31,shift=7,mode=up: 83
        len=31,shift=15,mode=down: 750
    "#]],
    );
}

#[test]
fn a_named_case_gets_the_whole_budget() {
    let all = plan(&format!("sweep = {{ len = [1] }}\n{KERNEL}"), &Selection::default()).unwrap();
    let id = all.tests[0].info.case_id(&all.tests[0].cases[0].point);
    let selection = Selection { with_all_corners: [id].into(), ..Selection::default() };
    check_corners(
        "len = [1, 3, 31]",
        "len",
        selection,
        expect![[r#"
        len=1: 1000
        len=3: 100
        len=31: 900
    "#]],
    );
}
