//! bench.csv, in the columns of PULP-DSP's framework.

use super::Report;

const HEADER: &str = "name,device,dimension,cycles,instructions,ipc,imiss,ld_stall,tcdm_cont,ops,mpc";

/// A spreadsheet shows a cell after an apostrophe as text, instead of running it.
fn as_text(cell: &str) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\'', '\t', '\r']) { format!("'{cell}") } else { cell.to_owned() }
}

pub fn render(report: &Report) -> std::io::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(HEADER.split(','))?;
    for (case, key) in report.cases.iter().filter_map(|case| Some((case, case.bench.as_ref()?))) {
        let counters = case.counters;
        let cycles = counters.cycles.filter(|&cycles| cycles > 0);
        let per_cycle = |count: Option<u64>| {
            count.zip(cycles).map(|(count, cycles)| format!("{:.3}", count as f64 / cycles as f64))
        };
        let names = [&case.function, &case.device, &key.dimension].map(|cell| as_text(cell));
        let stalls = [counters.imiss, counters.ld_stall, counters.tcdm_cont];
        table.serialize((
            names,
            counters.cycles,
            counters.instructions,
            per_cycle(counters.instructions),
            stalls,
            key.ops,
            per_cycle(key.ops),
        ))?;
    }
    table.into_inner().map_err(csv::IntoInnerError::into_error)
}
