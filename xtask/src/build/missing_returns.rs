//! Lets the sanitizer `operation` catch a function that ends without returning a value, which compilers check only in C++.
//!
//! The compiler warns of each closing brace that can be reached so. The source is then compiled again, with a call into
//! the harness before each of those braces.

use super::compile::Compilation;
use crate::base::files;

/// A compilation gets the checks if this flag is among its flags.
pub const ASKS_FOR_CHECKS: &str = "-DXC_FINDS_RETURNS";

const CHECK: &str = "{ extern void xc_missing_return(const char *, unsigned); xc_missing_return(__FILE__, __LINE__); }";

/// The text of the source with its checks, if `job` asks for checks and the compiler's `warnings` call for any.
pub fn with_checks(job: &Compilation<'_>, warnings: &str) -> Option<String> {
    if !job.flags.rest.iter().any(|flag| flag == ASKS_FOR_CHECKS) {
        return None;
    }
    let line_numbers = job.toolchain.family.read_missing_returns(warnings, job.source);
    if line_numbers.is_empty() {
        return None;
    }
    let text = files::read_text(job.source).ok()?;
    let mut checked = String::new();
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let line_start = checked.len();
        checked.push_str(line);
        if line_numbers.contains(&number)
            && let Some(brace) = line.rfind('}')
        {
            checked.insert_str(line_start + brace, CHECK);
        }
    }
    Some(checked)
}
