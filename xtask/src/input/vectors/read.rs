//! Reads our own vectors and ExactRef's, and gives a case their values.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::format::{self, FORMAT, dtype};
use crate::base::files;
use crate::spec::{ArgKind, ArrayRole, CType, CaseSpec, Data, Element, Interval, Reference, ReturnKind, Stored};

pub struct Array {
    pub name: String,
    pub shape: Vec<usize>,
    element: Element,
    bytes: Arc<[u8]>,
}

struct Output {
    /// ExactRef's one output has no name.
    name: Option<String>,
    element: Element,
    stored: Arc<Stored>,
    initial: Option<Arc<[u8]>>,
}

pub struct Vector {
    /// The file and the vector's place in it, for messages.
    title: String,
    pub testset: Option<String>,
    pub device: Option<String>,
    pub params: Map<String, Value>,
    pub inputs: Vec<Array>,
    outputs: Vec<Output>,
}

type Result<T> = std::result::Result<T, String>;

fn parse<T: DeserializeOwned>(value: &Value, field: &str) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().to_string().as_str() {
        "." => format!("{field}: {}", error.inner()).trim_start_matches(": ").to_owned(),
        path => format!("`{}`: {}", format!("{field}.{path}").trim_start_matches('.'), error.inner()),
    })
}

fn element(name: &str, field: &str) -> Result<Element> {
    let mut all = CType::names().flat_map(CType::named).map(|ty| ty.element);
    all.find(|element| dtype(*element) == name)
        .ok_or_else(|| format!("`{field}dtype`: the type `{name}` is not supported"))
}

fn counted<'a, T>(items: &'a [T], count: usize, field: &str) -> Result<&'a [T]> {
    if items.len() == count {
        Ok(items)
    } else {
        Err(format!("`{field}` has {} elements, and {count} are needed", items.len()))
    }
}

fn unhex(words: &[String], count: usize, element: Element, field: &str) -> Result<Vec<u64>> {
    let digits = 2 * element.bytes();
    let one = |(index, word): (usize, &String)| {
        let bare = word.strip_prefix("0x").unwrap_or(word);
        let is_hex = bare.len() == digits && bare.bytes().all(|byte| byte.is_ascii_hexdigit());
        let bits = u64::from_str_radix(bare, 16).ok().filter(|_| is_hex);
        bits.ok_or_else(|| format!("`{field}[{index}]` is {word:?}, and {} takes {digits} hex digits", dtype(element)))
    };
    counted(words, count, field)?.iter().enumerate().map(one).collect()
}

fn size(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, side| size.saturating_mul(*side))
}

fn input(name: &str, value: &Value, field: &str, shared_type: Option<&str>) -> Result<Array> {
    let format::Input { dtype, shape, bits } = parse(value, field)?;
    let element = element(dtype.as_deref().or(shared_type).unwrap_or(""), &format!("{field}."))?;
    let bytes = element.pack(&unhex(&bits, size(&shape), element, &format!("{field}.bits"))?).into();
    Ok(Array { name: name.to_owned(), shape, element, bytes })
}

fn output(name: Option<&String>, value: &Value) -> Result<Output> {
    let prefix = name.map_or(String::new(), |name| format!("outputs.{name}."));
    let written: format::Output = parse(value, prefix.trim_end_matches('.'))?;
    let (element, count) =
        (element(&written.dtype, &prefix)?, written.shape.as_deref().map_or(written.reference.len(), size));
    let bits = |words: &[String], count, field: &str| unhex(words, count, element, &format!("{prefix}{field}"));
    let (nominal, low, high) = (
        bits(&written.reference, count, "reference")?,
        bits(&written.low, count, "low")?,
        bits(&written.high, count, "high")?,
    );
    let may_be = written.may_be.unwrap_or_else(|| format::MayBe {
        plus_inf: vec![false; count],
        minus_inf: vec![false; count],
        nan: vec![false; count],
    });
    for (flags, field) in [(&may_be.plus_inf, "+inf"), (&may_be.minus_inf, "-inf"), (&may_be.nan, "nan")] {
        counted(flags, count, &format!("{prefix}may_be.{field}"))?;
    }
    let moduli = written.modulo_bits.unwrap_or_else(|| vec![0; count]);
    counted(&moduli, count, &format!("{prefix}modulo_bits"))?;
    let interval = |at: usize| {
        let (modulo_bits, (least, greatest)) =
            (if element.is_float() { 0 } else { moduli[at].min(64) }, element.ranks());
        let (mut low, mut high) = (element.rank(low[at]), element.rank(high[at]));
        if modulo_bits > 0 {
            high = low + (high - low).rem_euclid(1 << element.bits());
        } else if [low, high].iter().any(|end| end.abs() > greatest + 1) {
            // No number lies next to a NaN.
            (low, high) = (1, 0);
        } else {
            (low, high) = (low.max(least), high.min(greatest));
        }
        let (plus_inf, minus_inf, nan) = (may_be.plus_inf[at], may_be.minus_inf[at], may_be.nan[at]);
        match low > high && !(element.is_float() && (plus_inf || minus_inf || nan)) {
            true => Err(format!("`{prefix}low[{at}]` is above `high[{at}]` and no flag is set, so it admits nothing")),
            false => Ok(Interval { low, high, modulo_bits, plus_inf, minus_inf, nan }),
        }
    };
    let stored = Stored {
        nominal: element.pack(&nominal),
        bounds: (0..count).map(interval).collect::<Result<_>>()?,
        unwritten: written.unwritten,
        signed_zeros: written.signed_zeros,
        tolerance: written.tolerance.unwrap_or_default(),
    };
    let initial =
        written.initial.map(|words| bits(&words, words.len(), "initial").map(|bits| element.pack(&bits).into()));
    Ok(Output { name: name.cloned(), element, stored: Arc::new(stored), initial: initial.transpose()? })
}

fn vector(value: &Value, title: String, is_ours: bool) -> Result<Vector> {
    let written: format::Vector = if is_ours { parse(value, "")? } else { format::Vector::default() };
    let (inputs, outputs) = if is_ours {
        let inputs = written.inputs.iter().map(|(name, value)| input(name, value, &format!("inputs.{name}"), None));
        (
            inputs.collect::<Result<_>>()?,
            written.outputs.iter().map(|(name, value)| output(Some(name), value)).collect::<Result<_>>()?,
        )
    } else {
        let outputs = vec![output(None, value)?];
        let arrays = value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, field)| field.get("bits").or(field.get("shape")).is_some());
        (arrays.map(|(name, array)| input(name, array, name, value["dtype"].as_str())).collect::<Result<_>>()?, outputs)
    };
    Ok(Vector { title, testset: written.testset, device: written.device, params: written.params, inputs, outputs })
}

/// `name` is how messages show the file.
pub fn read(path: &Path, name: &str) -> Result<Vec<Vector>> {
    let text = files::read_text(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    from_text(&text, name)
}

fn from_text(text: &str, name: &str) -> Result<Vec<Vector>> {
    let file: Value = serde_json::from_str(text).map_err(|error| format!("{name}:{}: {error}", error.line()))?;
    let is_ours = match file.get("format") {
        Some(format) if format != FORMAT => return Err(format!("{name} is {format}, and this release reads {FORMAT}")),
        format => format.is_some(),
    };
    let list = if is_ours {
        file["vectors"].as_array().map_or(&[][..], Vec::as_slice)
    } else {
        file.as_array().map_or(std::slice::from_ref(&file), Vec::as_slice)
    };
    if list.is_empty() {
        return Err(format!("{name} holds no vectors"));
    }
    let one = |(index, value): (usize, &Value)| {
        let title = format!("{name}, vector {index}");
        vector(value, title.clone(), is_ours).map_err(|message| format!("{title}: {message}"))
    };
    list.iter().enumerate().map(one).collect()
}

impl Vector {
    /// Puts its inputs in the arguments of their names, and its outputs in the reference.
    pub fn fill(&self, spec: &mut CaseSpec) -> Result<()> {
        self.try_fill(spec).map_err(|message| format!("{}: {message}", self.title))
    }

    fn try_fill(&self, spec: &mut CaseSpec) -> Result<()> {
        let fits = |name: &str, (has, bytes): (Element, usize), (needs, count): (Element, usize)| match () {
            () if has != needs => {
                Err(format!("`{name}` has the dtype {}, and the testset has {}", dtype(has), dtype(needs)))
            }
            () if bytes != count * has.bytes() => {
                Err(format!("`{name}` has {} elements, and the testset has {count}", bytes / has.bytes()))
            }
            () => Ok(()),
        };
        let (calls, mut results) = (spec.calls as usize, Vec::new());
        let mut result = |name: &str, element: Element, len: usize| {
            let is_its = |output: &&Output| output.name.as_deref().map_or(results.is_empty(), |own| own == name);
            let output = self.outputs.iter().find(is_its).ok_or_else(|| format!("there is no output for `{name}`"))?;
            fits(
                output.name.as_deref().unwrap_or("reference"),
                (output.element, output.stored.nominal.len()),
                (element, len * calls),
            )?;
            results.push(output.stored.clone());
            Ok::<_, String>(output.initial.clone())
        };
        for arg in &mut spec.args {
            let given = self.inputs.iter().find(|input| input.name == *arg.name);
            let (data, element, count, is_read) = match &mut arg.kind {
                ArgKind::Scalar(scalar) => (&mut scalar.data, scalar.ty.element, 1, true),
                ArgKind::Array(array) => {
                    let (element, count, is_read) =
                        (array.ty.element, array.len * if array.per_call { calls } else { 1 }, array.is_read());
                    let initial = array.check.map(|_| result(&arg.name, element, array.len)).transpose()?.flatten();
                    if let Some(initial) = initial.filter(|_| array.role == ArrayRole::Output) {
                        fits(&format!("{}.initial", arg.name), (element, initial.len()), (element, count))?;
                        array.data = Data::Bytes(initial);
                    }
                    (&mut array.data, element, count, is_read)
                }
                ArgKind::Custom { .. } => continue,
            };
            match given {
                Some(given) => {
                    fits(&arg.name, (given.element, given.bytes.len()), (element, count))?;
                    *data = if count == 1 {
                        Data::Repeat(element.load(&given.bytes, 0))
                    } else {
                        Data::Bytes(given.bytes.clone())
                    };
                }
                None if is_read && matches!(data, Data::Random { .. }) => {
                    return Err(format!("there is no input `{}`, and the testset gives it no `value`", arg.name));
                }
                None => {}
            }
        }
        if let Some(returns) = &spec.returns {
            result(
                "return",
                if let ReturnKind::Value { ty, .. } = returns.kind { ty.element } else { Element::I64 },
                1,
            )?;
        }
        if let Some(unused) = self.inputs.iter().find(|input| spec.args.iter().all(|arg| *arg.name != input.name)) {
            return Err(format!("the testset has no argument for the input `{}`", unused.name));
        }
        spec.reference = Reference::Stored(results);
        Ok(())
    }
}

#[cfg(test)]
mod fuzzed {
    #[test]
    fn any_text_is_read_or_refused_by_name() {
        let exactref = br#"[{"dtype":"float32","x":{"shape":[1,2],"bits":["3f800000","00000001"]},
            "reference":{"shape":[1],"bits":["3f800000"]},"low":["3f7fffff"],"high":["3f800001"],"may_be":{"nan":[false]}}]"#;
        let ours = include_bytes!("../../../tests/fixtures/stored-v1/golden/halve_f32.json");
        let whole = include_bytes!("../../../tests/fixtures/stored-v1/golden/halve_i16.json");
        crate::base::fuzz::mutations(&[exactref, ours, whole], |bytes| {
            match super::from_text(&String::from_utf8_lossy(bytes), "v.json") {
                Ok(vectors) => assert!(!vectors.is_empty()),
                Err(message) => assert!(message.starts_with("v.json")),
            }
        });
    }
}
