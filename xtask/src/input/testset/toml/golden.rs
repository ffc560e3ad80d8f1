//! `reference = { vectors = … }`: the files of a testset's tests, and the variables that they bring.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use minijinja::{Value, context};

use crate::base::{Location, Node, Result, files, text};
use crate::input::testset::Variant;
use crate::input::testset::expression::{Names, Scope, Template, param_value};
use crate::input::vectors::{self, Vector};
use crate::spec::{Param, Point};

pub struct Golden {
    pub at: Location,
    pub files: Vec<std::path::PathBuf>,
    /// By device and version.
    tests: HashMap<(String, String), Result<Selected>>,
    /// The inputs that expressions see by name.
    shapes: Vec<String>,
}

struct Selected {
    file: Arc<Vec<Vector>>,
    indices: Vec<usize>,
}

impl Golden {
    /// Adds the vectors' names to `names`, except those that the testset goes on to declare, which are `taken`.
    pub fn read(
        node: &Node,
        id: &str,
        scopes: &[(&Variant, Arc<Scope>)],
        names: &mut Names,
        taken: &[&str],
    ) -> Result<Self> {
        let (template, mut loaded, mut tests) = (Template::read(node, names)?, HashMap::new(), HashMap::new());
        for (variant, scope) in scopes {
            let name = template.render(scope)?;
            let read = || {
                vectors::read(&files::join(&node.at.file.folder, &name), &name)
                    .map(Arc::new)
                    .map_err(|message| node.at.error(message))
            };
            let selected = loaded.entry(name.clone()).or_insert_with(read).clone().map(|file: Arc<Vec<Vector>>| {
                let mut indices: Vec<usize> = (0..file.len()).collect();
                type Tag = fn(&Vector) -> Option<&str>;
                let tags: [(Tag, &str); 2] =
                    [(|vector| vector.testset.as_deref(), id), (|vector| vector.device.as_deref(), &variant.device)];
                for (tag, own) in tags {
                    if indices.iter().any(|&at| tag(&file[at]) == Some(own)) {
                        indices.retain(|&at| tag(&file[at]) == Some(own));
                    }
                }
                Selected { file, indices }
            });
            tests.insert((variant.device.clone(), variant.version.clone()), selected);
        }
        // Without any file, its names are unknown, and that would be the error shown.
        if let Some(Err(error)) = loaded.values().next().filter(|_| loaded.values().all(Result::is_err)) {
            return Err(scopes
                .iter()
                .find_map(|(variant, _)| tests.remove(&(variant.device.clone(), variant.version.clone()))?.err())
                .unwrap_or(error.clone()));
        }
        let all = || loaded.values().flatten().flat_map(|file| file.iter());
        let mut add = |found: BTreeSet<&String>| {
            let is_free = |name: &&String| {
                text::is_identifier(name) && !taken.contains(&name.as_str()) && !names.known.contains(name)
            };
            let free: Vec<String> = found.into_iter().filter(is_free).cloned().collect();
            names.known.extend(free.clone());
            free
        };
        add(all().flat_map(|vector| vector.params.keys()).chain([&"vector".to_owned()]).collect());
        let shapes = add(all().flat_map(|vector| &vector.inputs).map(|input| &input.name).collect());
        let files = loaded.keys().map(|name| files::join(&node.at.file.folder, name)).collect();
        Ok(Self { at: node.at.clone(), files, tests, shapes })
    }

    fn selected(&self, variant: &Variant) -> Result<&Selected> {
        self.tests[&(variant.device.clone(), variant.version.clone())].as_ref().map_err(Clone::clone)
    }

    pub fn count(&self, variant: &Variant) -> Result<usize> {
        Ok(self.selected(variant)?.indices.len())
    }

    /// The vector that `point` names, or the first.
    pub fn vector(&self, variant: &Variant, point: &Point) -> Result<&Vector> {
        let (Selected { file, indices }, number) =
            (self.selected(variant)?, point.get("vector").unwrap_or(&Param::Integer(0)));
        let index = if let Param::Integer(number) = number {
            usize::try_from(*number).ok().and_then(|at| indices.get(at))
        } else {
            None
        };
        index
            .map(|&at| &file[at])
            .ok_or_else(|| self.at.error(format!("there is no vector {number}: the last is {}", indices.len() - 1)))
    }

    pub fn params(vector: &Vector) -> Point {
        Point(vector.params.iter().map(|(name, value)| (name.as_str().into(), Param::from_json(value))).collect())
    }

    pub fn shapes(&self, vector: &Vector) -> Vec<(Arc<str>, Value)> {
        let seen = vector.inputs.iter().filter(|input| self.shapes.contains(&input.name));
        let shape =
            |sides: &[usize]| sides.iter().map(|&side| param_value(&Param::Integer(side as i128))).collect::<Value>();
        seen.map(|input| (input.name.as_str().into(), context! { shape => shape(&input.shape) })).collect()
    }
}
