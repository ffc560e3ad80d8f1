//! A case with its start state, which is what references and kernels are run on.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Expectation;
use crate::corners::Input;
use crate::plan::TestInfo;
use crate::platform::JobExtras;
use crate::spec::{ArgKind, CaseSpec, Point};
use crate::stimulus::{StartState, Streams};

/// A case that is ready to run.
pub struct Prepared {
    pub point: Point,
    pub spec: CaseSpec,
    pub start: StartState,
    pub streams: Streams,
    pub kind: RunKind,
    pub extras: JobExtras,
}

/// Whether a run has the inputs that its testset was written for.
#[derive(Clone)]
pub enum RunKind {
    Seeded,
    /// A corner run that is judged like a seeded run.
    StrictCorner,
    /// A corner run that may exceed a tolerance, since the tolerance was chosen for runs like this seeded one.
    Corner(Arc<SeededRun>),
    /// A run of a search. It counts as a corner run, and [`CaseSpec::unvaried`] says whether it has an allowance.
    Searched,
}

/// What a corner run knows of its case's seeded run.
pub struct SeededRun {
    /// The arguments that corners vary.
    pub inputs: Arc<[Input]>,
    pub expectation: Expectation,
}

impl Prepared {
    pub fn new(test: &TestInfo, point: &Point, spec: CaseSpec, seed: u64) -> Self {
        let streams = test.streams(seed, point);
        Self::from_streams(test, point, spec, streams)
    }

    /// The same case with another spec, such as a spec with other data. The random streams stay the same.
    pub fn with_spec(&self, test: &TestInfo, spec: CaseSpec) -> Self {
        let fresh = Self::from_streams(test, &self.point, spec, self.streams.clone());
        Self { kind: self.kind.clone(), extras: self.extras, ..fresh }
    }

    fn from_streams(test: &TestInfo, point: &Point, spec: CaseSpec, streams: Streams) -> Self {
        let has_l1 = test.device.l1_bytes > 0;
        let start = StartState::new(&spec, has_l1, &streams);
        Self { point: point.clone(), spec, start, streams, kind: RunKind::Seeded, extras: JobExtras::default() }
    }

    pub fn is_corner(&self) -> bool {
        !matches!(self.kind, RunKind::Seeded)
    }

    pub fn is_searched(&self) -> bool {
        matches!(self.kind, RunKind::Searched)
    }

    /// Whether the inputs are a corner's or a search's. Such a run has no margins, and no row in bench.csv.
    pub fn is_made_up(&self) -> bool {
        self.is_corner() || self.point.fuzz_input().is_some()
    }

    /// Whether a reference should leave the rest of a batch that it has begun at `started`. Corner runs share one time
    /// limit, so a reference that hangs on many of them is not waited for each time.
    pub(super) fn ends_its_batch(&self, started: Instant, timeout: Duration) -> bool {
        self.is_corner() && started.elapsed() > timeout
    }

    /// All the bytes that a scalar or an array is given. Those of a repeated call come once.
    pub fn bytes_of(&self, arg: usize) -> Vec<u8> {
        match self.spec.args[arg].scalar() {
            Some(scalar) => scalar.ty.element.pack(&[self.start.scalars[arg]]),
            None if self.spec.is_repeated => self.start.loaded(arg, 0).to_vec(),
            None => self.input_of_all_calls(arg),
        }
    }

    /// Whether no scalar, and no element of an array that is read, is NaN or infinite.
    pub fn has_finite_inputs(&self) -> bool {
        (0..self.spec.args.len()).all(|arg| self.is_finite_input(arg))
    }

    fn is_finite_input(&self, arg: usize) -> bool {
        match &self.spec.args[arg].kind {
            ArgKind::Scalar(scalar) => scalar.ty.element.to_f64(self.start.scalars[arg]).is_finite(),
            ArgKind::Array(array) if array.is_read() && array.ty.element.is_float() => {
                let element = array.ty.element;
                element.load_all(&self.input_of_all_calls(arg)).all(|bits| element.to_f64(bits).is_finite())
            }
            ArgKind::Array(_) | ArgKind::Struct(_) | ArgKind::Custom { .. } => true,
        }
    }

    /// The bytes that `call` finds in an array, if no earlier call has written to the array's buffer.
    /// [`CaseSpec::check_is_known_input`] refuses the cases in which an earlier call must have.
    pub fn input_of_call(&self, arg: usize, call: usize) -> Cow<'_, [u8]> {
        let mut bytes = Cow::Borrowed(self.start.loaded(arg, 0));
        if call > 0 {
            self.start.reload(arg, call, bytes.to_mut());
        }
        bytes
    }

    /// All the bytes that an array is given. For a `per_call` array, the bytes of each call follow in turn.
    pub fn input_of_all_calls(&self, arg: usize) -> Vec<u8> {
        let times = self.spec.args[arg].array().map_or(1, |array| array.times_loaded(self.spec.calls));
        let mut bytes = Vec::new();
        for call in 0..times {
            bytes.extend_from_slice(self.start.loaded(arg, call));
        }
        bytes
    }
}
