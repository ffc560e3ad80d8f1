//! Gathers the sizes of each function on each device, and writes them as footprint.csv.

use super::Report;
use super::bench_csv::{as_text, csv_bytes};
use super::grouping::group_by;
use crate::build::Size;
use crate::exec::CaseResult;
use crate::judge::Status;

const HEADER: [&str; 5] = ["name", "device", "code_bytes", "data_bytes", "stack_bytes"];

/// The room that one function takes on one device. A size that the run has not measured is absent.
#[derive(Debug, Clone, Copy, Default)]
pub struct FunctionSizes {
    pub code_bytes: Option<u64>,
    pub data_bytes: Option<u64>,
    /// The most that any case has used.
    pub stack_bytes: Option<u32>,
}

impl FunctionSizes {
    /// Two testsets may build one function with other flags. The greater size then counts.
    pub fn of(report: &Report, cases: &[&CaseResult]) -> Self {
        let tests = cases.chunk_by(|one, next| one.testset == next.testset);
        let sizes: Vec<&Size> = tests.filter_map(|cases| report.sizes.get(&cases[0].test_name())).collect();
        Self {
            code_bytes: sizes.iter().map(|size| size.code_bytes).max(),
            data_bytes: sizes.iter().map(|size| size.data_bytes).max(),
            stack_bytes: cases.iter().filter_map(|case| case.stack_bytes).max(),
        }
    }
}

/// A function has a row even if its cases fail. Code that is built for a sanitizer has none.
pub fn render(report: &Report) -> std::io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    let has_run = |case: &&CaseResult| case.status != Status::Skipped && report.sanitizers.is_empty();
    for cases in group_by(report.cases.iter().filter(has_run), |case| (&case.function, &case.device)) {
        let FunctionSizes { code_bytes, data_bytes, stack_bytes } = FunctionSizes::of(report, &cases);
        if code_bytes.is_some() || stack_bytes.is_some() {
            let CaseResult { function, device, .. } = cases[0];
            lines.push((as_text(function), as_text(device), code_bytes, data_bytes, stack_bytes));
        }
    }
    csv_bytes(HEADER, lines)
}
