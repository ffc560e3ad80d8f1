//! What the terminal shows of a profile: its functions, its lines, its instructions, or its changes.

use std::collections::HashMap;

use crate::base::{SourceLine, text};
use crate::profile::{Baseline, Change, CodeCost, LineCost, Profile, changes};

/// The terminal lists this many of the lines that have changed.
const MOST_CHANGES: usize = 20;
/// A line that has changed is cut after this many characters.
const QUOTE_CHARS: usize = 80;

/// The parts of a profile to show.
pub struct ProfileView<'a> {
    pub profile: &'a Profile,
    /// The case's count in bench.csv.
    pub counted: u64,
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
            all.sort_by_key(|code| std::cmp::Reverse(code.instructions.values().map(|one| one.runs).sum::<u64>()));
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

    fn share(&self, instructions: u64) -> String {
        format!("{:.1}%", 100.0 * instructions as f64 / self.profile.total().max(1) as f64)
    }

    fn head(&self) -> String {
        let Profile { id, cores, .. } = self.profile;
        let total = self.profile.total();
        let mut head = format!("{id}: {}", text::count(total as usize, "instruction"));
        if cores.len() > 1 {
            let numbers = std::iter::once("core".to_owned()).chain((0..cores.len()).map(|core| core.to_string()));
            let counts = std::iter::once("instructions".to_owned()).chain(cores.iter().map(u64::to_string));
            let table = text::table_with_labels(&[numbers.collect(), counts.collect()]);
            head += &format!(" on {} cores\n", cores.len());
            head += &format!("bench.csv has {}: between two barriers, it counts only the busiest core", self.counted);
            head += &format!("\n\n{table}");
        } else if total != self.counted {
            head += &format!("\nwarning: the platform's counter gives {}, which bench.csv has", self.counted);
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
            let [own, with_callees] = [function.own, function.with_callees].map(|count| count.to_string());
            rows.push(vec![function.name.clone(), own, self.share(function.own), with_callees, calls]);
        }
        text::table_with_labels(&rows)
    }

    /// `lines` are those of one function. A function without a file has nothing to show.
    fn lines(&self, lines: &[LineCost]) -> Option<String> {
        let title = format!("{} in {}", lines[0].function, lines[0].file()?);
        let has_callees = lines.iter().any(|line| line.with_callees > line.instructions);
        let row = |[instructions, share, with_callees, number]: [String; 4]| {
            [instructions, share].into_iter().chain(has_callees.then_some(with_callees)).chain([number]).collect()
        };
        let mut rows = vec![row(["instructions", "share", "with callees", "line"].map(str::to_owned))];
        for line in lines {
            let with_callees = (line.with_callees > line.instructions).then(|| line.with_callees.to_string());
            let number = line.source.as_ref()?.line.to_string();
            let instructions = line.instructions;
            rows.push(row([
                instructions.to_string(),
                self.share(instructions),
                with_callees.unwrap_or_default(),
                number,
            ]));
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
        let mut rows = vec![["runs", "address"].map(str::to_owned).into()];
        let mut texts = Vec::new();
        let mut last_source = None;
        for (address, instruction) in &code.instructions {
            if let Some(source) = instruction.source.as_ref().filter(|&source| Some(source) != last_source) {
                rows.push(vec![String::new(); 2]);
                texts.push(format!("{source}  {}", text_of(source)));
            }
            last_source = instruction.source.as_ref();
            rows.push(vec![instruction.runs.to_string(), format!("{address:x}")]);
            texts.push(format!("    {}", disassembly.get(address).map_or("?", String::as_str)));
        }
        format!("{}\n{}", code.name, table_with_texts(&rows, texts))
    }

    fn changes(&self, baseline: &Baseline) -> String {
        let difference = i128::from(self.profile.total()) - i128::from(baseline.total());
        let percent = 100.0 * difference as f64 / baseline.total().max(1) as f64;
        let mut lines = vec![format!("the baseline has {}: {difference:+} ({percent:+.1}%)", baseline.total())];
        if baseline.id != self.profile.id {
            lines.push(format!("warning: the baseline is of another case, {}", baseline.id));
        }
        let all = changes(&baseline.lines, &self.profile.lines);
        let shown = &all[..all.len().min(MOST_CHANGES)];
        let mut rows = vec![["change", "old", "new"].map(str::to_owned).into()];
        for change in shown {
            let [old, new] = change.counts().map(|count| count.to_string());
            rows.push(vec![format!("{:+}", change.difference()), old, new]);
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
