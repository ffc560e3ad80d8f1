//! Builds the program of each test, and links tests together where they cannot affect each other.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::compile::{Compiled, Object, failure};
use super::index::Index;
use super::link::Linked;
use super::meaning::Meanings;
use super::pool::Pool;
use super::resolve::{Closure, Resolver};
use super::{Program, Target};
use crate::base::{Finding, Inputs, Memo, text};
use crate::codegen::Stubs;
use crate::config::Sources;
use crate::spec::Signature;

/// The calls of one function.
pub struct Request<'a> {
    pub testset: &'a str,
    pub own: Arc<Sources>,
    pub signatures: &'a [Signature],
    pub role: Role<'a>,
}

pub enum Role<'a> {
    /// `versions` are the functions of all the testset's versions.
    Kernel { versions: Vec<&'a str> },
    /// `kernel` is the function that it judges. A reference that lists no sources borrows the kernel's.
    Reference { kernel: &'a str, lists_sources: bool },
}

impl Request<'_> {
    pub fn is_reference(&self) -> bool {
        matches!(self.role, Role::Reference { .. })
    }

    pub(super) fn borrows_sources(&self) -> bool {
        matches!(self.role, Role::Reference { lists_sources: false, .. })
    }
}

#[derive(Clone)]
pub struct Built {
    pub program: Result<Arc<Program>, Arc<Finding>>,
    /// The sources that define the function. There are none for one of the C library, or a macro.
    pub defined_in: Vec<String>,
    /// Whether it can start a team.
    pub forks: bool,
    /// All the sources that are linked.
    pub sources: Vec<String>,
    /// What went into each of its objects, and into the link.
    pub inputs: Vec<Arc<Inputs>>,
    pub warnings: Vec<String>,
}

impl Built {
    /// The lines in which the compiler or the linker has reported an error, without the source that they quote.
    pub fn tool_errors(&self) -> Vec<&str> {
        let Err(finding) = &self.program else { return Vec::new() };
        let is_quoted = |line: &str| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|');
        let is_error =
            |line: &str| [" error: ", " Error: ", "undefined reference"].iter().any(|mark| line.contains(mark));
        let said = finding.detail.as_deref().unwrap_or("");
        said.lines().filter(|line| is_error(line) && !is_quoted(line)).collect()
    }
}

/// The objects of one request.
#[derive(Clone)]
struct Unit {
    request: usize,
    /// What the stubs need.
    reached: Closure,
    /// All that is linked, in order, with the stubs first.
    program: Closure,
    stub_count: usize,
    link_flags: Vec<String>,
    warnings: Vec<String>,
}

/// A request's objects as they were finally linked, and their program.
type Outcome = Result<(Unit, Arc<Program>), Arc<Finding>>;

pub struct Builder<'a> {
    target: &'a Target<'a>,
    requests: &'a [Request<'a>],
    pools: Memo<Arc<Sources>, Arc<Pool>>,
}

impl<'a> Builder<'a> {
    /// One result for each request.
    pub fn build(target: &'a Target<'a>, requests: &'a [Request<'a>]) -> Vec<Built> {
        let builder = Self { target, requests, pools: Memo::default() };
        let units = || (0..requests.len()).into_par_iter().with_max_len(1).map(|at| builder.unit(at)).collect();
        let (harness, units): (_, Vec<_>) = rayon::join(|| target.harness(), units);
        let mut outcomes: HashMap<usize, Outcome> = HashMap::new();
        if let Ok(harness) = &harness {
            let groups = builder.group(units.iter().flatten());
            outcomes = groups.par_iter().with_max_len(1).flat_map(|group| builder.link(harness, group)).collect();
        }
        let mut built = Vec::new();
        for (request, unit) in units.into_iter().enumerate() {
            let failure = harness.clone().and(unit).err();
            let outcome = failure.map(Err).or_else(|| outcomes.remove(&request));
            built.push(builder.finish(request, outcome.expect("every unit has been linked")));
        }
        built
    }

    fn finish(&self, request: usize, outcome: Outcome) -> Built {
        let resolver = self.resolver(request);
        let defined_in = resolver.definers().iter().map(|object| object.name.clone()).collect();
        let checked = outcome.and_then(|(unit, program)| Ok((resolver.check_origin(&unit.reached)?, unit, program)));
        match checked {
            Ok((warnings, unit, program)) => {
                let objects = &unit.program.objects;
                Built {
                    defined_in,
                    forks: unit.reached.external.contains("xc_team_fork"),
                    sources: objects[unit.stub_count..].iter().map(|object| object.name.clone()).collect(),
                    inputs: objects.iter().map(|object| &object.inputs).chain([&program.inputs]).cloned().collect(),
                    warnings: [unit.warnings, warnings].concat(),
                    program: Ok(program),
                }
            }
            Err(finding) => Built {
                program: Err(finding),
                defined_in,
                forks: false,
                sources: Vec::new(),
                inputs: Vec::new(),
                warnings: Vec::new(),
            },
        }
    }

    fn resolver(&self, request: usize) -> Resolver<'a> {
        let request = &self.requests[request];
        let sources = &request.own;
        let own = self.pools.get(sources.clone(), || {
            Arc::new(Pool::new(Arc::new(Index::new(sources.files.clone())), self.target.user_flags(sources)))
        });
        Resolver { target: self.target, request, own, library: self.target.library(sources) }
    }

    /// Calls share an object unless they have different C at file scope.
    fn stubs(&self, request: &Request<'_>) -> Result<Vec<Arc<Object>>, Arc<Finding>> {
        let alike = request.signatures.chunk_by(|a, b| a.file_scope == b.file_scope);
        alike.map(|signatures| self.compile_stubs(request, signatures)).collect()
    }

    fn compile_stubs(&self, request: &Request<'_>, signatures: &[Signature]) -> Compiled {
        let settings = self.target.settings;
        let headers = self.target.headers(&request.own);
        let compile = |declare: bool| {
            let stubs = Stubs { testset: request.testset, signatures, headers: headers.clone(), declare };
            let code = stubs.render().map_err(|error| failure(&error))?;
            // Only an inlined function is the user's code in a stub.
            let flags = if signatures[0].inline { Target::user_flags } else { Target::plain_flags };
            settings.compiler.compile_text(&self.target.toolchain, &code, "c", &flags(self.target, &request.own))
        };
        let undeclared = format!("'{}' undeclared", signatures[0].symbol);
        match compile(request.is_reference() || headers.is_empty()) {
            Err(finding) if finding.detail.as_ref().is_some_and(|detail| detail.contains(&undeclared)) => compile(true),
            compiled => compiled,
        }
    }

    /// Of a large library it compiles only those sources that seem to be needed.
    fn unit(&self, request: usize) -> Result<Unit, Arc<Finding>> {
        let resolver = self.resolver(request);
        resolver.own.compile_all(&self.target.settings.compiler, &self.target.toolchain);
        resolver.require_listed_sources()?;
        resolver.find_function();
        let stubs = self.stubs(resolver.request)?;
        let mut reached = Closure::default();
        resolver.extend(&mut reached, stubs.clone());
        let mut warnings = resolver.check_broken_sources(&reached)?;
        warnings.extend(reached.objects.iter().find_map(|object| self.target.unguarded_variables(object)));
        Ok(Unit {
            request,
            warnings,
            program: resolver.program(&stubs, &reached),
            reached,
            stub_count: stubs.len(),
            link_flags: self.target.link_flags(&resolver.request.own),
        })
    }

    /// Testsets share a program only where a boot is slow, since each case pays for resetting all of its statics.
    fn group<'u>(&self, units: impl Iterator<Item = &'u Unit>) -> Vec<Vec<&'u Unit>> {
        let across_testsets = self.target.platform.shares_boots();
        let mut groups: Vec<(Vec<&Unit>, Meanings<'u>)> = Vec::new();
        for unit in units {
            let meanings = Meanings::of(&unit.program.objects);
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
        let objects = harness.iter().chain(units.iter().flat_map(|unit| &unit.program.objects));
        self.target.link(&objects.filter(|object| seen.insert(object.blob)).collect::<Vec<_>>(), &units[0].link_flags)
    }

    /// Where the link fails, finds the tests that are to blame, and gives the others a program.
    fn link(&self, harness: &[Arc<Object>], units: &[&Unit]) -> Vec<(usize, Outcome)> {
        let finding = match self.link_together(harness, units) {
            Ok(program) => {
                return units.iter().map(|&unit| (unit.request, Ok((unit.clone(), program.clone())))).collect();
            }
            Err(finding) => finding,
        };
        let is_missing = |finding: &Finding, symbol: &str| {
            finding.detail.as_ref().is_some_and(|detail| detail.contains(&format!("undefined reference to `{symbol}'")))
        };
        if let [unit] = units {
            let external = unit.program.external.iter();
            let missing: Vec<&String> = external.filter(|symbol| is_missing(&finding, symbol)).collect();
            if missing.is_empty() {
                return vec![(unit.request, Err(finding))];
            }
            let resolver = self.resolver(unit.request);
            resolver.compile_whole_library();
            let again = self.unit(unit.request).and_then(|unit| {
                let program = self.link_together(harness, &[&unit])?;
                Ok((unit, program))
            });
            let pools = [&*resolver.own, &*resolver.library];
            return vec![(unit.request, again.map_err(|finding| explain(finding, &missing, pools)))];
        }
        let (blamed, rest): (Vec<&Unit>, Vec<&Unit>) =
            units.iter().partition(|unit| unit.reached.external.iter().any(|symbol| is_missing(&finding, symbol)));
        let parts: Vec<&[&Unit]> = match blamed.is_empty() {
            true => units.chunks(units.len().div_ceil(2)).collect(),
            false => blamed.chunks(1).chain(rest.chunks(units.len())).collect(),
        };
        parts.into_par_iter().flat_map(|part| self.link(harness, part)).collect()
    }
}

/// Why the `missing` symbols are undefined: a source that does not compile, or a misspelling.
fn explain(finding: Arc<Finding>, missing: &[&String], pools: [&Pool; 2]) -> Arc<Finding> {
    let mut definers = missing.iter().flat_map(|symbol| pools.map(|pool| pool.broken_definers(symbol))).flatten();
    if let Some((_, cause)) = definers.next() {
        return cause;
    }
    // A source that mentions a missing symbol is the likelier to define it in a way that its text hides.
    let mut suspects = Vec::new();
    for pool in pools {
        for (member, finding) in pool.broken() {
            let mentions = missing.iter().any(|symbol| pool.index.candidates(symbol).contains(&member));
            suspects.push((!mentions, finding));
        }
    }
    let suspect = suspects.into_iter().min_by_key(|(is_unlikely, _)| *is_unlikely).map(|(_, finding)| finding);
    let mut defined = pools.map(Pool::symbols).concat();
    defined.sort();
    let near = missing.iter().find_map(|symbol| defined.iter().find(|one| strsim::osa_distance(symbol, one) == 1));
    let guesses = [
        near.map(|near| format!("did you mean `{near}`?")),
        suspect.map(|maybe| {
            format!("it may be in a source that does not compile:\n{}", maybe.detail.as_ref().unwrap_or(&maybe.message))
        }),
    ];
    let detail = text::join(finding.detail.iter().chain(guesses.iter().flatten()), "\n");
    Arc::new((*finding).clone().with_detail(&detail))
}
