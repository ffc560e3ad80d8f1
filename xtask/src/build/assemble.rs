//! The code of instruction tests: many pieces in one run of the assembler, each for the same address.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use minijinja::{Value, context};
use object::{Object, ObjectSection, ObjectSymbol};
use regex::Regex;

use super::Target;
use super::dependencies::mentions_assembler_include;
use crate::base::{Diagnostic, Key, Result, files, text};
use crate::codegen::render;

/// The code, or the line within the piece and the assembler's words.
pub type Assembled = std::result::Result<Vec<u8>, (usize, String)>;

static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [r"(?m)(?:^|;)\s*([A-Za-z_.][\w.]*):", r"(?m)^case(\d+):(\d+): Error: (.*)", r"\(\.case(\d+)\+(0)x\w+\): (.*)"]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// Labels become the piece's own. An instruction is compressed only where it says so.
fn lines(asm: &str, number: usize) -> Value {
    let rename = |asm: String, label: &str| match Regex::new(&format!(r"([^\w.]|^){}\b", regex::escape(label))) {
        Ok(pattern) => pattern.replace_all(&asm, format!("${{1}}{label}.{number}")).into_owned(),
        Err(_) => asm,
    };
    let labels = PATTERNS[0].captures_iter(asm).map(|found| found.extract::<1>().1[0]);
    let is_compressed =
        |statement: &str| statement.rsplit(':').next().is_some_and(|rest| rest.trim_start().starts_with("c."));
    let switched =
        |statement: &str| format!(".option {}; {statement}", if is_compressed(statement) { "rvc" } else { "norvc" });
    labels
        .fold(asm.to_owned(), rename)
        .lines()
        .map(|line| text::join(line.split('#').next().unwrap_or("").split(';').map(switched), "; "))
        .collect()
}

impl Target<'_> {
    fn assemble_once(&self, pieces: &[&str], address: u32) -> Result<std::result::Result<Vec<Vec<u8>>, String>> {
        let scratch = self.settings.compiler.cache.scratch()?;
        let cases: Value = pieces.iter().enumerate().map(|(number, asm)| lines(asm, number)).collect();
        files::write_bytes(&scratch.path().join("cases.s"), render("cases.s", context! { cases })?)?;
        files::write_bytes(
            &scratch.path().join("cases.ld"),
            render("cases.ld", context! { address, count => pieces.len() })?,
        )?;
        let finished = self.toolchain.run(scratch.path(), scratch.path(), |command| {
            // The older specification counts CSR instructions and fence.i as part of the base. An assembler that
            // lacks the option knows no other.
            command.args(self.toolchain.accepted("-Wa,-misa-spec=2.2")).args([
                "-nostdlib",
                "-Wl,--no-check-sections,--no-gc-sections,--nmagic,-e0",
                "-T",
                "cases.ld",
                "cases.s",
                "-o",
                "cases.elf",
            ]);
        })?;
        if !finished.status.success() {
            return Ok(Err(finished.output));
        }
        let path = scratch.path().join("cases.elf");
        let bytes = std::fs::read(&path).map_err(|error| Diagnostic::io("read", &path, error))?;
        let file = object::File::parse(&*bytes).map_err(|error| Diagnostic::io("read", &path, error))?;
        let sections: HashMap<_, _> =
            file.sections().filter_map(|section| Some((section.name().ok()?, section.data().ok()?))).collect();
        let ends: HashMap<_, _> =
            file.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol.address()))).collect();
        // A section is padded to its alignment.
        let code = |number: usize| {
            let length = ends.get(&*format!("xc_end{number}"))?.checked_sub(address.into())?;
            Some(sections.get(&*format!(".case{number}"))?.get(..length as usize)?.to_vec())
        };
        Ok(Ok((0..pieces.len()).map(|number| code(number).unwrap_or_default()).collect()))
    }

    /// One result for each piece. Those that the tools complain of are left out, and the rest is tried again.
    pub fn assemble(&self, pieces: &[&str], address: u32) -> Result<Vec<Assembled>> {
        let (cache, key) = (
            &self.settings.compiler.cache,
            Key::of((self.toolchain.identity, &self.settings.unpacked, pieces, address)),
        );
        let reads_files = pieces.iter().any(|asm| mentions_assembler_include(asm));
        if !reads_files && let Some(all) = cache.get(key) {
            return Ok(all);
        }
        let mut errors: HashMap<usize, (usize, String)> = HashMap::new();
        loop {
            let left: Vec<&str> =
                pieces.iter().enumerate().map(|(at, asm)| if errors.contains_key(&at) { "" } else { *asm }).collect();
            let (known, log) = (
                errors.len(),
                match self.assemble_once(&left, address)? {
                    Ok(codes) => {
                        let all: Vec<Assembled> = codes
                            .into_iter()
                            .enumerate()
                            .map(|(at, code)| errors.remove(&at).map_or(Ok(code), Err))
                            .collect();
                        return cache.put(key, &all).map(|()| all);
                    }
                    Err(log) => log,
                },
            );
            for (_, [piece, line, words]) in
                PATTERNS[1..].iter().flat_map(|pattern| pattern.captures_iter(&log)).map(|found| found.extract())
            {
                errors.entry(piece.parse().unwrap_or(0)).or_insert((line.parse().unwrap_or(1), words.to_owned()));
            }
            match pieces {
                _ if errors.len() > known => {}
                [_] => return Ok(vec![Err((1, text::tail(&log, 3)))]),
                _ => {
                    let (first, second) = pieces.split_at(pieces.len() / 2);
                    return Ok([self.assemble(first, address)?, self.assemble(second, address)?].concat());
                }
            }
        }
    }

    /// The program that loads and saves the state where no debugger can.
    pub fn state_routine(&self) -> Result<PathBuf> {
        let (unpacked, ram) = (&self.settings.unpacked, self.platform.ram.start);
        let flags = super::compile::Flags {
            include: vec![unpacked.join("arch/riscv")],
            rest: vec![format!("-DXC_RAM={ram:#x}")],
        };
        let script = unpacked.join("linker/state.ld").to_string_lossy().into_owned();
        let link =
            ["-nostdlib".to_owned(), format!("-Wl,--nmagic,--defsym=xc_ram_start={ram:#x}"), "-T".to_owned(), script];
        let object = self.settings.compiler.compile(&self.toolchain, &unpacked.join("stepped/state.S"), &flags);
        let program = object.and_then(|object| self.link(&[&object], &link));
        program.map(|program| program.elf.clone()).map_err(|finding| {
            Diagnostic::new(format!("{}\n{}", finding.message, finding.detail.as_deref().unwrap_or("")))
        })
    }

    /// By address, the instructions from `start` up to `end`.
    pub fn disassemble(&self, elf: &std::path::Path, start: u32, end: u32) -> HashMap<u32, String> {
        let objdump =
            self.toolchain.path.to_string_lossy().rsplit_once("gcc").map(|(prefix, _)| format!("{prefix}objdump"));
        let mut command = std::process::Command::new(objdump.unwrap_or_default());
        command
            .args(["-d", "--no-show-raw-insn", &format!("--start-address={start}"), &format!("--stop-address={end}")])
            .arg(elf);
        let listing = crate::base::process::run(command).map(|finished| finished.output).unwrap_or_default();
        let line = |line: &str| {
            let (address, words) = line.split_once(":\t")?;
            Some((u32::from_str_radix(address.trim(), 16).ok()?, words.split('#').next()?.trim().replace('\t', " ")))
        };
        listing.lines().filter_map(line).collect()
    }
}
