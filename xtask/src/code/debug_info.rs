//! Reads which lines of the user's files a program's instructions come from.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use addr2line::gimli::{self, EndianSlice, LittleEndian};
use object::{Object, ObjectSection};

use crate::base::{SourceLine, files, text};

/// A header outside the project is the toolchain's if its path has one of these parts.
const TOOLCHAIN_FOLDERS: [&str; 5] = ["/usr/include/", "/lib/gcc/", "/lib/clang/", "/picolibc/", "-elf/include/"];

/// The bytes of a section of debug information.
pub type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// One function that an instruction lies in. There are several where functions are inlined.
#[derive(Debug, Clone)]
pub struct Frame {
    /// Assembly may have no name for its function.
    pub function: Option<String>,
    /// The line is absent within the harness, the stubs and the C library.
    pub source: Option<SourceLine>,
}

/// A place at which a debugger would stop for a line. Several statements can start at one instruction.
#[derive(Debug, Clone)]
pub struct Statement {
    pub address: u32,
    pub source: SourceLine,
}

pub struct DebugInfo<'a> {
    /// The loader is absent where the program cannot be read. No address has a line then.
    loader: Option<addr2line::Loader>,
    elf: PathBuf,
    root: &'a Path,
    /// The cache's folder, which holds the harness's sources and the generated ones.
    cache: Option<&'a Path>,
    /// What each file that the program names has turned out to be.
    files: RefCell<HashMap<String, NamedFile>>,
}

enum NamedFile {
    /// The file is the user's, and messages give it this name.
    Users(String),
    Missing(PathBuf),
    Other,
}

impl<'a> DebugInfo<'a> {
    /// `elf` lies in the cache. `running` is what another tool has made of it.
    pub fn new(elf: &'a Path, running: Option<&Path>, root: &'a Path) -> Self {
        let program = running.unwrap_or(elf);
        Self {
            loader: addr2line::Loader::new(program).ok(),
            elf: program.to_owned(),
            root,
            cache: elf.ancestors().nth(2),
            files: RefCell::default(),
        }
    }

    /// The functions that hold an instruction, the innermost first. The others are at the lines of their calls.
    pub fn frames(&self, address: u32) -> Vec<Frame> {
        let mut all = Vec::new();
        let Some(Ok(mut frames)) = self.loader.as_ref().map(|loader| loader.find_frames(address.into())) else {
            return all;
        };
        while let Ok(Some(frame)) = frames.next() {
            let function = frame.function.and_then(|function| Some(function.raw_name().ok()?.into_owned()));
            let source = frame.location.and_then(|location| self.users_line(location.file?, location.line?.into()));
            all.push(Frame { function, source });
        }
        all
    }

    /// The line of an instruction. Where one of our headers is inlined, that is the line which has called it.
    pub fn line(&self, address: u32) -> Option<SourceLine> {
        self.frames(address).into_iter().find_map(|frame| frame.source)
    }

    /// The files that were looked for so far and do not exist. Their lines count as nobody's.
    pub fn missing_files(&self) -> Vec<PathBuf> {
        let files = self.files.borrow();
        let missing = |file: &NamedFile| if let NamedFile::Missing(path) = file { Some(path.clone()) } else { None };
        files.values().filter_map(missing).collect()
    }

    fn users_line(&self, file: &str, line: u64) -> Option<SourceLine> {
        let mut files = self.files.borrow_mut();
        if !files.contains_key(file) {
            files.insert(file.to_owned(), self.look_at(file));
        }
        match &files[file] {
            NamedFile::Users(name) if line > 0 => Some(SourceLine::new(name, line as usize)),
            _ => None,
        }
    }

    fn look_at(&self, file: &str) -> NamedFile {
        // clang's assembler keeps the escapes with which the preprocessor has spelled a path.
        let path = files::join(self.root, text::without_octal_escapes(file));
        let is_in_toolchain = || TOOLCHAIN_FOLDERS.iter().any(|folder| path.to_string_lossy().contains(folder));
        if self.cache.is_some_and(|cache| path.starts_with(cache))
            || (!path.starts_with(self.root) && is_in_toolchain())
        {
            NamedFile::Other
        } else if path.is_file() {
            NamedFile::Users(files::relative(&path, self.root))
        } else {
            NamedFile::Missing(path)
        }
    }

    /// The statements of the user's files, by their addresses.
    pub fn statements(&self) -> Vec<Statement> {
        let mut all = Vec::new();
        let bytes = std::fs::read(&self.elf).unwrap_or_default();
        let Some(dwarf) = dwarf_of(&bytes) else { return all };
        for unit in dwarf.units().flatten().filter_map(|header| dwarf.unit(header).ok()) {
            let unit = unit.unit_ref(&dwarf);
            let Some(mut rows) = unit.line_program.clone().map(gimli::IncompleteLineProgram::rows) else { continue };
            let mut paths: HashMap<u64, Option<String>> = HashMap::new();
            let mut sequence: Vec<Statement> = Vec::new();
            while let Ok(Some((header, row))) = rows.next_row() {
                let address = row.address() as u32;
                if row.end_sequence() {
                    // What starts at the very end belongs to no instruction of this function.
                    all.extend(sequence.drain(..).filter(|statement| statement.address < address));
                } else if row.is_stmt()
                    && let Some(path) = paths.entry(row.file_index()).or_insert_with(|| path_of(unit, header, row))
                    && let Some(source) = row.line().and_then(|line| self.users_line(path, line.get()))
                {
                    sequence.push(Statement { address, source });
                }
            }
        }
        all.sort_by_key(|statement| statement.address);
        all
    }
}

/// The debug information in the bytes of a program.
pub fn dwarf_of(elf: &[u8]) -> Option<gimli::Dwarf<Bytes<'_>>> {
    let file = object::File::parse(elf).ok()?;
    let section = |id: gimli::SectionId| {
        let data = file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
        data.map(|data| EndianSlice::new(data, LittleEndian))
    };
    gimli::Dwarf::load(section).ok()
}

fn path_of<'elf>(
    unit: gimli::UnitRef<'_, Bytes<'elf>>,
    header: &gimli::LineProgramHeader<Bytes<'elf>>,
    row: &gimli::LineRow,
) -> Option<String> {
    let file = row.file(header)?;
    let mut parts = Vec::from_iter(unit.comp_dir);
    // The first folder is that of the compilation.
    if file.directory_index() != 0 {
        parts.push(unit.attr_string(file.directory(header)?).ok()?);
    }
    parts.push(unit.attr_string(file.path_name()).ok()?);
    let path: PathBuf = parts.iter().map(|part| part.to_string_lossy().into_owned()).collect();
    Some(path.to_string_lossy().into_owned())
}
