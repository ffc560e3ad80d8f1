//! Reads a file of golden vectors. A file with the field `format` is crosscheck's own, and any other is ExactRef's.

use std::path::Path;

use serde_json::{Map, Value};

use super::fields::{FieldPath, element_count, element_named, hex_words, parse};
use super::format::{self, FORMAT, WrittenVector};
use super::model::{Vector, VectorInput};
use super::{Result, output};
use crate::base::files;

/// `name` is how messages show the file.
pub fn read(path: &Path, name: &str) -> Result<Vec<Vector>> {
    let text = files::read_text(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    from_text(&text, name)
}

pub(super) fn from_text(text: &str, name: &str) -> Result<Vec<Vector>> {
    let file: Value = serde_json::from_str(text).map_err(|error| format!("{name}:{}: {error}", error.line()))?;
    let format = file.get("format");
    if let Some(format) = format
        && format != FORMAT
    {
        return Err(format!("{name} is {format}, and this release reads {FORMAT}"));
    }
    let is_own_format = format.is_some();
    let list: &[Value] = if is_own_format {
        file["vectors"].as_array().map_or(&[], Vec::as_slice)
    } else {
        // ExactRef writes either a list of vectors or a single vector.
        file.as_array().map_or(std::slice::from_ref(&file), Vec::as_slice)
    };
    if list.is_empty() {
        return Err(format!("{name} holds no vectors"));
    }
    let mut vectors = Vec::with_capacity(list.len());
    for (index, value) in list.iter().enumerate() {
        let title = format!("{name}, vector {index}");
        let vector = if is_own_format { own_vector(value, &title) } else { exactref_vector(value, &title) };
        vectors.push(vector.map_err(|message| format!("{title}: {message}"))?);
    }
    Ok(vectors)
}

fn own_vector(value: &Value, title: &str) -> Result<Vector> {
    let root = FieldPath::default();
    let written: WrittenVector = parse(value, &root)?;
    let mut inputs = Vec::new();
    for (name, value) in &written.inputs {
        inputs.push(read_input(name, value, &root.join("inputs").join(name), None)?);
    }
    let mut outputs = Vec::new();
    for (name, value) in &written.outputs {
        outputs.push(output::read(Some(name), value)?);
    }
    Ok(Vector {
        title: title.to_owned(),
        testset: written.testset,
        device: written.device,
        params: written.params,
        inputs,
        outputs,
    })
}

/// In ExactRef's vectors, every field that looks like an array is an input. All arrays share the vector's `dtype`.
fn exactref_vector(value: &Value, title: &str) -> Result<Vector> {
    let outputs = vec![output::read(None, value)?];
    let shared_dtype = value["dtype"].as_str();
    let mut inputs = Vec::new();
    for (name, field) in value.as_object().into_iter().flatten() {
        if field.get("bits").is_some() || field.get("shape").is_some() {
            inputs.push(read_input(name, field, &FieldPath::default().join(name), shared_dtype)?);
        }
    }
    Ok(Vector { title: title.to_owned(), testset: None, device: None, params: Map::new(), inputs, outputs })
}

fn read_input(name: &str, value: &Value, path: &FieldPath, shared_dtype: Option<&str>) -> Result<VectorInput> {
    let written: format::Input = parse(value, path)?;
    let dtype = written.dtype.as_deref().or(shared_dtype).unwrap_or("");
    let element = element_named(dtype, path)?;
    let bits = hex_words(&written.bits, element_count(&written.shape), element, &path.join("bits"))?;
    Ok(VectorInput { name: name.to_owned(), shape: written.shape, element, bytes: element.pack(&bits).into() })
}
