//! The keys `value` and `range`, which say what an argument holds before the call.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::ValueKind;

use crate::base::{Diagnostic, Location, Node, NodeValue, Result, Table};
use crate::input::testset::expression::Expression;
use crate::input::testset::names::Names;
use crate::input::testset::scope::Scope;
use crate::spec::{CType, Data, Edges, Number};

/// The names by which a `value` can depend on the element's index, and on the number of the call.
const INDEX: &str = "i";
const CALL: &str = "call";

pub enum WrittenData {
    /// The argument has neither key.
    Absent,
    /// `range = [low, high]`, whose ends mention the scalar arguments `args`.
    Range { ends: Box<[Expression; 2]>, args: Vec<String>, at: Location },
    /// `value = [a, b, …]`, with one expression for each element.
    List { items: Vec<Expression>, at: Location },
    /// `value = …`, with one expression for all elements.
    Single(Expression),
}

impl WrittenData {
    pub fn read(table: &Table, names: &Names) -> Result<Self> {
        let read_items = |list: &Node| list.each(|item| Expression::read(item, names));
        let read_ends = |list: &Node| {
            let scalar_args: Vec<&str> = names.scalar_args.iter().map(String::as_str).collect();
            list.each(|item| Expression::read(item, &names.and(&scalar_args)))
        };
        match (table.get("value"), table.get("range")) {
            (Some(_), Some(range)) => Err(range.at.error("give `value` or `range`, not both")),
            (None, Some(range)) => match Box::<[Expression; 2]>::try_from(read_ends(range)?) {
                Ok(ends) => {
                    let mut args = names.scalar_args.clone();
                    args.retain(|name| ends.iter().any(|end| end.mentions(name)));
                    Ok(Self::Range { ends, args, at: range.at.clone() })
                }
                Err(_) => Err(range.at.error("a range has two ends: [low, high]")),
            },
            (Some(value), None) if matches!(value.value, NodeValue::List(_)) => {
                Ok(Self::List { items: read_items(value)?, at: value.at.clone() })
            }
            (Some(value), None) => Ok(Self::Single(Expression::read(value, &names.and(&[INDEX, CALL]))?)),
            (None, None) => Ok(Self::Absent),
        }
    }

    /// The length of a `value` that is written as a list.
    pub fn listed_len(&self) -> Option<usize> {
        if let Self::List { items, .. } = self { Some(items.len()) } else { None }
    }

    /// Gives the contents of `len` elements, which are filled `calls` times. Without either key there are no contents.
    pub fn resolve(&self, ty: CType, len: usize, calls: usize, scope: &Arc<Scope>) -> Result<Option<Data>> {
        let elements = Elements { ty, len, scope };
        let bits = match self {
            Self::Absent => return Ok(None),
            // Such a range is known once all the arguments are.
            Self::Range { args, .. } if !args.is_empty() => return Ok(Some(Data::any(ty))),
            Self::Range { ends, at, .. } => {
                let low = ends[0].number(scope)?;
                let high = ends[1].number(scope)?;
                let range = Data::within(ty, low, high, Edges::Ends).map_err(|message| at.error(message))?;
                return Ok(Some(range));
            }
            Self::List { items, at } => elements.of_list(items, at)?,
            Self::Single(expression) if elements.varies(expression) => elements.one_by_one(expression, calls)?,
            Self::Single(expression) => elements.at_once(expression)?,
        };
        let data = match bits[..] {
            [only] => Data::Repeat(only),
            _ => Data::Bytes(ty.element.pack(&bits).into()),
        };
        Ok(Some(data))
    }
}

/// The elements of one argument in one case. The methods give the bits of those elements.
struct Elements<'a> {
    ty: CType,
    len: usize,
    scope: &'a Arc<Scope>,
}

impl Elements<'_> {
    /// A variable of the user's own hides `i` or `call`.
    fn is_free(&self, name: &str) -> bool {
        self.scope.get(name).is_none()
    }

    /// Whether the expression depends on the element's index or on the call.
    fn varies(&self, expression: &Expression) -> bool {
        [INDEX, CALL].iter().any(|name| expression.mentions(name) && self.is_free(name))
    }

    fn of_list(&self, items: &[Expression], at: &Location) -> Result<Vec<u64>> {
        if items.len() != self.len {
            return Err(self.wrong_length(items.len(), at));
        }
        items.iter().map(|item| self.encode(item.number(self.scope)?, item)).collect()
    }

    /// Evaluates the expression for each element of each call.
    fn one_by_one(&self, expression: &Expression, calls: usize) -> Result<Vec<u64>> {
        let free_name = |name: &str| self.is_free(name).then(|| Arc::<str>::from(name));
        let index_name = free_name(INDEX);
        let call_name = free_name(CALL);
        let mut bits = Vec::with_capacity(self.len * calls);
        for call in 0..calls {
            for index in 0..self.len {
                let mut bindings = Vec::with_capacity(2);
                if let Some(name) = &index_name {
                    bindings.push((name.clone(), index.into()));
                }
                if let Some(name) = &call_name {
                    bindings.push((name.clone(), call.into()));
                }
                let number = expression.number(&self.scope.with(bindings))?;
                bits.push(self.encode(number, expression)?);
            }
        }
        Ok(bits)
    }

    /// Evaluates the expression once. It gives a list, a text for an array of bytes, or one number for all elements.
    fn at_once(&self, expression: &Expression) -> Result<Vec<u64>> {
        let value = expression.value(self.scope)?;
        let encode_item = |item: Value| self.encode(expression.to_number(&item)?, expression);
        match value.kind() {
            ValueKind::Seq | ValueKind::Iterable => {
                if value.len() != Some(self.len) {
                    return Err(self.wrong_length(value.len().unwrap_or(0), &expression.at));
                }
                value.try_iter().into_iter().flatten().map(encode_item).collect()
            }
            ValueKind::String if self.is_constant(&value.to_string()) => {
                Ok(vec![self.encode(expression.number(self.scope)?, expression)?])
            }
            ValueKind::String if self.ty.element.bytes() == 1 => self.of_text(&value.to_string(), &expression.at),
            _ => Ok(vec![encode_item(value)?]),
        }
    }

    /// Whether a text stands for a constant of the headers. An array of bytes that can hold the text takes the text.
    fn is_constant(&self, text: &str) -> bool {
        self.scope.constant(text).is_some() && (self.ty.element.bytes() > 1 || text.len() > self.len)
    }

    /// Zeros follow the text.
    fn of_text(&self, text: &str, at: &Location) -> Result<Vec<u64>> {
        if text.len() > self.len {
            return Err(at.error(format!("this text has {} bytes, but the length is {}", text.len(), self.len)));
        }
        let mut bits: Vec<u64> = text.bytes().map(u64::from).collect();
        bits.resize(self.len, 0);
        Ok(bits)
    }

    fn encode(&self, number: Number, source: &Expression) -> Result<u64> {
        self.ty.encode(number).map_err(|message| source.at.error(message))
    }

    fn wrong_length(&self, count: usize, at: &Location) -> Diagnostic {
        at.error(format!("this list has {count} values, but the length is {}", self.len))
    }
}
