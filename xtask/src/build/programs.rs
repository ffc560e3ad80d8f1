//! Finds the objects that each test needs, and links tests together where they cannot affect each other.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::compile::{Compiled, Object, failure};
use super::link::Linked;
use super::meaning::Meanings;
use super::pool::{Index, Pool};
use super::{Program, Target};
use crate::base::{Finding, Memo, text};
use crate::codegen::Stubs;
use crate::config::Sources;
use crate::spec::Signature;

/// A library of up to this many sources is compiled whole, which finds every double definition.
const SMALL_LIBRARY: usize = 64;

/// The calls of one function.
pub struct Request<'a> {
    pub testset: &'a str,
    pub own: Arc<Sources>,
    pub signatures: &'a [Signature],
    pub is_reference: bool,
}

#[derive(Clone)]
pub struct Built {
    pub program: Result<Arc<Program>, Arc<Finding>>,
    /// The sources that define the function. There are none for one of the C library, or a macro.
    pub defined_in: Vec<String>,
    /// Whether it can start a team.
    pub forks: bool,
    /// All the sources that it needs.
    pub sources: Vec<String>,
    /// The user's files that went into it, headers too.
    pub read: Vec<std::path::PathBuf>,
}

/// A request's stubs, and all that they reach.
struct Unit {
    request: usize,
    objects: Vec<Arc<Object>>,
    /// Left to the harness and the C library.
    external: BTreeSet<String>,
    link_flags: Vec<String>,
}

pub struct Builder<'a> {
    target: &'a Target<'a>,
    requests: &'a [Request<'a>],
    pools: Memo<Arc<Sources>, Arc<Pool>>,
}

impl<'a> Builder<'a> {
    /// One result for each request.
    pub fn build(target: &'a Target<'a>, requests: &'a [Request<'a>]) -> Vec<Built> {
        let builder = Self { target, requests, pools: Memo::default() };
        let units = || {
            (0..requests.len()).into_par_iter().with_max_len(1).map(|request| builder.unit(request, false)).collect()
        };
        let (harness, units): (_, Vec<_>) = rayon::join(|| target.harness(), units);
        let mut programs: HashMap<usize, Linked> = HashMap::new();
        if let Ok(harness) = &harness {
            let groups = builder.group(units.iter().flatten());
            programs = groups.par_iter().with_max_len(1).flat_map(|group| builder.link(harness, group)).collect();
        }
        let built = |(request, unit): (usize, Result<Unit, Arc<Finding>>)| Built {
            forks: unit.iter().any(|unit| unit.external.contains("xc_team_fork")),
            sources: unit.iter().flat_map(|unit| &unit.objects[1..]).map(|object| object.name.clone()).collect(),
            read: (unit.iter().flat_map(|unit| &unit.objects))
                .flat_map(|object| target.settings.compiler.read_for(object))
                .collect(),
            program: harness.clone().and(unit).and_then(|_| programs[&request].clone()),
            defined_in: builder.definers(request).iter().map(|object| object.name.clone()).collect(),
        };
        units.into_iter().enumerate().map(built).collect()
    }

    fn own_pool(&self, request: usize) -> Arc<Pool> {
        let own = &self.requests[request].own;
        self.pools.get(own.clone(), || {
            Arc::new(Pool::new(Arc::new(Index::new(own.files.clone())), self.target.user_flags(own)))
        })
    }

    fn prepare(&self, pool: &Pool, symbols: Option<&[&str]>) {
        pool.prepare(&self.target.settings.compiler, &self.target.toolchain, symbols);
    }

    /// A source that both the testset and the library name is one definition, with the testset's flags.
    fn definers(&self, request: usize) -> Vec<Arc<Object>> {
        let symbol = &self.requests[request].signatures[0].symbol;
        let mut definers = self.own_pool(request).definers(symbol);
        let mut others = self.target.library.definers(symbol);
        others.retain(|other| definers.iter().all(|own| own.name != other.name));
        let is_strong = |object: &Arc<Object>| object.symbols.strong.contains(symbol);
        definers.extend(others);
        if definers.iter().any(is_strong) {
            definers.retain(is_strong);
        } else {
            definers.truncate(1);
        }
        definers
    }

    fn stubs(&self, request: &Request<'_>) -> Compiled {
        let settings = self.target.settings;
        let headers = self.target.headers(&request.own);
        let compile = |declare: bool| {
            let stubs =
                Stubs { testset: request.testset, signatures: request.signatures, headers: headers.clone(), declare };
            let code = stubs.render().map_err(|error| failure(&error))?;
            // Only an inlined function is the user's code in a stub.
            let flags = if request.signatures[0].inline { Target::user_flags } else { Target::plain_flags };
            settings.compiler.compile_text(&self.target.toolchain, &code, "c", &flags(self.target, &request.own))
        };
        let undeclared = format!("'{}' undeclared", request.signatures[0].symbol);
        match compile(request.is_reference || headers.is_empty()) {
            Err(finding) if finding.detail.as_ref().is_some_and(|detail| detail.contains(&undeclared)) => compile(true),
            compiled => compiled,
        }
    }

    /// Unless it is `thorough`, it compiles only those sources of a large library that seem to be needed.
    fn unit(&self, index: usize, thorough: bool) -> Result<Unit, Arc<Finding>> {
        let request = &self.requests[index];
        let (own, library) = (self.own_pool(index), &self.target.library);
        let Signature { symbol, inline, .. } = &request.signatures[0];
        self.prepare(&own, None);
        let is_small = !request.is_reference && library.len() <= SMALL_LIBRARY;
        self.prepare(library, (!thorough && !is_small).then_some(&[symbol.as_str()][..]));
        if self.definers(index).is_empty() {
            // Otherwise the C library's function of the same name might be tested in its place.
            if let Some(finding) = own.broken(Some(symbol)).or(library.broken(Some(symbol))).or(own.broken(None)) {
                return Err(finding);
            }
            if !inline {
                self.prepare(library, None);
            }
        }
        let link_flags = self.target.link_flags(&request.own);
        let mut objects = vec![self.stubs(request)?];
        objects.extend(self.definers(index).into_iter().take(1));
        let mut unit = Unit { request: index, objects, external: BTreeSet::new(), link_flags };
        let (mut known, mut searched) = (HashSet::<String>::new(), 0);
        while searched < unit.objects.len() {
            let latest = unit.objects[searched..].to_vec();
            searched = unit.objects.len();
            known.extend(latest.iter().flat_map(|object| object.symbols.defined()).cloned());
            let needed = latest.iter().flat_map(|object| &object.symbols.needed);
            let needed: Vec<&str> = needed.filter(|symbol| !known.contains(*symbol)).map(String::as_str).collect();
            self.prepare(library, Some(&needed));
            for symbol in needed {
                if !known.insert(symbol.to_owned()) {
                    continue;
                }
                match own.definers(symbol).into_iter().chain(library.definers(symbol)).next() {
                    Some(object) => {
                        known.extend(object.symbols.defined().cloned());
                        unit.objects.push(object);
                    }
                    None => drop(unit.external.insert(symbol.to_owned())),
                }
            }
        }
        Ok(unit)
    }

    /// Testsets share a program only where a boot is slow, since each case pays for resetting all of its statics.
    fn group<'u>(&self, units: impl Iterator<Item = &'u Unit>) -> Vec<Vec<&'u Unit>> {
        let across_testsets = self.target.platform.shares_boots();
        let mut groups: Vec<(Vec<&Unit>, Meanings<'u>)> = Vec::new();
        for unit in units {
            let meanings = Meanings::of(&unit.objects);
            let fits = |(members, theirs): &&mut (Vec<&Unit>, Meanings<'u>)| {
                (across_testsets || self.requests[members[0].request].testset == self.requests[unit.request].testset)
                    && members[0].link_flags == unit.link_flags
                    && meanings.agree(theirs)
            };
            match groups.iter_mut().find(fits) {
                Some((members, theirs)) => {
                    members.push(unit);
                    theirs.add(meanings);
                }
                None => groups.push((vec![unit], meanings)),
            }
        }
        groups.into_iter().map(|(members, _)| members).collect()
    }

    fn link_together(&self, harness: &[Arc<Object>], units: &[&Unit]) -> Linked {
        let mut seen = HashSet::new();
        let objects = harness.iter().chain(units.iter().flat_map(|unit| &unit.objects));
        self.target.link(&objects.filter(|object| seen.insert(object.blob)).collect::<Vec<_>>(), &units[0].link_flags)
    }

    /// Where the link fails, finds the tests that are to blame, and gives the others a program.
    fn link(&self, harness: &[Arc<Object>], units: &[&Unit]) -> Vec<(usize, Linked)> {
        let finding = match self.link_together(harness, units) {
            Ok(program) => return units.iter().map(|unit| (unit.request, Ok(program.clone()))).collect(),
            Err(finding) => finding,
        };
        let is_missing = |finding: &Finding, symbol: &str| {
            finding.detail.as_ref().is_some_and(|detail| detail.contains(&format!("undefined reference to `{symbol}'")))
        };
        if let [unit] = units {
            let pools = [&*self.own_pool(unit.request), &self.target.library];
            let missing: Vec<&String> = unit.external.iter().filter(|symbol| is_missing(&finding, symbol)).collect();
            if missing.is_empty() {
                return vec![(unit.request, Err(finding))];
            }
            let again = self.unit(unit.request, true).and_then(|unit| self.link_together(harness, &[&unit]));
            return vec![(unit.request, again.map_err(|finding| explain(finding, &missing, pools)))];
        }
        let (blamed, rest): (Vec<&Unit>, Vec<&Unit>) =
            units.iter().partition(|unit| unit.external.iter().any(|symbol| is_missing(&finding, symbol)));
        let parts: Vec<&[&Unit]> = match blamed.is_empty() {
            true => units.chunks(units.len().div_ceil(2)).collect(),
            false => blamed.chunks(1).chain(rest.chunks(units.len())).collect(),
        };
        parts.into_par_iter().flat_map(|part| self.link(harness, part)).collect()
    }
}

/// Why the `missing` symbols are undefined: a source that does not compile, or a misspelling.
fn explain(finding: Arc<Finding>, missing: &[&String], pools: [&Pool; 2]) -> Arc<Finding> {
    let broken = |symbol: Option<&str>| pools.iter().find_map(|pool| pool.broken(symbol));
    if let Some(cause) = missing.iter().find_map(|symbol| broken(Some(symbol))) {
        return cause;
    }
    let mut defined = pools.map(Pool::symbols).concat();
    defined.sort();
    let near = missing.iter().find_map(|symbol| defined.iter().find(|one| strsim::osa_distance(symbol, one) == 1));
    let guesses = [
        near.map(|near| format!("did you mean `{near}`?")),
        broken(None).map(|maybe| {
            format!("it may be in a source that does not compile:\n{}", maybe.detail.as_ref().unwrap_or(&maybe.message))
        }),
    ];
    let detail = text::join(finding.detail.iter().chain(guesses.iter().flatten()), "\n");
    Arc::new((*finding).clone().with_detail(&detail))
}
