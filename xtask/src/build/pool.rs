//! A [`Pool`] is a list of sources that are compiled on demand with one set of flags, or the members of an archive.
//!
//! Members are chosen by `resolve` and not by the linker, so that a large library is compiled only as far as it is
//! used, and so that the file behind each function is known.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::compile::Flags;
use super::failure::Failure;
use super::index::{Index, Linkage, outer_names};
use super::object::Object;
use super::{Target, preprocess};
use crate::base::parallel;
use crate::config::Sources;

/// A search for a name that no source spells out starts with so many sources.
const FIRST_GUESSES: usize = 2;

/// A member that does not compile.
#[derive(Clone)]
pub struct Broken {
    pub member: usize,
    pub failure: Arc<Failure>,
}

/// What the preprocessor leaves of a source that does not compile.
struct ActiveText {
    code: String,
    names: HashSet<String>,
}

/// What is known of the members that have been given to the compiler.
#[derive(Default)]
struct Members {
    objects: BTreeMap<usize, Arc<Object>>,
    broken: BTreeMap<usize, Broken>,
    /// The broken members that the preprocessor can read.
    active: HashMap<usize, ActiveText>,
    /// The members that define each symbol, in their order.
    definers: HashMap<String, Vec<usize>>,
}

impl Members {
    fn has_tried(&self, member: usize) -> bool {
        self.objects.contains_key(&member) || self.broken.contains_key(&member)
    }

    /// Two threads may have asked for the same member.
    fn add_object(&mut self, member: usize, object: Arc<Object>) {
        if self.objects.contains_key(&member) {
            return;
        }
        for symbol in object.symbols.defined() {
            let definers = self.definers.entry(symbol.clone()).or_default();
            definers.push(member);
            definers.sort_unstable();
        }
        self.objects.insert(member, object);
    }
}

pub struct Pool {
    pub index: Arc<Index>,
    flags: Flags,
    /// The flags of the sources that have some of their own.
    flags_by_file: HashMap<PathBuf, Arc<Flags>>,
    /// The first testset that has asked for these flags, if they are a testset's.
    testset: Option<String>,
    members: Mutex<Members>,
}

impl Pool {
    pub fn new(index: Arc<Index>, flags: Flags, testset: Option<&str>) -> Self {
        Self {
            index,
            flags,
            flags_by_file: HashMap::new(),
            testset: testset.map(str::to_owned),
            members: Mutex::default(),
        }
    }

    /// Gives the sources of each group that group's flags too. A source in two groups belongs to the first.
    pub fn with_groups(mut self, groups: &[Sources]) -> Self {
        for group in groups.iter().rev() {
            let flags = Arc::new(self.flags.with_group(group));
            self.flags_by_file.extend(group.files.iter().map(|file| (file.clone(), flags.clone())));
        }
        self
    }

    pub fn prebuilt(objects: Vec<Arc<Object>>) -> Self {
        let pool = Self::new(Arc::new(Index::new(Vec::new())), Flags::default(), None);
        for (member, object) in objects.into_iter().enumerate() {
            pool.members().add_object(member, object);
        }
        pool
    }

    fn members(&self) -> MutexGuard<'_, Members> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether every member has been given to the compiler.
    pub fn is_whole(&self) -> bool {
        let members = self.members();
        members.objects.len() + members.broken.len() >= self.index.files.len()
    }

    pub fn compile_all(&self, target: &Target<'_>) {
        self.compile(target, (0..self.index.files.len()).collect());
    }

    /// Compiles ever more members, the likeliest first, until one defines `symbol` strongly or none is left.
    pub fn compile_until_defined(&self, target: &Target<'_>, symbol: &str) {
        if self.is_whole() {
            return;
        }
        let ranked = self.index.likeliest_for_pasted_name(symbol);
        let mut tried = 0;
        while tried < ranked.len() && self.strong_definers(symbol).is_empty() {
            let end = ranked.len().min(FIRST_GUESSES + 2 * tried);
            self.compile(target, ranked[tried..end].to_vec());
            tried = end;
        }
    }

    /// Compiles the `wanted` members that have not been compiled yet.
    pub fn compile(&self, target: &Target<'_>, mut wanted: Vec<usize>) {
        {
            let members = self.members();
            wanted.retain(|&member| !members.has_tried(member));
        }
        parallel::map(wanted, |member| self.compile_member(target, member));
    }

    fn compile_member(&self, target: &Target<'_>, member: usize) {
        let compiler = &target.settings.compiler;
        let source = &self.index.files[member];
        let flags = self.flags_by_file.get(source).map_or(&self.flags, Arc::as_ref);
        let job = target.compilation(source, flags, self.testset.as_deref());
        match compiler.compile(&job) {
            Ok(object) => self.members().add_object(member, object),
            Err(failure) => {
                if let Some(code) = preprocess::active_text(compiler, &job) {
                    let names = outer_names(&code).into_iter().map(str::to_owned).collect();
                    self.members().active.insert(member, ActiveText { code, names });
                }
                self.members().broken.insert(member, Broken { member, failure });
            }
        }
    }

    /// The compiled members that define `symbol`, strongly or weakly.
    pub fn members_defining(&self, symbol: &str) -> Vec<usize> {
        self.members().definers.get(symbol).cloned().unwrap_or_default()
    }

    /// The objects of [`Self::members_defining`].
    pub fn definers(&self, symbol: &str) -> Vec<Arc<Object>> {
        let members = self.members();
        let Some(definers) = members.definers.get(symbol) else { return Vec::new() };
        definers.iter().map(|member| members.objects[member].clone()).collect()
    }

    /// The objects that define `symbol` strongly.
    pub fn strong_definers(&self, symbol: &str) -> Vec<Arc<Object>> {
        let mut definers = self.definers(symbol);
        definers.retain(|object| object.symbols.defines_strongly(symbol));
        definers
    }

    /// The object of every compiled member, in the order of the list.
    pub fn objects(&self) -> Vec<Arc<Object>> {
        self.members().objects.values().cloned().collect()
    }

    /// The symbols that the compiled members define.
    pub fn symbols(&self) -> Vec<String> {
        self.members().definers.keys().cloned().collect()
    }

    /// The members that have been tried and do not compile.
    pub fn broken(&self) -> Vec<Broken> {
        self.members().broken.values().cloned().collect()
    }

    /// The broken members that seem to define `symbol` for other sources to use.
    pub fn broken_definers(&self, symbol: &str) -> Vec<Broken> {
        let mut all = self.broken();
        all.retain(|broken| self.active_definition(broken.member, symbol) == Some(Linkage::Global));
        all
    }

    /// The broken members that define `symbol` only under a condition that is false. A missing header may be why.
    pub fn broken_inactive_definers(&self, symbol: &str) -> Vec<Broken> {
        let mut all = self.broken();
        all.retain(|broken| self.index.definition(broken.member, symbol) == Some(Linkage::Global));
        all.retain(|broken| self.active_definition(broken.member, symbol).is_none());
        all
    }

    /// How a broken member defines `symbol`, by its preprocessed text where that is known.
    fn active_definition(&self, member: usize, symbol: &str) -> Option<Linkage> {
        match self.members().active.get(&member) {
            Some(active) if active.names.contains(symbol) => self.index.definition_in(member, &active.code, symbol),
            Some(_) => None,
            None => self.index.definition(member, symbol),
        }
    }

    /// The compiled source whose text seems to define `symbol`, and whose object does not.
    pub fn left_out_of(&self, symbol: &str) -> Option<Arc<Object>> {
        for &member in self.index.candidates(symbol) {
            let Some(object) = self.members().objects.get(&member).cloned() else { continue };
            let is_in_object = object.symbols.defined().any(|name| name == symbol);
            if !is_in_object && self.index.definition(member, symbol).is_some() {
                return Some(object);
            }
        }
        None
    }
}
