//! `[returns]`

use std::sync::Arc;

use super::args::{Case, WrittenArg, find_array, resolve_type};
use super::tolerance::WrittenTolerance;
use crate::base::{Location, Node, Result};
use crate::input::testset::expression::{Expression, Names, Template};
use crate::spec::{ReturnKind, Returns};

pub struct WrittenReturns {
    at: Location,
    skip_check: Option<Expression>,
    form: ReturnForm,
}

enum ReturnForm {
    Value(Option<Template>, Box<WrittenTolerance>),
    PointerInto(Arc<str>),
}

impl WrittenReturns {
    pub fn read(node: &Node, args: &[WrittenArg], names: &Names) -> Result<Self> {
        let table = node.table(&["type", "tolerance", "points_to", "skip_check"])?;
        let form = match (table.get("points_to"), table.get("tolerance")) {
            (Some(_), Some(tolerance)) => return Err(tolerance.at.error("a pointer is compared exactly")),
            (Some(name), None) => ReturnForm::PointerInto(find_array(args, name.text()?, &name.at)?.name.clone()),
            (None, _) => ReturnForm::Value(
                table.optional("type", |node| Template::read(node, names))?,
                Box::new(WrittenTolerance::read(table, names)?),
            ),
        };
        let skip_check = table.optional("skip_check", |node| Expression::read(node, names))?;
        Ok(Self { at: node.at.clone(), skip_check, form })
    }

    pub fn resolve(&self, case: &Case<'_>) -> Result<Option<Returns>> {
        let kind = match &self.form {
            _ if case.flag(&self.skip_check, false)? => return Ok(None),
            ReturnForm::Value(ty, tolerance) => {
                let declared = || case.declared.type_of(None, &self.at);
                let ty = ty.as_ref().map_or_else(declared, |written| resolve_type(written, case.scope))?;
                ReturnKind::Value { ty, tolerance: tolerance.resolve(case.scope)? }
            }
            ReturnForm::PointerInto(name) => ReturnKind::PointerInto(case.index_of(name)),
        };
        Ok(Some(Returns { at: self.at.clone(), kind }))
    }
}
