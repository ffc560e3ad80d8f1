//! Generates the C stubs that call the functions under test, and renders the other templates.
//!
//! A stub fetches a case's arguments from the harness, runs the user's setup, and makes the call. The C itself is in
//! templates/stubs.c.jinja. Nothing here reads or writes a file.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Value, context};

use crate::base::{Diagnostic, Result, text};
use crate::spec::{
    Initialiser, InitialiserArg, InitialiserStyle, Member, Passing, Returned, Signature, Storage, Struct, Variable,
};

/// The number by which a job names its stub, as its low and its high word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StubId(pub [u32; 2]);

impl StubId {
    /// Two testsets may make the same call with different defines, so `testset` is part of the id.
    pub fn of(testset: &str, signature: &Signature) -> Self {
        let mut hasher = std::hash::DefaultHasher::new();
        (testset, signature).hash(&mut hasher);
        let hash = hasher.finish();
        Self([hash as u32, (hash >> 32) as u32])
    }
}

/// The stubs of one function, which make one translation unit.
pub struct Stubs<'a> {
    pub testset: &'a str,
    /// There is at least one signature. All have the same symbol, and the same C at file scope.
    pub signatures: &'a [Signature],
    pub headers: Vec<&'a str>,
    /// Whether the stub declares the function from its arguments, instead of relying on a header.
    pub declare: bool,
}

/// The name and the text of each template.
const TEMPLATES: &[(&str, &str)] = &[
    ("stubs", include_str!("../templates/stubs.c.jinja")),
    ("structs.c", include_str!("../templates/structs.c.jinja")),
    ("application.c", include_str!("../templates/application.c.jinja")),
    ("crosscheck.toml", include_str!("../templates/crosscheck.toml.jinja")),
    ("testset.toml", include_str!("../templates/testset.toml.jinja")),
    ("hooks.c", include_str!("../templates/hooks.c.jinja")),
    ("cases.s", include_str!("../templates/cases.s.jinja")),
    ("cases.ld", include_str!("../templates/cases.ld.jinja")),
    ("Makefile", include_str!("../templates/Makefile.jinja")),
    ("reproducer.c", include_str!("../templates/reproducer.c.jinja")),
    ("reproduce.sh", include_str!("../templates/reproduce.sh.jinja")),
];

fn load_templates() -> Result<Environment<'static>, minijinja::Error> {
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?;
    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    for &(name, text) in TEMPLATES {
        environment.add_template(name, text)?;
    }
    Ok(environment)
}

/// Renders the template with this name.
pub fn render(template: &str, context: Value) -> Result<String> {
    static ENVIRONMENT: LazyLock<Result<Environment<'static>, minijinja::Error>> = LazyLock::new(load_templates);
    let failed = |error: &minijinja::Error| Diagnostic::new(format!("cannot generate {template}: {error:#}"));
    let environment = ENVIRONMENT.as_ref().map_err(failed)?;
    let found = environment.get_template(template).map_err(|error| failed(&error))?;
    found.render(context).map_err(|error| failed(&error))
}

impl Stubs<'_> {
    /// Gives the C of the translation unit.
    pub fn render(&self) -> Result<String> {
        let mut includes = Vec::new();
        let stubs: Vec<Value> =
            self.signatures.iter().map(|signature| self.describe(signature, &mut includes)).collect();
        let context = context! {
            symbol => self.signatures[0].symbol.as_str(),
            headers => self.headers.iter().copied().collect::<Value>(),
            declare => self.declare,
            file_scope => self.signatures[0].file_scope.as_deref(),
            testset => text::c_escaped(self.testset),
            includes => includes.into_iter().collect::<Value>(),
            stubs => stubs,
        };
        render("stubs", context)
    }

    /// Describes one stub to a template.
    ///
    /// The user's C goes in the stub's body. Its `#include` lines move to `includes`, for the top of the file. Its
    /// macros end with the stub, since the next stub may define them otherwise.
    pub fn describe<'s>(&self, signature: &'s Signature, includes: &mut Vec<&'s str>) -> Value {
        let mut texts = Vec::new();
        let mut macros = Vec::new();
        for (title, code) in users_code(signature) {
            macros.extend(code.lines().filter_map(defined_macro));
            let title = text::c_escaped(&format!("{title} in {}", self.testset));
            texts.push(context! { title => title, code => self.move_includes(code, includes) });
        }
        let StubId([id_low, id_high]) = StubId::of(self.testset, signature);
        let describe_struct = |(slot, name, whole): &(usize, Arc<str>, Arc<Struct>)| {
            let title = text::c_escaped(&format!("the struct `{name}` in {}", self.testset));
            // A reproducer keeps its own lines.
            describe_struct(signature, *slot, name, whole, (!self.signatures.is_empty()).then_some(title))
        };
        let describe_inverse = |(function, slots): &(String, Vec<usize>)| {
            context! { function => function.as_str(), args => slots.iter().map(|&slot| signature.operand(slot)).collect::<Value>() }
        };
        let returned_struct = signature.returned_struct().map(|name| context! { type => name, is_struct => true });
        context! {
            structs => signature.structs.iter().map(describe_struct).collect::<Value>(),
            inverse => signature.inverse.as_ref().map(describe_inverse),
            variables => signature.variables.iter().map(describe_variable).collect::<Value>(),
            texts => texts,
            macros => macros.into_iter().collect::<Value>(),
            passed => signature.passed.iter().map(|(operator, name)| format!("{operator}{name}")).collect::<Value>(),
            returns => signature.returns.map(describe_returned).or(returned_struct),
            inline => signature.inline,
            id_low => id_low,
            id_high => id_high,
        }
    }

    /// Gives `code` with an empty line in place of each `#include`. No header is included twice, since a header need
    /// not have a guard.
    fn move_includes<'s>(&self, code: &'s str, includes: &mut Vec<&'s str>) -> String {
        let mut body = Vec::new();
        for line in code.lines() {
            let Some(operand) = directive(line, "include") else {
                body.push(line);
                continue;
            };
            body.push("");
            let header = operand.split(['"', '<', '>']).nth(1).unwrap_or("");
            if !includes.contains(&line) && !self.has_header(header) {
                includes.push(line);
            }
        }
        body.join("\n")
    }

    fn has_header(&self, name: &str) -> bool {
        !name.is_empty() && self.headers.iter().any(|header| Path::new(header).ends_with(name))
    }
}

/// Each piece of the user's C, after the title that the compiler's messages give the piece.
fn users_code(signature: &Signature) -> Vec<(String, &str)> {
    let mut pieces = Vec::new();
    for (name, code) in &signature.custom {
        pieces.push((format!("the code of `{name}`"), code.as_str()));
    }
    if let Some(code) = &signature.setup {
        pieces.push(("the setup".to_owned(), code.as_str()));
    }
    pieces
}

/// The rest of `line`, if the line is the preprocessor's directive `name`.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let after_hash = line.trim_start().strip_prefix('#')?;
    after_hash.trim_start().strip_prefix(name)
}

fn defined_macro(line: &str) -> Option<&str> {
    let definition = directive(line, "define")?.trim_start();
    definition.split(|c| !text::is_word_char(c)).next()
}

fn describe_variable(variable: &Variable) -> Value {
    let member = if variable.is_array { None } else { Some(variable.ty.element.member()) };
    context! { name => &*variable.name, slot => variable.slot, type => variable.ty.name, member => member }
}

/// `title` is what the compiler's messages call the code that fills the struct.
fn describe_struct(signature: &Signature, slot: usize, name: &str, whole: &Struct, title: Option<String>) -> Value {
    let describe_member = |member: &Member| {
        context! {
            path => &*member.path,
            operand => signature.operand(member.arg),
            is_compared_number => member.storage == Storage::ComparedNumber,
            is_inner_array => matches!(member.storage, Storage::InnerArray { .. }),
            is_copied_back => member.storage == Storage::InnerArray { is_copied_back: true },
        }
    };
    let constant_fields = whole.constant_fields.iter();
    context! {
        slot,
        name,
        title,
        type => &*whole.type_name,
        place => if whole.is_handle() { format!("(*{name})") } else { name.to_owned() },
        is_handle => whole.is_handle(),
        is_returned => whole.passing == Passing::Returned,
        members => whole.members.iter().map(describe_member).collect::<Value>(),
        constant_fields =>
            constant_fields.map(|field| context! { path => &*field.path, is_bit_field => field.is_bit_field }).collect::<Value>(),
        init => whole.initialiser.as_ref().map(|initialiser| describe_initialiser(signature, name, initialiser)),
    }
}

/// `variable` is the stub's variable for the struct.
fn describe_initialiser(signature: &Signature, variable: &str, initialiser: &Initialiser) -> Value {
    let operand = |arg: &InitialiserArg| match *arg {
        InitialiserArg::Target => format!("&{variable}"),
        InitialiserArg::Arg(slot) => signature.operand(slot),
        InitialiserArg::Zero => "0".to_owned(),
    };
    context! {
        function => initialiser.function.as_str(),
        args => initialiser.args.iter().map(operand).collect::<Value>(),
        is_assigned => matches!(initialiser.style, InitialiserStyle::ReturnsValue | InitialiserStyle::ReturnsPointer),
        status => initialiser.status,
    }
}

fn describe_returned(returned: Returned) -> Value {
    match returned {
        Returned::Value(ty) => context! { type => ty.name, member => ty.element.member() },
        Returned::PointerInto(slot) => context! { type => "const void *", slot => slot },
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::spec::CType;

    /// The call `f(a, n)`, with an array and a scalar.
    fn call() -> Signature {
        let variable = |name: &str, slot, ty, is_array| Variable {
            name: name.into(),
            slot,
            ty: CType::named(ty).unwrap(),
            is_array,
        };
        Signature {
            symbol: "f".to_owned(),
            variables: vec![variable("a", 0, "int16_t", true), variable("n", 1, "uint32_t", false)],
            passed: vec![("", "a".into()), ("", "n".into())],
            ..Signature::default()
        }
    }

    /// Without `headers`, the stubs declare the function. The snapshot has `ID` for each id, which is a hash.
    fn check(signatures: &[Signature], headers: &[&str], expected: Expect) {
        let stubs = Stubs { testset: "dsp/fir", signatures, headers: headers.to_vec(), declare: headers.is_empty() };
        let mut code = stubs.render().unwrap();
        for signature in signatures {
            let StubId([low, high]) = StubId::of("dsp/fir", signature);
            code = code.replace(&format!("{low}u, {high}u"), "ID");
        }
        expected.assert_eq(&code);
    }

    #[test]
    fn without_a_header_the_stub_declares_the_function_under_another_name() {
        let returns = Some(Returned::Value(CType::named("float").unwrap()));
        check(
            &[Signature { returns, ..call() }],
            &[],
            expect![[r#"
                /* Generated by crosscheck: the calls of f. */
                #include <crosscheck_stub.h>

                static void xc_stub_0(void)
                {
                    int16_t *a __attribute__((unused)) = xc_buffer(0);
                    uint32_t n __attribute__((unused)) = xc_scalar(1).u32;
                #line 1 "the call of f"
                    extern float xc_callee_0(__typeof__((void)0, a), __typeof__((void)0, n)) __asm__("f");
                    for (;;) {
                        xc_await_call();
                        __typeof__(&xc_callee_0) xc_target = (__typeof__(&xc_callee_0))xc_metered((xc_function)xc_callee_0);
                        __extension__ __auto_type xc_as_declared = xc_target(a, n);
                        float xc_result = xc_as_declared;
                        xc_returned_form = XC_RETURN_FORM(xc_as_declared);
                        xc_returned.f32 = xc_result;
                    }
                }
                XC_STUB(ID, xc_stub_0);
            "#]],
        );
    }

    #[test]
    fn a_returned_pointer_becomes_an_offset() {
        check(
            &[Signature { returns: Some(Returned::PointerInto(0)), ..call() }],
            &["f.h"],
            expect![[r#"
            /* Generated by crosscheck: the calls of f. */
            #include <crosscheck_stub.h>
            #include "f.h"

            static void xc_stub_0(void)
            {
                int16_t *a __attribute__((unused)) = xc_buffer(0);
                uint32_t n __attribute__((unused)) = xc_scalar(1).u32;
            #line 1 "the call of f"
                for (;;) {
                    xc_await_call();
                    __typeof__(&f) xc_target = (__typeof__(&f))xc_metered((xc_function)f);
                    const void * xc_result = xc_target(a, n);
                    xc_returned.i64 = xc_result ? (intptr_t)((uintptr_t)xc_result - (uintptr_t)xc_buffer(0)) : XC_NULL_OFFSET;
                }
            }
            XC_STUB(ID, xc_stub_0);
        "#]],
        );
    }

    #[test]
    fn an_inline_function_is_called_between_pins() {
        let returns = Some(Returned::Value(CType::named("int32_t").unwrap()));
        check(
            &[Signature { inline: true, returns, ..call() }],
            &["f.h"],
            expect![[r#"
            /* Generated by crosscheck: the calls of f. */
            #include <crosscheck_stub.h>
            #include "f.h"

            static void xc_stub_0(void)
            {
                int16_t *a __attribute__((unused)) = xc_buffer(0);
                uint32_t n __attribute__((unused)) = xc_scalar(1).u32;
            #line 1 "the call of f"
                for (;;) {
                    xc_await_call();
                    xc_meter_start();
                    XC_PIN(a);
                    XC_PIN(n);
                    int32_t xc_result = f(a, n);
                    XC_PIN(xc_result);
                    xc_meter_stop();
                    xc_returned.i32 = xc_result;
                }
            }
            XC_STUB(ID, xc_stub_0);
        "#]],
        );
    }

    #[test]
    fn the_users_includes_move_to_the_top_once_and_macros_end_with_their_stub() {
        let with_taps = |taps: u32| Signature {
            variables: Vec::new(),
            custom: vec![("s".into(), format!("#include <math.h>\n  # define TAPS {taps}\nstruct s s = {{TAPS}};"))],
            file_scope: Some("struct s { int taps; };".to_owned()),
            setup: Some("#include \"f.h\"\ninit(&s);".to_owned()),
            passed: vec![("&", "s".into())],
            ..call()
        };
        check(
            &[with_taps(2), with_taps(4)],
            &["/project/f.h"],
            expect![[r#"
            /* Generated by crosscheck: the calls of f. */
            #include <crosscheck_stub.h>
            #include "/project/f.h"
            #include <math.h>
            #line 1 "the custom arguments in dsp/fir"
            struct s { int taps; };

            static void xc_stub_0(void)
            {
            #line 1 "the code of `s` in dsp/fir"

              # define TAPS 2
            struct s s = {TAPS};
            #line 1 "the setup in dsp/fir"

            init(&s);
            #line 1 "the call of f"
                for (;;) {
                    xc_await_call();
                    __typeof__(&f) xc_target = (__typeof__(&f))xc_metered((xc_function)f);
                    xc_target(&s);
                }
            #undef TAPS
            }
            XC_STUB(ID, xc_stub_0);

            static void xc_stub_1(void)
            {
            #line 1 "the code of `s` in dsp/fir"

              # define TAPS 4
            struct s s = {TAPS};
            #line 1 "the setup in dsp/fir"

            init(&s);
            #line 1 "the call of f"
                for (;;) {
                    xc_await_call();
                    __typeof__(&f) xc_target = (__typeof__(&f))xc_metered((xc_function)f);
                    xc_target(&s);
                }
            #undef TAPS
            }
            XC_STUB(ID, xc_stub_1);
        "#]],
        );
    }
}
