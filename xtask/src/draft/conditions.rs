//! Learns the conditions that tell the sizes that a function accepts from the others, such as `first <= len`.

use super::formula::Formula;
use super::model::Condition;
use super::variables::SOME_SIZES;

/// A condition must rule out so many calls that went wrong, or it may well hold by chance.
const LEAST_EVIDENCE: usize = 2;
const MOST_CONDITIONS: usize = 3;

/// Gives conditions on `sizes` that hold at all `good` values, and rule out as many `bad` values as they can.
pub fn learn(sizes: &[usize], good: &[&[i64]], mut bad: Vec<&[i64]>) -> Vec<Condition> {
    let mut candidates = candidates(sizes);
    candidates.retain(|condition| good.iter().all(|values| condition.holds(values)));
    let mut learnt = Vec::new();
    while learnt.len() < MOST_CONDITIONS {
        let evidence = |condition: &&Condition| bad.iter().filter(|values| !condition.holds(values)).count();
        let Some(best) = candidates.iter().rev().max_by_key(evidence).filter(|best| evidence(best) >= LEAST_EVIDENCE)
        else {
            break;
        };
        bad.retain(|values| best.holds(values));
        learnt.push(best.clone());
    }
    learnt
}

/// The simplest conditions come first.
fn candidates(sizes: &[usize]) -> Vec<Condition> {
    let at_most = |low: &[usize], high: &[usize], less: i64| {
        Condition::AtMost(Formula::of_variables(low, 0), Formula::of_variables(high, -less))
    };
    let pairs: Vec<[usize; 2]> =
        sizes.iter().flat_map(|&a| sizes.iter().map(move |&b| [a, b])).filter(|[a, b]| a != b).collect();
    let mut all = Vec::new();
    for &[a, b] in &pairs {
        all.extend([at_most(&[a], &[b], 0), at_most(&[a], &[b], 1), Condition::Multiple(a, b)]);
    }
    if sizes.len() > SOME_SIZES {
        return all;
    }
    let sums: Vec<&[usize; 2]> = pairs.iter().filter(|[a, b]| a < b).collect();
    for sum in &sums {
        for other in sizes.iter().filter(|other| !sum.contains(other)) {
            all.extend([at_most(*sum, &[*other], 0), at_most(&[*other], *sum, 0), at_most(&[*other], *sum, 1)]);
        }
        for other in sums.iter().filter(|other| other.iter().all(|size| !sum.contains(size))) {
            all.extend([at_most(*sum, *other, 0), at_most(*sum, *other, 1)]);
        }
    }
    all
}
