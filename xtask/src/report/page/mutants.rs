//! Turns the mutants of a run into the JSON that xtask/templates/page/mutants.js draws.

use serde_json::{Value, json};

use crate::mutate::{Mutant, MutantStatus, Mutants, Score};

pub fn mutants_data(all: &Mutants) -> Value {
    let mut files = Vec::new();
    for mutants in all.mutants.chunk_by(|one, next| one.source.file == next.source.file) {
        let name = &mutants[0].source.file;
        let missed = mutants.iter().filter(|mutant| mutant.status != MutantStatus::Caught);
        files.push(json!({
            "name": name,
            "text": all.sources.get(name),
            "score": score_data(Score::of(mutants)),
            "missed": Vec::from_iter(missed.map(mutant_data)),
        }));
    }
    json!({ "score": score_data(all.score()), "files": files })
}

fn mutant_data(mutant: &Mutant) -> Value {
    let Mutant { source, status, change, after, advice, .. } = mutant;
    json!({ "line": source.line, "status": status, "change": change, "after": after, "advice": advice })
}

fn score_data(score: Score) -> Value {
    let share = score.share();
    json!({ "caught": share.reached, "total": share.total, "percent": share.percent() })
}
