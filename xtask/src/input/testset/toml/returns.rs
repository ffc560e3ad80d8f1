//! The table `[returns]`, which asks for a kernel's return value to be checked.

use std::sync::Arc;

use super::args::{WrittenArg, find_array};
use super::case::Case;
use super::tolerance::WrittenTolerance;
use super::types::resolve_type;
use crate::base::{Location, Node, Result};
use crate::input::testset::expression::{Expression, Template, flag_or};
use crate::input::testset::names::Names;
use crate::spec::{ReturnKind, Returns};

pub struct WrittenReturns {
    at: Location,
    skip_check: Option<Expression>,
    form: Form,
}

enum Form {
    Value { ty: Option<Template>, tolerance: Box<WrittenTolerance> },
    PointerInto { array_name: Arc<str> },
}

impl WrittenReturns {
    pub fn read(node: &Node, args: &[WrittenArg], names: &Names) -> Result<Self> {
        let table = node.table(&["type", "tolerance", "points_to", "skip_check"])?;
        let form = match table.get("points_to") {
            Some(name) => {
                if let Some(tolerance) = table.get("tolerance") {
                    return Err(tolerance.at.error("a pointer is compared exactly"));
                }
                let array = find_array(args, name.text()?, &name.at)?;
                Form::PointerInto { array_name: array.name.clone() }
            }
            None => Form::Value {
                ty: Template::optional(table, "type", names)?,
                tolerance: Box::new(WrittenTolerance::read(table, names)?),
            },
        };
        let skip_check = Expression::optional(table, "skip_check", names)?;
        Ok(Self { at: node.at.clone(), skip_check, form })
    }

    /// Gives nothing if this case does not check the return value.
    pub fn resolve(&self, case: &Case<'_>) -> Result<Option<Returns>> {
        if flag_or(&self.skip_check, false, case.scope)? {
            return Ok(None);
        }
        let kind = match &self.form {
            Form::Value { ty, tolerance } => {
                let ty = match ty {
                    Some(written) => resolve_type(written, case.scope)?,
                    None => case.declared.return_type(&self.at)?,
                };
                ReturnKind::Value { ty, tolerance: tolerance.resolve(case.scope)? }
            }
            Form::PointerInto { array_name } => ReturnKind::PointerInto(case.index_of_array(array_name)),
        };
        Ok(Some(Returns { at: self.at.clone(), kind }))
    }
}
