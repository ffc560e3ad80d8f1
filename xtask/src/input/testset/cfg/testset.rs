//! Asks a Python worker about one testset.cfg: which tests it has, which files it names, and what its cases are.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::arguments::ResolvedCase;
use crate::base::{Location, Node, Result, files, text};
use crate::config::CornerSettings;
use crate::input::python::{Outcome, Place, Python};
use crate::input::testset::model::Loaded;
use crate::input::testset::{
    Axis, Context, ExpectedError, Found, FuzzLimits, KernelTestset, SavedInputs, Testset, TestsetInfo, Values, Variant,
};
use crate::spec::{CaseSpec, Param, Point};
use crate::stimulus::Streams;

/// The worker's answer to `describe`.
#[derive(Deserialize)]
struct Description {
    files: Vec<String>,
    own: Option<DescribedTestset>,
}

#[derive(Deserialize)]
struct DescribedTestset {
    function: String,
    /// Where the file calls `generate_test`.
    place: Place,
    /// Whether the testset has turned `extended_output` off.
    brief: bool,
    tests: Vec<DescribedTest>,
    /// The names of all sweeps.
    sweeps: Vec<String>,
    /// The file's dictionary `fuzz`, if it has one.
    fuzz: Option<Value>,
}

#[derive(Deserialize)]
struct DescribedTest {
    device: String,
    version: String,
    axes: Vec<DescribedSweep>,
}

/// A sweep has either a range or a list of values.
#[derive(Deserialize)]
struct DescribedSweep {
    name: String,
    /// The first value, the last value and the step.
    range: Option<[i64; 3]>,
    #[serde(default)]
    values: Vec<Value>,
}

struct CfgTestset {
    info: Arc<TestsetInfo>,
    python: Arc<Python>,
    path: PathBuf,
    /// The gen_stimuli.py beside the testset.
    reference_script: Arc<Path>,
    seed: u64,
    described: DescribedTestset,
    fuzz_limits: FuzzLimits,
    saved_inputs: SavedInputs,
}

pub fn load(found: &Found, context: &Context<'_>) -> Result<Loaded> {
    let request = json!({ "call": "describe" });
    let (description, _): (Description, _) = context.python.ask(&found.path, request, &[], Duration::ZERO)?;
    let folder = found.path.parent().unwrap_or(&found.path);

    let source = context.python.at(&(found.path.clone(), 1)).file;
    let mut named_files = Vec::new();
    for name in &description.files {
        let line_index = source.text.lines().position(|line| line.contains(name)).unwrap_or(0);
        named_files.push((files::join(folder, name), source.at_line(line_index + 1)));
    }
    let testset = match description.own {
        Some(described) => Some(Testset::Kernel(Arc::new(CfgTestset::new(found, folder, described, context)?))),
        None => None,
    };
    Ok(Loaded { testset, named_files })
}

impl CfgTestset {
    fn new(found: &Found, folder: &Path, described: DescribedTestset, context: &Context<'_>) -> Result<Self> {
        let at = context.python.at(&described.place);
        let reference_script = folder.join("gen_stimuli.py");
        if !reference_script.is_file() {
            return Err(at.error("there is no gen_stimuli.py beside this file"));
        }
        let mut variants = Vec::new();
        for test in &described.tests {
            let function = format!("{}_{}", described.function, test.version);
            if !text::is_identifier(&function) {
                return Err(at.error(format!("`{function}` is not a C identifier")));
            }
            let device = context.project.device_name(&test.device, &at)?;
            variants.push(Variant { device, version: test.version.clone(), function });
        }
        let info = TestsetInfo { id: found.id.clone(), at, sources: Arc::default(), requires: Vec::new(), variants };
        Ok(Self {
            fuzz_limits: described.fuzz_limits(&info.at)?,
            saved_inputs: SavedInputs::load(found, &info.variants, None, context)?,
            info: Arc::new(info),
            python: context.python.clone(),
            path: found.path.clone(),
            reference_script: reference_script.into(),
            seed: context.seed,
            described,
        })
    }

    /// A point as the worker takes it: its values, and the seed for any random numbers that the testset draws itself.
    fn seeded_point(&self, variant: &Variant, point: &Point) -> Value {
        let values: Map<String, Value> =
            point.0.iter().map(|(name, value)| (name.to_string(), value.to_json())).collect();
        let seed = Streams::new(self.seed, &variant.function, point).python_seed();
        json!([values, seed])
    }

    fn spec_of(&self, outcome: Outcome<ResolvedCase>) -> Result<CaseSpec> {
        let case = self.python.result(outcome)?;
        case.into_spec(&self.python, &self.reference_script, self.described.brief)
    }
}

impl DescribedTestset {
    /// `at` is any place in the testset's file.
    fn fuzz_limits(&self, at: &Location) -> Result<FuzzLimits> {
        let Some(written) = &self.fuzz else { return Ok(FuzzLimits::default()) };
        let line_index = at.file.text.lines().position(|line| line.starts_with("fuzz"));
        let at = line_index.map_or(at.clone(), |index| at.file.at_line(index + 1));
        FuzzLimits::read(&Node::from_json(written, &at)?, &Vec::from_iter(self.sweeps.iter().map(String::as_str)))
    }
}

impl DescribedSweep {
    fn to_axis(&self) -> Axis {
        let name = self.name.as_str().into();
        if let Some([from, to, step]) = self.range
            && let Some(values) = Values::range(from.into(), to.into(), step.into())
        {
            return Axis { name, values };
        }
        // A value that is listed twice is one case, since ids are unique.
        let mut values: Vec<Param> = self.values.iter().map(Param::from_json).collect();
        let mut seen = HashSet::new();
        values.retain(|value| seen.insert(value.to_string()));
        Axis { name, values: Values::List(values) }
    }
}

impl KernelTestset for CfgTestset {
    fn info(&self) -> &Arc<TestsetInfo> {
        &self.info
    }

    fn expected_error(&self) -> Option<&ExpectedError> {
        None
    }

    fn vector_files(&self) -> &[PathBuf] {
        &[]
    }

    fn corner_settings(&self) -> Option<&CornerSettings> {
        None
    }

    fn axes(&self, variant: &Variant) -> Result<Vec<Axis>> {
        let is_its = |test: &&DescribedTest| test.device == variant.device && test.version == variant.version;
        let Some(test) = self.described.tests.iter().find(is_its) else { return Ok(Vec::new()) };
        Ok(test.axes.iter().map(DescribedSweep::to_axis).collect())
    }

    fn condition_at(&self) -> Option<&Location> {
        None
    }

    fn rules_out(&self, _: &Variant, _: &Point) -> bool {
        false
    }

    fn fuzz_limits(&self) -> &FuzzLimits {
        &self.fuzz_limits
    }

    fn saved_inputs(&self) -> &SavedInputs {
        &self.saved_inputs
    }

    fn resolve_unvaried(&self, variant: &Variant, points: &[&Point]) -> Vec<Result<CaseSpec>> {
        let seeded: Vec<Value> = points.iter().map(|point| self.seeded_point(variant, point)).collect();
        let request =
            json!({ "call": "resolve", "device": variant.device, "version": variant.version, "points": seeded });
        let extra_time = Duration::from_secs(points.len() as u64);
        match self.python.ask::<Vec<Outcome<ResolvedCase>>>(&self.path, request, &[], extra_time) {
            Ok((outcomes, _)) => outcomes.into_iter().map(|outcome| self.spec_of(outcome)).collect(),
            Err(error) => vec![Err(error); points.len()],
        }
    }
}
