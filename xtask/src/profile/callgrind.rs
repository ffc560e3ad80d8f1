//! Writes a profile in Callgrind's format, and reads one back as a baseline.
//!
//! That format knows a line only by its number, which an edit changes. So comments at the end hold each line's text.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::model::{Baseline, CodeCost, Profile, Spent, Unit};
use crate::base::{Diagnostic, Result, SourceLine, files};

pub const FILE_NAME: &str = "profile.callgrind";
const FORMAT: &str = "crosscheck.profile.v1";
/// Each comment of ours is this and a JSON object. The first object is a [`Header`], and the others are the lines.
const COMMENT: &str = "# crosscheck ";
/// Callgrind's name for a file that is not known.
const NO_FILE: &str = "???";
/// The file's permissions, before the umask.
const FILE_MODE: u32 = 0o666;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    #[serde(default)]
    id: String,
    /// The number of lines that follow, which shows if the file is cut off.
    #[serde(default)]
    lines: usize,
}

/// Gives a name with a number the first time, and then only the number. A plain name could be taken for such a number.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    fn of(&mut self, name: &str) -> String {
        if let Some(number) = self.0.get(name) {
            return format!("({number})");
        }
        self.0.insert(name.to_owned(), self.0.len() + 1);
        format!("({}) {}", self.0.len(), name.replace(['\n', '\r'], "?"))
    }
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    root: &'a Path,
    files: Names,
    functions: Names,
}

pub fn write(profile: &Profile, root: &Path, path: &Path) -> Result<()> {
    files::write_whole(path, FILE_MODE, |out| {
        Writer { out, root, files: Names::default(), functions: Names::default() }.write_profile(profile)
    })
}

impl Writer<'_> {
    fn write_profile(&mut self, profile: &Profile) -> io::Result<()> {
        writeln!(self.out, "# callgrind format\nversion: 1\ncreator: crosscheck")?;
        writeln!(self.out, "cmd: {}", profile.id.replace(['\n', '\r'], "?"))?;
        let events = if profile.unit == Unit::Cycles { "Cycles Ir" } else { "Ir" };
        writeln!(self.out, "positions: instr line\nevents: {events}\nsummary: {}", costs(profile.total(), profile))?;
        for code in profile.code.values() {
            self.write_function(code, profile)?;
        }
        let header = Header { format: FORMAT.to_owned(), id: profile.id.clone(), lines: profile.lines.len() };
        writeln!(self.out, "\n{COMMENT}{}", serde_json::to_string(&header)?)?;
        for line in &profile.lines {
            writeln!(self.out, "{COMMENT}{}", serde_json::to_string(line)?)?;
        }
        Ok(())
    }

    fn file(&mut self, source: Option<&SourceLine>) -> String {
        let path = source.map(|source| files::join(self.root, &source.file));
        self.files.of(&path.map_or(NO_FILE.to_owned(), |path| path.to_string_lossy().into_owned()))
    }

    fn write_function(&mut self, code: &CodeCost, profile: &Profile) -> io::Result<()> {
        let number = |source: Option<&SourceLine>| source.map_or(0, |source| source.line);
        let file_of = |source: Option<&SourceLine>| source.map(|source| source.file.clone());
        let own_file = self.file(code.source.as_ref());
        writeln!(self.out, "\nfl={own_file}\nfn={}", self.functions.of(&code.name))?;
        let mut current_file = file_of(code.source.as_ref());
        for (&address, instruction) in &code.instructions {
            let source = instruction.source.as_ref();
            if file_of(source) != current_file {
                current_file = file_of(source);
                let file = self.file(source);
                writeln!(self.out, "fi={file}")?;
            }
            let position = format!("{address:#x} {}", number(source));
            writeln!(self.out, "{position} {}", costs(instruction.spent, profile))?;
            for (&(_, target), call) in code.calls.range((address, 0)..=(address, u32::MAX)) {
                let callee = &profile.code[&target];
                // callgrind_annotate shortens the paths of all other lines, and would list the callee twice.
                if file_of(callee.source.as_ref()) != current_file {
                    let file = self.file(callee.source.as_ref());
                    writeln!(self.out, "cfi={file}")?;
                }
                writeln!(self.out, "cfn={}", self.functions.of(&callee.name))?;
                writeln!(self.out, "calls={} {target:#x} {}", call.calls, number(callee.source.as_ref()))?;
                writeln!(self.out, "{position} {}", costs(call.spent, profile))?;
            }
        }
        Ok(())
    }
}

/// The numbers of a line, in the order of the events.
fn costs(Spent { instructions, cycles }: Spent, profile: &Profile) -> String {
    if profile.unit == Unit::Cycles { format!("{cycles} {instructions}") } else { instructions.to_string() }
}

pub fn read(path: &Path) -> Result<Baseline> {
    let text = files::read_text(path).map_err(|error| Diagnostic::io("read", path, error))?;
    let unreadable = |why: &dyn std::fmt::Display| Diagnostic::io("read", path, why.to_string());
    let wrong_line = |index: usize, error: serde_json::Error| {
        Diagnostic::new(format!("{}:{}: this line of the profile is damaged: {error}", path.display(), index + 1))
    };
    let mut comments = text.lines().enumerate().filter_map(|(index, line)| Some((index, line.strip_prefix(COMMENT)?)));
    let Some((index, first)) = comments.next() else {
        let error = unreadable(&"it is not a whole profile of crosscheck's");
        return Err(error.hint(format!("name the {FILE_NAME} that `profile` has written for the old code")));
    };
    let header: Header = serde_json::from_str(first).map_err(|error| wrong_line(index, error))?;
    if header.format != FORMAT {
        return Err(unreadable(&format!("it is {}, and this release reads {FORMAT}", header.format)));
    }
    let lines = comments.map(|(index, line)| serde_json::from_str(line).map_err(|error| wrong_line(index, error)));
    let lines: Vec<_> = lines.collect::<Result<_>>()?;
    if lines.len() != header.lines {
        return Err(unreadable(&format!(
            "it holds the costs of {} source lines, and not {}",
            lines.len(),
            header.lines
        )));
    }
    Ok(Baseline { id: header.id, lines })
}
