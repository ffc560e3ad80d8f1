//! Writes bench.csv, in the columns of PULP-DSP's framework, and worst.csv, which has two columns more.

use serde::Serialize;

use super::Report;
use super::grouping::{TestKey, group_by};
use crate::exec::CaseResult;
use crate::platform::Counters;

const HEADER: &str = "name,device,dimension,cycles,instructions,ipc,imiss,ld_stall,tcdm_cont,ops,mpc";
/// These columns of worst.csv say which trial is the worst, and of how many.
const TRIAL_COLUMNS: [&str; 2] = ["trial", "trials"];
const TRIAL: &str = "trial";

/// One line of the file, in the order of [`HEADER`]. An absent value is an empty cell.
#[derive(Serialize)]
struct Line {
    name: String,
    device: String,
    dimension: String,
    cycles: Option<u64>,
    instructions: Option<u64>,
    instructions_per_cycle: Option<String>,
    imiss: Option<u64>,
    ld_stall: Option<u64>,
    tcdm_cont: Option<u64>,
    ops: Option<u64>,
    ops_per_cycle: Option<String>,
}

impl Line {
    /// Only a case with a bench key has a line.
    fn of(case: &CaseResult, counters: Counters) -> Option<Self> {
        let key = case.bench.as_ref()?;
        Some(Self {
            name: as_text(&case.function),
            device: as_text(&case.device),
            dimension: as_text(&key.dimension),
            cycles: counters.cycles,
            instructions: counters.instructions,
            instructions_per_cycle: per_cycle(counters.instructions, counters.cycles),
            imiss: counters.imiss,
            ld_stall: counters.ld_stall,
            tcdm_cont: counters.tcdm_cont,
            ops: key.ops,
            ops_per_cycle: per_cycle(key.ops, counters.cycles),
        })
    }
}

/// A spreadsheet shows a cell after an apostrophe as text, instead of running it.
pub(super) fn as_text(cell: &str) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\'', '\t', '\r']) { format!("'{cell}") } else { cell.to_owned() }
}

fn per_cycle(count: Option<u64>, cycles: Option<u64>) -> Option<String> {
    let cycles = cycles.filter(|&cycles| cycles > 0)?;
    Some(format!("{:.3}", count? as f64 / cycles as f64))
}

pub fn render(report: &Report) -> std::io::Result<Vec<u8>> {
    csv_bytes(HEADER.split(','), report.cases.iter().filter_map(|case| Line::of(case, case.counters)))
}

/// Gives a line for each line of bench.csv whose case has several trials. It has all the counts of the trial with the
/// most cycles, or else with the most instructions. Of equal trials, the first counts.
pub fn render_worst(report: &Report) -> std::io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    let counted = report.cases.iter().filter(|case| case.params.contains_key(TRIAL) && case.counters.cost().is_some());
    for trials in group_by(counted, |case| (TestKey::of(case), point_without_trial(case))) {
        let worst = trials.iter().rev().max_by_key(|case| case.counters.cost()).filter(|_| trials.len() > 1);
        let Some(worst) = worst else { continue };
        if let Some(line) = trials.iter().find_map(|case| Line::of(case, worst.counters)) {
            lines.push((line, worst.params[TRIAL].as_u64(), trials.len()));
        }
    }
    csv_bytes(HEADER.split(',').chain(TRIAL_COLUMNS), lines)
}

fn point_without_trial(case: &CaseResult) -> Vec<(&String, &serde_json::Value)> {
    case.params.iter().filter(|(name, _)| *name != TRIAL).collect()
}

pub(super) fn csv_bytes<'h>(
    header: impl IntoIterator<Item = &'h str>,
    lines: impl IntoIterator<Item = impl Serialize>,
) -> std::io::Result<Vec<u8>> {
    // The crate would write its own header only with the first line, and a file without lines needs one too.
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    table.write_record(header)?;
    for line in lines {
        table.serialize(line)?;
    }
    table.into_inner().map_err(csv::IntoInnerError::into_error)
}
