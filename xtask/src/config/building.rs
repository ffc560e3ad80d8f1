//! These types describe how the programs of a platform are made. `capabilities` gives them, and the stage `build`
//! follows them.

use super::Sdk;

/// Where the compiler and its first flags come from.
#[derive(Debug, Clone, Copy)]
pub enum ToolchainSource<'a> {
    /// This machine's own compiler, which ignores the device.
    Native,
    /// A cross compiler for bare metal, with the device's `march`, `mabi` and flags.
    Cross,
    /// The compiler and the flags that an SDK's make rules name.
    MakeRules(&'a Sdk),
}

/// What a link makes of the objects.
#[derive(Debug, Clone, Copy)]
pub enum LinkStyle<'a> {
    /// A file that this machine runs as a process.
    Executable,
    /// An image for bare metal, which our linker script lays out in the platform's RAM.
    Image,
    /// One relocatable object, which an SDK links into an application.
    ApplicationObject(&'a Sdk),
}

/// How the harness is put together. All paths are relative to harness-c.
#[derive(Debug)]
pub struct Harness {
    /// The folder that holds arch.h.
    pub arch_folder: &'static str,
    /// The other folders and files that are compiled: the start-up code, the team, and the port that carries jobs.
    pub parts: Vec<&'static str>,
    /// The folders of headers that the user's code may include.
    pub public_headers: &'static [&'static str],
    /// Whether the harness asks an operating system for its memory, instead of running on a chip that the settings
    /// describe.
    pub maps_its_memory: bool,
    /// The size of each buffer that the port shares with a debugger. It is 0 for a port that has no such buffers.
    pub port_buffer_bytes: u32,
    /// The room for the detours around instructions that QEMU may not translate. It is 0 where none can be needed.
    pub detour_bytes: u32,
    /// Whether the program runs in the test bench of an RTL core. Its code is then laid out so that a function's cycles
    /// hardly depend on what else the program holds.
    pub is_in_testbench: bool,
}

impl Harness {
    /// The linker shortens a call that goes no farther than this, which moves the caller's later instructions.
    const SHORT_CALL_REACH: u32 = 2048;

    /// The room between the user's code and what that code calls in the harness and in the libraries.
    pub fn call_gap_bytes(&self) -> u32 {
        if self.is_in_testbench { Self::SHORT_CALL_REACH } else { 0 }
    }
}

/// Tells apart the builds for one device, where its tests with 16-bit floats need another compiler than the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BuildVariant {
    Usual,
    /// The host rounds as the device does, which may be after every operation.
    HalfFloats {
        rounds_each_operation: bool,
    },
}
