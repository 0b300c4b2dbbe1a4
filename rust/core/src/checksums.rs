//! A checksum after each stored record, since a store may hand back a flipped bit unnoticed.
//!
//! It is field 2 of the record's `Records`, so stored values joined end to end are still one.

use crate::error::{Error, Result};
use crate::records::ChangeSet;
use crate::state::Core;

const RECORD_TAG: u8 = 1 << 3 | 2;
const CHECKSUM_TAG: u8 = 2 << 3 | 5;
const FIELD_BYTES: usize = 5;

fn field(fresh: &crc32fast::Hasher, record: &[u8]) -> [u8; FIELD_BYTES] {
    let mut hasher = fresh.clone();
    hasher.update(record);
    let [a, b, c, d] = hasher.finalize().to_le_bytes();
    [CHECKSUM_TAG, a, b, c, d]
}

impl ChangeSet {
    /// Gives each value the form that [`Core::load_stored`] takes.
    pub fn add_checksums(&mut self) {
        // In place and from the back, since a bulk write's records are large.
        let (fresh, mut from) = (crc32fast::Hasher::new(), self.records.len());
        self.records.resize(from + FIELD_BYTES * self.puts.len(), 0);
        let mut to = self.records.len();
        for (_, length) in self.puts.iter_mut().rev() {
            let record = from - *length as usize..from;
            let checksum = field(&fresh, &self.records[record.clone()]);
            self.records[to - FIELD_BYTES..to].copy_from_slice(&checksum);
            *length += FIELD_BYTES as u32;
            (from, to) = (record.start, to - *length as usize);
            self.records.copy_within(record, to);
        }
    }
}

impl Core {
    /// Does as [`Core::load`] with values that have checksums.
    pub fn load_stored(&mut self, mut values: &[u8]) -> Result<()> {
        let fresh = crc32fast::Hasher::new();
        while !values.is_empty() {
            let record = sound_record(&fresh, values)
                .ok_or_else(|| Error::damaged("a record does not match its checksum"))?;
            self.load(record)?;
            values = &values[record.len() + FIELD_BYTES..];
        }
        Ok(())
    }
}

fn sound_record<'a>(fresh: &crc32fast::Hasher, values: &'a [u8]) -> Option<&'a [u8]> {
    let mut body = values.strip_prefix(&[RECORD_TAG])?;
    let length = prost::decode_length_delimiter(&mut body).ok()?;
    let rest = body.get(length..)?;
    let record = &values[..values.len() - rest.len()];
    rest.starts_with(&field(fresh, record)).then_some(record)
}
