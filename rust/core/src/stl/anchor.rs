//! Anchors: `[Name]` and `[Namespace:Name]`.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::cursor::{Cursor, byte_set};
use super::{Anchor, StlError, arrow, excerpt};

/// For a name and for a namespace, after normalisation.
const MAX_NAME_CHARS: usize = 256;

/// Printable ASCII but for `[]:<>`: it needs no normalising, and makes no arrow or namespace.
const PLAIN: [bool; 256] = byte_set!(b'!'..=b'9' | b';' | b'=' | b'?'..=b'Z' | b'\\' | b'^'..=b'~');

/// Splits `[inside]after`, if the brackets close on this line and hold no others.
pub(super) fn split_brackets(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[')?;
    let end = text.bytes().position(|b| matches!(b, b'[' | b']' | b'\n' | b'\r'))?;
    Some((&text[..end], text[end..].strip_prefix(']')?))
}

/// Reads the anchor at the cursor, which is on a `[`.
#[inline]
pub(super) fn read<'a>(cursor: &mut Cursor<'a>) -> Result<Anchor<'a>, StlError> {
    match read_plain(cursor) {
        Some(anchor) => Ok(anchor),
        None => read_any(cursor),
    }
}

/// Reads an anchor that can be borrowed as it stands, or else leaves the cursor alone.
#[inline(always)]
pub(super) fn read_plain<'a>(cursor: &mut Cursor<'a>) -> Option<Anchor<'a>> {
    let plain_part = |text: &'a str| {
        let length = text.bytes().position(|b| !PLAIN[usize::from(b)])?;
        (1..=MAX_NAME_CHARS).contains(&length).then(|| text.split_at(length))
    };
    let (first, after) = plain_part(cursor.rest.strip_prefix('[')?)?;
    let (namespace, (name, after)) = match after.strip_prefix(':') {
        Some(after) => (first, plain_part(after)?),
        None => ("", (first, after)),
    };
    cursor.rest = after.strip_prefix(']')?;
    Some(Anchor { namespace: namespace.into(), name: name.into() })
}

fn read_any<'a>(cursor: &mut Cursor<'a>) -> Result<Anchor<'a>, StlError> {
    let refuse =
        |problem| cursor.error(format!("the anchor at {} {problem}", excerpt(cursor.rest)));
    let Some((inside, after)) = split_brackets(cursor.rest) else {
        return Err(refuse("is not closed: end it with `]` on its line, with no brackets inside"));
    };
    if inside.char_indices().any(|(at, _)| arrow::horizontal(&inside[at..]).is_some()) {
        return Err(refuse("holds an arrow: put the arrow between two anchors, as in [A] -> [B]"));
    }
    let (namespace, name) = match inside.split_once(':') {
        Some((_, name)) if name.contains(':') => {
            return Err(refuse("has a second colon: write [Name] or [Namespace:Name]"));
        }
        Some((namespace, name)) => (Some(normalise(namespace)), normalise(name)),
        None => (None, normalise(inside)),
    };
    for part in namespace.iter().chain([&name]) {
        if part.is_empty() {
            return Err(refuse("has an empty part: write [Name] or [Namespace:Name]"));
        }
        if part.chars().count() > MAX_NAME_CHARS {
            return Err(refuse(&format!(
                "is longer than {MAX_NAME_CHARS} characters: move the detail into a modifier"
            )));
        }
    }
    cursor.rest = after;
    Ok(Anchor { namespace: namespace.unwrap_or_default(), name })
}

fn normalise(part: &str) -> Cow<'_, str> {
    let mut part = Cow::from(part.trim());
    if part.contains(char::is_whitespace) {
        part = part.split_whitespace().collect::<Vec<_>>().join("_").into();
    }
    if part.is_ascii() || is_nfc(&part) { part } else { part.nfc().collect() }
}
