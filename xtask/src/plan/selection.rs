//! Which points of a test's sweeps the flags choose.

use std::collections::{BTreeMap, HashSet};
use std::str::FromStr;

use regex::Regex;

use super::CaseId;
use crate::base::text;
use crate::spec::{Param, Point};
use crate::testset::{Axis, Values, Variant};

/// The most cases in a plan.
pub const MAX_CASES: u128 = 2_000_000;

#[derive(Debug, Default)]
pub struct Selection {
    pub function: Option<Regex>,
    pub device: Option<Regex>,
    /// Where this is given, only these cases run, and those of `whole_testsets`.
    pub cases: Option<Vec<CaseId>>,
    pub whole_testsets: Vec<String>,
    /// Whether an id that names no test is an error. One from an old report may be stale.
    pub cases_must_exist: bool,
    pub sample: Option<u64>,
    pub max_samples: Option<u64>,
    pub overrides: Vec<Override>,
}

/// `--set NAME=1,2,8..12`
#[derive(Debug, Clone)]
pub struct Override {
    pub name: String,
    /// The flag's value, as it was typed.
    pub written: String,
    parts: Vec<Part>,
}

#[derive(Debug, Clone)]
enum Part {
    One(String),
    Range(Values),
}

impl FromStr for Override {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (name, values) = written.split_once('=').ok_or("expected NAME=1,2,8 or NAME=1..40")?;
        let part = |part: &str| match part.split_once("..").map(|(from, to)| (Param::parse(from), Param::parse(to))) {
            _ if part.is_empty() => Err("a value is empty".to_owned()),
            None => Ok(Part::One(part.to_owned())),
            Some((Param::Integer(from), Param::Integer(to))) => {
                Values::range(from, to, 1).map(Part::Range).ok_or(format!("the range {part} has no values"))
            }
            Some(_) => Err(format!("the range {part} needs an integer at each end")),
        };
        let parts: Vec<Part> = values.split(',').map(str::trim).map(part).collect::<Result<_, _>>()?;
        let count = |part: &Part| if let Part::Range(range) = part { range.count() } else { 1 };
        if parts.len() > 1 && parts.iter().map(count).fold(0, u128::saturating_add) > MAX_CASES {
            return Err(format!("these are more values than the limit of {MAX_CASES} cases"));
        }
        Ok(Self { name: name.trim().to_owned(), written: written.to_owned(), parts })
    }
}

impl Override {
    fn values(&self, original: &Values) -> Values {
        if let [Part::Range(range)] = &self.parts[..] {
            return range.clone();
        }
        let mut values = Vec::new();
        for part in &self.parts {
            match part {
                Part::One(written) => values.push(value_of(original, written).0),
                Part::Range(range) => values.extend((0..range.count()).map(|index| range.get(index))),
            }
        }
        let mut seen = HashSet::new();
        values.retain(|value| seen.insert(value.to_string()));
        Values::List(values)
    }
}

/// The sweep's own value that is spelled so, with its index; or else whatever the text reads as among such values.
fn value_of(values: &Values, written: &str) -> (Param, Option<u128>) {
    match values.position(written) {
        Some(index) => (values.get(index), Some(index)),
        None if values.is_text() => (Param::Text(written.into()), None),
        None => (Param::parse(written), None),
    }
}

/// Chosen points, not yet expanded.
pub enum Chosen {
    /// `count` of the `total` samples, spread evenly.
    Spread {
        count: u128,
        total: u128,
    },
    Listed(Vec<(Point, Option<u64>)>),
}

impl Chosen {
    pub fn count(&self) -> u128 {
        match self {
            Self::Spread { count, .. } => *count,
            Self::Listed(points) => points.len() as u128,
        }
    }

    /// A point, with its sample number.
    pub fn get(&self, axes: &[Axis], index: usize) -> (Point, Option<u64>) {
        match *self {
            Self::Listed(ref points) => points[index].clone(),
            Self::Spread { count, total } => {
                let sample = (index as u128 * (total - 1) + (count - 1) / 2) / (count - 1).max(1);
                (point_at(axes, sample), Some(sample as u64))
            }
        }
    }
}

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

    /// Whether any case of a testset can be chosen, judged by its id alone.
    pub fn may_take_from(&self, testset: &str) -> bool {
        let names_it = |id: &CaseId| id.as_str().strip_prefix(testset).is_some_and(|rest| rest.starts_with(':'));
        self.takes_whole(testset) || self.cases.iter().flatten().any(names_it)
    }

    /// Whether an earlier run has chosen, so that testsets which the flags are meant for may not have been read.
    pub fn is_partial(&self) -> bool {
        self.cases.is_some() && !self.cases_must_exist
    }

    pub fn takes_whole(&self, testset: &str) -> bool {
        self.cases.is_none() || self.whole_testsets.iter().any(|whole| whole == testset)
    }

    pub fn apply_overrides(&self, axes: &mut [Axis]) {
        for axis in axes {
            if let Some(chosen) = self.overrides.iter().rfind(|chosen| *chosen.name == *axis.name) {
                axis.values = chosen.values(&axis.values);
            }
        }
    }

    /// `None` where the sweeps have more points than can be numbered.
    pub fn choose(&self, axes: &[Axis]) -> Option<Chosen> {
        let total =
            axes.iter().try_fold(1u64, |total, axis| total.checked_mul(axis.values.count().try_into().ok()?))?;
        Some(match self.sample {
            Some(sample) => {
                Chosen::Listed(Vec::from_iter((sample < total).then(|| (point_at(axes, sample.into()), Some(sample)))))
            }
            None => Chosen::Spread { count: total.min(self.max_samples.unwrap_or(total)).into(), total: total.into() },
        })
    }

    /// The points that `--case` names in the test `name`, in the sweep's order.
    pub fn named_points(&self, name: &str, axes: &[Axis]) -> Result<Chosen, String> {
        let mut points = BTreeMap::new();
        for id in self.cases.iter().flatten() {
            let Some(params) = params_of(id, name) else { continue };
            match parse_point(params, axes) {
                Some((point, sample)) => {
                    drop(points.insert((sample.unwrap_or(u64::MAX), point.to_string()), (point, sample)))
                }
                None if self.cases_must_exist => {
                    let form = text::join(axes.iter().map(|axis| format!("{}=VALUE", axis.name)), ",");
                    return Err(format!("--case {id}: this test's ids have the form {name}:{form}"));
                }
                // The test's sweeps have changed since this case failed, so any of its cases may be that one now.
                None => return Ok(self.choose(axes).unwrap_or(Chosen::Listed(Vec::new()))),
            }
        }
        Ok(Chosen::Listed(points.into_values().collect()))
    }
}

/// What follows the test's name in `id`, if it is that test's.
pub fn params_of<'a>(id: &'a CaseId, test: &str) -> Option<&'a str> {
    let rest = id.as_str().strip_prefix(test)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') }
}

/// A value ends where the next sweep's name begins, so text with commas in it survives.
fn parse_point(params: &str, axes: &[Axis]) -> Option<(Point, Option<u64>)> {
    let (mut rest, mut point, mut sample) = (params, Point::default(), Some(0u128));
    for (position, axis) in axes.iter().enumerate() {
        rest = rest.strip_prefix(&*axis.name)?.strip_prefix('=')?;
        let end = axes.get(position + 1).map_or(Some(rest.len()), |next| rest.find(&format!(",{}=", next.name)))?;
        let (value, index) = value_of(&axis.values, &rest[..end]);
        if index.is_none() && rest[..end].contains(',') && rest[..end].contains('=') {
            return None;
        }
        sample =
            sample.zip(index).and_then(|(sample, index)| sample.checked_mul(axis.values.count())?.checked_add(index));
        point.0.push((axis.name.clone(), value));
        rest = rest.get(end + 1..).unwrap_or("");
    }
    rest.is_empty().then(|| (point, sample.and_then(|sample| sample.try_into().ok())))
}

#[cfg(test)]
mod tests {
    use super::*;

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
