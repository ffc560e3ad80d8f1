//! A platform for the length of a run.

use std::path::Path;
use std::sync::Arc;

use super::Session;
use super::board::{Mailbox, Rack};
use super::console::Console;
use super::link::Link;
use super::pipes::Pipes;
use crate::base::{Result, process, text};
use crate::build::Program;
use crate::config::{PlatformConfig, PlatformKind};

pub struct Platform<'a> {
    pub config: &'a PlatformConfig,
    /// What the files in findings are relative to.
    pub root: &'a Path,
    rack: Rack,
}

impl<'a> Platform<'a> {
    /// Takes its boards, if it has any, until it is dropped.
    pub fn open(config: &'a PlatformConfig, root: &'a Path) -> Result<Self> {
        let rack = match &config.kind {
            PlatformKind::Boards(boards) => Rack::open(boards, root, rayon::current_num_threads())?,
            _ => Rack::default(),
        };
        Ok(Self { rack, ..Self::idle(config, root) })
    }

    /// For a run in which nothing will boot on a board.
    pub fn idle(config: &'a PlatformConfig, root: &'a Path) -> Self {
        Self { config, root, rack: Rack::default() }
    }

    /// The simulator's path and version.
    pub fn describe(config: &PlatformConfig) -> Option<String> {
        let path = config.tools().first()?.find()?;
        let version_args = config.launch().map(|launch| &launch.version_args).filter(|args| !args.is_empty());
        let version = version_args.and_then(|args| process::first_line(&path, args).ok());
        Some(text::join([path.to_string_lossy().into_owned()].into_iter().chain(version), ": "))
    }

    pub fn session(&'a self, program: Arc<Program>) -> Session<'a> {
        Session::new(self, program)
    }

    pub(super) fn link(&'a self, elf: &Path) -> Result<Box<dyn Link + 'a>> {
        let config = self.config;
        Ok(match (config.mailbox_bytes(), config.sdk()) {
            (Some(capacity), _) => Box::new(Mailbox::start(&self.rack, elf, capacity)?),
            (_, Some(sdk)) => Box::new(Console::new(sdk, elf, config.ram.bytes)?),
            _ => Box::new(Pipes::start(config.launch(), elf)?),
        })
    }
}
