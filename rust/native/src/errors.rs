//! The core's errors as those of `stg_api`.

use pyo3::prelude::*;
use stg_core::{Error, ErrorKind};

pyo3::import_exception!(stg_api, AlreadyExistsError);
pyo3::import_exception!(stg_api, DamagedStoreError);
pyo3::import_exception!(stg_api, FailedPreconditionError);
pyo3::import_exception!(stg_api, InternalError);
pyo3::import_exception!(stg_api, InvalidArgumentError);
pyo3::import_exception!(stg_api, NodeNotFoundError);
pyo3::import_exception!(stg_api, PermissionDeniedError);
pyo3::import_exception!(stg_api, RevisionMismatchError);
pyo3::import_exception!(stg_api, StlError);

pub fn raise(Error { kind, message }: Error) -> PyErr {
    match kind {
        ErrorKind::InvalidArgument => InvalidArgumentError::new_err(message),
        ErrorKind::Stl { line } => StlError::new_err((message, line)),
        ErrorKind::NotFound => NodeNotFoundError::new_err(message),
        ErrorKind::AlreadyExists => AlreadyExistsError::new_err(message),
        ErrorKind::FailedPrecondition => FailedPreconditionError::new_err(message),
        ErrorKind::RevisionMismatch => RevisionMismatchError::new_err(message),
        ErrorKind::PermissionDenied => PermissionDeniedError::new_err(message),
        ErrorKind::Damaged => DamagedStoreError::new_err(message),
    }
}

pub fn failed() -> PyErr {
    InternalError::new_err("the core failed, and must be loaded again")
}
