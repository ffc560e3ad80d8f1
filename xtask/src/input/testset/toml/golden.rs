//! The key `reference = { vectors = … }`: which golden vectors each test has, and which variables those vectors bring.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use minijinja::{Value, context};

use super::variables::TRIAL;
use crate::base::{Location, Node, Result, Table, files, text};
use crate::input::testset::expression::Template;
use crate::input::testset::names::Names;
use crate::input::testset::scope::{Binding, Scope, param_value};
use crate::input::testset::{Axis, Values, Variant};
use crate::input::vectors::{self, Vector};
use crate::spec::{Param, Point};

/// The variable that numbers a test's vectors.
const VECTOR: &str = "vector";

pub struct Golden {
    pub at: Location,
    pub files: Vec<PathBuf>,
    tests: Vec<TestVectors>,
    /// The inputs whose shapes expressions may read, as in `x.shape[0]`.
    named_inputs: Vec<String>,
}

/// The vectors of one test, or the reason why its file cannot be read.
struct TestVectors {
    variant: Variant,
    selection: Result<Selection>,
}

/// Some of the vectors in a file.
struct Selection {
    file: Arc<Vec<Vector>>,
    indices: Vec<usize>,
}

impl Golden {
    /// Reads the files of vectors, if the testset's reference names any. The vectors' variables are added to `names`.
    /// `scopes` has the scope of each variant.
    pub fn read(
        id: &str,
        testset: &Table,
        variants: &[Variant],
        scopes: &[Arc<Scope>],
        names: &mut Names,
    ) -> Result<Option<Self>> {
        let reference = testset.get("reference").and_then(|node| node.map().ok());
        let Some(node) = reference.and_then(|table| table.get("vectors")) else { return Ok(None) };
        let own_variables = own_variables(testset)?;
        let file_name = Template::read(node, names)?;

        // The file's name may depend on the version, so tests may or may not share a file.
        let mut files_by_name = HashMap::new();
        let mut tests = Vec::new();
        for (variant, scope) in variants.iter().zip(scopes) {
            let name = file_name.render(scope)?;
            let file = files_by_name.entry(name).or_insert_with_key(|name| read_file(name, node));
            let selection = file.clone().map(|file| Selection::for_test(file, id, variant));
            tests.push(TestVectors { variant: variant.clone(), selection });
        }
        // Without any file the vectors' variables are unknown, and an error about those would hide the real one.
        let has_no_file = files_by_name.values().all(Result::is_err);
        if has_no_file && let Some(TestVectors { selection: Err(error), .. }) = tests.first() {
            return Err(error.clone());
        }

        let mut param_names = BTreeSet::from([VECTOR]);
        let mut input_names = BTreeSet::new();
        for vector in files_by_name.values().flatten().flat_map(|file| file.iter()) {
            param_names.extend(vector.params.keys().map(String::as_str));
            input_names.extend(vector.inputs.iter().map(|input| input.name.as_str()));
        }
        declare_free_names(param_names, &own_variables, names);
        let named_inputs = declare_free_names(input_names, &own_variables, names);
        let files = files_by_name.keys().map(|name| files::join(&node.at.file.folder, name)).collect();
        Ok(Some(Self { at: node.at.clone(), files, tests, named_inputs }))
    }

    fn selection(&self, variant: &Variant) -> Result<&Selection> {
        let is_its =
            |test: &&TestVectors| test.variant.device == variant.device && test.variant.version == variant.version;
        let test = self.tests.iter().find(is_its).expect("every variant of the testset has an entry");
        test.selection.as_ref().map_err(Clone::clone)
    }

    /// The vectors take the place of the trials, and of each sweep whose variable the vectors set.
    pub fn replace_axes(&self, variant: &Variant, mut axes: Vec<Axis>) -> Result<Vec<Axis>> {
        let first_vector = self.vector(variant, &Point::default())?;
        axes.retain(|axis| &*axis.name != TRIAL && !first_vector.params.contains_key(&*axis.name));
        let count = self.selection(variant)?.indices.len();
        axes.push(Axis { name: VECTOR.into(), values: Values::indices(count) });
        Ok(axes)
    }

    /// The vector that `point` names, or else the first vector.
    pub fn vector(&self, variant: &Variant, point: &Point) -> Result<&Vector> {
        let selection = self.selection(variant)?;
        let number = point.get(VECTOR).unwrap_or(&Param::Integer(0));
        if let Param::Integer(number) = number
            && let Ok(number) = usize::try_from(*number)
            && let Some(&index) = selection.indices.get(number)
        {
            return Ok(&selection.file[index]);
        }
        let last = selection.indices.len() - 1;
        Err(self.at.error(format!("there is no vector {number}: the last is {last}")))
    }

    /// The variables by which expressions see the shapes of a vector's inputs.
    pub fn shapes(&self, vector: &Vector) -> Vec<Binding> {
        let mut bindings = Vec::new();
        for input in &vector.inputs {
            if self.named_inputs.contains(&input.name) {
                let shape: Value = input.shape.iter().map(|&side| param_value(&Param::Integer(side as i128))).collect();
                bindings.push((input.name.as_str().into(), context! { shape }));
            }
        }
        bindings
    }
}

impl Selection {
    /// A file may hold the vectors of several testsets and devices. A test takes its own, if the file has any.
    fn for_test(file: Arc<Vec<Vector>>, id: &str, variant: &Variant) -> Self {
        let mut selection = Self { indices: (0..file.len()).collect(), file };
        selection.prefer(|vector| vector.testset.as_deref() == Some(id));
        selection.prefer(|vector| vector.device.as_ref() == Some(&variant.device));
        selection
    }

    /// Keeps only the preferred vectors, unless that would leave none.
    fn prefer(&mut self, is_preferred: impl Fn(&Vector) -> bool) {
        if self.indices.iter().any(|&index| is_preferred(&self.file[index])) {
            self.indices.retain(|&index| is_preferred(&self.file[index]));
        }
    }
}

fn read_file(name: &str, node: &Node) -> Result<Arc<Vec<Vector>>> {
    let path = files::join(&node.at.file.folder, name);
    let vectors = vectors::read(&path, name).map_err(|message| node.at.error(message))?;
    Ok(Arc::new(vectors))
}

/// The variables that the testset goes on to declare itself.
fn own_variables(testset: &Table) -> Result<Vec<&str>> {
    let entries = testset.entries_of("sweep")?.iter().chain(testset.entries_of("derive")?);
    Ok(entries.map(|entry| entry.key.as_str()).collect())
}

/// Adds each of the `candidates` that can name a new variable to `names`, and gives those that were added.
fn declare_free_names(candidates: BTreeSet<&str>, own_variables: &[&str], names: &mut Names) -> Vec<String> {
    let mut added = Vec::new();
    for name in candidates {
        if text::is_identifier(name) && !own_variables.contains(&name) && !names.contains(name) {
            names.add(name);
            added.push(name.to_owned());
        }
    }
    added
}
