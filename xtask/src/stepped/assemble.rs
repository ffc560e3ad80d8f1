//! Assembles the cases of instruction tests, and points the assembler's errors into the testset.

use std::collections::HashMap;

use crate::base::{Finding, FindingKind, Location, Result, SourceLine};
use crate::build::{Assembled, Target};
use crate::spec::stepped::{CODE_AT, CODE_BYTES, Instructions};

/// One run of the assembler takes this many distinct pieces of code.
const PIECES_IN_A_RUN: usize = 4096;

/// Gives each case's code, or why it has none.
pub fn assemble_all(target: &Target<'_>, cases: &[&Instructions]) -> Result<Vec<Result<Vec<u8>, Finding>>> {
    let mut pieces: Vec<&str> = cases.iter().map(|case| case.asm.as_str()).collect();
    pieces.sort_unstable();
    pieces.dedup();
    let mut by_text: HashMap<&str, Assembled> = HashMap::new();
    for chunk in pieces.chunks(PIECES_IN_A_RUN) {
        let assembled = target.assemble(chunk, target.platform.ram.start + CODE_AT)?;
        by_text.extend(chunk.iter().copied().zip(assembled));
    }
    Ok(cases.iter().map(|case| code_of(case, &by_text[case.asm.as_str()])).collect())
}

fn code_of(case: &Instructions, assembled: &Assembled) -> Result<Vec<u8>, Finding> {
    match assembled {
        Ok(code) if (1..=CODE_BYTES).contains(&code.len()) => Ok(code.clone()),
        Ok(code) => {
            let message = format!("there are {} bytes of code, and the limits are 1 and {CODE_BYTES}", code.len());
            Err(assembler_finding(&case.at, 1, &message))
        }
        Err((line, message)) => Err(assembler_finding(&case.at, *line, message)),
    }
}

/// `asm` is the string in the testset, and `line_in_asm` counts from 1 within that string.
fn assembler_finding(asm: &Location, line_in_asm: usize, message: &str) -> Finding {
    let written = &asm.file.text[asm.span.clone()];
    let mut line = asm.line();
    if written.contains('\n') {
        // TOML drops a line break that directly follows the opening quotes.
        if written.trim_start_matches(['"', '\'']).starts_with(['\n', '\r']) {
            line += 1;
        }
        line += line_in_asm.saturating_sub(1);
    }
    let finding = Finding::new(FindingKind::Build, format!("the assembler says: {message}"));
    finding.with_source(SourceLine::new(&asm.file.name, line))
}
