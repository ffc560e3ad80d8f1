//! Makes GCC's driver, preprocessor, assembler and linker tell which files they use, and reads their answers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::build::Toolchain;
use crate::build::family::{Depfiles, DriverAnswer};

/// Without this flag, GCC names a system header by where its link leads, and the link may change.
const KEEPS_LINKS: &str = "-fno-canonical-system-headers";

pub fn has_gnu_assembler(toolchain: &Toolchain) -> bool {
    toolchain.accepts("-Wa,--MD,probe.d")
}

pub fn depfile_flags(toolchain: &Toolchain, depfiles: &Depfiles) -> Vec<OsString> {
    let Depfiles { preprocessor, assembler } = depfiles;
    if !has_gnu_assembler(toolchain) {
        return vec!["-MD".into(), "-MF".into(), preprocessor.into()];
    }
    // Passed straight to the preprocessor, -MD wins over a -MMD or -MF among the user's flags.
    let mut flags = vec!["-Xpreprocessor".into(), "-MD".into(), "-Xpreprocessor".into(), preprocessor.into()];
    flags.extend(["-Xassembler".into(), "--MD".into(), "-Xassembler".into(), assembler.into()]);
    if toolchain.accepts(KEEPS_LINKS) {
        flags.push(KEEPS_LINKS.into());
    }
    flags
}

/// Reads what the driver prints under `-v`.
pub fn read_driver_answer(answer: &str, words: &[String], root: &Path) -> DriverAnswer {
    let mut driver = DriverAnswer::default();
    let mut is_in_search_list = false;
    for line in answer.lines() {
        if line.ends_with("search starts here:") || line == "End of search list." {
            is_in_search_list = line.starts_with('#');
        } else if is_in_search_list {
            driver.include_path.push(root.join(line.trim_start()));
        } else if let Some(folder) = line.strip_prefix("ignoring nonexistent directory \"") {
            driver.include_path.push(root.join(folder.trim_end_matches('"')));
        } else if let Some(specs) = line.strip_prefix("Reading specs from ") {
            driver.files.push(root.join(specs));
        } else if line.starts_with(' ') || line.ends_with("ld") {
            // This is a command that the driver starts, or its answer to `-print-prog-name`.
            let program = shlex::Shlex::new(line).next().unwrap_or_default();
            driver.files.extend(which::which_in(program, std::env::var_os("PATH"), root));
        }
    }
    driver.files.extend(words.iter().filter_map(|word| file_named_by(word, root)));
    driver
}

/// The file of a flag such as `-fplugin=FILE`, which no tool reports.
fn file_named_by(flag: &str, root: &Path) -> Option<PathBuf> {
    if !flag.starts_with("-f") && !flag.starts_with("--") {
        return None;
    }
    let (_, value) = flag.split_once('=')?;
    let path = root.join(value);
    path.is_file().then_some(path)
}

/// Reads what GNU ld prints under `--verbose`. Unlike its dependency file, that log also names the places where a
/// library or a script was not found.
pub fn read_linker_log(log: &str) -> Vec<PathBuf> {
    log.lines().filter_map(file_tried_in).map(PathBuf::from).collect()
}

fn file_tried_in(line: &str) -> Option<&str> {
    if let Some(attempt) = line.strip_prefix("attempt to open ") {
        return attempt.strip_suffix(" succeeded").or(attempt.strip_suffix(" failed"));
    }
    line.strip_prefix("opened script file ").or(line.strip_prefix("cannot find script file "))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    /// Shows what the readers of the driver's answer and of the linker's log find in `output`.
    fn check(output: &str, expected: Expect) {
        let DriverAnswer { include_path, files } = read_driver_answer(output, &[], Path::new("/project"));
        let tried = read_linker_log(output);
        expected
            .assert_eq(&format!("include path {include_path:?}\ndriver's files {files:?}\nlinker's files {tried:?}"));
    }

    #[test]
    fn the_include_path_keeps_the_folders_that_do_not_exist() {
        let output = r#"Reading specs from /gcc/picolibc.specs
ignoring nonexistent directory "generated"
#include "..." search starts here:
 quoted
#include <...> search starts here:
 /gcc/include
End of search list.
COMPILER_PATH=/gcc/"#;
        check(
            output,
            expect![[r#"
            include path ["/project/generated", "/project/quoted", "/gcc/include"]
            driver's files ["/gcc/picolibc.specs"]
            linker's files []"#]],
        );
    }

    #[test]
    fn the_linkers_log_names_the_places_that_were_tried_in_vain() {
        let output = "cannot find script file a.lds
opened script file /sdk/a.lds
attempt to open /first/libm.a failed
attempt to open /my libs/libm.a succeeded
(/my libs/libm.a)sqrt.o";
        check(
            output,
            expect![[r#"
            include path []
            driver's files []
            linker's files ["a.lds", "/sdk/a.lds", "/first/libm.a", "/my libs/libm.a"]"#]],
        );
    }
}
