//! Expected results from a function that a plugin has registered.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError, RwLock};

use super::{Expectation, Expected, Prepared, Subject};
use crate::base::{Finding, FindingKind, Location};
use crate::spec::{CType, Element, Number as Value, ReturnKind};

/// Why a reference has no result. Any error or string converts to it.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

type Function = Arc<dyn Fn(&mut Call<'_>) -> Result<(), Error> + Send + Sync>;

static INSTALLED: RwLock<BTreeMap<String, Function>> = RwLock::new(BTreeMap::new());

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

    pub fn names() -> Vec<String> {
        INSTALLED.read().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }
}

mod sealed {
    pub trait Sealed: Sized {
        fn from_integer(integer: i128) -> Option<Self>;
        fn from_float(float: f64) -> Option<Self>;
        fn to_either(self) -> Result<i128, f64>;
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
            fn to_either(self) -> Result<i128, f64> {
                Ok(self as i128)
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
                Some(integer as Self).filter(|float| *float as i128 == integer)
            }
            fn from_float(float: f64) -> Option<Self> {
                Some(float as Self).filter(|narrow| f64::from(*narrow) == float || float.is_nan())
            }
            fn to_either(self) -> Result<i128, f64> {
                Err(self.into())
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
    results: Vec<(Subject, Vec<u8>)>,
}

fn read<T: Number>(name: &str, element: Element, bits: u64) -> Result<T, Error> {
    let value =
        if element.is_float() { T::from_float(element.to_f64(bits)) } else { T::from_integer(element.rank(bits)) };
    value
        .ok_or_else(|| format!("{} in `{name}` does not fit {}", element.show(bits), std::any::type_name::<T>()).into())
}

impl Call<'_> {
    /// The function's suffix, such as `q16_parallel`. It is empty where the testset has no versions.
    pub fn version(&self) -> &str {
        self.version
    }

    /// What an array holds before the call.
    pub fn array<T: Number>(&self, name: &str) -> Result<Vec<T>, Error> {
        let (index, ty) = self.find_array(name)?;
        let (element, bytes) = (ty.element, self.case.loaded(index));
        (0..bytes.len() / element.bytes()).map(|at| read(name, element, element.load(&bytes, at))).collect()
    }

    /// The value of a `scalar`, `fix_point` or `parallel` argument.
    pub fn scalar<T: Number>(&self, name: &str) -> Result<T, Error> {
        let mut args = self.case.spec.args.iter().zip(&self.case.start.scalars);
        let found = args.find_map(|(arg, bits)| Some((arg.scalar().filter(|_| *arg.name == *name)?, *bits)));
        let (scalar, bits) = found.ok_or_else(|| format!("there is no scalar named `{name}`"))?;
        read(name, scalar.ty.element, bits)
    }

    /// Says what an array must hold afterwards. Every checked array needs this.
    pub fn set<T: Number>(&mut self, name: &str, values: impl IntoIterator<Item = T>) -> Result<(), Error> {
        let (index, ty) = self.find_array(name)?;
        self.keep(Subject::Arg(index), ty, values)
    }

    /// Says what the function must return. With `calls`, give each call's value in turn. A pointer is the index of
    /// the element that it points to. Where the testset checks no return value, this does nothing.
    pub fn returns<T: Number>(&mut self, value: T) -> Result<(), Error> {
        let (subject, ty, value) = match self.case.spec.returns.as_ref().map(|returns| &returns.kind) {
            None => return Ok(()),
            Some(ReturnKind::Value { ty, .. }) => (Subject::Return, *ty, value.to_either()),
            Some(&ReturnKind::PointerInto(arg)) => {
                let size = self.case.spec.args[arg].array().map_or(1, |array| array.ty.element.bytes());
                let offset = value.to_either().map(|index| index.saturating_mul(size as i128));
                (Subject::Pointer(arg), CType::named("int64_t")?, offset)
            }
        };
        let mut bytes = self.result(subject).unwrap_or_default().to_vec();
        bytes.extend(ty.element.pack(&[ty.encode(value.map_or_else(Value::Float, Value::Integer))?]));
        self.results.push((subject, bytes));
        Ok(())
    }

    fn find_array(&self, name: &str) -> Result<(usize, CType), Error> {
        let found = self.case.spec.arrays().find(|(_, arg, _)| *arg.name == *name);
        Ok(found
            .map(|(index, _, array)| (index, array.ty))
            .ok_or_else(|| format!("there is no array named `{name}`"))?)
    }

    fn keep<T: Number>(
        &mut self,
        subject: Subject,
        ty: CType,
        values: impl IntoIterator<Item = T>,
    ) -> Result<(), Error> {
        let (spec, name) = (&self.case.spec, subject.name(&self.case.spec));
        let wanted = subject.len(spec) * spec.calls as usize;
        let encode = |value: T| ty.encode(value.to_either().map_or_else(Value::Float, Value::Integer));
        // One more than is wanted tells that there are too many, also of an endless iterator.
        let bits: Result<Vec<u64>, String> = values.into_iter().take(wanted + 1).map(encode).collect();
        self.results.push((subject, ty.element.pack(&bits.map_err(|message| format!("`{name}`: {message}"))?)));
        Ok(())
    }

    fn result(&self, subject: Subject) -> Option<&[u8]> {
        self.results.iter().rfind(|(known, _)| *known == subject).map(|(_, bytes)| &bytes[..])
    }

    fn expectation(&self) -> Result<Expectation, Error> {
        let spec = &self.case.spec;
        let mut calls = vec![Vec::new(); spec.calls as usize];
        for checked @ (subject, element, _) in Subject::all(spec) {
            let (name, size) = (subject.name(spec), subject.len(spec) * element.bytes());
            let bytes = self.result(subject).ok_or_else(|| format!("it gives no result for `{name}`"))?;
            if bytes.len() != size * calls.len() {
                let how = if bytes.len() < size * calls.len() { "few" } else { "many" };
                let wanted = subject.len(spec) * calls.len();
                return Err(format!("it gives too {how} values for `{name}`, which has {wanted}").into());
            }
            for (call, results) in calls.iter_mut().enumerate() {
                results.push(Expected::new(checked, bytes[call * size..][..size].to_vec()));
            }
        }
        Ok(Expectation { calls })
    }
}

pub(super) fn expect(name: &str, at: &Location, version: &str, case: &Prepared) -> Result<Expectation, Finding> {
    let function = INSTALLED.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
    let compute = || {
        let mut call = Call { case, version, results: Vec::new() };
        function.ok_or("it is not registered")?(&mut call)?;
        call.expectation()
    };
    let outcome = catch_unwind(AssertUnwindSafe(compute)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("it panicked: {}", text.unwrap_or("with no message")).into())
    });
    outcome.map_err(|error| {
        Finding::new(FindingKind::Reference, format!("the reference {name} is at fault: {error}")).with_source(at)
    })
}
