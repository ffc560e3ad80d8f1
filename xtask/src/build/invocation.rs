//! Runs the compiler on one source that the cache has no object for.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compile::{Compilation, Compiler, Outcome};
use super::dependencies::CompilerRun;
use super::failure::Failure;
use super::family::Depfiles;
use super::history::Reason;
use super::missing_returns;
use super::object::Object;
use super::source_copy::SourceCopy;
use crate::base::process::{Finished, RunOptions};
use crate::base::{Diagnostic, Inputs, Result, verbose};

/// What has come of running the compiler.
pub struct Attempt {
    pub outcome: Outcome,
    /// Whether the outcome would be the same again, as long as its inputs are.
    pub is_repeatable: bool,
}

/// One compilation in progress, with its temporary folder.
struct Invocation<'a> {
    compiler: &'a Compiler,
    job: &'a Compilation<'a>,
    /// The job's flags.
    words: Vec<String>,
    scratch: &'a Path,
}

/// Compiles `job`. `-v` shows the `reason`. An error is the machine's fault, and not the code's.
pub fn run(compiler: &Compiler, job: &Compilation<'_>, reason: Option<Reason>) -> Result<Attempt> {
    let scratch = compiler.cache.scratch()?;
    let invocation = Invocation { compiler, job, words: job.flags.words(), scratch: scratch.path() };
    let source = job.source;

    let depfiles = Depfiles::in_folder(scratch.path());
    let depfile_flags = job.toolchain.family.depfile_flags(job.toolchain, &depfiles);
    let mut finished = invocation.compile(None, &depfile_flags, reason)?;
    if finished.status.success()
        && let Some(checked_text) = missing_returns::with_checks(job, &finished.output)
    {
        let checked = SourceCopy::write(scratch.path(), source, &checked_text)?;
        finished = invocation.compile(Some(&checked), &[], Some(Reason::NeedsReturnChecks))?;
    }

    let run = CompilerRun { toolchain: job.toolchain, source, flags: &invocation.words, depfiles: &depfiles };
    invocation.conclude(&run, &finished)
}

impl Invocation<'_> {
    fn object_path(&self) -> PathBuf {
        self.scratch.join("out.o")
    }

    /// Runs the compiler on `copy`, or else on the source itself.
    fn compile(&self, copy: Option<&SourceCopy>, more_flags: &[OsString], reason: Option<Reason>) -> Result<Finished> {
        let toolchain = self.job.toolchain;
        let mut command = toolchain.command(&self.compiler.root, self.scratch)?;
        let mut file = self.job.source;
        if let Some(copy) = copy {
            command.args(toolchain.family.copy_flags(copy));
            file = &copy.path;
        }
        command.args(&self.words).args(more_flags).arg("-c").arg(file).arg("-o").arg(self.object_path());

        let name = self.compiler.name_of(self.job.source);
        let line = reason.map(|reason| format!("compiling {name} for {}: {reason}", self.job.purpose.target_title));
        let verbose = verbose::Context { reason: line.as_deref(), scratch: Some(self.scratch) };
        toolchain.run(command, RunOptions { is_brief: false, stdout: None, verbose })
    }

    fn conclude(&self, run: &CompilerRun<'_>, finished: &Finished) -> Result<Attempt> {
        let Compiler { cache, root, dependencies, .. } = self.compiler;
        let inputs = dependencies.of_compilation(run);
        let are_inputs_known = inputs.is_some();
        let mut inputs = inputs.unwrap_or_else(|| Inputs { files: vec![run.source.to_owned()], ..Inputs::default() });
        let name = self.compiler.name_of(run.source);

        if finished.status.success() {
            let bytes = fs::read(self.object_path())
                .map_err(|error| Diagnostic::io("read the object of", run.source, error))?;
            // Projects share the objects of the harness, so the name of such an object must hold in any of them.
            let name = if cache.holds(run.source) { run.source.display().to_string() } else { name };
            let object = Object::store(cache, name, &bytes, Arc::new(inputs))?;
            return Ok(Attempt { outcome: Outcome::Object(object), is_repeatable: are_inputs_known });
        }

        let family = run.toolchain.family;
        let subject = if cache.holds(run.source) { "the generated code" } else { &name };
        let mut message = format!("{subject} does not compile");
        if !run.toolchain.is_host && !run.toolchain.accepts("-w") {
            message += ", and nor does an empty file; check the device's `march`, `mabi` and `compiler`";
        }
        let failure = Failure::of_tool(family, root, &message, &finished.output);
        if let Some(header) = &failure.errors.missing_header {
            inputs.searches.extend(dependencies.search_for(run, header));
        }
        let is_repeatable = are_inputs_known && family.is_error_in_the_code(&finished.output);
        Ok(Attempt { outcome: Outcome::Refusal { failure, inputs: Arc::new(inputs) }, is_repeatable })
    }
}
