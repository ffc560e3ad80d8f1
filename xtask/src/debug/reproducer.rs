//! Writes a reproducer: a folder with one case as a C program, and a script that builds and runs it without crosscheck.

use std::path::Path;

use minijinja::context;

use super::program::reproducer_source;
use crate::base::{FindingKind, Result, assets, files, text};
use crate::build::Target;
use crate::codegen::render;
use crate::config::Sources;
use crate::exec::{CaseResult, ReadyCase};

/// What a reproducer can be built for.
pub struct ReproducerTargets<'a> {
    /// QEMU, or the host for a failure on the host.
    pub usual: Target<'a>,
    /// A sanitizer's finding is reproduced on the host, whose compiler brings a run time of its own.
    pub host: Target<'a>,
}

/// `root` is the project's, where the script runs the compiler.
pub fn write_reproducer(
    folder: &Path,
    root: &Path,
    ready: &ReadyCase<'_>,
    result: &CaseResult,
    targets: &ReproducerTargets<'_>,
) -> Result<()> {
    // What only the observer has seen may lie in assembly, which the host cannot build.
    let finding = result.findings.first().filter(|finding| !finding.needs_observer);
    let sanitizer = match finding.map(|finding| finding.kind) {
        Some(FindingKind::Access) => Some("-fsanitize=address"),
        Some(FindingKind::Operation) => Some("-fno-wrapv -fsanitize=undefined -fno-sanitize-recover"),
        _ => None,
    };
    let target = if sanitizer.is_some() { &targets.host } else { &targets.usual };
    let own = &ready.kernel.test.testset.sources;
    files::write_bytes(&folder.join("reproducer.c"), reproducer_source(ready, result, target.headers(own))?)?;
    write_support_files(&folder.join("support"))?;

    let command = target.command_line(own, &Sources::default(), root);
    let mut sources = Vec::new();
    let mut grouped = Vec::new();
    for name in &ready.kernel.sources {
        match target.group_of(&files::join(root, name)) {
            Some(group) => {
                let command = shell_words(&target.command_line(own, group, root));
                grouped.push(context! { command, name => text::shell_word(name) });
            }
            None => sources.push(name.clone()),
        }
    }
    let context = context! {
        root => text::shell_word(&root.to_string_lossy()),
        libraries => target.libraries_flag(&command[1..]).map(|flag| text::shell_word(&flag)),
        command => shell_words(&command),
        sources => shell_words(&sources),
        grouped,
        cores => target.device.cores,
        l1_bytes => target.device.l1_bytes,
        is_host => target.platform.cross_arch(target.device).is_none(),
        sanitizer,
    };
    let script = render("reproduce.sh", context)?;
    files::write_whole(&folder.join("run.sh"), 0o777, |out| out.write_all(script.as_bytes()))
}

/// Copies the parts of harness-c that a kernel or the reproducer includes.
fn write_support_files(folder: &Path) -> Result<()> {
    for file in assets::files_under(&assets::HARNESS) {
        let path = file.path();
        if let Ok(name) = path.strip_prefix("pulp").or(path.strip_prefix("standalone")) {
            files::write_bytes(&folder.join(name), file.contents())?;
        } else if let Ok(name) = path.strip_prefix("include")
            && !name.ends_with("crosscheck_stub.h")
        {
            files::write_bytes(&folder.join(name), file.contents())?;
        }
    }
    Ok(())
}

fn shell_words(words: &[String]) -> String {
    text::join(words.iter().map(|word| text::shell_word(word)), " ")
}
