//! What `mutate` shows when it has ended: the mutants that were not caught, and the score of each function.

use crate::base::text;
use crate::mutate::{Mutant, MutantStatus, Mutants, Score};

/// A block of unreached mutants shows this many lines of advice. mutants.json has all.
const MOST_ADVICE_LINES: usize = 3;

pub fn mutation_summary(all: &Mutants) -> String {
    let mut parts = Vec::new();
    for function in all.by_function() {
        for alike in function.chunk_by(|one, next| one.status == next.status) {
            match alike[0].status {
                MutantStatus::Caught => {}
                MutantStatus::Survived => parts.extend(alike.iter().map(survivor_block)),
                MutantStatus::Unreached => parts.push(unreached_block(alike)),
            }
        }
    }
    if !all.mutants.is_empty() {
        parts.push(score_table(all) + "\n");
    }
    parts.extend(all.warnings.iter().map(|warning| format!("warning: {warning}")));
    parts.push(total_line(all));
    text::printable(&parts.join("\n"))
}

fn survivor_block(mutant: &Mutant) -> String {
    let mut lines = vec![format!("SURVIVED {} in {}: {}", mutant.source, mutant.function, mutant.change)];
    lines.extend(mutant.before.lines().map(|line| format!("  - {line}")));
    lines.extend(mutant.after.lines().map(|line| format!("  + {line}")));
    lines.extend(mutant.advice.iter().map(|advice| format!("  {advice}")));
    lines.join("\n") + "\n"
}

/// Unreached mutants that follow each other share a block, since one more case mostly reaches them all.
fn unreached_block(mutants: &[Mutant]) -> String {
    let first = &mutants[0];
    let last = mutants[mutants.len() - 1].source.line;
    let extent = if last == first.source.line { String::new() } else { format!(", up to line {last}") };
    let mut lines = vec![format!(
        "UNREACHED {} in {}: {}{extent}",
        first.source,
        first.function,
        text::count(mutants.len(), "mutant")
    )];
    let mut advised: Vec<&Mutant> = mutants.iter().filter(|mutant| mutant.has_catching_input).collect();
    if advised.is_empty() {
        advised.push(first);
    }
    for line in advised.iter().flat_map(|mutant| &mutant.advice).map(|line| format!("  {line}")) {
        if lines.len() <= MOST_ADVICE_LINES && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.join("\n") + "\n"
}

fn score_table(all: &Mutants) -> String {
    let mut rows = vec![["function", "caught", "survived", "unreached", "score"].map(String::from).to_vec()];
    for mutants in all.by_function() {
        let score = Score::of(mutants);
        let mut row = vec![mutants[0].function.clone()];
        row.extend([score.caught, score.survived, score.unreached].map(|count| count.to_string()));
        row.extend(score.share().percent());
        rows.push(row);
    }
    let places = all.by_function().map(|mutants| mutants[0].source.file.as_str());
    let table = text::table_with_labels(&rows);
    text::join(table.lines().zip(["file"].into_iter().chain(places)).map(|(row, file)| format!("{row}  {file}")), "\n")
}

fn total_line(all: &Mutants) -> String {
    let score = all.score();
    let Score { caught, survived, unreached } = score;
    let mut line = match score.share().percent() {
        Some(percent) => {
            let total = text::count(score.share().total, "mutant");
            format!("{caught} of {total} caught, {percent}: {survived} survived, {unreached} unreached")
        }
        None => "no mutant was tried".to_owned(),
    };
    if all.same_code + all.not_compiling > 0 {
        line += &format!("; left out: {} with the same code, {} not compiling", all.same_code, all.not_compiling);
    }
    if all.interrupted {
        line += "; interrupted";
    }
    line
}
