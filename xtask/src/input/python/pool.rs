//! Starts workers as they are needed, and turns their errors into diagnostics.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::worker::Worker;
use crate::base::{Cache, Diagnostic, Location, Memo, Result, SourceFile, assets, files};
use crate::config::Project;
use crate::config::tools::Tool;
use crate::spec::CType;

/// For loading a file, and for resolving one point. Python stops itself then, and says where it was.
const SCRIPT_TIME: Duration = Duration::from_secs(60);

/// Threads wait for each other's workers this long in all before another one starts, which costs about half as much.
const PATIENCE: Duration = Duration::from_millis(250);

/// A file and a line.
pub type Place = (PathBuf, usize);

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

struct Idle {
    workers: Vec<Worker>,
    /// What is left of `PATIENCE`.
    patience: Duration,
}

pub struct Python {
    pub tool: Tool,
    root: PathBuf,
    cache: PathBuf,
    /// The interpreter, and the script that it runs.
    command: OnceLock<Result<(PathBuf, PathBuf)>>,
    greeting: OnceLock<Greeting>,
    /// No worker has read any file before this time.
    pub started: SystemTime,
    idle: Mutex<Idle>,
    returned: Condvar,
    sources: Memo<PathBuf, Arc<SourceFile>>,
    places: Memo<Place, Location>,
}

impl Python {
    pub fn new(project: &Project) -> Self {
        Self {
            tool: project.python(),
            root: project.root.clone(),
            cache: project.cache_folder(),
            command: OnceLock::new(),
            greeting: OnceLock::new(),
            started: SystemTime::now(),
            idle: Idle { workers: Vec::new(), patience: Duration::ZERO }.into(),
            returned: Condvar::new(),
            sources: Memo::default(),
            places: Memo::default(),
        }
    }

    pub fn command(&self) -> Result<&(PathBuf, PathBuf)> {
        let prepare = || {
            let folder = assets::unpack(&Cache::open(self.cache.clone())?, "python", &[&assets::PYTHON])?;
            Ok((self.tool.require()?, folder.join("main.py")))
        };
        self.command.get_or_init(prepare).as_ref().map_err(Clone::clone)
    }

    /// `None` where it is time to start one.
    fn await_idle(&self) -> Option<Worker> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        while idle.workers.is_empty() && !idle.patience.is_zero() {
            let (since, patience) = (Instant::now(), idle.patience);
            idle = self.returned.wait_timeout(idle, patience).unwrap_or_else(PoisonError::into_inner).0;
            idle.patience = idle.patience.saturating_sub(since.elapsed());
        }
        if idle.workers.is_empty() {
            idle.patience = PATIENCE;
        }
        idle.workers.pop()
    }

    fn take(&self) -> Result<Worker> {
        let (interpreter, main) = self.command()?;
        if let Some(worker) = self.await_idle() {
            return Ok(worker);
        }
        let failed = |error: String| self.lost(Diagnostic::io("start", interpreter, error));
        let mut worker = Worker::start(interpreter, main).map_err(|error| failed(error.to_string()))?;
        let dtype =
            |ty: CType| (ty.name.to_owned(), format!("{}{}", &ty.element.member()[..1], ty.element.bytes()).into());
        let dtypes: Map<String, Value> = CType::names().flat_map(CType::named).map(dtype).collect();
        let greeting = json!({ "call": "greet", "seconds": SCRIPT_TIME.as_secs(), "dtypes": dtypes });
        let (reply, _) = worker.ask(greeting.to_string().as_bytes(), &[], SCRIPT_TIME).map_err(failed)?;
        let outcome = serde_json::from_slice(&reply).map_err(|error| failed(error.to_string()))?;
        let _ = self.greeting.set(self.result(outcome).map_err(|error| self.lost(error))?);
        Ok(worker)
    }

    fn give_back(&self, worker: Worker) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).workers.push(worker);
        self.returned.notify_one();
    }

    /// Nobody should wait for a worker that has ended.
    fn lost(&self, why: Diagnostic) -> Diagnostic {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).patience = Duration::ZERO;
        self.returned.notify_one();
        why
    }

    /// Starts the first worker, if there has been none.
    pub fn greeting(&self) -> Result<&Greeting> {
        if self.greeting.get().is_none() {
            self.give_back(self.take()?);
        }
        Ok(self.greeting.get().expect("a worker that has started has greeted"))
    }

    pub fn require_numpy(&self) -> Result<()> {
        if self.greeting()?.has_numpy {
            return Ok(());
        }
        let interpreter = self.command()?.0.display();
        let fix = format!(
            "pass --install-tools for a virtual environment, or run `{interpreter} -m pip install 'numpy<2'` \
             (`numpy` from Python 3.13 on), or name another interpreter as `python` or CROSSCHECK_PYTHON"
        );
        Err(Diagnostic::new(format!("Python references need numpy, and {interpreter} lacks it")).hint(fix))
    }

    /// `request` is an object. `more` is the time that it may take beyond that for loading `script`.
    pub fn ask<T: DeserializeOwned>(
        &self,
        script: &Path,
        mut request: Value,
        data: &[u8],
        more: Duration,
    ) -> Result<(T, Vec<u8>)> {
        (request["path"], request["seconds"]) = (script.to_string_lossy().into(), SCRIPT_TIME.as_secs().into());
        let of_script = |message: String| self.at(&(script.to_owned(), 1)).error(message);
        let mut worker = self.take()?;
        let limit = SCRIPT_TIME + more + Duration::from_secs(5);
        let (json, data) =
            worker.ask(request.to_string().as_bytes(), data, limit).map_err(|why| self.lost(of_script(why)))?;
        self.give_back(worker);
        let outcome = serde_json::from_slice(&json)
            .map_err(|error| of_script(format!("a value is of the wrong kind: {error}")))?;
        Ok((self.result(outcome)?, data))
    }

    pub fn result<T>(&self, outcome: Outcome<T>) -> Result<T> {
        match outcome {
            Outcome::Ok(value) => Ok(value),
            Outcome::Error { message, file, line, hint } => {
                Err(Diagnostic { message, at: Some(self.at(&(file, line))), hint })
            }
        }
    }

    pub fn at(&self, place @ (path, line): &Place) -> Location {
        let unreadable = |_| {
            Arc::new(SourceFile {
                name: files::relative(path, &self.root),
                folder: self.root.clone(),
                text: "\n".repeat(*line),
            })
        };
        let source = || SourceFile::read(path, &self.root).unwrap_or_else(unreadable);
        self.places.get(place.clone(), || self.sources.get(path.clone(), source).at_line(*line))
    }
}
