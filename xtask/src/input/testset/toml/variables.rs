//! The variables that a testset declares: those of `[sweep]`, those of `[derive]`, and the `trial` of `trials`.
//! The condition `where` says which of their combinations are cases.

use std::collections::HashSet;
use std::sync::Arc;

use minijinja::value::ValueKind;

use crate::base::{Entry, Location, Node, NodeValue, Result, Table, text};
use crate::input::testset::expression::{Expression, flag_or};
use crate::input::testset::names::Names;
use crate::input::testset::scope::{Binding, Scope, param_value};
use crate::input::testset::{Axis, Values};
use crate::spec::{Param, Point};

/// The variable that counts the repetitions of a case.
pub const TRIAL: &str = "trial";

pub struct Variables {
    sweeps: Vec<Sweep>,
    derived: Vec<Derived>,
    trials: Option<Expression>,
    pub condition: Option<Expression>,
}

struct Sweep {
    name: Arc<str>,
    values: WrittenValues,
    /// The condition under which a test sweeps the variable. Other tests keep the first value.
    when: Option<Expression>,
    /// Whether a benchmark's row shows the variable.
    visible: bool,
}

enum WrittenValues {
    List(Vec<Param>),
    Range(Box<WrittenRange>),
}

struct WrittenRange {
    at: Location,
    from: Expression,
    to: Expression,
    step: Option<Expression>,
}

struct Derived {
    name: Arc<str>,
    value: Expression,
    visible: bool,
}

/// The values that are the same for all cases of one test.
pub struct TestValues {
    scope: Arc<Scope>,
    /// For each sweep, whether the test sweeps it.
    is_active: Vec<bool>,
}

impl TestValues {
    pub fn with(&self, bindings: Vec<Binding>) -> Self {
        Self { scope: self.scope.with(bindings), is_active: self.is_active.clone() }
    }

    fn at(&self, point: &Point) -> Arc<Scope> {
        self.scope.with(point.0.iter().map(|(name, value)| (name.clone(), param_value(value))).collect())
    }
}

/// The values of one case.
pub struct CaseValues {
    pub scope: Arc<Scope>,
    /// The visible variables as a benchmark's row shows them, such as `m=1; n=2`.
    pub dimension: String,
}

impl Variables {
    /// Reads the variables, and adds them to `names`.
    pub fn read(table: &Table, names: &mut Names) -> Result<Self> {
        let trials = Expression::optional(table, "trials", names)?;
        let names_in_sweeps = names.restricted("a sweep cannot depend on other variables");
        if trials.is_some() {
            names.add(TRIAL);
        }
        let mut sweeps = Vec::new();
        for entry in table.entries_of("sweep")? {
            let name = declare(entry, names)?;
            sweeps.push(Sweep::read(name, &entry.node, &names_in_sweeps)?);
        }
        let mut derived = Vec::new();
        for entry in table.entries_of("derive")? {
            derived.push(Derived::read(entry, names)?);
        }
        let condition = Expression::optional(table, "where", names)?;
        Ok(Self { sweeps, derived, trials, condition })
    }

    pub fn sweep_names(&self) -> Vec<&str> {
        self.sweeps.iter().map(|sweep| &*sweep.name).collect()
    }

    /// Whether `where` holds at `point`. Only the variables that it needs are derived, since it may be what keeps a
    /// later one from a division by zero.
    pub fn admits(&self, test: &TestValues, point: &Point) -> Result<bool> {
        let Some(condition) = &self.condition else { return Ok(true) };
        let needed = self.derived.iter().rposition(|derived| condition.mentions(&derived.name));
        let mut scope = test.at(point);
        for derived in &self.derived[..needed.map_or(0, |last| last + 1)] {
            scope = scope.with(vec![(derived.name.clone(), derived.value.value(&scope)?)]);
        }
        Ok(condition.value(&scope)?.is_true())
    }

    /// The sweeps that are active in the test that has this `scope`.
    pub fn axes(&self, scope: &Arc<Scope>) -> Result<Vec<Axis>> {
        let mut axes = Vec::new();
        for sweep in &self.sweeps {
            if sweep.is_active(scope)? {
                axes.push(Axis { name: sweep.name.clone(), values: sweep.values(scope)? });
            }
        }
        if let Some(trials) = &self.trials {
            let count = trials.count(scope, 1, usize::MAX)?;
            if count > 1 {
                axes.push(Axis { name: TRIAL.into(), values: Values::indices(count) });
            }
        }
        Ok(axes)
    }

    /// Gives its first value to each variable that the test with this `scope` does not sweep.
    pub fn of_test(&self, scope: &Arc<Scope>) -> Result<TestValues> {
        let is_active: Vec<bool> = self.sweeps.iter().map(|sweep| sweep.is_active(scope)).collect::<Result<_>>()?;
        let mut bindings = Vec::new();
        if self.trials.is_some() {
            bindings.push((TRIAL.into(), 0.into()));
        }
        for (sweep, &is_active) in self.sweeps.iter().zip(&is_active) {
            if !is_active {
                let first_value = sweep.values(scope)?.get(0);
                bindings.push((sweep.name.clone(), param_value(&first_value)));
            }
        }
        Ok(TestValues { scope: scope.with(bindings), is_active })
    }

    /// Gives every variable its value at `point`.
    pub fn of_case(&self, test: &TestValues, point: &Point) -> Result<CaseValues> {
        if let Some(condition) = &self.condition
            && !self.admits(test, point)?
        {
            return Err(condition.at.error("this condition rules the case out"));
        }
        let mut scope = test.at(point);
        let mut shown = Vec::new();
        for (sweep, &is_active) in self.sweeps.iter().zip(&test.is_active) {
            if sweep.visible
                && is_active
                && let Some(value) = point.get(&sweep.name)
            {
                shown.push(format!("{}={value}", sweep.name));
            }
        }
        for derived in &self.derived {
            let value = derived.value.value(&scope)?;
            if derived.visible {
                // minijinja would write a boolean as Python does.
                let text =
                    if value.kind() == ValueKind::Bool { value.is_true().to_string() } else { value.to_string() };
                shown.push(format!("{}={text}", derived.name));
            }
            scope = scope.with(vec![(derived.name.clone(), value)]);
        }
        Ok(CaseValues { scope, dimension: shown.join("; ") })
    }
}

/// Adds the entry's key to `names`, if it can name a new variable.
fn declare(entry: &Entry, names: &mut Names) -> Result<Arc<str>> {
    let name = entry.key.as_str();
    if !text::is_identifier(name) {
        return Err(entry.key_at.error(format!("`{name}` cannot name a variable: use letters, digits and `_`")));
    }
    if names.contains(name) {
        return Err(entry.key_at.error(format!("the name `{name}` is already taken")));
    }
    names.add(name);
    Ok(name.into())
}

impl Derived {
    /// The value is read before the name is declared, so that a variable cannot depend on itself.
    fn read(entry: &Entry, names: &mut Names) -> Result<Self> {
        let mut value_node = &entry.node;
        let mut visible = false;
        if let NodeValue::Table(table) = &entry.node.value {
            value_node = table.only(&["value", "visible"])?.require("value")?;
            visible = table.or_default("visible", Node::boolean)?;
        }
        let value = Expression::read(value_node, names)?;
        Ok(Self { name: declare(entry, names)?, value, visible })
    }
}

impl Sweep {
    fn read(name: Arc<str>, node: &Node, names: &Names) -> Result<Self> {
        let NodeValue::Table(table) = &node.value else {
            return Ok(Self { name, values: WrittenValues::List(read_list(node)?), when: None, visible: true });
        };
        table.only(&["values", "from", "to", "step", "when", "visible"])?;
        let values = match table.get("values") {
            Some(list) => {
                table.only(&["values", "when", "visible"])?;
                WrittenValues::List(read_list(list)?)
            }
            None => WrittenValues::Range(Box::new(WrittenRange {
                at: node.at.clone(),
                from: Expression::read(table.require("from")?, names)?,
                to: Expression::read(table.require("to")?, names)?,
                step: Expression::optional(table, "step", names)?,
            })),
        };
        let visible = table.optional("visible", Node::boolean)?.unwrap_or(true);
        let when = Expression::optional(table, "when", names)?;
        Ok(Self { name, values, when, visible })
    }

    fn is_active(&self, scope: &Arc<Scope>) -> Result<bool> {
        flag_or(&self.when, true, scope)
    }

    fn values(&self, scope: &Arc<Scope>) -> Result<Values> {
        match &self.values {
            WrittenValues::List(values) => Ok(Values::List(values.clone())),
            WrittenValues::Range(range) => range.resolve(scope),
        }
    }
}

impl WrittenRange {
    fn resolve(&self, scope: &Arc<Scope>) -> Result<Values> {
        let from = self.from.integer(scope)?;
        let to = self.to.integer(scope)?;
        let step = match &self.step {
            Some(step) => step.integer(scope)?,
            None => 1,
        };
        let values = Values::range(from, to, step);
        values.ok_or_else(|| self.at.error(format!("there are no values from {from} to {to} in steps of {step}")))
    }
}

fn read_list(list: &Node) -> Result<Vec<Param>> {
    let mut values = Vec::new();
    let mut seen = HashSet::new();
    for node in list.list()? {
        let value = read_param(node)?;
        if !seen.insert(value.to_string()) {
            return Err(node.at.error(format!("{value} stands twice in this sweep")).hint("`trials` repeats a case"));
        }
        values.push(value);
    }
    if values.is_empty() {
        return Err(list.at.error("a sweep needs at least one value"));
    }
    Ok(values)
}

pub fn read_param(node: &Node) -> Result<Param> {
    Ok(match &node.value {
        NodeValue::Integer(integer) => Param::Integer(*integer),
        NodeValue::Float(float) => Param::Float(*float),
        NodeValue::Boolean(boolean) => Param::Boolean(*boolean),
        NodeValue::Text(text) => Param::Text(text.as_str().into()),
        NodeValue::List(_) => Param::List(node.each(read_param)?.into()),
        NodeValue::Table(_) => return Err(node.expected("a number, a string, a boolean or a list")),
    })
}
