//! What the terminal shows of a profile: its functions, its lines, its instructions, or its changes.

use std::collections::HashMap;

use crate::base::{SourceLine, text};
use crate::profile::{Baseline, Change, CodeCost, LineCost, Profile, Spent, Unit, changes};

/// The terminal lists this many of the lines that have changed.
const MOST_CHANGES: usize = 20;
/// A line that has changed is cut after this many characters.
const QUOTE_CHARS: usize = 80;

/// The parts of a profile to show.
pub struct ProfileView<'a> {
    pub profile: &'a Profile,
    /// The case's counts in bench.csv.
    pub counted: Spent,
    /// With a baseline, the changes take the place of the functions and the lines.
    pub baseline: Option<&'a Baseline>,
    /// The text of each instruction, by its address. With these, the instructions take the place of the lines.
    pub disassembly: Option<&'a HashMap<u32, String>>,
}

impl ProfileView<'_> {
    pub fn render(&self) -> String {
        let mut blocks = vec![self.head()];
        blocks.push(self.baseline.map_or_else(|| self.functions(), |baseline| self.changes(baseline)));
        if let Some(disassembly) = self.disassembly {
            let mut all = Vec::from_iter(self.profile.code.values());
            all.sort_by_key(|code| {
                std::cmp::Reverse(code.instructions.values().map(|one| self.count(one.spent)).sum::<u64>())
            });
            blocks.extend(all.into_iter().map(|code| self.instructions(code, disassembly)));
        } else if self.baseline.is_none() {
            let by_function =
                self.profile.lines.chunk_by(|one, next| (&one.function, one.file()) == (&next.function, next.file()));
            blocks.extend(by_function.filter_map(|lines| self.lines(lines)));
        }
        if self.profile.lines.iter().all(|line| line.source.is_none()) {
            blocks.push("no instruction has a line: a source needs -g, and the C library has no lines".to_owned());
        }
        text::printable(&blocks.join("\n\n"))
    }

    /// The cost that the profile is ranked by.
    fn count(&self, spent: Spent) -> u64 {
        spent.of(self.profile.unit)
    }

    fn has_cycles(&self) -> bool {
        self.profile.unit == Unit::Cycles
    }

    fn share(&self, spent: Spent) -> String {
        format!("{:.1}%", 100.0 * self.count(spent) as f64 / self.count(self.profile.total()).max(1) as f64)
    }

    fn head(&self) -> String {
        let Profile { id, unit, cores, .. } = self.profile;
        let total = self.profile.total();
        let mut head = format!("{id}: {}", text::count(self.count(total) as usize, unit.noun()));
        if self.has_cycles() {
            head += &format!(" for {}", text::count(total.instructions as usize, "instruction"));
        }
        let counted = self.count(self.counted);
        if cores.len() > 1 {
            let numbers = std::iter::once("core".to_owned()).chain((0..cores.len()).map(|core| core.to_string()));
            let counts = std::iter::once(unit.plural()).chain(cores.iter().map(|&core| self.count(core).to_string()));
            let table = text::table_with_labels(&[numbers.collect(), counts.collect()]);
            head += &format!(" on {} cores\n", cores.len());
            head += &format!("bench.csv has {counted}: between two barriers, it counts only the busiest core");
            head += &format!("\n\n{table}");
        } else if total.instructions != self.counted.instructions {
            let Spent { instructions, .. } = self.counted;
            let noun = if self.has_cycles() { " instructions" } else { "" };
            head += &format!("\nwarning: the platform's counter gives {instructions}{noun}, which bench.csv has");
        } else if self.count(total) != counted {
            head += &format!("\nbench.csv has {counted}: it draws the ends of the call a little differently");
        }
        head
    }

    fn functions(&self) -> String {
        let mut rows = vec![["function", "own", "share", "with callees", "calls"].map(str::to_owned).into()];
        for function in &self.profile.functions {
            let calls = match (function.calls, function.is_inlined) {
                (0, true) => "inlined".to_owned(),
                (calls, true) => format!("{calls}, and inlined"),
                (calls, false) => calls.to_string(),
            };
            let [own, with_callees] = [function.own, function.with_callees].map(|spent| self.count(spent).to_string());
            rows.push(vec![function.name.clone(), own, self.share(function.own), with_callees, calls]);
        }
        text::table_with_labels(&rows)
    }

    /// `lines` are those of one function. A function without a file has nothing to show.
    fn lines(&self, lines: &[LineCost]) -> Option<String> {
        let title = format!("{} in {}", lines[0].function, lines[0].file()?);
        let has_callees = |line: &LineCost| line.with_callees.instructions > line.instructions;
        let any_has_callees = lines.iter().any(has_callees);
        let mut header = vec![self.profile.unit.plural(), "share".to_owned()];
        header.extend(self.has_cycles().then(|| "stalls".to_owned()));
        header.extend(any_has_callees.then(|| "with callees".to_owned()));
        header.push("line".to_owned());
        let mut rows = vec![header];
        for line in lines {
            let mut row = vec![self.count(line.own()).to_string(), self.share(line.own())];
            row.extend(self.has_cycles().then(|| stalls_cell(line.own())));
            let with_callees = has_callees(line).then(|| self.count(line.with_callees).to_string());
            row.extend(any_has_callees.then(|| with_callees.unwrap_or_default()));
            row.push(line.source.as_ref()?.line.to_string());
            rows.push(row);
        }
        let texts = lines.iter().map(|line| line.text.replace('\t', "    "));
        Some(format!("{title}\n{}", table_with_texts(&rows, texts)))
    }

    /// Each run of instructions from one line stands below that line.
    fn instructions(&self, code: &CodeCost, disassembly: &HashMap<u32, String>) -> String {
        let text_of = |source: &SourceLine| {
            let line = self.profile.lines.iter().find(|line| line.source.as_ref() == Some(source));
            text::one_line(line.map_or("", |line| &line.text), QUOTE_CHARS)
        };
        let header: &[&str] =
            if self.has_cycles() { &["runs", "cycles", "stalls", "address"] } else { &["runs", "address"] };
        let mut rows = vec![header.iter().map(|&title| title.to_owned()).collect()];
        let mut texts = Vec::new();
        let mut last_source = None;
        for (address, instruction) in &code.instructions {
            if let Some(source) = instruction.source.as_ref().filter(|&source| Some(source) != last_source) {
                rows.push(vec![String::new(); header.len()]);
                texts.push(format!("{source}  {}", text_of(source)));
            }
            last_source = instruction.source.as_ref();
            let mut row = vec![instruction.spent.instructions.to_string()];
            if self.has_cycles() {
                row.extend([instruction.spent.cycles.to_string(), stalls_cell(instruction.spent)]);
            }
            row.push(format!("{address:x}"));
            rows.push(row);
            texts.push(format!("    {}", disassembly.get(address).map_or("?", String::as_str)));
        }
        format!("{}\n{}", code.name, table_with_texts(&rows, texts))
    }

    /// The changes are in cycles only if both profiles have cycles.
    fn changes(&self, baseline: &Baseline) -> String {
        let unit = if baseline.has_cycles() { self.profile.unit } else { Unit::Instructions };
        let old_total = baseline.total().of(unit);
        let difference = i128::from(self.profile.total().of(unit)) - i128::from(old_total);
        let percent = 100.0 * difference as f64 / old_total.max(1) as f64;
        let noun = if self.has_cycles() { format!(" {}", unit.plural()) } else { String::new() };
        let mut lines = vec![format!("the baseline has {old_total}{noun}: {difference:+} ({percent:+.1}%)")];
        if baseline.id != self.profile.id {
            lines.push(format!("warning: the baseline is of another case, {}", baseline.id));
        }
        let all = changes(&baseline.lines, &self.profile.lines, unit);
        let shown = &all[..all.len().min(MOST_CHANGES)];
        let mut rows = vec![["change", "old", "new"].map(str::to_owned).into()];
        for change in shown {
            let [old, new] = change.counts(unit).map(|count| count.to_string());
            rows.push(vec![format!("{:+}", change.difference(unit)), old, new]);
        }
        lines.push(if all.is_empty() {
            "no line has changed its count".to_owned()
        } else {
            table_with_texts(&rows, shown.iter().map(describe))
        });
        if all.len() > shown.len() {
            lines.push(format!("and {}", text::count(all.len() - shown.len(), "smaller change")));
        }
        lines.join("\n")
    }
}

/// The cell is empty where nothing has stalled, so that the stalls stand out.
fn stalls_cell(spent: Spent) -> String {
    if spent.stalls() == 0 { String::new() } else { spent.stalls().to_string() }
}

fn describe(change: &Change<'_>) -> String {
    let Some(line) = change.new.or(change.old) else { return String::new() };
    let Some(source) = &line.source else { return line.function.clone() };
    let old_source = change.old.and_then(|old| old.source.as_ref());
    let remark = match old_source {
        _ if change.new.is_none() => " of the baseline".to_owned(),
        Some(old) if old.file != source.file => format!(" (was {old})"),
        Some(old) if old.line != source.line => format!(" (was line {})", old.line),
        _ => String::new(),
    };
    format!("{source}{remark}  {}", text::one_line(&line.text, QUOTE_CHARS))
}

/// A table of numbers, with a text behind each row but the header.
fn table_with_texts(rows: &[Vec<String>], texts: impl IntoIterator<Item = String>) -> String {
    let table = text::table(rows);
    let lines = table.lines().zip(std::iter::once(String::new()).chain(texts));
    text::join(lines.map(|(numbers, text)| format!("  {numbers}  {text}").trim_end().to_owned()), "\n")
}
