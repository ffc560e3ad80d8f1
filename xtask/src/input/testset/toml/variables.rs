//! `[sweep]`, `[derive]` and `trials`.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use minijinja::value::ValueKind;

use crate::base::{Location, Node, NodeValue, Result, Table, text};
use crate::input::testset::expression::{Expression, Names, Scope, param_value};
use crate::input::testset::{Axis, Values};
use crate::spec::{Param, Point};

pub struct Variables {
    sweeps: Vec<Sweep>,
    derived: Vec<Derived>,
    trials: Option<Expression>,
}

struct Sweep {
    name: Arc<str>,
    values: Written,
    when: Option<Expression>,
    visible: bool,
}

enum Written {
    List(Vec<Param>),
    Range { at: Location, from: Box<Expression>, to: Expression, step: Option<Box<Expression>> },
}

struct Derived {
    name: Arc<str>,
    value: Expression,
    visible: bool,
}

/// A test's variables that no point changes.
pub struct Fixed {
    scope: Arc<Scope>,
    active: Vec<bool>,
}

impl Fixed {
    pub fn with(&self, values: Vec<(Arc<str>, minijinja::Value)>) -> Self {
        Self { scope: self.scope.with(values), active: self.active.clone() }
    }
}

impl Variables {
    /// Adds the variables to `names`.
    pub fn read(table: &Table, names: &mut Names) -> Result<Self> {
        let per_test = names.clone();
        let trials = table.optional("trials", |node| Expression::read(node, &per_test))?;
        if trials.is_some() {
            names.known.push("trial".to_owned());
        }
        let mut sweeps = Vec::new();
        for entry in table.entries_of("sweep")? {
            sweeps.push(Sweep::read(declare(names, &entry.key, &entry.key_at)?, &entry.node, &per_test)?);
        }
        let mut derived = Vec::new();
        for entry in table.entries_of("derive")? {
            let (value, visible) = match &entry.node.value {
                NodeValue::Table(table) => {
                    (table.only(&["value", "visible"])?.require("value")?, table.or_default("visible", Node::boolean)?)
                }
                _ => (&entry.node, false),
            };
            let value = Expression::read(value, names)?;
            derived.push(Derived { name: declare(names, &entry.key, &entry.key_at)?, value, visible });
        }
        Ok(Self { sweeps, derived, trials })
    }

    pub fn axes(&self, scope: &Arc<Scope>) -> Result<Vec<Axis>> {
        let mut axes = Vec::new();
        for sweep in &self.sweeps {
            if sweep.is_active(scope)? {
                axes.push(Axis { name: sweep.name.clone(), values: sweep.values(scope)? });
            }
        }
        if let Some(count @ 2..) = self.trials.as_ref().map(|trials| trials.count(scope, 1, usize::MAX)).transpose()? {
            axes.push(Axis { name: "trial".into(), values: Values::Range { from: 0, step: 1, count: count as u128 } });
        }
        Ok(axes)
    }

    /// Gives each inactive sweep its first value.
    pub fn fix(&self, scope: &Arc<Scope>) -> Result<Fixed> {
        let active = self.sweeps.iter().map(|sweep| sweep.is_active(scope)).collect::<Result<Vec<_>>>()?;
        let mut values = Vec::from_iter(self.trials.as_ref().map(|_| ("trial".into(), 0.into())));
        for (sweep, _) in self.sweeps.iter().zip(&active).filter(|(_, active)| !**active) {
            values.push((sweep.name.clone(), param_value(&sweep.values(scope)?.get(0))));
        }
        Ok(Fixed { scope: scope.with(values), active })
    }

    /// Every variable at `point`, and the benchmark's `dimension`.
    pub fn at(&self, fixed: &Fixed, point: &Point) -> Result<(Arc<Scope>, String)> {
        let mut scope =
            fixed.scope.with(point.0.iter().map(|(name, value)| (name.clone(), param_value(value))).collect());
        let mut dimension = String::new();
        let mut show = |name: &str, value: &dyn std::fmt::Display| {
            let _ = write!(dimension, "{}{name}={value}", if dimension.is_empty() { "" } else { "; " });
        };
        for (sweep, _) in self.sweeps.iter().zip(&fixed.active).filter(|(sweep, active)| sweep.visible && **active) {
            point.get(&sweep.name).inspect(|value| show(&sweep.name, value));
        }
        for derived in &self.derived {
            let value = derived.value.value(&scope)?;
            match value.kind() {
                _ if !derived.visible => {}
                ValueKind::Bool => show(&derived.name, &value.is_true()),
                _ => show(&derived.name, &value),
            }
            scope = scope.with(vec![(derived.name.clone(), value)]);
        }
        Ok((scope, dimension))
    }
}

fn declare(names: &mut Names, name: &str, at: &Location) -> Result<Arc<str>> {
    if !text::is_identifier(name) {
        return Err(at.error(format!("`{name}` cannot name a variable: use letters, digits and `_`")));
    }
    if names.known.iter().any(|known| known == name) {
        return Err(at.error(format!("the name `{name}` is already taken")));
    }
    names.known.push(name.to_owned());
    Ok(name.into())
}

impl Sweep {
    fn read(name: Arc<str>, node: &Node, names: &Names) -> Result<Self> {
        let NodeValue::Table(table) = &node.value else {
            return Ok(Self { name, values: Written::List(read_values(node)?), when: None, visible: true });
        };
        let expression = |node: &Node| {
            Expression::read(node, names).map_err(|error| match error.message.starts_with("unknown name") {
                true if !error.message.contains("config") => {
                    let hint = error.hint.clone().unwrap_or_default();
                    error.hint(format!("a sweep cannot depend on other variables; {hint}"))
                }
                _ => error,
            })
        };
        let values = match table.only(&["values", "from", "to", "step", "when", "visible"])?.get("values") {
            Some(values) => {
                table.only(&["values", "when", "visible"])?;
                Written::List(read_values(values)?)
            }
            None => Written::Range {
                at: node.at.clone(),
                from: Box::new(expression(table.require("from")?)?),
                to: expression(table.require("to")?)?,
                step: table.optional("step", expression)?.map(Box::new),
            },
        };
        let visible = table.optional("visible", Node::boolean)?.unwrap_or(true);
        Ok(Self { name, values, when: table.optional("when", expression)?, visible })
    }

    fn is_active(&self, scope: &Arc<Scope>) -> Result<bool> {
        self.when.as_ref().map_or(Ok(true), |when| when.boolean(scope))
    }

    fn values(&self, scope: &Arc<Scope>) -> Result<Values> {
        match &self.values {
            Written::List(values) => Ok(Values::List(values.clone())),
            Written::Range { at, from, to, step } => {
                let (from, to) = (from.integer(scope)?, to.integer(scope)?);
                let step = step.as_ref().map_or(Ok(1), |step| step.integer(scope))?;
                Values::range(from, to, step)
                    .ok_or_else(|| at.error(format!("there are no values from {from} to {to} in steps of {step}")))
            }
        }
    }
}

fn read_values(list: &Node) -> Result<Vec<Param>> {
    let mut seen = HashSet::new();
    let values = list.each(|node| match read_param(node)? {
        value if seen.insert(value.to_string()) => Ok(value),
        value => Err(node.at.error(format!("{value} stands twice in this sweep")).hint("`trials` repeats a case")),
    })?;
    if values.is_empty() { Err(list.at.error("a sweep needs at least one value")) } else { Ok(values) }
}

fn read_param(node: &Node) -> Result<Param> {
    Ok(match &node.value {
        NodeValue::Integer(integer) => Param::Integer(*integer),
        NodeValue::Float(float) => Param::Float(*float),
        NodeValue::Boolean(boolean) => Param::Boolean(*boolean),
        NodeValue::Text(text) => Param::Text(text.as_str().into()),
        NodeValue::List(_) => Param::List(node.each(read_param)?.into()),
        NodeValue::Table(_) => return Err(node.expected("a number, a string, a boolean or a list")),
    })
}
