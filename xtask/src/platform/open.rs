//! A platform for the length of a run.

use std::path::Path;
use std::sync::Arc;

use super::Session;
use super::board::{Image, Loan, Mailbox, Rack};
use super::console::Console;
use super::link::Link;
use super::pipes::Pipes;
use crate::base::{Cache, Key, Result, interrupt, process, text};
use crate::build::Program;
use crate::config::{PlatformConfig, PlatformKind};

pub struct Platform<'a> {
    pub config: &'a PlatformConfig,
    /// What the files in findings are relative to.
    pub root: &'a Path,
    rack: Rack,
}

/// Those of one run.
pub struct Platforms<'a>(Vec<Platform<'a>>);

impl<'a> Platforms<'a> {
    /// Takes the boards of those that are `needed`, until it is dropped. Of two with one name, the first counts.
    pub fn open(all: impl IntoIterator<Item = (&'a PlatformConfig, bool)>, root: &'a Path) -> Result<Self> {
        let all: Vec<_> = all.into_iter().collect();
        let mut platforms: Vec<Platform<'a>> = Vec::new();
        for &(config, _) in &all {
            if platforms.iter().any(|known| known.config.name == config.name) {
                continue;
            }
            let is_needed = all.iter().any(|(other, is_needed)| *is_needed && other.name == config.name);
            let rack = match &config.kind {
                PlatformKind::Boards(boards) if is_needed => Rack::open(boards, root, rayon::current_num_threads()),
                _ => Ok(Rack::default()),
            };
            // An interrupted run still writes its reports.
            let rack = rack.or_else(|error| if interrupt::requested() { Ok(Rack::default()) } else { Err(error) })?;
            platforms.push(Platform { config, root, rack });
        }
        Ok(Self(platforms))
    }

    pub fn get(&self, name: &str) -> &Platform<'a> {
        self.0.iter().find(|platform| platform.config.name == name).expect("every platform of the plan is opened")
    }
}

impl<'a> Platform<'a> {
    /// The simulator's path and version.
    pub fn describe(config: &PlatformConfig, cache: &Cache) -> Option<String> {
        let path = config.tools().first()?.find()?;
        let version_args = config.launch().map(|launch| &launch.version_args).filter(|args| !args.is_empty());
        // Asking QEMU costs most of a boot. A script may start anything, so only a large program's answer is kept.
        let program = path.metadata().ok().filter(|file| file.len() > 1 << 20);
        let key = program.map(|file| Key::of((&path, version_args, file.len(), file.modified().ok())));
        let version = key.and_then(|key| cache.get(key)).or_else(|| {
            let version = process::first_line(&path, version_args?).ok()?;
            let _ = key.map(|key| cache.put(key, &version));
            Some(version)
        });
        Some(text::join([path.to_string_lossy().into_owned()].into_iter().chain(version), ": "))
    }

    pub fn session(&'a self, program: Arc<Program>) -> Session<'a> {
        Session::new(self, program)
    }

    /// One of its boards, reset and loaded.
    pub fn board(&self, image: &Image) -> Result<Loan<'_>> {
        self.rack.boot(image)
    }

    pub fn link(&'a self, elf: &Path) -> Result<Box<dyn Link + 'a>> {
        let config = self.config;
        Ok(match (config.mailbox_bytes(), config.sdk()) {
            (Some(capacity), _) => Box::new(Mailbox::start(&self.rack, elf, capacity)?),
            (_, Some(sdk)) => Box::new(Console::new(sdk, elf, config.ram.bytes)?),
            _ => Box::new(Pipes::start(config.launch(), elf)?),
        })
    }
}
