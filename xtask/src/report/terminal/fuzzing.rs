//! What `fuzz` shows: a line of progress while it lasts, and its findings when it has ended.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use crate::base::output::note;
use crate::base::{FindingKind, text, verbose};
use crate::config::Sanitizers;
use crate::fuzz::{CampaignTally, Completeness, Discovery, SearchSummary};
use crate::report::{Report, failure_block};

/// How often the line changes on a terminal, and how often another line is printed elsewhere.
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);
const PRINT_INTERVAL: Duration = Duration::from_secs(5);
/// A message names this many tests.
const MOST_NAMED: usize = 3;
/// With more findings than this, the summary groups and counts them.
const MANY_FINDINGS: usize = 10;

/// One line that says how far a long command has come. Any thread may change it.
pub struct ProgressLine {
    bar: Option<ProgressBar>,
    last_shown: Mutex<Option<Instant>>,
}

impl ProgressLine {
    pub fn building() -> Self {
        let is_drawn = std::io::stderr().is_terminal() && !verbose::is_on();
        let bar = is_drawn.then(|| ProgressBar::new_spinner().with_message("building"));
        bar.iter().for_each(|bar| bar.enable_steady_tick(REDRAW_INTERVAL));
        Self { bar, last_shown: Mutex::default() }
    }

    /// Shows what `line` gives, unless a line has been shown a moment ago.
    pub fn show(&self, line: impl FnOnce() -> String) {
        let Ok(mut last_shown) = self.last_shown.try_lock() else { return };
        let interval = if self.bar.is_some() { REDRAW_INTERVAL } else { PRINT_INTERVAL };
        if last_shown.get_or_insert_with(Instant::now).elapsed() < interval {
            return;
        }
        *last_shown = Some(Instant::now());
        match &self.bar {
            Some(bar) => bar.set_message(line()),
            None => note(line()),
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// The tally in words, such as `9000 runs in 1.0 s, 9000 a second; coverage: 12 edges; 0 findings`.
pub fn tally_line(tally: &CampaignTally) -> String {
    let seconds = tally.elapsed.as_secs_f64();
    let runs = text::count(tally.runs as usize, "run");
    let rate = tally.runs as f64 / seconds.max(1e-3);
    let edges = text::count(tally.edges, "edge");
    format!(
        "{runs} in {seconds:.1} s, {rate:.0} a second; coverage: {edges}; {}",
        text::count(tally.discoveries, "finding")
    )
}

/// All that `fuzz` prints before its last line.
pub fn fuzz_summary(report: &Report, discoveries: &[Discovery], summaries: &[(String, SearchSummary)]) -> String {
    let mut parts = Vec::new();
    for issue in report.unexcused_issues() {
        parts.push(format!("error: {}\n", text::printable(&issue.detail)));
    }
    parts.extend(alike_discoveries(discoveries).iter().map(|alike| discovery_block(report, alike)));
    for case in report.cases[discoveries.len()..].iter().filter(|case| case.status.is_bad()) {
        parts.push(failure_block(report, case) + "\n");
    }
    parts.extend(report.warnings.iter().map(|warning| format!("warning: {}", text::printable(warning))));
    for (name, summary) in summaries {
        match summary.completeness {
            Some(Completeness { tried, total }) if tried == total => {
                parts.push(format!("{name} was tried on all of its {}", text::count(total as usize, "input")));
            }
            Some(Completeness { tried, total }) if summary.runs > 0 => {
                parts.push(format!("{name} has only {total} inputs, of which {tried} were tried"));
            }
            _ => {}
        }
    }
    if discoveries.len() > MANY_FINDINGS {
        parts.push(count_by_kind(discoveries));
    }
    parts.join("\n")
}

/// Among many findings, those of a sanitizer that differ only in their line within one file are shown as one.
fn alike_discoveries(discoveries: &[Discovery]) -> Vec<Vec<&Discovery>> {
    let mut groups: Vec<Vec<&Discovery>> = Vec::new();
    let mut group_of = HashMap::new();
    for discovery in discoveries {
        let finding = &discovery.result.findings[0];
        let mut group = groups.len();
        if discoveries.len() > MANY_FINDINGS && Sanitizers::is_sanitizer(finding.kind) {
            let file = finding.source.as_ref().map(|source| &source.file);
            let likeness = (file, text::without_numbers(&finding.message), discovery.departures.len());
            group = *group_of.entry(likeness).or_insert(group);
        }
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(discovery);
    }
    groups
}

fn discovery_block(report: &Report, alike: &[&Discovery]) -> String {
    let first = alike[0];
    let mut block = failure_block(report, &first.result);
    if !first.also_in.is_empty() {
        let names = text::short_list(first.also_in.iter(), MOST_NAMED);
        block += &format!("\n  and alike in {}: {names}", text::count(first.also_in.len(), "more test"));
    }
    let places = alike[1..].iter().filter_map(|other| other.result.findings[0].source.as_ref());
    let lines: BTreeSet<usize> = places.map(|place| place.line).collect();
    if !lines.is_empty() {
        block += &format!(
            "\n  and alike at {} of that file: {}",
            text::count(lines.len(), "more line"),
            text::join(lines, ", ")
        );
    }
    block + "\n"
}

fn count_by_kind(discoveries: &[Discovery]) -> String {
    let mut counts: BTreeMap<FindingKind, usize> = BTreeMap::new();
    for discovery in discoveries {
        *counts.entry(discovery.result.findings[0].kind).or_default() += 1;
    }
    format!("findings by kind: {}", text::join(counts.iter().map(|(kind, count)| format!("{count} {kind}")), ", "))
}

/// What the searches have left out or let pass. `unsearchable` names the tests that have had no search.
pub fn search_warnings(
    summaries: &[(String, SearchSummary)],
    unsearchable: &[String],
    is_observed: bool,
) -> Vec<String> {
    let tests_where = |holds: &dyn Fn(&SearchSummary) -> bool| {
        let names: Vec<&String> =
            summaries.iter().filter(|(_, summary)| holds(summary)).map(|(name, _)| name).collect();
        let named = format!("{}: {}", text::count(names.len(), "test"), text::short_list(names.iter(), MOST_NAMED));
        (!names.is_empty()).then_some(named)
    };
    let runs = |count: fn(&SearchSummary) -> u64| {
        text::count(summaries.iter().map(|(_, summary)| count(summary)).sum::<u64>() as usize, "run")
    };
    let mut warnings = Vec::new();
    if !unsearchable.is_empty() {
        let (count, names) =
            (text::count(unsearchable.len(), "test"), text::short_list(unsearchable.iter(), MOST_NAMED));
        let rule = "only a kernel that runs here, with any reference but stored vectors, can be searched";
        warnings.push(format!("{rule}; that leaves out {count}: {names}"));
    }
    if !is_observed && !summaries.is_empty() {
        warnings.push(
            "without QEMU's plugin, only comparisons guide the search, and a hang takes all of --timeout".to_owned(),
        );
    }
    warnings.extend(
        tests_where(&|summary| summary.runs == 0).map(|tests| format!("the search ended before it came to {tests}")),
    );
    if let Some(tests) = tests_where(&|summary| summary.patterned_size.is_some())
        && let Some(size) = summaries.iter().find_map(|(_, summary)| summary.patterned_size.as_ref())
    {
        let remedy = format!("to try the others, add under [fuzz] a line such as {size} = {{ step = 1 }}");
        warnings.push(format!("a size keeps to the powers of two or the factor of its sweep in {tests}; {remedy}"));
    }
    if let Some(tests) = tests_where(&|summary| summary.needs_other_code) {
        let remedy = "pass what varies as a scalar with `in_function = false`";
        warnings.push(format!(
            "only listed values were tried where `setup` or `code` spells a variable, in {tests}; {remedy}"
        ));
    }
    if let Some((name, rejection)) =
        summaries.iter().find_map(|(name, summary)| Some((name, summary.first_rejection.as_ref()?)))
    {
        let runs = runs(|summary| summary.discarded);
        warnings.push(format!("references have rejected the inputs of {runs}, as for {name}: {}", rejection.message));
    }
    if let Some(tests) = tests_where(&|summary| summary.excused > 0) {
        let runs = runs(|summary| summary.excused);
        warnings.push(format!(
            "rounding, underflow or overflow may explain a result beyond its tolerance in {runs} of {tests}"
        ));
    }
    if let Some(tests) = tests_where(&|summary| summary.known_failures > 0) {
        warnings.push(format!("known failures cover {} of {tests}", runs(|summary| summary.known_failures)));
    }
    warnings
}
