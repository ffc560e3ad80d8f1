//! Chooses the objects of one test's program, as the user's own link would.
//!
//! Every source that the testset lists is linked. The library supplies what those lack, and a strong definition beats
//! a weak one. `stand_ins` then checks that no other code has taken the place of what the user meant.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::object::Object;
use super::pool::Pool;
use super::{Request, Target};
use crate::base::Key;

/// A library of up to this many sources is compiled whole, which finds every double definition.
const SMALL_LIBRARY: usize = 64;

/// The sources that one request can take objects from.
pub struct Resolver<'a> {
    pub target: &'a Target<'a>,
    pub request: &'a Request<'a>,
    /// The sources that the testset lists. All of those sources have been given to the compiler.
    pub own: Arc<Pool>,
    /// The library, with the testset's flags.
    pub library: Arc<Pool>,
}

/// Some objects, and all that they need.
#[derive(Clone, Default)]
pub struct Closure {
    pub objects: Vec<Arc<Object>>,
    /// These symbols are left to the harness and the C library.
    pub external: BTreeSet<String>,
    strong: HashSet<String>,
    weak: BTreeSet<String>,
    blobs: HashSet<Key>,
    /// How many of the objects have had their symbols resolved.
    resolved: usize,
}

impl Closure {
    fn add(&mut self, object: Arc<Object>) {
        if self.blobs.insert(object.blob) {
            self.strong.extend(object.symbols.strong.iter().cloned());
            self.weak.extend(object.symbols.weak.iter().cloned());
            self.objects.push(object);
        }
    }

    /// The symbols that have a weak definition and no strong one.
    pub fn only_weak(&self) -> impl Iterator<Item = &String> {
        self.weak.iter().filter(|symbol| !self.strong.contains(*symbol))
    }
}

impl Resolver<'_> {
    /// The name of the function under test.
    pub fn function(&self) -> &str {
        &self.request.signatures[0].symbol
    }

    /// Compiles the library's sources that might define `symbols`.
    fn compile_definers(&self, symbols: &[&str]) {
        let usual = self.target.usual_library();
        if !self.request.is_reference() && usual.index.files.len() <= SMALL_LIBRARY {
            usual.compile_all(self.target);
        }
        if self.library.is_whole() {
            return;
        }
        let mut wanted = Vec::new();
        for symbol in symbols {
            wanted.extend(self.library.index.candidates(symbol));
            // The library as it is built without a testset's flags also knows the names that macros make.
            wanted.extend(usual.members_defining(symbol));
        }
        self.library.compile(self.target, wanted);
    }

    /// Compiles as much of the library as it takes to find the function under test. The `stubs` do not need a
    /// function that a header defines, or that a macro stands for.
    pub fn find_function(&self, stubs: &[Arc<Object>]) {
        let function = self.function();
        self.compile_definers(&[function]);
        let is_found = self.is_function_strong();
        let is_in_broken_source = !self.library.broken_definers(function).is_empty();
        let is_needed = stubs.iter().any(|stub| stub.symbols.needed.iter().any(|symbol| symbol == function));
        if is_needed && !is_found && !is_in_broken_source {
            self.library.compile_until_defined(self.target, function);
        }
    }

    /// Whether a compiled source has a strong definition of the function under test.
    pub fn is_function_strong(&self) -> bool {
        self.definers().iter().any(|object| object.symbols.defines_strongly(self.function()))
    }

    /// The objects that define the function under test. More than one object is a mistake of the user's.
    pub fn definers(&self) -> Vec<Arc<Object>> {
        let function = self.function();
        let Some(chosen) = self.choose(function) else { return Vec::new() };
        if !chosen.symbols.defines_strongly(function) {
            return vec![chosen];
        }
        let mut definers = self.own.strong_definers(function);
        let mut others = self.library.strong_definers(function);
        // A source that both the testset and the library name is one definition.
        others.retain(|other| definers.iter().all(|own| own.name != other.name));
        definers.extend(others);
        definers
    }

    /// The object that supplies a symbol which the program lacks so far.
    fn choose(&self, symbol: &str) -> Option<Arc<Object>> {
        let own = self.own.definers(symbol);
        let first = own.into_iter().chain(self.library.definers(symbol)).next()?;
        if first.symbols.defines_strongly(symbol) {
            return Some(first);
        }
        self.overrider(symbol).or(Some(first))
    }

    /// The object whose strong definition replaces a weak definition.
    fn overrider(&self, symbol: &str) -> Option<Arc<Object>> {
        if let Some(own) = self.own.strong_definers(symbol).into_iter().next() {
            return Some(own);
        }
        // The library's function of a reference's name is the kernel. And the linker takes no member from a real
        // archive for a symbol that it has.
        let is_own_reference =
            self.request.is_reference() && symbol == self.function() && !self.own.definers(symbol).is_empty();
        if is_own_reference || self.target.is_library_prebuilt() {
            return None;
        }
        self.library.strong_definers(symbol).into_iter().find(|object| !is_variable_beside_functions(object, symbol))
    }

    /// Adds `objects` to `closure`, and then whatever they need.
    pub fn extend(&self, closure: &mut Closure, objects: impl IntoIterator<Item = Arc<Object>>) {
        for object in objects {
            closure.add(object);
        }
        while closure.resolved < closure.objects.len() {
            let latest = closure.objects[closure.resolved..].to_vec();
            closure.resolved = closure.objects.len();
            let mentioned = latest.iter().flat_map(|object| object.symbols.needed.iter().chain(&object.symbols.weak));
            let open: Vec<&str> =
                mentioned.filter(|symbol| !closure.strong.contains(*symbol)).map(String::as_str).collect();
            self.compile_definers(&open);
            for symbol in open {
                self.supply(closure, symbol);
            }
        }
    }

    /// Adds the object with the best definition of `symbol`, or else leaves the symbol to the harness and the C library.
    fn supply(&self, closure: &mut Closure, symbol: &str) {
        if closure.strong.contains(symbol) {
            return;
        }
        if closure.weak.contains(symbol) {
            if let Some(object) = self.overrider(symbol) {
                closure.add(object);
            }
        } else if let Some(object) = self.choose(symbol) {
            closure.add(object);
        } else {
            closure.external.insert(symbol.to_owned());
        }
    }

    /// The whole program in the order of its link: the stubs, the listed sources, and the library's members.
    /// `reached` is what the `stubs` need.
    pub fn program(&self, stubs: &[Arc<Object>], reached: &Closure) -> Closure {
        let mut listed = self.own.objects();
        // A source with a `main` is a program of its own.
        listed.retain(|object| reached.blobs.contains(&object.blob) || !object.symbols.defines_strongly("main"));
        let mut program = Closure::default();
        self.extend(&mut program, [stubs, &listed, &reached.objects].concat());
        program
    }
}

/// Such a variable belongs to the functions of its object, and overrides nothing. A library in which several objects
/// have that variable links only as an archive.
fn is_variable_beside_functions(object: &Object, symbol: &str) -> bool {
    let functions = &object.symbols.functions;
    !functions.is_empty() && !functions.iter().any(|name| name == symbol)
}
