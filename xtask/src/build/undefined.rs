//! Explains why a link has missed some symbols: a source that does not compile, or a misspelling.

use std::sync::Arc;

use super::failure::Failure;
use super::pool::Pool;
use crate::base::Finding;

/// Gives the failure of a broken source that defines a `missing` symbol, or else `failure` with guesses at the cause.
pub fn explain(failure: &Failure, missing: &[&str], pools: [&Pool; 2]) -> Arc<Failure> {
    for symbol in missing {
        for pool in pools {
            if let Some(broken) = pool.broken_definers(symbol).first() {
                return broken.failure.clone();
            }
        }
    }
    let mut paragraphs: Vec<String> = failure.finding.detail.iter().cloned().collect();
    let mut errors = failure.errors.clone();
    if let Some(name) = similar_name(missing, pools) {
        paragraphs.push(format!("did you mean `{name}`?"));
    }
    if let Some(suspect) = likeliest_broken_source(missing, pools) {
        let words = suspect.finding.detail.as_ref().unwrap_or(&suspect.finding.message);
        paragraphs.push(format!("it may be in a source that does not compile:\n{words}"));
        errors.lines.extend(suspect.errors.lines.iter().cloned());
    }
    let finding = Finding::clone(&failure.finding).with_detail(&paragraphs.join("\n"));
    Arc::new(Failure { finding: Arc::new(finding), errors })
}

/// A defined symbol that is one edit away from a missing symbol.
fn similar_name(missing: &[&str], pools: [&Pool; 2]) -> Option<String> {
    let mut defined = pools.map(Pool::symbols).concat();
    defined.sort();
    let similar_to = |symbol: &&str| defined.iter().find(|name| strsim::osa_distance(symbol, name) == 1);
    missing.iter().find_map(similar_to).cloned()
}

/// A source that mentions a missing symbol is the likelier to define that symbol in a way that its text hides.
fn likeliest_broken_source(missing: &[&str], pools: [&Pool; 2]) -> Option<Arc<Failure>> {
    let mut first = None;
    for pool in pools {
        for broken in pool.broken() {
            if missing.iter().any(|symbol| pool.index.candidates(symbol).contains(&broken.member)) {
                return Some(broken.failure);
            }
            first.get_or_insert(broken.failure);
        }
    }
    first
}
