//! One testset.cfg: its tests, the files that it names, and its points.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::arguments::Resolved;
use crate::base::{Result, files, text};
use crate::input::python::{Outcome, Place, Python};
use crate::input::testset::{
    Axis, Context, ExpectedError, Found, KernelTestset, Loaded, Testset, TestsetInfo, Values, Variant,
};
use crate::spec::{CaseSpec, Param, Point};
use crate::stimulus::Streams;

#[derive(Deserialize)]
struct Described {
    files: Vec<String>,
    own: Option<Own>,
}

#[derive(Deserialize)]
struct Own {
    function: String,
    place: Place,
    brief: bool,
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    device: String,
    version: String,
    axes: Vec<Sweep>,
}

#[derive(Deserialize)]
struct Sweep {
    name: String,
    range: Option<[i64; 3]>,
    #[serde(default)]
    values: Vec<Value>,
}

struct CfgTestset {
    info: Arc<TestsetInfo>,
    python: Arc<Python>,
    path: PathBuf,
    reference: Arc<Path>,
    seed: u64,
    own: Own,
}

pub fn load(found: &Found, context: &Context<'_>) -> Result<Loaded> {
    let (python, folder) = (context.python, found.path.parent().unwrap_or(&found.path));
    let (described, _): (Described, _) = python.ask(&found.path, json!({ "call": "describe" }), &[], Duration::ZERO)?;
    let index = python.at(&(found.path.clone(), 1)).file;
    let named = |name: &String| {
        let line = index.text.lines().position(|line| line.contains(name)).unwrap_or(0);
        (files::join(folder, name), index.at_line(line + 1))
    };
    let named = described.files.iter().map(named).collect();
    let Some(own) = described.own else { return Ok(Loaded { testset: None, named }) };
    let (at, reference) = (python.at(&own.place), folder.join("gen_stimuli.py"));
    if !reference.is_file() {
        return Err(at.error("there is no gen_stimuli.py beside this file"));
    }
    let variant = |test: &Test| {
        let function = format!("{}_{}", own.function, test.version);
        if !text::is_identifier(&function) {
            return Err(at.error(format!("`{function}` is not a C identifier")));
        }
        Ok(Variant { device: context.project.device_name(&test.device, &at)?, version: test.version.clone(), function })
    };
    let variants = own.tests.iter().map(variant).collect::<Result<_>>()?;
    let info = TestsetInfo { id: found.id.clone(), at, sources: Arc::default(), requires: Vec::new(), variants };
    let (python, path, seed) = (python.clone(), found.path.clone(), context.seed);
    Ok(Loaded {
        testset: Some(Testset::Kernel(Arc::new(CfgTestset {
            info: info.into(),
            python,
            path,
            reference: reference.into(),
            seed,
            own,
        }))),
        named,
    })
}

impl Sweep {
    /// A value that is listed twice is one case, since ids are unique.
    fn axis(&self) -> Axis {
        let range = self.range.and_then(|[from, to, step]| Values::range(from.into(), to.into(), step.into()));
        let mut seen = HashSet::new();
        let values = self.values.iter().map(Param::from_json).filter(|value| seen.insert(value.to_string()));
        Axis { name: self.name.as_str().into(), values: range.unwrap_or_else(|| Values::List(values.collect())) }
    }
}

impl KernelTestset for CfgTestset {
    fn info(&self) -> &Arc<TestsetInfo> {
        &self.info
    }

    fn expected_error(&self) -> Option<&ExpectedError> {
        None
    }

    fn vector_files(&self) -> &[std::path::PathBuf] {
        &[]
    }

    fn axes(&self, variant: &Variant) -> Result<Vec<Axis>> {
        let test = self.own.tests.iter().find(|test| test.device == variant.device && test.version == variant.version);
        Ok(test.iter().flat_map(|test| &test.axes).map(Sweep::axis).collect())
    }

    fn resolve(&self, variant: &Variant, points: &[&Point]) -> Vec<Result<CaseSpec>> {
        let seeded = |point: &&Point| {
            let values: Map<String, Value> =
                point.0.iter().map(|(name, value)| (name.to_string(), value.to_json())).collect();
            json!([values, Streams::new(self.seed, &variant.function, point).python_seed()])
        };
        let all: Vec<Value> = points.iter().map(seeded).collect();
        let request = json!({ "call": "resolve", "device": variant.device, "version": variant.version, "points": all });
        let spec =
            |outcome| self.python.result::<Resolved>(outcome)?.into_spec(&self.python, &self.reference, self.own.brief);
        match self.python.ask::<Vec<Outcome<Resolved>>>(
            &self.path,
            request,
            &[],
            Duration::from_secs(points.len() as u64),
        ) {
            Ok((outcomes, _)) => outcomes.into_iter().map(spec).collect(),
            Err(error) => vec![Err(error); points.len()],
        }
    }
}
