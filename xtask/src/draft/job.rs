//! Takes families of functions through guessing, building and measuring, and renders their testsets.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::describe::{Head, Surroundings, describe, render_sheet};
use super::family::Family;
use super::guess::{Filling, guess};
use super::measure::measure;
use super::model::{Item, Model, Part};
use super::prober::Prober;
use super::sheet::Value;
use super::sweep;
use crate::base::{Cache, Diagnostic, Result, SourceFile, files, interrupt, parallel, text};
use crate::build::{Builder, Program, Request, Role, Target};
use crate::config::Device;
use crate::coverage::FunctionLines;
use crate::input::headers::{Base, Declarations, Prototype};
use crate::input::testset::{Context, Found, Testset, read_toml};
use crate::plan::TestInfo;
use crate::platform::{Observer, Platform};
use crate::spec::{CaseSpec, Point, Signature};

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
    model: Model,
    pub version: String,
    /// Why the function has not been measured, so that its draft is only a guess.
    pub failure: Option<Obstacle>,
}

/// What has kept a function from being measured.
pub enum Obstacle {
    /// A header declares the function, and nothing defines it.
    Undefined,
    Other(String),
}

/// The positions of a subject, and of a function among its members.
type Place = (usize, usize);
type Outcome = (Place, Result<Model, Obstacle>);

/// Where functions are measured.
pub struct Lab<'a> {
    pub target: Target<'a>,
    /// The same sources give a draft its expected results, if they build for this target.
    pub host: Target<'a>,
    pub device: Arc<Device>,
    pub platform: &'a Platform<'a>,
    /// The observer watches blocks, steps and footprints.
    pub observer: Observer,
    pub cache: Cache,
}

pub struct Drafter<'a> {
    pub context: &'a Context<'a>,
    /// The lab, or the reason why there is none.
    pub lab: Result<&'a Lab<'a>, &'a Diagnostic>,
    /// The listener is told how many more functions are done, from any thread.
    pub listener: &'a (dyn Fn(usize) + Sync),
}

/// A first draft, read back as the test that is built for measuring.
struct Probe {
    place: Place,
    model: Model,
    test: TestInfo,
    spec: CaseSpec,
    signature: [Signature; 1],
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined => f.write_str("no source of the library defines it"),
            Self::Other(why) => f.write_str(why),
        }
    }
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

    /// Builds all the functions first, since a thread that waits for a build would take up other work meanwhile.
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
        for (place, probe) in
            parallel::map(models, |(place, model)| (place, self.probe(lab, &subjects[place.0], place, model)))
        {
            match probe {
                Ok(probe) => probes.push(probe),
                Err(why) => outcomes.push((place, Err(Obstacle::Other(why)))),
            }
        }
        let (undefined, probes) = lab.split_off_undefined(probes);
        outcomes.extend(undefined.iter().map(|probe| (probe.place, Err(Obstacle::Undefined))));
        let requests: Vec<Request<'_>> = probes.iter().map(Probe::request).collect();
        let mut by_program: Vec<(Arc<Program>, Vec<&Probe>)> = Vec::new();
        for (probe, built) in probes.iter().zip(Builder::build(&lab.target, &requests)) {
            match built.program.clone() {
                Ok(program) => match by_program.iter_mut().find(|(known, _)| known.key == program.key) {
                    Some((_, known)) => known.push(probe),
                    None => by_program.push((program, vec![probe])),
                },
                Err(finding) => {
                    let words = built.tool_errors().first().copied().unwrap_or(&finding.message);
                    let why = format!("it does not build: {}", text::one_line(words, 160));
                    outcomes.push((probe.place, Err(Obstacle::Other(why))));
                }
            }
        }
        listener(outcomes.len());
        let measured = parallel::map(by_program, |(program, probes)| lab.measure(&program, &probes, listener));
        outcomes.extend(measured.into_iter().flatten());
        lab.try_host(&probes, &mut outcomes);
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

/// Adds to the reason why a function was not measured that one of its arguments has a type that no draft can fill.
fn with_likely_cause(why: String, model: &Model) -> String {
    let is_unknown = |item: &&Item| match &item.part {
        Part::Leaf(_) => item.declaration.contains("void *"),
        Part::Struct(_) => false,
        Part::Zero(_) => true,
    };
    match model.args.iter().find(is_unknown) {
        Some(item) => format!("{why}; a draft cannot fill `{}`", item.name),
        None => why,
    }
}

/// Whether the `code` of a header has no body for a function. A macro that makes the name may make a body too.
fn is_only_declared(name: &str, code: &str) -> bool {
    let mut ends =
        code.match_indices(name).map(|(at, _)| code[at..].chars().find(|letter| [';', '{'].contains(letter)));
    text::find_word(code, name).is_some() && ends.all(|end| end == Some(';'))
}

impl Probe {
    fn request(&self) -> Request<'_> {
        let testset = &self.test.testset;
        let role = Role::Kernel { versions: vec![&self.test.variant.function] };
        Request { testset: &testset.id, own: testset.sources.clone(), signatures: &self.signature, role }
    }
}

impl Lab<'_> {
    /// Gives first the probes of the functions that are only declared, as those of another library often are.
    fn split_off_undefined(&self, probes: Vec<Probe>) -> (Vec<Probe>, Vec<Probe>) {
        let mut headers: BTreeMap<PathBuf, String> = BTreeMap::new();
        let (mut suspects, mut defined): (Vec<Probe>, Vec<Probe>) = probes.into_iter().partition(|probe| {
            let Prototype { name, file, .. } = &*probe.model.prototype;
            let read = || text::without_c_comments(&files::source_text(Path::new(""), &file.to_string_lossy()));
            is_only_declared(name, headers.entry(file.clone()).or_insert_with(read))
        });
        let lack = Builder::lack_their_functions(&self.target, &Vec::from_iter(suspects.iter().map(Probe::request)));
        let mut lack = lack.into_iter();
        defined.extend(suspects.extract_if(.., |_| lack.next() == Some(false)));
        (suspects, defined)
    }

    /// Notes in the models that would take their reference from the host if they do not build there.
    fn try_host(&self, probes: &[Probe], outcomes: &mut [Outcome]) {
        let mut requests = Vec::new();
        let mut models = Vec::new();
        for (place, outcome) in outcomes {
            let Ok(model) = outcome else { continue };
            if model.exact.is_none() && model.host_obstacle.is_none() {
                requests.extend(probes.iter().find(|probe| probe.place == *place).map(Probe::request));
                models.push(model);
            }
        }
        for (model, built) in models.into_iter().zip(Builder::build(&self.host, &requests)) {
            model.host_obstacle = built.program.is_err().then(|| "it does not build for the host".to_owned());
        }
    }

    fn measure(&self, program: &Arc<Program>, probes: &[&Probe], listener: &(dyn Fn(usize) + Sync)) -> Vec<Outcome> {
        let mut session = self.platform.observed_session(program.clone(), Some(self.observer.clone()));
        let mut outcomes = Vec::new();
        for probe in probes.iter().filter(|_| !interrupt::requested()) {
            let lines = FunctionLines::of(program, &probe.test.variant.function, self.platform.root, &self.cache);
            let outcome = lines.map_err(|error| error.summary()).and_then(|lines| {
                let mut model = probe.model.clone();
                measure(&mut Prober::new(&mut session, &probe.test, &probe.spec, lines), &mut model).map(|()| model)
            });
            outcomes.push((probe.place, outcome.map_err(|why| Obstacle::Other(with_likely_cause(why, &probe.model)))));
            listener(1);
        }
        outcomes
    }
}

/// The text of one testset.
pub struct RenderedDraft<'d> {
    pub members: Vec<&'d DraftedFunction>,
    pub text: String,
    /// The same testset, but built without fused multiply-adds, so that its floats round as they do on the host.
    pub unfused: Option<String>,
}

/// Renders as few testsets as can hold the `drafts` of a subject's members.
pub fn render_testsets<'d>(subject: &Subject, drafts: &[&'d DraftedFunction]) -> Result<Vec<RenderedDraft<'d>>> {
    let sheets: Vec<Value> = drafts.iter().map(|draft| describe(&draft.model, &draft.version)).collect();
    let merge = |group: &[usize]| {
        Value::merge(&Vec::from_iter(group.iter().map(|&at| (drafts[at].version.as_str(), &sheets[at]))))
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in 0..drafts.len() {
        match groups.iter_mut().find(|group| merge(&[group, &[index][..]].concat()).is_some()) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let mut testsets = Vec::new();
    for group in groups {
        let members: Vec<&DraftedFunction> = group.iter().map(|&at| drafts[at]).collect();
        let head = Head {
            prototype: members[0].model.prototype.to_string(),
            review: review_of(&members),
            function: &subject.family.stem,
            versions: members
                .iter()
                .map(|member| member.version.clone())
                .filter(|version| !version.is_empty())
                .collect(),
            surroundings: &subject.surroundings,
            is_unfused: false,
        };
        let sheet = merge(&group).unwrap_or_else(|| sheets[group[0]].clone());
        let text = render_sheet(&head, &sheet)?;
        let unfused = render_sheet(&Head { is_unfused: true, ..head }, &sheet)?;
        let may_fuse = members.iter().any(|member| member.model.exact.is_none() && member.model.has_floats());
        testsets.push(RenderedDraft { members, text, unfused: may_fuse.then_some(unfused) });
    }
    Ok(testsets)
}

/// Each note of some members once, with the versions that it is about unless it is about all.
pub fn review_of(members: &[&DraftedFunction]) -> Vec<String> {
    let mut notes: Vec<(String, Vec<&str>)> = Vec::new();
    for member in members {
        for note in member.review() {
            match notes.iter_mut().find(|(known, _)| *known == note) {
                Some((_, versions)) => versions.push(&member.version),
                None => notes.push((note, vec![&member.version])),
            }
        }
    }
    let with_versions = |(note, versions): (String, Vec<&str>)| {
        if versions.len() == members.len() { note } else { format!("{}: {note}", versions.join(", ")) }
    };
    notes.into_iter().map(with_versions).collect()
}
