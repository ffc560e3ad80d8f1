//! Reads the errors and warnings of compilers, assemblers and the GNU linker. The tools run with `LC_ALL=C`, so the
//! wording is English and the quotes are ASCII.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::{SourceLine, text};
use crate::build::family::{ErrorLine, Need, PieceError, Preprocessed, ToolErrors};

const COMPILER_ERROR: &str = " error: ";
const ASSEMBLER_ERROR: &str = " Error: ";
const LINKER_ERROR: &str = "undefined reference";

/// The signs of a missing header, a full disk or a killed compiler, any of which may be gone the next time.
const PASSING_TROUBLES: [&str; 6] =
    ["fatal error", "internal compiler", "No space left", "File too large", "Disk quota", "terminated"];

/// What either family says when code needs what the device or the compiler lacks.
const SIGNS_OF_VECTORS: [&str; 6] =
    ["riscv_vector.h", "unrecognized opcode `v", "(Vector Extension", "the 'zve", "'__riscv_v", "zve32x"];
const SIGNS_OF_HALF_FLOATS: [&str; 2] = ["_Float16", "__bf16"];

static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| pattern(r"undefined reference to `([^']+)'"));
/// The linker names a piece of an instruction test by its section, and knows no line.
const PIECE_ERROR_OF_LINKER: &str = r"\(\.case(\d+)\+(0)x\w+\): (.*)";

/// The words in which families differ. All but `missing_return` are patterns.
pub struct Wording {
    /// The pattern captures the name.
    pub undeclared: &'static str,
    /// The pattern captures the header.
    pub missing_header: &'static str,
    /// The warning that follows the place of a function's closing brace.
    pub missing_return: &'static str,
    /// The pattern captures the number of a piece, the line within that piece, and the assembler's words.
    pub piece_error: &'static str,
}

fn pattern(regex: &str) -> Regex {
    Regex::new(regex).expect("the pattern is valid")
}

pub fn read_errors<'a>(wording: &Wording, lines: impl Iterator<Item = &'a str>) -> ToolErrors {
    let undeclared = pattern(wording.undeclared);
    let missing_header = pattern(wording.missing_header);
    let mut errors = ToolErrors::default();
    for line in lines.filter(|line| !quotes_source(line)) {
        if [COMPILER_ERROR, ASSEMBLER_ERROR, LINKER_ERROR].iter().any(|mark| line.contains(mark)) {
            errors.lines.push(ErrorLine { text: line.to_owned(), source: place_of_error(line) });
        }
        errors.undeclared.extend(undeclared.captures_iter(line).map(|found| found[1].to_owned()));
        errors.undefined.extend(UNDEFINED.captures_iter(line).map(|found| found[1].to_owned()));
        if let Some(found) = missing_header.captures(line) {
            errors.missing_header = Some(found[1].into());
        }
    }
    errors
}

/// What the code of an error seems to need, beyond plain C for a scalar core.
pub fn read_need(error: &str) -> Option<Need> {
    if SIGNS_OF_VECTORS.iter().any(|sign| error.contains(sign)) {
        Some(Need::Vectors)
    } else if SIGNS_OF_HALF_FLOATS.iter().any(|sign| error.contains(sign)) {
        Some(Need::HalfFloats)
    } else {
        None
    }
}

/// Whether `line` is a line of the user's code or of carets, such as `   12 | int x;`.
fn quotes_source(line: &str) -> bool {
    line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|')
}

fn place_of_error(line: &str) -> Option<SourceLine> {
    let (place, _) = line.split_once(COMPILER_ERROR).or(line.split_once(ASSEMBLER_ERROR))?;
    let mut parts = place.split(':');
    let file = parts.next()?;
    let number = parts.next()?.parse().ok()?;
    Some(SourceLine::new(file, number))
}

pub fn is_error_in_the_code(output: &str) -> bool {
    output.contains(COMPILER_ERROR) && !PASSING_TROUBLES.iter().any(|words| output.contains(words))
}

pub fn read_missing_returns(wording: &Wording, output: &str, source: &Path) -> Vec<usize> {
    output.lines().filter_map(|line| line_of_missing_return(wording, line, source)).collect()
}

fn line_of_missing_return(wording: &Wording, warning: &str, source: &Path) -> Option<usize> {
    let (place, _) = warning.split_once(wording.missing_return)?;
    let after_file = place.strip_prefix(source.to_str()?)?;
    after_file.split(':').nth(1)?.parse().ok()
}

pub fn read_preprocessor_messages(wording: &Wording, output: &str) -> Preprocessed {
    if !output.contains("error: ") {
        return Preprocessed::Whole;
    }
    if let Some(found) = pattern(wording.missing_header).captures(output) {
        return Preprocessed::MissingHeader(found[1].into());
    }
    // GCC repeats the directive in its message, and clang only quotes its line below the message.
    let lines: Vec<&str> = output.lines().collect();
    let is_requested = |at: usize| lines[at..].iter().take(2).any(|line| line.contains("#error"));
    let has_error = (0..lines.len()).any(|at| lines[at].contains("error: ") && !is_requested(at));
    if has_error { Preprocessed::Unsound } else { Preprocessed::Whole }
}

pub fn read_piece_errors(wording: &Wording, output: &str) -> Vec<PieceError> {
    let patterns = [wording.piece_error, PIECE_ERROR_OF_LINKER].map(pattern);
    let mut errors = Vec::new();
    for found in patterns.iter().flat_map(|pattern| pattern.captures_iter(output)) {
        let (_, [piece, line, message]) = found.extract();
        let piece = piece.parse().unwrap_or(0);
        let line = line.parse().unwrap_or(1);
        errors.push(PieceError { piece, line, message: message.to_owned() });
    }
    errors
}

pub fn without_linker_noise(output: &str) -> String {
    let lines = output.lines().filter(|line| !is_linker_noise(line));
    text::join(lines.map(without_linker_path), "\n")
}

/// The lines that start with `CC` and `LD` are the progress of an SDK's make.
fn is_linker_noise(line: &str) -> bool {
    ["collect2", "CC  ", "LD  "].iter().any(|noise| line.starts_with(noise))
        || line.ends_with("RWX permissions")
        || line.contains("ld: mode ")
        || line.ends_with("(use -v to see invocation)")
}

fn without_linker_path(line: &str) -> &str {
    line.split_once("/ld: ").or(line.split_once("-ld: ")).map_or(line, |(_, message)| message)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::build::family::{clang, gcc};

    fn check(output: &str, expected: Expect) {
        check_with(&gcc::messages::WORDING, output, expected);
    }

    /// Shows all that the readers find in `output`, which is about the source a.c.
    fn check_with(wording: &Wording, output: &str, expected: Expect) {
        let errors = read_errors(wording, without_linker_noise(output).lines());
        let mut facts = Vec::new();
        for line in &errors.lines {
            let place = line.source.as_ref().map_or("no place".to_owned(), SourceLine::to_string);
            facts.push(format!("error at {place} <- {}", line.text));
        }
        facts.extend(errors.undeclared.iter().map(|name| format!("undeclared {name}")));
        facts.extend(errors.undefined.iter().map(|symbol| format!("undefined {symbol}")));
        facts.extend(errors.missing_header.iter().map(|header| format!("missing {}", header.display())));
        let returns = read_missing_returns(wording, output, Path::new("a.c"));
        facts.extend(returns.iter().map(|line| format!("no return in line {line}")));
        facts.extend(read_piece_errors(wording, output).iter().map(|error| format!("{error:?}")));
        facts.push(format!(
            "in the code: {}, {:?}",
            is_error_in_the_code(output),
            read_preprocessor_messages(wording, output)
        ));
        expected.assert_eq(&facts.join("\n"));
    }

    #[test]
    fn an_undeclared_name_is_found_and_quoted_code_is_no_error() {
        let output = r#"a.c: In function 'f':
a.c:3:5: error: 'taps' undeclared (first use in this function); did you mean 'tap'?
    3 |     taps = puts("b.c:1: error: 'x' undeclared");
      |     ^~~~
a.c:3:5: note: each undeclared identifier is reported only once for each function it appears in
the call of f:4:9: error: too few arguments to function 'xc_target'"#;
        check(
            output,
            expect![[r#"
            error at a.c:3 <- a.c:3:5: error: 'taps' undeclared (first use in this function); did you mean 'tap'?
            error at the call of f:4 <- the call of f:4:9: error: too few arguments to function 'xc_target'
            undeclared taps
            in the code: true, Unsound"#]],
        );
    }

    #[test]
    fn clangs_words_give_the_same_facts() {
        let output = "a.c:3:5: error: use of undeclared identifier 'taps'
a.c:9:1: warning: non-void function does not return a value in all control paths [-Wreturn-type]
case3:2:9: error: too few operands for instruction
a.c:1:10: fatal error: 'dsp/fir.h' file not found";
        check_with(
            &clang::messages::WORDING,
            output,
            expect![[r#"
            error at a.c:3 <- a.c:3:5: error: use of undeclared identifier 'taps'
            error at case3:2 <- case3:2:9: error: too few operands for instruction
            error at a.c:1 <- a.c:1:10: fatal error: 'dsp/fir.h' file not found
            undeclared taps
            missing dsp/fir.h
            no return in line 9
            PieceError { piece: 3, line: 2, message: "too few operands for instruction" }
            in the code: false, MissingHeader("dsp/fir.h")"#]],
        );
        check_with(
            &clang::messages::WORDING,
            "a.c:2:2: error: odd\n    2 | #error odd\n      |  ^",
            expect![[r#"
            error at a.c:2 <- a.c:2:2: error: odd
            in the code: true, Whole"#]],
        );
    }

    #[test]
    fn a_missing_header_and_a_full_disk_may_pass() {
        check(
            "a.c:1:10: fatal error: dsp/fir.h: No such file or directory\ncompilation terminated.",
            expect![[r#"
            error at a.c:1 <- a.c:1:10: fatal error: dsp/fir.h: No such file or directory
            missing dsp/fir.h
            in the code: false, MissingHeader("dsp/fir.h")"#]],
        );
        check(
            "cc1: error: closing /tmp/cc.s: No space left on device",
            expect![[r#"
            error at no place <- cc1: error: closing /tmp/cc.s: No space left on device
            in the code: false, Unsound"#]],
        );
    }

    #[test]
    fn a_requested_error_leaves_the_preprocessed_text_whole() {
        check(
            "a.c:2:2: error: #error TAPS must be even",
            expect![[r#"
            error at a.c:2 <- a.c:2:2: error: #error TAPS must be even
            in the code: true, Whole"#]],
        );
    }

    #[test]
    fn the_assembler_words_its_errors_differently() {
        check(
            "a.S: Assembler messages:\na.S:7: Error: unrecognized opcode `p.mac a0,a1,a2'",
            expect![[r#"
            error at a.S:7 <- a.S:7: Error: unrecognized opcode `p.mac a0,a1,a2'
            in the code: false, Whole"#]],
        );
    }

    #[test]
    fn the_linker_names_undefined_symbols_among_its_noise() {
        let output = "/usr/bin/ld: warning: program.elf has a LOAD segment with RWX permissions
/usr/bin/ld: a.c: in function `f':
a.c:4: undefined reference to `helper'
/usr/bin/ld: a.c:(.text.f+0x1c): undefined reference to `table'
collect2: error: ld returned 1 exit status";
        check(
            output,
            expect![[r#"
            error at no place <- a.c:4: undefined reference to `helper'
            error at no place <- a.c:(.text.f+0x1c): undefined reference to `table'
            undefined helper
            undefined table
            in the code: true, Unsound"#]],
        );
    }

    #[test]
    fn only_the_sources_own_missing_returns_count() {
        let output = "a.c:9:1: warning: control reaches end of non-void function [-Wreturn-type]
a.h:2:1: warning: control reaches end of non-void function [-Wreturn-type]
a.c:12:9: warning: unused variable 'x' [-Wunused-variable]";
        check(
            output,
            expect![[r#"
            no return in line 9
            in the code: false, Whole"#]],
        );
    }

    #[test]
    fn an_error_in_an_instruction_test_names_its_piece() {
        check(
            "case3:2: Error: illegal operands `add x1'\n(.case5+0x4): undefined reference to `away'",
            expect![[r#"
            error at case3:2 <- case3:2: Error: illegal operands `add x1'
            error at no place <- (.case5+0x4): undefined reference to `away'
            undefined away
            PieceError { piece: 3, line: 2, message: "illegal operands `add x1'" }
            PieceError { piece: 5, line: 0, message: "undefined reference to `away'" }
            in the code: false, Whole"#]],
        );
    }
}
