//! A change set in the form that a store writes with one statement for each part.

use std::fmt::Write;

use pyo3::prelude::*;
use stg_core::proto::Message;

/// A part is copied with the GIL held, which must not take long.
const PART_BYTES: usize = 256 << 10;

#[pyclass(frozen, module = "stg_engine._native")]
pub struct ChangeSet {
    records: Vec<u8>,
    /// Each one's place in `records`, and its index.
    parts: Vec<(std::ops::Range<usize>, String)>,
    #[pyo3(get)]
    deleted: String,
    #[pyo3(get)]
    log: Vec<(u64, f64, Vec<u8>)>,
    #[pyo3(get)]
    erased: bool,
    #[pyo3(get)]
    last_key: Option<i64>,
}

#[pymethods]
impl ChangeSet {
    #[getter]
    fn size(&self) -> usize {
        self.records.len()
    }

    fn part(&self, number: usize) -> Option<(&[u8], &str)> {
        self.parts.get(number).map(|(place, index)| (&self.records[place.clone()], index.as_str()))
    }
}

impl From<stg_core::ChangeSet> for ChangeSet {
    fn from(mut changes: stg_core::ChangeSet) -> Self {
        changes.add_checksums();
        let mut parts = Vec::new();
        let (mut start, mut end, mut index) = (0, 0, String::new());
        for &(key, length) in &changes.puts {
            let opening = if end == start { '{' } else { ',' };
            let place = ((end - start) as u64) << 32 | u64::from(length);
            let _ = write!(index, "{opening}\"{key}\":{place}");
            end += length as usize;
            if end - start >= PART_BYTES || end == changes.records.len() {
                parts.push((start..end, std::mem::take(&mut index) + "}"));
                start = end;
            }
        }
        let log =
            changes.log.iter().map(|it| (it.revision, it.time_us as f64 / 1e6, it.encode_to_vec()));
        Self {
            parts,
            deleted: format!("{:?}", changes.deletes),
            log: log.collect(),
            erased: changes.erased,
            last_key: changes.puts.last().map(|&(key, _)| key),
            records: changes.records,
        }
    }
}
