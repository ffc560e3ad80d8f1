//! Holds the words in which the messages of GCC and of the GNU assembler differ from clang's.

use crate::build::family::messages::Wording;

pub static WORDING: Wording = Wording {
    undeclared: r"'([^']+)' undeclared",
    missing_header: r"fatal error: (.+?): No such file",
    missing_return: ": warning: control reaches end of non-void function",
    piece_error: r"(?m)^case(\d+):(\d+): Error: (.*)",
};
