//! A list of sources that are compiled on demand with one set of flags, or the members of an archive.
//!
//! Members are chosen by `resolve` and not by the linker, so that a large library is compiled only as far as it is
//! used, and so that the file behind each function is known.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::Toolchain;
use super::compile::{Compiled, Compiler, Flags, Object};
use super::index::{Index, Linkage, outer_names};
use crate::base::Finding;

/// What the preprocessor leaves of a source that does not compile.
struct ActiveText {
    code: String,
    names: HashSet<String>,
}

#[derive(Default)]
struct Members {
    objects: BTreeMap<usize, Arc<Object>>,
    /// The members that do not compile.
    broken: BTreeMap<usize, Arc<Finding>>,
    /// Those of `broken` that the preprocessor can read.
    active: HashMap<usize, ActiveText>,
    /// The members that define each symbol, in their order.
    definers: HashMap<String, Vec<usize>>,
}

pub struct Pool {
    pub index: Arc<Index>,
    flags: Flags,
    members: Mutex<Members>,
}

impl Pool {
    pub fn new(index: Arc<Index>, flags: Flags) -> Self {
        Self { index, flags, members: Mutex::default() }
    }

    pub fn prebuilt(objects: Vec<Arc<Object>>) -> Self {
        let pool = Self::new(Arc::new(Index::new(Vec::new())), Flags::default());
        for (member, object) in objects.into_iter().enumerate() {
            pool.add(member, Ok(object));
        }
        pool
    }

    fn members(&self) -> MutexGuard<'_, Members> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, member: usize, compiled: Compiled) {
        let mut members = self.members();
        match compiled {
            Err(finding) => drop(members.broken.insert(member, finding)),
            Ok(_) if members.objects.contains_key(&member) => {}
            Ok(object) => {
                for symbol in object.symbols.defined() {
                    let definers = members.definers.entry(symbol.clone()).or_default();
                    definers.push(member);
                    definers.sort_unstable();
                }
                members.objects.insert(member, object);
            }
        }
    }

    pub fn is_whole(&self) -> bool {
        let members = self.members();
        members.objects.len() + members.broken.len() >= self.index.files.len()
    }

    pub fn compile_all(&self, compiler: &Compiler, toolchain: &Toolchain) {
        self.compile(compiler, toolchain, (0..self.index.files.len()).collect());
    }

    /// Compiles those of the `wanted` members that have not been compiled yet.
    pub fn compile(&self, compiler: &Compiler, toolchain: &Toolchain, mut wanted: Vec<usize>) {
        let members = self.members();
        wanted.retain(|member| !members.objects.contains_key(member) && !members.broken.contains_key(member));
        drop(members);
        wanted.into_par_iter().with_max_len(1).for_each(|member| {
            let source = &self.index.files[member];
            let compiled = compiler.compile(toolchain, source, &self.flags);
            if compiled.is_err()
                && let Some(code) = compiler.active_text(toolchain, source, &self.flags)
            {
                let names = outer_names(&code).into_iter().map(str::to_owned).collect();
                self.members().active.insert(member, ActiveText { code, names });
            }
            self.add(member, compiled);
        });
    }

    /// The compiled members that define `symbol`, strongly or weakly.
    pub fn members_defining(&self, symbol: &str) -> Vec<usize> {
        self.members().definers.get(symbol).cloned().unwrap_or_default()
    }

    /// The objects of [`Self::members_defining`].
    pub fn definers(&self, symbol: &str) -> Vec<Arc<Object>> {
        let members = self.members();
        members.definers.get(symbol).into_iter().flatten().map(|member| members.objects[member].clone()).collect()
    }

    /// Every compiled member, in the order of the list.
    pub fn objects(&self) -> Vec<(usize, Arc<Object>)> {
        self.members().objects.iter().map(|(member, object)| (*member, object.clone())).collect()
    }

    /// What the sources that have been compiled define.
    pub fn symbols(&self) -> Vec<String> {
        self.members().definers.keys().cloned().collect()
    }

    /// The members that have been tried and do not compile, with the compiler's words.
    pub fn broken(&self) -> Vec<(usize, Arc<Finding>)> {
        self.members().broken.iter().map(|(member, finding)| (*member, finding.clone())).collect()
    }

    /// Those of [`Self::broken`] that seem to define `symbol` for other sources to use.
    pub fn broken_definers(&self, symbol: &str) -> Vec<(usize, Arc<Finding>)> {
        let mut broken = self.broken();
        broken.retain(|(member, _)| self.broken_definition(*member, symbol) == Some(Linkage::Global));
        broken
    }

    fn broken_definition(&self, member: usize, symbol: &str) -> Option<Linkage> {
        match self.members().active.get(&member) {
            Some(active) if active.names.contains(symbol) => self.index.definition_in(member, &active.code, symbol),
            Some(_) => None,
            None => self.index.definition(member, symbol),
        }
    }

    /// Those of [`Self::broken`] that define `symbol` only under a condition that is false. A missing header may be why.
    pub fn broken_bystanders(&self, symbol: &str) -> Vec<(usize, Arc<Finding>)> {
        let mut broken = self.broken();
        broken.retain(|(member, _)| {
            self.index.definition(*member, symbol) == Some(Linkage::Global)
                && self.broken_definition(*member, symbol).is_none()
        });
        broken
    }

    /// The compiled source whose text seems to define `symbol`, and whose object does not.
    pub fn left_out_of(&self, symbol: &str) -> Option<Arc<Object>> {
        let compiled = |member: &usize| Some((*member, self.members().objects.get(member)?.clone()));
        let mut candidates = self.index.candidates(symbol).iter().filter_map(compiled);
        let lacks_it = |(member, object): &(usize, Arc<Object>)| {
            object.symbols.defined().all(|name| name != symbol) && self.index.definition(*member, symbol).is_some()
        };
        candidates.find(lacks_it).map(|(_, object)| object)
    }
}
