//! A golden vector that has been read and checked: the inputs of one case, and what its outputs may be.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::spec::{Element, Param, Point, Stored};

pub struct Vector {
    /// The file and the vector's place in that file, for messages.
    pub(super) title: String,
    pub testset: Option<String>,
    pub device: Option<String>,
    pub params: Map<String, Value>,
    pub inputs: Vec<VectorInput>,
    pub(super) outputs: Vec<VectorOutput>,
}

pub struct VectorInput {
    pub name: String,
    pub shape: Vec<usize>,
    pub(super) element: Element,
    pub(super) bytes: Arc<[u8]>,
}

pub(super) struct VectorOutput {
    /// ExactRef's one output has no name.
    pub name: Option<String>,
    pub element: Element,
    pub stored: Arc<Stored>,
    /// What the buffer holds before the call.
    pub initial: Option<Arc<[u8]>>,
}

impl Vector {
    /// The variables that the vector sets.
    pub fn params(&self) -> Point {
        Point(self.params.iter().map(|(name, value)| (name.as_str().into(), Param::from_json(value))).collect())
    }
}
