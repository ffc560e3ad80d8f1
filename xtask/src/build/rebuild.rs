//! Builds a program again, with another text for some of the user's sources and headers.
//!
//! Only the objects that have read an edited file are compiled again. The user's files are never written. The cache
//! keeps the edited objects, since compiling them is half of the work. It does not keep the programs, which are large.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object::{Object as _, ObjectSegment};

use super::compile::Origin;
use super::mirror::{Edits, Mirror};
use super::object::Object;
use super::{Program, Target};
use crate::base::process::RunOptions;
use crate::base::{Diagnostic, Key, Memo, Result, verbose};

/// This name is part of the key of every edited object in the cache.
const ENTRY_FORM: &str = "edited object 1";

/// What all the edited builds for one target share.
pub struct Rebuilder<'a> {
    target: Target<'a>,
    /// The user's files that each object has read, by the object's blob.
    files: Memo<Key, Arc<[ReadFile]>>,
    /// The hash of each object as a mirror without edits gives it, by the object's blob.
    unedited: Memo<Key, Result<Key>>,
    /// The lasting key of each object's compilation, by the object's blob.
    lasting_keys: Memo<Key, Option<Key>>,
}

struct ReadFile {
    /// The path by which the compiler has opened the file.
    path: PathBuf,
    canonical: PathBuf,
}

/// What has come of the edits.
pub enum Rebuilt<T> {
    /// The compiler or the linker has refused them, in these words.
    Refused(String),
    SameCode,
    Changed(T),
}

/// The builds of one set of edits. Their files are removed with it.
pub struct EditedBuild<'e> {
    edits: &'e Edits,
    scratch: tempfile::TempDir,
    /// The file of each object that is compiled again, or the compiler's refusal, by the original's blob.
    objects: HashMap<Key, Result<PathBuf, String>>,
}

impl<'a> Rebuilder<'a> {
    /// The programs that are built again must have been built with the settings of `target`.
    pub fn new(target: Target<'a>) -> Self {
        Self { target, files: Memo::default(), unedited: Memo::default(), lasting_keys: Memo::default() }
    }

    /// The canonical paths of the user's sources and headers that have gone into `program`.
    pub fn users_files(&self, program: &Program) -> BTreeSet<PathBuf> {
        let root = &self.target.settings.compiler.root;
        let compiler = self.target.toolchain.path.canonicalize().unwrap_or_default();
        let installation = compiler.ancestors().nth(2).filter(|folder| !root.starts_with(folder));
        let mut all = BTreeSet::new();
        for object in &program.objects {
            all.extend(self.files_of(object).iter().map(|file| file.canonical.clone()));
        }
        all.retain(|file| installation.is_none_or(|folder| !file.starts_with(folder)));
        all
    }

    fn files_of(&self, object: &Object) -> Arc<[ReadFile]> {
        let compiler = &self.target.settings.compiler;
        self.files.get(object.blob, || {
            let paths = object.inputs.users_files(&compiler.root).filter(|path| !compiler.cache.holds(path));
            let read = |path: &PathBuf| Some(ReadFile { path: path.clone(), canonical: path.canonicalize().ok()? });
            paths.filter(|path| path.is_file()).filter_map(read).collect()
        })
    }

    fn unedited_hash(&self, object: &Object) -> Result<Key> {
        self.unedited.get(object.blob, || {
            let edits = Edits::new();
            let mut build = self.start(&edits)?;
            match build.compile(self, object)? {
                Ok(file) => Ok(Key::of_bytes(&read(&file)?)),
                Err(refusal) => Err(Diagnostic::new(format!("a copy of {} does not compile:\n{refusal}", object.name))),
            }
        })
    }

    /// The key under which the cache keeps `object` with `edits`. What the cache does not keep unedited has none.
    fn cache_key(&self, object: &Object, origin: &Origin, edits: &Edits) -> Option<Key> {
        let Target { toolchain, settings, .. } = &self.target;
        let unedited = self.lasting_keys.get(object.blob, || settings.compiler.lasting_key(origin))?;
        let files = self.files_of(object);
        let texts = Vec::from_iter(files.iter().map(|file| edits.get(&file.canonical)));
        Some(Key::of((ENTRY_FORM, unedited, toolchain.family.conventions().quick_compile_flags, texts)))
    }

    /// Starts a build, which the rebuilders of other targets can add to.
    pub fn start<'e>(&self, edits: &'e Edits) -> Result<EditedBuild<'e>> {
        let scratch = self.target.settings.compiler.cache.scratch()?;
        Ok(EditedBuild { edits, scratch, objects: HashMap::new() })
    }
}

impl EditedBuild<'_> {
    /// Compiles the objects of `program` that the edits concern. Gives the files of those that have other code now.
    pub fn objects(&mut self, rebuilder: &Rebuilder<'_>, program: &Program) -> Result<Rebuilt<HashMap<Key, PathBuf>>> {
        let mut changed = HashMap::new();
        for object in &program.objects {
            if !rebuilder.files_of(object).iter().any(|file| self.edits.contains_key(&file.canonical)) {
                continue;
            }
            // A fault of the mirror shows here, and so is not taken for one of the edits.
            let unedited = rebuilder.unedited_hash(object)?;
            match self.compile(rebuilder, object)? {
                Ok(file) if Key::of_bytes(&read(&file)?) == unedited => {}
                Ok(file) => drop(changed.insert(object.blob, file)),
                Err(refusal) => return Ok(Rebuilt::Refused(refusal)),
            }
        }
        Ok(if changed.is_empty() { Rebuilt::SameCode } else { Rebuilt::Changed(changed) })
    }

    /// Compiles and links `program` with the edits.
    pub fn program(&mut self, rebuilder: &Rebuilder<'_>, program: &Program) -> Result<Rebuilt<Arc<Program>>> {
        match self.objects(rebuilder, program)? {
            Rebuilt::Refused(refusal) => Ok(Rebuilt::Refused(refusal)),
            Rebuilt::SameCode => Ok(Rebuilt::SameCode),
            Rebuilt::Changed(objects) => self.link(&rebuilder.target, program, &objects),
        }
    }

    fn compile(&mut self, rebuilder: &Rebuilder<'_>, object: &Object) -> Result<Result<PathBuf, String>> {
        if let Some(compiled) = self.objects.get(&object.blob) {
            return Ok(compiled.clone());
        }
        let Target { toolchain, settings, .. } = &rebuilder.target;
        let compiler = &settings.compiler;
        let unknown = || Diagnostic::new(format!("{} was not compiled from a source", object.name));
        let origin = compiler.origin_of(toolchain, object).ok_or_else(unknown)?;
        let output = self.scratch.path().join(format!("{}.o", object.blob));
        let key = rebuilder.cache_key(object, &origin, self.edits);
        let compiled = if let Some(bytes) = key.and_then(|key| compiler.cache.bytes(key)) {
            fs::write(&output, bytes).map_err(|error| Diagnostic::io("write", &output, error))?;
            Ok(output)
        } else {
            let compiled = self.run_compiler(rebuilder, object, &origin, output)?;
            if let (Some(key), Ok(file)) = (key, &compiled)
                && compiler.fingerprints.to_store(&object.inputs).is_some()
            {
                compiler.cache.put_bytes(key, &read(file)?)?;
            }
            compiled
        };
        self.objects.insert(object.blob, compiled.clone());
        Ok(compiled)
    }

    fn run_compiler(
        &self,
        rebuilder: &Rebuilder<'_>,
        object: &Object,
        origin: &Origin,
        output: PathBuf,
    ) -> Result<Result<PathBuf, String>> {
        let Target { toolchain, settings, .. } = &rebuilder.target;
        let compiler = &settings.compiler;
        let scratch = self.scratch.path();
        let mirror = Mirror { top: scratch.join("mirror"), root: &compiler.root, cache: &compiler.cache };
        let files = rebuilder.files_of(object);
        for file in files.iter() {
            mirror.add(&file.path, self.edits.get(&file.canonical).map(Vec::as_slice))?;
        }
        let source = if compiler.cache.holds(&origin.source) {
            mirror.add_generated(&origin.source, files.iter().map(|file| file.path.as_path()))?
        } else {
            mirror.name_of(&origin.source)
        };

        let mut command = toolchain.command(&mirror.make_root()?, scratch)?;
        command.args(mirror.flags_for(&origin.flags).words()).args(toolchain.family.conventions().quick_compile_flags);
        command.arg("-c").arg(source).arg("-o").arg(&output);
        let reason = format!("compiling an edited copy of {} for {}", object.name, rebuilder.target.title);
        let verbose = verbose::Context::in_scratch(&reason, scratch);
        let finished = toolchain.run(command, RunOptions { is_brief: true, stdout: None, verbose })?;
        Ok(if finished.status.success() { Ok(output) } else { Err(finished.output) })
    }

    fn link(
        &self,
        target: &Target<'_>,
        original: &Program,
        changed: &HashMap<Key, PathBuf>,
    ) -> Result<Rebuilt<Arc<Program>>> {
        let Target { toolchain, settings, .. } = target;
        let compiler = &settings.compiler;
        let scratch = self.scratch.path();
        let elf = scratch.join(format!("{}.elf", original.key));
        let mut command = toolchain.command(&compiler.root, scratch)?;
        for object in &original.objects {
            command.arg(changed.get(&object.blob).cloned().unwrap_or_else(|| compiler.cache.blob_path(object.blob)));
        }
        command.args(&original.flags).args(target.library_flags(&original.flags));
        command.args(toolchain.family.conventions().quick_link_flags).arg("-o").arg(&elf);
        let reason = format!("linking edited code for {}", target.title);
        let verbose = verbose::Context::in_scratch(&reason, scratch);
        let finished = toolchain.run(command, RunOptions { is_brief: true, stdout: None, verbose })?;
        if !finished.status.success() {
            return Ok(Rebuilt::Refused(finished.output));
        }

        let bytes = read(&elf)?;
        if loaded_hash(&bytes) == loaded_hash(&read(&original.elf)?) {
            return Ok(Rebuilt::SameCode);
        }
        let key = Key::of_bytes(&bytes);
        Ok(Rebuilt::Changed(Arc::new(Program {
            key,
            elf,
            core: original.core.clone(),
            inputs: Arc::default(),
            objects: Vec::new(),
            flags: Vec::new(),
        })))
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).map_err(|error| Diagnostic::io("read", file, error))
}

/// A hash of what a program puts into the target's memory.
fn loaded_hash(elf: &[u8]) -> Key {
    let Ok(file) = object::File::parse(elf) else { return Key::of_bytes(elf) };
    Key::of(Vec::from_iter(file.segments().map(|segment| (segment.address(), segment.size(), segment.data().ok()))))
}
