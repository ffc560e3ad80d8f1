//! One table of `[[args]]`, or one field of a struct. `array` and `structs` have the keys that only those kinds take.

use std::sync::Arc;

use super::arg_list::ArgList;
use super::array::WrittenArray;
use super::case::Case;
use super::constraints::{MustBe, WrittenValues};
use super::data::WrittenData;
use super::structs::WrittenStruct;
use super::tolerance::WrittenComparison;
use super::types::resolve_type;
use super::versions::{identifier, is_fixed_point};
use crate::base::{Entry, Location, Node, NodeValue, Result, Table};
use crate::input::headers::Type;
use crate::input::testset::Variant;
use crate::input::testset::expression::{Expression, Template, flag_or};
use crate::input::testset::names::Names;
use crate::spec::{Arg, ArgKind, Array, ArrayRole, CType, Data, Edges, Pass, Scalar, ScalarRole};

/// The name of the struct that a function returns.
pub const RETURNED: &str = "return";

/// The values of an argument's key `kind`.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Array(ArrayRole),
    Scalar(ScalarRole),
    Struct,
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
    ("struct", Kind::Struct),
    ("custom", Kind::Custom),
];

const WAYS_TO_PASS: &[(&str, Pass)] = &[("value", Pass::Value), ("pointer", Pass::Pointer), ("deref", Pass::Deref)];

/// A field whose table has one of these keys and no `kind` is a number. Any other such field is a struct.
const KEYS_OF_NUMBERS: [&str; 4] = ["range", "must_be", "tolerance", "skip_check"];

/// Whether a table is one of `[[args]]`, or describes a field of a struct or a parameter of an initialiser.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    Field,
}

impl Kind {
    /// The keys that an argument of this kind may have.
    fn keys(self, level: Level) -> Vec<&'static str> {
        let mut keys =
            if level == Level::Top { vec!["name", "kind", "in_function", "use_l1"] } else { vec!["kind", "use_l1"] };
        match self {
            Self::Array(role) => {
                keys.extend(["type", "len", "value", "range", "special", "offset", "align", "alias", "per_call"]);
                keys.extend(["must_be", "rows", "cols", "stride"]);
                if role.is_result() {
                    keys.extend(["tolerance", "skip_check", "len_from"]);
                }
            }
            Self::Scalar(ScalarRole::Plain) => {
                keys.extend(["type", "value", "range", "special", "must_be"]);
                if level == Level::Field {
                    keys.extend(["tolerance", "skip_check"]);
                }
            }
            Self::Scalar(ScalarRole::FixPoint | ScalarRole::Parallel) => keys.push("value"),
            Self::Struct => keys.extend(WrittenStruct::KEYS),
            Self::Custom => keys.extend(["code", "pass"]),
        }
        keys
    }

    /// Reads an argument's kind, and refuses the keys that this kind does not take.
    fn read(table: &Table, level: Level) -> Result<Self> {
        let keys_of_any_kind =
            [Self::Array(ArrayRole::Output), Self::Struct, Self::Custom].map(|kind| kind.keys(level));
        let node = table.only(&keys_of_any_kind.concat())?.require("kind")?;
        let kind = node.choice("kind of argument", KINDS)?;
        if kind == Self::Custom && level == Level::Field {
            return Err(node.at.error("a field cannot be `custom`").hint("set the field in the testset's `setup`"));
        }
        let keys = kind.keys(level);
        if let Some(entry) = table.entries.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            let message = format!("`{}` has no meaning for an argument of kind `{}`", entry.key, node.text()?);
            return Err(entry.key_at.error(message));
        }
        Ok(kind)
    }
}

/// Where an argument goes, which says where its type is declared.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// The parameter of the kernel at this position.
    Parameter(usize),
    /// A field of a struct, or a parameter of an initialiser.
    Field(&'a Type),
    Returned,
    /// Only other C sees the argument.
    Nowhere,
}

/// An argument as the testset has written it.
pub struct WrittenArg {
    /// A field's name starts with that of its struct, as in `m.rows`.
    pub name: Arc<str>,
    pub at: Location,
    pub in_function: Option<Expression>,
    /// Whether random floats include infinities, NaN and subnormals.
    special: Option<Expression>,
    has_range: bool,
    must_be: Option<MustBe>,
    pub form: Form,
}

pub enum Form {
    /// Only a number in a struct is compared.
    Scalar {
        role: ScalarRole,
        ty: Option<Template>,
        data: WrittenData,
        comparison: Box<WrittenComparison>,
    },
    Array(Box<WrittenArray>),
    Struct(Box<WrittenStruct>),
    Custom {
        code: Template,
        pass: Pass,
    },
}

/// A table of one key.
fn table_with(key: &str, node: &Node) -> Table {
    Table {
        at: node.at.clone(),
        entries: vec![Entry { key: key.to_owned(), key_at: node.at.clone(), node: node.clone() }],
    }
}

/// The table that a field stands for. A field may be written shorter than an argument.
fn table_of_field(node: &Node) -> Table {
    let (kind, mut table) = match &node.value {
        NodeValue::Table(table) if table.get("kind").is_some_and(|kind| kind.text().is_ok()) => return table.clone(),
        NodeValue::Table(table) if KEYS_OF_NUMBERS.iter().any(|key| table.get(key).is_some()) => {
            ("scalar", table.clone())
        }
        NodeValue::Table(_) => ("struct", table_with("fields", node)),
        NodeValue::List(_) => ("input", table_with("value", node)),
        _ => ("scalar", table_with("value", node)),
    };
    table.overlay(&table_with("kind", &Node { at: node.at.clone(), value: NodeValue::Text(kind.to_owned()) }));
    table
}

impl WrittenArg {
    pub fn read(table: &Table, names: &Names) -> Result<Self> {
        let kind = Kind::read(table, Level::Top)?;
        let name_node = table.require("name")?;
        let name = identifier(name_node)?;
        if name.starts_with("xc_") || name == RETURNED {
            return Err(name_node.at.error("`return` and names that start with `xc_` are taken"));
        }
        Self::of_kind(kind, name.into(), &name_node.at, table, names)
    }

    /// Reads a field of the struct `parent`, or a parameter of that struct's initialiser.
    pub fn read_field(parent: &str, entry: &Entry, names: &Names) -> Result<Self> {
        let table = table_of_field(&entry.node);
        let kind = Kind::read(&table, Level::Field)?;
        Self::of_kind(kind, format!("{parent}.{}", entry.key).into(), &entry.key_at, &table, names)
    }

    /// Reads the table `[returns]` of a function that returns a struct.
    pub fn read_returned(node: &Node, names: &Names) -> Result<Self> {
        Self::of_kind(
            Kind::Struct,
            RETURNED.into(),
            &node.at,
            node.table(&["fields", "tolerance", "skip_check"])?,
            names,
        )
    }

    fn of_kind(kind: Kind, name: Arc<str>, at: &Location, table: &Table, names: &Names) -> Result<Self> {
        let data = WrittenData::read(table, names)?;
        let ty = Template::optional(table, "type", names)?;
        let form = match kind {
            Kind::Scalar(role) => {
                if role != ScalarRole::Plain {
                    table.require("value")?;
                }
                Form::Scalar { role, ty, data, comparison: Box::new(WrittenComparison::read(table, names)?) }
            }
            Kind::Array(role) => Form::Array(Box::new(WrittenArray::read(role, ty, data, table, names)?)),
            Kind::Struct => Form::Struct(Box::new(WrittenStruct::read(&name, ty, table, names)?)),
            Kind::Custom => {
                let pass = table.optional("pass", |node| node.choice("way to pass", WAYS_TO_PASS))?;
                let code = Template::read(table.require("code")?, names)?;
                Form::Custom { code, pass: pass.unwrap_or(Pass::Value) }
            }
        };
        Ok(Self {
            name,
            at: at.clone(),
            in_function: Expression::optional(table, "in_function", names)?,
            special: Expression::optional(table, "special", names)?,
            has_range: table.get("range").is_some(),
            must_be: MustBe::read(table)?,
            form,
        })
    }

    /// The last part of the name, which is a field's name in C.
    pub fn own_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or(&self.name)
    }

    pub fn is_returned(&self) -> bool {
        &*self.name == RETURNED
    }

    /// What the testset says of the values of a scalar or an array.
    pub fn values(&self) -> Option<WrittenValues<'_>> {
        let data = match &self.form {
            Form::Scalar { data, .. } => data,
            Form::Array(array) => &array.data,
            Form::Struct(_) | Form::Custom { .. } => return None,
        };
        Some(WrittenValues { data, must_be: self.must_be.as_ref() })
    }

    /// The scalar arguments that the range depends on.
    pub fn range_args(&self) -> &[String] {
        match self.values().map(|values| values.data) {
            Some(WrittenData::Range { args, .. }) => args,
            _ => &[],
        }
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

    /// Adds the argument to `list`, after any fields of its own. Gives its index.
    pub fn resolve<'w>(&'w self, case: &Case<'_>, place: Place<'_>, list: &mut ArgList<'w>) -> Result<usize> {
        let kind = match &self.form {
            Form::Scalar { role, ty, data, .. } => {
                let ty = if *role == ScalarRole::Plain { self.type_of(ty, case, place)? } else { CType::UINT32 };
                let data = data.resolve(ty, 1, 1, case.scope)?.unwrap_or_else(|| Data::any(ty));
                ArgKind::Scalar(Scalar { ty, data, role: *role })
            }
            Form::Array(array) => {
                let ty = self.type_of(&array.ty, case, place)?;
                let listed_len = array.data.listed_len().filter(|_| matches!(place, Place::Field(_)));
                ArgKind::Array(array.resolve(ty, listed_len.unwrap_or(1), &self.at, case)?)
            }
            Form::Struct(whole) => ArgKind::Struct(Arc::new(whole.resolve(self, case, place, list)?)),
            Form::Custom { code, pass } => ArgKind::Custom { code: code.render(case.scope)?, pass: *pass },
        };
        let arg = Arg { in_function: matches!(place, Place::Parameter(_)), ..self.to_arg(kind, case)? };
        if let Place::Field(declared) = place {
            case.declared.check_field(&arg, declared, self.own_name())?;
        }
        Ok(list.push(arg, Some(self)))
    }

    /// The argument with this `kind`, as one that is not passed.
    pub fn to_arg(&self, mut kind: ArgKind, case: &Case<'_>) -> Result<Arg> {
        self.add_special_floats(&mut kind, case)?;
        Ok(Arg { in_function: false, has_range: self.has_range, ..Arg::new(self.name.clone(), self.at.clone(), kind) })
    }

    /// The type that the testset has `written`, or else the type that the header has in the argument's place.
    fn type_of(&self, written: &Option<Template>, case: &Case<'_>, place: Place<'_>) -> Result<CType> {
        match (written, place) {
            (Some(written), _) => resolve_type(written, case),
            (None, Place::Parameter(position)) => case.declared.parameter_type(position, &self.at),
            (None, Place::Field(declared)) => declared.element().ok_or_else(|| {
                self.at.error(format!("`type` is missing, and the header has `{}`", declared.declare(self.own_name())))
            }),
            (None, Place::Returned | Place::Nowhere) => {
                Err(self.at.error("`type` is missing, and this argument is in no prototype"))
            }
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
