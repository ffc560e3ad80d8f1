//! The user's files that a run has compiled, with their mutants, and with one numbering for all their probes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use super::parse::{Parsed, Placement, Site, parse};
use super::plain_text::{Define, names, string};
use crate::base::{Diagnostic, Result, files, parallel};
use crate::build::Edits;

/// The name of a probe's symbol starts with this, and goes on with the probe's number.
pub const PROBE_PREFIX: &str = "xc_probe_";
/// A file with one of these extensions holds no C.
const OTHER_EXTENSIONS: [&str; 4] = ["s", "gch", "rsp", "specs"];

pub struct Sources {
    pub files: Vec<SourceFile>,
    /// The places that mention each macro, by the macro's name.
    mentions: HashMap<String, Vec<Place>>,
}

pub struct SourceFile {
    /// The path is canonical.
    pub path: PathBuf,
    pub name: String,
    pub text: Vec<u8>,
    pub parsed: Parsed,
    /// The number that the file's first probe has among those of all files.
    first_probe: usize,
    line_starts: Vec<usize>,
}

/// Where a piece of code lies, as far as that decides which runs reach it.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    /// The code is a part of a statement, which has these probes. The function starts at the probe `entry`.
    Statement {
        probes: Range<usize>,
        entry: Option<usize>,
    },
    Macro(String),
    FileScope,
}

/// Which runs can reach a site.
#[derive(Default)]
pub struct Guard {
    /// A run reaches the site if it passes one of these probes.
    pub probes: BTreeSet<usize>,
    /// The probes at the start of the functions that hold the site.
    pub entries: BTreeSet<usize>,
    /// Whether the site is used outside all functions too, where no probe can tell.
    pub is_at_file_scope: bool,
}

impl Sources {
    pub fn read(paths: BTreeSet<PathBuf>, root: &Path) -> Result<Self> {
        let is_c = |path: &PathBuf| {
            let extension = path.extension().unwrap_or_default();
            !OTHER_EXTENSIONS.iter().any(|other| extension.eq_ignore_ascii_case(other))
        };
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let files = parallel::map(paths.into_iter().filter(is_c), |path| SourceFile::read(path, &root));
        let mut files = files.into_iter().collect::<Result<Vec<_>>>()?;
        let mut probe_count = 0;
        for file in &mut files {
            file.first_probe = probe_count;
            probe_count += file.parsed.probes.len();
        }
        let mut mentions = HashMap::new();
        for define in files.iter().flat_map(|file| &file.parsed.plain.macros) {
            mentions.insert(define.name.clone(), Vec::new());
        }
        for file in &files {
            file.add_mentions(&mut mentions);
        }
        Ok(Self { files, mentions })
    }

    /// The text of each file with all its probes.
    pub fn with_probes(&self) -> Edits {
        let probed = self.files.iter().filter(|file| !file.parsed.probes.is_empty());
        probed.map(|file| (file.path.clone(), file.with_probes())).collect()
    }

    /// Gives nothing for a constant that the code outside functions uses too. Such a one is a size or a setting.
    pub fn guard(&self, file: &SourceFile, site: &Site) -> Option<Guard> {
        let define = file.define_at(site.change.range.start);
        let mut guard = Guard::default();
        let mut waiting = vec![file.place(site.probe, define)];
        let mut seen = HashSet::new();
        while let Some(place) = waiting.pop() {
            match &place {
                Place::Statement { probes, entry } => {
                    guard.probes.extend(probes.clone());
                    guard.entries.extend(entry);
                }
                Place::Macro(name) if seen.insert(name.clone()) => waiting.extend(self.mentions[name].iter().cloned()),
                Place::Macro(_) => {}
                Place::FileScope => guard.is_at_file_scope = true,
            }
        }
        let is_constant = define.is_some_and(|define| define.parameters.is_none());
        (!is_constant || !guard.is_at_file_scope).then_some(guard)
    }
}

impl SourceFile {
    fn read(path: PathBuf, root: &Path) -> Result<Self> {
        let text = fs::read(&path).map_err(|error| Diagnostic::io("read", &path, error))?;
        let line_ends = text.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
        let line_starts = [0].into_iter().chain(line_ends.map(|(position, _)| position + 1)).collect();
        Ok(Self { name: files::relative(&path, root), path, parsed: parse(&text), text, first_probe: 0, line_starts })
    }

    /// The numbers of the lines that `range` touches.
    pub fn lines_of(&self, range: &Range<usize>) -> RangeInclusive<usize> {
        let line_of = |position: usize| self.line_starts.partition_point(|&start| start <= position);
        line_of(range.start)..=line_of(range.end.max(range.start + 1) - 1)
    }

    /// Widens `range` to whole lines.
    pub fn whole_lines(&self, range: &Range<usize>) -> Range<usize> {
        let lines = self.lines_of(range);
        self.line_starts[lines.start() - 1]..self.line_starts.get(*lines.end()).copied().unwrap_or(self.text.len())
    }

    fn define_at(&self, position: usize) -> Option<&Define> {
        self.parsed.plain.macros.iter().find(|define| define.range.contains(&position))
    }

    fn place(&self, probe: Option<usize>, define: Option<&Define>) -> Place {
        match (probe, define) {
            (Some(number), _) => {
                let probe = &self.parsed.probes[number];
                let probes = self.first_probe + number..self.first_probe + probe.nested_end;
                Place::Statement { probes, entry: probe.entry.map(|entry| self.first_probe + entry) }
            }
            (None, Some(define)) => Place::Macro(define.name.clone()),
            (None, None) => Place::FileScope,
        }
    }

    /// The place of the name at `position`, which lies in the macro `define` or in none.
    fn place_at(&self, position: usize, define: Option<&Define>) -> Place {
        let is_around = |range: &Range<usize>| {
            range.contains(&position) && define.is_none_or(|define| define.range.contains(&range.start))
        };
        self.place(self.parsed.probes.iter().rposition(|probe| is_around(&probe.range)), define)
    }

    fn add_mentions(&self, mentions: &mut HashMap<String, Vec<Place>>) {
        let plain = &self.parsed.plain;
        for name in names(&plain.text) {
            if let Some(places) = mentions.get_mut(&string(&plain.text[name.clone()])) {
                places.push(self.place_at(name.start, None));
            }
        }
        for define in &plain.macros {
            for name in names(&define.body) {
                let start = define.range.start + name.start;
                let written = string(&self.text[start..start + name.len()]);
                if written.contains("##") {
                    let pasted = mentions.iter_mut().filter(|(known, _)| can_paste_to(&written, define, known));
                    pasted.for_each(|(_, places)| places.push(self.place_at(start, Some(define))));
                } else if let Some(places) = mentions.get_mut(&written) {
                    places.push(self.place_at(start, Some(define)));
                }
            }
        }
    }

    fn with_probes(&self) -> Vec<u8> {
        // At one position, a statement ends before the next one starts.
        let mut insertions: Vec<(usize, bool, String)> = Vec::new();
        for (probe, number) in self.parsed.probes.iter().zip(self.first_probe..) {
            let code = format!(r#"__asm__ volatile("{PROBE_PREFIX}{number}_%=: nop":::);"#);
            let Range { start, end } = probe.range;
            match probe.placement {
                Placement::Before => insertions.push((start, true, code)),
                Placement::AfterBrace => insertions.push((start + 1, true, code)),
                Placement::InNewBraces => {
                    insertions.extend([(start, true, format!("{{{code}")), (end, false, "}".to_owned())])
                }
            }
        }
        insertions.sort_by_key(|&(position, starts, _)| (position, starts));
        let mut probed = Vec::new();
        let mut copied = 0;
        for (position, _, code) in insertions {
            probed.extend(&self.text[copied..position]);
            probed.extend(code.as_bytes());
            copied = position;
        }
        probed.extend(&self.text[copied..]);
        probed
    }
}

/// Whether a pasted name such as `result_##version`, in the macro `define`, can become `name`.
fn can_paste_to(written: &str, define: &Define, name: &str) -> bool {
    let is_parameter =
        |piece: &str| piece == "__VA_ARGS__" || define.parameters.iter().flatten().any(|known| known == piece);
    let pieces = written.split("##").map(|piece| piece.trim_matches(|c: char| c.is_whitespace() || c == '\\'));
    let pieces: Vec<&str> = pieces.map(|piece| if is_parameter(piece) { "" } else { piece }).collect();
    name.starts_with(pieces[0]) && name.ends_with(pieces[pieces.len() - 1])
}
