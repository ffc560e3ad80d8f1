//! The text of a testset.toml goes in. A snapshot shows the sweeps and the last case of each test, or the first error.

mod check;
mod stepped;

use expect_test::expect;

use self::check::check;

/// A kernel's testset with these further lines.
fn kernel(lines: &str) -> String {
    format!("function = 'f'\nreference = {{ rust = 'model' }}\n{lines}")
}

/// A kernel's testset whose one argument is the input `x`, with these further keys.
fn input(keys: &str) -> String {
    kernel(&format!("calls = 2\nargs = [{{ name = 'x', kind = 'input', {keys} }}]"))
}

/// A kernel's testset with the inputs `a` and `b`, the output `c`, and this reference.
fn with_reference(keys: &str) -> String {
    let array = |name: &str, kind: &str| format!("{{ name = '{name}', kind = '{kind}', type = 'int16_t', len = 4 }}");
    let args = [array("a", "input"), array("b", "input"), array("c", "output")].join(", ");
    format!("function = 'f'\nversions = ['q16_parallel']\nreference = {{ {keys} }}\nargs = [{args}]")
}

#[test]
fn a_version_decides_its_types_and_its_arguments() {
    let lines = "versions = { riscy = ['q8_parallel', 'f32'], ibex = ['wide'] }
        types = { wide = ['int64_t', 'double'] }
        returns = { type = 'ret_type', tolerance = { ulp = '2 if float else 0' } }
        args = [
            { name = 'x', kind = 'inplace', type = 'var_type', special = true },
            { name = 'shift', kind = 'fix_point', value = 3 },
            { name = 'cores', kind = 'parallel', value = 8 },
        ]";
    check(
        &kernel(lines),
        expect![[r#"
            riscy:f_q8_parallel
              x: Inplace int8_t[1] = -128 to 127 with Ends, exact
              shift: FixPoint uint32_t = 3
              cores: Parallel uint32_t = 8
              returns int32_t, exact
            riscy:f_f32
              x: Inplace float[1] = -1 to 1 with Special, exact
              returns float, abs 0 rel 0 ulp 2 snr None
            ibex:f_wide
              x: Inplace int64_t[1] = -9223372036854775808 to 9223372036854775807 with Ends, exact
              returns double, exact
        "#]],
    );
}

#[test]
fn versions_and_devices_must_make_sense() {
    check(
        &kernel("versions = ['i8', 'i8']"),
        expect![[r#"
        error at `'i8'`: `f_i8` stands twice for riscy
    "#]],
    );
    check(
        &kernel("versions = []"),
        expect![[r#"
        error at `[]`: this leaves no test to run
    "#]],
    );
    check(
        &kernel("devices = ['riscy']\nversions = { ibex = ['i8'] }"),
        expect![[r#"
            error at `{ ibex = ['i8'] }`: these `versions` name their devices, so leave out `devices`
        "#]],
    );
    check(
        &kernel("versions = ['wide']\ntypes = { wid = ['int', 'int'] }"),
        expect![[r#"
            error at `wid`: unknown version `wid`; did you mean `wide`?
        "#]],
    );
    check(
        &input("type = 'var_type'"),
        expect![[r#"
            error at `'var_type'`: this version has no var_type; name a C type here, or give the version's types in `types`
        "#]],
    );
}

#[test]
fn a_benchmark_row_shows_the_visible_variables_that_are_swept() {
    let lines = "versions = ['i8', 'q8']
        trials = 2
        ops = 'total / 4'
        sweep.len = { from = 9, to = 1, step = -4 }
        sweep.shift = { values = [5, 6], when = 'fixed' }
        sweep.hidden = { values = ['a'], visible = false }
        derive.total = 'len + shift + trial'
        derive.is_odd = { value = 'total % 2 == 1', visible = true }";
    check(
        &kernel(lines),
        expect![[r#"
            riscy:f_i8, 3 of len, 1 of hidden, 2 of trial
              row: len=1; is_odd=true; ops Some(2)
            riscy:f_q8, 3 of len, 2 of shift, 1 of hidden, 2 of trial
              row: len=1; shift=6; is_odd=false; ops Some(2)
        "#]],
    );
}

#[test]
fn a_mistake_in_a_sweep_is_pointed_at() {
    check(
        &kernel("sweep = { n = [1, 2, 1] }"),
        expect![[r#"
            error at `1`: 1 stands twice in this sweep; `trials` repeats a case
        "#]],
    );
    check(
        &kernel("sweep = { n = { from = 3, to = 1 } }"),
        expect![[r#"
            error at `{ from = 3, to = 1 }`: there are no values from 3 to 1 in steps of 1
        "#]],
    );
    check(
        &kernel("sweep = { version = [1] }"),
        expect![[r#"
        error at `version`: the name `version` is already taken
    "#]],
    );
    check(
        &kernel("sweep = { n = [1], m = { from = 1, to = 'n' } }"),
        expect![[r#"
            error at `n`: unknown name `n`; a sweep cannot depend on other variables; expected one of version, base, device, function, config, fixed, float, parallel, var_type, ret_type
        "#]],
    );
    check(
        &kernel("sweep = { configs = [1], m = { from = 1, to = 'configs' } }"),
        expect![[r#"
            error at `configs`: unknown name `configs`; a sweep cannot depend on other variables; did you mean `config`?
        "#]],
    );
    check(
        &kernel("sweep = { m = { from = 1, to = 'config.most' } }"),
        expect![[r#"
            error at `config.most`: unknown name `config.most`; pass --config most=VALUE, or write `config.most | default(VALUE)`
        "#]],
    );
    check(
        &kernel("derive = { n = 'n + 1' }"),
        expect![[r#"
            error at `n`: unknown name `n`; expected one of version, base, device, function, config, fixed, float, parallel, var_type, ret_type
        "#]],
    );
}

#[test]
fn a_value_is_a_number_a_list_a_text_or_a_formula() {
    check(
        &input("type = 'float', len = 2, value = 0.5"),
        expect![[r#"
            riscy:f
              x: Input float[2] = 0.5
        "#]],
    );
    check(
        &input("type = 'int', len = 2, value = [1, '2 + 3']"),
        expect![[r#"
            riscy:f
              x: Input int[2] = 1 5
        "#]],
    );
    check(
        &input("type = 'int', len = 3, value = 'range(3)'"),
        expect![[r#"
            riscy:f
              x: Input int[3] = 0 1 2
        "#]],
    );
    check(
        &input("type = 'char', len = 3, value = '\"hi\"'"),
        expect![[r#"
            riscy:f
              x: Input char[3] = 104 105 0
        "#]],
    );
    check(
        &input("type = 'int', len = 2, per_call = true, value = '10 * call + i'"),
        expect![[r#"
            riscy:f
              x: Input int[2] = 0 1 10 11
        "#]],
    );
    check(
        &input("type = 'int', range = ['-shl(1, 4)', 'max(3, sext(7, 3))']"),
        expect![[r#"
            riscy:f
              x: Input int[1] = -16 to 3 with Ends
        "#]],
    );
}

#[test]
fn a_value_must_fit_its_argument() {
    check(
        &input("type = 'int8_t', value = 128"),
        expect![[r#"
            error at `128`: 128 does not fit int8_t, which holds -128 to 127
        "#]],
    );
    check(
        &input("type = 'int', len = 3, value = [1, 2]"),
        expect![[r#"
            error at `[1, 2]`: this list has 2 values, but the length is 3
        "#]],
    );
    check(
        &input("type = 'char', value = '\"hi\"'"),
        expect![[r#"
            error at `'"hi"'`: this text has 2 bytes, but the length is 1
        "#]],
    );
    check(
        &input("type = 'int', range = [2, 1]"),
        expect![[r#"
            error at `[2, 1]`: [2, 1] is not a range: it needs two finite ends, the lower first
        "#]],
    );
    check(
        &input("type = 'int', value = 1, range = [1, 2]"),
        expect![[r#"
            error at `[1, 2]`: give `value` or `range`, not both
        "#]],
    );
    check(
        &input("type = 'float', value = 1, special = true"),
        expect![[r#"
            error at `'x'`: `special` is for an input with random values
        "#]],
    );
    check(
        &input("type = 'long'"),
        expect![[r#"
            error at `'long'`: an array of long is laid out differently on the host; use int32_t or uint32_t
        "#]],
    );
    check(
        &input("type = 'int', tolerance = { abs = 1 }"),
        expect![[r#"
            error at `tolerance`: `tolerance` has no meaning for an argument of kind `input`
        "#]],
    );
}

#[test]
fn a_mistake_in_an_expression_is_explained() {
    check(
        &input("type = 'int', len = 'versoin | length'"),
        expect![[r#"
            error at `versoin`: unknown name `versoin`; did you mean `version`?
        "#]],
    );
    check(
        &input("type = 'int', len = '1 << 2'"),
        expect![[r#"
            error at `'1 << 2'`: syntax error: unexpected `<`; write shl, shr, band, bor or bxor(a, b); and `and`, `or`, `not`
        "#]],
    );
    check(
        &input("type = 'int', len = '3 / 2'"),
        expect![[r#"
            error at `'3 / 2'`: 1.5 is not a whole number; `//` divides and rounds down
        "#]],
    );
    check(
        &input("type = 'int', len = '1 if float'"),
        expect![[r#"
            error at `'1 if float'`: this has no value: an index or key is missing, or an `if` has no `else`
        "#]],
    );
    check(
        &input("type = 'int', len = '([0] * 1000000) | sum'"),
        expect![[r#"
            error at `'([0] * 1000000) | sum'`: this takes more than the limit of 100000 steps
        "#]],
    );
    check(
        &input("type = 'int', len = 'shl(1, 40)'"),
        expect![[r#"
            error at `'shl(1, 40)'`: this is 1099511627776, beyond the limit of 16777216
        "#]],
    );
}

#[test]
fn a_chain_of_aliases_leads_to_the_owner_of_the_buffer() {
    let lines = "returns = { points_to = 'c' }
        args = [
            { name = 'state', kind = 'custom', code = 'struct {{ function }} state;', pass = 'pointer' },
            { name = 'c', kind = 'output', type = 'int', alias = 'b', skip_check = true },
            { name = 'b', kind = 'scratch', type = 'int', alias = 'a', in_function = false },
            { name = 'a', kind = 'input', type = 'int', value = 0 },
        ]";
    check(
        &kernel(lines),
        expect![[r#"
            riscy:f
              state: `struct f state;` by Pointer
              c: Output int[1] = pattern, in argument 3
              b: Scratch int[1] = pattern, in argument 3, not passed
              a: Input int[1] = 0
              returns a pointer into argument 1
        "#]],
    );
    check(
        &kernel(&lines.replace("value = 0", "alias = 'c'")),
        expect![[r#"
        error at `'c'`: `c` aliases itself
    "#]],
    );
    check(
        &kernel(&lines.replace("alias = 'a'", "alias = 'state'")),
        expect![[r#"
            error at `'state'`: there is no array named `state`; expected one of c, b, a
        "#]],
    );
}

#[test]
fn a_reference_has_one_kind() {
    check(
        &with_reference("c = 'model', setup = 'init_{{ base }}();'"),
        expect![[r#"
            riscy:f_q16_parallel
              a: Input int16_t[4] = -32768 to 32767 with Ends
              b: Input int16_t[4] = -32768 to 32767 with Ends
              c: Output int16_t[4] = pattern, exact
              reference: C model_q16, setup Some("init_q16();")
        "#]],
    );
    check(
        &with_reference("exact = 'matmul', inputs = ['b', 'a'], shape = [2, 2, 2], shift = 'any'"),
        expect![[r#"
            riscy:f_q16_parallel
              a: Input int16_t[4] = -32768 to 32767 with Ends
              b: Input int16_t[4] = -32768 to 32767 with Ends
              c: Output int16_t[4] = pattern, exact
              reference: Exact(Exact { op: Matmul, inputs: [1, 0], shape: [2, 2, 2], transpose_b: false, is_valid_only: false, saturate: false, rounding: None, shift: Any, accumulator: None, any_order: true, is_complex: false, conjugates: [false, false] })
        "#]],
    );
    check(
        &with_reference("inputs = ['a']"),
        expect![[r#"
            error at `{ inputs = ['a'] }`: a reference needs one of `c`, `python`, `rust`, `exact`, `vectors`, `inverse`, `platform` and `device`
        "#]],
    );
    check(
        &with_reference("c = 'model', device = 'ibex'"),
        expect![[r#"
            error at `device`: `device` has no meaning beside `c`
        "#]],
    );
    check(
        &with_reference("rust = 'modle'"),
        expect![[r#"
            error at `'modle'`: no Rust reference named `modle` is registered; did you mean `model`?
        "#]],
    );
    check(
        &with_reference("exact = 'add', inputs = ['a', 'b'], mode = 'valid'"),
        expect![[r#"
            error at `'valid'`: `mode` has no meaning for `add`
        "#]],
    );
    check(
        &with_reference("exact = 'dot', inputs = ['a', 'b']"),
        expect![[r#"
            error at `'dot'`: `dot` gives 1 elements, and `c` has 4
        "#]],
    );
    check(
        "function = 'f'",
        expect![[r#"
            error at `'f'`: this testset checks nothing: it has no `reference`; add reference = { c = "NAME", sources = ["reference.c"] }
        "#]],
    );
}
