//! Writes and reads mutants.json, and joins those of shards.

use std::fs;
use std::path::Path;

use super::folder::{FILE_MODE, MUTANTS};
use crate::base::{Diagnostic, Result, files};
use crate::mutate::Mutants;

pub fn write_mutants(mutants: &Mutants, folder: &Path) -> Result<()> {
    files::write_whole(&folder.join(MUTANTS), FILE_MODE, |out| {
        serde_json::to_writer_pretty(&mut *out, mutants)?;
        writeln!(out)
    })
}

/// Gives nothing where the last run in `folder` was not one of `mutate`.
pub fn read_mutants(folder: &Path) -> Result<Option<Mutants>> {
    let path = folder.join(MUTANTS);
    if !fs::exists(&path).unwrap_or(false) {
        return Ok(None);
    }
    let text = files::read_text(&path).map_err(|error| Diagnostic::io("read", &path, error))?;
    let mutants: Mutants = serde_json::from_str(&text).map_err(|error| Diagnostic::io("read", &path, error))?;
    if mutants.format != Mutants::FORMAT {
        let cause = format!("it is {}, and this release reads {}", mutants.format, Mutants::FORMAT);
        return Err(Diagnostic::io("read", &path, cause));
    }
    Ok(Some(mutants))
}

/// Joins all the shards of one run. Each comes with the name of its folder.
pub fn merge_mutants(shards: Vec<(String, Option<Mutants>)>) -> Result<Mutants> {
    let mut whole = Mutants { format: Mutants::FORMAT.to_owned(), ..Mutants::default() };
    let mut indices = Vec::new();
    let mut run = None;
    for (folder, part) in shards {
        let Some((Some(shard), part)) = part.map(|part| (part.shard.clone(), part)) else {
            return Err(Diagnostic::new(format!("{folder} holds no shard of `mutate`")));
        };
        let (first_folder, count, plan) = run.get_or_insert((folder.clone(), shard.count, shard.plan.clone()));
        if (*count, &*plan) != (shard.count, &shard.plan) {
            let error = Diagnostic::new(format!("{first_folder} and {folder} are shards of different runs"));
            return Err(error.hint("give every shard the same sources, testsets and flags"));
        }
        if indices.contains(&shard.index) {
            return Err(Diagnostic::new(format!(
                "shard {}/{count} is given twice, the second time as {folder}",
                shard.index
            )));
        }
        indices.push(shard.index);
        whole.interrupted |= part.interrupted;
        whole.same_code += part.same_code;
        whole.not_compiling += part.not_compiling;
        whole.warnings = part.warnings;
        whole.mutants.extend(part.mutants);
        whole.sources.extend(part.sources);
    }
    let count = run.map_or(0, |(_, count, _)| count);
    if let Some(missing) = (1..=count).find(|index| !indices.contains(index)) {
        return Err(Diagnostic::new(format!("shard {missing}/{count} is missing")));
    }
    whole.mutants.sort_by_key(|mutant| mutant.number);
    Ok(whole)
}
