//! Writes report.html: one file with the report as data, the style, and the script that draws the data.

use std::path::Path;

use super::data::{Baseline, page_data};
use super::mutants::mutants_data;
use crate::base::{Result, files};
use crate::report::{PAGE, Report, read_mutants};

const HTML: &str = include_str!("../../../templates/page/page.html");
const STYLE: &str = include_str!("../../../templates/page/page.css");
const SCRIPTS: [&str; 9] = [
    include_str!("../../../templates/page/chart.js"),
    include_str!("../../../templates/page/focus.js"),
    include_str!("../../../templates/page/search.js"),
    include_str!("../../../templates/page/results.js"),
    include_str!("../../../templates/page/costs.js"),
    include_str!("../../../templates/page/races.js"),
    include_str!("../../../templates/page/coverage.js"),
    include_str!("../../../templates/page/mutants.js"),
    include_str!("../../../templates/page/page.js"),
];

/// Writes the page into `folder`. `error` stands above a report that could not be renewed.
pub fn write(report: &Report, baseline: Option<&Baseline>, error: Option<&str>, folder: &Path) -> Result<()> {
    let mut data = page_data(report, baseline, error, Report::written_at(folder));
    if let Some(mutants) = read_mutants(folder)? {
        data["mutants"] = mutants_data(&mutants);
    }
    // Inside a script element only `<` can start markup. The script puts all text in the page as text.
    let data = data.to_string().replace('<', "\\u003c");
    let frame = HTML.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", &SCRIPTS.concat());
    files::write_bytes(&folder.join(PAGE), frame.replacen("/*DATA*/", &data, 1))
}
