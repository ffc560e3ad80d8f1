//! Turns objects into a program, unless the cache has that program.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::failure::{BuildResult, Failure};
use super::family::LinkOutput;
use super::object::Object;
use super::{Application, Target, instrument};
use crate::arch::Core;
use crate::base::process::RunOptions;
use crate::base::{Cache, Diagnostic, Inputs, Key, Result, files, verbose};
use crate::config::{LinkStyle, Sources};

/// These linker scripts lay out an image. The second is made from the first.
const IMAGE_SCRIPT: &str = "riscv.ld";
const ALIGNED_SCRIPT: &str = "riscv-aligned.ld";
/// The harness catches these calls, which would end a program in the middle of a case.
const EXIT_FUNCTIONS: [&str; 3] = ["exit", "_exit", "abort"];
/// The alignment of the parts of an image, with and without physical memory protection.
const PROTECTED_PAGE_BYTES: u32 = 4096;
const UNPROTECTED_PAGE_BYTES: u32 = 16;

/// A linked program in the cache.
#[derive(Debug)]
pub struct Program {
    /// The hash of the program's bytes.
    pub key: Key,
    pub elf: PathBuf,
    /// The core that the program runs on, unless a job asks for another `vlen`.
    pub core: Core,
    /// What the linker read besides the objects, as far as that is known.
    pub inputs: Arc<Inputs>,
    /// What the program was linked from, and with.
    pub(super) objects: Vec<Arc<Object>>,
    pub(super) flags: Vec<String>,
}

pub type Linked = BuildResult<Arc<Program>>;

/// What the cache keeps of a link.
#[derive(Serialize, Deserialize)]
struct Entry {
    blob: Key,
    inputs: Arc<Inputs>,
    /// The fingerprint is absent where the inputs are not known, and such an entry is not stored.
    fingerprint: Option<Key>,
}

/// What follows the objects on the linker's command line, for a testset with the settings `own`.
pub fn flags(target: &Target<'_>, own: &Sources) -> Vec<String> {
    let family = target.toolchain.family;
    let mut flags = target.toolchain.adapt(target.settings.library.flags.iter().chain(&own.flags));
    // Findings and the observer need the symbols, and no symbol changes the code.
    flags.retain(|flag| !family.conventions().strip_flags.contains(&flag.as_str()));
    let wrapped = target.instrument.wrapped_functions().into_iter().chain(EXIT_FUNCTIONS);
    flags.extend(wrapped.map(|function| family.wrap_flag(function)));
    let scripts = target.settings.unpacked.join("linker");
    let image_script = scripts.join(if target.harness.is_in_testbench { ALIGNED_SCRIPT } else { IMAGE_SCRIPT });
    let output = match target.platform.link_style() {
        LinkStyle::Executable => LinkOutput::Executable,
        LinkStyle::ApplicationObject(_) => LinkOutput::Relocatable { script: &scripts.join("application.ld") },
        LinkStyle::Image => LinkOutput::Image { script: &image_script, symbols: &memory_layout(target) },
    };
    flags.extend(family.link_flags(output));
    flags
}

/// Adds the linker script for RTL cores to the `unpacked` ones.
pub(super) fn keep_aligned_script(cache: &Cache, unpacked: &Path) -> Result<()> {
    let script = unpacked.join("linker").join(IMAGE_SCRIPT);
    let text = files::read_text(&script).map_err(|error| Diagnostic::io("read", &script, error))?;
    let aligned = text.replace("/* SUBALIGN(4) */", "SUBALIGN(4)");
    cache.keep_text(&script.with_file_name(ALIGNED_SCRIPT), aligned.as_bytes()).map(drop)
}

/// The symbols from which riscv.ld lays an image out.
fn memory_layout(target: &Target<'_>) -> Vec<(&'static str, u32)> {
    let Target { platform, device, .. } = target;
    let mut symbols = vec![
        ("xc_ram_start", platform.ram.start),
        ("xc_ram_bytes", platform.ram.bytes.saturating_sub(instrument::shadow_bytes(target))),
        ("xc_page_bytes", if platform.pmp { PROTECTED_PAGE_BYTES } else { UNPROTECTED_PAGE_BYTES }),
        ("xc_register_bytes", device.arch.registers.bytes as u32),
        ("xc_cluster_l1", platform.cluster_of(device).map_or(0, |cluster| cluster.l1.start)),
        ("xc_l1_bytes", device.l1_bytes),
        ("xc_stack_bytes", device.main_stack_bytes()),
        ("xc_team_stacks_bytes", device.team_stacks_bytes()),
        ("xc_call_gap_bytes", target.harness.call_gap_bytes()),
    ];
    // Programs with the same bytes share their boots, so two RTL cores must never have the same program.
    if let Some(model) = &device.model {
        let hash = Key::of(&model.name).to_bytes();
        symbols.push(("xc_model", u32::from_le_bytes(hash.as_chunks().0[0])));
    }
    symbols
}

pub fn link(target: &Target<'_>, objects: &[&Arc<Object>], flags: &[String]) -> Linked {
    let compiler = &target.settings.compiler;
    let cache = &compiler.cache;
    let blobs: Vec<Key> = objects.iter().map(|object| object.blob).collect();
    let key = Key::of(("program", target.toolchain.identity, &compiler.root, &blobs, flags));
    let is_current = |entry: &Entry| {
        entry.fingerprint == Some(compiler.fingerprints.of(&entry.inputs)) && cache.blob(entry.blob).is_some()
    };
    let entry = match cache.get(key).filter(is_current) {
        Some(entry) => entry,
        None => {
            let entry = run_linker(target, objects, flags)?;
            if entry.fingerprint.is_some() {
                cache.put(key, &entry)?;
            }
            entry
        }
    };
    if let LinkStyle::Executable = target.platform.link_style() {
        cache.make_executable(entry.blob)?;
    }
    Ok(Arc::new(Program {
        key: entry.blob,
        elf: cache.blob_path(entry.blob),
        core: target.device.usual_core(),
        inputs: entry.inputs,
        objects: objects.iter().copied().cloned().collect(),
        flags: flags.to_vec(),
    }))
}

fn run_linker(target: &Target<'_>, objects: &[&Arc<Object>], flags: &[String]) -> BuildResult<Entry> {
    let toolchain = &target.toolchain;
    let compiler = &target.settings.compiler;
    let cache = &compiler.cache;
    let scratch = cache.scratch()?;
    let output = scratch.path().join("program.elf");
    let log_path = scratch.path().join("linker.log");
    let log = fs::File::create(&log_path).map_err(|error| Diagnostic::io("write", &log_path, error))?;

    let mut command = toolchain.command(&compiler.root, scratch.path())?;
    command.args(objects.iter().map(|object| cache.blob_path(object.blob)));
    command.args(flags).args(target.library_flags(flags));
    command.arg(toolchain.family.conventions().linker_log_flag).arg("-o").arg(&output);
    let reason = describe_link(target, objects);
    let verbose = verbose::Context::in_scratch(&reason, scratch.path());
    let mut finished = toolchain.run(command, RunOptions { is_brief: false, stdout: Some(log), verbose })?;
    // An object can lack symbols. Only the SDK's own link tells whether the object does.
    if finished.status.success()
        && let LinkStyle::ApplicationObject(sdk) = target.platform.link_style()
    {
        finished = Application::without_jobs(sdk, Some(&output))?.run("all")?;
    }
    if !finished.status.success() {
        return Err(failure_of_link(target, objects, finished.output));
    }

    let bytes = fs::read(&output).map_err(|error| Diagnostic::io("read", &output, error))?;
    let blob = cache.put_blob(&bytes)?;
    let log = fs::read_to_string(&log_path).unwrap_or_default();
    let inputs = compiler.dependencies.of_link(toolchain, flags, &log);
    let fingerprint = inputs.as_ref().and_then(|inputs| compiler.fingerprints.to_store(inputs));
    Ok(Entry { blob, inputs: Arc::new(inputs.unwrap_or_default()), fingerprint })
}

/// The line before a link under `-v`. It names the user's sources, which the command knows only by their hashes.
fn describe_link(target: &Target<'_>, objects: &[&Arc<Object>]) -> String {
    let compiler = &target.settings.compiler;
    let mut parts: Vec<&str> = objects.iter().map(|object| object.name.as_str()).collect();
    parts.retain(|name| !compiler.cache.holds(&compiler.root.join(name)));
    parts.push("crosscheck's own code");
    format!("linking for {}: {}", target.title, parts.join(", "))
}

/// The linker names each object by its file in the cache, and the failure names each object by its source.
fn failure_of_link(target: &Target<'_>, objects: &[&Arc<Object>], mut output: String) -> Arc<Failure> {
    let compiler = &target.settings.compiler;
    for object in objects {
        let blob = compiler.cache.blob_path(object.blob);
        output = output.replace(&*blob.to_string_lossy(), &object.name);
    }
    let family = target.toolchain.family;
    Failure::of_tool(family, &compiler.root, "the program does not link", &family.without_linker_noise(&output))
}
