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
}
