//! Checks that a program holds the code that the user meant, and not another definition in its place.
//!
//! A linker is content with any definition of a name. So a source that does not compile, or that leaves its function
//! out, could be replaced without a word by a definition of the library, by a weak definition, or by the C library.

use super::Role;
use super::failure::{BuildResult, Failure};
use super::object::Object;
use super::pool::Broken;
use super::resolve::{Closure, Resolver};

/// Every source that a testset lists must build. A source that holds another version of the function answers to the
/// tests of that version, since it may be meant for another device.
pub fn require_listed_sources(resolver: &Resolver<'_>) -> BuildResult<()> {
    let Resolver { request, own, .. } = resolver;
    let function = resolver.function();
    for broken in own.broken_definers(function) {
        let is_kernels_assembly = request.borrows_sources() && own.index.is_assembly(broken.member);
        if !is_kernels_assembly {
            return Err(broken.failure);
        }
    }
    let all = own.broken();
    let holds = |broken: &Broken, name: &str| own.index.definition(broken.member, name).is_some();
    let culprit = match &request.role {
        Role::Kernel { versions } => {
            let holds_no_version = |broken: &&Broken| !versions.iter().any(|version| holds(broken, version));
            all.iter().find(|broken| holds(broken, function)).or_else(|| all.iter().find(holds_no_version))
        }
        Role::Reference { lists_sources: true, .. } => all.first(),
        Role::Reference { lists_sources: false, .. } => None,
    };
    match culprit {
        Some(broken) => Err(broken.failure.clone()),
        None => Ok(()),
    }
}

/// Fails where a source that does not compile would have defined something that the test uses. Gives warnings.
pub fn check_broken_sources(resolver: &Resolver<'_>, reached: &Closure) -> BuildResult<Vec<String>> {
    let Resolver { request, own, library, .. } = resolver;
    let mut warnings = Vec::new();
    if own.broken().is_empty() && library.broken().is_empty() {
        return Ok(warnings);
    }
    require_librarys_function(resolver)?;
    if request.is_reference() {
        return Ok(warnings);
    }
    let function = resolver.function();
    for broken in library.broken_inactive_definers(function) {
        warnings.push(format!(
            "{}, and its `{function}` is under a condition that seems false; `exclude` it if it is for another build",
            broken.failure.finding.message
        ));
    }
    for symbol in reached.external.iter().chain(reached.only_weak()) {
        let definers = [own.broken_definers(symbol), library.broken_definers(symbol)].concat();
        if let Some(Broken { failure, .. }) = definers.first() {
            return Err(failure.with_message(format!("{}, and the test needs its `{symbol}`", failure.finding.message)));
        }
    }
    for symbol in reached.objects.iter().flat_map(|object| &object.symbols.needed) {
        if let Some(broken) = own.broken_definers(symbol).first() {
            return Err(broken.failure.clone());
        }
        for broken in library.broken_definers(symbol) {
            warnings.push(format!("{}, so another source's `{symbol}` is used", broken.failure.finding.message));
        }
    }
    Ok(warnings)
}

/// Fails where a source of the library that defines the function does not compile, unless another definition is meant.
fn require_librarys_function(resolver: &Resolver<'_>) -> BuildResult<()> {
    let function = resolver.function();
    let is_strong = resolver.is_function_strong();
    if is_strong && !resolver.own.definers(function).is_empty() {
        return Ok(());
    }
    for broken in resolver.library.broken_definers(function) {
        // RISC-V assembly cannot build for the host, where portable C is meant to take its place.
        let is_foreign = resolver.target.toolchain.is_host && resolver.library.index.is_assembly(broken.member);
        let is_excused =
            if resolver.request.is_reference() { is_strong || is_foreign } else { is_strong && is_foreign };
        if !is_excused {
            return Err(broken.failure);
        }
    }
    Ok(())
}

/// Says where the function comes from, if that is not where the user would look. The program has linked.
pub fn check_origin(resolver: &Resolver<'_>, reached: &Closure) -> BuildResult<Vec<String>> {
    let function = resolver.function();
    let is_listed = |definer: &Object| resolver.own.definers(function).iter().any(|own| own.blob == definer.blob);
    let warning = match resolver.definers().first() {
        Some(definer) if !is_listed(definer) => check_function_of_library(resolver, definer)?,
        _ if reached.external.contains(function) => check_external_function(resolver)?,
        _ => None,
    };
    let mut warnings = unused_strong_definitions(resolver, reached);
    warnings.extend(warning);
    Ok(warnings)
}

/// Checks a function that the library's `definer` supplies. Gives a warning, if one is due.
fn check_function_of_library(resolver: &Resolver<'_>, definer: &Object) -> BuildResult<Option<String>> {
    if !lists_sources(resolver) {
        return Ok(None);
    }
    let function = resolver.function();
    let source = &definer.name;
    let has_kernels_name = matches!(resolver.request.role, Role::Reference { kernel, .. } if kernel == function);
    match why_left_out(resolver) {
        Some(why) if has_kernels_name => {
            Err(Failure::new(format!("{why}, so the kernel in {source} would be its own reference")))
        }
        None if has_kernels_name => Ok(Some(format!(
            "no source of the reference defines `{function}`, so the kernel in {source} is its own reference"
        ))),
        Some(why) => Ok(Some(format!("{why}, so the one in {source} is used"))),
        None => Ok(None),
    }
}

/// Checks a function that the linker has found in an archive or in the C library. Gives a warning, if one is due.
fn check_external_function(resolver: &Resolver<'_>) -> BuildResult<Option<String>> {
    let function = resolver.function();
    let why = why_left_out(resolver);
    if flags_name_archives(resolver) {
        return Ok(why.map(|why| format!("{why}, so an archive's or the C library's is used")));
    }
    if let Some(why) = why {
        return Err(Failure::new(format!("{why}, so the C library's would be used in its place")));
    }
    if lists_sources(resolver) || resolver.library.left_out_of(function).is_some() {
        return Ok(Some(format!("no source defines `{function}` as it is built, so the C library's is used")));
    }
    Ok(None)
}

/// Whether the user has listed sources for this very function.
fn lists_sources(resolver: &Resolver<'_>) -> bool {
    !resolver.own.index.files.is_empty() && !resolver.request.borrows_sources()
}

/// Names the listed source that seems to define the function, and whose object lacks the function.
fn why_left_out(resolver: &Resolver<'_>) -> Option<String> {
    let function = resolver.function();
    let object = resolver.own.left_out_of(function)?;
    let device = if resolver.request.is_reference() { "the host" } else { &resolver.target.device.name };
    Some(format!("as built for {device}, {} leaves `{function}` out or keeps it static", object.name))
}

/// Whether the user's flags give the linker code of the user's own.
fn flags_name_archives(resolver: &Resolver<'_>) -> bool {
    resolver.target.expanded_flags(&resolver.request.own).iter().any(|flag| names_archive(flag))
}

fn names_archive(flag: &str) -> bool {
    let is_users_library = flag.starts_with("-l") && flag != "-lm" && flag != "-lc";
    is_users_library || flag.ends_with(".a") || flag.ends_with(".o")
}

fn unused_strong_definitions(resolver: &Resolver<'_>, reached: &Closure) -> Vec<String> {
    let mut warnings = Vec::new();
    if resolver.request.is_reference() {
        return warnings;
    }
    for symbol in reached.only_weak() {
        if let Some(strong) = resolver.library.strong_definers(symbol).first() {
            warnings.push(format!(
                "a weak `{symbol}` is used, since nothing else takes {} from the library, where it is strong",
                strong.name
            ));
        }
    }
    warnings
}
