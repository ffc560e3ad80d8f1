//! Reads settings from text, asks them one question, and shows the answer as a snapshot.

use std::path::Path;
use std::sync::Arc;

use expect_test::Expect;

use crate::base::{FindingKind, Result, SourceFile, Table, text};
use crate::config::*;

/// What a test wants to know of some settings.
pub enum Ask<'a> {
    /// The default platform and devices.
    Defaults,
    Device {
        name: &'a str,
        platform: &'a str,
    },
    Platform(&'a str),
    /// How a platform builds for the device riscy.
    Building(&'a str),
    /// The known failures that cover each of some cases.
    Known {
        ids: &'a [&'a str],
        platform: &'a str,
    },
    /// Which of a fixed list of findings are suppressed.
    Suppressed,
    /// The values of the text as a `--config-file`.
    ConfigFile,
    /// The values of the text's words as `--config` assignments.
    Assignments,
}

pub fn check(settings: &str, ask: Ask<'_>, expected: Expect) {
    let answer = answer(settings, ask).unwrap_or_else(|error| format!("error: {error}"));
    expected.assert_eq(&answer);
}

fn answer(settings: &str, ask: Ask<'_>) -> Result<String> {
    let root = Path::new("/project");
    let file = Arc::new(SourceFile { name: "settings".to_owned(), folder: root.into(), text: settings.to_owned() });
    let project = || Project::read(root, &Table::parse(&file)?);
    Ok(match ask {
        Ask::Defaults => format!("{:?} on {}", project()?.default_devices, project()?.default_platform()),
        Ask::Device { name, platform } => show_device(&project()?.device(name, &project()?.platform(platform)?)?),
        Ask::Platform(name) => show_platform(&project()?.platform(name)?),
        Ask::Building(name) => show_building(&project()?, name)?,
        Ask::Known { ids, platform } => show_known(&project()?, ids, platform),
        Ask::Suppressed => show_suppressed(&project()?),
        Ask::ConfigFile => {
            let mut values = ConfigValues::default();
            values.add_file(&file)?;
            show_values(&values)
        }
        Ask::Assignments => {
            let assignments: Vec<String> = settings.split(' ').map(str::to_owned).collect();
            show_values(&ConfigValues::read(&[], &assignments)?)
        }
    })
}

fn show_device(device: &Device) -> String {
    let Device { isa, mabi, cores, l1_bytes, stack_bytes, team_stack_bytes, .. } = device;
    let march = &isa.march;
    let chosen = if device.is_abi_chosen { " (chosen)" } else { "" };
    let mut shown =
        format!("{march} {mabi}{chosen}, {cores} cores, L1 {l1_bytes}, stacks {stack_bytes} and {team_stack_bytes}");
    if let Some(march) = &device.xpulp_march {
        shown += &format!(", or {march}");
    }
    shown
}

fn show_platform(platform: &PlatformConfig) -> String {
    let mut lines = vec![format!("ram {:#x} + {:#x}", platform.ram.start, platform.ram.bytes)];
    match &platform.kind {
        PlatformKind::Host => lines.push("host".to_owned()),
        PlatformKind::Simulator(launch) => {
            let program = launch.tool.name();
            lines.push(format!(
                "{} of {:?}, {} args",
                program.display(),
                launch.tool.packages,
                launch.args(program).len()
            ));
            lines.push(format!("gdb platform {:?}", platform.gdb_platform));
        }
        PlatformKind::Verilator(testbench) => {
            lines.push(format!("{:?}", testbench.wait_states));
            lines.extend(testbench.models.iter().map(|model| format!("model {}: {:?}", model.name, model.flags)));
        }
        PlatformKind::Boards(boards) => {
            lines.extend(boards.iter().map(|board| format!("board {}, reset {:?}", board.gdb, board.reset)));
        }
        PlatformKind::Sdk(sdk) => lines.push(format!("include {}, make {:?}", sdk.rules, sdk.make_args)),
    }
    lines.join("\n")
}

fn show_building(project: &Project, name: &str) -> Result<String> {
    let platform = project.platform(name)?;
    let harness = platform.harness(&project.device("riscy", &platform)?);
    let Harness { arch_folder, parts, public_headers, port_buffer_bytes, .. } = harness;
    Ok(format!("{arch_folder} {}\nheaders {public_headers:?}, buffers {port_buffer_bytes}", parts.join(" ")))
}

fn show_known(project: &Project, ids: &[&str], platform: &str) -> String {
    let mut lines = Vec::new();
    for id in ids {
        let covering = project.known_failures.iter().filter(|known| known.covers(id, platform));
        let entries = covering.map(|known| format!("{} for {}", known.reason, text::join(&known.kinds, ", ")));
        lines.push(format!("{id}: [{}]", text::join(entries, "; ")));
    }
    lines.join("\n")
}

fn show_suppressed(project: &Project) -> String {
    let mut lines = Vec::new();
    for (kind, check) in [
        (FindingKind::Access, None),
        (FindingKind::Operation, Some(Operation::Overflow)),
        (FindingKind::Operation, Some(Operation::ShiftAmount)),
    ] {
        for (function, file) in [("fir", "src/fir.c"), ("fir_q16", "vendor/fir.c")] {
            if project.suppressions.iter().any(|one| one.covers(kind, check, &[function.to_owned()], file)) {
                lines.push(format!("{kind} {check:?} in {function} of {file}"));
            }
        }
    }
    lines.join("\n")
}

fn show_values(values: &ConfigValues) -> String {
    format!("{}\n{}", values.nested(), values.defines().join("\n"))
}
