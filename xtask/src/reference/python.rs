//! Expected results from a script's `compute_result`, cached by everything that it was given, read or looked for.
//!
//! An entry of the cache holds the key of a [`Manifest`] and then the results. The entry is valid as long as the
//! files that the manifest lists are unchanged.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::plain_form::expect_in_plain_form;
use super::python_case::{self, PythonCase};
use super::{Expectation, Prepared};
use crate::base::fingerprint::Fingerprints;
use crate::base::{Cache, Diagnostic, Finding, FindingKind, Inputs, Key, Memo, Result, interrupt};
use crate::input::python::Python;
use crate::plan::TestInfo;
use crate::spec::Reference;

/// Runs Python references, for all workers together.
pub struct PythonReferences<'a> {
    python: &'a Python,
    cache: Cache,
    timeout: Duration,
    files: Fingerprints,
    /// By the key of a manifest, its inputs if they are unchanged.
    current: Memo<Key, Option<Arc<Inputs>>>,
    /// The manifests of this run, by a Python worker's description of their inputs.
    manifests: Memo<String, NewManifest>,
    /// What the results so far have depended on, by script.
    used: Mutex<InputsByScript>,
    /// A result's lock is held while that result is computed. Devices mostly have the same cases, and workers reach
    /// them together.
    claims: Memo<Key, Arc<Mutex<()>>>,
}

pub type InputsByScript = HashMap<PathBuf, Vec<Arc<Inputs>>>;

/// Inputs that many results share, and the state of the inputs when the results were computed.
#[derive(Serialize, Deserialize)]
struct Manifest {
    inputs: Arc<Inputs>,
    fingerprint: Key,
}

/// The inputs of a result that was computed in this run.
#[derive(Clone, Default)]
struct NewManifest {
    inputs: Arc<Inputs>,
    /// The manifest's key, if the manifest could be stored.
    key: Option<Key>,
}

/// What xtask/python/xc/inputs.py says of a result.
#[derive(Deserialize)]
struct Dependence {
    /// The JSON of an [`Inputs`].
    inputs: String,
    /// Whether `inputs` is complete.
    is_followed: bool,
}

/// One case's question to its script.
struct Request<'a> {
    script: &'a Path,
    case: PythonCase<'a>,
    data: Vec<u8>,
    /// The key of the results in the cache.
    key: Key,
    /// A search makes up so many inputs that their results would only crowd the cache.
    is_cached: bool,
}

/// What to do if another worker is computing the same results.
#[derive(Clone, Copy)]
enum IfClaimed {
    Skip,
    Wait,
}

impl<'a> PythonReferences<'a> {
    pub fn new(python: &'a Python, cache: Cache, timeout: Duration) -> Self {
        Self {
            python,
            files: Fingerprints::new(Some(cache.clone()), python.started),
            cache,
            timeout,
            current: Memo::default(),
            manifests: Memo::default(),
            used: Mutex::default(),
            claims: Memo::default(),
        }
    }

    /// What each script's results have depended on.
    pub fn inputs(&self) -> InputsByScript {
        self.used.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Gives one result for each of the cases that have a Python reference, or fewer after an interrupt or a slow
    /// batch of corner runs.
    pub fn expect(&self, test: &TestInfo, cases: &[Prepared]) -> Vec<Result<Expectation, Finding>> {
        let cases: Vec<_> =
            cases.iter().filter(|case| matches!(case.spec.reference, Reference::Python { .. })).collect();
        // Workers that have the same cases share the work: each first computes the results that no other has claimed.
        let started = Instant::now();
        let mut first_tries = Vec::new();
        for case in &cases {
            first_tries.push(self.try_case(test, case, IfClaimed::Skip));
            if case.ends_its_batch(started, self.timeout) {
                break;
            }
        }
        let mut expectations = Vec::with_capacity(cases.len());
        for (case, first_try) in cases.into_iter().zip(first_tries) {
            match first_try.or_else(|| self.try_case(test, case, IfClaimed::Wait)) {
                Some(expectation) => expectations.push(expectation),
                None => break,
            }
        }
        expectations
    }

    /// There is no answer after an interrupt, or if the case is skipped.
    fn try_case(
        &self,
        test: &TestInfo,
        case: &Prepared,
        if_claimed: IfClaimed,
    ) -> Option<Result<Expectation, Finding>> {
        let Reference::Python { script, env } = &case.spec.reference else { return None };
        if interrupt::requested() {
            return None;
        }
        let outcome = expect_in_plain_form(test, case, |case| {
            match self.request(case, script, env).and_then(|request| self.results(&request, if_claimed)) {
                Ok(Some(results)) => Ok(python_case::read_results(&case.spec, &results)),
                Ok(None) => Err(None),
                Err(error) => Err(Some(failure(&error))),
            }
        });
        match outcome {
            Ok(expectation) => Some(Ok(expectation)),
            Err(finding) => finding.map(Err),
        }
    }

    fn request<'c>(&self, case: &'c Prepared, script: &'c Path, env: &'c Value) -> Result<Request<'c>> {
        let is_cached = !case.is_searched();
        let (case, data) = python_case::describe(case, env);
        let interpreter = (self.python.command()?, &self.python.greeting()?.installation);
        // The hash of a JSON value does not tell 0, 0.0 and -0.0 apart, but the hash of its text does.
        let key = Key::of((interpreter, script, &case, env.to_string(), Key::of_bytes(&data)));
        Ok(Request { script, case, data, key, is_cached })
    }

    /// Takes the results from the cache, or else computes them. There are none if the request is skipped.
    fn results(&self, request: &Request<'_>, if_claimed: IfClaimed) -> Result<Option<Vec<u8>>> {
        if !request.is_cached {
            return self.compute(request).map(Some);
        }
        if let Some(results) = self.cached(request) {
            return Ok(Some(results));
        }
        let claim = self.claims.get(request.key, Arc::default);
        let _held = match if_claimed {
            IfClaimed::Wait => claim.lock().unwrap_or_else(PoisonError::into_inner),
            IfClaimed::Skip => match claim.try_lock() {
                Ok(held) => held,
                Err(_) => return Ok(None),
            },
        };
        // The worker that held the claim before may have stored the results.
        match self.cached(request) {
            Some(results) => Ok(Some(results)),
            None => self.compute(request).map(Some),
        }
    }

    fn cached(&self, request: &Request<'_>) -> Option<Vec<u8>> {
        let mut entry = self.cache.bytes(request.key)?;
        let key_bytes = *entry.first_chunk()?;
        let manifest_key = Key::from_bytes(key_bytes);
        let inputs = self.current.get(manifest_key, || self.inputs_if_current(manifest_key))?;
        self.note_use(request.script, inputs);
        Some(entry.split_off(key_bytes.len()))
    }

    fn compute(&self, request: &Request<'_>) -> Result<Vec<u8>> {
        let message = json!({ "call": "compute", "case": request.case, "case_seconds": self.timeout.as_secs_f64() });
        let (dependence, results) =
            self.python.ask::<Dependence>(request.script, message, &request.data, self.timeout)?;
        let manifest = self.manifests.get(dependence.inputs.clone(), || self.store_manifest(&dependence.inputs));
        self.note_use(request.script, manifest.inputs);
        if let Some(manifest_key) = manifest.key
            && dependence.is_followed
            && request.is_cached
        {
            let entry = [&manifest_key.to_bytes()[..], &results].concat();
            // A full cache costs only time.
            let _ = self.cache.put_bytes(request.key, &entry);
        }
        Ok(results)
    }

    fn note_use(&self, script: &Path, inputs: Arc<Inputs>) {
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let of_script = used.entry(script.to_owned()).or_default();
        if !of_script.iter().any(|known| Arc::ptr_eq(known, &inputs)) {
            of_script.push(inputs);
        }
    }

    fn inputs_if_current(&self, manifest_key: Key) -> Option<Arc<Inputs>> {
        let Manifest { inputs, fingerprint } = self.cache.get(manifest_key)?;
        (self.files.of(&inputs) == fingerprint).then_some(inputs)
    }

    fn store_manifest(&self, inputs_json: &str) -> NewManifest {
        // A path that is not Unicode does not arrive, and then nothing is cached.
        let Ok(inputs) = serde_json::from_str::<Arc<Inputs>>(inputs_json) else { return NewManifest::default() };
        let Some(fingerprint) = self.files.to_store(&inputs) else { return NewManifest { inputs, key: None } };
        let key = Key::of((inputs_json, fingerprint));
        let is_stored = self.cache.put(key, &Manifest { inputs: inputs.clone(), fingerprint }).is_ok();
        NewManifest { inputs, key: is_stored.then_some(key) }
    }
}

fn failure(error: &Diagnostic) -> Finding {
    let finding = Finding::of_diagnostic(FindingKind::Reference, error);
    Finding { message: format!("the Python reference failed: {}", finding.message), ..finding }
}
