//! Signatures become C call stubs. Nothing here touches the outside.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Value, context};

use crate::base::{Diagnostic, Result, text};
use crate::spec::{Returned, Signature};

/// How a job names its stub.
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

/// The stubs of one function: one translation unit.
pub struct Stubs<'a> {
    pub testset: &'a str,
    /// At least one, and all of one symbol and with the same C at file scope.
    pub signatures: &'a [Signature],
    pub headers: Vec<&'a str>,
    /// Whether the stub declares the function from its arguments, instead of relying on a header.
    pub declare: bool,
}

static TEMPLATES: LazyLock<Result<Environment<'static>, minijinja::Error>> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
    let all = [
        ("stubs", include_str!("../templates/stubs.c.jinja")),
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
    all.into_iter().try_for_each(|(name, text)| templates.add_template(name, text))?;
    Ok(templates)
});

pub fn render(template: &str, context: Value) -> Result<String> {
    let failed = |error: &minijinja::Error| Diagnostic::new(format!("cannot generate {template}: {error:#}"));
    let found = TEMPLATES.as_ref().map_err(failed)?.get_template(template);
    found.and_then(|found| found.render(context)).map_err(|error| failed(&error))
}

impl Stubs<'_> {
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

    /// The user's C goes in the stub's body. Its `#include` lines move to the top of the file, and its
    /// macros end with the stub, since the next stub may define them otherwise.
    pub fn describe<'s>(&self, signature: &'s Signature, includes: &mut Vec<&'s str>) -> Value {
        let custom = signature.custom.iter().map(|(name, code)| (format!("the code of `{name}`"), code));
        let (mut texts, mut macros) = (Vec::new(), Vec::new());
        for (title, code) in custom.chain(signature.setup.iter().map(|code| ("the setup".to_owned(), code))) {
            let mut body = Vec::new();
            for line in code.lines() {
                let directive = line.trim_start().strip_prefix('#').unwrap_or("").trim_start();
                let is_include = directive.starts_with("include");
                // A header need not have a guard.
                let named = directive.split(['"', '<', '>']).nth(1).unwrap_or("");
                let is_known = includes.contains(&line)
                    || self.headers.iter().any(|header| Path::new(header).ends_with(named) && !named.is_empty());
                if is_include && !is_known {
                    includes.push(line);
                }
                let defined = directive.strip_prefix("define").map(str::trim_start);
                macros.extend(defined.and_then(|rest| rest.split(|c| !text::is_word_char(c)).next()));
                body.push(if is_include { "" } else { line });
            }
            let title = text::c_escaped(&format!("{title} in {}", self.testset));
            texts.push(context! { title => title, code => body.join("\n") });
        }
        let variables = signature.variables.iter().map(|variable| {
            let member = (!variable.is_array).then(|| variable.ty.element.member());
            context! { name => &*variable.name, slot => variable.slot, type => variable.ty.name, member => member }
        });
        let returns = signature.returns.map(|returns| match returns {
            Returned::Value(ty) => context! { type => ty.name, member => ty.element.member() },
            Returned::PointerInto(slot) => context! { type => "const void *", slot => slot },
        });
        let StubId([id_low, id_high]) = StubId::of(self.testset, signature);
        context! {
            variables => variables.collect::<Value>(),
            texts => texts,
            macros => macros.into_iter().collect::<Value>(),
            passed => signature.passed.iter().map(|(operator, name)| format!("{operator}{name}")).collect::<Value>(),
            returns => returns,
            inline => signature.inline,
            id_low => id_low,
            id_high => id_high,
        }
    }
}
