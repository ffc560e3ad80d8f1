//! Shows a run's progress: as a bar on a terminal, and elsewhere as a line for each testset that ends.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::tally;
use crate::base::{text, verbose};
use crate::drivers::Event;
use crate::judge::Status;
use crate::plan::Test;

const BAR_TEMPLATE: &str = "{elapsed:>4} {wide_bar} {pos}/{len} {msg}";
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// The display of one run's progress. Any thread may tell it of a finished case.
pub struct Progress {
    bar: Option<ProgressBar>,
    /// The testsets of the run, by id.
    testsets: Mutex<HashMap<String, TestsetProgress>>,
}

#[derive(Default)]
struct TestsetProgress {
    cases_left: usize,
    /// The number of finished cases, by status.
    counts: [usize; Status::ALL.len()],
}

impl TestsetProgress {
    fn count(&self, status: Status) -> usize {
        self.counts[status as usize]
    }

    fn has_failure(&self) -> bool {
        Status::ALL.into_iter().any(|status| status.is_bad() && self.count(status) > 0)
    }
}

impl Progress {
    /// Starts with a spinner, for the time in which the programs are built.
    pub fn building() -> Self {
        // The lines of `-v` would tear a bar apart.
        if !std::io::stderr().is_terminal() || verbose::is_on() {
            return Self { bar: None, testsets: Mutex::default() };
        }
        let bar = ProgressBar::new_spinner().with_message("building");
        bar.enable_steady_tick(REDRAW_INTERVAL);
        Self { bar: Some(bar), testsets: Mutex::default() }
    }

    fn testsets(&self) -> MutexGuard<'_, HashMap<String, TestsetProgress>> {
        self.testsets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Turns the spinner into a bar over the cases of `tests`.
    pub fn running<'a>(&self, tests: impl Iterator<Item = &'a Test>) {
        let mut testsets = self.testsets();
        for test in tests {
            testsets.entry(test.info.testset.id.clone()).or_default().cases_left += test.cases.len();
        }
        if let Some(bar) = &self.bar
            && let Ok(style) = ProgressStyle::with_template(BAR_TEMPLATE)
        {
            bar.set_length(testsets.values().map(|testset| testset.cases_left as u64).sum());
            bar.set_message("");
            bar.set_style(style);
        }
    }

    /// Counts a finished case, and prints its testset's line if no case of that testset is left.
    pub fn hear(&self, event: Event<'_>) {
        let Event::Finished(case) = event;
        let mut testsets = self.testsets();
        let Some(testset) = testsets.get_mut(&case.testset) else { return };
        testset.cases_left -= 1;
        testset.counts[case.status as usize] += 1;
        if let Some(bar) = &self.bar {
            bar.inc(1);
        }
        if testset.cases_left == 0 {
            self.print_finished(&case.testset, testset);
        }
    }

    /// Above a bar, only a testset with a failure gets a line.
    fn print_finished(&self, id: &str, testset: &TestsetProgress) {
        let label = if testset.has_failure() { "not ok" } else { "ok    " };
        let counts = tally(|status| testset.count(status));
        let line = text::printable(&format!("{label} {id}: {counts}"));
        match &self.bar {
            Some(bar) if testset.has_failure() => bar.println(line),
            Some(_) => {}
            None => {
                let _ = writeln!(std::io::stderr(), "{line}");
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
