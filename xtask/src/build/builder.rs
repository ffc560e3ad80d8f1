//! Builds the program of each test, and links tests together where they cannot affect each other.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::bindings::Bindings;
use super::compile::Compiled;
use super::failure::{BuildResult, Failure};
use super::link::{self, Linked};
use super::object::Object;
use super::pool::Pool;
use super::resolve::{Closure, Resolver};
use super::{Built, Program, Request, Target, advice, harness, instrument, stand_ins, undefined};
use crate::base::{Memo, parallel};
use crate::codegen::Stubs;
use crate::config::Sources;
use crate::spec::Signature;

/// The objects of one request.
#[derive(Clone)]
struct Unit {
    /// The position of the request.
    request: usize,
    /// The stubs, and what they need.
    reached: Closure,
    /// All that is linked, in order, with the stubs first.
    program: Closure,
    stub_count: usize,
    link_flags: Vec<String>,
    warnings: Vec<String>,
}

/// A request's objects as they were finally linked, and their program.
struct LinkedUnit {
    unit: Unit,
    program: Arc<Program>,
}

/// The end of each link, by the position of the request.
type Outcomes = HashMap<usize, BuildResult<LinkedUnit>>;

/// Units that can share a program.
struct Group<'u> {
    units: Vec<&'u Unit>,
    bindings: Bindings<'u>,
}

/// Builds many requests for one target.
pub struct Builder<'a> {
    target: &'a Target<'a>,
    requests: &'a [Request<'a>],
    /// The sources that the testsets list.
    pools: Memo<Arc<Sources>, Arc<Pool>>,
}

impl<'a> Builder<'a> {
    /// Gives one result for each request.
    pub fn build(target: &'a Target<'a>, requests: &'a [Request<'a>]) -> Vec<Built> {
        let builder = Self { target, requests, pools: Memo::default() };
        let (harness, units) = rayon::join(|| harness::compile(target), || builder.compile_units());
        let mut outcomes = Outcomes::new();
        if let Ok(harness) = &harness {
            let groups = builder.group(units.iter().flatten());
            outcomes =
                parallel::map(&groups, |group| builder.link(harness, &group.units)).into_iter().flatten().collect();
        }
        let mut results = Vec::new();
        for (request, unit) in units.into_iter().enumerate() {
            let outcome = match (&harness, unit) {
                (Err(failure), _) => Err(failure.clone()),
                (Ok(_), Err(failure)) => Err(failure),
                (Ok(_), Ok(_)) => outcomes.remove(&request).expect("every unit has been linked"),
            };
            let mut built = builder.finish(request, outcome);
            advice::add_advice(target, &mut built);
            results.push(built);
        }
        results
    }

    /// Says for each request whether no source defines its function, nor even seems to. That is quicker than a build.
    pub fn lack_their_functions(target: &'a Target<'a>, requests: &'a [Request<'a>]) -> Vec<bool> {
        let builder = Self { target, requests, pools: Memo::default() };
        let lacks_function = |request: usize| {
            let resolver = builder.resolver(request);
            let function = resolver.function();
            if !resolver.own.index.files.is_empty() || !resolver.library.index.candidates(function).is_empty() {
                return false;
            }
            resolver.library.compile_until_defined(target, function);
            resolver.definers().is_empty()
        };
        (0..requests.len()).map(lacks_function).collect()
    }

    fn finish(&self, request: usize, outcome: BuildResult<LinkedUnit>) -> Built {
        let resolver = self.resolver(request);
        let defined_in = resolver.definers().iter().map(|object| object.name.clone()).collect();
        let LinkedUnit { unit, program } = match outcome {
            Ok(linked) => linked,
            Err(failure) => return Built::failed(&failure, defined_in),
        };
        let origin_warnings = match stand_ins::check_origin(&resolver, &unit.reached) {
            Ok(warnings) => warnings,
            Err(failure) => return Built::failed(&failure, defined_in),
        };
        let objects = &unit.program.objects;
        Built {
            defined_in,
            forks: unit.reached.external.contains("xc_team_fork"),
            sources: objects[unit.stub_count..].iter().map(|object| object.name.clone()).collect(),
            inputs: objects.iter().map(|object| &object.inputs).chain([&program.inputs]).cloned().collect(),
            warnings: [unit.warnings, origin_warnings].concat(),
            program: Ok(program),
            error_lines: Vec::new(),
            advice: None,
        }
    }

    fn resolver(&self, request: usize) -> Resolver<'a> {
        let request = &self.requests[request];
        let own = self.pools.get(request.own.clone(), || Arc::new(self.target.own_pool(&request.own, request.testset)));
        let library = self.target.library(&request.own, request.testset);
        Resolver { target: self.target, request, own, library }
    }

    fn compile_units(&self) -> Vec<BuildResult<Unit>> {
        parallel::map(0..self.requests.len(), |request| self.compile_unit(request))
    }

    /// Of a large library, only the sources that seem to be needed are compiled.
    fn compile_unit(&self, request: usize) -> BuildResult<Unit> {
        let resolver = self.resolver(request);
        resolver.own.compile_all(self.target);
        stand_ins::require_listed_sources(&resolver)?;
        let stubs = self.compile_stubs(resolver.request)?;
        resolver.find_function(&stubs);
        let mut reached = Closure::default();
        resolver.extend(&mut reached, stubs.clone());
        let mut warnings = stand_ins::check_broken_sources(&resolver, &reached)?;
        let unguarded = |object: &Arc<Object>| instrument::warn_of_unguarded_variables(self.target.instrument, object);
        warnings.extend(reached.objects.iter().find_map(unguarded));
        if !resolver.request.is_reference() {
            warnings.extend(instrument::warn_of_gcov(self.target, &resolver.request.own));
        }
        Ok(Unit {
            request,
            warnings,
            program: resolver.program(&stubs, &reached),
            reached,
            stub_count: stubs.len(),
            link_flags: link::flags(self.target, &resolver.request.own),
        })
    }

    /// Calls share an object unless they have different C at file scope.
    fn compile_stubs(&self, request: &Request<'_>) -> BuildResult<Vec<Arc<Object>>> {
        let alike = request.signatures.chunk_by(|a, b| a.file_scope == b.file_scope);
        alike.map(|signatures| self.compile_stub_file(request, signatures)).collect()
    }

    /// A kernel's stub relies on the headers to declare the function, and declares it only if they do not.
    fn compile_stub_file(&self, request: &Request<'_>, signatures: &[Signature]) -> Compiled {
        let target = self.target;
        let headers = target.headers(&request.own);
        let declare = request.is_reference() || headers.is_empty();
        let mut stubs = Stubs { testset: request.testset, signatures, headers, declare };
        // Only an inlined function is the user's code in a stub.
        let flags =
            if signatures[0].inline { target.user_flags(&request.own) } else { target.plain_flags(&request.own) };
        let compile = |stubs: &Stubs<'_>| {
            let path = target.settings.compiler.keep_generated(&stubs.render()?)?;
            target.compile(&path, &flags, Some(request.testset))
        };
        match compile(&stubs) {
            Err(failure) if failure.has_undeclared(&signatures[0].symbol) => {
                stubs.declare = true;
                compile(&stubs)
            }
            compiled => compiled,
        }
    }

    fn group<'u>(&self, units: impl Iterator<Item = &'u Unit>) -> Vec<Group<'u>> {
        let mut groups: Vec<Group<'u>> = Vec::new();
        for unit in units {
            let bindings = Bindings::of(&unit.program.objects);
            let fits = |group: &&mut Group<'u>| self.may_share(group.units[0], unit) && bindings.agree(&group.bindings);
            match groups.iter_mut().find(fits) {
                Some(group) => {
                    group.units.push(unit);
                    group.bindings.add(bindings);
                }
                None => groups.push(Group { units: vec![unit], bindings }),
            }
        }
        groups
    }

    /// Testsets share a program only where a boot is slow, since each case pays for resetting all of a program's statics.
    fn may_share(&self, first: &Unit, second: &Unit) -> bool {
        let is_same_testset = self.requests[first.request].testset == self.requests[second.request].testset;
        (is_same_testset || self.target.platform.shares_boots()) && first.link_flags == second.link_flags
    }

    fn link_together(&self, harness: &[Arc<Object>], units: &[&Unit]) -> Linked {
        let mut objects: Vec<_> = harness.iter().chain(units.iter().flat_map(|unit| &unit.program.objects)).collect();
        let mut seen = HashSet::new();
        objects.retain(|object| seen.insert(object.blob));
        link::link(self.target, &objects, &units[0].link_flags)
    }

    /// Links `units` into one program. Where that fails, finds the units to blame, and gives the others a program.
    fn link(&self, harness: &[Arc<Object>], units: &[&Unit]) -> Outcomes {
        let failure = match self.link_together(harness, units) {
            Ok(program) => {
                let linked = |unit: &Unit| LinkedUnit { unit: unit.clone(), program: program.clone() };
                return units.iter().map(|unit| (unit.request, Ok(linked(unit)))).collect();
            }
            Err(failure) => failure,
        };
        if let [unit] = units {
            return Outcomes::from([(unit.request, self.retry_with_more_sources(harness, unit, failure))]);
        }
        let needs_undefined = |unit: &&Unit| unit.reached.external.iter().any(|symbol| failure.has_undefined(symbol));
        let (blamed, others): (Vec<&Unit>, Vec<&Unit>) = units.iter().copied().partition(needs_undefined);
        let mut parts: Vec<&[&Unit]> = Vec::new();
        if blamed.is_empty() {
            parts.extend(units.chunks(units.len().div_ceil(2)));
        } else {
            parts.extend(blamed.chunks(1));
            if !others.is_empty() {
                parts.push(&others);
            }
        }
        parallel::map(parts, |part| self.link(harness, part)).into_iter().flatten().collect()
    }

    /// A symbol that the link of `unit` has missed may be in a source of the library that has not been compiled yet.
    fn retry_with_more_sources(
        &self,
        harness: &[Arc<Object>],
        unit: &Unit,
        failure: Arc<Failure>,
    ) -> BuildResult<LinkedUnit> {
        let external = unit.program.external.iter().map(String::as_str);
        let missing: Vec<&str> = external.filter(|symbol| failure.has_undefined(symbol)).collect();
        if missing.is_empty() {
            return Err(failure);
        }
        let resolver = self.resolver(unit.request);
        for symbol in &missing {
            resolver.library.compile_until_defined(self.target, symbol);
        }
        let is_defined = |symbol: &&str| !resolver.library.definers(symbol).is_empty();
        let explain =
            |failure: Arc<Failure>| undefined::explain(&failure, &missing, [&resolver.own, &resolver.library]);
        let unit = self.compile_unit(unit.request).map_err(explain)?;
        match self.link_together(harness, &[&unit]) {
            Ok(program) => Ok(LinkedUnit { unit, program }),
            // The sources that were found may need further ones.
            Err(failure) if missing.iter().all(is_defined) && !missing.iter().any(|one| failure.has_undefined(one)) => {
                self.retry_with_more_sources(harness, &unit, failure)
            }
            Err(failure) => Err(explain(failure)),
        }
    }
}
