//! The core behind a lock, with the GIL released for all that takes time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use stg_core::proto::Message;
use stg_core::{Caller, Importing};

use crate::changes::ChangeSet;
use crate::errors::{failed, raise};

/// Runs work without the GIL. A panic poisons the lock, so that what it left half done is never
/// read or stored.
fn run<S: Send, T: Send>(
    py: Python<'_>,
    state: &Mutex<S>,
    work: impl FnOnce(&mut S) -> stg_core::Result<T> + Send,
) -> PyResult<T> {
    let locked = AssertUnwindSafe(|| state.lock().ok().map(|mut state| work(&mut state)));
    py.detach(|| catch_unwind(locked).ok().flatten()).ok_or_else(failed)?.map_err(raise)
}

#[pyclass(frozen, module = "stg_engine._native")]
pub struct GravityJob(Mutex<stg_core::GravityJob>);

#[pymethods]
impl GravityJob {
    fn run(&self, py: Python<'_>) -> PyResult<()> {
        run(py, &self.0, |job| {
            job.run();
            Ok(())
        })
    }
}

#[pyclass(frozen, module = "stg_engine._native")]
pub struct Core(Mutex<stg_core::Core>);

impl Core {
    fn peek<T>(&self, py: Python<'_>, read: impl FnOnce(&stg_core::Core) -> T) -> PyResult<T> {
        self.0.lock_py_attached(py).map(|core| read(&core)).map_err(|_| failed())
    }
}

#[pymethods]
impl Core {
    #[new]
    fn new(incarnation: &str) -> Self {
        Self(Mutex::new(stg_core::Core::new(incarnation)))
    }

    fn load(&self, py: Python<'_>, records: &[u8]) -> PyResult<()> {
        run(py, &self.0, |core| core.load_stored(records))
    }

    fn finish_load(&self, py: Python<'_>) -> PyResult<()> {
        run(py, &self.0, |core| {
            core.finish_load();
            Ok(())
        })
    }

    fn call(
        &self,
        py: Python<'_>,
        method: &str,
        request: &[u8],
        now: f64,
        admin: bool,
        learn: bool,
    ) -> PyResult<Vec<u8>> {
        run(py, &self.0, |core| {
            core.caller = Caller { admin, learn };
            core.set_time(now)?;
            core.call(method, request)
        })
    }

    fn propagate(
        &self,
        py: Python<'_>,
        request: &[u8],
        now: f64,
        learn: bool,
    ) -> PyResult<Vec<Vec<u8>>> {
        run(py, &self.0, |core| {
            core.caller = Caller { admin: false, learn };
            core.set_time(now)?;
            core.call_propagate(request)
        })
    }

    fn succeed(
        &self,
        py: Python<'_>,
        replaced: Option<&Self>,
        incarnation: &str,
        now: f64,
    ) -> PyResult<()> {
        run(py, &self.0, |core| {
            let replaced = replaced.map(|other| other.0.try_lock().expect("it is another core"));
            core.set_time(now).map(|()| core.succeed(replaced.as_deref(), incarnation))
        })
    }

    fn skip_ids(&self, py: Python<'_>, last: u64) -> PyResult<()> {
        run(py, &self.0, |core| core.skip_ids(last))
    }

    #[getter]
    fn last_id(&self, py: Python<'_>) -> PyResult<u64> {
        self.peek(py, stg_core::Core::last_id)
    }

    fn take_changes(&self, py: Python<'_>) -> PyResult<ChangeSet> {
        run(py, &self.0, |core| Ok(core.take_changes().into()))
    }

    fn dump(&self, py: Python<'_>, after_key: i64, limit: usize) -> PyResult<ChangeSet> {
        run(py, &self.0, |core| Ok(core.dump(after_key, limit).into()))
    }

    fn export(&self, py: Python<'_>, now: f64) -> PyResult<Vec<u8>> {
        run(py, &self.0, |core| core.set_time(now).map(|()| core.export()))
    }

    #[staticmethod]
    fn from_export(py: Python<'_>, file: &[u8]) -> PyResult<Self> {
        Ok(Self(Mutex::new(py.detach(|| stg_core::Core::from_export(file)).map_err(raise)?)))
    }

    fn links(&self, py: Python<'_>) -> PyResult<Vec<(String, String, f64)>> {
        run(py, &self.0, |core| Ok(core.links()))
    }

    fn import_(
        &self,
        py: Python<'_>,
        file: &[u8],
        now: f64,
        dry_run: bool,
        converted: bool,
    ) -> PyResult<Vec<u8>> {
        run(py, &self.0, |core| {
            core.set_time(now)?;
            Ok(core.import(file, Importing { dry_run, converted })?.encode_to_vec())
        })
    }

    fn set_activation(
        &self,
        py: Python<'_>,
        id: &str,
        activation: f32,
        stability: f32,
    ) -> PyResult<()> {
        run(py, &self.0, |core| core.set_activation(id, activation, stability))
    }

    fn describe(
        &self,
        py: Python<'_>,
        entry: &[u8],
        filter: &[u8],
        offset: usize,
        now: f64,
    ) -> PyResult<(Vec<u8>, Option<usize>)> {
        run(py, &self.0, |core| {
            core.set_time(now).and_then(|()| core.describe(entry, filter, offset))
        })
    }

    fn watch_activations(&self, py: Python<'_>, on: bool, now: f64) -> PyResult<()> {
        run(py, &self.0, |core| core.set_time(now).map(|()| core.watch_activations(on)))
    }

    fn take_activations(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        run(py, &self.0, |core| Ok(core.take_activations()))
    }

    fn gravity_job(&self, py: Python<'_>) -> PyResult<GravityJob> {
        run(py, &self.0, |core| Ok(GravityJob(Mutex::new(core.gravity_job()))))
    }

    fn apply_gravity(&self, py: Python<'_>, job: &GravityJob, now: f64) -> PyResult<()> {
        run(py, &self.0, |core| {
            let mut job = job.0.lock().expect("a job that failed is not applied");
            core.set_time(now).map(|()| core.apply_gravity(&mut job))
        })
    }

    #[getter]
    fn revision(&self, py: Python<'_>) -> PyResult<u64> {
        self.peek(py, stg_core::Core::revision)
    }

    #[getter]
    fn incarnation(&self, py: Python<'_>) -> PyResult<String> {
        self.peek(py, |core| core.incarnation().to_owned())
    }

    #[getter]
    fn has_changes(&self, py: Python<'_>) -> PyResult<bool> {
        self.peek(py, stg_core::Core::has_changes)
    }

    #[getter]
    fn has_traces(&self, py: Python<'_>) -> PyResult<bool> {
        self.peek(py, stg_core::Core::has_traces)
    }

    #[getter]
    fn gravity_is_stale(&self, py: Python<'_>) -> PyResult<bool> {
        self.peek(py, stg_core::Core::gravity_is_stale)
    }

    #[getter]
    fn resident_bytes(&self, py: Python<'_>) -> PyResult<usize> {
        self.peek(py, stg_core::Core::resident_bytes)
    }
}
