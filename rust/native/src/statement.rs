//! `parse_stl`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use stg_core::stl::{self, Value};

use crate::errors::raise;

/// One edge of an STL text. Its ends are written `Namespace:Name`.
#[pyclass(frozen, get_all, module = "stg_engine")]
pub struct Statement {
    source: String,
    target: String,
    modifiers: Py<PyDict>,
    line: u32,
}

#[pymethods]
impl Statement {
    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!(
            "<Statement [{}] -> [{}] {}>",
            self.source,
            self.target,
            self.modifiers.bind(py).repr()?
        ))
    }
}

/// Returns the statements of an STL text, or raises `StlError` with the first bad line.
#[pyfunction]
pub fn parse_stl(py: Python<'_>, text: &str) -> PyResult<Vec<Statement>> {
    let document = py.detach(|| stl::parse(text)).map_err(|error| raise(error.into()))?;
    let statements = document.statements.into_iter().map(|statement| {
        let modifiers = PyDict::new(py);
        for (key, value) in statement.modifiers {
            let value = match value {
                Value::Text(text) => text.into_py_any(py),
                Value::Integer(integer) => integer.into_py_any(py),
                Value::Number(number) => number.into_py_any(py),
                Value::Bool(flag) => flag.into_py_any(py),
            };
            modifiers.set_item(key, value?)?;
        }
        let (source, target) = (statement.source.to_string(), statement.target.to_string());
        Ok(Statement { source, target, modifiers: modifiers.unbind(), line: statement.line })
    });
    statements.collect()
}
