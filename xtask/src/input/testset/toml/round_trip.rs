//! The keys of `reference = { inverse = … }`, which name a function that must bring the kernel's inputs back.

use super::arg_list::with_fields;
use super::arg_name::ArgName;
use super::args::WrittenArg;
use super::case::Case;
use super::versions::{identifier, with_suffix};
use crate::base::{Location, Node, NodeValue, Result, Table, text};
use crate::input::testset::expression::Expression;
use crate::input::testset::names::Names;
use crate::spec::{Arg, ArgKind, CType, CaseSpec, Data, Number, RoundTrip, Scalar, ScalarRole};

pub struct WrittenRoundTrip {
    inverse: String,
    at: Location,
    /// Without a list, the inverse gets what the kernel gets.
    args: Option<Vec<Operand>>,
    /// Each array that is compared, with the input that it must equal.
    restores: Vec<[ArgName; 2]>,
    scale: Option<Expression>,
}

/// One argument of the inverse.
enum Operand {
    Arg(ArgName),
    Number(Expression),
}

impl WrittenRoundTrip {
    pub const KEYS: &[&str] = &["inverse", "args", "restores", "scale"];

    pub fn read(table: &Table, args: &[WrittenArg], names: &Names) -> Result<Self> {
        let known = with_fields(args);
        let read_operand = |node: &Node| match node.text() {
            Ok(name) if known.iter().any(|arg| *arg.name == *name) => ArgName::read(node).map(Operand::Arg),
            _ => Expression::read(node, names).map(Operand::Number),
        };
        let restored = table.require("restores")?;
        let mut restores = Vec::new();
        match &restored.value {
            NodeValue::Table(pairs) if !pairs.entries.is_empty() => {
                for entry in &pairs.entries {
                    restores.push([ArgName::new(&entry.key, &entry.key_at), ArgName::read(&entry.node)?]);
                }
            }
            NodeValue::Text(_) => restores.push([ArgName::read(restored)?, ArgName::read(restored)?]),
            _ => return Err(restored.expected("the name of an `inplace` array, or { RESULT = \"INPUT\" }")),
        }
        let inverse = table.require("inverse")?;
        Ok(Self {
            inverse: identifier(inverse)?,
            at: inverse.at.clone(),
            args: table.optional("args", |list| list.each(read_operand))?,
            restores,
            scale: Expression::optional(table, "scale", names)?,
        })
    }

    /// Leaves only the restored arrays of `spec` compared, and adds the numbers that the inverse takes.
    pub fn resolve(&self, case: &Case<'_>, spec: &mut CaseSpec) -> Result<RoundTrip> {
        let pairs = self.restores.iter().map(|pair| resolve_pair(pair, spec)).collect::<Result<Vec<_>>>()?;
        let restored: Vec<(usize, Arg)> =
            pairs.iter().map(|&[result, _]| (result, spec.args[result].clone())).collect();
        spec.compare_no_results();
        for (index, arg) in restored {
            spec.args[index] = arg;
        }

        let prototype = case.declared.function(&with_suffix(&self.inverse, case.variant.base()), &self.at)?;
        let args: Vec<usize> = match &self.args {
            Some(operands) => operands.iter().map(|operand| operand.resolve(case, spec)).collect::<Result<_>>()?,
            None => (0..spec.args.len()).filter(|&index| spec.args[index].in_function).collect(),
        };
        if args.len() != prototype.parameters.len() {
            let given = text::count(args.len(), "argument");
            return Err(self.at.error(format!("the inverse gets {given}, and the header declares {prototype}")));
        }
        for (&index, parameter) in args.iter().zip(&prototype.parameters) {
            let Arg { name, kind, .. } = &spec.args[index];
            let fits = match (kind, parameter.ty.pointers, parameter.ty.element()) {
                (ArgKind::Scalar(_), pointers, _) => pointers == 0,
                (ArgKind::Array(_), 0, _) => false,
                (ArgKind::Array(array), _, Some(element)) => {
                    let [own, declared] = [array.ty.element, element.element];
                    own.bytes() == declared.bytes() && own.is_float() == declared.is_float()
                }
                _ => true,
            };
            if !fits {
                return Err(self.at.error(format!("the inverse gets `{name}` where the header has `{parameter}`")));
            }
        }
        let scale = self.scale.as_ref().map(|scale| scale.number(case.scope)).transpose()?;
        Ok(RoundTrip { inverse: prototype.name.clone(), args, pairs, scale: scale.map_or(1.0, Number::to_f64) })
    }
}

fn resolve_pair([result_name, input_name]: &[ArgName; 2], spec: &CaseSpec) -> Result<[usize; 2]> {
    let result = result_name.index_in(&spec.args)?;
    let input = input_name.index_in(&spec.args)?;
    spec.check_is_known_input(input).map_err(|message| input_name.at.error(message))?;
    let [result_arg, input_arg] = [&spec.args[result], &spec.args[input]];
    let shape = |arg: &Arg| arg.array().map(|array| (array.ty.element, array.packed_len()));
    if result_arg.array().is_none_or(|array| array.check.is_none()) {
        return Err(result_name.at.error(format!("`{}` is not an array that is compared", result_arg.name)));
    }
    if shape(result_arg) != shape(input_arg) {
        let message = format!("`{}` must have the type and the length of `{}`", result_arg.name, input_arg.name);
        return Err(result_name.at.error(message));
    }
    Ok([result, input])
}

impl Operand {
    /// Gives the index of the operand among the arguments. A number becomes a scalar that the kernel does not get.
    fn resolve(&self, case: &Case<'_>, spec: &mut CaseSpec) -> Result<usize> {
        let written = match self {
            Self::Arg(name) => return name.index_in(&spec.args),
            Self::Number(written) => written,
        };
        let number = written.number(case.scope)?;
        let ty = if let Number::Integer(_) = number { CType::INT64 } else { CType::DOUBLE };
        let data = Data::Repeat(ty.encode(number).map_err(|message| written.at.error(message))?);
        let index = spec.args.len();
        let kind = ArgKind::Scalar(Scalar { ty, data, role: ScalarRole::Plain });
        let arg = Arg::new(format!("inverse.{index}").into(), written.at.clone(), kind);
        spec.args.push(Arg { in_function: false, ..arg });
        Ok(index)
    }
}
