//! Finds the C library and libgcc that suit a `-march` and a `-mabi`.
//!
//! GCC has them for a fixed list of pairs. For any other pair, such as one with `_zbb`, it silently takes its default
//! ones, which are often for 64 bits. So a small program is linked to see, and to try the others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::scratch::Scratch;
use crate::base::{Cache, Key, Memo, process};

const PROBE: &str = include_str!("../../templates/libraries_probe.c");

pub struct Multilibs {
    compiler: PathBuf,
    libc_flag: Option<String>,
    /// Changes whenever the compiler does.
    installation: Key,
    cache: Cache,
    found: Memo<(String, String), Option<String>>,
}

/// The single-letter extensions of a `-march`, and the longer ones.
fn extensions(march: &str) -> BTreeSet<String> {
    let mut parts = march.get("rv32".len()..).unwrap_or("").split('_');
    let letters = parts.next().unwrap_or("").split(['x', 'z']).next().unwrap_or("").replace('g', "imafd");
    letters.matches(char::is_alphabetic).chain(parts).map(str::to_owned).collect()
}

/// The `-march` values in a `-print-multi-lib` listing whose code runs on `march`, the richest first.
fn subsets(listing: &str, march: &str, mabi: &str) -> Vec<String> {
    let mut own = extensions(march);
    own.extend(["zicsr", "zifencei"].map(String::from));
    let mut suitable = Vec::new();
    for line in listing.lines() {
        let option = |name: &str| line.split('@').find_map(|option| option.strip_prefix(name));
        if let Some(theirs) = option("march=")
            && option("mabi=") == Some(mabi)
            && extensions(theirs).is_subset(&own)
        {
            suitable.push(theirs.to_owned());
        }
    }
    // Libraries gain far more from a multiplier than from any other extension.
    suitable.sort_by_key(|theirs| std::cmp::Reverse((extensions(theirs).contains("m"), extensions(theirs).len())));
    suitable
}

impl Multilibs {
    pub fn new(compiler: &Path, libc_flag: Option<String>, installation: Key, cache: &Cache) -> Self {
        Self { compiler: compiler.to_owned(), libc_flag, installation, cache: cache.clone(), found: Memo::default() }
    }

    /// The `-march` that makes a link take libraries for code of this `march` and `mabi`, if there are any.
    pub fn march_to_link(&self, march: &str, mabi: &str) -> Option<String> {
        self.found.get((march.to_owned(), mabi.to_owned()), || {
            let key = Key::of(("multilib", self.installation, &self.libc_flag, march, mabi));
            if let Some(known) = self.cache.get(key) {
                return Some(known);
            }
            let found = self.search(march, mabi)?;
            let _ = self.cache.put(key, &found);
            Some(found)
        })
    }

    /// An ABI that passes fewer floats in registers, where the compiler has libraries for that one but not for `mabi`.
    pub fn softer_abi(&self, march: &str, mabi: &str) -> Option<&'static str> {
        let softer: &[&'static str] = match mabi {
            "ilp32d" => &["ilp32f", "ilp32"],
            "ilp32f" => &["ilp32"],
            _ => return None,
        };
        if self.march_to_link(march, mabi).is_some() {
            return None;
        }
        softer.iter().copied().find(|abi| self.march_to_link(march, abi).is_some())
    }

    fn search(&self, march: &str, mabi: &str) -> Option<String> {
        let mut command = Command::new(&self.compiler);
        command.arg("-print-multi-lib");
        let listing = process::run(command).ok()?.output;
        let mut candidates = subsets(&listing, march, mabi);
        // The default libraries may link and still hold instructions that the core lacks, so they come last.
        let has_its_own = self.directory(march, mabi).is_some_and(|directory| directory != ".");
        candidates.insert(if has_its_own { 0 } else { candidates.len() }, march.to_owned());
        candidates.into_iter().find(|candidate| self.links(candidate, mabi).unwrap_or(false))
    }

    fn directory(&self, march: &str, mabi: &str) -> Option<String> {
        let question = [format!("-march={march}"), format!("-mabi={mabi}"), "-print-multi-directory".to_owned()];
        process::first_line(&self.compiler, &question).ok()
    }

    fn links(&self, march: &str, mabi: &str) -> Option<bool> {
        let folder = Scratch::new().ok()?;
        std::fs::write(folder.path().join("probe.c"), PROBE).ok()?;
        let mut command = Command::new(&self.compiler);
        command.args([format!("-march={march}"), format!("-mabi={mabi}")]).args(&self.libc_flag);
        command.args(["-w", "-nostartfiles", "-Wl,-e,probe", "probe.c", "-o", "probe"]).current_dir(folder.path());
        Some(process::run(command).ok()?.status.success())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_libraries_of_the_abi_without_other_extensions_suit() {
        let listing = ".;\nrv32i/ilp32;@march=rv32i@mabi=ilp32\nrv32iac/ilp32;@march=rv32iac@mabi=ilp32\n\
                       rv32im/ilp32;@march=rv32im@mabi=ilp32\nrv32imf/ilp32f;@march=rv32imf@mabi=ilp32f";
        assert_eq!(subsets(listing, "rv32imc_zba_zbb", "ilp32"), ["rv32im", "rv32i"]);
        assert_eq!(subsets(listing, "rv32gc", "ilp32"), ["rv32im", "rv32iac", "rv32i"]);
        assert_eq!(subsets(listing, "rv32imfcxpulpv2", "ilp32f"), ["rv32imf"]);
    }
}
