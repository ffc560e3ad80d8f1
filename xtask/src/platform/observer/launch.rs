//! Has QEMU load the observer, and tells the observer what to watch.

use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use crate::base::scratch::Scratch;
use crate::base::{Cache, Diagnostic, Key, Result, interrupt, process, text};
use crate::build::Program;
use crate::code::Image;
use crate::config::{Launch, PlatformConfig};
use crate::platform::open::remembered_answer;

/// The plugin's name in QEMU's folder. QEMU would cut a path at a comma.
const PLUGIN: &str = "./observer.so";
/// What the plugin prints under its option `probe`.
const PROBE_ANSWER: &str = "the observer is loaded";
const PROBE_TIME: Duration = Duration::from_secs(20);
/// An error shows this many of the last lines that QEMU has printed.
const LOG_LINES: usize = 5;

/// The symbols among `XC_OPTIONS` in harness-c/observer/observer.h that every program has.
const SYMBOLS: [&str; 7] = [
    "xc_case",
    "xc_stacks_paint",
    "xc_console_finish",
    "xc_tag",
    "xc_harness_end",
    "xc_libraries_start",
    "xc_libraries_end",
];
/// The symbols that only the check of accesses needs.
const ACCESS_SYMBOLS: [&str; 7] =
    ["xc_map", "xc_returned", "xc_returned_form", "xc_code_start", "xc_code_end", "xc_statics_start", "xc_arena_end"];

/// The symbols that only footprints need.
const FOOTPRINT_SYMBOLS: [&str; 3] = ["xc_extents", "xc_arena", "xc_in_setup"];

/// What the observer watches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subjects {
    /// How often each block of the user's code runs.
    pub blocks: bool,
    /// The order in which the blocks of all code run, the harness's among them.
    pub path: bool,
    /// The loads and stores that the sanitizer `access` forbids. The program must be built for that sanitizer.
    pub accesses: bool,
    /// How many instructions run outside the harness. A job can then have a limit for those.
    pub steps: bool,
    /// How far the accesses reach around each array. A job must then say where its arrays lie.
    pub footprints: bool,
}

impl Subjects {
    pub const NONE: Self = Self { blocks: false, path: false, accesses: false, steps: false, footprints: false };
    pub const BLOCKS: Self = Self { blocks: true, ..Self::NONE };
}

/// A plugin that the platform's QEMU is known to load, and what the plugin is to watch.
#[derive(Clone)]
pub struct Observer {
    /// The test bench of an RTL core needs no plugin, since it sends the path itself.
    plugin: Option<Arc<Program>>,
    pub subjects: Subjects,
}

impl Observer {
    /// An error says why the simulator of `launch` does not load `plugin`.
    pub fn probe(launch: &Launch, plugin: Arc<Program>, subjects: Subjects, cache: &Cache) -> Result<Self> {
        let qemu = launch.tool.require()?;
        remembered_answer(&qemu, Key::of(("loads", plugin.key)), cache, || try_to_load(&qemu, &plugin))?;
        Ok(Self { plugin: Some(plugin), subjects })
    }

    pub fn of_testbench() -> Self {
        Self { plugin: None, subjects: Subjects { path: true, ..Subjects::NONE } }
    }

    pub fn watching(&self, subjects: Subjects) -> Self {
        Self { plugin: self.plugin.clone(), subjects }
    }

    /// Gives the arguments for a QEMU that runs `elf` in `folder`.
    pub fn prepare(&self, platform: &PlatformConfig, elf: &Path, folder: &Path) -> Result<[String; 2]> {
        let Subjects { blocks, path, accesses, steps, footprints } = self.subjects;
        let mut options = vec![
            ("blocks", blocks.into()),
            ("path", path.into()),
            ("accesses", accesses.into()),
            ("steps", steps.into()),
            ("footprints", footprints.into()),
            ("ram_start", platform.ram.start),
            ("ram_bytes", platform.ram.bytes),
        ];
        let image = Image::read(elf)?;
        options.push(("xlen", image.arch().xlen()));
        let for_accesses = ACCESS_SYMBOLS.into_iter().filter(|_| accesses);
        let for_footprints = FOOTPRINT_SYMBOLS.into_iter().filter(|_| footprints);
        for name in SYMBOLS.into_iter().chain(for_accesses).chain(for_footprints) {
            options.push((name, image.harness_symbol(name)?));
        }
        let plugin = self.plugin.as_ref().expect("only a test bench is observed without a plugin");
        plugin_arguments(plugin, folder, &options).map_err(|error| Diagnostic::io("write to", folder, error))
    }
}

fn plugin_arguments(plugin: &Program, folder: &Path, options: &[(&str, u32)]) -> io::Result<[String; 2]> {
    symlink(&plugin.elf, folder.join(PLUGIN))?;
    let options = text::join(options.iter().map(|(name, value)| format!("{name}={value}")), ",");
    Ok(["-plugin".to_owned(), format!("{PLUGIN},{options}")])
}

fn try_to_load(qemu: &Path, plugin: &Program) -> Result<()> {
    let folder = Scratch::new()?;
    let finished = plugin_arguments(plugin, folder.path(), &[("probe", 1)]).and_then(|arguments| {
        let mut command = Command::new(qemu);
        command.current_dir(folder.path()).args(["-M", "none", "-nodefaults", "-display", "none"]).args(arguments);
        process::run_within(command, PROBE_TIME, interrupt::requested)
    });
    let reason = match finished {
        Ok(finished) if finished.output.contains(PROBE_ANSWER) => return Ok(()),
        Ok(finished) if finished.output.trim().is_empty() => format!("it ends with {}", finished.status),
        Ok(finished) => text::tail(finished.output.trim(), LOG_LINES),
        Err(error) => error.to_string(),
    };
    let error = Diagnostic::new(format!("{} cannot load plugins: {reason}", qemu.display()));
    Err(error.hint("use QEMU 7.2 or later from Debian or Ubuntu, or build QEMU with --enable-plugins"))
}
