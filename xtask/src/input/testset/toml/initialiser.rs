//! The keys `init`, `params` and `status` of a struct, which name the function that fills the struct.

use super::arg_list::ArgList;
use super::args::{Place, WrittenArg};
use super::case::Case;
use crate::base::{Result, Table};
use crate::input::headers::{Prototype, Type};
use crate::input::testset::expression::{Expression, Template};
use crate::input::testset::names::Names;
use crate::spec::{Initialiser, InitialiserArg, InitialiserStyle};

pub struct WrittenInitialiser {
    function: Template,
    pub params: Vec<WrittenArg>,
    status: Option<Expression>,
}

impl WrittenInitialiser {
    /// `table` is the struct's own.
    pub fn read(params: Vec<WrittenArg>, table: &Table, names: &Names) -> Result<Option<Self>> {
        let Some(function) = Template::optional(table, "init", names)? else {
            return match table.entries.iter().find(|entry| ["params", "status"].contains(&entry.key.as_str())) {
                Some(entry) => Err(entry.key_at.error(format!("`{}` has no meaning without `init`", entry.key))),
                None => Ok(None),
            };
        };
        Ok(Some(Self { function, params, status: Expression::optional(table, "status", names)? }))
    }

    fn prototype<'c>(&self, case: &Case<'c>) -> Result<&'c Prototype> {
        case.declared.function(&self.function.render(case.scope)?, &self.function.at)
    }

    /// A pointer to the struct that the function seems to fill: the one that it returns, or else the first that it
    /// may write.
    pub fn struct_type(&self, case: &Case<'_>) -> Result<Type> {
        let prototype = self.prototype(case)?;
        let written =
            prototype.parameters.iter().map(|parameter| &parameter.ty).filter(|ty| ty.pointers > 0 && !ty.is_const);
        let found = [&prototype.returns].into_iter().chain(written).find(|ty| ty.struct_name().is_some());
        let found = found.ok_or_else(|| self.function.at.error(format!("{prototype} fills no struct")))?;
        Ok(Type { pointers: 1, is_const: false, ..found.clone() })
    }

    /// `ty` is the struct's type, and `first_field` the first of its `fields`. The parameters are added to `list`.
    pub fn resolve<'w>(
        &'w self,
        ty: &Type,
        first_field: Option<&WrittenArg>,
        case: &Case<'_>,
        list: &mut ArgList<'w>,
    ) -> Result<Initialiser> {
        let prototype = self.prototype(case)?;
        let Some((style, target)) = prototype.way_to_fill(ty) else {
            let wanted = ty.struct_name().unwrap_or_default();
            return Err(self.function.at.error(format!("{prototype} neither fills nor returns a {wanted}")));
        };
        if let Some(field) = first_field.filter(|_| style != InitialiserStyle::Fills) {
            let error = field.at.error(format!("{} makes the struct, so no field can be set before", prototype.name));
            return Err(error.hint("set the field in the testset's `setup`"));
        }
        let is_named =
            |position: usize, name: &str| Some(position) != target && prototype.parameters[position].name == name;
        let positions = 0..prototype.parameters.len();
        if let Some(unknown) =
            self.params.iter().find(|param| !positions.clone().any(|at| is_named(at, param.own_name())))
        {
            let error = unknown.at.error(format!("{} has no other parameter `{}`", prototype.name, unknown.own_name()));
            return Err(error.suggest(unknown.own_name(), prototype.parameters.iter().map(|parameter| &parameter.name)));
        }

        let mut args = Vec::new();
        for (position, parameter) in prototype.parameters.iter().enumerate() {
            let written = self.params.iter().find(|param| is_named(position, param.own_name()));
            args.push(match written.filter(|written| written.belongs_to(case.variant)) {
                Some(written) => InitialiserArg::Arg(written.resolve(case, Place::Field(&parameter.ty), list)?),
                None if Some(position) == target => InitialiserArg::Target,
                None => InitialiserArg::Zero,
            });
        }
        Ok(Initialiser { function: prototype.name.clone(), args, style, status: self.resolve_status(prototype, case)? })
    }

    /// A version whose initialiser returns nothing has no status to check.
    fn resolve_status(&self, prototype: &Prototype, case: &Case<'_>) -> Result<Option<i64>> {
        match &self.status {
            Some(status) if prototype.returns.pointers == 0 && prototype.returns.number().is_some() => {
                Ok(Some(status.integer(case.scope)? as i64))
            }
            _ => Ok(None),
        }
    }
}
