//! Measurements go in, and a snapshot shows the formula or the condition that is found. The drafts of whole functions
//! need QEMU, and are tested in `tests/cli/drafts.rs`.

use expect_test::{Expect, expect};

use super::conditions;
use super::fit::{Fit, Measurement, fit};
use super::hints::Hint;
use super::sheet::{Line, Value};

const NAMES: [&str; 3] = ["a", "b", "c"];

/// All combinations of some unequal sizes for `count` variables.
fn points(count: usize) -> Vec<Vec<i64>> {
    let sizes: &[i64] = if count == 1 { &[1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 31, 32, 33, 64] } else { &[1, 2, 3, 5, 8] };
    let mut all = vec![Vec::new()];
    for _ in 0..count {
        all = all.iter().flat_map(|known| sizes.iter().map(move |size| [known, &[*size][..]].concat())).collect();
    }
    all
}

fn check_fit(count: usize, extent: fn(&[i64]) -> i64, expected: Expect) {
    let points = points(count);
    let measurements: Vec<Measurement<'_>> = points.iter().map(|at| (&at[..], extent(at))).collect();
    let shown = match fit(&measurements, &Vec::from_iter(0..count), true) {
        Some(Fit::Exact(formula)) if formula.has_odd_constant() => format!("odd: {}", formula.show(&NAMES)),
        Some(Fit::Exact(formula)) => formula.show(&NAMES),
        Some(Fit::Bound(formula)) => format!("at most {}", formula.show(&NAMES)),
        Some(Fit::Broken(formula)) => format!("breaks {}", formula.show(&NAMES)),
        None => "none".to_owned(),
    };
    expected.assert_eq(&shown);
}

#[test]
fn an_extent_gets_its_simplest_formula() {
    check_fit(1, |_| 4, expect!["4"]);
    check_fit(1, |at| 2 * at[0], expect!["2 * a"]);
    check_fit(1, |at| at[0] * at[0], expect!["a * a"]);
    check_fit(1, |at| (at[0] + 7) / 8, expect!["(a + 7) // 8"]);
    check_fit(2, |at| at[1], expect!["b"]);
    check_fit(2, |at| at[0] + at[1] - 1, expect!["a + b - 1"]);
    check_fit(2, |at| 2 * at[0].max(at[1]) - 1, expect!["2 * max(a, b) - 1"]);
    check_fit(3, |at| at[0] * at[2], expect!["a * c"]);
    check_fit(3, |at| (at[0] - 1) * at[2] + at[1], expect!["b + a * c - c"]);
}

#[test]
fn a_mistake_is_not_taken_for_a_length() {
    check_fit(1, |at| at[0] + 1, expect!["odd: a + 1"]);
    check_fit(1, |at| (at[0] + 3) / 4 * 4, expect!["breaks a"]);
    check_fit(1, |at| at[0].max(2), expect!["breaks a"]);
    check_fit(1, |at| at[0] / 32 + 1, expect!["breaks (a + 31) // 32"]);
    check_fit(1, |at| at[0] / 4 * 4, expect!["at most a"]);
    check_fit(1, |at| at[0] * at[0] * 37 % 101, expect!["none"]);
}

fn check_conditions(count: usize, works: fn(&[i64]) -> bool, expected: Expect) {
    let points = points(count);
    let (good, bad): (Vec<&[i64]>, Vec<&[i64]>) = points.iter().map(Vec::as_slice).partition(|at| works(at));
    let learnt = conditions::learn(&Vec::from_iter(0..count), &good, bad);
    expected.assert_eq(&Vec::from_iter(learnt.iter().map(|one| one.show(&NAMES))).join(" and "));
}

#[test]
fn the_sizes_that_are_refused_give_conditions() {
    check_conditions(2, |_| true, expect![""]);
    check_conditions(2, |at| at[1] < at[0], expect!["b <= a - 1"]);
    check_conditions(2, |at| at[0] % at[1] == 0, expect!["a % b == 0"]);
    check_conditions(3, |at| at[0] + at[1] <= at[2], expect!["a + b <= c"]);
    check_conditions(2, |at| at != [3, 5], expect![""]);
}

#[test]
fn a_name_hints_at_what_a_number_is_for() {
    let names =
        ["numTaps", "params.stride.w", "ifftFlag", "out_shift", "activation.min", "ch_mult", "value", "isolated"];
    expect!["[Size, Step, Flag, Shift, Low, Step, None, None]"].assert_eq(&format!("{:?}", names.map(Hint::of_number)));
}

#[test]
fn versions_merge_only_where_an_expression_can_tell_them_apart() {
    let table = |kind: &str, len: &str| Value::Table(vec![Line::text("kind", kind), Line::expression("len", len)]);
    let merged = |versions: [(&str, &Value); 2]| Value::merge(&versions).map(|value| value.to_toml());
    let plain = table("input", "n");
    expect![[r#"{ kind = "input", len = "n if fixed else 2 * n" }"#]]
        .assert_eq(&merged([("q15", &plain), ("f32", &table("input", "2 * n"))]).unwrap());
    assert_eq!(merged([("q15", &plain), ("f32", &table("inplace", "n"))]), None);
}
