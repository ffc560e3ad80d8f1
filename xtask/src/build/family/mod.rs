//! Holds all that depends on the make of the compiler: how its flags are spelled, and how its output is read.
//!
//! The rest of the stage asks a [`CompilerFamily`], and itself writes only what every C compiler takes: `-c`, `-o`, `-I`
//! and `-D`. `model` has the types of the questions and the answers, and `gcc` has GCC's answers. Another family needs a
//! variant here and a folder beside `gcc`.

mod gcc;
mod model;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use model::{
    Conventions, CrossCompiler, CrossSetup, Depfiles, DriverAnswer, ErrorLine, LinkOutput, PieceError, Preprocessed,
    ToolErrors,
};

use super::source_copy::SourceCopy;
use super::{Instrument, Toolchain};
use crate::base::Result;

/// Compilers that take the same flags and word their messages alike, with their assembler and linker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompilerFamily {
    Gcc,
}

/// The C libraries that a cross compiler has for different instruction sets.
pub enum Libraries {
    Gcc(gcc::Multilibs),
}

impl Libraries {
    /// The flag that a link with `flags` needs after them, so that it takes the right libraries.
    pub fn flag_after(&self, flags: &[String]) -> Option<String> {
        match self {
            Self::Gcc(multilibs) => multilibs.flag_after(flags),
        }
    }
}

impl CompilerFamily {
    /// The flags and names that are always the same.
    pub fn conventions(self) -> &'static Conventions {
        match self {
            Self::Gcc => &gcc::flags::CONVENTIONS,
        }
    }

    /// Asks a cross compiler what it can do, and chooses its flags for a device.
    pub fn set_up_cross(self, compiler: &CrossCompiler<'_>) -> Result<CrossSetup> {
        match self {
            Self::Gcc => gcc::probes::set_up_cross(compiler),
        }
    }

    /// Whether the compiler and its assembler take `flag`. [`Toolchain::accepts`] remembers the answer.
    pub fn try_flag(self, toolchain: &Toolchain, flag: &str) -> bool {
        match self {
            Self::Gcc => gcc::probes::try_flag(toolchain, flag),
        }
    }

    /// The flags that instrument the user's code. `shadow_offset` is where the sanitizer `access` has its shadow memory.
    pub fn sanitizer_flags(self, toolchain: &Toolchain, instrument: Instrument, shadow_offset: u32) -> Vec<String> {
        match self {
            Self::Gcc => gcc::sanitizers::flags(toolchain, instrument, shadow_offset),
        }
    }

    /// Whether `flag` turns off some checks of the sanitizer `operation`, and nothing else.
    pub fn turns_off_operation_checks(self, flag: &str) -> bool {
        match self {
            Self::Gcc => gcc::sanitizers::turns_off_operation_checks(flag),
        }
    }

    /// The flags that make the compiler treat `copy` as its original. They precede the user's flags.
    pub fn copy_flags(self, copy: &SourceCopy) -> Vec<OsString> {
        match self {
            Self::Gcc => gcc::flags::for_copy(copy),
        }
    }

    /// The flags that print the preprocessed source. A header that is nowhere else is taken from `last_folder`.
    pub fn preprocess_flags(self, last_folder: &Path) -> Vec<OsString> {
        match self {
            Self::Gcc => gcc::flags::to_preprocess(last_folder),
        }
    }

    /// The flags that end a link's command line.
    pub fn link_flags(self, output: LinkOutput<'_>) -> Vec<String> {
        match self {
            Self::Gcc => gcc::flags::to_link(output),
        }
    }

    /// The flag that sends every call of `symbol` to the harness's `__wrap_` function.
    pub fn wrap_flag(self, symbol: &str) -> String {
        match self {
            Self::Gcc => gcc::flags::to_wrap(symbol),
        }
    }

    /// The flags that make a compilation write `depfiles`.
    pub fn depfile_flags(self, toolchain: &Toolchain, depfiles: &Depfiles) -> Vec<OsString> {
        match self {
            Self::Gcc => gcc::inputs::depfile_flags(toolchain, depfiles),
        }
    }

    /// Whether the assembler can list the files of `.include` and `.incbin`.
    pub fn assembler_lists_inputs(self, toolchain: &Toolchain) -> bool {
        match self {
            Self::Gcc => gcc::inputs::has_gnu_assembler(toolchain),
        }
    }

    /// Reads the answer to a question of the [`Conventions`]. The driver has run in `root`, with the flags `words`.
    pub fn read_driver_answer(self, answer: &str, words: &[String], root: &Path) -> DriverAnswer {
        match self {
            Self::Gcc => gcc::inputs::read_driver_answer(answer, words, root),
        }
    }

    /// Every file that the linker tried to open, from its log. There are none if the linker does not tell.
    pub fn read_linker_log(self, log: &str) -> Vec<PathBuf> {
        match self {
            Self::Gcc => gcc::inputs::read_linker_log(log),
        }
    }

    /// Reads the errors in what the compiler or the linker has printed.
    pub fn read_errors<'a>(self, lines: impl Iterator<Item = &'a str>) -> ToolErrors {
        match self {
            Self::Gcc => gcc::messages::read_errors(lines),
        }
    }

    /// Whether a compilation that has failed with this `output` would fail again, as long as its inputs stay.
    pub fn is_error_in_the_code(self, output: &str) -> bool {
        match self {
            Self::Gcc => gcc::messages::is_error_in_the_code(output),
        }
    }

    /// The lines of `source` at which the compiler warns that a function can end without a value.
    pub fn read_missing_returns(self, output: &str, source: &Path) -> Vec<usize> {
        match self {
            Self::Gcc => gcc::messages::read_missing_returns(output, source),
        }
    }

    pub fn read_preprocessor_messages(self, output: &str) -> Preprocessed {
        match self {
            Self::Gcc => gcc::messages::read_preprocessor_messages(output),
        }
    }

    /// Reads the errors of assembling and linking templates/cases.s.jinja.
    pub fn read_piece_errors(self, output: &str) -> Vec<PieceError> {
        match self {
            Self::Gcc => gcc::messages::read_piece_errors(output),
        }
    }

    /// The linker's messages, without the lines and prefixes that tell a user nothing.
    pub fn without_linker_noise(self, output: &str) -> String {
        match self {
            Self::Gcc => gcc::messages::without_linker_noise(output),
        }
    }

    /// The command that lists the instructions of `elf` from `start` up to `end`.
    pub fn disassembler(self, compiler: &Path, elf: &Path, start: u32, end: u32) -> Command {
        match self {
            Self::Gcc => gcc::objdump::command(compiler, elf, start, end),
        }
    }

    /// Reads the listing of [`Self::disassembler`], as the instruction at each address.
    pub fn read_disassembly(self, listing: &str) -> HashMap<u32, String> {
        match self {
            Self::Gcc => gcc::objdump::read_listing(listing),
        }
    }
}
