//! The table `[returns]`, which asks for a kernel's return value to be checked, and may say what that value must be.

use std::sync::Arc;

use super::arg_list::{find_array, index_of};
use super::args::WrittenArg;
use super::case::Case;
use super::tolerance::WrittenComparison;
use super::types::resolve_type;
use crate::base::{Location, Node, NodeValue, Result};
use crate::input::testset::expression::{Expression, Template};
use crate::input::testset::names::Names;
use crate::spec::{Arg, ReturnKind, Returns, Tolerance};

pub struct WrittenReturns {
    at: Location,
    comparison: WrittenComparison,
    form: Form,
    errors: Vec<WrittenError>,
}

enum Form {
    Value { ty: Option<Template>, stated: Option<Expression> },
    PointerInto { array_name: Arc<str> },
}

/// The cases in which the function must refuse its arguments.
pub struct WrittenError {
    when: Expression,
    value: Expression,
    /// Whether the function must then leave its outputs alone.
    pub is_untouched: bool,
}

impl WrittenError {
    fn read(node: &Node, names: &Names) -> Result<Self> {
        let table = node.table(&["when", "value", "untouched"])?;
        Ok(Self {
            when: Expression::read(table.require("when")?, names)?,
            value: Expression::read(table.require("value")?, names)?,
            is_untouched: table.or_default("untouched", Node::boolean)?,
        })
    }
}

impl WrittenReturns {
    pub fn read(node: &Node, args: &[WrittenArg], names: &Names) -> Result<Self> {
        let table = node.table(&["type", "tolerance", "points_to", "skip_check", "value", "error"])?;
        let form = match table.get("points_to") {
            Some(name) => {
                if let Some(tolerance) = table.get("tolerance") {
                    return Err(tolerance.at.error("a pointer is compared exactly"));
                }
                if let Some(value) = table.get("value").or(table.get("error")) {
                    return Err(value.at.error("only a reference can say where a pointer points"));
                }
                let array = find_array(args, name.text()?, &name.at)?;
                Form::PointerInto { array_name: array.name.clone() }
            }
            None => Form::Value {
                ty: Template::optional(table, "type", names)?,
                stated: Expression::optional(table, "value", names)?,
            },
        };
        let read_errors = |node: &Node| match node.value {
            NodeValue::List(_) => node.each(|one| WrittenError::read(one, names)),
            _ => Ok(vec![WrittenError::read(node, names)?]),
        };
        let errors = table.or_default("error", read_errors)?;
        Ok(Self { at: node.at.clone(), comparison: WrittenComparison::read(table, names)?, form, errors })
    }

    /// The first of the errors whose condition holds in this case.
    pub fn expected_error(&self, case: &Case<'_>) -> Result<Option<&WrittenError>> {
        for error in &self.errors {
            if error.when.value(case.scope)?.is_true() {
                return Ok(Some(error));
            }
        }
        Ok(None)
    }

    /// Gives nothing if this case does not check the return value.
    pub fn resolve(&self, case: &Case<'_>, args: &[Arg]) -> Result<Option<Returns>> {
        let Some(tolerance) = self.comparison.resolve(Some(Tolerance::default()), case.scope)? else { return Ok(None) };
        let (ty, stated) = match &self.form {
            Form::Value { ty, stated } => (ty, stated),
            Form::PointerInto { array_name } => {
                let kind = ReturnKind::PointerInto(index_of(args, array_name).unwrap_or(0));
                return Ok(Some(Returns::new(self.at.clone(), kind)));
            }
        };
        let ty = match ty {
            Some(written) => resolve_type(written, case)?,
            None => case.declared.return_type(&self.at)?,
        };
        let mut returns = Returns::new(self.at.clone(), ReturnKind::Value { ty, tolerance });
        if let Some(value) = self.expected_error(case)?.map(|error| &error.value).or(stated.as_ref()) {
            returns.stated = Some(ty.encode(value.number(case.scope)?).map_err(|message| value.at.error(message))?);
            returns.names = self.status_names(stated.as_ref(), case);
        }
        Ok(Some(returns))
    }

    /// The constants of the enum that the function returns, and those that the testset mentions as its values.
    fn status_names(&self, stated: Option<&Expression>, case: &Case<'_>) -> Vec<(i128, Arc<str>)> {
        let of_enum = case.declared.returned().into_iter().flat_map(|ty| ty.enumerators.iter().map(String::as_str));
        let values = stated.into_iter().chain(self.errors.iter().map(|error| &error.value));
        let mentioned = values.filter_map(Expression::only_name).filter(|name| case.scope.get(name).is_none());
        of_enum.chain(mentioned).filter_map(|name| Some((case.scope.constant(name)?.into(), name.into()))).collect()
    }
}
