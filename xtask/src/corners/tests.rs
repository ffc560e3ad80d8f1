//! The runs that a case gets: their order, their ranges, and the pairs that they hold.

use std::collections::{BTreeSet, HashSet};

use expect_test::{Expect, expect};

use super::edges::TIERS;
use super::{CornerRuns, Input};
use crate::config::Corner;
use crate::spec::builder::{array, c_type};
use crate::spec::{Array, ArrayRole, CaseSpec, Data, Edges, Element, Number, Point, Reference};
use crate::stimulus::{StartState, Streams};

fn case() -> CaseSpec {
    let reference = Reference::Python { script: std::path::Path::new("model.py").into(), env: ().into() };
    CaseSpec { reference, ..CaseSpec::empty() }
}

fn input(type_name: &str, len: usize) -> Array {
    array(ArrayRole::Input, type_name, len)
}

fn streams(seed: u64) -> Streams {
    Streams::new(seed, "kernel", &Point::default())
}

fn runs(spec: &CaseSpec, seed: u64, skipped: &[Corner]) -> CornerRuns {
    CornerRuns::new(Input::all(spec).into(), &streams(seed), skipped)
}

/// The values that the target gets in each argument of a spec.
fn values(spec: &CaseSpec) -> Vec<Vec<u64>> {
    let start = StartState::new(spec, false, &streams(0));
    let mut all = Vec::new();
    for (index, arg) in spec.args.iter().enumerate() {
        all.push(match arg.array() {
            Some(array) => {
                let calls = 0..array.times_loaded(spec.calls);
                calls.flat_map(|call| array.ty.element.load_all(start.loaded(index, call))).collect()
            }
            None => vec![start.scalars[index]],
        });
    }
    all
}

fn check(spec: &CaseSpec, count: usize, expected: Expect) {
    let lines = runs(spec, 0, &[]).take(count).map(|run| format!("{}: {}\n", run.corner, run.words(spec)));
    expected.assert_eq(&lines.collect::<String>());
}

#[test]
fn two_arrays_get_nearly_every_corner_before_any_gets_a_second_run() {
    let spec = case()
        .with_array("a", input("int16_t", 7))
        .with_array("b", input("int16_t", 7))
        .with_array("out", array(ArrayRole::Output, "int16_t", 7));
    check(
        &spec,
        30,
        expect![[r#"
            least: a = all -32768, b = all -32768
            greatest: a = all 32767, b = all 32767
            nan: out = all bits set at the start, NaN in the registers that carry no argument
            edges: a = edge values, b = edge values
            opposite: a = all -32768, b = all 32767
            opposite: a = all 32767, b = all -32768
            zero: a = all 0, b = all 0
            negative: a = all negative, b = all negative
            positive: a = all positive, b = all positive
            rising: a = rising from -32768 to 32767, b = rising from -32768 to 32767
            falling: a = falling from 32767 to -32768, b = falling from 32767 to -32768
            alternating: a = -32768 and 32767 in turn, b = -32768 and 32767 in turn
            magnitudes: a = mixed magnitudes, b = mixed magnitudes
            small: a = a few small values, b = a few small values
            silence: a = random, but 0 from index 2 to 3, b = random, but 0 from index 2 to 3
            equal: a = random, b = a
            one_difference: a = random, b = a but for index 6
            single: a = all 0 but for 32767 at index 6, b = all 0 but for 32767 at index 6
            halves: a = odd multiples of powers of two, b = odd multiples of powers of two
            nearly_equal: a = nearly equal values, b = nearly equal values
            constant: a = all 32452, b = all 11454
            junk: negative junk in the registers that carry no argument
            pairs: a = [-32768, 32767, 0, 1, ...], b = [-32768, 32767, 0, 1, ...]
            pairs: a = [0, 1, -1, -32768, ...], b = [1, -1, -32768, 0, ...]
            pairs: a = [-1, -32768, 32767, 0, ...], b = [32767, 1, -1, -32768, ...]
            edges: a = [-32768, 32767, 0, 1, ...], b = [-32768, 32767, 0, 1, ...]
            constant: a = all 1, b = all 1
            constant: a = all -1, b = all -1
            pairs: a = [32767, 0, 1, -1, ...], b = [-32768, 32767, 0, 1, ...]
            pairs: a = [1, -1, -32768, 32767, ...], b = [-16384, 2, 32766, 16384, ...]
        "#]],
    );
}

#[test]
fn a_scalar_has_no_shapes_and_gets_no_value_twice() {
    let spec = case().with_scalar("x", c_type("float"), Data::any(c_type("float")));
    check(
        &spec,
        18,
        expect![[r#"
        least: x = -1.0
        greatest: x = 1.0
        nan: NaN in the registers that carry no argument
        edges: x = 0.99999994
        zero: x = 0.0
        negative: x = -0.964047
        positive: x = 0.97064817
        magnitudes: x = -0.12352429
        halves: x = -3.874302e-7
        tiny: x = 2.24362e-21
        subnormal: x = -4.324e-42
        nearly_equal: x = -0.56352043
        constant: x = 0.9903611
        junk: negative junk in the registers that carry no argument
        magnitudes: x = 0.0013495464
        edges: x = -0.99999994
        halves: x = 0.125
        small: x = -1.8892437e-9
    "#]],
    );
}

#[test]
fn a_case_with_fixed_values_gets_only_the_poison() {
    let spec = case()
        .with_scalar("len", c_type("int"), Data::Repeat(3))
        .with_array("a", Array { data: Data::Repeat(5), ..input("float", 3) })
        .with_array("zeros", Array { data: Data::Repeat(0), ..array(ArrayRole::Output, "float", 3) })
        .with_array("work", array(ArrayRole::Scratch, "float", 3));
    check(
        &spec,
        10,
        expect![[r#"
        nan: work = all NaN at the start, NaN in the registers that carry no argument
        junk: negative junk in the registers that carry no argument
    "#]],
    );
    let nan = runs(&spec, 0, &[]).next().unwrap().apply_to(&spec);
    assert_eq!(values(&nan), [vec![3], vec![5; 3], vec![0; 3], vec![0xffff_ffff; 3]]);
}

#[test]
fn every_value_lies_in_its_range() {
    let whole = |value: i128| Number::Integer(value);
    let ranges = [
        ("int8_t", whole(-128), whole(127)),
        ("uint8_t", whole(200), whole(203)),
        ("int16_t", whole(-9), whole(-9)),
        ("int32_t", whole(-100_000), whole(-3)),
        ("int64_t", whole(i64::MIN.into()), whole(i64::MAX.into())),
        ("uint64_t", whole(1), whole(u64::MAX.into())),
        ("float", whole(0), whole(0)),
        ("float", whole(0), whole(1)),
        ("float", Number::Float(-0.75), Number::Float(-0.1)),
        ("float", Number::Float(1e-44), Number::Float(1e-40)),
        ("float", Number::Float(f32::MIN.into()), Number::Float(f32::MAX.into())),
        ("double", Number::Float(f64::MIN), Number::Float(f64::MAX)),
        ("double", Number::Float(100.0), Number::Float(100.5)),
    ];
    for (seed, pair) in ranges.windows(2).enumerate() {
        let data =
            |&(name, low, high): &(&str, Number, Number)| Data::within(c_type(name), low, high, Edges::Ends).unwrap();
        let spec = case()
            .with_calls(2)
            .with_array("a", Array { data: data(&pair[0]), per_call: true, ..input(pair[0].0, 5) })
            .with_array("b", Array { data: data(&pair[1]), ..input(pair[1].0, 3) })
            .with_scalar("c", c_type(pair[1].0), data(&pair[1]));
        for run in runs(&spec, seed as u64, &[]).take(300) {
            for (values, &(name, low, high)) in values(&run.apply_to(&spec)).iter().zip([&pair[0], &pair[1], &pair[1]])
            {
                let ty = c_type(name);
                let [low, high] = [low, high].map(|end| ty.element.rank(ty.encode(end).unwrap()));
                let is_inside = |bits: &u64| (low..=high).contains(&ty.element.rank(*bits));
                assert!(values.iter().all(is_inside), "{name}: {}", run.words(&spec));
            }
        }
    }
}

#[test]
fn the_edges_of_a_type_are_its_ends_its_powers_of_two_and_their_neighbours() {
    let inputs = Input::all(&case().with_array("a", input("int8_t", 1)));
    let show = |tier: &Vec<u64>| format!("{:?}\n", tier.iter().map(|&bits| Element::I8.rank(bits)).collect::<Vec<_>>());
    expect![[r#"
        [-128, 127, 0, 1, -1]
        [-127, 126, 64, -64, 2, -2]
        [4, -4, 8, -8, 16, -16, 32, -32]
        [3, -3, 5, -5, 7, -7, 9, -9, 15, -15, 17, -17, 31, -31, 33, -33, 63, -63, 65, -65]
    "#]]
    .assert_eq(&inputs[0].edges().tiers.iter().map(show).collect::<String>());
}

#[test]
fn every_pair_of_edges_comes_up_for_two_arrays_an_array_and_a_scalar_and_two_scalars() {
    let ty = c_type("int8_t");
    let with_array = || case().with_array("a", input("int8_t", 7));
    for spec in [
        with_array().with_array("b", input("int8_t", 9)),
        with_array().with_scalar("b", ty, Data::any(ty)),
        case().with_scalar("a", ty, Data::any(ty)).with_scalar("b", ty, Data::any(ty)),
    ] {
        let edges = Input::all(&spec)[0].edges().first_tiers(TIERS);
        let mut missing: HashSet<(u64, u64)> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
        for run in runs(&spec, 0, &[]) {
            let values = values(&run.apply_to(&spec));
            for pair in values[0].iter().copied().zip(values[1].iter().copied().cycle()) {
                missing.remove(&pair);
            }
        }
        assert_eq!(missing, HashSet::new());
    }
}

#[test]
fn every_corner_has_a_run() {
    let spec = case().with_array("a", input("float", 9)).with_array("b", input("float", 9));
    let found: BTreeSet<Corner> = runs(&spec, 0, &[]).take(400).map(|run| run.corner).collect();
    // The stage `plan` makes the runs that have other sizes.
    let of_data = Corner::NAMED.iter().map(|(_, corner)| *corner).filter(|corner| *corner != Corner::VectorSizes);
    assert_eq!(found, of_data.collect());
}

#[test]
fn leaving_corners_out_changes_no_other_run() {
    let spec = case().with_array("a", input("float", 9)).with_array("b", input("float", 9));
    let skipped = [Corner::Tiny, Corner::Subnormal];
    let kept = runs(&spec, 0, &[]).filter(|run| !skipped.contains(&run.corner));
    for (kept, run) in kept.zip(runs(&spec, 0, &skipped)).take(400) {
        let found = values(&run.apply_to(&spec));
        assert_eq!(found, values(&kept.apply_to(&spec)));
        let is_tiny = |bits: &u64| (1e-45..1e-12).contains(&Element::F32.to_f64(*bits).abs());
        assert!(!found.iter().flatten().any(is_tiny), "{}", run.words(&spec));
    }
}
