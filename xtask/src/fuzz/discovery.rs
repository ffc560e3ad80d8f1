//! A failure that a search has found and shrunk, with the file that replays it.

use std::path::PathBuf;

use super::candidate::{Candidate, Purpose};
use super::departure::Departure;
use super::space::Space;
use super::symptom::Symptom;
use crate::base::{FindingKind, Key, text};
use crate::config::Sanitizers;
use crate::exec::CaseResult;
use crate::input::testset::{SavedHeader, SavedInputs, show_elements};
use crate::spec::Poison;

/// A message shows this many items of an array.
const MOST_SHOWN: usize = 12;
/// The name of an input ends in this many digits of its hash.
const NAME_DIGITS: usize = 6;

pub struct Discovery {
    /// The result has one finding, and the id by which `--case` replays the input.
    pub result: CaseResult,
    pub departures: Vec<Departure>,
    /// The values of the random arguments, such as `a = [513 x -32768], shift = 3`.
    pub values: String,
    /// A case of the sweep that fails as it stands needs no file.
    pub file: Option<InputFile>,
    /// The other tests that fail alike.
    pub also_in: Vec<String>,
    pub(super) candidate: Candidate,
    symptom: Symptom,
}

pub struct InputFile {
    /// Where the file is saved, beside its testset.
    pub path: PathBuf,
    pub text: String,
}

/// The text of the file that holds a candidate.
pub(super) fn render(space: &Space<'_>, candidate: &Candidate, sanitizer: Option<FindingKind>) -> String {
    let variant = &space.info.variant;
    let testset = space.test.testset.saved_inputs().testset_name();
    let header = SavedHeader { testset, function: variant.function.clone(), device: variant.device.clone(), sanitizer };
    header.render(&candidate.shape.point, &candidate.shape.spec, &candidate.variation)
}

fn show_values(candidate: &Candidate) -> String {
    let mut parts = Vec::new();
    for (input, bytes) in candidate.values() {
        let items = show_elements(input.element(), bytes);
        let shown = if input.is_array { text::short_list(items.iter(), MOST_SHOWN) } else { items.concat() };
        parts.push(format!("{} = {shown}", input.name));
    }
    match candidate.variation.poison {
        Poison::Positive => {}
        Poison::Negative => parts.push("the poison `junk`".to_owned()),
        Poison::Nan => parts.push("the poison `nan`".to_owned()),
    }
    parts.join(", ")
}

impl Discovery {
    pub(super) fn new(
        space: &Space<'_>,
        candidate: &Candidate,
        mut result: CaseResult,
        symptom: Symptom,
        departures: Vec<Departure>,
    ) -> Self {
        let values = show_values(candidate);
        result.observation = None;
        result.keep_one_finding(|finding| Symptom::of(finding) == symptom);
        let mut discovery =
            Self { result, departures, values, file: None, also_in: Vec::new(), candidate: candidate.clone(), symptom };
        if candidate.purpose != Purpose::Listed {
            discovery.add_file(space, candidate);
            discovery.describe_input(space);
        }
        discovery
    }

    fn add_file(&mut self, space: &Space<'_>, candidate: &Candidate) {
        let kind = self.symptom.kind;
        let input = render(space, candidate, Sanitizers::is_sanitizer(kind).then_some(kind));
        let name = format!("{}-{}", self.result.function, &Key::of(&input).to_string()[..NAME_DIGITS]);
        let message = text::printable(&text::one_line(&self.result.findings[0].message, 110));
        let text = format!(
            "# `crosscheck test` replays this input. When `crosscheck fuzz` found it, it gave:\n# {message}\n{input}"
        );
        let path = space.test.testset.saved_inputs().folder().join(SavedInputs::file_name(&name));
        self.result.id = space.info.case_id(&candidate.shape.point.with_fuzz_input(&name));
        self.file = Some(InputFile { path, text });
    }

    fn describe_input(&mut self, space: &Space<'_>) {
        let finding = &mut self.result.findings[0];
        let mut lines = Vec::from_iter(finding.detail.take());
        // The line that a random scalar has added says less than the values do.
        lines.retain(|detail| !detail.starts_with("with "));
        if !self.values.is_empty() {
            lines.push(format!("with {}", self.values));
            finding.inputs.take_if(|_| !self.values.contains("..."));
        }
        for departure in &self.departures {
            lines.push(format!("outside the testset: {}", departure.words()));
            lines.push(format!("  to rule that out, {}", departure.remedy(space)));
        }
        finding.detail = (!lines.is_empty()).then(|| lines.join("\n"));
    }

    /// Whether `other` shows nothing that this discovery does not.
    fn stands_for(&self, other: &Self) -> bool {
        let (own, others) = (&self.result, &other.result);
        let is_same_function = own.testset == others.testset && own.function == others.function;
        self.symptom == other.symptom
            && (self.symptom.line.is_some()
                || (is_same_function && Departure::are_among(&self.departures, &other.departures)))
    }
}

/// Keeps one discovery of each fault, which is the one that lies closest to its testset. Those come first.
pub fn distinct(mut discoveries: Vec<Discovery>) -> Vec<Discovery> {
    discoveries.sort_by_key(|discovery| discovery.departures.len());
    let mut kept: Vec<Discovery> = Vec::new();
    for discovery in discoveries {
        let test = discovery.result.test_name();
        match kept.iter_mut().find(|known| known.stands_for(&discovery)) {
            Some(known) if known.result.test_name() == test || known.also_in.contains(&test) => {}
            Some(known) => known.also_in.push(test),
            None => kept.push(discovery),
        }
    }
    kept
}
