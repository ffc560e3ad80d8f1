//! Expected results from `compute_result`, cached by everything that it was given, read or looked for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Expectation, Expected, Prepared, Subject};
use crate::base::fingerprint::Fingerprints;
use crate::base::{Cache, Diagnostic, Finding, FindingKind, Inputs, Key, Memo, Result, interrupt};
use crate::input::python::Python;
use crate::spec::{Arg, ArgKind, ArrayRole, CaseSpec, Reference, ReturnKind, ScalarRole};

pub struct PythonReferences<'a> {
    python: &'a Python,
    cache: Cache,
    timeout: Duration,
    files: Fingerprints,
    /// An entry of the cache starts with the key of its manifest. This has the inputs of those that still hold.
    current: Memo<Key, Option<Arc<Inputs>>>,
    /// By a worker's description of some inputs: those inputs, and the key of their manifest if it has been stored.
    manifests: Memo<String, (Arc<Inputs>, Option<Key>)>,
    /// What the results so far have depended on, by script.
    used: Mutex<InputsByScript>,
    /// Held while a result is computed. Devices mostly have the same cases, and workers reach them together.
    claims: Memo<Key, Arc<Mutex<()>>>,
}

pub type InputsByScript = HashMap<PathBuf, Vec<Arc<Inputs>>>;

/// Inputs that many results share, and their state when those were computed.
#[derive(Serialize, Deserialize)]
struct Manifest {
    inputs: Arc<Inputs>,
    fingerprint: Key,
}

/// What xtask/python/xc/inputs.py says of a result.
#[derive(Deserialize)]
struct Dependence {
    inputs: String,
    is_followed: bool,
}

/// A case as xtask/python/xc/reference.py gets it.
#[derive(Hash, Serialize)]
struct Described<'a> {
    seed: u32,
    env: &'a Value,
    args: Vec<Argument<'a>>,
    /// The index and the length of each argument whose result is wanted.
    results: Vec<[usize; 2]>,
}

#[derive(Default, Hash, Serialize)]
struct Argument<'a> {
    name: &'a str,
    kind: &'a str,
    ctype: &'a str,
    length: Option<usize>,
    /// How many of the raw bytes are its own.
    bytes: Option<usize>,
    passed: bool,
    code: Option<&'a str>,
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

    fn note_use(&self, script: &Path, inputs: Arc<Inputs>) {
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let of_script = used.entry(script.to_owned()).or_default();
        if !of_script.iter().any(|known| Arc::ptr_eq(known, &inputs)) {
            of_script.push(inputs);
        }
    }

    /// One for each case: `None` if it has another kind of reference, and after an interrupt.
    pub fn expect(&self, cases: &[Prepared]) -> Vec<Option<Result<Expectation, Finding>>> {
        let attempt = |case: &Prepared, waits: bool| match &case.spec.reference {
            Reference::Python { script, env } if !interrupt::requested() => {
                let results = self.results(case, script, env, waits).transpose()?;
                Some(results.map(|results| expectation(&case.spec, &results)).map_err(failure))
            }
            _ => None,
        };
        let unclaimed: Vec<_> = cases.iter().map(|case| attempt(case, false)).collect();
        cases.iter().zip(unclaimed).map(|(case, known)| known.or_else(|| attempt(case, true))).collect()
    }

    fn cached(&self, key: Key, script: &Path) -> Option<Vec<u8>> {
        let mut entry = self.cache.bytes(key)?;
        let manifest = Key::from_bytes(*entry.first_chunk()?);
        self.note_use(script, self.current.get(manifest, || self.inputs_if_current(manifest))?);
        Some(entry.split_off(16))
    }

    /// `None` if another worker is computing them, unless this one `waits`.
    fn results(&self, case: &Prepared, script: &Path, env: &Value, waits: bool) -> Result<Option<Vec<u8>>> {
        let (described, data) = describe(case, env);
        // The hash of a JSON value does not tell 0, 0.0 and -0.0 apart.
        let interpreter = (self.python.command()?, &self.python.greeting()?.installation);
        let key = Key::of((interpreter, script, &described, env.to_string(), Key::of_bytes(&data)));
        if let Some(results) = self.cached(key, script) {
            return Ok(Some(results));
        }
        let claim = self.claims.get(key, Arc::default);
        let held = if waits { claim.lock().ok() } else { claim.try_lock().ok() };
        if held.is_none() && !waits {
            return Ok(None);
        }
        if let Some(results) = self.cached(key, script) {
            return Ok(Some(results));
        }
        let request = json!({ "call": "compute", "case": described, "case_seconds": self.timeout.as_secs_f64() });
        let (dependence, results): (Dependence, _) = self.python.ask(script, request, &data, self.timeout)?;
        let (inputs, manifest) =
            self.manifests.get(dependence.inputs.clone(), || self.keep_manifest(&dependence.inputs));
        self.note_use(script, inputs);
        if let Some(manifest) = manifest
            && dependence.is_followed
        {
            // A full cache costs only time.
            let _ = self.cache.put_bytes(key, &[&manifest.to_bytes()[..], &results].concat());
        }
        Ok(Some(results))
    }

    fn inputs_if_current(&self, manifest: Key) -> Option<Arc<Inputs>> {
        let Manifest { inputs, fingerprint } = self.cache.get(manifest)?;
        (self.files.of(&inputs) == fingerprint).then_some(inputs)
    }

    fn keep_manifest(&self, described: &str) -> (Arc<Inputs>, Option<Key>) {
        // A path that is not Unicode does not arrive, and then nothing is cached.
        let Ok(inputs) = serde_json::from_str::<Arc<Inputs>>(described) else { return Default::default() };
        let stored = self.files.to_store(&inputs).and_then(|fingerprint| {
            let key = Key::of((described, fingerprint));
            self.cache.put(key, &Manifest { inputs: inputs.clone(), fingerprint }).ok().map(|()| key)
        });
        (inputs, stored)
    }
}

fn failure(error: Diagnostic) -> Finding {
    let finding = Finding::of_diagnostic(FindingKind::Reference, &error);
    Finding { message: format!("the Python reference failed: {}", finding.message), ..finding }
}

fn expectation(spec: &CaseSpec, mut results: &[u8]) -> Expectation {
    let mut calls = vec![Vec::new(); spec.calls as usize];
    for checked @ (subject, element, _) in Subject::all(spec) {
        for call in &mut calls {
            let bytes = results.split_off(..subject.len(spec) * element.bytes()).unwrap_or_default();
            let nominal = match subject {
                Subject::Pointer(arg) => pointer(&spec.args[arg], bytes),
                _ => bytes.to_vec(),
            };
            call.push(Expected::new(checked, nominal));
        }
    }
    Expectation { calls }
}

/// Python gives an index, or a negative number for NULL.
fn pointer(arg: &Arg, index: &[u8]) -> Vec<u8> {
    let index = index.first_chunk().map_or(-1, |bytes| i64::from_le_bytes(*bytes));
    let size = arg.array().map_or(1, |array| array.ty.element.bytes()) as i64;
    (if index < 0 { i64::MIN } else { index.saturating_mul(size) }).to_le_bytes().to_vec()
}

/// The arguments, and their bytes. Where there are several calls, `per_call` arrays and results are joined.
fn describe<'a>(
    case @ Prepared { spec, start, streams, .. }: &'a Prepared,
    env: &'a Value,
) -> (Described<'a>, Vec<u8>) {
    let (mut args, mut data) = (Vec::new(), Vec::new());
    for (index, arg) in spec.args.iter().enumerate() {
        let named = Argument { name: &arg.name, passed: arg.in_function, ..Argument::default() };
        let mut add = |bytes: &[u8]| {
            data.extend(bytes);
            Some(bytes.len())
        };
        args.push(match &arg.kind {
            ArgKind::Scalar(scalar) => {
                let kind = match scalar.role {
                    ScalarRole::Plain => "scalar",
                    ScalarRole::FixPoint => "fix_point",
                    ScalarRole::Parallel => "parallel",
                };
                let bytes = add(&start.scalars[index].to_le_bytes()[..scalar.ty.element.bytes()]);
                Argument { kind, ctype: scalar.ty.name, bytes, ..named }
            }
            ArgKind::Array(array) => {
                let kind = match array.role {
                    ArrayRole::Input => "input",
                    ArrayRole::Inplace => "inplace",
                    ArrayRole::Output | ArrayRole::Scratch => "output",
                };
                let length = Some(array.len * if array.per_call { spec.calls as usize } else { 1 });
                Argument { kind, ctype: array.ty.name, length, bytes: add(&case.loaded(index)), ..named }
            }
            ArgKind::Custom { code, .. } => Argument { kind: "custom", code: Some(code), ..named },
        });
    }
    if let Some(returns) = &spec.returns {
        let ctype = if let ReturnKind::Value { ty, .. } = returns.kind { ty.name } else { "int64_t" };
        args.push(Argument { name: "return_value", kind: "return", ctype, ..Argument::default() });
    }
    let result = |(subject, _, _): (Subject, _, _)| {
        let index = if let Subject::Arg(index) = subject { index } else { spec.args.len() };
        [index, subject.len(spec) * spec.calls as usize]
    };
    (Described { seed: streams.python_seed(), env, args, results: Subject::all(spec).map(result).collect() }, data)
}
