//! Writes bench.csv, in the columns of PULP-DSP's framework.

use serde::Serialize;

use super::Report;
use crate::exec::CaseResult;

const HEADER: &str = "name,device,dimension,cycles,instructions,ipc,imiss,ld_stall,tcdm_cont,ops,mpc";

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
    fn of(case: &CaseResult) -> Option<Self> {
        let key = case.bench.as_ref()?;
        let counters = case.counters;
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
fn as_text(cell: &str) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\'', '\t', '\r']) { format!("'{cell}") } else { cell.to_owned() }
}

fn per_cycle(count: Option<u64>, cycles: Option<u64>) -> Option<String> {
    let cycles = cycles.filter(|&cycles| cycles > 0)?;
    Some(format!("{:.3}", count? as f64 / cycles as f64))
}

pub fn render(report: &Report) -> std::io::Result<Vec<u8>> {
    // The crate would write its own header only with the first line, and a file without lines needs one too.
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    table.write_record(HEADER.split(','))?;
    for line in report.cases.iter().filter_map(Line::of) {
        table.serialize(line)?;
    }
    table.into_inner().map_err(csv::IntoInnerError::into_error)
}
