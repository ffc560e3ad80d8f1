//! Checks that a program holds the code that the user meant, and not another definition in its place.
//!
//! A linker is content with any definition of a name. So a source that does not compile, or that leaves its function
//! out, could be replaced without a word by the library's, a weak one, or the C library's.

use std::sync::Arc;

use super::Role;
use super::resolve::{Closure, Resolver};
use crate::base::{Finding, FindingKind};

type Checked<T> = Result<T, Arc<Finding>>;

impl Resolver<'_> {
    /// Every source that a testset lists must build. One that holds another version of the function answers to the
    /// tests of that version, since it may be meant for another device.
    pub fn require_listed_sources(&self) -> Checked<()> {
        let mut definers = self.own.broken_definers(self.function());
        definers.retain(|(member, _)| !(self.request.borrows_sources() && self.own.index.is_assembly(*member)));
        let mut broken = self.own.broken();
        broken.retain(|(member, _)| match &self.request.role {
            Role::Kernel { versions } => {
                versions.iter().all(|version| self.own.index.definition(*member, version).is_none())
            }
            Role::Reference { lists_sources, .. } => *lists_sources,
        });
        let mut mentioners = self.own.broken();
        mentioners.retain(|(member, _)| {
            !self.request.is_reference() && self.own.index.definition(*member, self.function()).is_some()
        });
        match definers.into_iter().chain(mentioners).chain(broken).next() {
            Some((_, finding)) => Err(finding),
            None => Ok(()),
        }
    }

    /// Fails where a source that does not compile would have defined something that the test uses. Gives warnings.
    pub fn check_broken_sources(&self, reached: &Closure) -> Checked<Vec<String>> {
        let mut warnings = Vec::new();
        if self.own.broken().is_empty() && self.library.broken().is_empty() {
            return Ok(warnings);
        }
        let function = self.function();
        let is_strong = self.definers().iter().any(|object| object.symbols.defines_strongly(function));
        if self.own.definers(function).is_empty() || !is_strong {
            for (member, finding) in self.library.broken_definers(function) {
                // RISC-V assembly cannot build for the host, where portable C is meant to take its place.
                let is_foreign = self.target.toolchain.is_host && self.library.index.is_assembly(member);
                let has_twin =
                    if self.request.is_reference() { is_strong || is_foreign } else { is_strong && is_foreign };
                if !has_twin {
                    return Err(finding);
                }
            }
        }
        if self.request.is_reference() {
            return Ok(warnings);
        }
        for (_, finding) in self.library.broken_bystanders(function) {
            warnings.push(format!(
                "{}, and its `{function}` is under a condition that seems false; `exclude` it if it is for another build",
                finding.message
            ));
        }
        for symbol in reached.external.iter().chain(reached.only_weak()) {
            let mut definers = self.own.broken_definers(symbol).into_iter().chain(self.library.broken_definers(symbol));
            if let Some((_, finding)) = definers.next() {
                let message = format!("{}, and the test needs its `{symbol}`", finding.message);
                return Err(Arc::new(Finding { message, ..(*finding).clone() }));
            }
        }
        for symbol in reached.objects.iter().flat_map(|object| &object.symbols.needed) {
            if let Some((_, finding)) = self.own.broken_definers(symbol).into_iter().next() {
                return Err(finding);
            }
            for (_, finding) in self.library.broken_definers(symbol) {
                warnings.push(format!("{}, so another source's `{symbol}` is used", finding.message));
            }
        }
        Ok(warnings)
    }

    /// Says where the function comes from, if that is not where the user would look. The program has linked.
    pub fn check_origin(&self, reached: &Closure) -> Checked<Vec<String>> {
        let function = self.function();
        let is_external = reached.external.contains(function);
        let definer = self.definers().into_iter().next();
        let is_own =
            self.own.definers(function).iter().any(|own| Some(own.blob) == definer.as_ref().map(|one| one.blob));
        let has_listed = !self.own.index.files.is_empty() && !self.request.borrows_sources();
        let refusal = |message: String| Err(Arc::new(Finding::new(FindingKind::Build, message)));
        let left_out = self.own.left_out_of(function).map(|object| {
            let device = if self.request.is_reference() { "the host" } else { &self.target.device.name };
            format!("as built for {device}, {} leaves `{function}` out or keeps it static", object.name)
        });
        let mut warnings = self.unused_strong_definitions(reached);
        if let Some(definer) = definer.filter(|_| !is_own) {
            let is_kernel = matches!(self.request.role, Role::Reference { kernel, .. } if kernel == function);
            match left_out {
                Some(why) if is_kernel && has_listed => {
                    return refusal(format!("{why}, so the kernel in {} would be its own reference", definer.name));
                }
                None if is_kernel && has_listed => warnings.push(format!(
                    "no source of the reference defines `{function}`, so the kernel in {} is its own reference",
                    definer.name
                )),
                Some(why) if has_listed => warnings.push(format!("{why}, so the one in {} is used", definer.name)),
                _ => {}
            }
        } else if is_external && !self.names_archives() {
            if let Some(why) = left_out {
                return refusal(format!("{why}, so the C library's would be used in its place"));
            }
            if has_listed || self.library.left_out_of(function).is_some() {
                warnings.push(format!("no source defines `{function}` as it is built, so the C library's is used"));
            }
        } else if let Some(why) = left_out.filter(|_| is_external) {
            warnings.push(format!("{why}, so an archive's or the C library's is used"));
        }
        Ok(warnings)
    }

    /// Whether the user's flags give the linker code of their own.
    fn names_archives(&self) -> bool {
        let is_archive = |flag: &String| {
            (flag.starts_with("-l") && flag != "-lm" && flag != "-lc") || flag.ends_with(".a") || flag.ends_with(".o")
        };
        self.target.expanded_flags(&self.request.own).iter().any(is_archive)
    }

    fn unused_strong_definitions(&self, reached: &Closure) -> Vec<String> {
        let mut warnings = Vec::new();
        for symbol in reached.only_weak().filter(|_| !self.request.is_reference()) {
            if let Some(strong) = self.library.definers(symbol).iter().find(|one| one.symbols.defines_strongly(symbol))
            {
                warnings.push(format!(
                    "a weak `{symbol}` is used, since nothing else takes {} from the library, where it is strong",
                    strong.name
                ));
            }
        }
        warnings
    }
}
