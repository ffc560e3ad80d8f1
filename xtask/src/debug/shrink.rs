//! Smaller forms of a case.

use std::time::Instant;

use crate::base::{FindingKind, interrupt};
use crate::reference::Prepared;
use crate::run::{CaseResult, Examiner, Ready};
use crate::spec::{ArgKind, CaseSpec, Data, Element, Param, Point, Reference, ScalarRole};
use crate::stimulus::StartState;

/// Whether the same thing goes wrong in the same place.
pub fn fails_alike(a: &CaseResult, b: &CaseResult) -> bool {
    let key = |result: &CaseResult| {
        let finding = result.findings.first()?.clone();
        // A hang is caught anywhere in its loop.
        Some((finding.kind, finding.arg, finding.source.filter(|_| finding.kind != FindingKind::Timeout)))
    };
    key(a).is_some() && key(a) == key(b)
}

/// `point` with the sweep at `axis` nearer to zero, the smallest first. `few` is for failures that are slow to try.
pub fn smaller_points(point: &Point, axis: usize, few: bool) -> Vec<Point> {
    let (name, Param::Integer(value)) = &point.0[axis] else { return Vec::new() };
    let (size, steps) = (value.abs(), if few { 3 } else { 34 });
    let mut sizes: Vec<i128> = (0..steps)
        .chain((1..if few { 2 } else { 24 }).flat_map(|shift| [size >> shift, size - (size >> shift)]))
        .collect();
    sizes.extend([size - 1]);
    sizes.retain(|smaller| (0..size).contains(smaller) && !["trial", "vector"].contains(&&**name));
    sizes.sort_unstable();
    sizes.dedup();
    let with = |size: i128| {
        let mut point = point.clone();
        point.0[axis].1 = Param::Integer(size * value.signum());
        point
    };
    sizes.into_iter().map(with).collect()
}

/// An argument's type and data, if its values are the seed's choice and not the testset's.
fn random_data(spec: &mut CaseSpec, arg: usize) -> Option<(Element, &mut Data)> {
    match &mut spec.args[arg].kind {
        ArgKind::Array(array) if array.is_read() => Some((array.ty.element, &mut array.data)),
        ArgKind::Scalar(scalar) if scalar.role == ScalarRole::Plain => Some((scalar.ty.element, &mut scalar.data)),
        _ => None,
    }
}

/// Sets ever shorter stretches of the random inputs to 0, then to 1, wherever the case still fails alike.
pub fn shrink_data<'a>(
    examiner: &mut Examiner<'a>,
    mut best: (Ready<'a>, CaseResult),
    deadline: Instant,
) -> (Ready<'a>, CaseResult) {
    let (test, runnable, planned) = (best.0.test, best.0.runnable, best.0.planned);
    let mut original = best.0.case.spec.clone();
    for (simple, arg) in [0.0, 1.0]
        .into_iter()
        .flat_map(|simple| (0..best.0.case.spec.args.len()).map(move |arg| (simple, arg)))
        .collect::<Vec<_>>()
    {
        let is_stored = matches!(original.reference, Reference::Stored(_));
        let Some((element, &mut Data::Random { low, high, .. })) =
            random_data(&mut original, arg).filter(|_| !is_stored)
        else {
            continue;
        };
        let bits = |value: f64| {
            let value = value.clamp(low.to_f64(), high.to_f64());
            if element.is_float() { element.nearest(value) } else { element.at_rank(value as i128) }
        };
        let (zero, target) = (bits(0.0), bits(simple));
        let mut bytes = match original.args[arg].array() {
            Some(_) => best.0.case.loaded(arg),
            None => element.pack(&[best.0.case.start.scalars[arg]]),
        };
        let len = bytes.len() / element.bytes();
        for width in std::iter::successors(Some(len.max(1)), |width| (*width > 1).then(|| width.div_ceil(2))) {
            for from in (0..len).step_by(width).take_while(|_| Instant::now() < deadline && !interrupt::requested()) {
                let mut simpler = bytes.clone();
                (from..len.min(from + width))
                    .filter(|&at| element.load(&bytes, at) != zero)
                    .for_each(|at| element.store(&mut simpler, at, target));
                let mut spec = best.0.case.spec.clone();
                let Some((_, data)) = random_data(&mut spec, arg).filter(|_| simpler != bytes) else { continue };
                *data = Data::Bytes(simpler.clone().into());
                let streams = best.0.case.streams.clone();
                let case =
                    Prepared { start: StartState::new(&spec, test.device.l1_bytes > 0, &streams), spec, streams };
                let ready: Vec<Ready<'a>> =
                    examiner.prepare(test, runnable, vec![(planned, case)]).into_iter().flatten().collect();
                let mut result = None;
                examiner.examine(&ready, |_, one| result.replace(one).is_none());
                if let Some(found) = ready.into_iter().zip(result).find(|(_, result)| fails_alike(result, &best.1)) {
                    (best, bytes) = (found, simpler);
                }
            }
        }
    }
    best
}
