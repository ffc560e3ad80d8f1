//! Sends requests to Python, starts workers as they are needed, and turns their errors into diagnostics.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::pool::WorkerPool;
use super::worker::Worker;
use crate::base::{Cache, Diagnostic, Location, Memo, Result, SourceFile, assets, files};
use crate::config::Project;
use crate::config::tools::Tool;
use crate::spec::{CType, Element};

/// The time for loading a file, and for resolving one point. Python stops itself then, and says where it was.
const SCRIPT_TIME: Duration = Duration::from_secs(60);
/// The time that a worker has, beyond a request's own limit, to say that it has stopped itself.
const GRACE_TIME: Duration = Duration::from_secs(5);

/// A file and a line.
pub type Place = (PathBuf, usize);

/// A worker's answer: a value, or an error in the user's script.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome<T> {
    Ok(T),
    Error { message: String, file: PathBuf, line: usize, hint: Option<String> },
}

/// What a worker says of its interpreter.
#[derive(Deserialize)]
pub struct Greeting {
    pub has_numpy: bool,
    /// The interpreter's version, and the folders that it imports from.
    pub installation: Vec<String>,
}

/// The project's Python interpreter, for any number of threads. No process starts before the first request.
pub struct Python {
    pub tool: Tool,
    root: PathBuf,
    cache_folder: PathBuf,
    command: OnceLock<Result<(PathBuf, PathBuf)>>,
    greeting: OnceLock<Greeting>,
    /// No worker has read any file before this time.
    pub started: SystemTime,
    workers: WorkerPool,
    sources: Memo<PathBuf, Arc<SourceFile>>,
    locations: Memo<Place, Location>,
}

impl Python {
    pub fn new(project: &Project) -> Self {
        Self {
            tool: project.python(),
            root: project.root.clone(),
            cache_folder: project.cache_folder(),
            command: OnceLock::new(),
            greeting: OnceLock::new(),
            started: SystemTime::now(),
            workers: WorkerPool::default(),
            sources: Memo::default(),
            locations: Memo::default(),
        }
    }

    /// The interpreter, and the script that a worker runs.
    pub fn command(&self) -> Result<&(PathBuf, PathBuf)> {
        self.command.get_or_init(|| self.prepare_command()).as_ref().map_err(Clone::clone)
    }

    fn prepare_command(&self) -> Result<(PathBuf, PathBuf)> {
        let cache = Cache::open(self.cache_folder.clone())?;
        let folder = assets::unpack(&cache, "python", &[&assets::PYTHON])?;
        Ok((self.tool.require()?, folder.join("main.py")))
    }

    fn take_worker(&self) -> Result<Worker> {
        let (interpreter, main) = self.command()?;
        match self.workers.wait_for_idle() {
            Some(worker) => Ok(worker),
            None => self.start_worker(interpreter, main).inspect_err(|_| self.workers.worker_lost()),
        }
    }

    fn start_worker(&self, interpreter: &Path, main: &Path) -> Result<Worker> {
        let failed = |why: String| Diagnostic::io("start", interpreter, why);
        let mut worker = Worker::start(interpreter, main).map_err(|error| failed(error.to_string()))?;
        let request = json!({ "call": "greet", "seconds": SCRIPT_TIME.as_secs(), "dtypes": numpy_dtypes() });
        let reply = worker.ask(request.to_string().as_bytes(), &[], SCRIPT_TIME).map_err(failed)?;
        let outcome = serde_json::from_slice(&reply.json).map_err(|error| failed(error.to_string()))?;
        let greeting = self.result(outcome)?;
        self.greeting.get_or_init(|| greeting);
        Ok(worker)
    }

    /// Starts the first worker, if there has been none.
    pub fn greeting(&self) -> Result<&Greeting> {
        if self.greeting.get().is_none() {
            self.workers.give_back(self.take_worker()?);
        }
        Ok(self.greeting.get().expect("a worker that has started has greeted"))
    }

    pub fn require_numpy(&self) -> Result<()> {
        if self.greeting()?.has_numpy {
            return Ok(());
        }
        let (interpreter, _) = self.command()?;
        let interpreter = interpreter.display();
        let fix = format!(
            "pass --install-tools for a virtual environment, or run `{interpreter} -m pip install 'numpy<2'` \
             (`numpy` from Python 3.13 on), or name another interpreter as `python` or CROSSCHECK_PYTHON"
        );
        Err(Diagnostic::new(format!("Python references need numpy, and {interpreter} lacks it")).hint(fix))
    }

    /// Sends `request`, which is a JSON object, with the raw bytes `data`. Gives the answer's value and raw bytes.
    ///
    /// `extra_time` is the time that the request may take beyond that for loading `script`.
    pub fn ask<T: DeserializeOwned>(
        &self,
        script: &Path,
        mut request: Value,
        data: &[u8],
        extra_time: Duration,
    ) -> Result<(T, Vec<u8>)> {
        request["path"] = script.to_string_lossy().into();
        request["seconds"] = SCRIPT_TIME.as_secs().into();
        let script_error = |message: String| self.at(&(script.to_owned(), 1)).error(message);
        let mut worker = self.take_worker()?;
        let reply = match worker.ask(request.to_string().as_bytes(), data, SCRIPT_TIME + extra_time + GRACE_TIME) {
            Ok(reply) => reply,
            Err(why) => {
                self.workers.worker_lost();
                return Err(script_error(why));
            }
        };
        self.workers.give_back(worker);
        let outcome = serde_json::from_slice(&reply.json)
            .map_err(|error| script_error(format!("a value is of the wrong kind: {error}")))?;
        Ok((self.result(outcome)?, reply.data))
    }

    /// Turns a script's error into a diagnostic that quotes the script.
    pub fn result<T>(&self, outcome: Outcome<T>) -> Result<T> {
        match outcome {
            Outcome::Ok(value) => Ok(value),
            Outcome::Error { message, file, line, hint } => {
                Err(Diagnostic { message, at: Some(self.at(&(file, line))), hint })
            }
        }
    }

    /// The location of a line that Python has named.
    pub fn at(&self, place: &Place) -> Location {
        let (path, line) = place;
        let source = || self.sources.get(path.clone(), || self.read_source(path, *line));
        self.locations.get(place.clone(), || source().at_line(*line))
    }

    /// A file that cannot be read gets `line_count` empty lines, so that a location in it keeps its number.
    fn read_source(&self, path: &Path, line_count: usize) -> Arc<SourceFile> {
        if let Ok(source) = SourceFile::read(path, &self.root) {
            return source;
        }
        let name = files::relative(path, &self.root);
        Arc::new(SourceFile { name, folder: self.root.clone(), text: "\n".repeat(line_count) })
    }
}

/// numpy's name for each C type, such as `i2` for `int16_t`.
fn numpy_dtypes() -> Map<String, Value> {
    let mut dtypes = Map::new();
    for ty in CType::names().flat_map(CType::named) {
        // numpy has no `__bf16`, so a reference sees those values as `float32`.
        let element = if ty.element == Element::Bf16 { Element::F32 } else { ty.element };
        let kind_letter = &element.member()[..1];
        dtypes.insert(ty.name.to_owned(), format!("{kind_letter}{}", element.bytes()).into());
    }
    dtypes
}
