//! Runs one function with any values in its variables, in buffers that are far larger than it should need.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::formula::Values;
use super::model::{Leaf, Length, Model, Range, Source};
use super::sample::{STEP_LIMIT, Sample, Verdict};
use crate::base::{FindingKind, text};
use crate::coverage::FunctionLines;
use crate::plan::TestInfo;
use crate::platform::{EndState, Flow, Footprint, Job, JobExtras, Outcome, Session};
use crate::reference::{Expectation, Prepared, Subject};
use crate::spec::{Arg, ArgKind, CaseSpec, Constraints, Data, Edges, End, Number, Point, ReturnKind};

/// An array first has this many elements. A probe that reaches further is repeated with more, up to the limit.
const FIRST_ROOM: usize = 320;
const MOST_ROOM: usize = 16_384;
/// The limit of steps ends a hang long before this.
const TIMEOUT: Duration = Duration::from_secs(30);
/// Each fault costs a boot, so a search gives up after so many.
const MOST_FAULTS: usize = 60;

pub struct Prober<'s, 'p> {
    session: &'s mut Session<'p>,
    pub test: &'s TestInfo,
    /// A case of the draft that was built. It has an argument for each leaf.
    built: &'s CaseSpec,
    pub lines: FunctionLines,
    faults: usize,
}

impl<'s, 'p> Prober<'s, 'p> {
    pub fn new(session: &'s mut Session<'p>, test: &'s TestInfo, built: &'s CaseSpec, lines: FunctionLines) -> Self {
        Self { session, test, built, lines, faults: 0 }
    }

    pub fn has_patience(&self) -> bool {
        self.faults < MOST_FAULTS
    }

    /// The index of a leaf among the arguments of a case.
    pub fn arg_of(&self, leaf: &Leaf) -> Option<usize> {
        self.built.args.iter().position(|arg| *arg.name == leaf.path)
    }

    /// Gives one sample for each of `points`, all on the same random data.
    pub fn sample_all(&mut self, model: &Model, points: impl IntoIterator<Item = Values>) -> Vec<Sample> {
        self.sample_seeded(model, points.into_iter().map(|values| (values, 0)).collect())
    }

    pub fn sample(&mut self, model: &Model, values: Values) -> Sample {
        self.sample_all(model, [values]).remove(0)
    }

    /// Gives `count` samples on different random data, at each of `points` in turn.
    pub fn trials(&mut self, model: &Model, points: &[Values], count: u64) -> Vec<Sample> {
        self.sample_seeded(model, points.iter().cloned().cycle().zip(0..count).collect())
    }

    fn sample_seeded(&mut self, model: &Model, points: Vec<(Values, u64)>) -> Vec<Sample> {
        let mut samples = self.sample_in_room(model, &points, FIRST_ROOM);
        for (sample, point) in samples.iter_mut().zip(points) {
            let needed = sample.extents(model).into_iter().max().unwrap_or(0) as usize;
            if needed > MOST_ROOM && sample.verdict > Verdict::Fault {
                sample.verdict = Verdict::Fault;
                sample.trouble = format!("reaches beyond {MOST_ROOM} elements of an array");
            } else if (FIRST_ROOM + 1..=MOST_ROOM).contains(&needed) {
                *sample = self.sample_in_room(model, &[point], 2 * needed).remove(0);
            }
        }
        samples
    }

    fn sample_in_room(&mut self, model: &Model, points: &[(Values, u64)], room: usize) -> Vec<Sample> {
        let prepare = |(values, seed): &(Values, u64)| {
            self.prepare(self.spec(model, values, &|leaf| room_of(model, leaf, values, room)), *seed)
        };
        let cases: Vec<Prepared> = points.iter().map(prepare).collect();
        let mut outcomes = self.run(&cases).into_iter();
        cases.iter().zip(points).map(|(case, (values, _))| self.read(model, values, case, outcomes.next())).collect()
    }

    /// The case at `values`, in which each array whose length is open has `len_of` elements.
    pub fn spec(&self, model: &Model, values: &[i64], len_of: &dyn Fn(&Leaf) -> usize) -> CaseSpec {
        let mut spec = self.built.clone();
        for leaf in &model.leaves {
            let Some(arg) = self.arg_of(leaf).map(|index| &mut spec.args[index]) else { continue };
            if let (ArgKind::Array(array), Some(_)) = (&mut arg.kind, leaf.open_buffer()) {
                array.len = len_of(leaf);
            }
            match leaf.source {
                Source::Variable(variable) if leaf.buffer.is_some() => {
                    set_text(arg, model.variables[variable].label(values[variable]))
                }
                Source::Variable(variable) => {
                    arg.set_data(Data::Repeat(leaf.ty.element.at_rank(values[variable].into())))
                }
                Source::Unused(value) => arg.set_data(Data::Repeat(leaf.ty.element.at_rank(value.into()))),
                Source::Random(range) => set_range(arg, leaf, range),
            }
        }
        spec
    }

    pub fn prepare(&self, spec: CaseSpec, seed: u64) -> Prepared {
        Prepared::new(self.test, &Point::default(), spec, seed)
    }

    /// Gives fewer outcomes than cases only after an interrupt.
    pub fn run(&mut self, cases: &[Prepared]) -> Vec<Outcome> {
        let test = self.test;
        let mut jobs = Vec::with_capacity(cases.len());
        for Prepared { spec, start, .. } in cases {
            let foreseen = Expectation::without_results(spec).foreseen(start);
            let job = Job::of_kernel(test, &test.device, spec, start, foreseen, TIMEOUT);
            let extras = JobExtras { step_limit: Some(STEP_LIMIT), ..JobExtras::default() };
            // Only a sanitized job says where its arrays lie.
            jobs.push(Job { is_sanitized: true, is_spread: true, is_counted: false, extras, ..job });
        }
        let mut outcomes = Vec::with_capacity(cases.len());
        self.session.run(&jobs, |_, outcome| {
            outcomes.push(outcome);
            Flow::Continue
        });
        self.faults += outcomes.iter().filter(|outcome| outcome.end.is_err()).count();
        outcomes
    }

    fn read(&self, model: &Model, values: &[i64], case: &Prepared, outcome: Option<Outcome>) -> Sample {
        let mut sample = Sample {
            values: values.to_vec(),
            verdict: Verdict::Fault,
            trouble: "was interrupted".to_owned(),
            is_cut_short: false,
            footprints: vec![Footprint::default(); model.leaves.len()],
            lines: BTreeSet::new(),
            blocks: 0,
            steps: 0,
            results: BTreeMap::new(),
            returned: None,
        };
        let Some(outcome) = outcome else { return sample };
        let observation = &outcome.observation;
        for index in model.open_arrays() {
            let own = observation
                .footprints
                .iter()
                .find(|footprint| Some(footprint.arg) == self.arg_of(&model.leaves[index]));
            sample.footprints[index] = own.cloned().unwrap_or_default();
        }
        self.lines.add_reached(&observation.blocks, &mut sample.lines);
        sample.blocks = observation.blocks.len();
        sample.steps = observation.steps;
        match (&outcome.end, outcome.struct_fault(&case.spec)) {
            (Ok(end), _) => read_end(model, case, end, &mut sample),
            (Err(_), Some(fault)) if fault.kind == FindingKind::Mismatch => {
                sample.verdict = Verdict::Uninitialised;
                sample.trouble = "is refused by its initialiser".to_owned();
            }
            (Err(fault), named) => {
                sample.is_cut_short = fault.kind == FindingKind::Timeout;
                sample.trouble = format!("ends in: {}", text::head(&named.as_ref().unwrap_or(fault).message, 1))
            }
        }
        sample
    }
}

/// A matrix has just its own elements, since its properties are those of the whole array.
fn room_of(model: &Model, leaf: &Leaf, values: &[i64], room: usize) -> usize {
    let is_matrix = leaf.range().and_then(|range| range.must_be).is_some_and(|property| property.is_of_matrix());
    model.side_of(leaf).filter(|_| is_matrix).map_or(room, |side| (values[side].max(0) as usize).pow(2))
}

fn set_text(arg: &mut Arg, text: Option<&str>) {
    let bytes = [text.unwrap_or("").as_bytes(), &[0]].concat();
    if let ArgKind::Array(array) = &mut arg.kind {
        array.len = bytes.len();
    }
    arg.set_data(Data::Bytes(bytes.into()));
}

fn set_range(arg: &mut Arg, leaf: &Leaf, range: Range) {
    let data = match range.ends {
        Some([low, high]) => Data::Random { low, high, edges: Edges::Ends },
        None => Data::any(leaf.ty),
    };
    arg.constraints = match (range.must_be, &data) {
        (Some(property), &Data::Random { low, high, .. }) => {
            Some(Arc::new(Constraints { properties: vec![property], ends: [low, high].map(End::fixed) }))
        }
        _ => None,
    };
    arg.set_data(data);
}

/// Gives a sample the results and the verdict of a call that has ended.
fn read_end(model: &Model, case: &Prepared, end: &EndState, sample: &mut Sample) {
    let Some(last) = end.calls.last() else { return };
    let mut can_write = false;
    for (index, arg, array) in case.spec.arrays().filter(|(_, _, array)| array.role.is_result()) {
        let element = array.ty.element;
        let after = Subject::Arg(index).bytes(&case.start, element, &last.blocks, &[0; 8]);
        let pairs = element.load_all(case.start.loaded(index, 0)).zip(element.load_all(after));
        let changed: Vec<f64> =
            pairs.filter(|(before, after)| before != after).map(|(_, after)| element.to_f64(after)).collect();
        can_write = true;
        if !changed.is_empty() {
            sample.results.insert(arg.name.to_string(), changed);
        }
    }
    let is_in_buffer = |name: &String| {
        model
            .leaves
            .iter()
            .any(|leaf| leaf.path == *name && leaf.buffer.as_ref().is_some_and(|buffer| buffer.len != Length::Declared))
    };
    let has_written =
        sample.footprints.iter().any(|footprint| footprint.writes_in_call) || !sample.results.keys().all(is_in_buffer);
    sample.verdict = if can_write && !has_written { Verdict::Idle } else { Verdict::Works };
    sample.trouble = "writes nothing".to_owned();

    let Some(ReturnKind::Value { ty, .. }) = case.spec.returns.as_ref().map(|returns| &returns.kind) else { return };
    let returned = ty.element.to_number(last.returned);
    sample.returned = Some(ty.element.rank(last.returned));
    match &model.success {
        Some(success) if returned != Number::Integer(success.value.into()) => {
            sample.verdict = Verdict::Refused;
            sample.trouble = format!("returns {returned}, and not {}", success.spelling);
        }
        Some(_) => {}
        None => drop(sample.results.insert("return".to_owned(), vec![returned.to_f64()])),
    }
}
