//! Reads a testset in a project of its own, and shows its tests as a snapshot.

use std::fmt::Write;

use expect_test::Expect;

use crate::base::{Result, text};
use crate::input::testset::{Testset, Variant, sample};
use crate::spec::{Arg, ArgKind, CaseSpec, Data, Element, Point, Reference, ReturnKind, Tolerance};

pub fn check(testset: &str, expected: Expect) {
    let shown = read(testset).and_then(|testset| show_tests(&testset)).unwrap_or_else(|error| {
        let at = error.at.as_ref().expect("an error in a testset has a place");
        let marked = at.file.text[at.span.clone()].lines().next().unwrap_or("");
        format!("error at `{marked}`: {}\n", error.summary())
    });
    expected.assert_eq(&shown);
}

fn read(testset: &str) -> Result<Testset> {
    let (_, mut testsets) = sample::load(testset);
    testsets.read.pop().ok_or_else(|| testsets.unreadable.remove(0).1)
}

fn show_tests(testset: &Testset) -> Result<String> {
    let mut shown = String::new();
    for variant in &testset.info().variants {
        let axes = testset.axes(variant)?;
        let counts = axes.iter().map(|axis| format!(", {} of {}", axis.values.count(), axis.name));
        writeln!(shown, "{}:{}{}", variant.device, variant.function, text::join(counts, "")).unwrap();
        let last =
            Point(axes.iter().map(|axis| (axis.name.clone(), axis.values.get(axis.values.count() - 1))).collect());
        for line in show_case(testset, variant, &last)? {
            writeln!(shown, "  {line}").unwrap();
        }
    }
    Ok(shown)
}

fn show_case(testset: &Testset, variant: &Variant, point: &Point) -> Result<Vec<String>> {
    Ok(match testset {
        Testset::Kernel(testset) => show_spec(&testset.resolve(variant, &[point]).remove(0)?),
        Testset::Instructions(testset) => {
            let case = testset.resolve(variant, point, 0x1000_0000)?;
            vec![case.asm, format!("{:x?}", case.start), format!("{:x?}", case.end)]
        }
        Testset::Interleaving(testset) => vec![format!("{:?}", testset.resolve(point))],
    })
}

fn show_spec(spec: &CaseSpec) -> Vec<String> {
    let mut lines: Vec<String> = spec.args.iter().map(show_arg).collect();
    match spec.returns.as_ref().map(|returns| &returns.kind) {
        Some(ReturnKind::Value { ty, tolerance }) => {
            lines.push(format!("returns {}{}", ty.name, show_check(tolerance)))
        }
        Some(ReturnKind::PointerInto(arg)) => lines.push(format!("returns a pointer into argument {arg}")),
        None => {}
    }
    if !spec.dimension.is_empty() || spec.ops.is_some() {
        lines.push(format!("row: {}; ops {:?}", spec.dimension, spec.ops));
    }
    match &spec.reference {
        Reference::Rust { .. } => {}
        Reference::C { function, setup, .. } => lines.push(format!("reference: C {function}, setup {setup:?}")),
        other => lines.push(format!("reference: {other:?}")),
    }
    lines
}

fn show_arg(arg: &Arg) -> String {
    let what = match &arg.kind {
        ArgKind::Scalar(scalar) => {
            format!("{:?} {} = {}", scalar.role, scalar.ty.name, show_data(&scalar.data, scalar.ty.element))
        }
        ArgKind::Array(array) => {
            let alias = array.alias.map_or(String::new(), |owner| format!(", in argument {owner}"));
            let check = array.check.as_ref().map_or(String::new(), show_check);
            let data = show_data(&array.data, array.ty.element);
            format!("{:?} {}[{}] = {data}{alias}{check}", array.role, array.ty.name, array.len)
        }
        ArgKind::Struct(whole) => whole.type_name.to_string(),
        ArgKind::Custom { code, pass } => format!("`{code}` by {pass:?}"),
    };
    format!("{}: {what}{}", arg.name, if arg.in_function { "" } else { ", not passed" })
}

fn show_data(data: &Data, element: Element) -> String {
    match data {
        Data::Random { low, high, edges } => format!("{low} to {high} with {edges:?}"),
        Data::Repeat(bits) => element.show(*bits),
        Data::Bytes(bytes) => text::join(element.load_all(bytes).map(|bits| element.show(bits)), " "),
        Data::Pattern => "pattern".to_owned(),
    }
}

fn show_check(tolerance: &Tolerance) -> String {
    let Tolerance { abs, rel, ulp, snr_db, .. } = tolerance;
    if tolerance.is_exact() { ", exact".to_owned() } else { format!(", abs {abs} rel {rel} ulp {ulp} snr {snr_db:?}") }
}
