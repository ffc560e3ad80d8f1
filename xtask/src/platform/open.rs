//! Opens the platforms of a run, and chooses the link that suits each.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::board::{BoardPool, BorrowedBoard, LoadableProgram, Mailbox};
use super::console::Console;
use super::link::Link;
use super::pipes::Pipes;
use super::testbench::{TestbenchBoot, Waves};
use super::{ModelProgram, Observer, Session, Subjects};
use crate::arch::Core;
use crate::base::{Cache, Diagnostic, Key, Result, interrupt, process};
use crate::build::Program;
use crate::config::{Device, PlatformConfig, PlatformKind};

/// A simulator whose file is no larger than this may be a script.
const LARGEST_SCRIPT_BYTES: u64 = 1 << 20;

/// A platform that is open for the length of a run.
pub struct Platform<'a> {
    pub config: &'a PlatformConfig,
    /// The folder that the files in findings are relative to.
    pub root: &'a Path,
    /// The pool is empty unless the platform has boards and the run needs them.
    boards: BoardPool,
    /// The RTL cores that the run needs.
    models: Vec<ModelProgram>,
    /// The waveform of the next boot.
    waves: Mutex<Option<Waves>>,
}

/// The open platforms of one run. Dropping them releases their boards.
pub struct Platforms<'a>(Vec<Platform<'a>>);

impl<'a> Platforms<'a> {
    /// Opens each platform, and takes its boards if the flag beside it says that they are needed. Of two platforms
    /// with one name, the first counts.
    pub fn open(
        all: impl IntoIterator<Item = (&'a PlatformConfig, bool)>,
        models: &[ModelProgram],
        root: &'a Path,
    ) -> Result<Self> {
        let all: Vec<_> = all.into_iter().collect();
        let mut platforms: Vec<Platform<'a>> = Vec::new();
        for &(config, _) in &all {
            if platforms.iter().any(|known| known.config.name == config.name) {
                continue;
            }
            let is_needed = all.iter().any(|(other, is_needed)| *is_needed && other.name == config.name);
            let boards = if is_needed { take_boards(config, root)? } else { BoardPool::default() };
            let models = models.iter().filter(|model| model.platform == config.name).cloned().collect();
            platforms.push(Platform { config, root, boards, models, waves: Mutex::default() });
        }
        Ok(Self(platforms))
    }

    pub fn get(&self, name: &str) -> &Platform<'a> {
        self.0.iter().find(|platform| platform.config.name == name).expect("every platform of the plan is opened")
    }
}

fn take_boards(config: &PlatformConfig, root: &Path) -> Result<BoardPool> {
    let PlatformKind::Boards(boards) = &config.kind else { return Ok(BoardPool::default()) };
    match BoardPool::open(boards, root, rayon::current_num_threads()) {
        // An interrupted run still writes its reports.
        Err(_) if interrupt::requested() => Ok(BoardPool::default()),
        opened => opened,
    }
}

impl<'a> Platform<'a> {
    /// The simulator's path and version.
    pub fn describe(config: &PlatformConfig, device: &Device, cache: &Cache) -> Option<String> {
        let path = config.tools(device.arch).first()?.find()?;
        Some(match simulator_version(config, &path, cache) {
            Some(version) => format!("{}: {version}", path.display()),
            None => path.display().to_string(),
        })
    }

    /// The time that a boot may take on top of a case's limit, which is ten times what a boot should take.
    pub fn boot_allowance(&self) -> Duration {
        Duration::from_secs_f64(self.config.boot_seconds * 10.0)
    }

    pub fn session(&'a self, program: Arc<Program>) -> Session<'a> {
        self.observed_session(program, None)
    }

    /// A session whose outcomes have what `observer` has seen.
    pub fn observed_session(&'a self, program: Arc<Program>, observer: Option<Observer>) -> Session<'a> {
        Session::new(self, program, observer.filter(|observer| observer.subjects != Subjects::NONE))
    }

    /// Waits for one of the platform's boards, resets it and loads the program.
    pub fn boot_board(&self, program: &LoadableProgram) -> Result<BorrowedBoard<'_>> {
        self.boards.boot(program)
    }

    /// Has the next boot of an RTL core write this waveform.
    pub fn record_waves(&self, waves: Waves) {
        *self.waves.lock().unwrap_or_else(PoisonError::into_inner) = Some(waves);
    }

    /// Starts a target with the program `elf`, as this `core`. Only a simulator takes an `observer`.
    pub fn link(&'a self, elf: &Path, core: &Core, observer: Option<&Observer>) -> Result<Box<dyn Link + 'a>> {
        let config = self.config;
        if let Some(capacity) = config.mailbox_bytes() {
            Ok(Box::new(Mailbox::start(&self.boards, &LoadableProgram::read(config, core, elf)?, capacity)?))
        } else if let Some(sdk) = config.sdk() {
            Ok(Box::new(Console::new(sdk, elf, config.ram.bytes)?))
        } else if let Some(testbench) = config.testbench() {
            let model = self.models.iter().find(|model| Some(&model.model) == core.model.as_ref());
            let boot = TestbenchBoot {
                platform: config,
                testbench,
                model: model.expect("every model of the plan is built"),
                elf,
                sends_path: observer.is_some(),
                waves: self.waves.lock().unwrap_or_else(PoisonError::into_inner).take(),
            };
            Ok(Box::new(boot.start()?))
        } else {
            Ok(Box::new(Pipes::start(config, elf, core, observer)?))
        }
    }
}

fn simulator_version(config: &PlatformConfig, path: &Path, cache: &Cache) -> Option<String> {
    let (_, args) = &config.simulator_and_version_args()?;
    if args.is_empty() {
        return None;
    }
    let ask = || process::first_line(path, args).map_err(|error| Diagnostic::io("run", path, error));
    remembered_answer(path, Key::of(args), cache, ask).ok()
}

/// Asking QEMU costs most of a boot, so its answer to a `question` is cached. A script may start anything, so only a
/// large program's answer is kept.
pub(super) fn remembered_answer<T: Serialize + DeserializeOwned>(
    simulator: &Path,
    question: Key,
    cache: &Cache,
    ask: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some(file) = simulator.metadata().ok().filter(|file| file.len() > LARGEST_SCRIPT_BYTES) else { return ask() };
    let key = Key::of((simulator, question, file.len(), file.modified().ok()));
    if let Some(answer) = cache.get(key) {
        return Ok(answer);
    }
    let answer = ask()?;
    let _ = cache.put(key, &answer);
    Ok(answer)
}
