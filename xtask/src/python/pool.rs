//! Starts workers as they are needed, and turns their errors into diagnostics.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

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

/// A file and a line.
pub type Place = (PathBuf, usize);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome<T> {
    Ok(T),
    Error { message: String, file: PathBuf, line: usize, hint: Option<String> },
}

pub struct Python {
    pub tool: Tool,
    root: PathBuf,
    cache: PathBuf,
    /// The interpreter, and the script that it runs.
    command: OnceLock<Result<(PathBuf, PathBuf)>>,
    has_numpy: OnceLock<bool>,
    idle: Mutex<Vec<Worker>>,
    sources: Memo<PathBuf, Arc<SourceFile>>,
}

impl Python {
    pub fn new(project: &Project) -> Self {
        Self {
            tool: project.python(),
            root: project.root.clone(),
            cache: project.cache_folder(),
            command: OnceLock::new(),
            has_numpy: OnceLock::new(),
            idle: Mutex::default(),
            sources: Memo::default(),
        }
    }

    pub fn command(&self) -> Result<&(PathBuf, PathBuf)> {
        let prepare = || {
            let folder = assets::unpack(&Cache::open(self.cache.clone())?, "python", &[&assets::PYTHON])?;
            Ok((self.tool.require()?, folder.join("main.py")))
        };
        self.command.get_or_init(prepare).as_ref().map_err(Clone::clone)
    }

    fn take(&self) -> Result<Worker> {
        if let Some(worker) = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop() {
            return Ok(worker);
        }
        let (interpreter, main) = self.command()?;
        let failed = |error: String| Diagnostic::io("start", interpreter, error);
        let mut worker = Worker::start(interpreter, main).map_err(|error| failed(error.to_string()))?;
        let dtype =
            |ty: CType| (ty.name.to_owned(), format!("{}{}", &ty.element.member()[..1], ty.element.bytes()).into());
        let dtypes: Map<String, Value> = CType::names().flat_map(CType::named).map(dtype).collect();
        let greeting = json!({ "call": "greet", "seconds": SCRIPT_TIME.as_secs(), "dtypes": dtypes });
        let (reply, _) = worker.ask(greeting.to_string().as_bytes(), &[], SCRIPT_TIME).map_err(failed)?;
        let _ = self.has_numpy.set(matches!(serde_json::from_slice(&reply), Ok(Outcome::Ok(true))));
        Ok(worker)
    }

    fn give_back(&self, worker: Worker) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
    }

    pub fn require_numpy(&self) -> Result<()> {
        self.give_back(self.take()?);
        let interpreter = self.command()?.0.display();
        let fix = format!(
            "run `{interpreter} -m pip install 'numpy<2'`, or let `init --install-tools` make a virtual environment, \
             or name another interpreter as `python` or CROSSCHECK_PYTHON"
        );
        match self.has_numpy.get() {
            Some(true) => Ok(()),
            _ => Err(Diagnostic::new(format!("Python references need numpy, and {interpreter} lacks it")).hint(fix)),
        }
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
        let (json, data) = worker.ask(request.to_string().as_bytes(), data, limit).map_err(of_script)?;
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

    pub fn at(&self, (path, line): &Place) -> Location {
        let unreadable = |_| {
            Arc::new(SourceFile {
                name: files::relative(path, &self.root),
                folder: self.root.clone(),
                text: "\n".repeat(*line),
            })
        };
        self.sources.get(path.clone(), || SourceFile::read(path, &self.root).unwrap_or_else(unreadable)).at_line(*line)
    }
}
