//! Holds all that depends on the make of the compiler: how its flags are spelled, and how its output is read.
//!
//! The rest of the stage asks a [`CompilerFamily`], and itself writes only what every C compiler takes: `-c`, `-o`, `-I`
//! and `-D`. `model` has the types of the questions and the answers. `gcc` has GCC's answers, and `clang` those that differ
//! for clang. `messages` and `objdump` serve both families.

mod clang;
mod gcc;
mod messages;
mod model;
mod objdump;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use model::{
    Conventions, CrossCompiler, CrossSetup, Depfiles, DriverAnswer, ErrorLine, LinkOutput, Need, PieceError,
    Preprocessed, ToolErrors,
};

use super::source_copy::SourceCopy;
use super::{Instrument, Toolchain};
use crate::base::Result;
use crate::config::Device;

/// Compilers that take the same flags and word their messages alike, with their assembler and linker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompilerFamily {
    Gcc,
    Clang,
}

/// The C libraries that a cross compiler has for different instruction sets.
pub enum Libraries {
    Gcc(gcc::Multilibs),
    Borrowed(clang::cross::BorrowedLibraries),
}

impl Libraries {
    /// The flags that a link with `flags` needs after them, so that it takes the right libraries.
    pub fn flags_after(&self, flags: &[String]) -> Vec<String> {
        match self {
            Self::Gcc(multilibs) => Vec::from_iter(multilibs.flag_after(flags)),
            Self::Borrowed(libraries) => libraries.flags_after(flags),
        }
    }

    /// The GCC that has lent the libraries, with the flags that make it link code which was compiled with `flags`.
    pub fn lender(&self, flags: &[String]) -> Option<(&Path, Vec<String>)> {
        match self {
            Self::Gcc(_) => None,
            Self::Borrowed(libraries) => Some((&libraries.gcc, libraries.multilibs.flags_for_libraries(flags))),
        }
    }
}

impl CompilerFamily {
    /// Tells the family from the first line that a compiler prints under `--version`.
    pub fn of_version(version: &str) -> Self {
        if version.contains("clang") { Self::Clang } else { Self::Gcc }
    }

    fn wording(self) -> &'static messages::Wording {
        match self {
            Self::Gcc => &gcc::messages::WORDING,
            Self::Clang => &clang::messages::WORDING,
        }
    }

    /// The flags that make a compiler for the host compute as `device` does, beyond those of the [`Conventions`].
    pub fn host_flags_for(self, device: &Device) -> Vec<String> {
        match self {
            Self::Gcc => Vec::new(),
            Self::Clang => clang::flags::for_host_like(device),
        }
    }

    /// What the code seems to need at which the compiler or the assembler has reported this `error`.
    pub fn read_need(self, error: &str) -> Option<Need> {
        messages::read_need(error)
    }

    /// The flags and names that are always the same.
    pub fn conventions(self) -> &'static Conventions {
        match self {
            Self::Gcc => &gcc::flags::CONVENTIONS,
            Self::Clang => &clang::flags::CONVENTIONS,
        }
    }

    /// Asks a cross compiler what it can do, and chooses its flags for a device.
    pub fn set_up_cross(self, compiler: &CrossCompiler<'_>) -> Result<CrossSetup> {
        match self {
            Self::Gcc => gcc::probes::set_up_cross(compiler),
            Self::Clang => clang::cross::set_up_cross(compiler),
        }
    }

    /// Whether the compiler and its assembler take `flag`. [`Toolchain::accepts`] remembers the answer.
    pub fn try_flag(self, toolchain: &Toolchain, flag: &str) -> bool {
        gcc::probes::try_flag(toolchain, flag)
    }

    /// The flags that instrument the user's code. `shadow_offset` is where the sanitizer `access` has its shadow memory.
    pub fn sanitizer_flags(self, toolchain: &Toolchain, instrument: Instrument, shadow_offset: u32) -> Vec<String> {
        match self {
            Self::Gcc => gcc::sanitizers::flags(toolchain, instrument, shadow_offset),
            Self::Clang => clang::sanitizers::flags(instrument, shadow_offset),
        }
    }

    /// Whether `flag` turns off some checks of the sanitizer `operation`, and nothing else.
    pub fn turns_off_operation_checks(self, flag: &str) -> bool {
        gcc::sanitizers::turns_off_operation_checks(flag)
    }

    /// The flags that make the compiler treat `copy` as its original. They precede the user's flags.
    pub fn copy_flags(self, copy: &SourceCopy) -> Vec<OsString> {
        gcc::flags::for_copy(copy)
    }

    /// The flags that print the preprocessed source. A header that is nowhere else is taken from `last_folder`.
    pub fn preprocess_flags(self, last_folder: &Path) -> Vec<OsString> {
        gcc::flags::to_preprocess(last_folder)
    }

    /// The flags that end a link's command line.
    pub fn link_flags(self, output: LinkOutput<'_>) -> Vec<String> {
        gcc::flags::to_link(output)
    }

    /// The flag that sends every call of `symbol` to the harness's `__wrap_` function.
    pub fn wrap_flag(self, symbol: &str) -> String {
        gcc::flags::to_wrap(symbol)
    }

    /// The flags that make a compilation write `depfiles`.
    pub fn depfile_flags(self, toolchain: &Toolchain, depfiles: &Depfiles) -> Vec<OsString> {
        match self {
            Self::Gcc => gcc::inputs::depfile_flags(toolchain, depfiles),
            Self::Clang => clang::flags::for_depfiles(depfiles),
        }
    }

    /// Whether the assembler can list the files of `.include` and `.incbin`.
    pub fn assembler_lists_inputs(self, toolchain: &Toolchain) -> bool {
        match self {
            Self::Gcc => gcc::inputs::has_gnu_assembler(toolchain),
            Self::Clang => false,
        }
    }

    /// Reads the answer to a question of the [`Conventions`]. The driver has run in `root`, with the flags `words`.
    pub fn read_driver_answer(self, answer: &str, words: &[String], root: &Path) -> DriverAnswer {
        gcc::inputs::read_driver_answer(answer, words, root)
    }

    /// Every file that the linker tried to open, from its log. There are none if the linker does not tell.
    pub fn read_linker_log(self, log: &str) -> Vec<PathBuf> {
        gcc::inputs::read_linker_log(log)
    }

    /// Reads the errors in what the compiler or the linker has printed.
    pub fn read_errors<'a>(self, lines: impl Iterator<Item = &'a str>) -> ToolErrors {
        messages::read_errors(self.wording(), lines)
    }

    /// Whether a compilation that has failed with this `output` would fail again, as long as its inputs stay.
    pub fn is_error_in_the_code(self, output: &str) -> bool {
        messages::is_error_in_the_code(output)
    }

    /// The lines of `source` at which the compiler warns that a function can end without a value.
    pub fn read_missing_returns(self, output: &str, source: &Path) -> Vec<usize> {
        messages::read_missing_returns(self.wording(), output, source)
    }

    pub fn read_preprocessor_messages(self, output: &str) -> Preprocessed {
        messages::read_preprocessor_messages(self.wording(), output)
    }

    /// Reads the errors of assembling and linking templates/cases.s.jinja.
    pub fn read_piece_errors(self, output: &str) -> Vec<PieceError> {
        messages::read_piece_errors(self.wording(), output)
    }

    /// The linker's messages, without the lines and prefixes that tell a user nothing.
    pub fn without_linker_noise(self, output: &str) -> String {
        messages::without_linker_noise(output)
    }

    /// The command that lists the instructions of `elf` from `start` up to `end`. Its program lies beside `gcc`.
    pub fn disassembler(self, gcc: &Path, elf: &Path, start: u32, end: u32) -> Command {
        objdump::command(gcc, elf, start, end)
    }

    /// Reads the listing of [`Self::disassembler`], as the instruction at each address.
    pub fn read_disassembly(self, listing: &str) -> HashMap<u32, String> {
        objdump::read_listing(listing)
    }
}
