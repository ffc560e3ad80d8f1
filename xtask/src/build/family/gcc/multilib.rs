//! Finds the C library and libgcc that suit a `-march` and a `-mabi`.
//!
//! GCC has them for a fixed list of pairs. For any other pair, such as one with `_zbb`, it silently takes its default
//! libraries, which are often for 64 bits. So a small program is linked to see, and to try the other libraries.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use super::probes;
use crate::arch::{Arch, Isa};
use crate::base::{Cache, Key, Memo, process};
use crate::build::family::CrossCompiler;

const PROBE: &str = include_str!("../../../../templates/libraries_probe.c");

/// The libraries of one cross compiler, as far as they have been looked for.
pub struct Multilibs {
    compiler: PathBuf,
    arch: &'static Arch,
    libc_flag: Option<String>,
    /// A key that changes whenever the compiler does.
    installation: Key,
    cache: Cache,
    /// The `-march` to link with, by the `-march` and the `-mabi` of the code.
    found: Memo<(String, String), Option<String>>,
}

fn extensions(march: &str) -> BTreeSet<String> {
    Isa::parse(march).map(|isa| isa.extensions).unwrap_or_default()
}

/// The `-march` values in a `-print-multi-lib` listing whose code runs on `march`, with the richest value first.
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
    suitable.sort_by_key(|theirs| {
        let extensions = extensions(theirs);
        Reverse((extensions.contains("m"), extensions.len()))
    });
    suitable
}

fn last_value<'a>(flags: &'a [String], option: &str) -> Option<&'a str> {
    flags.iter().rev().find_map(|flag| flag.strip_prefix(option))
}

impl Multilibs {
    pub fn new(compiler: &CrossCompiler<'_>, libc_flag: Option<String>) -> Self {
        Self {
            compiler: compiler.path.to_owned(),
            arch: compiler.device.arch,
            libc_flag,
            installation: compiler.installation,
            cache: compiler.cache.clone(),
            found: Memo::default(),
        }
    }

    /// The `-march` flag that a link with `flags` needs after them.
    pub fn flag_after(&self, flags: &[String]) -> Option<String> {
        let march = self.march_to_link(last_value(flags, "-march=")?, last_value(flags, "-mabi=")?)?;
        Some(format!("-march={march}"))
    }

    /// All the flags that make this GCC choose the libraries for code that another compiler has built with `flags`.
    pub fn flags_for_libraries(&self, flags: &[String]) -> Vec<String> {
        let mut own = Vec::from_iter(self.flag_after(flags));
        own.extend(last_value(flags, "-mabi=").map(|mabi| format!("-mabi={mabi}")));
        own.extend(self.libc_flag.clone());
        own
    }

    /// An ABI that passes fewer floats in registers, where the compiler has libraries for that ABI but not for `mabi`.
    pub fn softer_abi(&self, march: &str, mabi: &str) -> Option<String> {
        let integer_abi = self.arch.integer_abi;
        let softer_suffixes: &[&str] = match mabi.strip_prefix(integer_abi)? {
            "d" => &["f", ""],
            "f" => &[""],
            _ => return None,
        };
        if self.march_to_link(march, mabi).is_some() {
            return None;
        }
        let mut softer = softer_suffixes.iter().map(|suffix| format!("{integer_abi}{suffix}"));
        softer.find(|abi| self.march_to_link(march, abi).is_some())
    }

    /// The `-march` that makes a link take libraries for code of this `march` and `mabi`, if there are any.
    fn march_to_link(&self, march: &str, mabi: &str) -> Option<String> {
        self.found.get((march.to_owned(), mabi.to_owned()), || self.recall_or_search(march, mabi))
    }

    fn recall_or_search(&self, march: &str, mabi: &str) -> Option<String> {
        let key = Key::of(("multilib 2", self.installation, &self.libc_flag, march, mabi));
        if let Some(known) = self.cache.get(key) {
            return Some(known);
        }
        let found = self.search(march, mabi)?;
        let _ = self.cache.put(key, &found);
        Some(found)
    }

    fn search(&self, march: &str, mabi: &str) -> Option<String> {
        let mut command = Command::new(&self.compiler);
        command.arg("-print-multi-lib");
        let listing = process::run(command).ok()?.output + &self.listing_of_default().unwrap_or_default();
        let mut candidates = subsets(&listing, march, mabi);
        if self.has_own_libraries(march, mabi) {
            candidates.insert(0, march.to_owned());
        } else {
            // The default libraries may link and still hold instructions that the core lacks, so they come last.
            candidates.push(march.to_owned());
        }
        candidates.into_iter().find(|candidate| self.links(candidate, mabi))
    }

    /// `-print-multi-lib` does not say what the default libraries are for, so this gives a line that does.
    fn listing_of_default(&self) -> Option<String> {
        let mut command = Command::new(&self.compiler);
        command.args(["-Q", "--help=target"]);
        let options = process::run(command).ok()?.output;
        let default = |option: &str| options.lines().find_map(|line| Some(line.trim().strip_prefix(option)?.trim()));
        let march = default("-march=")?.replace("_zicsr", "").replace("_zifencei", "");
        Some(format!("\n.;@march={march}@mabi={}", default("-mabi=")?))
    }

    fn has_own_libraries(&self, march: &str, mabi: &str) -> bool {
        let question = [&format!("-march={march}"), &format!("-mabi={mabi}"), "-print-multi-directory"];
        process::first_line(&self.compiler, &question).is_ok_and(|directory| directory != ".")
    }

    fn links(&self, march: &str, mabi: &str) -> bool {
        let march_flag = format!("-march={march}");
        let mabi_flag = format!("-mabi={mabi}");
        let mut args = vec![march_flag.as_str(), &mabi_flag];
        args.extend(self.libc_flag.as_deref());
        args.extend(["-w", "-nostartfiles", "-Wl,-e,probe", "probe.c", "-o", "probe"]);
        probes::succeeds(&self.compiler, &args, &[("probe.c", PROBE)])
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
