//! Says which setting to change when code does not build because its device or its compiler lacks a feature.

use std::sync::Arc;

use super::family::{CompilerFamily, Need};
use super::{Built, Target};
use crate::config::tools::Tool;

/// Adds the advice to the message of a build that has failed.
pub fn add_advice(target: &Target<'_>, built: &mut Built) {
    let need = built.tool_errors().into_iter().find_map(|error| target.toolchain.family.read_need(error));
    if let Some(advice) = need.and_then(|need| advice(target, need))
        && let Err(finding) = &mut built.program
    {
        Arc::make_mut(finding).message += &format!("; {advice}");
        built.advice = Some(advice);
    }
}

fn advice(target: &Target<'_>, need: Need) -> Option<String> {
    let device = target.device;
    let name = &device.name;
    let is_gcc = target.toolchain.family == CompilerFamily::Gcc;
    let setting = format!("`compiler = \"{}\"`", Tool::clang().name().display());
    match need {
        Need::Vectors if target.toolchain.is_host => Some("it uses RISC-V vectors, and the host has none".to_owned()),
        Need::Vectors if !device.isa.has_vectors() => {
            Some(format!("it uses vectors, and {name} has none (its `march` is {})", device.isa.march))
        }
        Need::Vectors if is_gcc => Some(format!("this GCC may lack the vector intrinsics, so give {name} {setting}")),
        Need::HalfFloats if is_gcc && !target.toolchain.is_host => {
            Some(format!("this GCC may lack 16-bit floats, so give {name} {setting}"))
        }
        Need::Vectors | Need::HalfFloats => None,
    }
}
