//! Holds each entrant of a race against the baseline, on the cases that both have passed.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

use crate::config::VLEN;
use crate::exec::CaseResult;
use crate::report::footprints::FunctionSizes;
use crate::report::grouping::group_by;
use crate::spec::NUMBERING_SWEEPS;

/// The name of the size where the testset's `ops` stands for several parameters.
const OPS: &str = "ops";
/// Two speed-ups that differ by less than this part are the same, since means are rounded.
const ROUNDING: f64 = 1e-9;
/// Where the lead changes more often than this, only the last leader is named.
const MOST_LEADERS: usize = 4;

/// One implementation, with its cases.
pub struct Entrant<'r> {
    pub name: String,
    /// The name of the function or the device.
    pub stem: &'r str,
    /// The cases that count.
    pub cases: Vec<&'r CaseResult>,
    pub failed: usize,
    pub sizes: FunctionSizes,
}

/// The implementations of one testset, on one device or of one function.
pub struct Race {
    pub testset: String,
    /// The device or the function that all entrants share.
    pub ground: String,
    /// What an entrant is: a version or a device.
    pub noun: &'static str,
    /// What the costs are counted in.
    pub unit: &'static str,
    /// The name of the size, if the cases have several sizes.
    pub axis: Option<String>,
    pub standings: Vec<Standing>,
    /// The index of the baseline among the standings.
    pub baseline: usize,
}

/// How one entrant has fared.
pub struct Standing {
    pub name: String,
    pub stem: String,
    /// The number of points at which both the entrant and the baseline have passed.
    pub paired: usize,
    pub failed: usize,
    /// The geometric mean of the baseline's cost over the entrant's.
    pub speed_up: Option<f64>,
    pub cost_per_op: Option<f64>,
    pub sizes: FunctionSizes,
    /// Each size with its speed-up, from the smallest size on.
    pub by_size: Vec<(f64, f64)>,
}

/// The mean cost of an entrant's cases at one point.
struct Measure<'r> {
    case: &'r CaseResult,
    cost: f64,
}

/// An entrant's measures, by their points.
type Measures<'r> = BTreeMap<String, Measure<'r>>;

impl Race {
    pub fn new(testset: &str, ground: &str, noun: &'static str, entrants: &[Entrant<'_>], baseline: usize) -> Self {
        let of_baseline = &entrants[baseline].cases;
        let mut shared = Vec::from_iter(of_baseline[0].params.keys().map(String::as_str));
        shared.retain(|&name| entrants.iter().flat_map(|one| &one.cases).all(|case| case.params.contains_key(name)));
        let axis = choose_axis(of_baseline, &shared);
        let all = Vec::from_iter(entrants.iter().map(|entrant| measures(&entrant.cases, &shared)));
        let mut common = Vec::from_iter(all[baseline].keys());
        for (_, own) in entrants.iter().zip(&all).filter(|(entrant, _)| entrant.failed == 0) {
            if common.iter().any(|&point| own.contains_key(point)) {
                common.retain(|&point| own.contains_key(point));
            }
        }
        let standing = |(entrant, own)| Standing::new(entrant, own, &all[baseline], &common, axis);
        Self {
            testset: testset.to_owned(),
            ground: ground.to_owned(),
            noun,
            unit: if of_baseline[0].counters.cycles.is_some() { "cycles" } else { "instructions" },
            axis: axis.map(str::to_owned),
            standings: entrants.iter().zip(&all).map(standing).collect(),
            baseline,
        }
    }

    /// Says how an entrant stands against the baseline at the largest size, and from which size on.
    pub fn course_of(&self, index: usize) -> String {
        let standing = &self.standings[index];
        if index == self.baseline {
            return "the baseline".to_owned();
        }
        let side = |&(_, speed_up): &(f64, f64)| compare(speed_up, 1.0);
        let Some(last) = standing.by_size.chunk_by(|one, next| side(one) == side(next)).next_back() else {
            return if standing.failed > 0 { "no passing case" } else { "no case in common" }.to_owned();
        };
        let has_side = |wanted: Ordering| standing.by_size.iter().any(|point| side(point) == wanted);
        let word = match side(&last[0]) {
            Ordering::Greater => "faster",
            Ordering::Less => "slower",
            Ordering::Equal => "as fast",
        };
        match &self.axis {
            None => word.to_owned(),
            Some(_) if last.len() == standing.by_size.len() => format!("{word} at every size"),
            Some(_) if side(&last[0]).is_eq() && !has_side(Ordering::Less) => "never slower".to_owned(),
            Some(_) if side(&last[0]).is_eq() && !has_side(Ordering::Greater) => "never faster".to_owned(),
            Some(axis) => format!("{word} from {axis}={}", last[0].0),
        }
    }

    /// The name of the size, and the baseline's largest value of it.
    pub fn largest_size(&self) -> Option<(&str, f64)> {
        Some((self.axis.as_deref()?, self.standings[self.baseline].by_size.last()?.0))
    }

    /// The entrants that are fit to ship, because none of their cases has failed.
    pub fn sound_entrants(&self) -> impl Iterator<Item = &Standing> {
        self.standings.iter().filter(|standing| standing.failed == 0 && standing.paired > 0)
    }

    /// Names the fastest sound entrant of each stretch of sizes. A leader keeps its place through a tie.
    pub fn leaders(&self) -> Option<String> {
        let mut stretches: Vec<(f64, &Standing)> = Vec::new();
        for &(size, _) in &self.standings[self.baseline].by_size {
            let mut best: Option<(&Standing, f64)> = None;
            for standing in stretches.last().map(|(_, leader)| *leader).into_iter().chain(self.sound_entrants()) {
                let Some(speed_up) = standing.speed_up_at(size) else { continue };
                if best.is_none_or(|(_, most)| compare(speed_up, most).is_gt()) {
                    best = Some((standing, speed_up));
                }
            }
            if let Some((leader, _)) = best
                && stretches.last().is_none_or(|(_, last)| last.name != leader.name)
            {
                stretches.push((size, leader));
            }
        }
        let (Some(axis), [_, _, ..]) = (&self.axis, &stretches[..]) else {
            return stretches.first().map(|(_, leader)| leader.name.clone());
        };
        let hidden = if stretches.len() > MOST_LEADERS { stretches.len() - 1 } else { 0 };
        let words = stretches[hidden..].iter().map(|(size, leader)| format!("{} from {axis}={size}", leader.name));
        Some(Vec::from_iter(words).join("; "))
    }
}

impl Standing {
    pub fn speed_up_at(&self, size: f64) -> Option<f64> {
        let index = self.by_size.binary_search_by(|(at, _)| at.total_cmp(&size)).ok()?;
        Some(self.by_size[index].1)
    }

    /// The costs for each operation can be compared only over the same points, which are those in `common`.
    fn new(
        entrant: &Entrant<'_>,
        own: &Measures<'_>,
        baseline: &Measures<'_>,
        common: &[&String],
        axis: Option<&str>,
    ) -> Self {
        let pairs = Vec::from_iter(own.iter().filter_map(|(point, own)| Some((own, baseline.get(point)?))));
        let speed_up_of = |pairs: &[(&Measure<'_>, &Measure<'_>)]| {
            let logarithms = pairs.iter().map(|(own, baseline)| (baseline.cost / own.cost).ln());
            (logarithms.sum::<f64>() / pairs.len() as f64).exp()
        };
        let size = |baseline: &Measure<'_>| axis.and_then(|axis| size_of(baseline.case, axis)).unwrap_or(0.0);
        let of_each_size = group_by(pairs.iter().copied(), |(_, baseline)| size(baseline).to_bits());
        let mut by_size = Vec::from_iter(of_each_size.iter().map(|pairs| (size(pairs[0].1), speed_up_of(pairs))));
        by_size.sort_by(|one, other| one.0.total_cmp(&other.0));

        let in_common = || common.iter().filter_map(|&point| own.get(point));
        let with_ops = || in_common().filter_map(|own| Some((own.cost, size_of(own.case, OPS)?)));
        let ops: f64 = with_ops().map(|(_, ops)| ops).sum();
        Self {
            name: entrant.name.clone(),
            stem: entrant.stem.to_owned(),
            paired: pairs.len(),
            failed: entrant.failed,
            speed_up: (!pairs.is_empty()).then(|| speed_up_of(&pairs)),
            cost_per_op: (ops > 0.0).then(|| with_ops().map(|(cost, _)| cost).sum::<f64>() / ops),
            sizes: entrant.sizes,
            by_size,
        }
    }
}

fn compare(one: f64, other: f64) -> Ordering {
    if (one / other - 1.0).abs() < ROUNDING { Ordering::Equal } else { one.total_cmp(&other) }
}

/// A point is the values of the `shared` parameters. An entrant has several cases there if it has further parameters.
fn measures<'r>(cases: &[&'r CaseResult], shared: &[&str]) -> Measures<'r> {
    let point_of = |case: &CaseResult| format!("{:?}", Vec::from_iter(shared.iter().map(|&name| &case.params[name])));
    let mut measures = BTreeMap::new();
    for alike in group_by(cases.iter().copied(), point_of) {
        let total: u64 = alike.iter().filter_map(|case| case.counters.cost()).sum();
        measures.insert(point_of(alike[0]), Measure { case: alike[0], cost: total as f64 / alike.len() as f64 });
    }
    measures
}

fn size_of(case: &CaseResult, axis: &str) -> Option<f64> {
    if axis == OPS { case.bench.as_ref()?.ops.map(|ops| ops as f64) } else { case.params.get(axis)?.as_f64() }
}

/// The size is the parameter that decides `ops`, or else `ops` itself. Without `ops`, it is the parameter with the most
/// values.
fn choose_axis<'s>(cases: &[&CaseResult], shared: &[&'s str]) -> Option<&'s str> {
    let distinct = |names: &[&str]| {
        let values_of = |case: &&CaseResult| -> Option<Vec<u64>> {
            names.iter().map(|name| size_of(case, name).map(f64::to_bits)).collect()
        };
        cases.iter().map(values_of).collect::<Option<HashSet<_>>>().map_or(0, |values| values.len())
    };
    let is_cores = |name: &str| {
        cases
            .iter()
            .all(|case| case.bench.as_ref().and_then(|key| key.cores).is_some_and(|cores| case.params[name] == cores))
    };
    let is_size = |name: &str| !NUMBERING_SWEEPS.contains(&name) && name != VLEN && !is_cores(name);
    let mut sizes = shared.iter().copied().filter(|&name| is_size(name) && distinct(&[name]) > 1);
    if distinct(&[OPS]) > 1 {
        return sizes.find(|&name| distinct(&[name, OPS]) == distinct(&[name])).or(Some(OPS));
    }
    sizes.rev().max_by_key(|&name| distinct(&[name]))
}
