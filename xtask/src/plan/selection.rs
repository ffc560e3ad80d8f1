//! Which tests the flags choose, and which points of each test's sweeps.

use std::collections::{BTreeMap, HashSet};

use regex::Regex;

use super::overrides::value_of;
use super::{CaseId, Override};
use crate::base::text;
use crate::input::testset::{Axis, Variant};
use crate::spec::Point;

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub function: Option<Regex>,
    pub device: Option<Regex>,
    /// Where this is given, only these cases run, and those of `whole_testsets`.
    pub cases: Option<Vec<CaseId>>,
    pub whole_testsets: Vec<String>,
    /// These cases get all the corner runs that any run could give them, so that they fail again as they have failed.
    pub with_all_corners: HashSet<CaseId>,
    /// Whether an id that names no test is an error. An id from an old report may be stale.
    pub cases_must_exist: bool,
    pub sample: Option<u64>,
    pub max_samples: Option<u64>,
    pub overrides: Vec<Override>,
}

/// The chosen points of one test. They are made one at a time, so that a huge sweep costs nothing until it is taken.
pub enum ChosenPoints {
    /// `count` of the `total` samples, spread evenly.
    Spread { count: u128, total: u128 },
    /// Points with their sample numbers.
    Listed(Vec<(Point, Option<u64>)>),
}

impl ChosenPoints {
    pub fn count(&self) -> u128 {
        match self {
            Self::Spread { count, .. } => *count,
            Self::Listed(points) => points.len() as u128,
        }
    }

    /// Gives a point with its sample number.
    pub fn get(&self, axes: &[Axis], index: usize) -> (Point, Option<u64>) {
        match *self {
            Self::Listed(ref points) => points[index].clone(),
            Self::Spread { count, total } => {
                let sample = spread(index as u128, count, total);
                (point_at(axes, sample), Some(sample as u64))
            }
        }
    }
}

/// The sample with this `index` among `count` that are spread evenly over `total`.
pub fn spread(index: u128, count: u128, total: u128) -> u128 {
    let gaps = count - 1;
    (index * (total - 1) + gaps / 2) / gaps.max(1)
}

/// The last sweep varies fastest.
fn point_at(axes: &[Axis], mut sample: u128) -> Point {
    let mut values = Vec::with_capacity(axes.len());
    for axis in axes.iter().rev() {
        values.push((axis.name.clone(), axis.values.get(sample % axis.values.count())));
        sample /= axis.values.count();
    }
    values.reverse();
    Point(values)
}

impl Selection {
    pub fn takes_everything(&self) -> bool {
        let has_filter = self.function.is_some() || self.device.is_some() || self.cases.is_some();
        !has_filter && self.sample.is_none() && self.max_samples.is_none() && self.overrides.is_empty()
    }

    pub fn takes(&self, variant: &Variant) -> bool {
        self.function.as_ref().is_none_or(|regex| regex.is_match(&variant.function))
            && self.device.as_ref().is_none_or(|regex| regex.is_match(&variant.device))
    }

    /// Whether any case of a testset can be chosen, judged by the testset's id alone.
    pub fn may_take_from(&self, testset: &str) -> bool {
        self.takes_whole(testset) || self.cases.iter().flatten().any(|id| id.is_of_testset(testset))
    }

    /// Whether an earlier run has chosen, so that testsets which the flags are meant for may not have been read.
    pub fn is_partial(&self) -> bool {
        self.cases.is_some() && !self.cases_must_exist
    }

    pub fn takes_whole(&self, testset: &str) -> bool {
        self.cases.is_none() || self.whole_testsets.iter().any(|whole| whole == testset)
    }

    /// Of two overrides for one sweep, the last counts.
    pub fn apply_overrides(&self, axes: &mut [Axis]) {
        for axis in axes {
            if let Some(chosen) = self.overrides.iter().rfind(|chosen| *chosen.name == *axis.name) {
                axis.values = chosen.values(&axis.values);
            }
        }
    }

    /// Applies `--sample` and `--max-samples`. Gives `None` where the sweeps have more points than can be numbered.
    pub fn choose(&self, axes: &[Axis]) -> Option<ChosenPoints> {
        let mut total = 1_u64;
        for axis in axes {
            total = total.checked_mul(axis.values.count().try_into().ok()?)?;
        }
        Some(match self.sample {
            Some(sample) if sample < total => ChosenPoints::Listed(vec![(point_at(axes, sample.into()), Some(sample))]),
            Some(_) => ChosenPoints::Listed(Vec::new()),
            None => {
                let count = total.min(self.max_samples.unwrap_or(total));
                ChosenPoints::Spread { count: count.into(), total: total.into() }
            }
        })
    }

    /// Gives the points that `--case` names in one test, in the order of the sweeps.
    pub fn named_points(&self, test_name: &str, axes: &[Axis]) -> Result<ChosenPoints, String> {
        let mut points = BTreeMap::new();
        for id in self.cases.iter().flatten() {
            let Some(params) = id.params_in(test_name) else { continue };
            if id.replays_fuzz_input() {
                continue;
            }
            match parse_point(params, axes) {
                Some((point, sample)) => {
                    let order = (sample.unwrap_or(u64::MAX), point.to_string());
                    points.insert(order, (point, sample));
                }
                None if self.cases_must_exist => {
                    let form = text::join(axes.iter().map(|axis| format!("{}=VALUE", axis.name)), ",");
                    return Err(format!("--case {id}: this test's ids have the form {test_name}:{form}"));
                }
                // The test's sweeps have changed since this case failed, so any of its cases may be that one now.
                None => return Ok(self.choose(axes).unwrap_or(ChosenPoints::Listed(Vec::new()))),
            }
        }
        Ok(ChosenPoints::Listed(points.into_values().collect()))
    }
}

/// Reads the parameters of a case id. Also gives the point's sample number, if the sweeps list all of its values.
fn parse_point(params: &str, axes: &[Axis]) -> Option<(Point, Option<u64>)> {
    let mut rest = params;
    let mut point = Point::default();
    let mut sample = Some(0_u128);
    for (position, axis) in axes.iter().enumerate() {
        rest = rest.strip_prefix(&*axis.name)?.strip_prefix('=')?;
        // A value ends where the next sweep's name begins, so that text with commas in it survives.
        let end = match axes.get(position + 1) {
            Some(next) => rest.find(&format!(",{}=", next.name))?,
            None => rest.len(),
        };
        let written = &rest[..end];
        let index = axis.values.position(written);
        let holds_another_param = index.is_none() && written.contains(',') && written.contains('=');
        if holds_another_param {
            return None;
        }
        sample = sample.and_then(|sample| sample.checked_mul(axis.values.count())?.checked_add(index?));
        point.0.push((axis.name.clone(), value_of(&axis.values, written)));
        rest = rest.get(end + 1..).unwrap_or("");
    }
    let sample = sample.and_then(|sample| u64::try_from(sample).ok());
    rest.is_empty().then_some((point, sample))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::testset::Values;

    #[test]
    fn any_override_is_refused_or_gives_ids_that_name_its_points() {
        let deep = format!("n={}{}", "[".repeat(50_000), "]".repeat(50_000));
        let check = |written: &[u8]| {
            let Ok(chosen) = String::from_utf8_lossy(written).parse::<Override>() else { return };
            let mut axes = [Axis { name: "n".into(), values: Values::range(-5, 5, 2).unwrap() }];
            let selection = Selection { overrides: vec![chosen], max_samples: Some(3), ..Selection::default() };
            selection.apply_overrides(&mut axes);
            let Some(chosen) = selection.choose(&axes) else { return };
            for (point, sample) in (0..chosen.count() as usize).map(|index| chosen.get(&axes, index)) {
                assert_eq!(parse_point(&point.to_string(), &axes).map(|(_, found)| found), Some(sample));
            }
        };
        check(deep.as_bytes());
        crate::base::fuzz::mutations(&[b"n=1,2,8", b"n=-3..40", b"n=0x10,1.5,true,[1 [2]],up"], check);
    }
}
