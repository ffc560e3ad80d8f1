//! The key `must_be`, and a `range` that depends on a scalar argument. Both are resolved once all arguments are.

use std::sync::Arc;

use super::data::WrittenData;
use crate::base::{Location, Node, NodeValue, Result, Table};
use crate::input::testset::expression::Expression;
use crate::input::testset::scope::{Scope, param_value};
use crate::spec::{Arg, ArgKind, CType, Constraints, Data, Edges, End, Number, Param, Property};

/// A well-conditioned matrix of integers needs a range that reaches this far.
const LEAST_HIGH_OF_MATRIX: i128 = 2;

pub struct MustBe {
    properties: Vec<Property>,
    at: Location,
}

impl MustBe {
    pub fn read(table: &Table) -> Result<Option<Self>> {
        let Some(node) = table.get("must_be") else { return Ok(None) };
        let read_one = |node: &Node| match node.text() {
            // The nearest name is the opposite.
            Ok("ascending") => Err(node.at.error("unknown property `ascending`").hint("did you mean `sorted`?")),
            _ => node.choice("property", Property::NAMED),
        };
        let properties = if let NodeValue::List(_) = node.value { node.each(read_one)? } else { vec![read_one(node)?] };
        for one in &properties {
            if let Some(other) = properties.iter().find(|other| !one.goes_with(**other)) {
                return Err(node.at.error(format!("values cannot be both `{}` and `{}`", one.name(), other.name())));
            }
        }
        Ok(Some(Self { properties, at: node.at.clone() }))
    }
}

/// A random scalar that a range depends on, with the ends of its own range.
struct Source {
    index: usize,
    name: Arc<str>,
    ends: [Number; 2],
}

/// What the testset has written of one argument's values.
pub struct WrittenValues<'a> {
    pub data: &'a WrittenData,
    pub must_be: Option<&'a MustBe>,
}

impl WrittenValues<'_> {
    /// Whether the range depends on an argument.
    pub fn is_dependent(&self) -> bool {
        matches!(self.data, WrittenData::Range { args, .. } if !args.is_empty())
    }

    /// Gives the argument with this index its final range and its constraints.
    pub fn apply(&self, index: usize, args: &mut [Arg], scope: &Arc<Scope>) -> Result<()> {
        let at = match (self.must_be, self.data) {
            (Some(must_be), _) => &must_be.at,
            (None, WrittenData::Range { at, .. }) if self.is_dependent() => at,
            _ => return Ok(()),
        };
        let (ty, count, data) = match &args[index].kind {
            ArgKind::Scalar(scalar) => (scalar.ty, 1, &scalar.data),
            ArgKind::Array(array) => (array.ty, array.packed_len(), &array.data),
            ArgKind::Struct(_) | ArgKind::Custom { .. } => return Ok(()),
        };
        let Data::Random { low, high, edges: Edges::Ends } = *data else {
            return Err(at.error(
                "this needs random values, which an output lacks, and so does an argument with `value` or `special`",
            ));
        };
        let properties = self.must_be.map(|must_be| must_be.properties.clone()).unwrap_or_default();
        let mut ends = [low, high].map(End::fixed);
        let mut sources = Vec::new();
        match self.data {
            WrittenData::Range { ends: written, args: names, at } if self.is_dependent() => {
                let scope = bind_scalars(names, args, scope, at, &mut sources)?;
                ends = [linear_end(&written[0], &sources, &scope)?, linear_end(&written[1], &sources, &scope)?];
            }
            WrittenData::Absent if properties.contains(&Property::Permutation) => {
                ends = [0, count.max(1) as i128 - 1].map(|end| End::fixed(Number::Integer(end)));
            }
            _ => {}
        }
        let constraints = Constraints { properties, ends };
        let hull = widest_range(&constraints, ty, count, &sources).map_err(|message| at.error(message))?;
        let arg = &mut args[index];
        arg.set_data(hull);
        arg.has_range = true;
        arg.constraints = (self.must_be.is_some() || !sources.is_empty()).then(|| Arc::new(constraints));
        Ok(())
    }
}

fn with_number(scope: &Arc<Scope>, name: &Arc<str>, number: Number) -> Arc<Scope> {
    let param = match number {
        Number::Integer(integer) => Param::Integer(integer),
        Number::Float(float) => Param::Float(float),
    };
    scope.with(vec![(name.clone(), param_value(&param))])
}

/// Gives a scope in which the scalars with one value have that value. The random scalars go to `sources`.
fn bind_scalars(
    names: &[String],
    args: &[Arg],
    scope: &Arc<Scope>,
    at: &Location,
    sources: &mut Vec<Source>,
) -> Result<Arc<Scope>> {
    let mut scope = scope.clone();
    for name in names {
        let found = args
            .iter()
            .enumerate()
            .find_map(|(index, arg)| Some((index, arg, arg.scalar().filter(|_| *arg.name == **name)?)));
        let Some((index, arg, scalar)) = found else {
            return Err(at.error(format!("this version has no scalar `{name}`")));
        };
        match scalar.data {
            Data::Repeat(bits) => scope = with_number(&scope, &arg.name, scalar.ty.element.to_number(bits)),
            Data::Random { low, high, edges: Edges::Ends } if arg.has_range || !scalar.ty.element.is_float() => {
                sources.push(Source { index, name: arg.name.clone(), ends: [low, high] });
            }
            _ => return Err(at.error(format!("`{name}` needs a `range`, and no `special`, for this to depend on it"))),
        }
    }
    Ok(scope)
}

/// Finds the constant and the factor of one end, by evaluating it for some values of the scalar that it mentions.
fn linear_end(written: &Expression, sources: &[Source], scope: &Arc<Scope>) -> Result<End> {
    let mentioned: Vec<&Source> = sources.iter().filter(|source| written.mentions(&source.name)).collect();
    let not_linear = || written.at.error("an end may depend on one random scalar, as in `n`, `-n` or `2 * n - 1`");
    let source = match mentioned[..] {
        [] => return Ok(End::fixed(written.number(scope)?)),
        [only] => only,
        _ => return Err(not_linear()),
    };
    let value_at = |value: Number| written.number(&with_number(scope, &source.name, value));
    let constant = value_at(Number::Integer(0)).map_err(|_| not_linear())?;
    let factor = match (constant, value_at(Number::Integer(1))?) {
        (Number::Integer(constant), Number::Integer(next)) => Number::Integer(next - constant),
        (constant, next) => Number::Float(next.to_f64() - constant.to_f64()),
    };
    let end = End { constant, term: Some((source.index, factor)) };
    for value in source.ends.into_iter().chain([Number::Integer(2), Number::Integer(3)]) {
        let (real, linear) = (value_at(value)?.to_f64(), end.at(|_| value).to_f64());
        if (real - linear).abs() > 1e-9 * real.abs().max(1.0) {
            return Err(not_linear());
        }
    }
    Ok(end)
}

/// Checks the range for the least and the greatest value of each of `sources`, and gives a range that holds them all.
fn widest_range(constraints: &Constraints, ty: CType, count: usize, sources: &[Source]) -> Result<Data, String> {
    let mut ends = Vec::new();
    for choice in 0..1_usize << sources.len() {
        let value_of = |arg: usize| {
            let position = sources.iter().position(|source| source.index == arg).unwrap_or(0);
            sources[position].ends[choice >> position & 1]
        };
        let [low, high] = constraints.ends.map(|end| end.at(value_of));
        let check =
            Data::within(ty, low, high, Edges::Ends).and_then(|_| check_properties(constraints, ty, count, low, high));
        check.map_err(|message| {
            let values =
                sources.iter().map(|source| format!(", where `{}` is {}", source.name, value_of(source.index)));
            message + &values.collect::<String>()
        })?;
        ends.extend([low, high]);
    }
    ends.sort_by_key(|end| ty.element.rank_of(*end));
    Data::within(ty, ends[0], ends[ends.len() - 1], Edges::Ends)
}

/// Checks that `count` values from `low` to `high` can have the properties.
fn check_properties(
    constraints: &Constraints,
    ty: CType,
    count: usize,
    low: Number,
    high: Number,
) -> Result<(), String> {
    let [least, greatest] = [low, high].map(|end| ty.element.rank_of(end));
    let holds_zero = (least..=greatest).contains(&0);
    let values = greatest - least + 1 - i128::from(holds_zero && constraints.has(Property::NonZero));
    for &property in &constraints.properties {
        let lack = match property {
            Property::Permutation if ty.element.is_float() => "an integer type".to_owned(),
            Property::Permutation if values != count.max(1) as i128 => format!("a range of exactly {count} values"),
            Property::Distinct if values < count as i128 => format!("a range of at least {count} values"),
            Property::NonZero if values == 0 => "a range with another value than 0".to_owned(),
            _ if !property.is_of_matrix() => continue,
            _ if count.isqrt().pow(2) != count => format!("a square matrix, and this has {count} elements"),
            Property::Symmetric => continue,
            _ if !holds_zero => "a range that holds 0".to_owned(),
            Property::WellConditioned | Property::PositiveDefinite if greatest < LEAST_HIGH_OF_MATRIX => {
                "a range that reaches well above 0".to_owned()
            }
            _ => continue,
        };
        return Err(format!("`{}` needs {lack}", property.name()));
    }
    Ok(())
}
