//! Applies a kernel's contract to the points of a test: leaves out what `where` rules out, and adds the saved inputs.

use super::Selection;
use super::model::MAX_CASES;
use super::selection::{ChosenPoints, spread};
use crate::base::Diagnostic;
use crate::input::testset::{Axis, KernelTestset, Variant};
use crate::spec::Point;

/// One test of a kernel's testset, with its sweeps.
pub struct Contract<'a> {
    pub testset: &'a dyn KernelTestset,
    pub variant: &'a Variant,
    pub axes: &'a [Axis],
}

/// What has become of a test's saved inputs.
#[derive(Default)]
pub struct Replays {
    pub points: Vec<Point>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<String>,
}

impl Contract<'_> {
    /// Does the same as [`Selection::choose`], but among the points that `where` admits. Those are numbered afresh.
    /// Of a sweep that is too large for a plan, only as many points as a plan can hold are looked at.
    pub fn choose(&self, selection: &Selection) -> Option<ChosenPoints> {
        let all = Selection::default().choose(self.axes)?;
        let is_sampled = selection.sample.is_some() || selection.max_samples.is_some();
        if all.count() > MAX_CASES && !is_sampled {
            return None;
        }
        let looked_at = ChosenPoints::Spread { count: all.count().min(MAX_CASES), total: all.count() };
        let point_at = |index: usize| looked_at.get(self.axes, index).0;
        let mut admitted: Vec<usize> = (0..looked_at.count() as usize).collect();
        admitted.retain(|&index| !self.testset.rules_out(self.variant, &point_at(index)));

        let total = admitted.len() as u128;
        let samples: Vec<u128> = match selection.sample.map(u128::from) {
            Some(sample) => Vec::from_iter((sample < total).then_some(sample)),
            None => {
                let count = selection.max_samples.map_or(total, |most| total.min(most.into()));
                (0..count).map(|index| spread(index, count, total)).collect()
            }
        };
        let chosen = samples.into_iter().map(|sample| (point_at(admitted[sample as usize]), Some(sample as u64)));
        Some(ChosenPoints::Listed(chosen.collect()))
    }

    /// The saved inputs whose points `is_wanted` takes. An input that the testset has since ruled out gets a warning.
    pub fn replays(&self, is_wanted: impl Fn(&Point) -> bool) -> Replays {
        let saved = self.testset.saved_inputs();
        let mut replays = Replays::default();
        for point in saved.points(self.variant, &self.testset.info().variants, self.axes) {
            match point {
                Err(error) => replays.errors.push(error),
                Ok(point) if !is_wanted(&point) => {}
                Ok(point) if self.admits_replay(&point) => replays.points.push(point),
                Ok(point) => {
                    let file = saved.replayed_at(&point).map_or("", |input| &input.at.file.name);
                    replays.warnings.push(format!("{file} is not replayed, since its testset rules that input out"));
                }
            }
        }
        replays
    }

    /// An input with an error is admitted, and gets that error when it is resolved.
    fn admits_replay(&self, point: &Point) -> bool {
        let limits = self.testset.fuzz_limits();
        let is_in_limits = self.axes.iter().zip(&point.0).all(|(axis, (_, value))| limits.allows(axis, value));
        if !is_in_limits || self.testset.rules_out(self.variant, point) {
            return false;
        }
        let Some(Ok(spec)) = self.testset.resolve_unvaried(self.variant, &[point]).pop() else { return true };
        let variation = self.testset.saved_inputs().replayed_at(point).and_then(|input| input.variation(&spec).ok());
        variation.is_none_or(|variation| limits.allows_variation(&spec, &variation))
    }
}
