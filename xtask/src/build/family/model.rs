//! These types are what a compiler family is asked with, and what it answers with. They are the same for every family.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Libraries;
use crate::base::{Cache, Key, SourceLine};
use crate::config::Device;
use crate::config::tools::Tool;

type Words = &'static [&'static str];

/// The flags and names of a family that depend on nothing else.
pub struct Conventions {
    /// The flags that every command starts with.
    pub base_flags: Words,
    /// The flags that make C on the host compute what it does on RISC-V, and give signed overflow in a reference a result.
    pub host_flags: Words,
    /// The start of every flag that chooses a chip. Such a flag means nothing on the host.
    pub chip_flag_prefix: &'static str,
    /// The flag against link-time optimisation, which could inline a kernel into its stub.
    pub no_lto_flag: &'static str,
    /// The flags of the harness, which must not call memcpy or memset, since those may be under test.
    pub harness_flags: Words,
    /// The files of harness-c that every program of this compiler needs.
    pub harness_parts: Words,
    /// The flags of a library that another program of this machine loads.
    pub plugin_flags: Words,
    /// The flags for an edited source and its program, which need no warnings and no debug information.
    pub quick_compile_flags: &'static [&'static str],
    pub quick_link_flags: &'static [&'static str],
    /// The flags that make the linker leave out the symbols or the debug information.
    pub strip_flags: Words,
    /// The flags that ask for the compiler's own coverage.
    pub gcov_flags: Words,
    /// The flags for the code of instruction tests. A flag is left out if the compiler refuses it.
    pub instruction_test_flags: Words,
    /// The flag that makes the linker print its log on standard output.
    pub linker_log_flag: &'static str,
    /// The options whose value is a header that is read before the source.
    pub forced_include_options: Words,
    /// The extension of a precompiled header, which the compiler takes in place of the header itself.
    pub precompiled_extension: &'static str,
    /// The flags that make the driver print its include path, and the programs of a compilation.
    pub compilation_question: Words,
    /// The flags that make the driver name the linker.
    pub link_question: Words,
    /// The programs that a compiler for the host finds on PATH.
    pub host_helpers: Words,
    /// The environment variables that change which programs the compiler starts, or what those programs write.
    pub installation_variables: Words,
    /// The environment variables that would add to the compiler's search paths, and that it is therefore not given.
    pub search_path_variables: Words,
}

/// A cross compiler that is to be set up for a device.
pub struct CrossCompiler<'a> {
    pub tool: &'a Tool,
    pub path: &'a Path,
    /// A key that changes whenever the compiler does.
    pub installation: Key,
    pub device: &'a Device,
    pub cache: &'a Cache,
}

/// How a cross compiler builds for a device.
pub struct CrossSetup {
    /// The flags that choose the instruction set, the ABI and the C library.
    pub flags: Vec<String>,
    pub libraries: Libraries,
    /// A warning, where the compiler cannot build for the device as the settings describe it.
    pub warning: Option<String>,
}

/// What a link makes. Each `script` is the path of a linker script.
#[derive(Clone, Copy)]
pub enum LinkOutput<'a> {
    /// A program for this machine.
    Executable,
    /// One object, for another link to take.
    Relocatable { script: &'a Path },
    /// A program for bare metal, with the C library. `symbols` are the names and values that the script needs.
    Image { script: &'a Path, symbols: &'a [(&'a str, u32)] },
    /// The routine that loads and saves a core's state, with no library.
    StateRoutine { script: &'a Path, ram_start: u32 },
    /// The pieces of instruction tests, which all lie at one address.
    Pieces { script: &'a Path },
    /// Every function of some objects, whatever those lack. The result is only read.
    Catalogue { script: &'a Path },
    /// A library that a program of this machine loads.
    Plugin,
}

/// The dependency files of one compilation.
pub struct Depfiles {
    pub preprocessor: PathBuf,
    pub assembler: PathBuf,
}

impl Depfiles {
    pub fn in_folder(folder: &Path) -> Self {
        Self { preprocessor: folder.join("preprocessor.d"), assembler: folder.join("assembler.d") }
    }
}

/// What the compiler's driver says about one list of flags.
#[derive(Debug, Default)]
pub struct DriverAnswer {
    /// The include path, also the folders on that path that do not exist.
    pub include_path: Vec<PathBuf>,
    /// The programs that the driver starts, its specs, and the files that the flags name.
    pub files: Vec<PathBuf>,
}

/// The errors that the compiler or the linker has reported.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ToolErrors {
    pub lines: Vec<ErrorLine>,
    /// The names that the code uses without a declaration.
    pub undeclared: Vec<String>,
    /// The symbols that no object or library defines.
    pub undefined: Vec<String>,
    /// The header at which the preprocessor has stopped, as the `#include` names it.
    pub missing_header: Option<PathBuf>,
}

impl ToolErrors {
    /// The place of the first error that has a place.
    pub fn first_place(&self) -> Option<&SourceLine> {
        self.lines.iter().find_map(|line| line.source.as_ref())
    }
}

/// One line of a tool's output that reports an error.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ErrorLine {
    pub text: String,
    /// The place that an error of the compiler or the assembler names.
    pub source: Option<SourceLine>,
}

/// How far the preprocessor has come with a source.
#[derive(Debug)]
pub enum Preprocessed {
    /// The output is the whole source. An `#error` does not count against that.
    Whole,
    /// The preprocessor has stopped at this header, which it cannot find.
    MissingHeader(PathBuf),
    /// There is another error, so the output cannot be trusted.
    Unsound,
}

/// An error in the code of one instruction test.
#[derive(Debug)]
pub struct PieceError {
    /// The number of the piece in its batch.
    pub piece: usize,
    /// The line within the piece, or 0 for an error of the linker.
    pub line: usize,
    pub message: String,
}

/// What some code needs that not every device or compiler has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Vectors,
    HalfFloats,
}
