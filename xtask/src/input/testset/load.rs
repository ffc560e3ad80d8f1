//! Reads the testsets that were found, and those that their index files name.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::toml::{InterleaveTestset, IsaTestset, TomlTestset};
use super::{Context, Found, Testset, cfg};
use crate::base::{Diagnostic, Location, Result, SourceFile, Table};

pub struct Loaded {
    pub testset: Option<Testset>,
    /// Further files, and where it names each.
    pub named: Vec<(PathBuf, Location)>,
}

#[derive(Default)]
pub struct Testsets {
    /// In the order of their ids.
    pub read: Vec<Testset>,
    /// With their ids.
    pub unreadable: Vec<(String, Diagnostic)>,
}

/// The values of the key `kind` in a testset.toml.
#[derive(Clone, Copy)]
enum Kind {
    Kernel,
    Isa,
    Interleave,
}

fn load(found: &Found, context: &Context<'_>) -> Result<Loaded> {
    if found.is_python() {
        return cfg::load(found, context);
    }
    let table = Table::parse(&SourceFile::read(&found.path, &context.project.root)?)?;
    let kinds = [("kernel", Kind::Kernel), ("isa", Kind::Isa), ("interleave", Kind::Interleave)];
    let kind = table.check_format()?.optional("kind", |node| node.choice("kind of testset", &kinds))?;
    let testset = match kind.unwrap_or(Kind::Kernel) {
        Kind::Kernel => Testset::Kernel(Arc::new(TomlTestset::read(&found.id, &table, context)?)),
        Kind::Isa => Testset::Instructions(Arc::new(IsaTestset::read(&found.id, &table, context)?)),
        Kind::Interleave => Testset::Interleaving(Arc::new(InterleaveTestset::read(&found.id, &table, context)?)),
    };
    Ok(Loaded { testset: Some(testset), named: Vec::new() })
}

/// Each file is read once, however many ways lead to it.
pub fn load_all(mut found: Vec<Found>, context: &Context<'_>) -> Testsets {
    let (mut all, mut seen) = (Testsets::default(), HashSet::new());
    while !found.is_empty() {
        found
            .retain(|found| !found.is_python() || seen.insert(found.path.canonicalize().unwrap_or(found.path.clone())));
        let loaded: Vec<_> = found.par_iter().map(|found| load(found, context)).collect();
        for (Found { id, .. }, loaded) in std::mem::take(&mut found).into_iter().zip(loaded) {
            let loaded = loaded.map_err(|error| all.unreadable.push((id.clone(), error)));
            let Ok(Loaded { testset, named }) = loaded else { continue };
            all.read.extend(testset);
            for (path, at) in named {
                match path.is_file() {
                    true => found.push(Found::named_by_index(path, context.project)),
                    false => {
                        all.unreadable.push((id.clone(), at.error(format!("there is no file {}", path.display()))))
                    }
                }
            }
        }
    }
    all.read.sort_by(|a, b| a.info().id.cmp(&b.info().id));
    all
}
