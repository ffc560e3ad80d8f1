//! The list `[[args]]`, which has one table for each argument of a kernel. `array` has the keys that only arrays take.

use std::sync::Arc;

use super::array::WrittenArray;
use super::case::Case;
use super::data::WrittenData;
use super::types::resolve_type;
use super::versions::{identifier, is_fixed_point};
use crate::base::{Location, Node, Result, Table};
use crate::input::testset::Variant;
use crate::input::testset::expression::{Expression, Template, flag_or};
use crate::input::testset::names::Names;
use crate::spec::{Arg, ArgKind, Array, ArrayRole, CType, Data, Edges, Pass, Scalar, ScalarRole};

/// The values of an argument's key `kind`.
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

const WAYS_TO_PASS: &[(&str, Pass)] = &[("value", Pass::Value), ("pointer", Pass::Pointer), ("deref", Pass::Deref)];

impl Kind {
    /// The keys that an argument of this kind may have.
    fn keys(self) -> Vec<&'static str> {
        let mut keys = vec!["name", "kind", "in_function", "use_l1"];
        match self {
            Self::Array(role) => {
                keys.extend(["type", "len", "value", "range", "special", "offset", "align", "alias", "per_call"]);
                if role.is_result() {
                    keys.extend(["tolerance", "skip_check"]);
                }
            }
            Self::Scalar(ScalarRole::Plain) => keys.extend(["type", "value", "range", "special"]),
            Self::Scalar(ScalarRole::FixPoint | ScalarRole::Parallel) => keys.push("value"),
            Self::Custom => keys.extend(["code", "pass"]),
        }
        keys
    }

    /// Reads an argument's kind, and refuses the keys that this kind does not take.
    fn read(table: &Table) -> Result<Self> {
        let keys_of_any_kind = [Self::Array(ArrayRole::Output).keys(), Self::Custom.keys()].concat();
        let node = table.only(&keys_of_any_kind)?.require("kind")?;
        let kind = node.choice("kind of argument", KINDS)?;
        let keys = kind.keys();
        if let Some(entry) = table.entries.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            let message = format!("`{}` has no meaning for an argument of kind `{}`", entry.key, node.text()?);
            return Err(entry.key_at.error(message));
        }
        Ok(kind)
    }
}

/// An argument as the testset has written it.
pub struct WrittenArg {
    pub name: Arc<str>,
    at: Location,
    in_function: Option<Expression>,
    /// Whether random floats include infinities, NaN and subnormals.
    special: Option<Expression>,
    has_range: bool,
    form: Form,
}

enum Form {
    Scalar { role: ScalarRole, ty: Option<Template>, data: WrittenData },
    Array(Box<WrittenArray>),
    Custom { code: Template, pass: Pass },
}

pub fn read_all(list: &Node, names: &Names) -> Result<Vec<WrittenArg>> {
    let mut args = list.each(|node| WrittenArg::read(node.map()?, names))?;
    for (index, arg) in args.iter().enumerate() {
        if args[..index].iter().any(|earlier| earlier.name == arg.name) {
            return Err(arg.at.error(format!("there are two arguments named `{}`", arg.name)));
        }
    }
    // An alias of an alias comes to name the array that owns the buffer.
    let owners: Vec<Arc<str>> = args.iter().map(|arg| arg.buffer_owner(&args)).collect::<Result<_>>()?;
    for (arg, owner) in args.iter_mut().zip(owners) {
        if let Form::Array(array) = &mut arg.form
            && let Some(alias) = &mut array.alias
        {
            alias.name = owner;
        }
    }
    Ok(args)
}

/// Resolves the arguments of one case. `function_at` is where the testset names its function.
pub fn resolve_all(args: &[&WrittenArg], case: &Case<'_>, function_at: &Location) -> Result<Vec<Arg>> {
    let mut passed_names = Vec::with_capacity(args.len());
    let mut positions = Vec::with_capacity(args.len());
    for arg in args {
        if flag_or(&arg.in_function, true, case.scope)? {
            positions.push(Some(passed_names.len()));
            passed_names.push(&*arg.name);
        } else {
            positions.push(None);
        }
    }
    case.declared.check_count(&passed_names, function_at)?;
    args.iter().zip(positions).map(|(arg, position)| arg.resolve(case, position)).collect()
}

/// Finds the array that an `alias` or a `points_to` at `at` names.
pub fn find_array<'a>(args: &'a [WrittenArg], name: &str, at: &Location) -> Result<&'a WrittenArg> {
    let arrays = || args.iter().filter(|arg| matches!(arg.form, Form::Array(_)));
    if let Some(array) = arrays().find(|arg| *arg.name == *name) {
        return Ok(array);
    }
    let error = at.error(format!("there is no array named `{name}`"));
    Err(error.suggest(name, arrays().map(|arg| &*arg.name)))
}

impl WrittenArg {
    fn read(table: &Table, names: &Names) -> Result<Self> {
        let kind = Kind::read(table)?;
        let name_node = table.require("name")?;
        let name = identifier(name_node)?;
        if name.starts_with("xc_") || name == "return" {
            return Err(name_node.at.error("`return` and names that start with `xc_` are taken"));
        }
        let data = WrittenData::read(table, names)?;
        let ty = Template::optional(table, "type", names)?;
        let form = match kind {
            Kind::Scalar(role) => {
                if role != ScalarRole::Plain {
                    table.require("value")?;
                }
                Form::Scalar { role, ty, data }
            }
            Kind::Array(role) => Form::Array(Box::new(WrittenArray::read(role, ty, data, table, names)?)),
            Kind::Custom => {
                let pass = table.optional("pass", |node| node.choice("way to pass", WAYS_TO_PASS))?;
                let code = Template::read(table.require("code")?, names)?;
                Form::Custom { code, pass: pass.unwrap_or(Pass::Value) }
            }
        };
        Ok(Self {
            name: name.into(),
            at: name_node.at.clone(),
            in_function: Expression::optional(table, "in_function", names)?,
            special: Expression::optional(table, "special", names)?,
            has_range: table.get("range").is_some(),
            form,
        })
    }

    /// The name at the end of this argument's chain of aliases. Without an alias, that is the argument's own name.
    fn buffer_owner(&self, args: &[Self]) -> Result<Arc<str>> {
        let mut owner = self;
        // A chain that is longer than the list of arguments runs in a circle.
        for _ in 0..args.len() {
            if let Form::Array(array) = &owner.form
                && let Some(alias) = &array.alias
            {
                owner = find_array(args, &alias.name, &alias.at)?;
            } else {
                return Ok(owner.name.clone());
            }
        }
        Err(self.at.error(format!("`{}` aliases itself", self.name)))
    }

    /// Whether this version of the function has the argument. A function without versions has every argument.
    pub fn belongs_to(&self, variant: &Variant) -> bool {
        if variant.version.is_empty() {
            return true;
        }
        match self.form {
            Form::Scalar { role: ScalarRole::FixPoint, .. } => is_fixed_point(variant),
            Form::Scalar { role: ScalarRole::Parallel, .. } => variant.is_parallel(),
            _ => true,
        }
    }

    /// `position` is the argument's place in the call, if the argument is passed.
    fn resolve(&self, case: &Case<'_>, position: Option<usize>) -> Result<Arg> {
        let mut kind = match &self.form {
            Form::Scalar { role, ty, data } => {
                let ty = if *role == ScalarRole::Plain { self.type_of(ty, case, position)? } else { CType::UINT32 };
                let data = data.resolve(ty, 1, 1, case.scope)?.unwrap_or_else(|| Data::any(ty));
                ArgKind::Scalar(Scalar { ty, data, role: *role })
            }
            Form::Array(array) => {
                let ty = self.type_of(&array.ty, case, position)?;
                ArgKind::Array(array.resolve(ty, &self.at, case)?)
            }
            Form::Custom { code, pass } => ArgKind::Custom { code: code.render(case.scope)?, pass: *pass },
        };
        self.add_special_floats(&mut kind, case)?;
        let in_function = position.is_some();
        Ok(Arg { name: self.name.clone(), at: self.at.clone(), in_function, has_range: self.has_range, kind })
    }

    /// The type that the testset has `written`, or else the type of the prototype's parameter.
    fn type_of(&self, written: &Option<Template>, case: &Case<'_>, position: Option<usize>) -> Result<CType> {
        match (written, position) {
            (Some(written), _) => resolve_type(written, case.scope),
            (None, Some(position)) => case.declared.parameter_type(position, &self.at),
            (None, None) => Err(self.at.error("`type` is missing, and this argument is in no prototype")),
        }
    }

    fn add_special_floats(&self, kind: &mut ArgKind, case: &Case<'_>) -> Result<()> {
        let (ArgKind::Scalar(Scalar { ty, data, .. }) | ArgKind::Array(Array { ty, data, .. })) = kind else {
            return Ok(());
        };
        // `special` on an integer is no mistake, since the same argument may be a float in other versions.
        if !ty.element.is_float() || !flag_or(&self.special, false, case.scope)? {
            return Ok(());
        }
        let Data::Random { edges, .. } = data else {
            return Err(self.at.error("`special` is for an input with random values"));
        };
        *edges = Edges::Special;
        Ok(())
    }
}
