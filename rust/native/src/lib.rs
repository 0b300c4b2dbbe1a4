//! The private `stg_engine._native` module.

#[pyo3::pymodule]
mod _native {}
