//! A case as a C program and a script that need no crosscheck.

use std::path::Path;

use minijinja::{Value, context};

use crate::base::{FindingKind, Result, assets, files, text};
use crate::build::Target;
use crate::codegen::{self, render};
use crate::exec::{CaseResult, ReadyCase};
use crate::reference::{Expected, Subject};
use crate::spec::{ArgKind, ArrayRole, Element, Signature};

fn literal(element: Element, bits: u64) -> String {
    let suffix = match element {
        Element::F32 => "f",
        Element::U64 => "ull",
        Element::U32 => "u",
        _ => "",
    };
    match element.to_f64(bits) {
        value if value.is_nan() => "NAN".to_owned(),
        value if value.is_infinite() => format!("{}INFINITY", if value < 0.0 { "-" } else { "" }),
        _ if element == Element::I64 && bits == 1 << 63 => "INT64_MIN".to_owned(),
        _ => format!("{}{suffix}", element.show(bits)),
    }
}

fn literals(element: Element, bytes: &[u8]) -> Value {
    (0..bytes.len() / element.bytes()).map(|index| literal(element, element.load(bytes, index))).collect()
}

fn check(ready: &ReadyCase<'_>, expected: &Expected) -> Value {
    let (spec, element) = (&ready.case.spec, expected.element);
    let row = |index: usize| {
        let one = expected.interval(index);
        let [low, high] = [one.low, one.high].map(|end| literal(element, element.at_rank(end)));
        let flags = u8::from(one.plus_inf)
            | u8::from(one.minus_inf) << 1
            | u8::from(one.nan) << 2
            | u8::from(expected.is_unwritten(index)) << 3;
        format!(
            "{}, {low}, {high}, {flags}, {}",
            literal(element, element.load(&expected.nominal, index)),
            one.modulo_bits
        )
    };
    let values = match expected.subject {
        Subject::Arg(_) => expected.subject.name(spec),
        _ => "(&result)",
    };
    context! {
        name => expected.subject.name(spec),
        values,
        rows => (0..expected.len()).map(row).collect::<Value>(),
        snr_db => expected.tolerance.snr_db,
    }
}

fn program(ready: &ReadyCase<'_>, result: &CaseResult, headers: Vec<&str>) -> Result<String> {
    let (case, spec, start) = (&ready.case, &ready.case.spec, &ready.case.start);
    let variable = |(index, arg): (usize, &crate::spec::Arg)| match &arg.kind {
        ArgKind::Scalar(scalar) => Some(
            context! { name => &*arg.name, type => scalar.ty.name, value => literal(scalar.ty.element, start.scalars[index]) },
        ),
        ArgKind::Array(array) => {
            let (block, range) = start.layout.find(index)?;
            let calls = if array.per_call { spec.calls as usize } else { 1 };
            Some(context! {
                name => &*arg.name, type => array.ty.name, block, at => range.start, bytes => range.len(),
                is_input => array.role == ArrayRole::Input,
                calls => (0..calls).map(|call| literals(array.ty.element, start.loaded(index, call))).collect::<Value>(),
            })
        }
        ArgKind::Custom { .. } => None,
    };
    let calls =
        ready.expectation().calls.iter().map(|call| call.iter().map(|one| check(ready, one)).collect::<Value>());
    let signature = Signature::of_kernel(&case.spec, &ready.kernel.test.variant.function);
    let mut includes = Vec::new();
    let stubs = codegen::Stubs { testset: &result.testset, signatures: &[], declare: headers.is_empty(), headers };
    let stub = stubs.describe(&signature, &mut includes);
    let comment = |text: &str| text::printable(text).replace("*/", "* /");
    render(
        "reproducer.c",
        context! {
            id => comment(result.id.as_str()),
            failure => comment(&result.findings.first().map(|finding| finding.message.clone()).unwrap_or_default()),
            symbol => signature.symbol.as_str(),
            headers => stubs.headers.iter().copied().collect::<Value>(),
            includes => includes.into_iter().collect::<Value>(),
            stub,
            file_scope => signature.file_scope.as_deref(),
            blocks => start.layout.blocks.iter().map(|block| block.bytes).collect::<Value>(),
            variables => spec.args.iter().enumerate().filter_map(variable).collect::<Value>(),
            pointer => spec.args.iter().enumerate().find(|(index, _)| Subject::all(spec).any(|(subject, ..)| subject == Subject::Pointer(*index))).map(|(_, arg)| &*arg.name),
            calls => calls.collect::<Value>(),
        },
    )
}

/// `target` is QEMU's or the host's, and `host` is for a finding that needs a sanitizer.
pub fn write_reproducer(
    folder: &Path,
    root: &Path,
    ready: &ReadyCase<'_>,
    result: &CaseResult,
    [target, host]: [&Target<'_>; 2],
) -> Result<()> {
    let sanitizer = match result.findings.first().map(|finding| finding.kind) {
        Some(FindingKind::Access) => Some("-fsanitize=address"),
        Some(FindingKind::Operation) => Some("-fno-wrapv -fsanitize=undefined -fno-sanitize-recover"),
        _ => None,
    };
    let (target, own) = (if sanitizer.is_some() { host } else { target }, &ready.kernel.test.testset.sources);
    files::write_bytes(&folder.join("reproducer.c"), program(ready, result, target.headers(own))?)?;
    for file in assets::files_under(&assets::HARNESS) {
        let name = ["pulp", "standalone"].iter().find_map(|part| file.path().strip_prefix(part).ok());
        if let Some(name) = name.or(file.path().ends_with("crosscheck.h").then_some(Path::new("crosscheck.h"))) {
            files::write_bytes(&folder.join("support").join(name), file.contents())?;
        }
    }
    let words = |words: Vec<String>| text::join(words.iter().map(|word| text::shell_word(word)), " ");
    let command = target.command_line(own, root);
    let script = render(
        "reproduce.sh",
        context! {
            root => text::shell_word(&root.to_string_lossy()),
            libraries => target.libraries_flag(&command[1..]).map(|flag| text::shell_word(&flag)),
            command => words(command),
            sources => words(ready.kernel.sources.clone()),
            cores => target.device.cores,
            l1_bytes => target.device.l1_bytes,
            is_host => target.toolchain.is_host,
            sanitizer,
        },
    )?;
    files::write_whole(&folder.join("run.sh"), 0o777, |out| out.write_all(script.as_bytes()))
}
