//! Reads the single fields of a golden vector. Each error names its field by a dotted path, such as `inputs.x.bits`.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Result;
use super::format::dtype;
use crate::spec::Element;

/// The path of a field within a vector. The vector itself has the empty path.
#[derive(Clone, Default)]
pub struct FieldPath(String);

impl FieldPath {
    pub fn join(&self, key: &str) -> Self {
        if self.0.is_empty() { Self(key.to_owned()) } else { Self(format!("{}.{key}", self.0)) }
    }
}

impl std::fmt::Display for FieldPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

pub fn parse<T: DeserializeOwned>(value: &Value, field: &FieldPath) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let is_about_the_whole = error.path().iter().next().is_none();
        if !is_about_the_whole {
            format!("`{}`: {}", field.join(&error.path().to_string()), error.inner())
        } else if field.0.is_empty() {
            error.inner().to_string()
        } else {
            format!("{field}: {}", error.inner())
        }
    })
}

/// Finds the machine type that the `dtype` of `owner` names.
pub fn element_named(name: &str, owner: &FieldPath) -> Result<Element> {
    let element = Element::ALL.into_iter().find(|element| dtype(*element) == name);
    element.ok_or_else(|| format!("`{}`: the type `{name}` is not supported", owner.join("dtype")))
}

pub fn check_count<T>(items: &[T], count: usize, field: &FieldPath) -> Result<()> {
    if items.len() != count {
        return Err(format!("`{field}` has {} elements, and {count} are needed", items.len()));
    }
    Ok(())
}

/// Reads the bits of `count` elements. Each word has exactly as many hex digits as its type is wide.
pub fn hex_words(words: &[String], count: usize, element: Element, field: &FieldPath) -> Result<Vec<u64>> {
    check_count(words, count, field)?;
    let width = 2 * element.bytes();
    let mut all_bits = Vec::with_capacity(count);
    for (index, word) in words.iter().enumerate() {
        let digits = word.strip_prefix("0x").unwrap_or(word);
        let is_hex = digits.len() == width && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        match u64::from_str_radix(digits, 16) {
            Ok(bits) if is_hex => all_bits.push(bits),
            _ => {
                return Err(format!("`{field}[{index}]` is {word:?}, and {} takes {width} hex digits", dtype(element)));
            }
        }
    }
    Ok(all_bits)
}

/// The number of elements in an array of this shape.
pub fn element_count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, side| count.saturating_mul(*side))
}
