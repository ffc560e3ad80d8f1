//! Drafts the `[[args]]` table of each parameter, with the sweeps that those tables need.

use super::family::{Family, Slot};
use super::lines::{Line, REVIEW, quoted};
use super::role::Role;
use crate::base::text;
use crate::input::headers::{Base, Layout, Type};
use crate::input::testset::is_reserved_name;
use crate::spec::Number;

const FLOAT_TOLERANCE: [(&str, &str); 2] = [("abs", "1e-5"), ("rel", "1e-4")];
/// The length of the arrays of a function that has no size among its parameters.
const FIXED_LENGTH: &str = "64";

pub struct ArgumentDrafter<'a> {
    family: &'a Family,
    /// The variables of the parameters that seem to be sizes.
    sizes: Vec<String>,
    /// The lines of `[sweep]` that the arguments so far have asked for.
    pub sweeps: Vec<Line>,
    /// The guesses so far that a person should look at.
    pub review: Vec<String>,
}

impl<'a> ArgumentDrafter<'a> {
    pub fn new(family: &'a Family) -> Self {
        let sizes = family.slots.iter().filter(|slot| Role::of(slot, family) == Role::Size);
        let sizes = sizes.map(|slot| sweep_name(&slot.first().name)).collect();
        Self { family, sizes, sweeps: Vec::new(), review: Vec::new() }
    }

    /// The product of all sizes, which is enough for a matrix, a strided vector and a convolution alike.
    pub fn product_of_sizes(&self) -> Option<String> {
        if self.sizes.is_empty() { None } else { Some(self.sizes.join(" * ")) }
    }

    /// The expression for the length of every array.
    pub fn array_length(&self) -> String {
        self.product_of_sizes().unwrap_or_else(|| FIXED_LENGTH.to_owned())
    }

    pub fn draft(&mut self, slot: &Slot) -> Vec<Line> {
        let role = Role::of(slot, self.family);
        let first = slot.first();
        let name = if first.name.starts_with("xc_") { format!("arg_{}", first.name) } else { first.name.clone() };
        let condition = self.family.condition_for(&slot.versions());

        let mut lines = vec![Line::text("name", &name).comment(&first.to_string()), kind_line(role, &first.ty)];
        if let Some(values) = self.swept_values(role, &first.ty) {
            let sweep = match &condition {
                Some(condition) => format!("{{ values = {values}, when = {} }}", quoted(condition)),
                None => values.to_owned(),
            };
            self.sweeps.push(Line::new(&sweep_name(&name), sweep));
            lines.push(Line::text("value", &sweep_name(&name)));
        }
        // The kinds `fix_point` and `parallel` already say which versions have them.
        let in_function = if matches!(role, Role::FixPoint | Role::Cores) { None } else { condition };
        if role == Role::Custom {
            lines.extend(self.custom_lines(slot, &name));
        } else {
            lines.extend(self.type_line(slot, &name, in_function.is_some()));
        }
        if let Some(condition) = in_function {
            lines.push(Line::text("in_function", &condition));
        }
        if role == Role::Text {
            let length = format!("({} | length) + 1", sweep_name(&name));
            lines.push(Line::text("len", &length).comment("with the terminator"));
        } else if role == Role::Array {
            lines.extend(self.array_lines(slot));
        }
        lines
    }

    /// The list that a parameter is swept over, in TOML. Other parameters are random.
    fn swept_values(&self, role: Role, ty: &Type) -> Option<&'static str> {
        let is_signed = ty.number().is_some_and(|number| number.encode(Number::Integer(-1)).is_ok());
        let is_choice = ty.is_enum() || ty.base == Base::Number("bool".into());
        match role {
            Role::Text => Some(r#"["0", "-12.5", "some text"]"#),
            Role::Operand if is_signed => Some("[-70000, -3, 1, 100001]"),
            Role::Operand => Some("[1, 3, 70000]"),
            // With more sizes each has fewer values, so that the cases stay few and small.
            Role::Size => match self.sizes.len() {
                0..=1 => Some("[1, 2, 7, 16, 33]"),
                2..=3 => Some("[1, 3, 8]"),
                _ => Some("[1, 3]"),
            },
            Role::Integer if is_choice => Some("[0, 1]"),
            Role::Integer => Some("[1, 4]"),
            Role::FixPoint => Some("[1, 7]"),
            Role::Cores => Some("[1, 3, 8]"),
            Role::Array | Role::Float | Role::Custom => None,
        }
    }

    /// An argument needs a `type` if the header says `void`, or if some versions have no such parameter.
    fn type_line(&mut self, slot: &Slot, name: &str, is_conditional: bool) -> Option<Line> {
        let first_type = &slot.first().ty;
        if first_type.base == Base::Void {
            self.review.push(format!("the `type` of `{name}`, which the header leaves open"));
            return Some(Line::text("type", "uint8_t").comment(REVIEW));
        }
        if !is_conditional {
            return None;
        }
        let number = first_type.number()?;
        let has_one_type = slot.types().all(|ty| ty.base == first_type.base);
        Some(Line::text("type", if has_one_type { number.name } else { "var_type" }))
    }

    fn array_lines(&mut self, slot: &Slot) -> Vec<Line> {
        let ty = &slot.first().ty;
        let holds_pairs = ty.number().is_none() && ty.element().is_some();
        let length = if holds_pairs {
            quoted(&format!("2 * {}", self.array_length()))
        } else if self.sizes.is_empty() {
            FIXED_LENGTH.to_owned()
        } else {
            quoted(&self.array_length())
        };
        let mut lines = vec![Line::new("len", length).comment(REVIEW)];
        if !ty.is_const {
            lines.extend(self.tolerance(slot.versions().into_iter().zip(slot.types())));
        }
        lines
    }

    /// Drafts the tolerance of a result, given its type in each version. Only floats get a tolerance.
    pub fn tolerance<'t>(&mut self, types: impl Iterator<Item = (&'t str, &'t Type)>) -> Option<Line> {
        let is_float = |ty: &Type| ty.element().is_some_and(|number| number.element.is_float());
        let float_versions: Vec<&str> = types.filter(|(_, ty)| is_float(ty)).map(|(version, _)| version).collect();
        if float_versions.is_empty() {
            return None;
        }
        let condition = self.family.condition_for(&float_versions);
        let parts = FLOAT_TOLERANCE.map(|(key, amount)| match &condition {
            Some(condition) => format!("{key} = {}", quoted(&format!("{amount} if {condition} else 0"))),
            None => format!("{key} = {amount}"),
        });
        self.review.push("the tolerance of floats, which is a guess".to_owned());
        Some(Line::new("tolerance", format!("{{ {} }}", text::join(parts, ", "))).comment(REVIEW))
    }

    fn custom_lines(&mut self, slot: &Slot, name: &str) -> [Line; 2] {
        let ty = &slot.first().ty;
        let mut pass = "value";
        let code = match &ty.base {
            Base::Named(spelling) if ty.pointers <= 1 => {
                let struct_type = versioned_spelling(spelling, slot);
                if ty.layout == Layout::Opaque {
                    format!("{struct_type} *{name} = 0;")
                } else {
                    if ty.pointers == 1 {
                        pass = "pointer";
                    }
                    format!("{struct_type} {name} = {{0}};")
                }
            }
            _ => format!("void *{name} = 0;"),
        };
        self.review.push(format!("`{name}`, which is all zeros: fill it in its `code`, or in the testset's `setup`"));
        [Line::text("code", &code).comment(REVIEW), Line::text("pass", pass)]
    }
}

fn kind_line(role: Role, ty: &Type) -> Line {
    let kind = |kind: &str| Line::text("kind", kind);
    match role {
        Role::Array if !ty.is_const => kind("output").comment("or \"inplace\", if the function reads it too"),
        Role::Array | Role::Text => kind("input"),
        Role::Operand => kind("scalar").comment("or drop `value` and set `trials`, for random ones"),
        Role::Size | Role::Integer => kind("scalar"),
        Role::Float => kind("scalar").comment("random; or give `value` or `range`"),
        Role::FixPoint => kind("fix_point"),
        Role::Cores => kind("parallel"),
        Role::Custom => kind("custom"),
    }
}

/// Where each version has a struct of its own, such as `fir_q16_t`, a template takes the place of the version.
fn versioned_spelling(spelling: &str, slot: &Slot) -> String {
    let version = slot.declarations[0].version.trim_end_matches("_parallel");
    let differs_by_version = slot.types().any(|ty| ty.base != slot.first().ty.base);
    if differs_by_version && !version.is_empty() {
        spelling.replace(version, "{{ base }}")
    } else {
        spelling.to_owned()
    }
}

/// The name of an argument's sweep.
fn sweep_name(argument: &str) -> String {
    if is_reserved_name(argument) { format!("{argument}_") } else { argument.to_owned() }
}
