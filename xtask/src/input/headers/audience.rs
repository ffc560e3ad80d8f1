//! An [`Audience`] is all that a header can learn of the device that it is read for.

use std::path::{Path, PathBuf};

use crate::arch::{Arch, TypeWidths};
use crate::base::{Key, Result};
use crate::config::tools::{Tool, clang_target_flags, system_header_folders};
use crate::config::{Device, PlatformConfig};

#[derive(Clone)]
pub struct Audience {
    /// The compiler that supplies the system's headers.
    pub compiler: Tool,
    /// The architecture that the headers are read for. It is absent for the host.
    cross_arch: Option<&'static Arch>,
    /// clang does not know every `-march` of GCC's, so only a device that is built by clang has one here.
    march: Option<String>,
    /// The device's own flags.
    pub flags: Vec<String>,
    pub widths: TypeWidths,
}

impl Audience {
    pub fn of(platform: &PlatformConfig, device: &Device) -> Self {
        let compiler = platform.header_compiler(device);
        let cross_arch = platform.cross_arch(device);
        Self {
            march: (cross_arch.is_some() && compiler.is_clang()).then(|| device.isa.march.clone()),
            flags: if cross_arch.is_some() { device.flags.clone() } else { Vec::new() },
            widths: device.type_widths(),
            compiler,
            cross_arch,
        }
    }

    /// A key that is equal where the same compiler reads the same headers alike.
    pub(super) fn identity(&self) -> Key {
        Key::of((self.cross_arch.map(|arch| arch.name), &self.march, self.widths))
    }

    /// The arguments that make libclang read for the device.
    pub(super) fn clang_args(&self) -> Vec<String> {
        let target = self.cross_arch.map(|arch| format!("--target={}", arch.clang_triple));
        target.into_iter().chain(self.march.iter().map(|march| format!("-march={march}"))).collect()
    }

    /// Asks the compiler at `path` where it looks for `#include <…>`.
    pub(super) fn system_folders(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let flags = match self.cross_arch {
            Some(arch) if self.compiler.is_clang() => clang_target_flags(arch)?,
            Some(_) => Vec::from_iter(self.compiler.libc_flag(path)?),
            None => Vec::new(),
        };
        system_header_folders(path, flags)
    }
}
