//! Writes lcov.info, the tracefile that genhtml and the services for coverage read.

use std::io::{Result, Write};

use crate::base::files;
use crate::coverage::{Coverage, FileCoverage};

pub fn write(coverage: &Coverage, out: &mut dyn Write) -> Result<()> {
    for (name, file) in coverage.files() {
        // The format has no way to escape a line's end.
        let path = files::join(&coverage.root, name).to_string_lossy().replace(['\n', '\r'], "?");
        writeln!(out, "TN:\nSF:{path}")?;
        write_functions(&file, out)?;
        write_branches(&file, out)?;
        for (line, runs) in &file.lines {
            writeln!(out, "DA:{line},{runs}")?;
        }
        let share = file.line_share();
        writeln!(out, "LF:{}\nLH:{}\nend_of_record", share.total, share.reached)?;
    }
    Ok(())
}

fn write_functions(file: &FileCoverage<'_>, out: &mut dyn Write) -> Result<()> {
    for (name, function) in &file.functions {
        writeln!(out, "FN:{},{name}", function.line)?;
    }
    for (name, function) in &file.functions {
        writeln!(out, "FNDA:{},{name}", function.calls)?;
    }
    let share = file.function_share();
    writeln!(out, "FNF:{}\nFNH:{}", share.total, share.reached)
}

fn write_branches(file: &FileCoverage<'_>, out: &mut dyn Write) -> Result<()> {
    for (line, branches) in &file.branches {
        for (index, branch) in branches.iter().enumerate() {
            let has_run = branch.directions.iter().any(|direction| direction.runs > 0);
            for (side, direction) in branch.directions.iter().enumerate() {
                let runs = if has_run { direction.runs.to_string() } else { "-".to_owned() };
                writeln!(out, "BRDA:{line},{index},{side},{runs}")?;
            }
        }
    }
    let share = file.branch_share();
    writeln!(out, "BRF:{}\nBRH:{}", share.total, share.reached)
}
