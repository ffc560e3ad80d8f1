//! A testset that calls a C function.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Serde;

use super::args::{Case, WrittenArg};
use super::declared::Declared;
use super::golden::Golden;
use super::reference::WrittenReference;
use super::returns::WrittenReturns;
use super::variables::{Fixed, Variables};
use super::versions::{self, Types};
use crate::base::{Node, Result, Table};
use crate::config::Sources;
use crate::input::testset::expression::{Expression, Names, Template};
use crate::input::testset::{Axis, Context, ExpectedError, KernelTestset, TestsetInfo, Values, Variant};
use crate::spec::{CaseSpec, MismatchTable, Point, Reference};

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
    use_l1: Option<Expression>,
    calls: Option<Expression>,
    setup: Option<Template>,
    inline: bool,
    /// By variant.
    declared: Vec<Declared>,
    expected_error: Option<ExpectedError>,
}

impl TomlTestset {
    pub fn read(id: &str, table: &Table, context: &Context<'_>) -> Result<Self> {
        table.only(&[KEYS, Sources::KEYS].concat())?;
        let variants = versions::read_variants(table, context.project)?;
        let config = Value::from(Serde(context.config.nested()));
        let mut names = Names::new(context.config).and(versions::NAMES);
        let types = Types::read(table, &variants)?;
        let golden = table.get("reference").and_then(|node| node.map().ok()?.get("vectors")).map(|node| {
            let scopes: Vec<_> = variants.iter().map(|variant| (variant, types.scope(variant, &config))).collect();
            let declared = table.entries_of("sweep")?.iter().chain(table.entries_of("derive")?);
            Golden::read(node, id, &scopes, &mut names, &declared.map(|entry| entry.key.as_str()).collect::<Vec<_>>())
        });
        let golden = golden.transpose()?;
        let variables = Variables::read(table, &mut names)?;
        let args = table.or_default("args", |list| WrittenArg::read_all(list, &names))?;
        let expression = |key: &str| table.optional(key, |node| Expression::read(node, &names));
        let at = table.require("function")?.at.clone();
        let expected_error =
            table.optional("expect_error", |node| Ok(ExpectedError { pattern: node.regex()?, at: node.at.clone() }))?;
        // A test's calls are compiled together, so with a sweep the error of one would stand for all.
        if let Some(entry) = table.entries.iter().find(|entry| ["reference", "sweep", "trials"].contains(&&*entry.key))
            && expected_error.is_some()
        {
            return Err(entry.key_at.error(format!("`{}` has no meaning beside `expect_error`", entry.key)));
        }
        let reference = match table.get("reference") {
            Some(node) => WrittenReference::read(node, &names, context)?,
            None if expected_error.is_some() => WrittenReference::Fixed(Reference::Stored(Vec::new())),
            None => {
                return Err((at.error("this testset checks nothing: it has no `reference`"))
                    .hint("add reference = { c = \"NAME\", sources = [\"reference.c\"] }"));
            }
        };
        let (sources, requires) = (Arc::new(Sources::read(table)?), versions::read_requires(table)?);
        let info = Arc::new(TestsetInfo { id: id.to_owned(), at, sources, requires, variants });
        Ok(Self {
            types,
            golden,
            returns: table.optional("returns", |node| WrittenReturns::read(node, &args, &names))?,
            reference,
            ops: expression("ops")?,
            use_l1: expression("use_l1")?,
            calls: expression("calls")?,
            setup: table.optional("setup", |node| Template::read(node, &names))?,
            inline: table.or_default("inline", Node::boolean)?,
            declared: Declared::read_all(&info, context, expected_error.is_some()),
            expected_error,
            info,
            config,
            variables,
            args,
        })
    }

    fn resolve_one(&self, variant: &Variant, fixed: &Fixed, args: &[&WrittenArg], point: &Point) -> Result<CaseSpec> {
        let golden = self.golden.as_ref().map(|golden| Ok((golden, golden.vector(variant, point)?))).transpose()?;
        let vector_params = golden.map(|(_, vector)| Golden::params(vector)).unwrap_or_default();
        let (scope, dimension) = match golden {
            Some((golden, vector)) => {
                let whole = Point([&vector_params.0[..], &point.0].concat());
                self.variables.at(&fixed.with(golden.shapes(vector)), &whole)?
            }
            None => self.variables.at(fixed, point)?,
        };
        let position = self.info.variants.iter().position(|known| known.function == variant.function);
        let declared = &self.declared[position.unwrap_or(0)];
        let case = Case {
            declared,
            scope: &scope,
            calls: self.calls.as_ref().map_or(Ok(1), |calls| calls.count(&scope, 1, MAX_CALLS))?,
            use_l1: self.use_l1.as_ref().map_or(Ok(false), |use_l1| use_l1.boolean(&scope))?,
            args,
        };
        let ops = self.ops.as_ref().map(|ops| match ops.number(&scope)?.to_f64() {
            count if count >= 0.0 && count.is_finite() => Ok(count.round() as u64),
            count => Err(ops.at.error(format!("{count} is not a number of operations"))),
        });
        let args = case.resolve_args(&self.info.at)?;
        let mut spec = CaseSpec {
            dimension,
            reference: self.reference.resolve(variant, &scope, &args)?,
            args,
            vector_params,
            ops: ops.transpose()?,
            returns: self.returns.as_ref().map_or(Ok(None), |returns| returns.resolve(&case))?,
            calls: case.calls as u32,
            setup: self.setup.as_ref().map(|setup| setup.render(&scope)).transpose()?,
            inline: self.inline,
            file_scope: None,
            table: MismatchTable::FirstRows,
        };
        declared.check_types(&spec)?;
        if let Some((golden, vector)) = golden {
            vector.fill(&mut spec).map_err(|message| golden.at.error(message))?;
            spec.dimension = Some(spec.dimension)
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| point.to_string().replace(',', "; "));
        }
        if let (WrittenReference::Exact(written), Reference::Exact(exact)) = (&self.reference, &spec.reference) {
            exact.check(&spec).map_err(|message| written.at.error(message))?;
        }
        Ok(spec)
    }
}

impl KernelTestset for TomlTestset {
    fn info(&self) -> &Arc<TestsetInfo> {
        &self.info
    }

    fn expected_error(&self) -> Option<&ExpectedError> {
        self.expected_error.as_ref()
    }

    fn vector_files(&self) -> &[std::path::PathBuf] {
        self.golden.as_ref().map_or(&[], |golden| &golden.files)
    }

    fn axes(&self, variant: &Variant) -> Result<Vec<Axis>> {
        let mut axes = self.variables.axes(&self.types.scope(variant, &self.config))?;
        if let Some(golden) = &self.golden {
            let params = &golden.vector(variant, &Point::default())?.params;
            axes.retain(|axis| &*axis.name != "trial" && !params.contains_key(&*axis.name));
            let values = Values::Range { from: 0, step: 1, count: golden.count(variant)? as u128 };
            axes.push(Axis { name: "vector".into(), values });
        }
        Ok(axes)
    }

    fn resolve(&self, variant: &Variant, points: &[&Point]) -> Vec<Result<CaseSpec>> {
        let fixed = self.variables.fix(&self.types.scope(variant, &self.config));
        let args: Vec<&WrittenArg> = self.args.iter().filter(|arg| arg.belongs_to(variant)).collect();
        let resolve = |point: &&Point| self.resolve_one(variant, fixed.as_ref().map_err(Clone::clone)?, &args, point);
        points.iter().map(resolve).collect()
    }
}
