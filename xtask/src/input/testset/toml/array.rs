//! An argument whose kind is `input`, `output`, `inplace` or `scratch`.

use std::sync::Arc;

use super::case::Case;
use super::data::WrittenData;
use super::tolerance::WrittenTolerance;
use crate::base::{Location, Node, Result, Table};
use crate::input::testset::expression::{Expression, Template, flag_or};
use crate::input::testset::names::Names;
use crate::spec::{ALIGNMENT, Array, ArrayRole, CType, Data, MAX_CASE_BYTES};

pub struct WrittenArray {
    role: ArrayRole,
    pub ty: Option<Template>,
    len: Option<Expression>,
    data: WrittenData,
    offset: Option<Expression>,
    align: Option<Expression>,
    use_l1: Option<Expression>,
    pub alias: Option<Alias>,
    per_call: bool,
    tolerance: WrittenTolerance,
    skip_check: Option<Expression>,
}

/// The other array in whose buffer an array lies.
pub struct Alias {
    pub name: Arc<str>,
    pub at: Location,
}

impl WrittenArray {
    pub fn read(
        role: ArrayRole,
        ty: Option<Template>,
        data: WrittenData,
        table: &Table,
        names: &Names,
    ) -> Result<Self> {
        Ok(Self {
            role,
            ty,
            len: Expression::optional(table, "len", names)?,
            data,
            offset: Expression::optional(table, "offset", names)?,
            align: Expression::optional(table, "align", names)?,
            use_l1: Expression::optional(table, "use_l1", names)?,
            alias: table.optional("alias", |node| Ok(Alias { name: node.text()?.into(), at: node.at.clone() }))?,
            per_call: table.or_default("per_call", Node::boolean)?,
            tolerance: WrittenTolerance::read(table, names)?,
            skip_check: Expression::optional(table, "skip_check", names)?,
        })
    }

    /// `name_at` is where the testset names the array.
    pub fn resolve(&self, ty: CType, name_at: &Location, case: &Case<'_>) -> Result<Array> {
        if !ty.is_portable() {
            let type_at = self.ty.as_ref().map_or(name_at, |written| &written.at);
            let error = type_at.error(format!("an array of {} is laid out differently on the host", ty.name));
            return Err(error.hint("use int32_t or uint32_t"));
        }
        let scope = case.scope;
        let most_elements = MAX_CASE_BYTES / ty.element.bytes();
        let count_or = |written: &Option<Expression>, default: usize| match written {
            Some(count) => count.count(scope, 0, most_elements),
            None => Ok(default),
        };
        let len = count_or(&self.len, 1)?;
        let times_filled = if self.per_call { case.calls } else { 1 };
        if len * times_filled > most_elements {
            let limit_in_mib = MAX_CASE_BYTES >> 20;
            return Err(name_at.error(format!("this is more than the limit of {limit_in_mib} MiB for a case")));
        }
        let is_checked = self.role.is_result() && !flag_or(&self.skip_check, false, scope)?;
        let data = match self.data.resolve(ty, len, times_filled, scope)? {
            Some(data) => data,
            None if self.role.is_read() => Data::any(ty),
            None => Data::Pattern,
        };
        let offset = count_or(&self.offset, 0)?;
        let use_l1 = flag_or(&self.use_l1, case.use_l1, scope)?;
        Ok(Array {
            ty,
            len,
            role: self.role,
            data,
            offset,
            align: self.resolve_align(offset * ty.element.bytes(), use_l1, case)?,
            use_l1,
            alias: self.alias.as_ref().map(|alias| case.index_of_array(&alias.name)),
            per_call: self.per_call,
            check: if is_checked { Some(self.tolerance.resolve(scope)?) } else { None },
        })
    }

    fn resolve_align(&self, offset_bytes: usize, use_l1: bool, case: &Case<'_>) -> Result<usize> {
        let Some(written) = &self.align else { return Ok(1) };
        let align = written.count(case.scope, 1, Array::MAX_ALIGN)?;
        if !align.is_power_of_two() {
            return Err(written.at.error(format!("{align} is not a power of two")).hint("`align` counts bytes"));
        }
        if use_l1 && align > ALIGNMENT {
            return Err(written.at.error(format!("an array in L1 is aligned to {ALIGNMENT} bytes at most")));
        }
        if !offset_bytes.is_multiple_of(align) {
            let message = format!("the array's `offset` of {offset_bytes} bytes is no multiple of {align}");
            return Err(written.at.error(message));
        }
        Ok(align)
    }
}
