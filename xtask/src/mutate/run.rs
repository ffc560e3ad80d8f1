//! Takes a built plan through all the steps of mutation testing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::advice::{Adviser, SHRINK_COST};
use super::changed_lines::Revision;
use super::model::{Mutant, MutantShard, MutantStatus, Mutants};
use super::plain_text::string;
use super::sources::{SourceFile, Sources};
use super::suite::{self, TestedProgram};
use super::trial::{Planted, Trials, Verdict};
use crate::base::{Key, Memo, Result, SourceLine, files, interrupt, parallel};
use crate::exec::Environment;
use crate::fuzz::{Discovery, SearchSettings};
use crate::plan::Shard;
use crate::programs::{BuildContext, BuiltPlan};

/// Which mutants are tried.
pub struct MutantChoice {
    pub changed_since: Option<Revision>,
    pub shard: Option<Shard>,
    /// Whether all the project's tests are selected. Only then is a function without a test a gap.
    pub has_all_tests: bool,
}

pub struct MutationRun<'r> {
    pub environment: &'r Environment<'r>,
    /// The environment and the settings of the searches for advice.
    pub search_environment: &'r Environment<'r>,
    pub search_settings: SearchSettings<'r>,
    pub builds: &'r BuildContext<'r>,
    pub built: &'r BuiltPlan<'r>,
    pub choice: &'r MutantChoice,
    /// The listener hears how many mutants are judged, and of how many.
    pub listener: &'r (dyn Fn(usize, usize) + Sync),
}

pub struct Mutated {
    pub mutants: Mutants,
    /// The inputs that would catch survivors.
    pub discoveries: Vec<Discovery>,
}

impl MutationRun<'_> {
    pub fn run(&self) -> Result<Mutated> {
        let root = self.environment.platform.root;
        let mut programs = suite::programs_of(self.builds, self.built)?;
        let sources = Sources::read(programs.iter().flat_map(|program| program.files.clone()).collect(), root)?;
        let mut planted = self.plant(&sources, root)?;
        let mutated_files: BTreeSet<&PathBuf> = planted.iter().map(|mutant| &mutant.file.path).collect();
        programs.retain(|program| program.files.iter().any(|file| mutated_files.contains(file)));
        let warnings = suite::trace(&mut programs, self.environment, &sources)?;
        planted.retain(|mutant| programs.iter().any(|program| self.is_under_test(mutant, program)));

        let shard = self.choice.shard;
        let is_own =
            |number: usize| shard.is_none_or(|shard| number % shard.count as usize + 1 == shard.index as usize);
        let own: Vec<(usize, &Planted<'_>)> =
            planted.iter().enumerate().filter(|(number, _)| is_own(*number)).collect();
        let settings = SearchSettings { shrink_cost: SHRINK_COST, leaves_patterns: true, ..self.search_settings };
        let adviser = Adviser { environment: self.search_environment, settings, explored: Memo::default() };
        let trials = Trials { environment: self.environment, programs: &programs, adviser };
        let judged = AtomicUsize::new(0);
        let verdicts = parallel::map(&own, |(_, mutant)| {
            let verdict = (!interrupt::requested()).then(|| trials.judge(mutant));
            (self.listener)(judged.fetch_add(1, Ordering::Relaxed) + 1, own.len());
            verdict.filter(|_| !interrupt::requested())
        });

        let shard =
            shard.map(|Shard { index, count }| MutantShard { index, count, plan: self.plan_key(&planted, &programs) });
        let interrupted = interrupt::requested();
        let mutants =
            Mutants { format: Mutants::FORMAT.to_owned(), shard, interrupted, warnings, ..Mutants::default() };
        let mut mutated = Mutated { mutants, discoveries: Vec::new() };
        for ((number, mutant), verdict) in own.into_iter().zip(verdicts) {
            if let Some(verdict) = verdict {
                mutated.add(number, mutant, verdict?, root);
            }
        }
        Ok(mutated)
    }

    /// The chosen mutants of the files, in the order of their files and lines.
    fn plant<'s>(&self, sources: &'s Sources, root: &Path) -> Result<Vec<Planted<'s>>> {
        let mut planted: Vec<Planted<'s>> = Vec::new();
        for file in sources.files.iter().filter(|file| !file.parsed.sites.is_empty()) {
            let changed = match &self.choice.changed_since {
                Some(revision) => revision.changed_lines(&file.path, root)?,
                None => vec![1..=usize::MAX],
            };
            for site in &file.parsed.sites {
                let lines = file.lines_of(&site.change.range);
                let is_changed = changed.iter().any(|hunk| hunk.start() <= lines.end() && lines.start() <= hunk.end());
                let Some(guard) = sources.guard(file, site).filter(|_| is_changed) else { continue };
                let previous =
                    planted.last().filter(|last| last.file.path == file.path && last.site.function == site.function);
                let rank = previous.map_or(0, |previous| previous.rank + 1);
                planted.push(Planted { file, site, guard, rank });
            }
        }
        Ok(planted)
    }

    fn is_under_test(&self, mutant: &Planted<'_>, program: &TestedProgram<'_>) -> bool {
        program.links(mutant.file, &mutant.guard) || (self.choice.has_all_tests && program.compiles(&mutant.guard))
    }

    fn plan_key(&self, planted: &[Planted<'_>], programs: &[TestedProgram<'_>]) -> String {
        let mutants = Vec::from_iter(planted.iter().map(|mutant| (&mutant.file.name, &mutant.site.change)));
        let texts: BTreeSet<&[u8]> = planted.iter().map(|mutant| &mutant.file.text[..]).collect();
        let tests = programs.iter().flat_map(|program| &program.tests);
        let cases = Vec::from_iter(tests.map(|(test, _)| (test.info.name(), test.cases.len())));
        Key::of((mutants, texts, cases, self.environment.options.seed)).to_string()
    }
}

impl Mutated {
    fn add(&mut self, number: usize, planted: &Planted<'_>, verdict: Verdict, root: &Path) {
        let (status, caught_by, advice) = match verdict {
            Verdict::DoesNotCompile => return self.mutants.not_compiling += 1,
            Verdict::SameCode => return self.mutants.same_code += 1,
            Verdict::Caught(case) => (MutantStatus::Caught, Some(case), None),
            Verdict::Survived(advice) => (MutantStatus::Survived, None, Some(advice)),
            Verdict::Unreached(advice) => (MutantStatus::Unreached, None, Some(advice)),
        };
        let Planted { file, site, .. } = planted;
        let (before, after) = changed_lines(file, planted);
        let mut mutant = Mutant {
            number,
            source: SourceLine::new(&file.name, *file.lines_of(&site.change.range).start()),
            function: site.function.clone(),
            change: site.change.words(&file.text),
            before,
            after,
            status,
            caught_by,
            advice: Vec::new(),
            has_catching_input: false,
        };
        if let Some(advice) = advice {
            mutant.advice = advice.lines(status == MutantStatus::Survived);
            mutant.has_catching_input = advice.found.is_some();
            self.discoveries.extend(advice.found.map(|found| *found.discovery));
            self.mutants.sources.entry(file.name.clone()).or_insert_with(|| files::source_text(root, &file.name));
        }
        self.mutants.mutants.push(mutant);
    }
}

/// The lines of a mutant before and after its change, without their indentation and the joints of a macro.
fn changed_lines(file: &SourceFile, planted: &Planted<'_>) -> (String, String) {
    let change = &planted.site.change;
    let lines = file.whole_lines(&change.range);
    let after = [
        &file.text[lines.start..change.range.start],
        &change.replacement(&file.text),
        &file.text[change.range.end..lines.end],
    ];
    let trimmed = |bytes: &[u8]| {
        let text = string(bytes);
        let lines =
            text.lines().map(|line| line.trim_start_matches('\u{feff}').trim_end().trim_end_matches('\\').trim());
        Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n")
    };
    (trimmed(&file.text[lines.clone()]), trimmed(&after.concat()))
}
