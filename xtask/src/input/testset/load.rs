//! Reads the testsets that were found, and the further testsets that PULP-DSP's index files name.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::model::Loaded;
use super::toml::{InterleaveTestset, IsaTestset, TomlTestset, UnavailableTestset};
use super::vector_lengths::with_vector_lengths;
use super::{Context, Found, Testset, cfg};
use crate::base::{Diagnostic, Result, SourceFile, Table, parallel};

#[derive(Default)]
pub struct Testsets {
    /// The testsets that could be read, in the order of their ids.
    pub read: Vec<Testset>,
    /// The id of each other testset, with what is wrong in its file.
    pub unreadable: Vec<(String, Diagnostic)>,
}

/// The values of the key `kind` in a testset.toml.
#[derive(Clone, Copy)]
enum Kind {
    Kernel,
    Isa,
    Interleave,
}

const KINDS: &[(&str, Kind)] = &[("kernel", Kind::Kernel), ("isa", Kind::Isa), ("interleave", Kind::Interleave)];

/// Reads each file once, however many index files lead to it.
pub fn load_all(found: Vec<Found>, context: &Context<'_>) -> Testsets {
    let mut testsets = Testsets::default();
    let mut seen_paths = HashSet::new();
    let mut to_read = found;
    while !to_read.is_empty() {
        to_read.retain(|file| !file.is_python() || seen_paths.insert(real_path(file)));
        to_read = load_round(&to_read, context, &mut testsets);
    }
    testsets.read.sort_by(|a, b| a.info().id.cmp(&b.info().id));
    testsets
}

fn real_path(file: &Found) -> PathBuf {
    file.path.canonicalize().unwrap_or_else(|_| file.path.clone())
}

/// Reads the files in parallel into `testsets`, and gives the further files that they name.
fn load_round(files: &[Found], context: &Context<'_>, testsets: &mut Testsets) -> Vec<Found> {
    let results: Vec<Result<Loaded>> = parallel::map(files, |file| load(file, context));
    let mut further_files = Vec::new();
    for (file, result) in files.iter().zip(results) {
        let loaded = match result {
            Ok(loaded) => loaded,
            Err(error) => {
                testsets.unreadable.push((file.id.clone(), error));
                continue;
            }
        };
        testsets.read.extend(loaded.testset.map(|testset| with_vector_lengths(testset, context)));
        for (path, at) in loaded.named_files {
            if path.is_file() {
                further_files.push(Found::named_by_index(path, context.project));
            } else {
                let error = at.error(format!("there is no file {}", path.display()));
                testsets.unreadable.push((file.id.clone(), error));
            }
        }
    }
    further_files
}

fn load(file: &Found, context: &Context<'_>) -> Result<Loaded> {
    if file.is_python() {
        return cfg::load(file, context);
    }
    let testset = read_toml(file, &SourceFile::read(&file.path, &context.project.root)?, context)?;
    Ok(Loaded { testset: Some(testset), named_files: Vec::new() })
}

/// Reads a testset.toml whose `text` need not be on the disk.
pub fn read_toml(file: &Found, text: &Arc<SourceFile>, context: &Context<'_>) -> Result<Testset> {
    let table = Table::parse(text)?;
    table.check_format()?;
    let kind = table.optional("kind", |node| node.choice("kind of testset", KINDS))?;
    Ok(match kind.unwrap_or(Kind::Kernel) {
        Kind::Kernel => Testset::Kernel(match UnavailableTestset::read(file, &table, context)? {
            Some(unavailable) => Arc::new(unavailable),
            None => Arc::new(TomlTestset::read(file, &table, context)?),
        }),
        Kind::Isa => Testset::Instructions(Arc::new(IsaTestset::read(&file.id, &table, context)?)),
        Kind::Interleave => Testset::Interleaving(Arc::new(InterleaveTestset::read(&file.id, &table, context)?)),
    })
}
