//! The sizes that a call may have, and the checks that name them.

use std::ops::RangeInclusive;

use crate::error::{Error, Result};

pub const NAME_CHARS: usize = 256;
/// A key, thread, speaker, source or origin.
pub const LABEL_BYTES: usize = 2_048;
/// One memory, with its modifiers and metadata.
pub const MEMORY_BYTES: usize = 1 << 20;
pub const QUESTION_BYTES: usize = 64 << 10;
pub const PATTERN_BYTES: usize = 1_024;
/// Modifiers, attributes or metadata entries of one memory.
pub const FIELDS: usize = 1_000;
/// Sources, aliases or subjects of one memory; ids in feedback; questions in a batch.
pub const LIST_ENTRIES: usize = 1_000;
pub const FILTER_ENTRIES: usize = 100_000;
pub const WRITE_ITEMS: usize = 2_000_000;
/// What one write may expand to, when its items' options are copied to each statement.
pub const WRITE_BYTES: usize = 512 << 20;
pub const RESULTS: u32 = 1_000;
/// Memories and concepts that a batch of questions may ask for in all.
pub const BATCH_RESULTS: usize = 100_000;
pub const PAGE_SIZE: u32 = 10_000;
/// Under gRPC's default message limit of 4 MiB, with room for one more memory.
pub const PAGE_BYTES: usize = 2 << 20;
/// Of one agent. Slots have 27 bits in a posting, and text is addressed by 32.
pub const MEMORIES: usize = 100_000_000;
pub const CONTENT_BYTES: usize = 3 << 30;

pub(crate) fn at_most(what: &str, size: usize, limit: usize, unit: &str) -> Result<()> {
    if size > limit {
        return Err(Error::invalid(format!("{what} has {size} {unit}; the limit is {limit}")));
    }
    Ok(())
}

pub(crate) fn within(what: &str, value: f64, range: RangeInclusive<f64>) -> Result<f64> {
    if !range.contains(&value) {
        let (low, high) = range.into_inner();
        return Err(Error::invalid(format!("{what} is {value}; it must be from {low} to {high}")));
    }
    Ok(value)
}

/// An optional count, or its default.
pub(crate) fn count(what: &str, given: Option<u32>, default: u32, limit: u32) -> Result<usize> {
    within(what, given.unwrap_or(default).into(), 0.0..=limit.into()).map(|count| count as usize)
}

pub(crate) fn label(what: &str, text: &str) -> Result<()> {
    at_most(what, text.len(), LABEL_BYTES, "bytes")
}

/// An id, key or name by which something is looked up.
pub(crate) fn reference(what: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("{what} is empty")));
    }
    label(what, text)
}

/// Counts an encoded message's fields, because an empty one of two bytes decodes to hundreds.
pub(crate) fn encoded_fields(what: &str, mut encoded: &[u8], limit: usize) -> Result<()> {
    use prost::encoding::{DecodeContext, decode_key, skip_field};
    const BESIDES: usize = 32; // The fields that are no list.
    let (mut count, most) = (0, limit + BESIDES);
    // Decoding reports what is malformed.
    while count + encoded.len() / 2 > most
        && let Ok((tag, kind)) = decode_key(&mut encoded)
        && skip_field(kind, tag, &mut encoded, DecodeContext::default()).is_ok()
    {
        count += 1;
        if count > most {
            return Err(Error::invalid(format!("{what} has over {limit} entries, the limit")));
        }
    }
    Ok(())
}

/// A name that may be empty, such as a namespace.
pub(crate) fn optional_name(what: &str, name: &str) -> Result<()> {
    if name.len() > NAME_CHARS {
        at_most(what, name.chars().count(), NAME_CHARS, "characters")?;
    }
    Ok(())
}

pub(crate) fn name(what: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::invalid(format!("{what} is empty")));
    }
    optional_name(what, name)
}

/// An enum field, which a newer client may have set to a value that we do not know.
pub(crate) fn known<E: TryFrom<i32>>(what: &str, value: i32) -> Result<E> {
    E::try_from(value).map_err(|_| Error::invalid(format!("{what} has the unknown value {value}")))
}
