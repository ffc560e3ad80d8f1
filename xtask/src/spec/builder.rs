//! A short way for unit tests to describe a case.

use std::path::PathBuf;
use std::sync::Arc;

use super::{
    Arg, ArgKind, Array, ArrayRole, CType, CaseSpec, Data, Reference, ReturnKind, Returns, Scalar, ScalarRole,
    Tolerance,
};
use crate::base::{Location, SourceFile};

/// Finds a C type that the test knows to exist.
pub fn c_type(name: &str) -> CType {
    CType::named(name).expect("the test names a known type")
}

/// An array as a testset gives it by default: random if it is read, and compared exactly if it is a result.
pub fn array(role: ArrayRole, type_name: &str, len: usize) -> Array {
    let ty = c_type(type_name);
    let data = if role.is_read() { Data::any(ty) } else { Data::Pattern };
    Array { check: role.is_result().then(Tolerance::default), ..Array::plain(role, ty, len, data) }
}

fn location() -> Location {
    let file = SourceFile { name: "testset.toml".to_owned(), folder: PathBuf::new(), text: String::new() };
    Arc::new(file).at(0..0)
}

impl CaseSpec {
    /// A case of one call, with no arguments.
    pub fn empty() -> Self {
        Self { reference: Reference::Stored(Vec::new()), ..Self::without_arguments() }
    }

    pub fn with_array(self, name: &str, array: Array) -> Self {
        self.with_arg(name, ArgKind::Array(array))
    }

    pub fn with_scalar(self, name: &str, ty: CType, data: Data) -> Self {
        self.with_arg(name, ArgKind::Scalar(Scalar { ty, data, role: ScalarRole::Plain }))
    }

    pub fn with_return(self, kind: ReturnKind) -> Self {
        Self { returns: Some(Returns::new(location(), kind)), ..self }
    }

    pub fn with_calls(self, calls: u32) -> Self {
        Self { calls, ..self }
    }

    fn with_arg(mut self, name: &str, kind: ArgKind) -> Self {
        self.args.push(Arg::new(name.into(), location(), kind));
        self
    }
}
