//! The JSON of a file of golden vectors, for reading and for writing. docs/references.md describes each field.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::spec::{Element, Tolerance};

pub const FORMAT: &str = "crosscheck.vectors.v1";

/// The name that a file of vectors has for a machine type, such as `uint8`.
pub fn dtype(element: Element) -> String {
    let kind = if element == Element::Bf16 {
        "bfloat"
    } else if element.is_float() {
        "float"
    } else if element.is_signed() {
        "int"
    } else {
        "uint"
    };
    format!("{kind}{}", element.bits())
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WrittenVector {
    /// A vector names its testset and its device only where the file holds the vectors of several tests that differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub testset: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    pub params: Map<String, Value>,
    pub inputs: Map<String, Value>,
    pub outputs: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Input {
    pub dtype: Option<String>,
    pub shape: Vec<usize>,
    pub bits: Vec<String>,
}

/// For each element of an output, the values other than numbers that the element may have.
#[derive(Default, Serialize, Deserialize)]
pub struct MayBe {
    #[serde(rename = "+inf")]
    pub plus_inf: Vec<bool>,
    #[serde(rename = "-inf")]
    pub minus_inf: Vec<bool>,
    pub nan: Vec<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Output {
    pub dtype: String,
    pub shape: Option<Vec<usize>>,
    pub reference: Vec<String>,
    pub low: Vec<String>,
    pub high: Vec<String>,
    pub may_be: Option<MayBe>,
    /// What the buffer holds before the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modulo_bits: Option<Vec<u8>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unwritten: Vec<bool>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub signed_zeros: bool,
    /// The tolerance that `low` and `high` include already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
}
