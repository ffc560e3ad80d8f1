//! Expected results from a function that a plugin has registered.
//!
//! [`Call`], [`Error`] and [`Number`] are public, since a plugin writes its references with them.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError, RwLock};

use super::{CheckedResult, Expectation, Expected, Prepared, Subject};
use crate::base::{Finding, FindingKind, Location};
use crate::spec::{CType, Element, Number as AnyNumber, ReturnKind};
use sealed::Widened;

/// Why a reference has no result. Any error or string converts to it.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

type Function = Arc<dyn Fn(&mut Call<'_>) -> Result<(), Error> + Send + Sync>;

/// The references of the process, by name.
static INSTALLED: RwLock<BTreeMap<String, Function>> = RwLock::new(BTreeMap::new());

/// The references that a plugin has registered, by name.
#[derive(Default)]
pub struct RustReferences(BTreeMap<String, Function>);

impl RustReferences {
    pub fn add(&mut self, name: &str, function: Function) {
        self.0.insert(name.to_owned(), function);
    }

    /// Makes these the references of the process.
    pub fn install(self) {
        *INSTALLED.write().unwrap_or_else(PoisonError::into_inner) = self.0;
    }

    /// The names of the installed references.
    pub fn names() -> Vec<String> {
        INSTALLED.read().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }
}

mod sealed {
    /// A value in the widest type of its kind.
    pub enum Widened {
        Integer(i128),
        Float(f64),
    }

    /// The conversions of a [`super::Number`]. A value that would change in a conversion gives `None`.
    pub trait Sealed: Sized {
        fn from_integer(integer: i128) -> Option<Self>;
        fn from_float(float: f64) -> Option<Self>;
        fn widened(self) -> Widened;
    }
}

/// A primitive integer or float. Values convert to and from an argument's C type, and one that does not fit is an
/// error. Only a float result is rounded.
pub trait Number: sealed::Sealed {}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Number for $type {}
        impl sealed::Sealed for $type {
            fn from_integer(integer: i128) -> Option<Self> {
                integer.try_into().ok()
            }
            fn from_float(_: f64) -> Option<Self> {
                None
            }
            fn widened(self) -> Widened {
                Widened::Integer(self as i128)
            }
        }
    )*};
}
integers!(i8, u8, i16, u16, i32, u32, i64, u64, i128, isize, usize);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Number for $type {}
        impl sealed::Sealed for $type {
            fn from_integer(integer: i128) -> Option<Self> {
                let float = integer as Self;
                (float as i128 == integer).then_some(float)
            }
            fn from_float(float: f64) -> Option<Self> {
                let narrow = float as Self;
                (f64::from(narrow) == float || float.is_nan()).then_some(narrow)
            }
            fn widened(self) -> Widened {
                Widened::Float(self.into())
            }
        }
    )*};
}
floats!(f32, f64);

/// One case, as its reference sees it. Arguments have the names that the testset gives them.
///
/// Where the testset has `calls`, a `per_call` array holds the elements of all calls, one call after the other, and
/// so must every result.
pub struct Call<'a> {
    case: &'a Prepared,
    version: &'a str,
    /// The results that the reference has given. A later entry replaces an earlier entry for the same subject.
    results: Vec<(Subject, Vec<u8>)>,
}

/// Converts a value of the argument `name` to the type that the reference asks for.
fn decode<T: Number>(name: &str, element: Element, bits: u64) -> Result<T, Error> {
    let value =
        if element.is_float() { T::from_float(element.to_f64(bits)) } else { T::from_integer(element.rank(bits)) };
    value.ok_or_else(|| format!("{} in `{name}` does not fit {}", element.show(bits), type_name::<T>()).into())
}

fn encode(ty: CType, value: Widened) -> Result<u64, String> {
    match value {
        Widened::Integer(integer) => ty.encode(AnyNumber::Integer(integer)),
        Widened::Float(float) => ty.encode(AnyNumber::Float(float)),
    }
}

impl Call<'_> {
    /// The function's suffix, such as `q16_parallel`. It is empty where the testset has no versions.
    pub fn version(&self) -> &str {
        self.version
    }

    /// What an array holds before the call.
    pub fn array<T: Number>(&self, name: &str) -> Result<Vec<T>, Error> {
        let (index, ty) = self.find_array(name)?;
        let bytes = self.case.input_of_all_calls(index);
        ty.element.load_all(&bytes).map(|bits| decode(name, ty.element, bits)).collect()
    }

    /// The value of a `scalar`, `fix_point` or `parallel` argument, or of a number in a struct, such as `m.rows`.
    pub fn scalar<T: Number>(&self, name: &str) -> Result<T, Error> {
        for (arg, &bits) in self.case.spec.args.iter().zip(&self.case.start.scalars) {
            if let Some(scalar) = arg.scalar()
                && *arg.name == *name
            {
                return decode(name, scalar.ty.element, bits);
            }
        }
        if let Ok((index, ty)) = self.find_array(name)
            && !Subject::Arg(index).is_array(&self.case.spec)
        {
            return decode(name, ty.element, ty.element.load(self.case.start.loaded(index, 0), 0));
        }
        Err(format!("there is no scalar named `{name}`").into())
    }

    /// Says what an array must hold afterwards. Every checked array needs this.
    pub fn set<T: Number>(&mut self, name: &str, values: impl IntoIterator<Item = T>) -> Result<(), Error> {
        let (index, ty) = self.find_array(name)?;
        let subject = Subject::Arg(index);
        let wanted = subject.len(&self.case.spec) * self.case.spec.calls as usize;
        let mut bits = Vec::new();
        // One value more than is wanted shows that there are too many, even if the iterator is endless.
        for value in values.into_iter().take(wanted + 1) {
            bits.push(encode(ty, value.widened()).map_err(|message| format!("`{name}`: {message}"))?);
        }
        let spec = &self.case.spec;
        if spec.calls == 1 && spec.args[index].array().is_some_and(|array| array.len_from.is_some()) {
            bits.resize(wanted.max(bits.len()), 0);
        }
        self.results.push((subject, ty.element.pack(&bits)));
        Ok(())
    }

    /// Says what the function must return. With `calls`, give each call's value in turn. A pointer is the index of
    /// the element that it points to. Where the testset checks no return value, this does nothing.
    pub fn returns<T: Number>(&mut self, value: T) -> Result<(), Error> {
        let spec = &self.case.spec;
        let Some(returns) = spec.unstated_return() else { return Ok(()) };
        let mut value = value.widened();
        let subject = match returns.kind {
            ReturnKind::Value { .. } => Subject::Return,
            ReturnKind::PointerInto(arg) => {
                if let Widened::Integer(index) = value {
                    value = Widened::Integer(index.saturating_mul(spec.element_bytes(arg) as i128));
                }
                Subject::Pointer(arg)
            }
        };
        let ty = returns.kind.compared_type();
        let mut bytes = self.result(subject).unwrap_or_default().to_vec();
        bytes.extend(ty.element.pack(&[encode(ty, value)?]));
        self.results.push((subject, bytes));
        Ok(())
    }

    /// Gives an array's index among the arguments, and its type.
    fn find_array(&self, name: &str) -> Result<(usize, CType), Error> {
        match self.case.spec.arrays().find(|(_, arg, _)| *arg.name == *name) {
            Some((index, _, array)) => Ok((index, array.ty)),
            None => Err(format!("there is no array named `{name}`").into()),
        }
    }

    fn result(&self, subject: Subject) -> Option<&[u8]> {
        self.results.iter().rfind(|(known, _)| *known == subject).map(|(_, bytes)| &bytes[..])
    }

    fn expectation(&self) -> Result<Expectation, Error> {
        let spec = &self.case.spec;
        let calls = spec.calls as usize;
        let mut expectation = Expectation::without_results(spec);
        for checked in CheckedResult::to_compute(spec) {
            let name = checked.subject.name(spec);
            let size = checked.size(spec);
            let bytes = self.result(checked.subject).ok_or_else(|| format!("it gives no result for `{name}`"))?;
            if bytes.len() != size * calls {
                let how = if bytes.len() < size * calls { "few" } else { "many" };
                let wanted = checked.subject.len(spec) * calls;
                return Err(format!("it gives too {how} values for `{name}`, which has {wanted}").into());
            }
            for (call, results) in expectation.calls.iter_mut().enumerate() {
                results.push(Expected::new(checked, bytes[call * size..][..size].to_vec()));
            }
        }
        Ok(expectation)
    }
}

/// Runs the reference `name`, which the testset names at `at`. An error or a panic in it becomes a finding.
pub(super) fn expect(name: &str, at: &Location, version: &str, case: &Prepared) -> Result<Expectation, Finding> {
    let outcome = match catch_unwind(AssertUnwindSafe(|| run(name, version, case))) {
        Ok(outcome) => outcome,
        Err(panic) => Err(format!("it panicked: {}", panic_message(&*panic)).into()),
    };
    outcome.map_err(|error| {
        Finding::new(FindingKind::Reference, format!("the reference {name} is at fault: {error}")).with_source(at)
    })
}

fn run(name: &str, version: &str, case: &Prepared) -> Result<Expectation, Error> {
    let function = INSTALLED.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
    let function = function.ok_or("it is not registered")?;
    let mut call = Call { case, version, results: Vec::new() };
    function(&mut call)?;
    call.expectation()
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    if let Some(message) = panic.downcast_ref::<String>() {
        message
    } else if let Some(message) = panic.downcast_ref::<&str>() {
        message
    } else {
        "with no message"
    }
}
