//! Turns a run's coverage into the JSON that xtask/templates/page/coverage.js draws.

use serde_json::{Value, json};

use crate::coverage::{Coverage, FileCoverage, Share};

pub fn coverage_data(coverage: &Coverage) -> Value {
    let files = coverage.files();
    let file_data = |(name, file): (&&str, &FileCoverage<'_>)| {
        let missed = file.branches.iter().filter_map(|(&line, all)| Some((line, file.missed_directions(line, all)?)));
        json!({
            "name": name,
            "text": coverage.sources.get(*name),
            "lines": share_data(file.line_share()),
            "branches": share_data(file.branch_share()),
            "runs": Vec::from_iter(&file.lines),
            "missed": Vec::from_iter(missed),
        })
    };
    json!({
        "lines": share_data(files.values().map(FileCoverage::line_share).sum()),
        "branches": share_data(files.values().map(FileCoverage::branch_share).sum()),
        "files": Vec::from_iter(files.iter().map(file_data)),
    })
}

fn share_data(share: Share) -> Value {
    json!({ "reached": share.reached, "total": share.total, "percent": share.percent() })
}
