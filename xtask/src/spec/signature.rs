//! The part of a case that is compiled. Cases with equal signatures share one stub.

use std::sync::Arc;

use super::{ArgKind, CType, CaseSpec, Pass, Reference, ReturnKind, ScalarRole};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: Arc<str>,
    pub slot: usize,
    pub ty: CType,
    pub is_array: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Returned {
    Value(CType),
    PointerInto(usize),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub symbol: String,
    pub variables: Vec<Variable>,
    /// Each custom argument's name and code.
    pub custom: Vec<(Arc<str>, String)>,
    /// C that stands before the stub.
    pub file_scope: Option<String>,
    pub setup: Option<String>,
    /// Each argument of the call: `""`, `"&"` or `"*"`, and a variable.
    pub passed: Vec<(&'static str, Arc<str>)>,
    pub returns: Option<Returned>,
    pub inline: bool,
}

impl Signature {
    pub fn of_kernel(spec: &CaseSpec, function: &str) -> Self {
        Self::new(spec, function, spec.setup.as_ref(), false)
    }

    /// `None` where the reference is not C.
    pub fn of_reference(spec: &CaseSpec) -> Option<Self> {
        let Reference::C { function, setup, .. } = &spec.reference else { return None };
        Some(Self::new(spec, function, setup.as_ref().or(spec.setup.as_ref()), true))
    }

    fn new(spec: &CaseSpec, symbol: &str, setup: Option<&String>, is_reference: bool) -> Self {
        let returns = spec.returns.as_ref().map(|returns| match returns.kind {
            ReturnKind::Value { ty, .. } => Returned::Value(ty),
            ReturnKind::PointerInto(slot) => Returned::PointerInto(slot),
        });
        let mut signature = Self {
            symbol: symbol.to_owned(),
            variables: Vec::new(),
            custom: Vec::new(),
            file_scope: spec.file_scope.clone(),
            setup: setup.cloned(),
            passed: Vec::new(),
            returns,
            inline: spec.inline && !is_reference,
        };
        for (slot, arg) in spec.args.iter().enumerate() {
            let name = arg.name.clone();
            match &arg.kind {
                ArgKind::Scalar(scalar) => {
                    signature.variables.push(Variable { name, slot, ty: scalar.ty, is_array: false })
                }
                ArgKind::Array(array) => {
                    signature.variables.push(Variable { name, slot, ty: array.ty, is_array: true })
                }
                ArgKind::Custom { code, .. } => signature.custom.push((name, code.clone())),
            }
            let operator = match arg.kind {
                ArgKind::Custom { pass: Pass::Pointer, .. } => "&",
                ArgKind::Custom { pass: Pass::Deref, .. } => "*",
                _ => "",
            };
            let is_cores = arg.scalar().is_some_and(|scalar| scalar.role == ScalarRole::Parallel);
            if arg.in_function && !(is_reference && is_cores) {
                signature.passed.push((operator, arg.name.clone()));
            }
        }
        signature
    }

    /// Whether any of the user's C runs before the call.
    pub fn has_setup(&self) -> bool {
        self.setup.is_some() || !self.custom.is_empty()
    }
}
