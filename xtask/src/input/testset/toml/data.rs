//! An argument's `value` or `range`.

use std::sync::Arc;

use minijinja::value::ValueKind;

use crate::base::{Location, Node, NodeValue, Result, Table};
use crate::input::testset::expression::{Expression, Names, Scope};
use crate::spec::{CType, Data, Edges, Number};

pub enum WrittenData {
    Absent,
    Range(Location, Box<[Expression; 2]>),
    List(Location, Vec<Expression>),
    Each(Expression),
}

impl WrittenData {
    pub fn read(table: &Table, names: &Names) -> Result<Self> {
        let list = |node: &Node| node.each(|item| Expression::read(item, names));
        match (table.get("value"), table.get("range")) {
            (Some(_), Some(range)) => Err(range.at.error("give `value` or `range`, not both")),
            (None, Some(range)) => {
                let ends = list(range)?.try_into().map_err(|_| range.at.error("a range has two ends: [low, high]"))?;
                Ok(Self::Range(range.at.clone(), ends))
            }
            (Some(node @ Node { value: NodeValue::List(_), .. }), None) => Ok(Self::List(node.at.clone(), list(node)?)),
            (Some(node), None) => Ok(Self::Each(Expression::read(node, &names.and(&["i", "call"]))?)),
            (None, None) => Ok(Self::Absent),
        }
    }

    pub fn resolve(&self, ty: CType, len: usize, calls: usize, scope: &Arc<Scope>) -> Result<Option<Data>> {
        let encode =
            |from: &Expression, number: Result<Number>| ty.encode(number?).map_err(|message| from.at.error(message));
        let wrong_length =
            |at: &Location, count: usize| at.error(format!("this list has {count} values, but the length is {len}"));
        let values: Vec<u64> = match self {
            Self::Absent => return Ok(None),
            Self::Range(at, ends) => {
                let range = Data::within(ty, ends[0].number(scope)?, ends[1].number(scope)?, Edges::Ends);
                return range.map(Some).map_err(|message| at.error(message));
            }
            Self::List(at, items) if items.len() != len => return Err(wrong_length(at, items.len())),
            Self::List(_, items) => items.iter().map(|item| encode(item, item.number(scope))).collect::<Result<_>>()?,
            // A variable of the user's own hides the index of the same name.
            Self::Each(each) if ["i", "call"].iter().any(|name| each.mentions(name) && scope.get(name).is_none()) => {
                let free: Vec<(Arc<str>, bool)> = [("i", true), ("call", false)]
                    .into_iter()
                    .filter(|(name, _)| scope.get(name).is_none())
                    .map(|(name, is_index)| (name.into(), is_index))
                    .collect();
                let element = |at: usize| {
                    let bind = |(name, is_index): &(Arc<str>, bool)| {
                        (name.clone(), (if *is_index { at % len } else { at / len }).into())
                    };
                    encode(each, each.number(&scope.with(free.iter().map(bind).collect())))
                };
                (0..len * calls).map(element).collect::<Result<_>>()?
            }
            Self::Each(each) => match each.value(scope)? {
                list if matches!(list.kind(), ValueKind::Seq | ValueKind::Iterable) => {
                    if list.len() != Some(len) {
                        return Err(wrong_length(&each.at, list.len().unwrap_or(0)));
                    }
                    let items = list.try_iter().into_iter().flatten();
                    items.map(|item| encode(each, each.to_number(&item))).collect::<Result<_>>()?
                }
                text if text.kind() == ValueKind::String && ty.element.bytes() == 1 => {
                    let mut bytes = text.to_string().into_bytes();
                    if bytes.len() > len {
                        let error = format!("this text has {} bytes, but the length is {len}", bytes.len());
                        return Err(each.at.error(error));
                    }
                    bytes.resize(len, 0);
                    bytes.into_iter().map(u64::from).collect()
                }
                one => vec![encode(each, each.to_number(&one))?],
            },
        };
        Ok(Some(if let [bits] = values[..] {
            Data::Repeat(bits)
        } else {
            Data::Bytes(ty.element.pack(&values).into())
        }))
    }
}
