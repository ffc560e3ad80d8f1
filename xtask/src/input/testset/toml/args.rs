//! `[[args]]`

use std::sync::Arc;

use super::data::WrittenData;
use super::declared::Declared;
use super::tolerance::WrittenTolerance;
use super::versions::{identifier, is_of_class, named_type};
use crate::base::{Location, Node, Result, Table};
use crate::input::testset::Variant;
use crate::input::testset::expression::{Expression, Names, Scope, Template};
use crate::spec::{Arg, ArgKind, Array, ArrayRole, CType, Data, Edges, MAX_CASE_BYTES, Pass, Scalar, ScalarRole};

#[derive(Clone, Copy)]
enum Kind {
    Array(ArrayRole),
    Scalar(ScalarRole),
    Custom,
}

const KINDS: &[(&str, Kind)] = &[
    ("input", Kind::Array(ArrayRole::Input)),
    ("output", Kind::Array(ArrayRole::Output)),
    ("inplace", Kind::Array(ArrayRole::Inplace)),
    ("scratch", Kind::Array(ArrayRole::Scratch)),
    ("scalar", Kind::Scalar(ScalarRole::Plain)),
    ("fix_point", Kind::Scalar(ScalarRole::FixPoint)),
    ("parallel", Kind::Scalar(ScalarRole::Parallel)),
    ("custom", Kind::Custom),
];

impl Kind {
    fn keys(self) -> Vec<&'static str> {
        const ARRAY: &[&str] = &["type", "len", "value", "range", "special", "offset", "alias", "per_call"];
        let own: [&[&str]; 2] = match self {
            Self::Array(ArrayRole::Output | ArrayRole::Inplace) => [ARRAY, &["tolerance", "skip_check"]],
            Self::Array(_) => [ARRAY, &[]],
            Self::Scalar(ScalarRole::Plain) => [&["type", "value", "range", "special"], &[]],
            Self::Scalar(_) => [&["value"], &[]],
            Self::Custom => [&["code", "pass"], &[]],
        };
        [&["name", "kind", "in_function", "use_l1"], own[0], own[1]].concat()
    }
}

/// What resolving an argument needs to know of its case.
pub struct Case<'a> {
    pub scope: &'a Arc<Scope>,
    pub calls: usize,
    pub use_l1: bool,
    /// The arguments that this version has.
    pub args: &'a [&'a WrittenArg],
    pub declared: &'a Declared,
}

impl Case<'_> {
    pub fn index_of(&self, name: &str) -> usize {
        self.args.iter().position(|arg| *arg.name == *name).unwrap_or(0)
    }

    /// `at` is where the testset names its function.
    pub fn resolve_args(&self, at: &Location) -> Result<Vec<Arg>> {
        let passed: Vec<bool> = self.args.iter().map(|arg| self.flag(&arg.in_function, true)).collect::<Result<_>>()?;
        let all = self.args.iter().zip(passed);
        self.declared.check_count(all.clone().filter(|(_, is_passed)| *is_passed).map(|(arg, _)| &*arg.name), at)?;
        let mut positions = 0..;
        all.map(|(arg, is_passed)| arg.resolve(self, if is_passed { positions.next() } else { None })).collect()
    }

    pub fn flag(&self, written: &Option<Expression>, default: bool) -> Result<bool> {
        written.as_ref().map_or(Ok(default), |written| written.boolean(self.scope))
    }
}

pub struct WrittenArg {
    pub name: Arc<str>,
    at: Location,
    in_function: Option<Expression>,
    special: Option<Expression>,
    form: Form,
}

enum Form {
    Scalar { role: ScalarRole, ty: Option<Template>, data: WrittenData },
    Array(Box<WrittenArray>),
    Custom { code: Template, pass: Pass },
}

struct WrittenArray {
    role: ArrayRole,
    ty: Option<Template>,
    len: Option<Expression>,
    data: WrittenData,
    offset: Option<Expression>,
    use_l1: Option<Expression>,
    alias: Option<(String, Location)>,
    per_call: bool,
    tolerance: WrittenTolerance,
    skip_check: Option<Expression>,
}

impl WrittenArg {
    pub fn read_all(list: &Node, names: &Names) -> Result<Vec<Self>> {
        let mut args = list.each(|node| Self::read(node.map()?, names))?;
        for (index, arg) in args.iter().enumerate() {
            if args[..index].iter().any(|earlier| earlier.name == arg.name) {
                return Err(arg.at.error(format!("there are two arguments named `{}`", arg.name)));
            }
        }
        let owners = args.iter().map(|arg| arg.buffer_owner(&args)).collect::<Result<Vec<_>>>()?;
        for (arg, owner) in args.iter_mut().zip(owners) {
            if let Form::Array(array) = &mut arg.form {
                array.alias.iter_mut().for_each(|(name, _)| name.clone_from(&owner));
            }
        }
        Ok(args)
    }

    /// The end of a chain of aliases.
    fn buffer_owner(&self, args: &[Self]) -> Result<String> {
        let mut owner = self;
        for _ in args {
            let Form::Array(array) = &owner.form else { return Ok(String::new()) };
            let Some((name, at)) = &array.alias else { return Ok(owner.name.to_string()) };
            owner = find_array(args, name, at)?;
        }
        Err(self.at.error(format!("`{}` aliases itself", self.name)))
    }

    fn read(table: &Table, names: &Names) -> Result<Self> {
        let all_keys = [Kind::Array(ArrayRole::Output).keys(), Kind::Custom.keys()].concat();
        let written_kind = table.only(&all_keys)?.require("kind")?;
        let kind = written_kind.choice("kind of argument", KINDS)?;
        if let Some(entry) = table.entries.iter().find(|entry| !kind.keys().contains(&entry.key.as_str())) {
            let message = format!("`{}` has no meaning for an argument of kind `{}`", entry.key, written_kind.text()?);
            return Err(entry.key_at.error(message));
        }
        let name_node = table.require("name")?;
        let name = identifier(name_node)?;
        if name.starts_with("xc_") || name == "return" {
            return Err(name_node.at.error("`return` and names that start with `xc_` are taken"));
        }
        let expression = |key: &str| table.optional(key, |node| Expression::read(node, names));
        let data = WrittenData::read(table, names)?;
        let ty = table.optional("type", |node| Template::read(node, names))?;
        let form = match kind {
            Kind::Scalar(ScalarRole::Plain) => Form::Scalar { role: ScalarRole::Plain, ty, data },
            Kind::Scalar(role) => table.require("value").map(|_| Form::Scalar { role, ty: None, data })?,
            Kind::Array(role) => Form::Array(Box::new(WrittenArray {
                role,
                ty,
                len: expression("len")?,
                data,
                offset: expression("offset")?,
                use_l1: expression("use_l1")?,
                alias: table.optional("alias", |node| Ok((node.string()?, node.at.clone())))?,
                per_call: table.or_default("per_call", Node::boolean)?,
                tolerance: WrittenTolerance::read(table, names)?,
                skip_check: expression("skip_check")?,
            })),
            Kind::Custom => {
                let ways = [("value", Pass::Value), ("pointer", Pass::Pointer), ("deref", Pass::Deref)];
                let pass = table.optional("pass", |node| node.choice("way to pass", &ways))?.unwrap_or(Pass::Value);
                Form::Custom { code: Template::read(table.require("code")?, names)?, pass }
            }
        };
        Ok(Self {
            name: name.into(),
            at: name_node.at.clone(),
            in_function: expression("in_function")?,
            special: expression("special")?,
            form,
        })
    }

    /// A function without versions takes every argument that is listed.
    pub fn belongs_to(&self, variant: &Variant) -> bool {
        match self.form {
            _ if variant.version.is_empty() => true,
            Form::Scalar { role: ScalarRole::FixPoint, .. } => is_of_class(variant, 'q'),
            Form::Scalar { role: ScalarRole::Parallel, .. } => variant.is_parallel(),
            _ => true,
        }
    }

    /// `position` is its place in the call, if it is passed.
    fn resolve(&self, case: &Case<'_>, position: Option<usize>) -> Result<Arg> {
        let type_of = |written: &Option<Template>| match (written, position) {
            (Some(written), _) => resolve_type(written, case.scope),
            (None, Some(_)) => case.declared.type_of(position, &self.at),
            (None, None) => Err(self.at.error("`type` is missing, and this argument is in no prototype")),
        };
        let mut kind = match &self.form {
            Form::Scalar { role, ty, data } => {
                let ty = if *role == ScalarRole::Plain { type_of(ty)? } else { CType::UINT32 };
                let data = data.resolve(ty, 1, 1, case.scope)?.unwrap_or_else(|| Data::any(ty));
                ArgKind::Scalar(Scalar { ty, data, role: *role })
            }
            Form::Array(array) => ArgKind::Array(array.resolve(type_of(&array.ty)?, &self.at, case)?),
            Form::Custom { code, pass } => ArgKind::Custom { code: code.render(case.scope)?, pass: *pass },
        };
        // The same argument is an integer in other versions.
        if let ArgKind::Scalar(Scalar { ty, data, .. }) | ArgKind::Array(Array { ty, data, .. }) = &mut kind
            && ty.element.is_float()
            && case.flag(&self.special, false)?
        {
            let Data::Random { edges, .. } = data else {
                return Err(self.at.error("`special` is for an input with random values"));
            };
            *edges = Edges::Special;
        }
        Ok(Arg { name: self.name.clone(), at: self.at.clone(), in_function: position.is_some(), kind })
    }
}

pub fn find_array<'a>(args: &'a [WrittenArg], name: &str, at: &Location) -> Result<&'a WrittenArg> {
    let arrays = args.iter().filter(|arg| matches!(arg.form, Form::Array(_)));
    (arrays.clone().find(|arg| *arg.name == *name)).ok_or_else(|| {
        at.error(format!("there is no array named `{name}`")).suggest(name, arrays.map(|arg| &*arg.name))
    })
}

impl WrittenArray {
    fn resolve(&self, ty: CType, at: &Location, case: &Case<'_>) -> Result<Array> {
        if !ty.is_portable() {
            let message = format!("an array of {} is laid out differently on the host", ty.name);
            return Err(self
                .ty
                .as_ref()
                .map_or(at, |written| &written.at)
                .error(message)
                .hint("use int32_t or uint32_t"));
        }
        let most = MAX_CASE_BYTES / ty.element.bytes();
        let count = |written: &Option<Expression>, default| {
            written.as_ref().map_or(Ok(default), |count| count.count(case.scope, 0, most))
        };
        let len = count(&self.len, 1)?;
        let calls = if self.per_call { case.calls } else { 1 };
        if len * calls > most {
            return Err(at.error(format!("this is more than the limit of {} MiB for a case", MAX_CASE_BYTES >> 20)));
        }
        let (is_read, is_result) = match self.role {
            ArrayRole::Input => (true, false),
            ArrayRole::Inplace => (true, true),
            ArrayRole::Output => (false, true),
            ArrayRole::Scratch => (false, false),
        };
        let is_checked = is_result && !case.flag(&self.skip_check, false)?;
        Ok(Array {
            ty,
            len,
            role: self.role,
            data: self.data.resolve(ty, len, calls, case.scope)?.unwrap_or(if is_read {
                Data::any(ty)
            } else {
                Data::Pattern
            }),
            offset: count(&self.offset, 0)?,
            use_l1: case.flag(&self.use_l1, case.use_l1)?,
            alias: self.alias.as_ref().map(|(name, _)| case.index_of(name)),
            per_call: self.per_call,
            check: is_checked.then(|| self.tolerance.resolve(case.scope)).transpose()?,
        })
    }
}

pub fn resolve_type(written: &Template, scope: &Arc<Scope>) -> Result<CType> {
    let name = written.render(scope)?;
    if name != "var_type" && name != "ret_type" {
        return named_type(&name, &written.at);
    }
    match scope.get(&name).and_then(|value| value.as_str()) {
        Some(name) => named_type(name, &written.at),
        None => Err((written.at.error(format!("this version has no {name}")))
            .hint("name a C type here, or give the version's types in `types`")),
    }
}
