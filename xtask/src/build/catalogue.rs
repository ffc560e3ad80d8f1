//! A catalogue holds all of the user's code for one target, whether or not a test needs that code. Coverage reads in it
//! what there is to cover.

use std::collections::HashSet;
use std::sync::Arc;

use super::family::LinkOutput;
use super::object::Object;
use super::{Program, Target, link};
use crate::base::parallel;
use crate::config::Sources;

/// A volume is linked and read again when one of its sources changes, so volumes are small.
const MOST_OBJECTS: usize = 32;

#[derive(Default)]
pub struct Catalogue {
    /// Linked files that never run. Together they hold every function.
    pub volumes: Vec<Arc<Program>>,
    /// The sources that are in no volume, because they do not compile or link.
    pub left_out: Vec<String>,
}

/// The objects of one volume. No two define the same function, since one of those would lose its name.
#[derive(Default)]
struct Volume<'a> {
    objects: Vec<&'a Arc<Object>>,
    functions: HashSet<&'a str>,
}

impl Catalogue {
    /// Compiles the whole library, and the sources of `testsets`, each of which has its id and its settings.
    pub fn build(target: &Target<'_>, testsets: &[(&str, &Sources)]) -> Self {
        let mut pools = vec![target.usual_library()];
        pools.extend(testsets.iter().map(|(id, own)| Arc::new(target.own_pool(own, id))));
        parallel::map(&pools, |pool| pool.compile_all(target));

        let mut catalogue = Self::default();
        let mut objects = Vec::new();
        for pool in &pools {
            objects.extend(pool.objects());
            let name = |member: usize| target.settings.compiler.name_of(&pool.index.files[member]);
            catalogue.left_out.extend(pool.broken().iter().map(|broken| name(broken.member)));
        }
        let mut seen = HashSet::new();
        // A source with a `main` is a program of its own.
        objects.retain(|object| seen.insert(object.blob) && !object.symbols.defines_strongly("main"));

        let script = target.settings.unpacked.join("linker/catalogue.ld");
        let flags = target.toolchain.family.link_flags(LinkOutput::Catalogue { script: &script });
        let volumes = into_volumes(&objects);
        let linked = parallel::map(&volumes, |volume| link::link(target, &volume.objects, &flags));
        for (volume, program) in volumes.iter().zip(linked) {
            match program {
                Ok(program) => catalogue.volumes.push(program),
                Err(_) => catalogue.left_out.extend(volume.objects.iter().map(|object| object.name.clone())),
            }
        }
        catalogue
    }
}

fn into_volumes(objects: &[Arc<Object>]) -> Vec<Volume<'_>> {
    let mut volumes: Vec<Volume<'_>> = Vec::new();
    for object in objects {
        let functions = || object.symbols.functions.iter().map(String::as_str);
        let has_room = |volume: &Volume<'_>| {
            volume.objects.len() < MOST_OBJECTS && !functions().any(|function| volume.functions.contains(function))
        };
        let index = volumes.iter().position(has_room).unwrap_or_else(|| {
            volumes.push(Volume::default());
            volumes.len() - 1
        });
        volumes[index].objects.push(object);
        volumes[index].functions.extend(functions());
    }
    volumes
}
