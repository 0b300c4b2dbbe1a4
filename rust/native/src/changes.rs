//! A change set in the form that a store writes with one statement.

use std::fmt::Write;

use pyo3::prelude::*;
use stg_core::proto::Message;

#[pyclass(frozen, get_all, module = "stg_engine._native")]
pub struct ChangeSet {
    records: Vec<u8>,
    index: String,
    deleted: String,
    log: Vec<(u64, f64, Vec<u8>)>,
    erased: bool,
    size: usize,
    last_key: Option<i64>,
}

impl From<stg_core::ChangeSet> for ChangeSet {
    fn from(changes: stg_core::ChangeSet) -> Self {
        let mut index = String::from("{");
        let mut offset = 0u64;
        for &(key, length) in &changes.puts {
            let comma = if offset == 0 { "" } else { "," };
            let _ = write!(index, "{comma}\"{key}\":{}", offset << 32 | u64::from(length));
            offset += u64::from(length);
        }
        index.push('}');
        let log =
            changes.log.iter().map(|it| (it.revision, it.time_us as f64 / 1e6, it.encode_to_vec()));
        Self {
            index,
            deleted: format!("{:?}", changes.deletes),
            log: log.collect(),
            erased: changes.erased,
            last_key: changes.puts.last().map(|&(key, _)| key),
            size: changes.records.len(),
            records: changes.records,
        }
    }
}
