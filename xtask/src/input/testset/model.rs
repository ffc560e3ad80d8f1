//! What the planner may ask of a testset, whatever its format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::toml::{InterleaveTestset, IsaTestset};
use super::{FuzzLimits, SavedInputs};
use crate::base::{Location, Result};
use crate::config::{ConfigValues, CornerSettings, Device, Feature, PlatformConfig, Project, Sources};
use crate::input::headers::Headers;
use crate::input::python::Python;
use crate::spec::{CaseSpec, Param, Point};

/// What a testset may depend on, besides its own files.
pub struct Context<'a> {
    pub project: &'a Project,
    pub platform: &'a PlatformConfig,
    /// The project's devices, as `platform` has them.
    pub devices: &'a [Arc<Device>],
    pub config: &'a ConfigValues,
    pub python: &'a Arc<Python>,
    pub headers: &'a Arc<Headers>,
    /// The names that a plugin has registered.
    pub rust_references: &'a [String],
    pub seed: u64,
    /// The output folder of `fuzz`, if the findings there count as saved.
    pub fuzz_folder: Option<&'a Path>,
}

impl Context<'_> {
    pub fn device_of(&self, variant: &Variant) -> &Arc<Device> {
        self.devices.iter().find(|device| device.name == variant.device).unwrap_or(&self.devices[0])
    }
}

/// A testset of any kind. Each kind resolves its points into another kind of case.
#[derive(Clone)]
pub enum Testset {
    Kernel(Arc<dyn KernelTestset>),
    Instructions(Arc<IsaTestset>),
    Interleaving(Arc<InterleaveTestset>),
}

impl Testset {
    pub fn info(&self) -> &Arc<TestsetInfo> {
        match self {
            Self::Kernel(testset) => testset.info(),
            Self::Instructions(testset) => &testset.info,
            Self::Interleaving(testset) => &testset.info,
        }
    }

    /// The active sweeps of one of its tests. The last sweep varies fastest.
    pub fn axes(&self, variant: &Variant) -> Result<Vec<Axis>> {
        match self {
            Self::Kernel(testset) => testset.axes(variant),
            Self::Instructions(testset) => testset.axes(variant),
            Self::Interleaving(testset) => Ok(testset.axes()),
        }
    }
}

/// What one file holds: a testset, the names of further files, or both.
pub struct Loaded {
    pub testset: Option<Testset>,
    /// The further files that one of PULP-DSP's index files names, each with the place that names it.
    pub named_files: Vec<(PathBuf, Location)>,
}

/// The testset of a kernel, which is either a testset.toml or one of PULP-DSP's testset.cfg files.
pub trait KernelTestset: Send + Sync {
    fn info(&self) -> &Arc<TestsetInfo>;

    /// The name of a file that the testset requires, and that does not exist.
    fn missing_file(&self) -> Option<&str> {
        None
    }

    /// The active sweeps of one of its tests. The last sweep varies fastest.
    fn axes(&self, variant: &Variant) -> Result<Vec<Axis>>;

    /// Gives one result for each point, without the saved input that the point may replay.
    fn resolve_unvaried(&self, variant: &Variant, points: &[&Point]) -> Vec<Result<CaseSpec>>;

    /// Gives one result for each point. A point's values need not be ones that [`Self::axes`] lists.
    fn resolve(&self, variant: &Variant, points: &[&Point]) -> Vec<Result<CaseSpec>> {
        let specs = self.resolve_unvaried(variant, points).into_iter().zip(points);
        specs.map(|(spec, point)| self.saved_inputs().apply(point, spec?)).collect()
    }

    /// Where the testset has its `where`, if it has one.
    fn condition_at(&self) -> Option<&Location>;

    /// Whether the testset's `where` is false at a point. A point at which it fails to evaluate is not ruled out, and
    /// gets its error when it is resolved.
    fn rules_out(&self, variant: &Variant, point: &Point) -> bool;

    fn fuzz_limits(&self) -> &FuzzLimits;

    fn saved_inputs(&self) -> &SavedInputs;

    /// The testset's `expect_error`, if it has one.
    fn expected_error(&self) -> Option<&ExpectedError>;

    /// Whether the testset limits what its cases may cost.
    fn has_budget(&self) -> bool {
        false
    }

    /// The files of golden vectors that the testset reads.
    fn vector_files(&self) -> &[PathBuf];

    /// What the testset says of corners, if its format has keys for that.
    fn corner_settings(&self) -> Option<&CornerSettings>;
}

/// What the compiler must say when it refuses a testset's tests.
pub struct ExpectedError {
    pub pattern: regex::Regex,
    /// Where the testset says so.
    pub at: Location,
}

/// What every kind of testset has.
pub struct TestsetInfo {
    pub id: String,
    /// Where the testset names its function.
    pub at: Location,
    /// The testset's own sources, beside the project's library.
    pub sources: Arc<Sources>,
    pub requires: Vec<Feature>,
    pub variants: Vec<Variant>,
}

/// One version of the function on one device. The plan makes one test of each variant.
#[derive(Debug, Clone)]
pub struct Variant {
    pub device: String,
    /// The version, such as `q16_parallel`. It is empty if the testset has no versions.
    pub version: String,
    /// The function's name, with the version as its suffix.
    pub function: String,
}

impl Variant {
    pub fn is_parallel(&self) -> bool {
        self.function.ends_with("_parallel")
    }

    /// The version without `_parallel`.
    pub fn base(&self) -> &str {
        let base = self.version.strip_suffix("parallel").unwrap_or(&self.version);
        base.strip_suffix('_').unwrap_or(base)
    }
}

/// One sweep: a variable, and the values that it takes.
#[derive(Debug, Clone)]
pub struct Axis {
    pub name: Arc<str>,
    pub values: Values,
}

#[derive(Debug, Clone)]
pub enum Values {
    List(Vec<Param>),
    /// A range is not expanded, so that a huge range is refused or sampled at no cost.
    Range {
        from: i128,
        step: i128,
        count: u128,
    },
}

impl Values {
    /// The values from `from` to `to`, both included. There are none if `step` does not lead towards `to`.
    pub fn range(from: i128, to: i128, step: i128) -> Option<Self> {
        let distance = to.checked_sub(from)?;
        let leads_away = distance != 0 && (distance < 0) != (step < 0);
        if leads_away {
            return None;
        }
        let steps = distance.checked_div(step)?.unsigned_abs();
        Some(Self::Range { from, step, count: steps + 1 })
    }

    /// The numbers from 0 up to `count`, which is left out.
    pub fn indices(count: usize) -> Self {
        Self::Range { from: 0, step: 1, count: count as u128 }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::List(values) if values.iter().all(|value| matches!(value, Param::Text(_))))
    }

    pub fn count(&self) -> u128 {
        match self {
            Self::List(values) => values.len() as u128,
            Self::Range { count, .. } => *count,
        }
    }

    pub fn get(&self, index: u128) -> Param {
        match self {
            Self::List(values) => values[index as usize].clone(),
            Self::Range { from, step, .. } => Param::Integer(from + step * index as i128),
        }
    }

    pub fn contains(&self, value: &Param) -> bool {
        match self {
            Self::List(values) => values.contains(value),
            Self::Range { .. } => self.position(&value.to_string()).is_some(),
        }
    }

    /// The index of the value that a case id spells as `written`.
    pub fn position(&self, written: &str) -> Option<u128> {
        match self {
            Self::List(values) => values.iter().position(|value| value.to_string() == written).map(|at| at as u128),
            Self::Range { from, step, count } => {
                let distance = written.parse::<i128>().ok()?.checked_sub(*from)?;
                let index = u128::try_from(distance / step).ok()?;
                let is_in_range = distance % step == 0 && index < *count;
                is_in_range.then_some(index)
            }
        }
    }
}
