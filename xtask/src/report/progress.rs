//! While a run lasts: a bar on a terminal, and elsewhere a line for each testset as it ends.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::summary::tally;
use crate::base::{text, verbose};
use crate::drivers::Event;
use crate::judge::Status;
use crate::plan::Test;

#[derive(Default)]
struct Testset {
    left: usize,
    counts: [usize; Status::ALL.len()],
}

pub struct Progress {
    bar: Option<ProgressBar>,
    testsets: Mutex<HashMap<String, Testset>>,
}

impl Progress {
    pub fn building() -> Self {
        // The lines of `-v` would tear a bar apart.
        let has_bar = std::io::stderr().is_terminal() && !verbose::is_on();
        let bar = has_bar.then(|| ProgressBar::new_spinner().with_message("building"));
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(100)));
        Self { bar, testsets: Mutex::default() }
    }

    pub fn running<'a>(&self, tests: impl Iterator<Item = &'a Test>) {
        let mut testsets = self.testsets.lock().unwrap_or_else(PoisonError::into_inner);
        for test in tests {
            testsets.entry(test.info.testset.id.clone()).or_default().left += test.cases.len();
        }
        if let (Some(bar), Ok(style)) =
            (&self.bar, ProgressStyle::with_template("{elapsed:>4} {wide_bar} {pos}/{len} {msg}"))
        {
            bar.set_length(testsets.values().map(|testset| testset.left as u64).sum());
            bar.set_message("");
            bar.set_style(style);
        }
    }

    pub fn hear(&self, Event::Finished(case): Event<'_>) {
        let mut testsets = self.testsets.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(testset) = testsets.get_mut(&case.testset) else { return };
        testset.left -= 1;
        testset.counts[case.status as usize] += 1;
        self.bar.iter().for_each(|bar| bar.inc(1));
        if testset.left > 0 {
            return;
        }
        let is_bad = Status::ALL.iter().any(|&status| status.is_bad() && testset.counts[status as usize] > 0);
        let counts = tally(|status| testset.counts[status as usize]);
        let line = text::printable(&format!("{} {}: {counts}", if is_bad { "not ok" } else { "ok    " }, case.testset));
        match &self.bar {
            Some(bar) if is_bad => bar.println(line),
            Some(_) => {}
            None => drop(writeln!(std::io::stderr(), "{line}")),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
