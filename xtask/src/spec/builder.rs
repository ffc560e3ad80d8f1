//! A short way for unit tests to describe a case.

use std::path::PathBuf;
use std::sync::Arc;

use super::{
    Arg, ArgKind, Array, ArrayRole, CType, CaseSpec, Data, MismatchTable, Point, Poison, Reference, ReturnKind,
    Returns, Scalar, ScalarRole, Tolerance,
};
use crate::base::{Location, SourceFile};

/// Finds a C type that the test knows to exist.
pub fn c_type(name: &str) -> CType {
    CType::named(name).expect("the test names a known type")
}

/// An array as a testset gives it by default: random if it is read, and compared exactly if it is a result.
pub fn array(role: ArrayRole, type_name: &str, len: usize) -> Array {
    let ty = c_type(type_name);
    Array {
        ty,
        len,
        role,
        data: if role.is_read() { Data::any(ty) } else { Data::Pattern },
        offset: 0,
        align: 1,
        use_l1: false,
        alias: None,
        per_call: false,
        check: role.is_result().then(Tolerance::default),
    }
}

fn location() -> Location {
    let file = SourceFile { name: "testset.toml".to_owned(), folder: PathBuf::new(), text: String::new() };
    Arc::new(file).at(0..0)
}

impl CaseSpec {
    /// A case of one call, with no arguments.
    pub fn empty() -> Self {
        Self {
            dimension: String::new(),
            ops: None,
            args: Vec::new(),
            returns: None,
            calls: 1,
            setup: None,
            file_scope: None,
            inline: false,
            reference: Reference::Stored(Vec::new()),
            vector_params: Point::default(),
            table: MismatchTable::FirstRows,
            poison: Poison::default(),
            is_repeated: false,
            unvaried: None,
        }
    }

    pub fn with_array(self, name: &str, array: Array) -> Self {
        self.with_arg(name, ArgKind::Array(array))
    }

    pub fn with_scalar(self, name: &str, ty: CType, data: Data) -> Self {
        self.with_arg(name, ArgKind::Scalar(Scalar { ty, data, role: ScalarRole::Plain }))
    }

    pub fn with_return(self, kind: ReturnKind) -> Self {
        Self { returns: Some(Returns { at: location(), kind }), ..self }
    }

    pub fn with_calls(self, calls: u32) -> Self {
        Self { calls, ..self }
    }

    fn with_arg(mut self, name: &str, kind: ArgKind) -> Self {
        self.args.push(Arg { name: name.into(), at: location(), in_function: true, has_range: false, kind });
        self
    }
}
