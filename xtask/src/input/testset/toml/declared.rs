//! A testset beside its function's prototype: the types that it may leave out, and those that it must not contradict.

use std::sync::Arc;

use crate::base::{Diagnostic, Location, Result, files, text};
use crate::input::headers::{Base, Prototype, Type};
use crate::input::testset::{Context, TestsetInfo};
use crate::spec::{Arg, ArgKind, ArrayRole, CType, CaseSpec, ReturnKind, ScalarRole};

/// What the headers say of one version of the function.
pub struct Declared {
    /// Or why there is none.
    prototype: Result<Arc<Prototype>>,
    /// `file:line`
    place: String,
}

/// C converts between signed and unsigned, and a value that fits both means the same.
fn is_same_scalar(a: CType, b: CType) -> bool {
    a.element.bytes() == b.element.bytes() && a.element.is_float() == b.element.is_float()
}

impl Declared {
    /// One for each of the testset's variants. One that `expects_error` is left to the compiler.
    pub fn read_all(info: &TestsetInfo, context: &Context<'_>, expects_error: bool) -> Vec<Self> {
        let prototypes = match expects_error {
            true => Err(Diagnostic::new("with `expect_error` no header is read")),
            false => context.headers.of_testset(&info.sources),
        };
        let one = |function: &str| {
            let prototype = prototypes.clone().and_then(|all| {
                let absent = || Diagnostic::new(format!("no header declares {function}")).hint("name one in `headers`");
                all.get(function).cloned().ok_or_else(absent)
            });
            let place = |found: &Arc<Prototype>| {
                format!("{}:{}", files::relative(&found.file, &context.project.root), found.line)
            };
            Self { place: prototype.as_ref().map(place).unwrap_or_default(), prototype }
        };
        info.variants.iter().map(|variant| one(&variant.function)).collect()
    }

    fn contradiction(&self, at: &Location, message: &str) -> Diagnostic {
        let shown = self.prototype.as_ref().map(ToString::to_string).unwrap_or_default();
        at.error(message).hint(format!("{} declares {shown}", self.place))
    }

    /// The type of the parameter at `position`, or with `None` of the return value, for a testset that gives none.
    pub fn type_of(&self, position: Option<usize>, at: &Location) -> Result<CType> {
        let prototype = self.prototype.as_ref().map_err(|why| Diagnostic {
            hint: why.hint.clone(),
            ..at.error(format!("`type` is missing, and {}", why.message))
        })?;
        let ty = match position {
            Some(at) => prototype.parameters.get(at).and_then(|one| one.ty.element()),
            None => prototype.returns.number(),
        };
        ty.ok_or_else(|| self.contradiction(at, "`type` is missing, and the prototype has no number in its place"))
    }

    pub fn check_count<'a>(&self, passed: impl Iterator<Item = &'a str> + Clone, at: &Location) -> Result<()> {
        let Ok(prototype) = &self.prototype else { return Ok(()) };
        let (given, wanted) = (passed.clone().count(), prototype.parameters.len());
        if given == wanted || (given > wanted && prototype.is_variadic) {
            return Ok(());
        }
        let (given, names) = (text::count(given, "argument"), text::join(passed, ", "));
        Err(self
            .contradiction(at, &format!("the testset passes {given} ({names}), and {} takes {wanted}", prototype.name)))
    }

    pub fn check_types(&self, spec: &CaseSpec) -> Result<()> {
        let Ok(prototype) = &self.prototype else { return Ok(()) };
        for (arg, parameter) in spec.args.iter().filter(|arg| arg.in_function).zip(&prototype.parameters) {
            if let Some(what) = conflict(arg, &parameter.ty) {
                let message = format!("`{}` is {what} here, and `{parameter}` in the header", arg.name);
                return Err(self.contradiction(&arg.at, &message));
            }
        }
        let (Some(returns), declared) = (&spec.returns, &prototype.returns) else { return Ok(()) };
        let what = match returns.kind {
            ReturnKind::PointerInto(_) if declared.pointers == 0 => "a pointer",
            ReturnKind::Value { ty, .. } if declared.pointers > 0 || declared.base == Base::Void => ty.name,
            ReturnKind::Value { ty, .. } if declared.number().is_some_and(|other| !is_same_scalar(ty, other)) => {
                ty.name
            }
            _ => return Ok(()),
        };
        let message = format!("the return value is {what} here, and `{}` in the header", declared.declare(""));
        Err(self.contradiction(&returns.at, &message))
    }
}

/// What the argument is, if that is not what is declared. A pointer to most structs takes any array.
fn conflict(arg: &Arg, declared: &Type) -> Option<String> {
    let number = declared.number();
    match &arg.kind {
        ArgKind::Custom { .. } => None,
        ArgKind::Scalar(scalar) => {
            let differs = |other: CType| match scalar.role {
                ScalarRole::Plain => !is_same_scalar(scalar.ty, other),
                _ => other.element.is_float(),
            };
            (declared.pointers > 0 || number.is_some_and(differs)).then(|| format!("a scalar {}", scalar.ty.name))
        }
        ArgKind::Array(array) => {
            let element = array.ty.element;
            let differs = |other: CType| other.element != element && !(other.name == "char" && element.bytes() == 1);
            // Bytes may fill any struct, and one integer a pair of them.
            let is_other_kind = |other: CType| {
                other.element != element && element.bytes() > 1 && (other.element.is_float() || element.is_float())
            };
            if let Some(other) = declared.element().filter(|&other| number.is_none() && is_other_kind(other)) {
                return Some(format!("an array of {}, not of pairs of {},", array.ty.name, other.name));
            }
            if declared.pointers != 1 || number.is_some_and(differs) {
                return Some(format!("an array of {}", array.ty.name));
            }
            (declared.is_const && array.role != ArrayRole::Input)
                .then(|| "an array that the function writes".to_owned())
        }
    }
}
