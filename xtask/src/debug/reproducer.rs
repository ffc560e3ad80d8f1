//! Writes a reproducer: a folder with one case as a C program, and a script that builds and runs it without crosscheck.

use std::path::Path;

use minijinja::{Value, context};

use super::program::reproducer_source;
use crate::arch::Core;
use crate::base::{Finding, FindingKind, Result, assets, files, text};
use crate::build::Target;
use crate::codegen::render;
use crate::config::{Device, Sources};
use crate::exec::{CaseResult, ReadyCase};
use crate::platform::qemu_command;

/// What a reproducer can be built for.
pub struct ReproducerTargets<'a> {
    /// QEMU, or the host for a failure on the host.
    pub usual: Target<'a>,
    /// A sanitizer's finding is reproduced on the host, whose compiler brings a run time of its own.
    pub host: Target<'a>,
}

/// The host has no vectors, and its clang, which 16-bit floats need, often has no run time for its sanitizers.
fn needs_own_target(device: &Device) -> bool {
    device.isa.has_vectors() || device.passes_half_floats
}

/// Whether the finding is an access that no sanitizer of the host can be built for. What only the observer has seen may
/// lie in assembly.
pub fn may_escape_reproducer(finding: &Finding, device: &Device) -> bool {
    finding.needs_observer || (finding.kind == FindingKind::Access && needs_own_target(device))
}

/// The core on which a case runs.
pub fn core_of(ready: &ReadyCase<'_>) -> Core {
    let usual = ready.kernel.test.device.usual_core();
    Core { vlen: ready.case.spec.vlen.or(usual.vlen), ..usual }
}

/// `root` is the project's, where the script runs the compiler.
pub fn write_reproducer(
    folder: &Path,
    root: &Path,
    ready: &ReadyCase<'_>,
    result: &CaseResult,
    targets: &ReproducerTargets<'_>,
) -> Result<()> {
    let device = targets.usual.device;
    let finding = result.findings.first().filter(|finding| !may_escape_reproducer(finding, device));
    let (target, sanitizer) = match finding.map(|finding| finding.kind) {
        Some(FindingKind::Access) => (&targets.host, Some("-fsanitize=address")),
        // Without a run time, an undefined operation becomes a trap.
        Some(FindingKind::Operation) if needs_own_target(device) => {
            (&targets.usual, Some("-fno-wrapv -fsanitize=undefined -fsanitize-undefined-trap-on-error"))
        }
        Some(FindingKind::Operation) => (&targets.host, Some("-fno-wrapv -fsanitize=undefined -fno-sanitize-recover")),
        _ => (&targets.usual, None),
    };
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
    let support = target.compiler_support().iter().filter_map(|file| file.strip_prefix("standalone/"));
    let core = Core { isa: device.isa.clone(), ..core_of(ready) };
    let context = context! {
        support => support.chain(["team.c"]).collect::<Value>(),
        linker => target.separate_linker(&command[1..]).map(|words| shell_words(&words)),
        qemu => shell_words(&qemu_command(&core)),
        root => text::shell_word(&root.to_string_lossy()),
        libraries => shell_words(&target.library_flags(&command[1..])),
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
