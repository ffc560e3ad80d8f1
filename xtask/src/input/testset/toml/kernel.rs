//! The testset of a kernel. This file reads the top-level keys, and puts the resolved parts together into a `CaseSpec`.

use std::path::PathBuf;
use std::sync::Arc;

use minijinja::Value;

use super::arg_list::{self, ArgList};
use super::args::WrittenArg;
use super::budget::WrittenBudget;
use super::case::Case;
use super::declared::Declared;
use super::golden::Golden;
use super::reference::WrittenReference;
use super::returns::WrittenReturns;
use super::types::Types;
use super::variables::{CaseValues, TestValues, Variables};
use super::versions::{self, GIVEN_NAMES};
use crate::base::{Diagnostic, Location, Node, Result, Table};
use crate::config::{CornerSettings, Sources};
use crate::input::testset::expression::{Expression, Template, flag_or, render_optional};
use crate::input::testset::names::Names;
use crate::input::testset::scope::{Scope, config_value};
use crate::input::testset::{
    Axis, Context, ExpectedError, Found, FuzzLimits, KernelTestset, SavedInputs, TestsetInfo, Variant,
};
use crate::spec::{CaseSpec, Count, Point, Reference, ReturnKind};

const MAX_CALLS: usize = 10_000;

const KEYS: &[&str] = &[
    "format",
    "kind",
    "function",
    "versions",
    "devices",
    "types",
    "ops",
    "use_l1",
    "trials",
    "requires",
    "reference",
    "sweep",
    "derive",
    "args",
    "returns",
    "setup",
    "calls",
    "inline",
    "expect_error",
    "where",
    "fuzz",
    "budget",
];

pub struct TomlTestset {
    info: Arc<TestsetInfo>,
    config: Value,
    types: Types,
    variables: Variables,
    args: Vec<WrittenArg>,
    returns: Option<WrittenReturns>,
    reference: WrittenReference,
    golden: Option<Golden>,
    ops: Option<Expression>,
    budget: WrittenBudget,
    use_l1: Option<Expression>,
    calls: Option<Expression>,
    setup: Option<Template>,
    inline: bool,
    corners: CornerSettings,
    /// What the headers say of each of the variants in `info`.
    declared: Vec<Declared>,
    expected_error: Option<ExpectedError>,
    fuzz_limits: FuzzLimits,
    saved_inputs: SavedInputs,
}

/// What all cases of one variant share.
struct Test<'a> {
    variant: &'a Variant,
    values: TestValues,
    declared: &'a Declared,
}

impl TomlTestset {
    pub fn read(found: &Found, table: &Table, context: &Context<'_>) -> Result<Self> {
        let id = &found.id;
        table.only(&[KEYS, Sources::KEYS, CornerSettings::KEYS].concat())?;
        let variants = versions::read_variants(table, context.project)?;
        let config = config_value(context.config);
        let types = Types::read(table, &variants)?;

        // Golden vectors and the testset's variables both add names, which all later expressions may use.
        let mut names = Names::new(context.config, GIVEN_NAMES);
        let sources = Arc::new(Sources::read(table)?);
        let declared = Declared::read_all(&variants, &sources, context, table.get("expect_error").is_some());
        names.constants = declared[0].all.constants.clone();
        let scope_of =
            |variant: &Variant| versions::given_scope(variant, &types, &config).with_constants(&names.constants);
        let scopes: Vec<Arc<Scope>> = variants.iter().map(scope_of).collect();
        let golden = Golden::read(id, table, &variants, &scopes, &mut names)?;
        let variables = Variables::read(table, &mut names)?;

        let mut args = table.or_default("args", |list| arg_list::read_all(list, &mut names))?;
        let mut returns = None;
        if let Some(node) = table.get("returns") {
            if returns_struct(&declared[0]) && node.map()?.get("type").is_none() {
                args.push(WrittenArg::read_returned(node, &names)?);
            } else {
                returns = Some(WrittenReturns::read(node, &args, &names)?);
            }
        }
        let function_at = table.require("function")?.at.clone();
        let expected_error = read_expected_error(table)?;
        let reference = match table.get("reference") {
            Some(node) => WrittenReference::read(node, &args, &names, context)?,
            None if expected_error.is_some() => WrittenReference::Constant(Reference::Stored(Vec::new())),
            None => return Err(missing_reference(&function_at)),
        };
        let info = Arc::new(TestsetInfo {
            id: id.to_owned(),
            at: function_at,
            sources,
            requires: versions::read_requires_of_kernel(table)?,
            variants,
        });
        let corners = CornerSettings::read(table)?;
        Ok(Self {
            returns,
            ops: Expression::optional(table, "ops", &names)?,
            budget: table.or_default("budget", |node| WrittenBudget::read(node, &names))?,
            use_l1: Expression::optional(table, "use_l1", &names)?,
            calls: Expression::optional(table, "calls", &names)?,
            setup: Template::optional(table, "setup", &names)?,
            inline: table.or_default("inline", Node::boolean)?,
            fuzz_limits: table.or_default("fuzz", |node| FuzzLimits::read(node, &variables.sweep_names()))?,
            saved_inputs: SavedInputs::load(found, &info.variants, Some(&corners), context)?,
            corners,
            declared,
            info,
            config,
            types,
            variables,
            args,
            reference,
            golden,
            expected_error,
        })
    }

    fn declared_for(&self, variant: &Variant) -> &Declared {
        let is_it = |known: &Variant| known.function == variant.function && known.device == variant.device;
        &self.declared[self.info.variants.iter().position(is_it).unwrap_or(0)]
    }

    fn given_scope(&self, variant: &Variant) -> Arc<Scope> {
        let constants = &self.declared_for(variant).all.constants;
        versions::given_scope(variant, &self.types, &self.config).with_constants(constants)
    }

    fn test<'a>(&'a self, variant: &'a Variant) -> Result<Test<'a>> {
        Ok(Test {
            variant,
            values: self.variables.of_test(&self.given_scope(variant))?,
            declared: self.declared_for(variant),
        })
    }

    fn resolve_point(&self, test: &Test<'_>, point: &Point) -> Result<CaseSpec> {
        match &self.golden {
            Some(golden) => self.resolve_vector(golden, test, point),
            None => self.resolve_case(test, self.variables.of_case(&test.values, point)?),
        }
    }

    /// The test's values and the point, each with the variables that the point's golden vector adds.
    fn variables_at(&self, test: &Test<'_>, point: &Point) -> Result<(TestValues, Point)> {
        let Some(golden) = &self.golden else { return Ok((test.values.with(Vec::new()), point.clone())) };
        let vector = golden.vector(test.variant, point)?;
        Ok((test.values.with(golden.shapes(vector)), Point([&vector.params().0[..], &point.0].concat())))
    }

    /// A golden vector brings variables of its own, and then replaces the case's inputs and its reference.
    fn resolve_vector(&self, golden: &Golden, test: &Test<'_>, point: &Point) -> Result<CaseSpec> {
        let vector = golden.vector(test.variant, point)?;
        let vector_params = vector.params();
        let (test_values, whole_point) = self.variables_at(test, point)?;
        let mut spec = self.resolve_case(test, self.variables.of_case(&test_values, &whole_point)?)?;
        spec.vector_params = vector_params;
        vector.fill(&mut spec).map_err(|message| golden.at.error(message))?;
        if spec.dimension.is_empty() {
            spec.dimension = point.to_string().replace(',', "; ");
        }
        Ok(spec)
    }

    fn resolve_case(&self, test: &Test<'_>, values: CaseValues) -> Result<CaseSpec> {
        let scope = &values.scope;
        let calls = match &self.calls {
            Some(calls) => calls.count(scope, 1, MAX_CALLS)?,
            None => 1,
        };
        let use_l1 = flag_or(&self.use_l1, false, scope)?;
        let case = Case { variant: test.variant, scope, calls, use_l1, declared: test.declared };
        let args = ArgList::resolve(&self.args, &case, &self.info.at)?;
        let mut spec = CaseSpec {
            ops: self.resolve_ops(scope)?,
            budget: self.budget.resolve(scope)?,
            returns: match &self.returns {
                Some(returns) => returns.resolve(&case, &args)?,
                None => None,
            },
            args,
            calls: calls as u32,
            setup: render_optional(&self.setup, scope)?,
            inline: self.inline,
            dimension: values.dimension,
            ..CaseSpec::without_arguments()
        };
        test.declared.check_types(&spec)?;
        check_counts(&spec)?;
        if let Some(error) = self.returns.as_ref().map(|returns| returns.expected_error(&case)).transpose()?.flatten() {
            spec.expect_refusal(error.is_untouched);
            spec.reference = self.reference.for_refusal();
            return Ok(spec);
        }
        spec.reference = self.reference.resolve(&case, &mut spec)?;
        self.reference.check(&spec)?;
        Ok(spec)
    }

    fn resolve_ops(&self, scope: &Arc<Scope>) -> Result<Option<u64>> {
        let Some(ops) = &self.ops else { return Ok(None) };
        let count = ops.number(scope)?.to_f64();
        if count < 0.0 || !count.is_finite() {
            return Err(ops.at.error(format!("{count} is not a number of operations")));
        }
        Ok(Some(count.round() as u64))
    }
}

fn returns_struct(declared: &Declared) -> bool {
    declared.returned().is_some_and(|ty| ty.pointers == 0 && !ty.fields.is_empty())
}

/// Checks that each `len_from` names one integer that is compared.
fn check_counts(spec: &CaseSpec) -> Result<()> {
    for (_, arg, array) in spec.arrays() {
        let counter = match array.len_from {
            None => continue,
            Some(Count::Returned) => match spec.returns.as_ref().map(|returns| &returns.kind) {
                Some(ReturnKind::Value { ty, .. }) => Some(*ty),
                _ => None,
            },
            Some(Count::Output(index)) => {
                spec.args[index].array().filter(|count| count.len == 1 && count.check.is_some()).map(|count| count.ty)
            }
        };
        if counter.is_none_or(|ty| ty.element.is_float()) {
            let error = arg.at.error(format!("the `len_from` of `{}` names no integer that is compared", arg.name));
            return Err(error.hint("name an output of one element, or \"return\" beside a table `[returns]`"));
        }
    }
    Ok(())
}

fn read_expected_error(table: &Table) -> Result<Option<ExpectedError>> {
    let Some(node) = table.get("expect_error") else { return Ok(None) };
    let pattern = node.regex()?;
    // A test's calls are compiled together, so with a sweep the error of one call would stand for all of them.
    let excluded_keys = ["reference", "sweep", "trials"];
    if let Some(entry) = table.entries.iter().find(|entry| excluded_keys.contains(&entry.key.as_str())) {
        return Err(entry.key_at.error(format!("`{}` has no meaning beside `expect_error`", entry.key)));
    }
    Ok(Some(ExpectedError { pattern, at: node.at.clone() }))
}

fn missing_reference(at: &Location) -> Diagnostic {
    let error = at.error("this testset checks nothing: it has no `reference`");
    error.hint("add reference = { c = \"NAME\", sources = [\"reference.c\"] }")
}

impl KernelTestset for TomlTestset {
    fn info(&self) -> &Arc<TestsetInfo> {
        &self.info
    }

    fn expected_error(&self) -> Option<&ExpectedError> {
        self.expected_error.as_ref()
    }

    fn has_budget(&self) -> bool {
        !self.budget.is_empty()
    }

    fn vector_files(&self) -> &[PathBuf] {
        self.golden.as_ref().map_or(&[], |golden| &golden.files)
    }

    fn corner_settings(&self) -> Option<&CornerSettings> {
        Some(&self.corners)
    }

    fn axes(&self, variant: &Variant) -> Result<Vec<Axis>> {
        let axes = self.variables.axes(&self.given_scope(variant))?;
        match &self.golden {
            Some(golden) => golden.replace_axes(variant, axes),
            None => Ok(axes),
        }
    }

    fn condition_at(&self) -> Option<&Location> {
        self.variables.condition.as_ref().map(|condition| &condition.at)
    }

    fn rules_out(&self, variant: &Variant, point: &Point) -> bool {
        let admits = || {
            let (values, point) = self.variables_at(&self.test(variant)?, point)?;
            self.variables.admits(&values, &point)
        };
        self.variables.condition.is_some() && admits().is_ok_and(|is_admitted| !is_admitted)
    }

    fn fuzz_limits(&self) -> &FuzzLimits {
        &self.fuzz_limits
    }

    fn saved_inputs(&self) -> &SavedInputs {
        &self.saved_inputs
    }

    fn resolve_unvaried(&self, variant: &Variant, points: &[&Point]) -> Vec<Result<CaseSpec>> {
        match self.test(variant) {
            Ok(test) => points.iter().map(|point| self.resolve_point(&test, point)).collect(),
            Err(error) => vec![Err(error); points.len()],
        }
    }
}
