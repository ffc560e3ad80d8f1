//! Prototypes go in. A snapshot shows the testset that is drafted for them, without its comments.

use std::sync::Arc;

use expect_test::{Expect, expect};

use super::{Family, Surroundings, draft};
use crate::input::headers::{Base, Parameter, Prototype, Prototypes, Type};
use crate::spec::CType;

/// Reads a declaration such as `const int8_t *x`, with the stars beside the name.
fn declaration(text: &str) -> Parameter {
    let (type_name, name) = text.trim().trim_start_matches("const ").rsplit_once(' ').unwrap();
    let base = match type_name {
        "void" => Base::Void,
        _ if CType::named(type_name).is_ok() => Base::Number(type_name.to_owned()),
        _ => Base::Named(type_name.to_owned()),
    };
    let ty = Type { pointers: name.matches('*').count(), is_const: text.contains("const "), ..Type::plain(base) };
    Parameter { name: name.trim_start_matches('*').to_owned(), ty }
}

fn prototypes(header: &[&str]) -> Prototypes {
    let mut prototypes = Prototypes::new();
    for (line, text) in header.iter().enumerate() {
        let (head, parameters) = text.trim_end_matches(')').split_once('(').unwrap();
        let Parameter { name, ty: returns } = declaration(head);
        let parameters = parameters.split(',').map(declaration).collect();
        let file = "lib.h".into();
        let prototype = Prototype { name, parameters, is_variadic: false, returns, file, line, is_own: true };
        prototypes.insert(prototype.name.clone(), Arc::new(prototype));
    }
    prototypes
}

/// Shows each table of the draft on one line.
fn check(function: &str, header: &[&str], expected: Expect) {
    let family = match Family::find(function, &prototypes(header), "lib.h") {
        Ok(family) => family,
        Err(error) => return expected.assert_eq(&error.summary()),
    };
    let draft = draft(&family, &Surroundings::default()).unwrap();
    let mut shown = format!("left out: {:?}\n", family.left_out);
    for line in draft.text.lines() {
        let code = line.split('#').next().unwrap().trim();
        if code.starts_with('[') {
            shown += &format!("\n{code}");
        } else if !code.is_empty() {
            shown += &format!(" {code};");
        }
    }
    expected.assert_eq(&shown);
}

#[test]
fn the_versions_of_a_function_share_one_list_of_arguments() {
    let header = [
        "void scale_i8(const int8_t *in, uint32_t n, int8_t *out)",
        "void scale_q16(const int16_t *src, uint32_t n, uint32_t bits, int16_t *out)",
        "void scale_i8_parallel(const int8_t *in, uint32_t n, uint32_t nPE, int8_t *out)",
        "void scale_q16_parallel(const int16_t *src, uint32_t n, uint32_t bits, uint32_t nPE, int16_t *out)",
        "void scale_f32(const float *in, uint32_t n, float *out, float gain)",
        "int scale_i32(const int32_t *in, uint32_t n, int32_t *out)",
    ];
    check(
        "scale",
        &header,
        expect![[r#"
            left out: ["scale_i32"]
             function = "scale"; versions = ["i8", "q16", "i8_parallel", "q16_parallel", "f32"]; ops = "n"; reference = { platform = "host" };
            [sweep] n = [1, 2, 7, 16, 33]; bits = { values = [1, 7], when = "fixed" }; nPE = { values = [1, 3, 8], when = "parallel" };
            [[args]] name = "in"; kind = "input"; len = "n";
            [[args]] name = "n"; kind = "scalar"; value = "n";
            [[args]] name = "bits"; kind = "fix_point"; value = "bits";
            [[args]] name = "nPE"; kind = "parallel"; value = "nPE";
            [[args]] name = "out"; kind = "output"; len = "n"; tolerance = { abs = "1e-5 if float else 0", rel = "1e-4 if float else 0" };
            [[args]] name = "gain"; kind = "scalar"; type = "float"; in_function = "float";"#]],
    );
}

#[test]
fn a_function_without_pointers_gets_operands_and_a_returned_float_gets_a_tolerance() {
    check(
        "ratio",
        &["double ratio(int32_t value, uint32_t max, int32_t shift)"],
        expect![[r#"
        left out: []
         function = "ratio"; reference = { platform = "host" };
        [sweep] value = [-70000, -3, 1, 100001]; max_ = [1, 3, 70000]; shift = [1, 4];
        [[args]] name = "value"; kind = "scalar"; value = "value";
        [[args]] name = "max"; kind = "scalar"; value = "max_";
        [[args]] name = "shift"; kind = "scalar"; value = "shift";
        [returns] tolerance = { abs = 1e-5, rel = 1e-4 };"#]],
    );
}

#[test]
fn text_structs_and_untyped_buffers_are_told_apart() {
    check(
        "parse",
        &["char *parse(const char *text, struct state *state, void *buffer)"],
        expect![[r#"
        left out: []
         function = "parse"; reference = { platform = "host" };
        [sweep] text = ["0", "-12.5", "some text"];
        [[args]] name = "text"; kind = "input"; value = "text"; len = "(text | length) + 1";
        [[args]] name = "state"; kind = "custom"; code = "struct state state = {0};"; pass = "pointer";
        [[args]] name = "buffer"; kind = "output"; type = "uint8_t"; len = 64;"#]],
    );
    let header = ["void fir_q15(fir_q15_t *s, int16_t *y)", "void fir_f32(fir_f32_t *s, float *y)"];
    check(
        "fir_f32",
        &header,
        expect![[r#"
        left out: []
         function = "fir"; versions = ["q15", "f32"]; reference = { platform = "host" };
        [[args]] name = "s"; kind = "custom"; code = "fir_{{ base }}_t s = {0};"; pass = "pointer";
        [[args]] name = "y"; kind = "output"; len = 64; tolerance = { abs = "1e-5 if float else 0", rel = "1e-4 if float else 0" };"#]],
    );
}

#[test]
fn an_unknown_function_gets_a_suggestion() {
    check(
        "scal",
        &["void scale_i8(int8_t *x)"],
        expect!["lib.h declares no function `scal`, nor a version of it; did you mean `scale`?"],
    );
}
