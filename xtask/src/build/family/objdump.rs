//! Disassembles with the objdump that lies beside a GCC.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

pub fn command(compiler: &Path, elf: &Path, start: u32, end: u32) -> Command {
    let objdump = compiler.to_string_lossy().rsplit_once("gcc").map(|(prefix, _)| format!("{prefix}objdump"));
    let mut command = Command::new(objdump.unwrap_or_default());
    command.args(["-d", "--no-show-raw-insn"]);
    command.args([format!("--start-address={start}"), format!("--stop-address={end}")]);
    command.arg(elf);
    command
}

pub fn read_listing(listing: &str) -> HashMap<u32, String> {
    listing.lines().filter_map(read_instruction).collect()
}

fn read_instruction(line: &str) -> Option<(u32, String)> {
    let (address, rest) = line.split_once(":\t")?;
    let address = u32::from_str_radix(address.trim(), 16).ok()?;
    let before_comment = rest.split('#').next()?;
    Some((address, before_comment.trim().replace('\t', " ")))
}
