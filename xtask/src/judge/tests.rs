//! What a reference expects and what a kernel has left go in. A snapshot shows the findings and the margins.

mod check;

use expect_test::expect;

use self::check::Leaves::{Added, Nothing, Returned, Values};
use self::check::{Trial, check};
use crate::base::{Finding, FindingKind};
use crate::reference::Subject;
use crate::spec::builder::{array, c_type};
use crate::spec::{Array, ArrayRole, CaseSpec, Interval, MismatchTable, ReturnKind, Tolerance};

fn output(type_name: &str, len: usize, tolerance: Tolerance) -> CaseSpec {
    let out = Array { check: Some(tolerance), ..array(ArrayRole::Output, type_name, len) };
    CaseSpec::empty().with_array("out", out)
}

fn exact_output(type_name: &str, len: usize) -> CaseSpec {
    output(type_name, len, Tolerance::default())
}

fn within(abs: f64) -> Tolerance {
    Tolerance { abs, ..Tolerance::default() }
}

#[test]
fn a_tolerance_admits_its_own_end_and_nothing_beyond() {
    let trial = Trial::new(output("int16_t", 3, within(2.0)), &[Values(&[10.0, -20.0, 30.0])]);
    check(
        &trial,
        &[Values(&[12.0, -22.0, 30.0])],
        expect![[r#"
        right: {"arg":"out","error":2.0,"allowed":2.0}
    "#]],
    );
    check(
        &trial,
        &[Values(&[12.0, -23.0, 30.0])],
        expect![[r#"
        Mismatch [slight]: out: 1 of 3 elements differs, by at most 3 (allowed: 2)
          index  expected  actual
              1       -20     -23
    "#]],
    );
    check(
        &trial,
        &[Values(&[26.0, -20.0, 0.0])],
        expect![[r#"
        Mismatch: out: 2 of 3 elements differ, by at most 30 (allowed: 2)
          index  expected  actual
              0        10      26
              2        30       0
    "#]],
    );
}

#[test]
fn the_table_of_wrong_elements_is_as_long_as_the_case_asks() {
    let trial = |table| Trial::new(CaseSpec { table, ..exact_output("uint8_t", 10) }, &[Values(&[1.0; 10])]);
    check(
        &trial(MismatchTable::None),
        &[Values(&[3.0; 10])],
        expect![[r#"
        Mismatch: out: 10 of 10 elements differ, by at most 2 (allowed: 0)
    "#]],
    );
    check(
        &trial(MismatchTable::FirstRows),
        &[Values(&[3.0; 10])],
        expect![[r#"
        Mismatch: out: 10 of 10 elements differ, by at most 2 (allowed: 0)
          index  expected  actual
              0         1       3
              1         1       3
              2         1       3
              3         1       3
              4         1       3
              5         1       3
              6         1       3
              7         1       3
    "#]],
    );
    check(
        &trial(MismatchTable::AllRows),
        &[Values(&[3.0; 10])],
        expect![[r#"
        Mismatch: out: 10 of 10 elements differ, by at most 2 (allowed: 0)
          index  expected  actual
              0         1       3
              1         1       3
              2         1       3
              3         1       3
              4         1       3
              5         1       3
              6         1       3
              7         1       3
              8         1       3
              9         1       3
    "#]],
    );
}

#[test]
fn a_mismatch_names_its_likely_cause() {
    let brief = |type_name| CaseSpec { table: MismatchTable::None, ..exact_output(type_name, 2) };
    let right = [Values(&[5.0, 6.0])];
    check(
        &Trial::new(brief("int16_t"), &right),
        &[Nothing],
        expect![[r#"
        Mismatch: out: 2 of 2 elements differ, by at most 10286 (allowed: 0); left unwritten
    "#]],
    );
    check(
        &Trial::new(brief("int16_t"), &right),
        &[Added(&[5.0, 6.0])],
        expect![[r#"
        Mismatch: out: 2 of 2 elements differ, by at most 10292 (allowed: 0); added to instead of set
    "#]],
    );
    check(
        &Trial::new(brief("float"), &right),
        &[Nothing],
        expect![[r#"
        Mismatch: out: 2 of 2 elements differ, by at most 76292200333318 (allowed: 0); left unwritten, or added to instead of set
    "#]],
    );
    check(
        &Trial::new(brief("int16_t"), &[Nothing]),
        &right,
        expect![[r#"
        Mismatch: out: 2 of 2 elements differ, by at most 10286 (allowed: 0); written where the reference writes nothing
    "#]],
    );
}

#[test]
fn nan_and_the_sign_of_zero_count() {
    let trial = Trial::new(exact_output("float", 2), &[Values(&[0.0, f64::NAN])]);
    check(
        &trial,
        &[Values(&[0.0, -f64::NAN])],
        expect![[r#"
        right: {"arg":"out","error":0.0,"allowed":0.0}
    "#]],
    );
    check(
        &trial,
        &[Values(&[-0.0, f64::NAN])],
        expect![[r#"
        Mismatch: out: 1 of 2 elements differs: expected 0.0, got -0.0
          index  expected  actual
              0       0.0    -0.0
    "#]],
    );
    check(
        &trial,
        &[Values(&[0.0, 1.0])],
        expect![[r#"
        Mismatch: out: 1 of 2 elements differs: expected NaN, got 1.0
          index  expected  actual
              1       NaN     1.0
    "#]],
    );
    let lenient = Trial::new(output("float", 1, within(1e30)), &[Values(&[1.0])]);
    check(
        &lenient,
        &[Values(&[f64::NAN])],
        expect![[r#"
        Mismatch: out: 1 of 1 element differs: expected 1.0, got NaN
          index  expected  actual
              0       1.0     NaN
    "#]],
    );
}

#[test]
fn a_float_with_bounds_is_measured_in_ulp_outside_them() {
    let one = i128::from(1f32.to_bits());
    let ulp_above_one = |steps: f64| 1.0 + steps * f64::from(f32::EPSILON);
    let trial = Trial::new(exact_output("float", 1), &[Values(&[1.0])]).expecting(|expected| {
        expected.bounds = vec![Interval::between(one - 2, one + 2)];
        expected.in_any_order = vec![Interval::between(one - 4, one + 4)];
    });
    check(
        &trial,
        &[Values(&[ulp_above_one(2.0)])],
        expect![[r#"
        right: {"arg":"out","error":2.384185791015625e-7,"allowed":2.384185791015625e-7}
    "#]],
    );
    check(
        &trial,
        &[Values(&[ulp_above_one(3.0)])],
        expect![[r#"
        Mismatch [slight]: out: 1 of 1 element differs; 1.0000004 lies 1 ulp outside [0.9999999, 1.0000002]; that is right for another order of summation, which `standard = "any_order"` allows
          index  expected     actual                 allowed  outside by
              0       1.0  1.0000004  [0.9999999, 1.0000002]           1
    "#]],
    );
    check(
        &trial,
        &[Values(&[ulp_above_one(19.0)])],
        expect![[r#"
        Mismatch: out: 1 of 1 element differs; 1.0000023 lies 17 ulp outside [0.9999999, 1.0000002]
          index  expected     actual                 allowed  outside by
              0       1.0  1.0000023  [0.9999999, 1.0000002]          17
    "#]],
    );
}

#[test]
fn a_signal_to_noise_ratio_judges_the_whole_array() {
    let tolerance = Tolerance { snr_db: Some(40.0), ..Tolerance::default() };
    let trial = Trial::new(output("int16_t", 2, tolerance), &[Values(&[3000.0, 4000.0])]);
    check(
        &trial,
        &[Values(&[3000.0, 4049.0])],
        expect![[r#"
        right: {"arg":"out","error":49.0,"allowed":28767.0}
    "#]],
    );
    check(
        &trial,
        &[Values(&[3001.0, 4051.0])],
        expect![[r#"
        Mismatch: out: the signal-to-noise ratio is 39.8 dB (required: 40)
          index  expected  actual
              1      4000    4051
              0      3000    3001
    "#]],
    );
}

#[test]
fn no_tolerance_applies_where_the_reference_wrote_nothing() {
    let trial = Trial::new(output("int16_t", 2, within(5.0)), &[Values(&[100.0, 100.0])]);
    let trial = trial.expecting(|expected| expected.unwritten = vec![false, true]);
    check(
        &trial,
        &[Values(&[101.0, 101.0])],
        expect![[r#"
        Mismatch [slight]: out: 1 of 2 elements differs, by at most 1 (allowed: 0)
          index  expected  actual
              1       100     101
    "#]],
    );
}

#[test]
fn only_the_first_wrong_call_is_reported() {
    let trial = Trial::new(exact_output("int32_t", 1).with_calls(3), &[Values(&[1.0]), Values(&[2.0]), Values(&[3.0])]);
    check(
        &trial,
        &[Values(&[1.0]), Values(&[7.0]), Values(&[8.0])],
        expect![[r#"
        Mismatch: out: 1 of 1 element differs, by at most 5 (allowed: 0), in call 2 of 3
          index  expected  actual
              0         2       7
    "#]],
    );
}

#[test]
fn a_returned_value_or_pointer_is_compared() {
    let returning = |kind| CaseSpec::empty().with_array("x", array(ArrayRole::Input, "int32_t", 4)).with_return(kind);
    let value =
        Trial::new(returning(ReturnKind::Value { ty: c_type("int8_t"), tolerance: within(1.0) }), &[Returned(-5)]);
    check(
        &value,
        &[Returned(-4)],
        expect![[r#"
        right: {"arg":"return","error":1.0,"allowed":1.0}
    "#]],
    );
    check(
        &value,
        &[Returned(5)],
        expect![[r#"
        Mismatch: return: expected -5, got 5, off by 10 (allowed: 1)
    "#]],
    );
    let pointer = Trial::new(returning(ReturnKind::PointerInto(0)), &[Returned(8)]);
    check(
        &pointer,
        &[Returned(6)],
        expect![[r#"
        Mismatch: return: expected &x[2], got x +6 bytes
    "#]],
    );
    check(
        &pointer,
        &[Returned(Subject::NULL_OFFSET)],
        expect![[r#"
        Mismatch: return: expected &x[2], got NULL
    "#]],
    );
}

#[test]
fn a_changed_input_is_found_although_nothing_compares_it() {
    let spec = CaseSpec::empty().with_array("x", array(ArrayRole::Input, "int32_t", 2));
    check(
        &Trial::new(spec, &[Nothing]),
        &[Added(&[0.0, 1.0])],
        expect![[r#"
        InputModified: x: this input was changed, at x[1]
    "#]],
    );
}

#[test]
fn an_oracle_is_named_and_its_fault_counts_only_for_a_right_kernel() {
    let trial = || Trial::new(exact_output("int32_t", 1), &[Values(&[1.0])]);
    check(
        &trial().with_oracle(&[Values(&[4.0])], None),
        &[Values(&[1.0])],
        expect![[r#"
        Mismatch: out: 1 of 1 element differs, by at most 3 (allowed: 0), against host
          index  expected  actual
              0         4       1
    "#]],
    );
    let fault = Finding::new(FindingKind::Mismatch, "the oracle's own fault");
    let faulty = trial().with_oracle(&[Values(&[1.0])], Some(fault));
    check(
        &faulty,
        &[Values(&[1.0])],
        expect![[r#"
        Mismatch: the oracle's own fault
    "#]],
    );
    check(
        &faulty,
        &[Values(&[4.0])],
        expect![[r#"
            Mismatch: out: 1 of 1 element differs, by at most 3 (allowed: 0)
              index  expected  actual
                  0         1       4
        "#]],
    );
}

#[test]
fn a_margin_says_when_a_pass_means_little() {
    let wide = Trial::new(output("int16_t", 2, within(9.0)), &[Values(&[3.0, -9.0])]);
    check(
        &wide,
        &[Values(&[3.0, -9.0])],
        expect![[r#"
        right: {"arg":"out","error":0.0,"allowed":9.0,"zero_passes":true}
    "#]],
    );
    let all_nan = Trial::new(exact_output("float", 1), &[Values(&[f64::NAN])]);
    check(
        &all_nan,
        &[Values(&[f64::NAN])],
        expect![[r#"
        right: {"arg":"out","error":0.0,"allowed":0.0,"all_nan":"finite"}
    "#]],
    );
}
