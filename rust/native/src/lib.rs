//! The private `stg_engine._native` module. `_native.pyi` documents it.

mod changes;
mod core;
mod errors;
mod statement;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::changes::ChangeSet;
    #[pymodule_export]
    use crate::core::{Core, GravityJob};
    #[pymodule_export]
    use crate::statement::{Statement, parse_stl};

    /// Returns what a name or a namespace compares by.
    #[pyo3::pyfunction]
    fn name_key(name: &str) -> String {
        stg_core::name_key(name)
    }

    /// Returns the `request_id` of any writing call's request, without copying the rest of it.
    #[pyo3::pyfunction]
    fn request_id(request: &[u8]) -> pyo3::PyResult<String> {
        stg_core::request_id(request).map_err(crate::errors::raise)
    }
}
