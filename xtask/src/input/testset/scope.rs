//! The values that names have while an expression is evaluated.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Object, Serde};

use super::language::is_function;
use crate::config::ConfigValues;
use crate::input::headers::Constants;
use crate::spec::Param;

/// A name and its value.
pub type Binding = (Arc<str>, Value);

/// A set of named values, which may lie on top of another set. A later value hides an earlier one of the same name.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    outer: Option<Arc<Scope>>,
    bindings: Vec<Binding>,
    /// The constants of the headers. Every variable hides them.
    constants: Arc<Constants>,
}

impl Scope {
    pub fn new(bindings: Vec<Binding>) -> Arc<Self> {
        Arc::new(Self { bindings, ..Self::default() })
    }

    pub fn with_constants(self: &Arc<Self>, constants: &Arc<Constants>) -> Arc<Self> {
        Arc::new(Self { outer: Some(self.clone()), bindings: Vec::new(), constants: constants.clone() })
    }

    /// The value of a constant of the headers. A function of the language hides a constant of its name.
    pub fn constant(&self, name: &str) -> Option<i64> {
        self.constants.get(name).copied().filter(|_| !is_function(name))
    }

    /// Makes a scope that has `bindings` on top of this one.
    pub fn with(self: &Arc<Self>, bindings: Vec<Binding>) -> Arc<Self> {
        Arc::new(Self { outer: Some(self.clone()), bindings, constants: self.constants.clone() })
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        match self.bindings.iter().rfind(|(known, _)| **known == *name) {
            Some((_, value)) => Some(value),
            None => self.outer.as_ref()?.get(name),
        }
    }

    /// The value of a variable, or else of a constant.
    pub fn value_of(&self, name: &str) -> Option<Value> {
        self.get(name).cloned().or_else(|| self.constant(name).map(Value::from))
    }

    /// All the values as a JSON object, which is the `env` of a Python reference.
    pub fn to_json(&self) -> serde_json::Value {
        let mut object = match &self.outer {
            Some(outer) => outer.to_json(),
            None => serde_json::json!({}),
        };
        for (name, value) in &self.bindings {
            object[&**name] = serde_json::to_value(value).unwrap_or_default();
        }
        object
    }

    /// The scope as the context that minijinja evaluates in.
    pub fn as_value(self: &Arc<Self>) -> Value {
        Value::from_dyn_object(self.clone())
    }
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.value_of(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        self.value_of(key)
    }
}

/// A sweep's value as expressions see it.
pub fn param_value(param: &Param) -> Value {
    match param {
        Param::Integer(integer) => match i64::try_from(*integer) {
            Ok(narrow) => Value::from(narrow),
            Err(_) => Value::from(*integer),
        },
        Param::Float(float) => Value::from(*float),
        Param::Boolean(boolean) => Value::from(*boolean),
        Param::Text(text) => Value::from(text.clone()),
        Param::List(items) => items.iter().map(param_value).collect(),
    }
}

/// The value of the name `config`, which holds what `--config` has set.
pub fn config_value(config: &ConfigValues) -> Value {
    Value::from(Serde(config.nested()))
}
