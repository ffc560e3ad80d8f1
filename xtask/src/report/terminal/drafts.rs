//! What `new --all` shows: a bar while it lasts, and a table of the functions when it has ended.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::output::note;
use crate::base::{text, verbose};

const BAR_TEMPLATE: &str = "{elapsed:>4} {wide_bar} {pos}/{len} {msg}";
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// Without a terminal, a step of at least this many items prints a line for each tenth of them.
const LEAST_FOR_LINES: u64 = 100;
/// The row of the undefined functions names at most so many more.
const MOST_NAMED: usize = 8;

/// The progress of one step after the other. Any thread may advance it.
pub struct DraftProgress {
    bar: ProgressBar,
    /// Whether lines stand in for the bar where there is no terminal.
    may_print_lines: bool,
}

impl DraftProgress {
    pub fn new(may_print_lines: bool) -> Self {
        let is_drawn = std::io::stderr().is_terminal() && !verbose::is_on();
        let bar = if is_drawn {
            ProgressBar::new_spinner().with_message("reading the headers")
        } else {
            ProgressBar::hidden()
        };
        bar.enable_steady_tick(REDRAW_INTERVAL);
        Self { bar, may_print_lines }
    }

    /// Each step builds before its first item is done.
    pub fn start(&self, step: &'static str, count: usize) {
        if let Ok(style) = ProgressStyle::with_template(BAR_TEMPLATE) {
            self.bar.set_style(style);
        }
        self.bar.set_position(0);
        self.bar.set_length(count as u64);
        self.bar.set_message(format!("building and {step}"));
    }

    pub fn advance(&self, count: usize) {
        let before = self.bar.position();
        self.bar.inc(count as u64);
        let (done, all) = (before + count as u64, self.bar.length().unwrap_or(0));
        if self.may_print_lines && self.bar.is_hidden() && all >= LEAST_FOR_LINES && 10 * done / all > 10 * before / all
        {
            note(format!("{}: {done} of {all}", self.bar.message()));
        }
    }
}

impl Drop for DraftProgress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// What has become of one function.
pub struct DraftRow {
    pub function: String,
    pub has_draft: bool,
    pub has_exact_reference: bool,
    /// The share of the function's lines that the draft reaches, if the draft passes.
    pub reach: Option<f64>,
    /// What a person should look at, or why there is no draft.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Ready,
    NeedsReview,
    NotPossible,
}

const STATES: [(State, &str); 3] =
    [(State::Ready, "ready"), (State::NeedsReview, "needs review"), (State::NotPossible, "not possible")];

impl DraftRow {
    fn state(&self) -> State {
        match (self.has_draft, self.notes.is_empty()) {
            (false, _) => State::NotPossible,
            (true, true) => State::Ready,
            (true, false) => State::NeedsReview,
        }
    }
}

/// The table, with the rows that ask for a person last, and then the totals. The `undefined` functions, which may be a
/// whole other library, share a row.
pub fn draft_table(rows: &[DraftRow], undefined: &[&str]) -> String {
    let names = rows.iter().map(|row| row.function.as_str()).chain(undefined.first().copied()).chain(["function"]);
    let width = names.map(str::len).max().unwrap_or(0);
    let line = |function: &str, state: &str, reach: &str, why: &str| {
        format!("{function:width$}  {state:12}  {reach:>5}  {why}").trim_end().to_owned()
    };
    let mut lines = vec![line("function", "draft", "lines", "why")];
    let mut totals = Vec::new();
    for (state, name) in STATES {
        let own: Vec<&DraftRow> = rows.iter().filter(|row| row.state() == state).collect();
        for row in &own {
            let reach = row.reach.map(|reach| format!("{:.0}%", (100.0 * reach).floor())).unwrap_or_default();
            let reference =
                if row.has_exact_reference && state == State::Ready { "has an exact reference" } else { "" };
            let why = row.notes.join("; ").replace('\n', " ") + reference;
            lines.push(line(&row.function, name, &reach, &text::printable(&why)));
        }
        let mut count = own.len();
        if state == State::NotPossible
            && let [first, others @ ..] = undefined
        {
            let why = match others {
                [] => "no source of the library defines it".to_owned(),
                _ if others.len() <= MOST_NAMED => {
                    format!("no source of the library defines it, nor {}", others.join(", "))
                }
                _ => format!("no source of the library defines it, nor {} others", others.len()),
            };
            lines.push(line(first, name, "", &why));
            count += undefined.len();
        }
        let plural = name.replace("needs", "need");
        totals.push(format!("{count} {}", if count == 1 { name } else { &plural }));
    }
    format!(
        "{}\n\n{}: {}",
        lines.join("\n"),
        text::count(rows.len() + undefined.len(), "untested function"),
        totals.join(", ")
    )
}
