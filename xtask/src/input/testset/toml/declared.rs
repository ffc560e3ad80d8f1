//! Holds a testset against its function's prototype. The prototype supplies the types that the testset leaves out, and
//! the testset must not contradict it.

use std::sync::Arc;

use crate::base::{Diagnostic, Location, Result, files, text};
use crate::input::headers::{Base, Prototype, Prototypes, Type};
use crate::input::testset::{Context, TestsetInfo};
use crate::spec::{Arg, ArgKind, Array, ArrayRole, CType, CaseSpec, ReturnKind, Scalar, ScalarRole};

/// What the headers say of one version of the function.
pub struct Declared {
    /// The prototype, or the reason why there is none. Without a prototype nothing is checked.
    prototype: Result<Arc<Prototype>>,
    /// The prototype's place, as `file:line`.
    place: String,
}

impl Declared {
    /// Gives one result for each of the testset's variants. A testset that `expects_error` is left to the compiler.
    pub fn read_all(info: &TestsetInfo, context: &Context<'_>, expects_error: bool) -> Vec<Self> {
        let prototypes = if expects_error {
            Err(Diagnostic::new("with `expect_error` no header is read"))
        } else {
            context.headers.of_testset(&info.sources)
        };
        info.variants.iter().map(|variant| Self::find(&variant.function, &prototypes, context)).collect()
    }

    fn find(function: &str, prototypes: &Result<Arc<Prototypes>>, context: &Context<'_>) -> Self {
        let absent = |reason: Diagnostic| Self { prototype: Err(reason), place: String::new() };
        let prototypes = match prototypes {
            Ok(prototypes) => prototypes,
            Err(error) => return absent(error.clone()),
        };
        let Some(prototype) = prototypes.get(function) else {
            return absent(Diagnostic::new(format!("no header declares {function}")).hint("name one in `headers`"));
        };
        let file = files::relative(&prototype.file, &context.project.root);
        Self { prototype: Ok(prototype.clone()), place: format!("{file}:{}", prototype.line) }
    }

    /// The type of the parameter at `position`, for an argument that has no `type`.
    pub fn parameter_type(&self, position: usize, at: &Location) -> Result<CType> {
        self.missing_type(at, |prototype| prototype.parameters.get(position)?.ty.element())
    }

    /// The type of the return value, for a `[returns]` that has no `type`.
    pub fn return_type(&self, at: &Location) -> Result<CType> {
        self.missing_type(at, |prototype| prototype.returns.number())
    }

    fn missing_type(&self, at: &Location, find: impl FnOnce(&Prototype) -> Option<CType>) -> Result<CType> {
        let prototype = match &self.prototype {
            Ok(prototype) => prototype,
            Err(reason) => {
                let error = at.error(format!("`type` is missing, and {}", reason.message));
                return Err(Diagnostic { hint: reason.hint.clone(), ..error });
            }
        };
        let message = "`type` is missing, and the prototype has no number in its place";
        find(prototype).ok_or_else(|| self.contradiction(prototype, at, message))
    }

    /// Checks that the function takes as many arguments as are named in `passed`.
    pub fn check_count(&self, passed: &[&str], at: &Location) -> Result<()> {
        let Ok(prototype) = &self.prototype else { return Ok(()) };
        let wanted = prototype.parameters.len();
        if passed.len() == wanted || (passed.len() > wanted && prototype.is_variadic) {
            return Ok(());
        }
        let given = text::count(passed.len(), "argument");
        let message =
            format!("the testset passes {given} ({}), and {} takes {wanted}", passed.join(", "), prototype.name);
        Err(self.contradiction(prototype, at, &message))
    }

    pub fn check_types(&self, spec: &CaseSpec) -> Result<()> {
        let Ok(prototype) = &self.prototype else { return Ok(()) };
        let passed = spec.args.iter().filter(|arg| arg.in_function);
        for (arg, parameter) in passed.zip(&prototype.parameters) {
            if let Some(what) = argument_conflict(arg, &parameter.ty) {
                let message = format!("`{}` is {what} here, and `{parameter}` in the header", arg.name);
                return Err(self.contradiction(prototype, &arg.at, &message));
            }
        }
        if let Some(returns) = &spec.returns
            && let Some(what) = return_conflict(&returns.kind, &prototype.returns)
        {
            let declared = prototype.returns.declare("");
            let message = format!("the return value is {what} here, and `{declared}` in the header");
            return Err(self.contradiction(prototype, &returns.at, &message));
        }
        Ok(())
    }

    fn contradiction(&self, prototype: &Prototype, at: &Location, message: &str) -> Diagnostic {
        at.error(message).hint(format!("{} declares {prototype}", self.place))
    }
}

/// C converts between signed and unsigned, and a value that fits both types means the same.
fn is_same_scalar(a: CType, b: CType) -> bool {
    a.element.bytes() == b.element.bytes() && a.element.is_float() == b.element.is_float()
}

/// Says what the testset makes of the return value, if that contradicts the declared type.
fn return_conflict(kind: &ReturnKind, declared: &Type) -> Option<&'static str> {
    match *kind {
        ReturnKind::PointerInto(_) => (declared.pointers == 0).then_some("a pointer"),
        ReturnKind::Value { ty, .. } => {
            let is_other_number = declared.number().is_some_and(|other| !is_same_scalar(ty, other));
            let conflicts = declared.pointers > 0 || declared.base == Base::Void || is_other_number;
            conflicts.then_some(ty.name)
        }
    }
}

/// Says what the testset makes of the argument, if that contradicts the declared type.
fn argument_conflict(arg: &Arg, declared: &Type) -> Option<String> {
    match &arg.kind {
        ArgKind::Custom { .. } => None,
        ArgKind::Scalar(scalar) => scalar_conflict(scalar, declared),
        ArgKind::Array(array) => array_conflict(array, declared),
    }
}

fn scalar_conflict(scalar: &Scalar, declared: &Type) -> Option<String> {
    let is_other_number = declared.number().is_some_and(|other| match scalar.role {
        ScalarRole::Plain => !is_same_scalar(scalar.ty, other),
        ScalarRole::FixPoint | ScalarRole::Parallel => other.element.is_float(),
    });
    let conflicts = declared.pointers > 0 || is_other_number;
    conflicts.then(|| format!("a scalar {}", scalar.ty.name))
}

/// A pointer to a struct takes any array, unless the struct is a pair of numbers of another kind.
fn array_conflict(array: &Array, declared: &Type) -> Option<String> {
    let element = array.ty.element;
    if declared.number().is_none()
        && let Some(paired) = declared.element()
    {
        // Bytes may fill any struct, and one integer may fill a pair of integers.
        let has_floats = paired.element.is_float() || element.is_float();
        if paired.element != element && element.bytes() > 1 && has_floats {
            return Some(format!("an array of {}, not of pairs of {},", array.ty.name, paired.name));
        }
    }
    let is_other_number = declared.number().is_some_and(|other| {
        let is_text = other.name == "char" && element.bytes() == 1;
        other.element != element && !is_text
    });
    if declared.pointers != 1 || is_other_number {
        return Some(format!("an array of {}", array.ty.name));
    }
    if declared.is_const && array.role != ArrayRole::Input {
        return Some("an array that the function writes".to_owned());
    }
    None
}
