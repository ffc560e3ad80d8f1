//! Builds the functions that are drafted, and measures each in a session on the simulator.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::measure::measure;
use super::model::{Item, Model, Part};
use super::prober::Prober;
use crate::base::{Cache, Diagnostic, files, interrupt, parallel, text};
use crate::build::{Builder, Built, Program, Request, Role, Target};
use crate::config::Device;
use crate::coverage::FunctionLines;
use crate::input::headers::Prototype;
use crate::plan::TestInfo;
use crate::platform::{Observer, Platform};
use crate::spec::{CaseSpec, Signature};

/// What has kept a function from being measured.
pub enum Obstacle {
    /// A header declares the function, and nothing defines it.
    Undefined,
    Other(String),
}

/// The positions of a subject, and of a function among its members.
pub type Place = (usize, usize);
pub type Outcome = (Place, Result<Model, Obstacle>);

/// Where functions are measured.
pub struct Lab<'a> {
    pub target: LabTargets<'a>,
    /// The same sources give a draft its expected results, if they build for this target.
    pub host: LabTargets<'a>,
    pub device: Arc<Device>,
    pub platform: &'a Platform<'a>,
    /// The observer watches blocks, steps and footprints.
    pub observer: Observer,
    pub cache: Cache,
}

/// The device on one platform. A function with 16-bit floats may need another compiler, which may be missing.
pub struct LabTargets<'a> {
    pub usual: Target<'a>,
    pub for_half_floats: Result<Target<'a>, Diagnostic>,
}

impl LabTargets<'_> {
    /// Gives one answer for each probe, in order. `ask` answers the requests for one target.
    fn ask_each<T>(&self, probes: &[&Probe], ask: impl Fn(&Target<'_>, &[Request<'_>]) -> Vec<T>) -> Vec<T> {
        let requests = probes.iter().map(|probe| probe.request());
        let (of_half_floats, usual): (Vec<Request<'_>>, Vec<Request<'_>>) =
            requests.partition(Request::has_half_floats);
        let answer = |target: &Target<'_>, requests: &[Request<'_>]| {
            if requests.is_empty() { Vec::new().into_iter() } else { ask(target, requests).into_iter() }
        };
        let mut usual = answer(&self.usual, &usual);
        let mut of_half_floats = answer(self.for_half_floats.as_ref().unwrap_or(&self.usual), &of_half_floats);
        let next =
            |probe: &&Probe| if probe.request().has_half_floats() { of_half_floats.next() } else { usual.next() };
        probes.iter().filter_map(next).collect()
    }

    fn build(&self, probes: &[&Probe]) -> Vec<Built> {
        self.ask_each(probes, |target, requests| Builder::build(target, requests))
    }
}

/// A first draft, read back as the test that is built for measuring.
pub struct Probe {
    pub place: Place,
    pub model: Model,
    pub test: TestInfo,
    pub spec: CaseSpec,
    pub signature: [Signature; 1],
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined => f.write_str("no source of the library defines it"),
            Self::Other(why) => f.write_str(why),
        }
    }
}

/// Adds to the reason why a function was not measured that one of its arguments has a type that no draft can fill.
pub fn with_likely_cause(why: String, model: &Model) -> String {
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
    /// Builds all the functions first, since a thread that waits for a build would take up other work meanwhile.
    pub(super) fn measure_all(&self, probes: Vec<Probe>, listener: &(dyn Fn(usize) + Sync)) -> Vec<Outcome> {
        let (undefined, probes) = self.split_off_undefined(probes);
        let mut outcomes = Vec::from_iter(undefined.iter().map(|probe| (probe.place, Err(Obstacle::Undefined))));
        let mut by_program: Vec<(Arc<Program>, Vec<&Probe>)> = Vec::new();
        for (probe, built) in probes.iter().zip(self.target.build(&Vec::from_iter(&probes))) {
            match built.program.clone() {
                Ok(program) => match by_program.iter_mut().find(|(known, _)| known.key == program.key) {
                    Some((_, known)) => known.push(probe),
                    None => by_program.push((program, vec![probe])),
                },
                Err(finding) => {
                    let words = built.tool_errors().first().copied().unwrap_or(&finding.message);
                    let mut why = format!("it does not build: {}", text::one_line(words, 160));
                    if let Some(advice) = built.advice.as_ref().filter(|advice| !why.contains(*advice)) {
                        why += &format!("; {advice}");
                    }
                    outcomes.push((probe.place, Err(Obstacle::Other(why))));
                }
            }
        }
        listener(outcomes.len());
        let measured = parallel::map(by_program, |(program, probes)| self.measure(&program, &probes, listener));
        outcomes.extend(measured.into_iter().flatten());
        self.try_host(&probes, &mut outcomes);
        outcomes
    }

    /// Gives first the probes of the functions that are only declared, as those of another library often are.
    fn split_off_undefined(&self, probes: Vec<Probe>) -> (Vec<Probe>, Vec<Probe>) {
        let mut headers: BTreeMap<PathBuf, String> = BTreeMap::new();
        let (mut suspects, mut defined): (Vec<Probe>, Vec<Probe>) = probes.into_iter().partition(|probe| {
            let Prototype { name, file, .. } = &*probe.model.prototype;
            let read = || text::without_c_comments(&files::source_text(Path::new(""), &file.to_string_lossy()));
            is_only_declared(name, headers.entry(file.clone()).or_insert_with(read))
        });
        let lack = self
            .target
            .ask_each(&Vec::from_iter(&suspects), |target, requests| Builder::lack_their_functions(target, requests));
        let mut lack = lack.into_iter();
        defined.extend(suspects.extract_if(.., |_| lack.next() == Some(false)));
        (suspects, defined)
    }

    /// Notes in the models that would take their reference from the host if they do not build there.
    fn try_host(&self, probes: &[Probe], outcomes: &mut [Outcome]) {
        let mut chosen = Vec::new();
        let mut models = Vec::new();
        for (place, outcome) in outcomes {
            let Ok(model) = outcome else { continue };
            if model.exact.is_none() && model.host_obstacle.is_none() {
                chosen.extend(probes.iter().find(|probe| probe.place == *place));
                models.push(model);
            }
        }
        for (model, built) in models.into_iter().zip(self.host.build(&chosen)) {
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
