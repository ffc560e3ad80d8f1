//! The part of a case that is compiled. Cases with equal signatures share one stub.

use std::sync::Arc;

use super::{Arg, ArgKind, CType, CaseSpec, Pass, Passing, Reference, ReturnKind, ScalarRole, Struct};

/// A scalar or an array that the stub gets from the harness.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: Arc<str>,
    /// The argument's index in the case.
    pub slot: usize,
    pub ty: CType,
    pub is_array: bool,
}

/// A return value that the stub hands to the harness.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Returned {
    Value(CType),
    /// A pointer into the variable with this slot.
    PointerInto(usize),
}

/// All that the C of a stub depends on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The function that the stub calls.
    pub symbol: String,
    pub variables: Vec<Variable>,
    /// Each struct's index in the case, its variable and its parts. A struct follows those that it points to.
    pub structs: Vec<(usize, Arc<str>, Arc<Struct>)>,
    /// Each custom argument's name and code.
    pub custom: Vec<(Arc<str>, String)>,
    /// C that stands before the stub.
    pub file_scope: Option<String>,
    pub setup: Option<String>,
    /// Each argument of the call: `""`, `"&"` or `"*"`, and a variable.
    pub passed: Vec<(&'static str, Arc<str>)>,
    pub returns: Option<Returned>,
    /// The second function of a round trip, with the indices of its arguments.
    pub inverse: Option<(String, Vec<usize>)>,
    pub inline: bool,
}

/// The function that a stub calls.
#[derive(Clone, Copy, PartialEq)]
enum Callee {
    Kernel,
    /// A C reference is never inlined, and takes no number of cores.
    Reference,
}

impl Signature {
    /// Whether a variable or the return value is a 16-bit float, or an array of those.
    pub fn has_half_floats(&self) -> bool {
        let returns_one = matches!(self.returns, Some(Returned::Value(ty)) if ty.element.is_half_float());
        returns_one || self.variables.iter().any(|variable| variable.ty.element.is_half_float())
    }

    pub fn of_kernel(spec: &CaseSpec, function: &str) -> Self {
        Self::new(spec, function, spec.setup.as_ref(), Callee::Kernel)
    }

    /// The signature of the case's reference, if that reference is a C function.
    pub fn of_reference(spec: &CaseSpec) -> Option<Self> {
        let Reference::C { function, setup, .. } = &spec.reference else { return None };
        let setup = setup.as_ref().or(spec.setup.as_ref());
        Some(Self::new(spec, function, setup, Callee::Reference))
    }

    fn new(spec: &CaseSpec, symbol: &str, setup: Option<&String>, callee: Callee) -> Self {
        let returns = spec.returns.as_ref().map(|returns| match returns.kind {
            ReturnKind::Value { ty, .. } => Returned::Value(ty),
            ReturnKind::PointerInto(slot) => Returned::PointerInto(slot),
        });
        let mut signature = Self {
            symbol: symbol.to_owned(),
            variables: Vec::new(),
            structs: Vec::new(),
            custom: Vec::new(),
            file_scope: spec.file_scope.clone(),
            setup: setup.cloned(),
            passed: Vec::new(),
            returns,
            inverse: match &spec.reference {
                Reference::RoundTrip(trip) => Some((trip.inverse.clone(), trip.args.clone())),
                _ => None,
            },
            inline: spec.inline && callee == Callee::Kernel,
        };
        for (slot, arg) in spec.args.iter().enumerate() {
            signature.declare(slot, arg);
            let is_left_out = callee == Callee::Reference && arg.is_scalar_with_role(ScalarRole::Parallel);
            if arg.in_function && !is_left_out {
                signature.passed.push((operator_of(arg), arg.name.clone()));
            }
        }
        signature
    }

    fn declare(&mut self, slot: usize, arg: &Arg) {
        let name = variable_name(slot, &arg.name);
        match &arg.kind {
            ArgKind::Scalar(scalar) => self.variables.push(Variable { name, slot, ty: scalar.ty, is_array: false }),
            ArgKind::Array(array) => self.variables.push(Variable { name, slot, ty: array.ty, is_array: true }),
            ArgKind::Struct(whole) => self.structs.push((slot, name, whole.clone())),
            ArgKind::Custom { code, .. } => self.custom.push((name, code.clone())),
        }
    }

    /// Whether any of the user's C runs before the call.
    pub fn has_setup(&self) -> bool {
        self.setup.is_some() || !self.custom.is_empty() || self.initialisers().next().is_some()
    }

    /// The names of the functions that fill the structs.
    pub fn initialisers(&self) -> impl Iterator<Item = &str> {
        self.structs.iter().filter_map(|(_, _, whole)| Some(whole.initialiser.as_ref()?.function.as_str()))
    }

    /// The type of the struct that the function returns, if it returns one that is compared.
    pub fn returned_struct(&self) -> Option<&str> {
        let (_, _, whole) = self.structs.iter().find(|(_, _, whole)| whole.passing == Passing::Returned)?;
        Some(&whole.type_name)
    }

    /// The C that hands the argument with this index to a function or to a field.
    pub fn operand(&self, slot: usize) -> String {
        if let Some((_, name, whole)) = self.structs.iter().find(|(own, _, _)| *own == slot) {
            return format!("{}{name}", whole.operator());
        }
        let variable = self.variables.iter().find(|variable| variable.slot == slot);
        variable.map(|variable| variable.name.to_string()).unwrap_or_default()
    }
}

/// The stub's name for an argument. A name such as `m.rows` or `return` is no identifier of C.
pub fn variable_name(slot: usize, name: &Arc<str>) -> Arc<str> {
    if &**name == "return" {
        "xc_result".into()
    } else if name.contains('.') {
        format!("xc_{}_{slot}", name.replace('.', "_")).into()
    } else {
        name.clone()
    }
}

/// The C operator that stands before the argument's variable in the call.
fn operator_of(arg: &Arg) -> &'static str {
    match &arg.kind {
        ArgKind::Struct(whole) => whole.operator(),
        ArgKind::Custom { pass: Pass::Pointer, .. } => "&",
        ArgKind::Custom { pass: Pass::Deref, .. } => "*",
        ArgKind::Custom { pass: Pass::Value, .. } | ArgKind::Scalar(_) | ArgKind::Array(_) => "",
    }
}
