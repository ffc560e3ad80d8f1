//! Holds the words in which clang's messages differ from GCC's.

use crate::build::family::messages::Wording;

pub static WORDING: Wording = Wording {
    undeclared: r"(?:use of undeclared identifier|call to undeclared function) '([^']+)'",
    missing_header: r"fatal error: '(.+)' file not found",
    missing_return: ": warning: non-void function does not return a value",
    piece_error: r"(?m)^case(\d+):(\d+):\d+: error: (.*)",
};
