//! The expressions and the C templates of a testset. Each is checked when its file is read, and evaluated for each case.

use std::collections::HashSet;
use std::sync::Arc;

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value};

use super::language::{LANGUAGE, MAX_STEPS, is_function};
use super::names::Names;
use super::scope::{Scope, param_value};
use crate::base::{Diagnostic, Location, Node, NodeValue, Result, Table};
use crate::spec::{Number, Param};

const MAX_EXPRESSION_BYTES: usize = 4096;

/// The operators of C that users try, and that the language lacks.
const C_OPERATORS: [&str; 4] = ["<<", ">>", "&", "^"];

/// A TOML literal, or a string that is evaluated for each case.
pub struct Expression {
    pub at: Location,
    form: Form,
    /// The variables that the expression reads.
    variables: HashSet<String>,
}

enum Form {
    Literal(Value),
    /// Most expressions are just the name of a variable, which needs no interpreter.
    Name(String),
    Code(Box<minijinja::Expression<'static, 'static>>),
}

impl Expression {
    pub fn read(node: &Node, names: &Names) -> Result<Self> {
        let literal = match &node.value {
            NodeValue::Text(code) => return Self::compile(code, &node.at, names),
            NodeValue::Integer(integer) => param_value(&Param::Integer(*integer)),
            NodeValue::Float(float) => Value::from(*float),
            NodeValue::Boolean(boolean) => Value::from(*boolean),
            NodeValue::List(_) | NodeValue::Table(_) => return Err(node.expected("a number or an expression")),
        };
        Ok(Self { at: node.at.clone(), form: Form::Literal(literal), variables: HashSet::new() })
    }

    /// Reads the expression under `key`, if the table has that key.
    pub fn optional(table: &Table, key: &str, names: &Names) -> Result<Option<Self>> {
        table.optional(key, |node| Self::read(node, names))
    }

    fn compile(code: &str, at: &Location, names: &Names) -> Result<Self> {
        if code.len() > MAX_EXPRESSION_BYTES {
            return Err(at.error(format!("an expression may have at most {MAX_EXPRESSION_BYTES} bytes")));
        }
        let compiled = match LANGUAGE.compile_expression_owned(code.to_owned()) {
            Ok(compiled) => compiled,
            Err(error) if C_OPERATORS.iter().any(|operator| code.contains(operator)) => {
                return Err(failure(at, &error).hint("write shl, shr, band, bor or bxor(a, b); and `and`, `or`, `not`"));
            }
            Err(error) => return Err(failure(at, &error)),
        };
        names.check(compiled.undeclared_variables(true), code, at)?;
        let variables = compiled.undeclared_variables(false);
        let is_one_name = variables.contains(code) && (names.contains(code) || !is_function(code));
        let form = if is_one_name { Form::Name(code.to_owned()) } else { Form::Code(Box::new(compiled)) };
        Ok(Self { at: at.clone(), form, variables })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.variables.contains(name)
    }

    pub fn value(&self, scope: &Arc<Scope>) -> Result<Value> {
        let value = match &self.form {
            Form::Literal(value) => value.clone(),
            Form::Name(name) => scope.value_of(name).unwrap_or_default(),
            Form::Code(code) => code.eval(scope.as_value()).map_err(|error| failure(&self.at, &error))?,
        };
        if value.is_undefined() {
            return Err(self.at.error("this has no value: an index or key is missing, or an `if` has no `else`"));
        }
        Ok(value)
    }

    /// The name, if the expression is nothing but a name.
    pub fn only_name(&self) -> Option<&str> {
        if let Form::Name(name) = &self.form { Some(name) } else { None }
    }

    /// A text that names a constant of the headers stands for that constant, so a sweep can list an enum's names.
    pub fn number(&self, scope: &Arc<Scope>) -> Result<Number> {
        let value = self.value(scope)?;
        match value.as_str().and_then(|name| scope.constant(name)) {
            Some(constant) => Ok(Number::Integer(constant.into())),
            None => self.to_number(&value),
        }
    }

    /// Reads a number from `value`, which is this expression's value or an item of that value.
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
        match number.whole() {
            Some(integer) => Ok(integer),
            None => Err(self.at.error(format!("{number} is not a whole number")).hint("`//` divides and rounds down")),
        }
    }

    /// Evaluates to a whole number from `least` to `most`.
    pub fn count(&self, scope: &Arc<Scope>, least: usize, most: usize) -> Result<usize> {
        let count = self.integer(scope)?;
        if count < least as i128 {
            return Err(self.at.error(format!("this is {count}, and must be at least {least}")));
        }
        if count > most as i128 {
            return Err(self.at.error(format!("this is {count}, beyond the limit of {most}")));
        }
        Ok(count as usize)
    }
}

/// Evaluates a condition that the testset may have left out.
pub fn flag_or(written: &Option<Expression>, default: bool, scope: &Arc<Scope>) -> Result<bool> {
    match written {
        Some(expression) => Ok(expression.value(scope)?.is_true()),
        None => Ok(default),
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
        let used_paths = match LANGUAGE.template_from_str(&text) {
            Ok(template) => template.undeclared_variables(true),
            Err(error) => return Err(failure(&node.at, &error).hint(hint)),
        };
        names.check(used_paths, &text, &node.at)?;
        Ok(Self { at: node.at.clone(), text })
    }

    /// Reads the template under `key`, if the table has that key.
    pub fn optional(table: &Table, key: &str, names: &Names) -> Result<Option<Self>> {
        table.optional(key, |node| Self::read(node, names))
    }

    pub fn render(&self, scope: &Arc<Scope>) -> Result<String> {
        if !self.text.contains('{') {
            return Ok(self.text.clone());
        }
        LANGUAGE.render_str(&self.text, scope.as_value()).map_err(|error| failure(&self.at, &error))
    }
}

/// Renders a template that the testset may have left out.
pub fn render_optional(written: &Option<Template>, scope: &Arc<Scope>) -> Result<Option<String>> {
    written.as_ref().map(|template| template.render(scope)).transpose()
}

/// Words one of minijinja's errors, and places it in the testset.
fn failure(at: &Location, error: &Error) -> Diagnostic {
    let message = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => format!("this takes more than the limit of {MAX_STEPS} steps"),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    };
    at.error(message)
}
