//! An argument whose kind is `struct`. Its fields come from the header, and each that has data becomes an argument.

use std::sync::Arc;

use super::arg_list::ArgList;
use super::args::{Place, WrittenArg};
use super::case::Case;
use super::initialiser::WrittenInitialiser;
use super::members::Members;
use super::tolerance::WrittenComparison;
use crate::base::{Location, Result, Table};
use crate::input::headers::{Field, Layout, Type};
use crate::input::testset::expression::Template;
use crate::input::testset::names::Names;
use crate::spec::{ArrayRole, FieldPath, Member, Passing, Storage, Struct, Tolerance};

const ROLES: &[(&str, ArrayRole)] = &[
    ("input", ArrayRole::Input),
    ("output", ArrayRole::Output),
    ("inplace", ArrayRole::Inplace),
    ("scratch", ArrayRole::Scratch),
];

pub struct WrittenStruct {
    ty: Option<Template>,
    /// What the function may do to the struct itself. The arrays that it points to have roles of their own.
    role: Option<(ArrayRole, Location)>,
    pub fields: Vec<WrittenArg>,
    pub init: Option<WrittenInitialiser>,
    pub comparison: WrittenComparison,
}

impl WrittenStruct {
    pub const KEYS: [&str; 8] = ["type", "fields", "role", "init", "params", "status", "tolerance", "skip_check"];

    pub fn read(name: &str, ty: Option<Template>, table: &Table, names: &Names) -> Result<Self> {
        let read_all = |key: &str| -> Result<Vec<WrittenArg>> {
            table.entries_of(key)?.iter().map(|entry| WrittenArg::read_field(name, entry, names)).collect()
        };
        let fields = read_all("fields")?;
        let params = read_all("params")?;
        if let Some(twice) = params.iter().find(|param| fields.iter().any(|field| field.name == param.name)) {
            return Err(twice.at.error(format!("`{}` stands in both `fields` and `params`", twice.own_name())));
        }
        Ok(Self {
            ty,
            role: table.optional("role", |node| Ok((node.choice("role", ROLES)?, node.at.clone())))?,
            fields,
            init: WrittenInitialiser::read(params, table, names)?,
            comparison: WrittenComparison::read(table, names)?,
        })
    }

    /// Whether the testset says what only a struct with a variable of its own can have.
    pub fn has_keys_of_whole_struct(&self) -> bool {
        self.ty.is_some() || self.role.is_some() || self.init.is_some()
    }

    /// `own` is the argument that this struct is. The struct's fields are added to `list`.
    pub fn resolve<'w>(
        &'w self,
        own: &WrittenArg,
        case: &Case<'_>,
        place: Place<'_>,
        list: &mut ArgList<'w>,
    ) -> Result<Struct> {
        let ty = self.find_type(own, case, place)?;
        let passing = match place {
            Place::Returned => Passing::Returned,
            _ if ty.pointers == 0 => Passing::ByValue,
            _ => Passing::ByPointer,
        };
        let role = self.resolve_role(&ty, passing)?;
        if self.comparison.is_given() && !role.is_result() {
            let error = own.at.error(format!("the numbers of `{}` are not compared", own.name));
            return Err(error.hint("give it `role = \"output\"` or \"inplace\", or put the tolerance on its array"));
        }
        let check = self.comparison.resolve(role.is_result().then(Tolerance::default), case.scope)?;
        let mut members = Members { own, case, list, role, has_init: self.init.is_some(), found: Vec::new() };
        members.add_all(&ty, &self.fields, "", check)?;
        let members = members.found;

        let initialiser =
            self.init.as_ref().map(|init| init.resolve(&ty, self.fields.first(), case, list)).transpose()?;
        let mut whole = Struct {
            type_name: ty.struct_name().unwrap_or_default().into(),
            passing,
            members,
            initialiser,
            constant_fields: Vec::new(),
        };
        if ty.layout == Layout::Opaque && !whole.is_handle() {
            let error = own.at.error(format!("the headers do not show the fields of {}", whole.type_name));
            return Err(
                error.hint("name a function that gives a pointer to one in `init`, or a header that defines it")
            );
        }
        if role == ArrayRole::Input && passing == Passing::ByPointer {
            whole.constant_fields = leaf_paths(&ty.fields, "");
            whole.constant_fields.retain(|field| !whole.members.iter().any(|member| is_written(member, &field.path)));
        }
        Ok(whole)
    }

    /// The struct's type, which has a pointer if the struct is handed over by one.
    fn find_type(&self, own: &WrittenArg, case: &Case<'_>, place: Place<'_>) -> Result<Type> {
        let declared = match place {
            Place::Parameter(position) => {
                case.declared.prototype(&own.at)?.parameters.get(position).map(|parameter| &parameter.ty)
            }
            Place::Returned => Some(&case.declared.prototype(&own.at)?.returns),
            Place::Field(ty) => Some(ty),
            Place::Nowhere => None,
        };
        let ty = match (&self.ty, declared, &self.init) {
            (Some(written), ..) => {
                let named = case.declared.pointer_to(&written.render(case.scope)?, &written.at)?;
                Type { pointers: declared.map_or(1, |declared| declared.pointers), ..named }
            }
            (None, Some(declared), _) => declared.clone(),
            (None, None, Some(init)) => init.struct_type(case)?,
            (None, None, None) => return Err(own.at.error("`type` is missing, and this argument is in no prototype")),
        };
        if ty.struct_name().is_none() || ty.pointers > 1 {
            let error =
                own.at.error(format!("`{}` is a struct here, and `{}` in the header", own.name, ty.declare("")));
            return Err(error.hint(match ty.number() {
                Some(_) => {
                    "a table without a `kind` stands for a struct; an array needs one, such as `kind = \"input\"`"
                }
                None => "where the header has `void *`, name the struct in `type`",
            }));
        }
        Ok(ty)
    }

    fn resolve_role(&self, ty: &Type, passing: Passing) -> Result<ArrayRole> {
        match &self.role {
            Some((role, at)) if *role != ArrayRole::Input && (passing == Passing::ByValue || ty.is_const) => {
                Err(at.error(format!("the function gets `{}`, which it cannot change", ty.declare(""))))
            }
            Some((role, _)) => Ok(*role),
            None if passing == Passing::Returned => Ok(ArrayRole::Output),
            None if self.init.is_some() && !ty.is_const => Ok(ArrayRole::Scratch),
            None => Ok(ArrayRole::Input),
        }
    }
}

/// Whether `member` is an array within its struct that has this path, and that the function may write.
fn is_written(member: &Member, path: &Arc<str>) -> bool {
    member.path == *path && member.storage == Storage::InnerArray { is_copied_back: true }
}

/// The paths of all fields but the inner structs, whose own fields take their place.
fn leaf_paths(fields: &[Field], prefix: &str) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    for field in fields {
        let path = format!("{prefix}{}", field.name);
        if field.is_inner_struct() {
            paths.extend(leaf_paths(&field.ty.fields, &format!("{path}.")));
        } else {
            paths.push(FieldPath { path: path.into(), is_bit_field: field.is_bit_field });
        }
    }
    paths
}
