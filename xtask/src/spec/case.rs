//! The description of one case of a kernel.

use std::sync::Arc;

use super::{
    Arg, ArgKind, Array, ArrayRole, CType, Data, Element, Limit, Point, Poison, Reference, ScalarRole, Storage,
    Tolerance,
};
use crate::base::Location;

/// The most bytes of data in one case, over all of its calls.
pub const MAX_CASE_BYTES: usize = 64 << 20;

/// How to call a kernel for one case, and what to check afterwards. No expression is left to evaluate.
#[derive(Debug, Clone)]
pub struct CaseSpec {
    /// The visible variables as a benchmark's row shows them, such as `m=1; n=2`.
    pub dimension: String,
    /// The number of operations, for the benchmark's row.
    pub ops: Option<u64>,
    /// The most that the case may cost.
    pub budget: Vec<Limit>,
    pub args: Vec<Arg>,
    /// The return value, if it is checked.
    pub returns: Option<Returns>,
    /// How many times the kernel is called. Each call finds the buffers as the call before left them.
    pub calls: u32,
    /// C that runs once, before the calls.
    pub setup: Option<String>,
    /// C that the custom arguments' code needs outside any function, such as helper functions.
    pub file_scope: Option<String>,
    /// Whether the compiler may inline the call, as it must for a macro.
    pub inline: bool,
    pub reference: Reference,
    /// The variables that the case's golden vector has set.
    pub vector_params: Point,
    /// Whether the function must refuse its arguments, and so has no result but its status.
    pub is_refusal: bool,
    pub table: MismatchTable,
    pub poison: Poison,
    /// The bits of a vector register, on a device that has a choice of those.
    pub vlen: Option<u32>,
    /// Whether the second of two calls repeats the first: each `per_call` array is filled with the same bytes again.
    pub is_repeated: bool,
    /// The case as its testset gives it, if this is a [`super::Variation`] of that case which has the allowance of a
    /// corner run.
    pub unvaried: Option<Arc<CaseSpec>>,
}

/// How many of the wrong elements a mismatch lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MismatchTable {
    None,
    FirstRows,
    AllRows,
}

/// A return value that is checked.
#[derive(Debug, Clone)]
pub struct Returns {
    pub at: Location,
    pub kind: ReturnKind,
    /// The bits of the value that the testset itself expects, so that no reference is asked for it.
    pub stated: Option<u64>,
    /// The names by which a message shows some values, such as those of a status.
    pub names: Vec<(i128, Arc<str>)>,
}

impl Returns {
    pub fn new(at: Location, kind: ReturnKind) -> Self {
        Self { at, kind, stated: None, names: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub enum ReturnKind {
    Value {
        ty: CType,
        tolerance: Tolerance,
    },
    /// A pointer, compared as an offset into the argument with this index.
    PointerInto(usize),
}

impl ReturnKind {
    /// The type that the value is compared in. A pointer is compared as a signed offset.
    pub fn compared_type(&self) -> CType {
        match self {
            Self::Value { ty, .. } => *ty,
            Self::PointerInto(_) => CType::INT64,
        }
    }
}

impl CaseSpec {
    /// A case of one call that has nothing to pass and nothing to compare.
    pub fn without_arguments() -> Self {
        Self {
            dimension: String::new(),
            ops: None,
            budget: Vec::new(),
            args: Vec::new(),
            returns: None,
            calls: 1,
            setup: None,
            file_scope: None,
            inline: false,
            reference: Reference::None,
            vector_params: Point::default(),
            is_refusal: false,
            table: MismatchTable::FirstRows,
            poison: Poison::default(),
            vlen: None,
            is_repeated: false,
            unvaried: None,
        }
    }

    /// Each array with its index among the arguments.
    pub fn arrays(&self) -> impl Iterator<Item = (usize, &Arg, &Array)> {
        self.args.iter().enumerate().filter_map(|(index, arg)| Some((index, arg, arg.array()?)))
    }

    /// The arrays that lie in the same buffer as this argument. An array is among them itself.
    pub fn arrays_in_buffer_of(&self, arg: usize) -> impl Iterator<Item = &Array> {
        let owner = self.args[arg].array().map_or(arg, |array| array.buffer_owner(arg));
        self.arrays().filter(move |(index, _, array)| array.buffer_owner(*index) == owner).map(|(_, _, array)| array)
    }

    /// The size of the steps by which a pointer into this argument moves.
    pub fn element_bytes(&self, arg: usize) -> usize {
        let element = self.args[arg].array().map_or(Element::U8, |array| array.ty.element);
        element.bytes()
    }

    /// How many cores the case asks for, if it has a `parallel` argument.
    pub fn cores(&self) -> Option<u64> {
        self.args.iter().filter_map(Arg::scalar).find_map(|scalar| match (scalar.role, &scalar.data) {
            (ScalarRole::Parallel, Data::Repeat(cores)) => Some(*cores),
            _ => None,
        })
    }

    /// Checks that a reference can compute from this argument without running the kernel. The argument must be an
    /// array that is read, and no call may leave a checked result in its buffer for the next call to find.
    pub fn check_is_known_input(&self, arg: usize) -> Result<(), String> {
        let name = &self.args[arg].name;
        let Some(input) = self.args[arg].array().filter(|array| array.is_read()) else {
            return Err(format!("`{name}` is not an input array"));
        };
        let is_overwritten = self.arrays_in_buffer_of(arg).any(|other| other.check.is_some());
        if is_overwritten && self.calls > 1 && !input.per_call {
            return Err(format!("each call overwrites `{name}`, so it needs `per_call = true`"));
        }
        Ok(())
    }

    /// Chooses the poison of the registers. A NaN also goes into the arrays that take poison.
    pub fn set_poison(&mut self, poison: Poison) {
        self.poison = poison;
        for arg in &mut self.args {
            if let ArgKind::Array(array) = &mut arg.kind
                && array.takes_poison()
                && poison == Poison::Nan
            {
                // Bits that are all set are a NaN of every format, also in a scratch array of bytes.
                array.data = Data::Repeat(u64::MAX >> (64 - array.ty.element.bits()));
            }
        }
    }

    /// Whether the kernel may have a state: in what the user's C sets up before the first call, or in a struct.
    pub fn has_setup(&self) -> bool {
        let runs_code = |arg: &Arg| match &arg.kind {
            ArgKind::Custom { .. } => true,
            ArgKind::Struct(whole) => whole.keeps_state(),
            ArgKind::Scalar(_) | ArgKind::Array(_) => false,
        };
        self.setup.is_some() || self.args.iter().any(runs_code)
    }

    /// The return value, if a reference must say what it should be.
    pub fn unstated_return(&self) -> Option<&Returns> {
        self.returns.as_ref().filter(|returns| returns.stated.is_none())
    }

    /// Takes the comparison off every result but a stated return value.
    pub fn compare_no_results(&mut self) {
        self.returns.take_if(|returns| returns.stated.is_none());
        for arg in &mut self.args {
            if let ArgKind::Array(array) = &mut arg.kind {
                array.check = None;
                array.len_from = None;
            }
        }
    }

    /// Makes this a case in which the function must return an error, and so has no other results. With `is_untouched`,
    /// its outputs count as inputs, but for the fields that the stub itself copies there.
    pub fn expect_refusal(&mut self, is_untouched: bool) {
        self.is_refusal = true;
        self.compare_no_results();
        let members = self.args.iter().filter_map(Arg::as_struct).flat_map(|whole| &whole.members);
        let copied: Vec<usize> = members.filter(|one| one.storage != Storage::Direct).map(|one| one.arg).collect();
        for (index, arg) in self.args.iter_mut().enumerate() {
            if let ArgKind::Array(array) = &mut arg.kind
                && is_untouched
                && array.role.is_result()
                && !copied.contains(&index)
            {
                array.role = ArrayRole::Input;
            }
        }
    }

    pub fn checks_something(&self) -> bool {
        self.returns.is_some() || self.arrays().any(|(_, _, array)| array.check.is_some())
    }
}
