//! Every form of report, made from the one small report in tests.json.

use expect_test::{Expect, expect};
use regex::Regex;

use super::{Actions, Annotation, Report, bench_csv, failure_block, junit, summary};

fn check(render: impl FnOnce(&Report) -> String, expected: Expect) {
    let report: Report = serde_json::from_str(include_str!("tests.json")).unwrap();
    expected.assert_eq(&format!("{}\n", render(&report).trim_end()));
}

#[test]
fn the_summary_shows_one_of_the_cases_that_fail_alike() {
    check(
        |report| summary(report, false),
        expect![[r#"
        error: unknown name `lenn`
          --> fir/testset.toml:14:8

        FAIL dot:riscy:dot_i16:len=2
          out: 1 of 2 elements differs, by at most 16 (allowed: 1)
            index  expected  actual
                1      -212    -228
          at dot/testset.toml:9
          again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case dot:riscy:dot_i16:len=2
          and 1 more case like it, in 2 tests

        CRASH scale:ibex:scale:mode=a b
          illegal instruction (mcause 2) in scale
          at scale.c:7
          it printed:
            100% <done> ]]> \x1b[0m
          again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case 'scale:ibex:scale:mode=a b'

        ERROR scale:riscy:scale_f32:mode=c
          nothing defines scale_f32
          again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case scale:riscy:scale_f32:mode=c

        NOTE operation: signed overflow in dot_i16
          at dot.c:4
          in 1 case, such as: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case dot:riscy:dot_i16:len=1

        warning: nothing in this run reads the --config key `taps`
        1 passed case printed something: see the reports, or run one with --case
        skipped 1 case: ibex has no fpu
        8 cases on gvsoc, seed 5: 2 passed, 2 failed, 1 crashed, 1 error, 1 skipped, 1 known failure; 1 planning issue; 1 known planning issue
    "#]],
    );
}

#[test]
fn a_failure_block_ends_with_a_command_that_is_quoted_for_the_shell() {
    check(
        |report| failure_block(report, &report.cases[3]),
        expect![[r#"
        CRASH scale:ibex:scale:mode=a b
          illegal instruction (mcause 2) in scale
          at scale.c:7
          it printed:
            100% <done> ]]> \x1b[0m
          again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case 'scale:ibex:scale:mode=a b'
    "#]],
    );
}

#[test]
fn a_case_that_does_not_fail_the_run_has_no_command() {
    check(
        |report| failure_block(report, &report.cases[0]) + "\n" + &failure_block(report, &report.cases[4]),
        expect![[r#"
            PASS dot:riscy:dot_i16:len=1
              it printed:
                hello
            KNOWN scale:ibex:scale:mode=c
              no result within 1 s
        "#]],
    );
}

/// The XML without the present time, and with a line for each suite and case.
fn junit_xml(report: &Report) -> String {
    let mut xml = Vec::new();
    junit::write(report, &mut xml).unwrap();
    let xml = String::from_utf8(xml).unwrap();
    let timeless = Regex::new(r#"timestamp="[^"]*""#).unwrap().replace_all(&xml, r#"timestamp="…""#);
    timeless.replace("><test", ">\n<test")
}

#[test]
fn junit_has_a_suite_for_each_testset() {
    check(
        junit_xml,
        expect![[r#"
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        <testsuite skipped="0" id="0" name="dot" package="testsuite/dot" tests="3" errors="0" failures="2" hostname="localhost" timestamp="…" time="0.5">
        <testcase name="dot_i16:len=1" time="0.5" classname="gvsoc.dot.riscy"><system-out><![CDATA[hello
        ]]></system-out></testcase>
        <testcase name="dot_i16:len=2" time="0" classname="gvsoc.dot.riscy"><failure type="mismatch" message="out: 1 of 2 elements differs, by at most 16 (allowed: 1)"><![CDATA[FAIL dot:riscy:dot_i16:len=2
          out: 1 of 2 elements differs, by at most 16 (allowed: 1)
            index  expected  actual
                1      -212    -228
          at dot/testset.toml:9
          again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case dot:riscy:dot_i16:len=2]]></failure></testcase>
        <testcase name="dot_i16:len=3" time="0" classname="gvsoc.dot.ibex"><failure type="mismatch" message="out: 1 of 3 elements differs, by at most 40 (allowed: 1)"><![CDATA[FAIL dot:ibex:dot_i16:len=3
          out: 1 of 3 elements differs, by at most 40 (allowed: 1)
          at dot/testset.toml:9
          again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case dot:ibex:dot_i16:len=3]]></failure></testcase></testsuite>
        <testsuite skipped="1" id="1" name="fir" package="testsuite/fir" tests="2" errors="1" failures="0" hostname="localhost" timestamp="…" time="0">
        <testcase name="planning issue 1" time="0" classname="gvsoc.fir"><error type="planning" message="unknown name `lenn`"><![CDATA[unknown name `lenn`
          --> fir/testset.toml:14:8]]></error></testcase>
        <testcase name="planning issue 2" time="0" classname="gvsoc.fir"><skipped type="known_failure" message="not written yet"/></testcase></testsuite>
        <testsuite skipped="2" id="2" name="scale" package="testsuite/scale" tests="5" errors="1" failures="1" hostname="localhost" timestamp="…" time="0">
        <testcase name="scale:mode=a b" time="0" classname="gvsoc.scale.ibex"><failure type="trap" message="illegal instruction (mcause 2) in scale"><![CDATA[CRASH scale:ibex:scale:mode=a b
          illegal instruction (mcause 2) in scale
          at scale.c:7
          it printed:
            100% <done> ]] > \x1b[0m
          again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case 'scale:ibex:scale:mode=a b']]></failure><system-out><![CDATA[100% <done> ]] > \x1b[0m
        ]]></system-out></testcase>
        <testcase name="scale:mode=c" time="0" classname="gvsoc.scale.ibex"><skipped type="known_failure" message="waits for a fix"/></testcase>
        <testcase name="scale:mode=d" time="0" classname="gvsoc.scale.ibex"/>
        <testcase name="scale_f32:mode=c" time="0" classname="gvsoc.scale.ibex"><skipped type="skipped" message="ibex has no fpu"/></testcase>
        <testcase name="scale_f32:mode=c" time="0" classname="gvsoc.scale.riscy"><error type="build" message="nothing defines scale_f32"><![CDATA[ERROR scale:riscy:scale_f32:mode=c
          nothing defines scale_f32
          again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case scale:riscy:scale_f32:mode=c]]></error></testcase></testsuite></testsuites>
    "#]],
    );
}

#[test]
fn the_csv_has_a_line_for_each_case_with_a_bench_key() {
    check(
        |report| String::from_utf8(bench_csv::render(report).unwrap()).unwrap(),
        expect![[r#"
        name,device,dimension,cycles,instructions,ipc,imiss,ld_stall,tcdm_cont,ops,mpc
        dot_i16,riscy,len=1,30,20,0.667,0,2,1,3,0.100
        scale,ibex,"'=d, e",,12,,,,,,
    "#]],
    );
}

fn annotations(report: &Report) -> String {
    let actions = Actions { root_in_repository: "firmware".into() };
    actions.commands(Annotation::of_report(report)).join("\n")
}

#[test]
fn annotations_are_escaped_and_placed_within_the_repository() {
    check(
        annotations,
        expect![[r#"
        ::error file=firmware/fir/testset.toml,line=14,title=fir::unknown name `lenn`
        ::error file=firmware/dot/testset.toml,line=9,title=dot_i16 on gvsoc%3A 2 cases::FAIL dot:riscy:dot_i16:len=2%0A  out: 1 of 2 elements differs, by at most 16 (allowed: 1)%0A    index  expected  actual%0A        1      -212    -228%0A  at dot/testset.toml:9%0A  again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case dot:riscy:dot_i16:len=2
        ::error file=firmware/scale.c,line=7,title=scale on gvsoc%3A 1 case::CRASH scale:ibex:scale:mode=a b%0A  illegal instruction (mcause 2) in scale%0A  at scale.c:7%0A  it printed:%0A    100%25 <done> ]]> \x1b[0m%0A  again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case 'scale:ibex:scale:mode=a b'
        ::error title=scale_f32 on gvsoc%3A 1 case::ERROR scale:riscy:scale_f32:mode=c%0A  nothing defines scale_f32%0A  again: TFLAGS='-O3 -g' cargo xtask test 'my tests' --seed 5 --case scale:riscy:scale_f32:mode=c
    "#]],
    );
}
