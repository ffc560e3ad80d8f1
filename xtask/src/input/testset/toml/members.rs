//! Goes through the fields that the header gives a struct, and makes an argument of each that has data or is compared.

use super::arg_list::ArgList;
use super::args::{Form, Place, WrittenArg};
use super::case::Case;
use super::types::resolve_type;
use crate::base::{Diagnostic, Result};
use crate::input::headers::{Field, Type};
use crate::spec::{Arg, ArgKind, Array, ArrayRole, CType, Data, Member, ScalarRole, Storage, Tolerance};

/// The members of one struct, as they are found.
pub struct Members<'a, 'w> {
    /// The argument that the struct is.
    pub own: &'a WrittenArg,
    pub case: &'a Case<'a>,
    pub list: &'a mut ArgList<'w>,
    pub role: ArrayRole,
    pub has_init: bool,
    pub found: Vec<Member>,
}

impl<'w> Members<'_, 'w> {
    /// Adds the fields of `ty`, of which the testset has `named` some. `prefix` leads from the outermost struct to them.
    /// `check` is the tolerance of their numbers, if those are compared.
    pub fn add_all(
        &mut self,
        ty: &Type,
        named: &'w [WrittenArg],
        prefix: &str,
        check: Option<Tolerance>,
    ) -> Result<()> {
        if let Some(unknown) = named.iter().find(|one| ty.fields.iter().all(|field| field.name != one.own_name())) {
            let name = unknown.own_name();
            let error = unknown.at.error(format!("{} has no field `{name}`", ty.struct_name().unwrap_or_default()));
            if ty.fields.is_empty() {
                return Err(error.hint("the header shows no fields; an initialiser's parameters go into `params`"));
            }
            return Err(error.suggest(name, ty.fields.iter().map(|field| &field.name)));
        }
        let is_named = |field: &Field| named.iter().any(|one| one.own_name() == field.name);
        let names_union = ty.fields.iter().any(|field| field.is_in_union && is_named(field));
        let whole_view = ty.whole_view().filter(|_| !names_union);
        for field in ty.fields.iter() {
            let path = format!("{prefix}{}", field.name);
            match named.iter().find(|one| one.own_name() == field.name && one.belongs_to(self.case.variant)) {
                Some(written) => self.add_named(field, written, path, check)?,
                None if check.is_none() => {}
                // Nothing tells which field of any other union holds the result.
                None if field.is_in_union && whole_view != Some(field) => {}
                None if field.is_inner_struct() => self.add_all(&field.ty, &[], &format!("{path}."), check)?,
                None => self.add_unnamed(field, path, check),
            }
        }
        Ok(())
    }

    fn add_named(
        &mut self,
        field: &Field,
        written: &'w WrittenArg,
        path: String,
        check: Option<Tolerance>,
    ) -> Result<()> {
        let scope = self.case.scope;
        let (arg, storage) = match (&written.form, field.number(), field.inner_array()) {
            (Form::Struct(inner), ..) if field.is_inner_struct() => {
                if inner.has_keys_of_whole_struct() {
                    return Err(written
                        .at
                        .error("a struct within a struct has no `type`, `role` or `init` of its own"));
                }
                let check = if self.role.is_result() { inner.comparison.resolve(check, scope)? } else { None };
                return self.add_all(&field.ty, &inner.fields, &format!("{path}."), check);
            }
            (Form::Scalar { role: ScalarRole::Plain, data, comparison, .. }, Some(ty), _) if self.role.is_result() => {
                let given = data.resolve(ty, 1, 1, scope)?;
                let is_random = written.values().is_some_and(|values| values.must_be.is_some());
                let given = given.or(is_random.then(|| Data::any(ty)));
                let own_check = comparison.resolve(usual_check(ty, check), scope)?;
                let kind = ArgKind::Array(Array { is_number: true, ..self.result_array(ty, 1, given, own_check) });
                (self.list.push(written.to_arg(kind, self.case)?, Some(written)), Storage::ComparedNumber)
            }
            (Form::Scalar { comparison, .. }, Some(_), _) if comparison.is_given() => {
                let error = written.at.error(format!("`{}` is not compared", written.name));
                return Err(error.hint(format!("give `{}` the `role` \"output\" or \"inplace\"", self.own.name)));
            }
            (Form::Array(array), _, Some((ty, len))) => {
                let ty = array.ty.as_ref().map_or(Ok(ty), |written| resolve_type(written, self.case))?;
                let array = array.resolve(ty, len, &written.at, self.case)?;
                if field.inner_array().is_some_and(|(own, len)| own.element != ty.element || len != array.len) {
                    return Err(misfit(written, field).hint("leave out `type` and `len`"));
                }
                if array.per_call {
                    return Err(written
                        .at
                        .error("an array within a struct is filled only once, so it has no `per_call`"));
                }
                let storage = Storage::InnerArray { is_copied_back: array.role != ArrayRole::Input };
                (self.list.push(written.to_arg(ArgKind::Array(array), self.case)?, Some(written)), storage)
            }
            (Form::Scalar { .. }, Some(_), _) => {
                (written.resolve(self.case, Place::Field(&field.ty), self.list)?, Storage::Direct)
            }
            (Form::Array(_) | Form::Struct(_), ..) if field.ty.pointers == 1 && field.array_len.is_none() => {
                (written.resolve(self.case, Place::Field(&field.ty), self.list)?, Storage::Direct)
            }
            _ => return Err(misfit(written, field)),
        };
        self.found.push(Member { path: path.into(), arg, storage });
        Ok(())
    }

    /// Adds a field that is compared although the testset does not name it. A pointer is not compared.
    fn add_unnamed(&mut self, field: &Field, path: String, check: Option<Tolerance>) {
        let (array, storage) = if let Some(ty) = field.number() {
            // A pattern would not come back whole from a narrow field that the function leaves alone.
            let given = (field.is_bit_field || ty.name == "bool").then_some(Data::Repeat(0));
            let array = self.result_array(ty, 1, given, usual_check(ty, check));
            (Array { is_number: true, ..array }, Storage::ComparedNumber)
        } else if let Some((ty, len)) = field.inner_array().filter(|(ty, len)| ty.is_portable() && *len > 0) {
            (self.result_array(ty, len, None, usual_check(ty, check)), Storage::InnerArray { is_copied_back: true })
        } else {
            return;
        };
        let name = format!("{}.{path}", self.own.name);
        let arg = Arg { in_function: false, ..Arg::new(name.into(), self.own.at.clone(), ArgKind::Array(array)) };
        self.found.push(Member { path: path.into(), arg: self.list.push(arg, None), storage });
    }

    /// The array through which a field is compared. Unless the testset has `given` the field's values, they are a
    /// pattern in an output, and otherwise zeros.
    fn result_array(&self, ty: CType, len: usize, given: Option<Data>, check: Option<Tolerance>) -> Array {
        let array = match given {
            Some(data) => Array::plain(ArrayRole::Inplace, ty.portable(), len, data),
            None if self.role == ArrayRole::Output && !self.has_init => {
                Array::plain(ArrayRole::Output, ty.portable(), len, Data::Pattern)
            }
            None => Array::plain(self.role, ty.portable(), len, Data::Repeat(0)),
        };
        Array { check, ..array }
    }
}

/// The tolerance of a struct is for its floats. Its integers must match exactly.
fn usual_check(ty: CType, of_struct: Option<Tolerance>) -> Option<Tolerance> {
    of_struct.map(|tolerance| if ty.element.is_float() { tolerance } else { Tolerance::default() })
}

fn misfit(written: &WrittenArg, field: &Field) -> Diagnostic {
    let what = match written.form {
        Form::Scalar { .. } => "a number",
        Form::Array(_) => "an array",
        Form::Struct(_) | Form::Custom { .. } => "a struct",
    };
    let dimension = field.array_len.map(|len| format!("[{len}]")).unwrap_or_default();
    let declared = field.ty.declare(&field.name) + &dimension;
    let error = written.at.error(format!("`{}` is {what} here, and `{declared}` in the header", written.name));
    error.hint("an array needs a `kind`, and a field that is left out is zero")
}
