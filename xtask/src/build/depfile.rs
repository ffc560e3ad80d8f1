//! Reads the dependency files that the preprocessor and the assembler write, which are in make's syntax.

use std::path::PathBuf;

/// The prerequisites of the first rule in a dependency file.
pub fn prerequisites(depfile: &str) -> Vec<PathBuf> {
    let joined = depfile.replace("\\\n", " ");
    let rule = joined.lines().next().unwrap_or("");
    let listed = rule.split_once(": ").map_or("", |(_, rest)| rest);
    // A NUL stands for an escaped space while the words are split.
    let unescaped = listed.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    unescaped.split(' ').filter(|word| !word.is_empty()).map(|word| word.replace('\0', " ").into()).collect()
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
