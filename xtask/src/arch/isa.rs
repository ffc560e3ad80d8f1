//! Reads a `march`, such as `rv32imafc_zfh_zve32f`, into its architecture and its extensions.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::Arch;

/// One extension, with the version that may follow it. A long name starts with `z`, `x` or `s`, and ends at a `_`.
static EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([zxs][a-z0-9]*?)(?:\d+p\d+)?(?:_|$)|([a-z])(?:\d+(?:p\d+)?)?").expect("the pattern is valid")
});

/// The vector extension and its subsets for embedded cores. Each has the least bits of a register, and the most bits of
/// an element. A later entry is a subset of the entries before it, or has narrower elements.
const VECTOR_EXTENSIONS: &[(&str, u32, u32)] = &[
    ("v", 128, 64),
    ("zve64d", 64, 64),
    ("zve64f", 64, 64),
    ("zve64x", 64, 64),
    ("zve32f", 32, 32),
    ("zve32x", 32, 32),
];
/// The extensions with instructions for 16-bit floats.
const HALF_FLOAT_EXTENSIONS: &[&str] = &["zfh", "zfhmin", "zhinx", "zhinxmin", "zfbfmin"];

/// An instruction set.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Isa {
    pub arch: &'static Arch,
    /// The `march` as it is written.
    pub march: String,
    /// The extensions that `march` names, with `g` spelled out.
    pub extensions: BTreeSet<String>,
}

/// What a simulator must be set to, for one run of a program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Core {
    pub isa: Arc<Isa>,
    /// The bits of a vector register. The number is absent where the core has no vectors, or has a length of its own.
    pub vlen: Option<u32>,
    /// The name of the RTL core, on a platform that has such cores.
    pub model: Option<String>,
}

impl Isa {
    /// Gives nothing for a `march` of no supported architecture.
    pub fn parse(march: &str) -> Option<Self> {
        let arch = Arch::of_march(march)?;
        let mut extensions = BTreeSet::new();
        for found in EXTENSION.captures_iter(&march[arch.name.len()..].to_lowercase()) {
            match found.get(1).or(found.get(2)).map_or("", |name| name.as_str()) {
                "g" => extensions.extend(["i", "m", "a", "f", "d"].map(String::from)),
                name => extensions.extend([name.to_owned()]),
            }
        }
        Some(Self { arch, march: march.to_owned(), extensions })
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains(extension)
    }

    fn vector_entry(&self) -> Option<&'static (&'static str, u32, u32)> {
        VECTOR_EXTENSIONS.iter().find(|(name, _, _)| self.has(name))
    }

    /// The name of the richest vector extension, such as `v` or `zve32f`.
    pub fn vector_extension(&self) -> Option<&'static str> {
        self.vector_entry().map(|(name, _, _)| *name)
    }

    pub fn has_vectors(&self) -> bool {
        self.vector_entry().is_some()
    }

    /// The least bits of a vector register that code for this instruction set may rely on.
    pub fn least_vlen(&self) -> Option<u32> {
        let (_, least, _) = self.vector_entry()?;
        let promised = |name: &String| name.strip_prefix("zvl")?.strip_suffix('b')?.parse().ok();
        self.extensions.iter().filter_map(promised).chain([*least]).max()
    }

    /// The most bits of one element of a vector.
    pub fn elen(&self) -> Option<u32> {
        self.vector_entry().map(|(_, _, elen)| *elen)
    }

    /// Whether `_Float16` is computed in 16 bits. Otherwise a whole expression is computed in `float`.
    pub fn computes_in_half_floats(&self) -> bool {
        self.has("zfh") || self.has("zhinx")
    }

    /// Whether the instruction set has vectors or 16-bit floats, for which GCC 12 has no C.
    pub fn needs_clang(&self) -> bool {
        self.has_vectors() || HALF_FLOAT_EXTENSIONS.iter().any(|name| self.has(name))
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::Isa;
    use crate::base::text;

    fn check(march: &str, expected: Expect) {
        let isa = Isa::parse(march).unwrap();
        let extensions = text::join(&isa.extensions, " ");
        expected.assert_eq(&format!("{}: {extensions}; {:?}, {:?}", isa.arch.name, isa.least_vlen(), isa.elen()));
    }

    #[test]
    fn a_march_gives_its_extensions_and_the_limits_of_its_vectors() {
        check("rv32imcxpulpv2", expect!["rv32: c i m xpulpv2; None, None"]);
        check("rv64gcv", expect!["rv64: a c d f i m v; Some(128), Some(64)"]);
        check("rv32imc_zve32x", expect!["rv32: c i m zve32x; Some(32), Some(32)"]);
        check("rv64i2p1_m2p0_v1p0_zvl256b1p0", expect!["rv64: i m v zvl256b; Some(256), Some(64)"]);
        check("rv32imafczve64f_svinval", expect!["rv32: a c f i m svinval zve64f; Some(64), Some(64)"]);
    }
}
