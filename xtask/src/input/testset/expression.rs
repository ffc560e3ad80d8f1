//! Expressions and C templates in testsets, in minijinja's language.

use std::collections::HashSet;
use std::sync::Arc;

use minijinja::value::{Object, Serde, ValueKind};
use minijinja::{Error, ErrorKind, Value};

use super::language::{LANGUAGE, MAX_STEPS};

use crate::base::{Diagnostic, Location, Node, NodeValue, Result};
use crate::config::{ConfigValues, Mentions};
use crate::spec::{Number, Param};

const MAX_EXPRESSION_BYTES: usize = 4096;

/// Named values. A later one hides an earlier one.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    outer: Option<Arc<Scope>>,
    values: Vec<(Arc<str>, Value)>,
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get(key.as_str()?).cloned()
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        self.get(key).cloned()
    }
}

impl Scope {
    pub fn to_json(&self) -> serde_json::Value {
        let mut all = self.outer.as_ref().map_or(serde_json::json!({}), |outer| outer.to_json());
        for (name, value) in &self.values {
            all[&**name] = serde_json::to_value(value).unwrap_or_default();
        }
        all
    }

    pub fn new(values: Vec<(Arc<str>, Value)>) -> Arc<Self> {
        Arc::new(Self { outer: None, values })
    }

    pub fn with(self: &Arc<Self>, values: Vec<(Arc<str>, Value)>) -> Arc<Self> {
        Arc::new(Self { outer: Some(self.clone()), values })
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        let own = self.values.iter().rev().find(|(known, _)| **known == *name).map(|(_, value)| value);
        own.or_else(|| self.outer.as_ref()?.get(name))
    }

    fn as_value(self: &Arc<Self>) -> Value {
        Value::from_dyn_object(self.clone())
    }
}

/// What an expression may mention. It is checked when the file is read, since a mistyped name in a
/// comparison would otherwise just be unequal.
#[derive(Clone)]
pub struct Names {
    pub known: Vec<String>,
    config: Value,
    config_mentions: Mentions,
}

impl Names {
    pub fn new(config: &ConfigValues) -> Self {
        Self {
            known: Vec::new(),
            config: Value::from(Serde(config.nested())),
            config_mentions: config.mentions.clone(),
        }
    }

    pub fn and(&self, more: &[&str]) -> Self {
        let mut names = self.clone();
        names.known.extend(more.iter().map(|&name| name.to_owned()));
        names
    }

    fn check(&self, used: HashSet<String>, written: &str, at: &Location) -> Result<()> {
        let mut used: Vec<String> = used.into_iter().collect();
        used.sort();
        let handles_absence = written.contains("default") || written.contains("defined");
        for path in &used {
            let mut parts = path.split('.');
            let name = parts.next().unwrap_or("");
            if !self.known.iter().any(|known| known == name) && !LANGUAGE.globals().any(|(known, _)| known == name) {
                return Err(at.narrowed_to(name).error(format!("unknown name `{name}`")).suggest(name, &self.known));
            }
            if name == "config" {
                self.config_mentions.add(path);
            }
            let lookup = |value: Value, part| value.get_attr(part).ok().filter(|value| !value.is_undefined());
            if name == "config" && !handles_absence && parts.try_fold(self.config.clone(), lookup).is_none() {
                let key = path.trim_start_matches("config.");
                return Err((at.narrowed_to(path).error(format!("unknown name `{path}`")))
                    .hint(format!("pass --config {key}=VALUE, or write `{path} | default(VALUE)`")));
            }
        }
        Ok(())
    }
}

fn failure(at: &Location, error: &Error) -> Diagnostic {
    at.error(match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => format!("this takes more than the limit of {MAX_STEPS} steps"),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    })
}

pub fn param_value(param: &Param) -> Value {
    match param {
        Param::Integer(integer) => i64::try_from(*integer).map_or_else(|_| Value::from(*integer), Value::from),
        Param::Float(float) => Value::from(*float),
        Param::Boolean(boolean) => Value::from(*boolean),
        Param::Text(text) => Value::from(text.clone()),
        Param::List(items) => items.iter().map(param_value).collect(),
    }
}

/// A literal, or a string that is evaluated for each case.
pub struct Expression {
    pub at: Location,
    form: Form,
    mentions: HashSet<String>,
}

enum Form {
    Literal(Value),
    /// Just a variable, as most are. It needs no interpreter.
    Name(String),
    Code(Box<minijinja::Expression<'static, 'static>>),
}

impl Expression {
    pub fn read(node: &Node, names: &Names) -> Result<Self> {
        let mut mentions = HashSet::new();
        let form = match &node.value {
            NodeValue::Integer(integer) => Form::Literal(param_value(&Param::Integer(*integer))),
            NodeValue::Float(float) => Form::Literal(Value::from(*float)),
            NodeValue::Boolean(boolean) => Form::Literal(Value::from(*boolean)),
            NodeValue::Text(code) if code.len() > MAX_EXPRESSION_BYTES => {
                return Err(node.at.error(format!("an expression may have at most {MAX_EXPRESSION_BYTES} bytes")));
            }
            NodeValue::Text(code) => {
                let compiled = LANGUAGE.compile_expression_owned(code.clone()).map_err(|error| {
                    let error = failure(&node.at, &error);
                    let is_c = ["<<", ">>", "&", "^"].iter().any(|operator| code.contains(operator));
                    if is_c {
                        error.hint("write shl, shr, band, bor or bxor(a, b); and `and`, `or`, `not`")
                    } else {
                        error
                    }
                })?;
                names.check(compiled.undeclared_variables(true), code, &node.at)?;
                mentions = compiled.undeclared_variables(false);
                if mentions.contains(code) && names.known.contains(code) {
                    Form::Name(code.clone())
                } else {
                    Form::Code(Box::new(compiled))
                }
            }
            _ => return Err(node.expected("a number or an expression")),
        };
        Ok(Self { at: node.at.clone(), form, mentions })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.mentions.contains(name)
    }

    pub fn value(&self, scope: &Arc<Scope>) -> Result<Value> {
        let value = match &self.form {
            Form::Literal(value) => value.clone(),
            Form::Name(name) => scope.get(name).cloned().unwrap_or_default(),
            Form::Code(code) => code.eval(scope.as_value()).map_err(|error| failure(&self.at, &error))?,
        };
        if value.is_undefined() {
            return Err(self.at.error("this has no value: an index or key is missing, or an `if` has no `else`"));
        }
        Ok(value)
    }

    pub fn number(&self, scope: &Arc<Scope>) -> Result<Number> {
        self.to_number(&self.value(scope)?)
    }

    /// Reads this expression's value, or an item of it.
    pub fn to_number(&self, value: &Value) -> Result<Number> {
        let number = match value.kind() {
            ValueKind::Bool => Some(Number::Integer(value.is_true().into())),
            ValueKind::Number if value.is_integer() => i128::try_from(value.clone()).ok().map(Number::Integer),
            ValueKind::Number => f64::try_from(value.clone()).ok().map(Number::Float),
            _ => None,
        };
        number.ok_or_else(|| self.at.error(format!("expected a number, but this gives a {}", value.kind())))
    }

    pub fn integer(&self, scope: &Arc<Scope>) -> Result<i128> {
        let number = self.number(scope)?;
        number.whole().ok_or_else(|| {
            self.at.error(format!("{number} is not a whole number")).hint("`//` divides and rounds down")
        })
    }

    /// A whole number from `least` to `most`.
    pub fn count(&self, scope: &Arc<Scope>, least: usize, most: usize) -> Result<usize> {
        match self.integer(scope)? {
            count if count < least as i128 => {
                Err(self.at.error(format!("this is {count}, and must be at least {least}")))
            }
            count if count > most as i128 => Err(self.at.error(format!("this is {count}, beyond the limit of {most}"))),
            count => Ok(count as usize),
        }
    }

    pub fn boolean(&self, scope: &Arc<Scope>) -> Result<bool> {
        Ok(self.value(scope)?.is_true())
    }
}

/// Text with `{{ … }}` in it.
pub struct Template {
    pub at: Location,
    text: String,
}

impl Template {
    pub fn read(node: &Node, names: &Names) -> Result<Self> {
        let text = node.text()?.replace("\r\n", "\n");
        let hint = "`{{` starts an expression: write C's nested braces as `{ {`";
        let template = LANGUAGE.template_from_str(&text).map_err(|error| failure(&node.at, &error).hint(hint))?;
        names.check(template.undeclared_variables(true), &text, &node.at)?;
        drop(template);
        Ok(Self { at: node.at.clone(), text })
    }

    pub fn render(&self, scope: &Arc<Scope>) -> Result<String> {
        if !self.text.contains('{') {
            return Ok(self.text.clone());
        }
        LANGUAGE.render_str(&self.text, scope.as_value()).map_err(|error| failure(&self.at, &error))
    }
}
