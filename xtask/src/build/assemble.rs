//! Makes the code of instruction tests. Many pieces go through one run of the assembler, each for the same address.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use minijinja::{Value, context};
use object::{Object, ObjectSection, ObjectSymbol};
use regex::Regex;

use super::compile::Flags;
use super::dependencies::mentions_assembler_include;
use super::family::LinkOutput;
use super::{Target, link};
use crate::base::process::{self, RunOptions};
use crate::base::{Diagnostic, Key, Result, files, text};
use crate::codegen::render;

/// The code of a piece, or else the line within the piece and the assembler's words.
pub type Assembled = std::result::Result<Vec<u8>, (usize, String)>;

/// The end of one run of the assembler and the linker.
enum Attempt {
    /// The code of each piece.
    Succeeded(Vec<Vec<u8>>),
    /// What the tools have printed.
    Failed(String),
}

/// Gives one result for each piece. The pieces that the tools complain of are left out, and the rest is tried again.
pub fn assemble(target: &Target<'_>, pieces: &[&str], address: u32) -> Result<Vec<Assembled>> {
    let cache = &target.settings.compiler.cache;
    let key = Key::of((target.toolchain.identity, &target.settings.unpacked, pieces, address));
    let reads_files = pieces.iter().any(|asm| mentions_assembler_include(asm));
    if !reads_files && let Some(results) = cache.get(key) {
        return Ok(results);
    }
    let mut errors: HashMap<usize, (usize, String)> = HashMap::new();
    loop {
        let without_error = |(number, &asm)| if errors.contains_key(&number) { "" } else { asm };
        let remaining: Vec<&str> = pieces.iter().enumerate().map(without_error).collect();
        let log = match assemble_once(target, &remaining, address)? {
            Attempt::Succeeded(codes) => {
                let mut results: Vec<Assembled> = codes.into_iter().map(Ok).collect();
                for (result, number) in results.iter_mut().zip(0..) {
                    if let Some(error) = errors.remove(&number) {
                        *result = Err(error);
                    }
                }
                cache.put(key, &results)?;
                return Ok(results);
            }
            Attempt::Failed(log) => log,
        };
        let known_errors = errors.len();
        for error in target.toolchain.family.read_piece_errors(&log) {
            errors.entry(error.piece).or_insert((error.line, error.message));
        }
        if errors.len() == known_errors {
            return bisect(target, pieces, address, &log);
        }
    }
}

/// Finds the piece to blame where the tools' `log` names no piece.
fn bisect(target: &Target<'_>, pieces: &[&str], address: u32, log: &str) -> Result<Vec<Assembled>> {
    if pieces.len() == 1 {
        return Ok(vec![Err((1, text::tail(log, 3)))]);
    }
    let (first, second) = pieces.split_at(pieces.len() / 2);
    Ok([assemble(target, first, address)?, assemble(target, second, address)?].concat())
}

fn assemble_once(target: &Target<'_>, pieces: &[&str], address: u32) -> Result<Attempt> {
    let scratch = target.settings.compiler.cache.scratch()?;
    let folder = scratch.path();
    let cases: Value = pieces.iter().enumerate().map(|(number, asm)| lines_of_piece(asm, number)).collect();
    files::write_bytes(&folder.join("cases.s"), render("cases.s", context! { cases })?)?;
    files::write_bytes(&folder.join("cases.ld"), render("cases.ld", context! { address, count => pieces.len() })?)?;

    let toolchain = &target.toolchain;
    let mut command = toolchain.command(folder, folder)?;
    command.args(toolchain.family.conventions().instruction_test_flags.iter().filter(|flag| toolchain.accepts(flag)));
    command.args(toolchain.family.link_flags(LinkOutput::Pieces { script: Path::new("cases.ld") }));
    command.args(["cases.s", "-o", "cases.elf"]);
    let finished = toolchain.run(command, RunOptions::default())?;
    if !finished.status.success() {
        return Ok(Attempt::Failed(finished.output));
    }
    read_codes(&folder.join("cases.elf"), pieces.len(), address).map(Attempt::Succeeded)
}

/// The code of each of the `count` pieces in `elf`.
fn read_codes(elf: &Path, count: usize, address: u32) -> Result<Vec<Vec<u8>>> {
    let bytes = std::fs::read(elf).map_err(|error| Diagnostic::io("read", elf, error))?;
    let file = object::File::parse(&*bytes).map_err(|error| Diagnostic::io("read", elf, error))?;
    let sections: HashMap<_, _> =
        file.sections().filter_map(|section| Some((section.name().ok()?, section.data().ok()?))).collect();
    let symbols: HashMap<_, _> =
        file.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol.address()))).collect();
    let code_of = |number: usize| {
        let section = sections.get(&*format!(".case{number}"))?;
        // A section is padded to its alignment, so a symbol marks the end of the code.
        let end = symbols.get(&*format!("xc_end{number}"))?;
        section.get(..end.checked_sub(address.into())? as usize)
    };
    Ok((0..count).map(|number| code_of(number).unwrap_or_default().to_vec()).collect())
}

/// The lines of the piece with this `number`, as they go into the shared file.
fn lines_of_piece(asm: &str, number: usize) -> Value {
    let mut lines = Vec::new();
    for line in with_own_labels(asm, number).lines() {
        let before_comment = line.split('#').next().unwrap_or("");
        lines.push(text::join(before_comment.split(';').map(with_compression_option), "; "));
    }
    lines.into_iter().collect()
}

/// Adds the piece's `number` to each of its labels, so that two pieces can use the same label.
fn with_own_labels(asm: &str, number: usize) -> String {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)(?:^|;)\s*([A-Za-z_.][\w.]*):").expect("the pattern is valid"));
    let mut renamed = asm.to_owned();
    for found in LABEL.captures_iter(asm) {
        let label = &found[1];
        if let Ok(mention) = Regex::new(&format!(r"([^\w.]|^){}\b", regex::escape(label))) {
            renamed = mention.replace_all(&renamed, format!("${{1}}{label}.{number}")).into_owned();
        }
    }
    renamed
}

/// An instruction is compressed only where its mnemonic says so.
fn with_compression_option(statement: &str) -> String {
    let after_labels = statement.rsplit(':').next().unwrap_or("");
    let option = if after_labels.trim_start().starts_with("c.") { "rvc" } else { "norvc" };
    format!(".option {option}; {statement}")
}

/// Builds the program that loads and saves the state where no debugger can.
pub fn state_routine(target: &Target<'_>) -> Result<PathBuf> {
    let unpacked = &target.settings.unpacked;
    let ram_start = target.platform.ram.start;
    let source = unpacked.join("stepped/state.S");
    let is_in_testbench = u32::from(target.harness.is_in_testbench);
    let defines = vec![format!("-DXC_RAM={ram_start:#x}"), format!("-DXC_TESTBENCH={is_in_testbench}")];
    let flags = Flags { include: vec![unpacked.join("arch/riscv")], rest: defines };
    let script = unpacked.join("linker/state.ld");
    let link_flags = target.toolchain.family.link_flags(LinkOutput::StateRoutine { script: &script, ram_start });

    let object = target.compile(&source, &flags, None);
    let program = object.and_then(|object| link::link(target, &[&object], &link_flags));
    program.map(|program| program.elf.clone()).map_err(|failure| failure.diagnostic())
}

/// The instructions of `elf` from `start` up to `end`, by their addresses. There are none without a disassembler.
pub fn disassemble(target: &Target<'_>, elf: &Path, start: u32, end: u32) -> HashMap<u32, String> {
    let listing = list_instructions(target, elf, start, end).unwrap_or_default();
    target.toolchain.family.read_disassembly(&listing)
}

/// A listing goes through a file, since it can be longer than the log of a child.
fn list_instructions(target: &Target<'_>, elf: &Path, start: u32, end: u32) -> std::io::Result<String> {
    let listing = tempfile::NamedTempFile::new()?;
    let toolchain = &target.toolchain;
    let gcc = toolchain.lending_gcc(&[]).map_or(&*toolchain.path, |(gcc, _)| gcc);
    let command = toolchain.family.disassembler(gcc, elf, start, end);
    process::run_with(command, RunOptions { stdout: Some(listing.reopen()?), ..RunOptions::default() })?;
    std::io::read_to_string(listing)
}
