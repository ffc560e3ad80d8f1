//! Reads what the compiler, the assembler and the linker say about the files that they used.

use std::path::PathBuf;

/// The prerequisites of the first rule in a dependency file.
pub fn prerequisites(depfile: &str) -> Vec<PathBuf> {
    let joined = depfile.replace("\\\n", " ");
    let rule = joined.lines().next().unwrap_or("");
    let listed = rule.split_once(": ").map_or("", |(_, rest)| rest);
    let unescaped = listed.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    unescaped.split(' ').filter(|word| !word.is_empty()).map(|word| word.replace('\0', " ").into()).collect()
}

/// Every file that GNU ld tried to open, from what it prints under `--verbose`. Unlike its dependency file, that also
/// names the places where a library or a script was not found.
pub fn tried_by_linker(log: &str) -> Vec<PathBuf> {
    fn path_in(line: &str) -> Option<&str> {
        if let Some(attempt) = line.strip_prefix("attempt to open ") {
            return attempt.strip_suffix(" succeeded").or(attempt.strip_suffix(" failed"));
        }
        line.strip_prefix("opened script file ").or(line.strip_prefix("cannot find script file "))
    }
    log.lines().filter_map(path_in).map(PathBuf::from).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn depfile_escapes_are_undone_and_later_rules_ignored() {
        let files = prerequisites("object: /my\\ lib/a.c \\\n /x/\\#1/$$b.h\n\n/x/b.h:\n");
        assert_eq!(files, [Path::new("/my lib/a.c"), Path::new("/x/#1/$b.h")]);
    }
}
