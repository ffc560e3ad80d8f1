//! An argument whose kind is `input`, `output`, `inplace` or `scratch`.

use std::sync::Arc;

use super::arg_name::ArgName;
use super::case::Case;
use super::data::WrittenData;
use super::tolerance::WrittenComparison;
use crate::base::{Location, Node, Result, Table};
use crate::input::testset::expression::{Expression, Template, flag_or};
use crate::input::testset::names::Names;
use crate::spec::{ALIGNMENT, Array, ArrayRole, CType, Data, MAX_CASE_BYTES, Rows, Tolerance};

pub struct WrittenArray {
    role: ArrayRole,
    pub ty: Option<Template>,
    len: Option<Expression>,
    rows: Option<WrittenRows>,
    pub data: WrittenData,
    offset: Option<Expression>,
    align: Option<Expression>,
    use_l1: Option<Expression>,
    pub alias: Option<Alias>,
    per_call: bool,
    comparison: WrittenComparison,
    pub len_from: Option<ArgName>,
}

/// The keys `rows`, `cols` and `stride`.
struct WrittenRows {
    count: Expression,
    width: Expression,
    stride: Option<Expression>,
}

impl WrittenRows {
    fn read(table: &Table, names: &Names) -> Result<Option<Self>> {
        if ["rows", "cols", "stride"].iter().all(|key| table.get(key).is_none()) {
            return Ok(None);
        }
        if let Some(entry) = table.entries.iter().find(|entry| ["len", "len_from"].contains(&entry.key.as_str())) {
            let error = entry.key_at.error(format!("`{}` has no meaning for an array of rows", entry.key));
            return Err(error.hint("`rows`, `cols` and `stride` give its length"));
        }
        Ok(Some(Self {
            count: Expression::read(table.require("rows")?, names)?,
            width: Expression::read(table.require("cols")?, names)?,
            stride: Expression::optional(table, "stride", names)?,
        }))
    }

    fn resolve(&self, most_elements: usize, case: &Case<'_>) -> Result<Rows> {
        let width = self.width.count(case.scope, 0, most_elements)?;
        let stride = match &self.stride {
            Some(stride) => stride.count(case.scope, width, most_elements)?,
            None => width,
        };
        Ok(Rows { count: self.count.count(case.scope, 0, most_elements)?, width, stride })
    }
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
            rows: WrittenRows::read(table, names)?,
            data,
            offset: Expression::optional(table, "offset", names)?,
            align: Expression::optional(table, "align", names)?,
            use_l1: Expression::optional(table, "use_l1", names)?,
            alias: table.optional("alias", |node| Ok(Alias { name: node.text()?.into(), at: node.at.clone() }))?,
            per_call: table.or_default("per_call", Node::boolean)?,
            comparison: WrittenComparison::read(table, names)?,
            len_from: table.optional("len_from", ArgName::read)?,
        })
    }

    /// `name_at` is where the testset names the array. The keys that name other arguments are left for later.
    pub fn resolve(&self, ty: CType, usual_len: usize, name_at: &Location, case: &Case<'_>) -> Result<Array> {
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
        let rows = self.rows.as_ref().map(|rows| rows.resolve(most_elements, case)).transpose()?;
        let len = rows.map_or_else(|| count_or(&self.len, usual_len), |rows| Ok(rows.len()))?;
        let times_filled = if self.per_call { case.calls } else { 1 };
        if len.saturating_mul(times_filled) > most_elements {
            let limit_in_mib = MAX_CASE_BYTES >> 20;
            return Err(name_at.error(format!("this is more than the limit of {limit_in_mib} MiB for a case")));
        }
        let check = self.comparison.resolve(self.role.is_result().then(Tolerance::default), scope)?;
        let data = match self.data.resolve(ty, len, times_filled, scope)? {
            Some(data) => data,
            None if self.role.is_read() => Data::any(ty),
            None => Data::Pattern,
        };
        let offset = count_or(&self.offset, 0)?;
        let use_l1 = flag_or(&self.use_l1, case.use_l1, scope)?;
        Ok(Array {
            offset,
            align: self.resolve_align(offset * ty.element.bytes(), use_l1, case)?,
            use_l1,
            per_call: self.per_call,
            check,
            rows: rows.filter(|rows| rows.len() != rows.packed_len()),
            ..Array::plain(self.role, ty, len, data)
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
