//! Blocks of modifiers: `::mod(key=value, ...)`.

use std::borrow::Cow;
use std::collections::HashMap;

use super::cursor::{Cursor, byte_set, first_line, trim_spaces};
use super::{StlError, Value, excerpt, key, value};
use crate::limits::FIELDS;

/// Up to this many keys, a scan finds a repeated one faster than a hash table does.
const MAX_SCANNED_KEYS: usize = 16;

const PLAIN_IN_KEY: [bool; 256] =
    byte_set!(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'.');

/// The modifiers of one hop, merged from all its blocks.
#[derive(Default)]
pub(super) struct Modifiers<'a> {
    pub pairs: Vec<(Cow<'a, str>, Value<'a>)>,
    /// The positions of the pairs beyond the scanned ones.
    index: Option<HashMap<&'a str, usize>>,
}

impl<'a> Modifiers<'a> {
    /// Returns false if the key already has another value.
    #[inline]
    fn merge(&mut self, key: &'a str, value: Value<'a>) -> bool {
        let scanned = self.pairs.iter().take(MAX_SCANNED_KEYS).position(|(k, _)| k == key);
        if let Some(at) = scanned.or_else(|| self.index.as_ref()?.get(key).copied()) {
            return value::same(&self.pairs[at].1, &value);
        }
        if self.pairs.len() >= MAX_SCANNED_KEYS {
            self.index.get_or_insert_default().insert(key, self.pairs.len());
        }
        self.pairs.push((key.into(), value));
        true
    }
}

/// If `::mod(` or `mod(` starts `text`, what follows it.
#[inline]
pub(super) fn open(text: &str) -> Option<&str> {
    let text = text.strip_prefix("::").map_or(text, trim_spaces);
    trim_spaces(text.strip_prefix("mod")?).strip_prefix('(')
}

/// If a key and its `=` or `:` start `text`: the key, and what follows them.
#[inline(always)]
pub(super) fn split_key(text: &str) -> Option<(&str, &str)> {
    let (key, after) = text.split_at(key_length(text));
    let after = trim_spaces(after).strip_prefix(['=', ':'])?;
    (!key.is_empty()).then_some((key, after))
}

#[inline]
fn key_length(text: &str) -> usize {
    let is_plain = |b: u8| PLAIN_IN_KEY[usize::from(b)];
    let plain = text.bytes().position(|b| !is_plain(b)).unwrap_or(text.len());
    if text.as_bytes().get(plain).is_none_or(u8::is_ascii) {
        return plain;
    }
    let in_key = |c: char| match c {
        '\0'..='\x7f' => is_plain(c as u8),
        '“' | '”' | '‘' | '’' | '，' => false,
        _ => !c.is_whitespace(),
    };
    text[plain..].find(|c| !in_key(c)).map_or(text.len(), |more| plain + more)
}

/// Reads a block from just after its `(` to just after its `)`.
#[inline]
pub(super) fn read<'a>(
    cursor: &mut Cursor<'a>,
    modifiers: &mut Modifiers<'a>,
) -> Result<(), StlError> {
    let opened = cursor.line;
    loop {
        let previous_line = cursor.line;
        cursor.skip_gap();
        if cursor.eat(")") {
            return Ok(());
        }
        let Some((key, after)) = split_key(cursor.rest) else {
            return Err(unclosed(*cursor, previous_line, opened).unwrap_or_else(|| no_pair(cursor)));
        };
        let (key, kind) = key::classify(key).map_err(|message| cursor.error(message))?;
        cursor.rest = after;
        let value = value::read(cursor, key, kind)?;
        if !modifiers.merge(key, value) {
            return Err(
                cursor.error(format!("{} has two different values: keep one", excerpt(key)))
            );
        }
        if modifiers.pairs.len() > FIELDS {
            return Err(cursor.error(format!("the fact has over {FIELDS} modifiers, the limit")));
        }
        let previous_line = cursor.line;
        cursor.skip_gap();
        if !cursor.eat(",") && cursor.peek() != Some(b')') {
            return Err(unclosed(*cursor, previous_line, opened).unwrap_or_else(|| {
                cursor.error(format!(
                    "expected `,` or `)` before {}: put a comma between modifiers, \
                     and a backslash before a quote inside a string",
                    excerpt(cursor.rest)
                ))
            }));
        }
    }
}

#[cold]
fn no_pair(cursor: &Cursor) -> StlError {
    let key = &cursor.rest[..key_length(cursor.rest)];
    cursor.error(if key.is_empty() {
        format!(
            "expected a key at {}: write key=value, with the key unquoted",
            excerpt(cursor.rest)
        )
    } else if key.bytes().all(|b| b.is_ascii_digit()) {
        format!("{} follows a comma: write decimals with a point, or quote the value", excerpt(key))
    } else {
        format!(
            "the key {} has no value: write key=value with no space in the key, \
             and quote a value that holds a comma",
            excerpt(key)
        )
    })
}

/// The error for a block whose `)` was forgotten, if that explains the unexpected token: the text
/// ends, or the token begins a line and no `)` comes before the next statement or fence.
#[cold]
fn unclosed(mut cursor: Cursor, previous_line: u32, opened: u32) -> Option<StlError> {
    if cursor.line == previous_line && !cursor.rest.is_empty() {
        return None;
    }
    let mut depth = 0_usize;
    loop {
        cursor.skip_markers();
        if cursor.rest.is_empty() || cursor.rest.starts_with(['[', '`', '~']) {
            let message = "the block is never closed: end `::mod(` with `)`, \
                           and quote a value that holds ` #` or ` //`";
            return Some(StlError::new(opened, message));
        }
        for byte in first_line(cursor.rest).bytes() {
            match byte {
                b'(' => depth += 1,
                b')' => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
        cursor.next_line();
    }
}
