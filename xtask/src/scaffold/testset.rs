//! Guesses a testset from a family of prototypes.

use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::Serialize;

use super::family::{Family, Slot};
use crate::base::{Result, text};
use crate::codegen::render;
use crate::input::headers::{Base, Layout, Type};
use crate::input::testset::RESERVED_NAMES;
use crate::spec::Number;

/// An integer with one of these in its name is taken to be no size.
const NO_SIZE: &[&str] = &[
    "shift", "scale", "gain", "val", "frac", "point", "alpha", "beta", "flag", "mode", "thresh", "bias", "factor",
    "seed", "inverse",
];
const CORES: &[&str] = &["npe", "cores", "ncores", "n_cores", "num_cores"];
const TOLERANCE: [(&str, &str); 2] = [("abs", "1e-5"), ("rel", "1e-4")];

/// What the testset must name itself, as seen from its folder.
#[derive(Default)]
pub struct Surroundings {
    pub sources: Vec<String>,
    pub include: Vec<String>,
    pub headers: Vec<String>,
}

pub struct Draft {
    pub text: String,
    /// The guesses that a person should look at.
    pub review: Vec<String>,
}

/// A key, its value in TOML, and a comment.
#[derive(Serialize)]
struct Line(String, String, String);

fn line(key: &str, value: impl Into<String>, comment: &str) -> Line {
    Line(key.to_owned(), value.into(), comment.to_owned())
}

fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

/// Whether a pointer to pairs seems to lead to many of them.
fn is_complex(ty: &Type) -> bool {
    ["cpx", "cplx", "cmplx", "complex"].iter().any(|word| ty.declare("").to_lowercase().contains(word))
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Array,
    Text,
    Size,
    /// An integer of a function that has no pointers.
    Operand,
    Integer,
    FixPoint,
    Cores,
    Float,
    Custom,
}

struct Drafter<'a> {
    family: &'a Family,
    sweeps: Vec<Line>,
    review: Vec<String>,
}

impl Drafter<'_> {
    /// An expression that holds for these versions alone; `None` for all of them.
    fn condition(&self, versions: &[&str]) -> Option<String> {
        let all = || self.family.members.iter().map(|(version, _)| version.as_str());
        let is_just = |class: fn(&str) -> bool| all().all(|version| class(version) == versions.contains(&version));
        Some(match () {
            () if is_just(|_| true) => return None,
            () if is_just(|version| version.starts_with('q')) => "fixed".to_owned(),
            () if is_just(|version| version.starts_with('f')) => "float".to_owned(),
            () if is_just(|version| version.ends_with("parallel")) => "parallel".to_owned(),
            () => format!("version in [{}]", text::join(versions.iter().map(|version| format!("'{version}'")), ", ")),
        })
    }

    fn presence(&self, slot: &Slot) -> Option<String> {
        self.condition(&slot.0.iter().map(|(version, _)| version.as_str()).collect::<Vec<_>>())
    }

    fn role(&self, slot: &Slot) -> Role {
        let (ty, name) = (&slot.first().ty, slot.first().name.to_lowercase());
        let is_integer = slot.0.iter().all(|(_, one)| one.ty.number().is_some_and(|ty| !ty.element.is_float()));
        let is_one_type = slot.0.iter().all(|(_, one)| one.ty == *ty);
        let is_parallel = slot.0.iter().all(|(version, _)| version.ends_with("parallel"));
        let others = || self.family.slots.iter().map(|slot| &slot.first().ty);
        let is_operand = is_integer
            && others().all(|ty| ty.pointers == 0)
            && slot.0.iter().all(|(_, one)| one.ty.number().is_some_and(|ty| ty.element.bytes() >= 4))
            && !ty.is_enum
            && !NO_SIZE.iter().any(|word| *word != "val" && name.contains(word));
        // With an integer beside it, that may be its length.
        let is_text = ty.is_const && others().all(|ty| ty.pointers > 0);
        match (ty.pointers, &ty.base, self.presence(slot).as_deref()) {
            (1, Base::Number(base), None) if base == "char" && is_text => Role::Text,
            (1, Base::Named(_), _) if ty.element().is_some() && is_complex(ty) => Role::Array,
            (1, Base::Number(_) | Base::Void, _) => Role::Array,
            (0, Base::Number(_), _) if !is_integer => Role::Float,
            (0, Base::Number(_), Some("fixed")) => Role::FixPoint,
            (0, Base::Number(_), Some("parallel")) => Role::Cores,
            (0, Base::Number(_), None) if is_parallel && CORES.contains(&name.as_str()) => Role::Cores,
            (0, Base::Number(_), None) if is_operand => Role::Operand,
            (0, Base::Number(base), None)
                if is_one_type
                    && !ty.is_enum
                    && !["bool", "int8_t", "int16_t"].contains(&base.as_str())
                    && !NO_SIZE.iter().any(|word| name.contains(word)) =>
            {
                Role::Size
            }
            (0, Base::Number(_), _) => Role::Integer,
            _ => Role::Custom,
        }
    }

    fn tolerance<'t>(&mut self, types: impl Iterator<Item = (&'t str, &'t Type)>) -> Option<Line> {
        let floats = types.filter(|(_, ty)| ty.element().is_some_and(|ty| ty.element.is_float()));
        let versions: Vec<&str> = floats.map(|(version, _)| version).collect();
        versions.first()?;
        let amount = |amount: &str| match self.condition(&versions) {
            Some(condition) => quoted(&format!("{amount} if {condition} else 0")),
            None => amount.to_owned(),
        };
        let parts = text::join(TOLERANCE.map(|(key, value)| format!("{key} = {}", amount(value))), ", ");
        self.review.push("the tolerance of floats, which is a guess".to_owned());
        Some(line("tolerance", format!("{{ {parts} }}"), "review"))
    }

    fn custom(&mut self, slot: &Slot, name: &str) -> Vec<Line> {
        let (version, ty) = (slot.0[0].0.trim_end_matches("_parallel"), &slot.first().ty);
        let (code, pass) = match &ty.base {
            Base::Named(base) if ty.pointers <= 1 => {
                let is_versioned = !version.is_empty() && slot.0.iter().any(|(_, one)| one.ty.base != ty.base);
                let base = if is_versioned { base.replace(version, "{{ base }}") } else { base.clone() };
                match ty.layout {
                    Layout::Opaque => (format!("{base} *{name} = 0;"), "value"),
                    _ => (format!("{base} {name} = {{0}};"), if ty.pointers == 1 { "pointer" } else { "value" }),
                }
            }
            _ => (format!("void *{name} = 0;"), "value"),
        };
        self.review.push(format!("`{name}`, which is all zeros: fill it in its `code`, or in the testset's `setup`"));
        vec![line("kind", quoted("custom"), ""), line("code", quoted(&code), "review"), line("pass", quoted(pass), "")]
    }

    fn argument(&mut self, slot: &Slot, len: &str, values: &str) -> Vec<Line> {
        let (role, presence, first) = (self.role(slot), self.presence(slot), slot.first());
        let name = if first.name.starts_with("xc_") { format!("arg_{}", first.name) } else { first.name.clone() };
        let mut lines = vec![line("name", quoted(&name), &first.to_string())];
        let kind = |kind: &str, comment: &str| line("kind", quoted(kind), comment);
        let (kind_line, values) = match role {
            Role::Array if first.ty.is_const => (kind("input", ""), None),
            Role::Array => (kind("output", "or \"inplace\", if the function reads it too"), None),
            Role::Text => (kind("input", ""), Some(r#"["0", "-12.5", "some text"]"#)),
            Role::Operand if first.ty.number().is_some_and(|ty| ty.encode(Number::Integer(-1)).is_ok()) => {
                (kind("scalar", "or drop `value` and set `trials`, for random ones"), Some("[-70000, -3, 1, 100001]"))
            }
            Role::Operand => {
                (kind("scalar", "or drop `value` and set `trials`, for random ones"), Some("[1, 3, 70000]"))
            }
            Role::Size => (kind("scalar", ""), Some(values)),
            Role::Integer if first.ty.is_enum || first.ty.base == Base::Number("bool".into()) => {
                (kind("scalar", ""), Some("[0, 1]"))
            }
            Role::Integer => (kind("scalar", ""), Some("[1, 4]")),
            Role::FixPoint => (kind("fix_point", ""), Some("[1, 7]")),
            Role::Cores => (kind("parallel", ""), Some("[1, 3, 8]")),
            Role::Float => (kind("scalar", "random; or give `value` or `range`"), None),
            Role::Custom => {
                lines.extend(self.custom(slot, &name));
                lines.extend(presence.map(|condition| line("in_function", quoted(&condition), "")));
                return lines;
            }
        };
        lines.push(kind_line);
        if let Some(values) = values {
            let sweep = presence.as_ref().map_or(values.to_owned(), |condition| {
                format!("{{ values = {values}, when = {} }}", quoted(condition))
            });
            self.sweeps.push(line(&variable(&name), sweep, ""));
            lines.push(line("value", quoted(&variable(&name)), ""));
        }
        let presence = presence.filter(|_| !matches!(role, Role::FixPoint | Role::Cores));
        if first.ty.base == Base::Void {
            self.review.push(format!("the `type` of `{name}`, which the header leaves open"));
            lines.push(line("type", quoted("uint8_t"), "review"));
        } else if let (Some(_), Some(ty)) = (&presence, first.ty.number()) {
            let is_one_type = slot.0.iter().all(|(_, one)| one.ty.base == first.ty.base);
            lines.push(line("type", quoted(if is_one_type { ty.name } else { "var_type" }), ""));
        }
        lines.extend(presence.map(|condition| line("in_function", quoted(&condition), "")));
        if role == Role::Text {
            lines.push(line("len", quoted(&format!("({} | length) + 1", variable(&name))), "with the terminator"));
        }
        if role == Role::Array {
            let of_pairs = || quoted(&format!("2 * {}", len.trim_matches('"')));
            let is_of_pairs = first.ty.number().is_none() && first.ty.element().is_some();
            lines.push(line("len", if is_of_pairs { of_pairs() } else { len.to_owned() }, "review"));
            let types = slot.0.iter().map(|(version, one)| (version.as_str(), &one.ty));
            lines.extend((!first.ty.is_const).then(|| self.tolerance(types)).flatten());
        }
        lines
    }
}

/// The name of an argument's sweep.
fn variable(argument: &str) -> String {
    if RESERVED_NAMES.iter().any(|names| names.contains(&argument)) {
        format!("{argument}_")
    } else {
        argument.to_owned()
    }
}

pub fn draft(family: &Family, surroundings: &Surroundings) -> Result<Draft> {
    let mut drafter = Drafter { family, sweeps: Vec::new(), review: Vec::new() };
    let with_role = |role: Role| family.slots.iter().filter(|slot| drafter.role(slot) == role).collect::<Vec<_>>();
    let (sizes, arrays) = (with_role(Role::Size), with_role(Role::Array));
    // The product of all sizes is enough for a matrix, a strided vector and a convolution alike.
    let product = text::join(sizes.iter().map(|slot| variable(&slot.first().name)), " * ");
    let len = if sizes.is_empty() { "64".to_owned() } else { quoted(&product) };
    let values = ["[1, 2, 7, 16, 33]", "[1, 3, 8]", "[1, 3]"][(sizes.len() / 2).min(2)];
    if !arrays.is_empty() {
        drafter.review.push(format!("each array's `len`, which is a guess: {}", len.trim_matches('"')));
    }
    let args: Vec<_> = family.slots.iter().map(|slot| drafter.argument(slot, &len, values)).collect();

    let returned = &family.members[0].1.returns;
    let returns = (returned.pointers == 0 && returned.number().is_some()).then(|| {
        Vec::from_iter(drafter.tolerance(family.members.iter().map(|(version, one)| (version.as_str(), &one.returns))))
    });
    let Drafter { sweeps, mut review, .. } = drafter;
    if returns.is_none() && (returned.pointers > 0 || returned.base != Base::Void) {
        review.push("the return value, which is not checked: for a pointer, `[returns]` takes `points_to`".to_owned());
    }
    if returns.is_none() && arrays.iter().all(|slot| slot.first().ty.is_const) {
        review.push("what to check: it runs once it has an `output` or `inplace` array".to_owned());
    }
    review.extend((!sweeps.is_empty()).then(|| "the values under [sweep]".to_owned()));
    review.push("`reference`: the host runs the same source, so it shares any mistake in the algorithm".to_owned());
    let mut seen = std::collections::HashSet::new();
    review.retain(|item| seen.insert(item.clone()));

    let versions: Vec<String> =
        family.members.iter().map(|(version, _)| version.clone()).filter(|one| !one.is_empty()).collect();
    let Surroundings { sources, include, headers } = surroundings;
    let lists = [("versions", &versions), ("sources", sources), ("include", include), ("headers", headers)];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    let list = |items: &Vec<String>| items.iter().collect::<toml_edit::Array>().to_string();
    let mut top = vec![line("function", quoted(&family.stem), "")];
    top.extend(lists.map(|(key, items)| line(key, list(items), "")));
    top.extend((!sizes.is_empty() && !arrays.is_empty()).then(|| line("ops", len, "review: for the benchmark row")));
    let context = context! {
        prototype => family.members[0].1.to_string(),
        top => Value::from(Serde(top)),
        sweeps => Value::from(Serde(sweeps)),
        args => Value::from(Serde(args)),
        returns => Value::from(Serde(returns)),
    };
    Ok(Draft { text: render("testset.toml", context)?, review })
}
