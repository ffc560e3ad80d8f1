//! Holds a testset against its function's prototype. The prototype supplies the types that the testset leaves out, and
//! the testset must not contradict it.

use std::sync::Arc;

use crate::base::{Diagnostic, Location, Result, files, text};
use crate::config::{Device, Sources};
use crate::input::headers::{Audience, Base, Declarations, Headers, Layout, Prototype, Type};
use crate::input::testset::{Context, Variant};
use crate::spec::{Arg, ArgKind, Array, ArrayRole, CType, CaseSpec, ReturnKind, Scalar, ScalarRole};

/// What the headers say of one version of the function.
pub struct Declared {
    /// The prototype, or the reason why there is none. Without a prototype nothing is checked.
    prototype: Result<Arc<Prototype>>,
    /// The prototype's place, as `file:line`.
    place: String,
    /// All that the testset's headers declare.
    pub all: Arc<Declarations>,
    /// The device that the headers are read for.
    pub device: Arc<Device>,
    headers: Arc<Headers>,
    sources: Arc<Sources>,
}

impl Declared {
    /// Gives one result for each of the `variants`. A testset that `expects_error` is left to the compiler.
    pub fn read_all(
        variants: &[Variant],
        sources: &Arc<Sources>,
        context: &Context<'_>,
        expects_error: bool,
    ) -> Vec<Self> {
        let of_variant = |variant: &Variant| {
            let device = context.device_of(variant);
            let headers = Arc::new(context.headers.for_audience(Audience::of(context.platform, device)));
            let declarations = if expects_error {
                Err(Diagnostic::new("with `expect_error` no header is read"))
            } else {
                headers.of_testset(sources)
            };
            let prototype = declarations.clone().and_then(|all| find(&all, &variant.function).cloned());
            let place_of = |prototype: &Arc<Prototype>| {
                format!("{}:{}", files::relative(&prototype.file, &context.project.root), prototype.line)
            };
            Self {
                place: prototype.as_ref().map(place_of).unwrap_or_default(),
                prototype,
                all: declarations.clone().unwrap_or_default(),
                device: device.clone(),
                headers,
                sources: sources.clone(),
            }
        };
        variants.iter().map(of_variant).collect()
    }

    /// The prototype, for a struct that stands `at` some place in the testset.
    pub fn prototype(&self, at: &Location) -> Result<&Prototype> {
        self.prototype.as_deref().map_err(|reason| because(at, "a struct takes its fields from the header", reason))
    }

    /// The type that the function returns, if a header says.
    pub fn returned(&self) -> Option<&Type> {
        self.prototype.as_ref().ok().map(|prototype| &prototype.returns)
    }

    /// The prototype of another function, which the testset names `at` some place.
    pub fn function(&self, name: &str, at: &Location) -> Result<&Prototype> {
        let found = find(&self.all, name).map_err(|error| Diagnostic { at: Some(at.clone()), ..error });
        let start = name.split_inclusive('_').next().unwrap_or(name);
        let alike = self.all.prototypes.keys().filter(|known| known.starts_with(start));
        found.map(Arc::as_ref).map_err(|error| error.suggest(name, alike))
    }

    /// A pointer to the struct that the testset names `at` some place.
    pub fn pointer_to(&self, name: &str, at: &Location) -> Result<Type> {
        let unknown = || at.error(format!("no header declares a struct `{name}`")).hint("name one in `headers`");
        if !name.split(' ').all(text::is_identifier) {
            return Err(unknown());
        }
        self.headers.pointer_to(name, &self.sources).ok().flatten().ok_or_else(unknown)
    }

    /// Checks a field, or a parameter of an initialiser, which the header has `declared` under `name`.
    pub fn check_field(&self, arg: &Arg, declared: &Type, name: &str) -> Result<()> {
        let Some(what) = argument_conflict(arg, declared) else { return Ok(()) };
        Err(arg.at.error(format!("`{}` is {what} here, and `{}` in the header", arg.name, declared.declare(name))))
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
        let prototype = self.prototype.as_ref().map_err(|reason| because(at, "`type` is missing", reason))?;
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

fn find<'a>(all: &'a Declarations, function: &str) -> Result<&'a Arc<Prototype>> {
    let unknown = || Diagnostic::new(format!("no header declares {function}")).hint("name one in `headers`");
    all.prototypes.get(function).ok_or_else(unknown)
}

/// An error that says `what` needs a prototype, and for which `reason` there is none.
fn because(at: &Location, what: &str, reason: &Diagnostic) -> Diagnostic {
    Diagnostic { hint: reason.hint.clone(), ..at.error(format!("{what}, and {}", reason.message)) }
}

/// C converts between signed and unsigned, and a value that fits both types means the same.
fn is_same_scalar(a: CType, b: CType) -> bool {
    a.element.bytes() == b.element.bytes() && a.element.float_format() == b.element.float_format()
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
        ArgKind::Struct(_) | ArgKind::Custom { .. } => None,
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

/// A pointer to a struct or to rows takes any array, unless the struct is a pair of numbers of another kind.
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
        other.element != element && !is_text && declared.layout != Layout::Rows
    });
    if declared.pointers != 1 || is_other_number {
        return Some(format!("an array of {}", array.ty.name));
    }
    if declared.is_const && array.role != ArrayRole::Input {
        return Some("an array that the function writes".to_owned());
    }
    None
}
