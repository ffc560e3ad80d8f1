//! The text of a file of vectors goes in. A snapshot shows what its first vector makes of a case, or the error.

use expect_test::{Expect, expect};

use super::read::from_text;
use crate::spec::builder::array;
use crate::spec::{ArrayRole, CaseSpec, Reference};

/// Fills a case that has an input `x` of two elements and an output `y` of one element.
fn check(type_name: &str, text: &str, expected: Expect) {
    let shown = fill(type_name, text).unwrap_or_else(|message| format!("error: {message}"));
    expected.assert_eq(&format!("{shown}\n"));
}

fn fill(type_name: &str, text: &str) -> Result<String, String> {
    let mut spec = CaseSpec::empty()
        .with_array("x", array(ArrayRole::Input, type_name, 2))
        .with_array("y", array(ArrayRole::Output, type_name, 1));
    from_text(text, "v.json")?[0].fill(&mut spec)?;
    let Reference::Stored(outputs) = &spec.reference else { panic!("a vector sets the reference") };
    let input = spec.args[0].array().unwrap();
    let bounds = outputs[0].bounds[0];
    Ok(format!("x = {:?}, y in {}", input.data, bounds.show(input.ty.element)))
}

fn own_format(x: &str, y: &str) -> String {
    format!(r#"{{ "format": "crosscheck.vectors.v1", "vectors": [{{ "inputs": {{ {x} }}, "outputs": {{ {y} }} }}] }}"#)
}

const X: &str = r#""x": { "dtype": "int8", "shape": [2], "bits": ["01", "0xff"] }"#;
const Y: &str = r#""y": { "dtype": "int8", "reference": ["00"], "low": ["fe"], "high": ["02"] }"#;

#[test]
fn both_formats_fill_a_case() {
    check(
        "int8_t",
        &own_format(X, Y),
        expect![[r#"
        x = Bytes([1, 255]), y in [-2, 2]
    "#]],
    );
    let exactref = r#"{ "dtype": "float32", "x": { "shape": [1, 2], "bits": ["3f800000", "00000001"] },
        "reference": ["3f800000"], "low": ["3f7fffff"], "high": ["7f800000"],
        "may_be": { "+inf": [true], "-inf": [false], "nan": [false] } }"#;
    check(
        "float",
        exactref,
        expect![[r#"
        x = Bytes([0, 0, 128, 63, 1, 0, 0, 0]), y in [0.99999994, 3.4028235e38] or inf
    "#]],
    );
}

#[test]
fn an_interval_with_a_modulus_may_wrap_and_no_other_may_be_empty() {
    let wrapping = r#""y": { "dtype": "int8", "reference": ["7f"], "low": ["7e"], "high": ["81"] }"#;
    check(
        "int8_t",
        &own_format(X, wrapping),
        expect![[r#"
            error: v.json, vector 0: `outputs.y.low[0]` is above `high[0]` and no flag is set, so it admits nothing
        "#]],
    );
    check(
        "int8_t",
        &own_format(X, &wrapping.replace(" }", r#", "modulo_bits": [8] }"#)),
        expect![[r#"
            x = Bytes([1, 255]), y in [126, -127] modulo 2^8
        "#]],
    );
}

#[test]
fn a_mistake_in_the_file_names_its_field() {
    check(
        "int8_t",
        "{\n,",
        expect![[r#"
        error: v.json:2: key must be a string at line 2 column 1
    "#]],
    );
    check(
        "int8_t",
        r#"{ "format": "crosscheck.vectors.v9" }"#,
        expect![[r#"
            error: v.json is "crosscheck.vectors.v9", and this release reads crosscheck.vectors.v1
        "#]],
    );
    check(
        "int8_t",
        "[]",
        expect![[r#"
        error: v.json holds no vectors
    "#]],
    );
    check(
        "int8_t",
        &own_format(&X.replace("0xff", "fff"), Y),
        expect![[r#"
            error: v.json, vector 0: `inputs.x.bits[1]` is "fff", and int8 takes 2 hex digits
        "#]],
    );
    check(
        "int8_t",
        &own_format(&X.replace("[2]", "[3]"), Y),
        expect![[r#"
            error: v.json, vector 0: `inputs.x.bits` has 2 elements, and 3 are needed
        "#]],
    );
    check(
        "int8_t",
        &own_format(&X.replace("[2]", "[true]"), Y),
        expect![[r#"
            error: v.json, vector 0: `inputs.x.shape[0]`: invalid type: boolean `true`, expected usize
        "#]],
    );
    check(
        "int8_t",
        &own_format(X, &Y.replace("int8", "int7")),
        expect![[r#"
            error: v.json, vector 0: `outputs.y.dtype`: the type `int7` is not supported
        "#]],
    );
    check(
        "int8_t",
        &own_format(X, &Y.replace("low", "lo")),
        expect![[r#"
            error: v.json, vector 0: outputs.y: missing field `low`
        "#]],
    );
}

#[test]
fn a_vector_must_fit_its_testset() {
    check(
        "uint8_t",
        &own_format(X, Y),
        expect![[r#"
            error: v.json, vector 0: `x` has the dtype int8, and the testset has uint8
        "#]],
    );
    check(
        "int8_t",
        &own_format(&X.replace("[2]", "[1]").replace(r#""01", "#, ""), Y),
        expect![[r#"
            error: v.json, vector 0: `x` has 1 elements, and the testset has 2
        "#]],
    );
    check(
        "int8_t",
        &own_format("", Y),
        expect![[r#"
            error: v.json, vector 0: there is no input `x`, and the testset gives it no `value`
        "#]],
    );
    check(
        "int8_t",
        &own_format(X, ""),
        expect![[r#"
        error: v.json, vector 0: there is no output for `y`
    "#]],
    );
    check(
        "int8_t",
        &own_format(&format!("{X}, {}", X.replace("\"x\"", "\"z\"")), Y),
        expect![[r#"
            error: v.json, vector 0: the testset has no argument for the input `z`
        "#]],
    );
}

#[test]
fn any_text_is_read_or_refused_by_name() {
    let exactref = br#"[{"dtype":"float32","x":{"shape":[1,2],"bits":["3f800000","00000001"]},
        "reference":{"shape":[1],"bits":["3f800000"]},"low":["3f7fffff"],"high":["3f800001"],"may_be":{"nan":[false]}}]"#;
    let floats = include_bytes!("../../../tests/fixtures/stored-v1/golden/halve_f32.json");
    let integers = include_bytes!("../../../tests/fixtures/stored-v1/golden/halve_i16.json");
    crate::base::fuzz::mutations(&[exactref, floats, integers], |bytes| {
        match from_text(&String::from_utf8_lossy(bytes), "v.json") {
            Ok(vectors) => assert!(!vectors.is_empty()),
            Err(message) => assert!(message.starts_with("v.json")),
        }
    });
}
