//! Finds the saved inputs of one testset, and makes a case of each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{SavedInput, outdated};
use crate::base::{Key, Result, SourceFile, files};
use crate::config::{CornerFlags, CornerRules, CornerSettings};
use crate::corners::Input;
use crate::input::testset::{Axis, Context, Found, FuzzLimits, Variant};
use crate::spec::{CaseSpec, Point, Variation};

const SUFFIX: &str = ".finding.toml";

/// The saved inputs of one testset.
#[derive(Default)]
pub struct SavedInputs {
    /// The testset's own file.
    pub testset_path: PathBuf,
    /// An input's name is that of its file, without the suffix.
    by_name: BTreeMap<String, SavedInput>,
    /// Whether the testset's tolerances hold without the allowance of corner runs.
    is_strict: bool,
}

impl SavedInputs {
    pub fn load(
        found: &Found,
        variants: &[Variant],
        corners: Option<&CornerSettings>,
        context: &Context<'_>,
    ) -> Result<Self> {
        let rules = CornerRules::whether_on_or_off(&CornerFlags::default(), &context.project.corners, corners);
        let mut all = Self { testset_path: found.path.clone(), by_name: BTreeMap::new(), is_strict: rules.is_strict };
        let unsaved = context.fuzz_folder.map(|folder| Self::unsaved_folder(folder, &found.id));
        for entry in
            unsaved.iter().map(PathBuf::as_path).chain([all.folder()]).flat_map(files::entries).collect::<Vec<_>>()
        {
            let file_name = entry.file_name().to_string_lossy().into_owned();
            let Some(name) = file_name.strip_suffix(SUFFIX).filter(|name| !name.starts_with('.')) else { continue };
            let input = SavedInput::parse(&SourceFile::read(&entry.path(), &context.project.root)?)?;
            let header = &input.header;
            if header.testset != all.testset_name() {
                if !all.folder().join(&header.testset).is_file() {
                    return Err(outdated(
                        &input.at,
                        format!("there is no testset {} beside this file", header.testset),
                    ));
                }
            } else if variants.iter().any(|variant| variant.function == header.function) {
                all.by_name.insert(name.to_owned(), input);
            } else {
                return Err(outdated(&input.at, format!("the testset does not test {}", header.function)));
            }
        }
        Ok(all)
    }

    /// The folder of the testset, where its inputs are saved.
    pub fn folder(&self) -> &Path {
        self.testset_path.parent().unwrap_or(&self.testset_path)
    }

    /// The name of the testset's file.
    pub fn testset_name(&self) -> String {
        self.testset_path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Where `fuzz` leaves all findings of the testset with this id, for a `--case` that names one.
    pub fn unsaved_folder(fuzz_folder: &Path, testset: &str) -> PathBuf {
        fuzz_folder.join("findings").join(Key::of(testset).to_string())
    }

    pub fn file_name(name: &str) -> String {
        format!("{name}{SUFFIX}")
    }

    /// The input that a point replays, if it replays one.
    pub fn replayed_at(&self, point: &Point) -> Option<&SavedInput> {
        self.by_name.get(point.fuzz_input()?)
    }

    /// The points that replay the inputs of one of `variants`. An input whose device is gone is replayed on all.
    pub fn points(&self, variant: &Variant, variants: &[Variant], axes: &[Axis]) -> Vec<Result<Point>> {
        let mut points = Vec::new();
        for (name, input) in self.by_name.iter().filter(|(_, input)| input.header.function == variant.function) {
            let is_its = |other: &Variant| other.function == variant.function && other.device == input.header.device;
            if is_its(variant) || !variants.iter().any(is_its) {
                points.push(input.point(axes).map(|point| point.with_fuzz_input(name)));
            }
        }
        points
    }

    /// Gives `spec` the input that its `point` replays, if there is one.
    pub fn apply(&self, point: &Point, spec: CaseSpec) -> Result<CaseSpec> {
        let Some(input) = self.replayed_at(point) else { return Ok(spec) };
        Ok(input.variation(&spec)?.apply_to(&Arc::new(spec), self.is_strict))
    }
}

impl FuzzLimits {
    /// Whether `variation` keeps to these limits, and to the ranges and alignments of `spec`.
    pub fn allows_variation(&self, spec: &CaseSpec, variation: &Variation) -> bool {
        let is_in_range = |input: &Input| {
            let mut values = variation.values.iter().filter(|(arg, _)| *arg == input.arg);
            let is_listed = |bytes: &[u8]| input.element().load_all(bytes).all(|bits| input.is_listed(bits));
            (input.is_open && self.special_floats) || values.all(|(_, bytes)| is_listed(bytes))
        };
        let is_possible = |&(owner, bytes): &(usize, usize)| {
            self.offsets && Variation::possible_shifts(spec, owner).any(|shift| shift == bytes)
        };
        let may_repeat = self.repeat && Variation::can_repeat(spec);
        Input::all(spec).iter().all(is_in_range)
            && variation.shifts.iter().all(is_possible)
            && (may_repeat || !variation.is_repeated)
    }
}
