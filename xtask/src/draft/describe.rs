//! Turns a model into the keys of its testset.

use super::guess::coarsest_float;
use super::model::{Buffer, Item, Leaf, Length, Model, Part, Proposal, Range, Source, StructPart, Variable};
use super::sheet::{Line, Value};
use super::sweep::CASE;
use crate::base::text;
use crate::input::headers::{Base, Type};
use crate::scaffold::{quoted, toml_list};
use crate::spec::{ArrayRole, Element, Op, Rounding, ScalarRole, Shift};

/// A function without a variable is called on so many sets of random inputs.
const TRIALS: usize = 8;
/// The argument that tells an exact reference of a shift that the function takes no argument for.
const FIXED_SHIFT: &str = "fraction_bits";

/// Describes one version of a function. The version is empty for a function that has none.
pub fn describe(model: &Model, version: &str) -> Value {
    let describer = Describer { model, version, names: model.names() };
    let mut args: Vec<Line> = model.args.iter().map(|item| describer.argument(item)).collect();
    if let Some(bits) = model.exact.as_ref().and_then(|proposal| proposal.fixed_shift) {
        let name = Line::text("name", FIXED_SHIFT).comment("only the reference gets it");
        let lines = vec![
            name,
            Line::text("kind", "fix_point"),
            Line::expression("value", bits),
            Line::expression("in_function", false),
        ];
        args.push(Line::new(FIXED_SHIFT, Value::Table(lines)));
    }
    let (sweep, derive, fuzz) = describer.variables();
    let tables = [("top", describer.top()), ("sweep", sweep), ("derive", derive), ("fuzz", fuzz), ("args", args)];
    let mut lines = Vec::from(tables.map(|(key, lines)| Line::new(key, Value::Table(lines))));
    lines.push(Line::new("reference", describer.reference()));
    lines.extend(describer.returns().map(|returns| Line::new("returns", Value::Table(returns))));
    Value::Table(lines)
}

struct Describer<'a> {
    model: &'a Model,
    version: &'a str,
    names: Vec<&'a str>,
}

fn role_name(role: ArrayRole) -> &'static str {
    match role {
        ArrayRole::Input => "input",
        ArrayRole::Output => "output",
        ArrayRole::Inplace => "inplace",
        ArrayRole::Scratch => "scratch",
    }
}

impl Describer<'_> {
    fn top(&self) -> Vec<Line> {
        let model = self.model;
        let mut lines = Vec::new();
        let live = model.live_variables();
        let mut sizes = model.sizes();
        sizes.retain(|&size| model.variables[size].usual > 1);
        if (1..=3).contains(&sizes.len()) && !model.open_arrays().is_empty() {
            let product = text::join(sizes.iter().map(|&size| self.names[size]), " * ");
            lines.push(Line::expression("ops", product).comment("a guess, for the benchmark row"));
        }
        if model.listed_cases.is_empty() && !model.conditions.is_empty() {
            lines.push(Line::text(
                "where",
                &text::join(model.conditions.iter().map(|one| one.show(&self.names)), " and "),
            ));
        }
        if model.calls > 1 {
            lines.push(Line::expression("calls", model.calls).comment("the later call finds the state of the first"));
        }
        if live.is_empty() && model.leaves.iter().any(Leaf::is_random_input) {
            lines.push(Line::expression("trials", TRIALS));
        }
        lines
    }

    /// The condition under which only some versions have a variable.
    fn only_for(&self, variable: usize) -> Option<&'static str> {
        match self.model.leaves.iter().find(|leaf| leaf.variable() == Some(variable))?.role {
            _ if self.version.is_empty() => None,
            ScalarRole::FixPoint => Some("fixed"),
            ScalarRole::Parallel => Some("parallel"),
            ScalarRole::Plain => None,
        }
    }

    /// The lines of `[sweep]`, of `[derive]` and of `[fuzz]`.
    fn variables(&self) -> (Vec<Line>, Vec<Line>, Vec<Line>) {
        let model = self.model;
        let (mut sweep, mut derive, mut fuzz) = (Vec::new(), Vec::new(), Vec::new());
        let spell = |variable: &Variable, value: i64, quote: fn(&str) -> String| {
            variable.label(value).map_or(value.to_string(), quote)
        };
        if let Some(last) = model.listed_cases.len().checked_sub(1) {
            sweep.push(Line::new(CASE, Value::Fixed(format!("{{ from = 0, to = {last} }}"))));
            fuzz.push(Line::text(CASE, "listed"));
        }
        for index in model.live_variables() {
            let variable = &model.variables[index];
            if !model.listed_cases.is_empty() {
                let values =
                    model.listed_cases.iter().map(|case| spell(variable, case[index], |label| format!("'{label}'")));
                derive.push(Line::text(&variable.name, &by_case(values.collect())));
                continue;
            }
            let list =
                format!("[{}]", text::join(variable.values.iter().map(|&value| spell(variable, value, quoted)), ", "));
            let only_for = self.only_for(index);
            let value = match only_for {
                Some(condition) => Value::Fixed(format!("{{ values = {list}, when = \"{condition}\" }}")),
                None if variable.is_restricted || variable.values[0] > 2 => Value::Fixed(list),
                None => Value::Sizes(variable.values.clone()),
            };
            sweep.push(Line::new(&variable.name, value).optional(only_for.is_some()));
            if variable.is_restricted && variable.labels.is_empty() {
                fuzz.push(Line::text(&variable.name, "listed").optional(only_for.is_some()));
            }
        }
        (sweep, derive, fuzz)
    }

    fn argument(&self, item: &Item) -> Line {
        let mut lines = vec![Line::text("name", &item.name).comment(&item.declaration)];
        let mut is_optional = false;
        match &item.part {
            Part::Leaf(leaf) => {
                lines.extend(self.leaf(&self.model.leaves[*leaf]));
                is_optional = self.model.leaves[*leaf].role != ScalarRole::Plain;
            }
            Part::Struct(whole) => lines.extend(self.whole_struct(whole)),
            Part::Zero(ty) => lines.extend(zero(&item.name, ty)),
        }
        Line::new(&item.name, Value::Table(lines)).optional(is_optional)
    }

    fn leaf(&self, leaf: &Leaf) -> Vec<Line> {
        let kind = match (&leaf.buffer, leaf.role) {
            (Some(buffer), _) => role_name(buffer.role),
            (None, ScalarRole::Plain) => "scalar",
            (None, ScalarRole::FixPoint) => "fix_point",
            (None, ScalarRole::Parallel) => "parallel",
        };
        let mut lines = vec![Line::text("kind", kind)];
        lines.extend(leaf.buffer.iter().flat_map(|buffer| self.extent(leaf, buffer)));
        match leaf.source {
            Source::Variable(variable) => lines.push(Line::expression("value", self.names[variable])),
            Source::Unused(value) => lines.push(Line::expression("value", value).comment("it made no difference")),
            Source::Random(range) if leaf.buffer.as_ref().is_none_or(|buffer| buffer.role.is_read()) => {
                lines.extend(range_lines(range))
            }
            Source::Random(_) => {}
        }
        if leaf.buffer.as_ref().is_some_and(|buffer| buffer.role.is_result()) {
            lines.extend(self.tolerance(Some(leaf.ty.element)));
        }
        lines
    }

    /// The lines that give an array its type and its length.
    fn extent(&self, leaf: &Leaf, buffer: &Buffer) -> Vec<Line> {
        let mut lines =
            Vec::from_iter(buffer.needs_type.then(|| Line::new("type", Value::Template(leaf.ty.name.to_owned()))));
        let len = match &buffer.len {
            Length::Formula(formula) => formula.show(&self.names),
            Length::ByChoice { choice, formulas } => {
                let variable = &self.model.variables[*choice];
                let shown: Vec<String> = formulas.iter().map(|formula| formula.show(&self.names)).collect();
                let spell = |value: i64| variable.label(value).map_or(value.to_string(), |label| format!("'{label}'"));
                let others = variable.values.iter().zip(&shown).filter(|(_, len)| **len != shown[0]);
                others
                    .map(|(value, len)| format!("{len} if {} == {} else ", variable.name, spell(*value)))
                    .collect::<String>()
                    + &shown[0]
            }
            Length::Rows { count, width, stride } => {
                let width = width.map_or("1", |width| self.names[width]);
                let keys = [("rows", self.names[*count]), ("cols", width), ("stride", self.names[*stride])];
                lines.extend(keys.map(|(key, name)| Line::expression(key, name)));
                return lines;
            }
            Length::Listed(lengths) => by_case(lengths.iter().map(i64::to_string).collect()),
            Length::Declared => return lines,
            Length::Text => format!("({} | length) + 1", leaf.variable().map_or("", |variable| self.names[variable])),
        };
        lines.push(Line::expression("len", len).comment(if buffer.is_touched {
            ""
        } else {
            "the function never touched it"
        }));
        lines
    }

    /// An exact reference needs no tolerance, and neither do integers.
    fn tolerance(&self, element: Option<Element>) -> Option<Line> {
        let (abs, rel) = match element? {
            Element::F32 | Element::F64 => ("1e-5", "1e-4"),
            Element::F16 => ("4e-3", "8e-3"),
            Element::Bf16 => ("3e-2", "6e-2"),
            _ => return None,
        };
        let parts = vec![Line::expression("abs", abs), Line::expression("rel", rel)];
        (self.model.exact.is_none() && self.model.host_obstacle.is_none())
            .then(|| Line::new("tolerance", Value::Table(parts)))
    }

    fn whole_struct(&self, whole: &StructPart) -> Vec<Line> {
        let mut lines = vec![Line::text("kind", "struct")];
        if let Some(role) = whole.role {
            lines.push(Line::text("role", role_name(role)));
            lines.extend(self.tolerance(whole.coarsest_float));
        }
        if let Some(init) = &whole.init {
            let base = self.version.trim_end_matches("_parallel");
            let parts =
                init.function.split('_').map(|part| if part == base && !base.is_empty() { "{{ base }}" } else { part });
            lines.push(Line::new("init", Value::Template(text::join(parts, "_"))));
            lines.extend(init.status.iter().map(|status| Line::expression("status", &status.spelling).optional(true)));
            lines.extend(self.fields("params", &init.params));
        }
        lines.extend(self.fields("fields", &whole.fields));
        lines
    }

    /// A field that is left out is zero.
    fn fields(&self, key: &str, items: &[Item]) -> Option<Line> {
        let mut fields = Vec::new();
        for item in items {
            let lines = match &item.part {
                Part::Leaf(leaf) => self.leaf(&self.model.leaves[*leaf]),
                Part::Struct(whole) => self.whole_struct(whole),
                Part::Zero(_) => continue,
            };
            // A plain number is written as its value, and a plain struct as its fields.
            fields.push(match &lines[..] {
                [kind, only] if ["value", "fields"].contains(&only.key.as_str()) && !is_ambiguous(kind, only) => {
                    Line { key: item.name.clone(), ..only.clone() }
                }
                _ => Line::new(&item.name, Value::Table(lines)),
            });
        }
        (!fields.is_empty()).then(|| Line::new(key, Value::Table(fields)))
    }

    fn reference(&self) -> Value {
        let Some(Proposal { exact, shape, .. }) = &self.model.exact else {
            return if self.model.host_obstacle.is_none() {
                Value::Table(vec![Line::text("platform", "host")])
            } else {
                Value::Fixed(quoted("none"))
            };
        };
        let path = |input: usize| self.model.leaves[exact.inputs[input]].path.clone();
        let inputs: Vec<String> = (0..exact.op.input_count()).map(path).collect();
        let mut lines =
            vec![Line::text("exact", exact.op.name()), Line::new("inputs", Value::Fixed(toml_list(&inputs)))];
        if exact.op == Op::Matmul {
            let sides = shape.map(|side| Value::Expression(side.map_or("1", |side| self.names[side]).to_owned()));
            lines.push(Line::new("shape", Value::List(sides.into())));
        }
        for (key, is_on) in
            [("transpose_b", exact.transpose_b), ("complex", exact.is_complex), ("saturate", exact.saturate)]
        {
            lines.extend(is_on.then(|| Line::expression(key, true)));
        }
        lines
            .extend((0..2).filter(|&input| exact.conjugates[input]).map(|input| Line::text("conjugate", &path(input))));
        lines.extend(exact.is_valid_only.then(|| Line::text("mode", "valid")));
        let template = |key: &str, text: &str| Line::new(key, Value::Template(text.to_owned()));
        let rounding = exact.rounding.map(|rounding| if rounding == Rounding::Nearest { "nearest" } else { "floor" });
        // A mean that names no rounding does not round down, so its versions cannot share the key.
        lines.extend(
            rounding.map(
                |name| if exact.op == Op::Mean { Line::text("rounding", name) } else { template("rounding", name) },
            ),
        );
        lines.extend(
            (exact.shift != Shift::Sum)
                .then(|| template("shift", if exact.shift == Shift::Each { "each" } else { "any" })),
        );
        let accumulator = exact.accumulator.map(|element| if element.is_float() { "float" } else { "int32_t" });
        lines.extend(accumulator.map(|name| template("accumulator", name)));
        lines.extend(
            (exact.any_order && !self.version.ends_with("parallel")).then(|| template("standard", "any_order")),
        );
        Value::Table(lines)
    }

    /// Only a function that returns a number or a struct gets the table `[returns]`.
    fn returns(&self) -> Option<Vec<Line>> {
        let ty = &self.model.prototype.returns;
        let stated = self.model.success.as_ref().filter(|_| self.model.exact.is_some());
        let lines =
            stated.map(|success| Line::expression("value", &success.spelling)).or(self.tolerance(coarsest_float(ty)));
        (ty.pointers == 0 && (ty.number().is_some() || !ty.fields.is_empty())).then(|| Vec::from_iter(lines))
    }
}

/// Whether a field would be read as something else if it were written without its `kind`.
fn is_ambiguous(kind: &Line, only: &Line) -> bool {
    let is_number_or_struct = [quoted("scalar"), quoted("struct")].contains(&kind.value.to_toml());
    !is_number_or_struct
        || ["kind", "range", "must_be", "tolerance", "skip_check"].iter().any(|key| only.value.get(key).is_some())
}

/// An expression that gives each of the listed cases its own value.
fn by_case(values: Vec<String>) -> String {
    if values.iter().all(|value| *value == values[0]) {
        values[0].clone()
    } else {
        format!("[{}][{CASE}]", values.join(", "))
    }
}

fn range_lines(range: Range) -> Vec<Line> {
    let ends = range.ends.map(|ends| Value::List(ends.map(|end| Value::Expression(end.to_string())).into()));
    let lines = ends.map(|ends| Line::new("range", ends)).into_iter();
    lines.chain(range.must_be.map(|property| Line::text("must_be", property.name()))).collect()
}

/// The lines of an argument that the user must make in C.
fn zero(name: &str, ty: &Type) -> [Line; 2] {
    let code = match &ty.base {
        Base::Named(spelling) if ty.pointers == 0 => format!("{spelling} {name} = {{0}};"),
        Base::Named(spelling) if ty.pointers == 1 => format!("{spelling} *{name} = 0;"),
        _ => format!("void *{name} = 0;"),
    };
    [Line::text("kind", "custom"), Line::text("code", &code).comment("review")]
}
