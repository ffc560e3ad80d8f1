//! Takes families of functions from a first guess to a measured model.

use std::path::PathBuf;
use std::sync::Arc;

use super::describe::describe;
use super::family::Family;
use super::guess::{Filling, guess};
use super::lab::{Lab, Obstacle, Outcome, Place, Probe, with_likely_cause};
use super::model::{Model, Part};
use super::sweep;
use super::testsets::{Head, Surroundings, render_sheet};
use crate::base::{Diagnostic, Result, SourceFile, parallel};
use crate::input::headers::{Base, Declarations};
use crate::input::testset::{Context, Found, Testset, read_toml};
use crate::plan::TestInfo;
use crate::spec::{Point, Signature};

/// A family that is to be drafted, and where its testsets go.
pub struct Subject {
    pub family: Family,
    pub declarations: Arc<Declarations>,
    pub surroundings: Surroundings,
    /// The file of its first testset, with that testset's id.
    pub file: Found,
}

/// One member of a family after its drafting.
pub struct DraftedFunction {
    pub(super) model: Model,
    pub version: String,
    /// Why the function has not been measured, so that its draft is only a guess.
    pub failure: Option<Obstacle>,
}

pub struct Drafter<'a> {
    pub context: &'a Context<'a>,
    /// The lab, or the reason why there is none.
    pub lab: Result<&'a Lab<'a>, &'a Diagnostic>,
    /// The listener is told how many more functions are done, from any thread.
    pub listener: &'a (dyn Fn(usize) + Sync),
}

impl DraftedFunction {
    pub fn name(&self) -> &str {
        &self.model.prototype.name
    }

    /// What a person should look at.
    pub fn review(&self) -> Vec<String> {
        let model = &self.model;
        let mut notes = Vec::new();
        if let Some(why) = &self.failure {
            notes.push(format!("all lengths and sweeps are guesses from the prototype, since {why}"));
        }
        notes.extend(model.review.iter().cloned());
        if let Some(why) = model.host_obstacle.as_ref().filter(|_| model.exact.is_none()) {
            notes.push(format!("{why}, so the draft has no reference"));
        }
        for item in model.args.iter().filter(|item| matches!(item.part, Part::Zero(_))) {
            notes.push(format!(
                "`{}`, which is all zeros: fill it in its `code`, or in the testset's `setup`",
                item.name
            ));
        }
        if model.prototype.returns.pointers > 0 {
            notes.push("the returned pointer is not checked: `[returns]` takes `points_to`".to_owned());
        }
        notes
    }

    pub fn has_exact_reference(&self) -> bool {
        self.model.exact.is_some()
    }
}

impl Drafter<'_> {
    /// Gives the drafts of each subject's members. A struct is filled by its initialiser, and by its fields where that
    /// gives no call that works.
    pub fn draft(&self, subjects: &[Subject]) -> Vec<Vec<DraftedFunction>> {
        let guess_member = |subject: &Subject, member: usize, filling: Filling| {
            let mut model =
                guess(&subject.family.members[member].prototype, &subject.family, &subject.declarations, filling);
            let unswept = model.clone();
            sweep::guess(&mut model);
            (model, unswept)
        };
        let mut drafts: Vec<Vec<DraftedFunction>> = Vec::new();
        let mut waiting = Vec::new();
        for (position, subject) in subjects.iter().enumerate() {
            let mut members = Vec::new();
            for (member, own) in subject.family.members.iter().enumerate() {
                let (model, unswept) = guess_member(subject, member, Filling::ByInitialiser);
                members.push(DraftedFunction { model, version: own.version.clone(), failure: None });
                waiting.push(((position, member), unswept));
            }
            drafts.push(members);
        }
        let mut again = Vec::new();
        for ((subject, member), outcome) in self.measure_all(subjects, waiting, self.listener) {
            let draft = &mut drafts[subject][member];
            match outcome {
                Ok(model) => draft.model = model,
                Err(obstacle) => draft.failure = Some(obstacle),
            }
            if matches!(draft.failure, Some(Obstacle::Other(_))) && draft.model.calls > 1 {
                again.push(((subject, member), guess_member(&subjects[subject], member, Filling::ByFields).1));
            }
        }
        for ((subject, member), outcome) in self.measure_all(subjects, again, &|_| {}) {
            if let Ok(model) = outcome {
                drafts[subject][member].model = model;
                drafts[subject][member].failure = None;
            }
        }
        drafts
    }

    fn measure_all(
        &self,
        subjects: &[Subject],
        models: Vec<(Place, Model)>,
        listener: &(dyn Fn(usize) + Sync),
    ) -> Vec<Outcome> {
        let lab = match self.lab {
            Ok(lab) => lab,
            Err(why) => {
                return models.into_iter().map(|(place, _)| (place, Err(Obstacle::Other(why.summary())))).collect();
            }
        };
        let mut outcomes = Vec::new();
        let mut probes = Vec::new();
        let read_back = |(place, model): (Place, Model)| (place, self.probe(lab, &subjects[place.0], place, model));
        for (place, probe) in parallel::map(models, read_back) {
            match probe {
                Ok(probe) => probes.push(probe),
                Err(why) => outcomes.push((place, Err(Obstacle::Other(why)))),
            }
        }
        listener(outcomes.len());
        outcomes.extend(lab.measure_all(probes, listener));
        outcomes
    }

    fn probe(&self, lab: &Lab<'_>, subject: &Subject, place: Place, model: Model) -> Result<Probe, String> {
        if model.prototype.is_variadic {
            return Err("it takes any number of arguments".to_owned());
        }
        let head = Head {
            prototype: String::new(),
            review: Vec::new(),
            function: &model.prototype.name,
            versions: Vec::new(),
            surroundings: &subject.surroundings,
            is_unfused: false,
        };
        let read = || {
            let text = render_sheet(&head, &describe(&Model { host_obstacle: None, ..model.clone() }, ""))?;
            let folder = subject.file.path.parent().map(PathBuf::from).unwrap_or_default();
            let file = Arc::new(SourceFile { name: "the draft".to_owned(), folder, text });
            let Testset::Kernel(testset) = read_toml(&subject.file, &file, self.context)? else {
                unreachable!("a draft names no `kind`")
            };
            let variant = testset.info().variants[0].clone();
            let point =
                Point(testset.axes(&variant)?.iter().map(|axis| (axis.name.clone(), axis.values.get(0))).collect());
            let spec = testset.resolve_unvaried(&variant, &[&point]).remove(0)?;
            Ok((TestInfo { testset: testset.info().clone(), variant, device: lab.device.clone() }, spec))
        };
        let (test, spec) = read().map_err(|error: Diagnostic| format!("no testset can call it: {}", error.message))?;
        if !spec.checks_something() {
            let returns_nothing = model.prototype.returns.base == Base::Void && model.prototype.returns.pointers == 0;
            let why =
                format!("it has no output, and returns {}", if returns_nothing { "nothing" } else { "no number" });
            return Err(with_likely_cause(why, &model));
        }
        let signature = [Signature::of_kernel(&spec, &test.variant.function)];
        Ok(Probe { place, model, test, spec, signature })
    }
}
