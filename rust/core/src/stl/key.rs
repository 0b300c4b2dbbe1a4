//! The keys of modifiers: their spelling, and the values that each takes.

use std::borrow::Cow;

use super::excerpt;

/// The keys whose value is a number from 0 to 1.
pub const BOUNDED_KEYS: [&str; 6] =
    ["confidence", "certainty", "strength", "intensity", "salience", "probability"];

const TEXT_KEYS: [&str; 25] = [
    "rule",
    "necessity",
    "conditionality",
    "time",
    "timestamp",
    "duration",
    "frequency",
    "tense",
    "location",
    "domain",
    "scope",
    "source",
    "author",
    "version",
    "cause",
    "effect",
    "emotion",
    "valence",
    "value",
    "alignment",
    "intent",
    "focus",
    "perspective",
    "mood",
    "modality",
];

/// How a key's value is read.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A number from 0 to 1, quoted or not.
    Bounded,
    /// Text as typed.
    Text,
    /// Text if quoted, and otherwise whatever it looks like.
    Inferred,
}

/// The canonical spelling of a key (standard keys are lower-cased), or the message that refuses it.
pub fn canonical_key(key: &str) -> Result<Cow<'_, str>, String> {
    classify(key).map(|(key, _)| key.into())
}

#[inline]
pub(super) fn classify(key: &str) -> Result<(&str, Kind), String> {
    if let Some(key) = find(&BOUNDED_KEYS, key) {
        Ok((key, Kind::Bounded))
    } else if let Some(key) = find(&TEXT_KEYS, key) {
        Ok((key, Kind::Text))
    } else if let Some(key) = find(&["priority"], key) {
        Ok((key, Kind::Inferred))
    } else if key.trim().is_empty() {
        Err("a modifier has an empty key: give it a name".into())
    } else if is_one_edit_from_confidence(key) {
        // As a custom key, it would leave the fact at the default confidence unnoticed.
        Err(format!(
            "the key {} looks like a misspelling: write `confidence`, or a clearly different key",
            excerpt(key)
        ))
    } else {
        Ok((key, Kind::Inferred))
    }
}

#[inline(always)]
fn find(standard: &[&'static str], key: &str) -> Option<&'static str> {
    // Length and initial rule out nearly every key without a loop.
    let initial = key.bytes().next()?.to_ascii_lowercase();
    standard.iter().copied().find(|&known| {
        known.len() == key.len()
            && known.as_bytes()[0] == initial
            && (known == key || known.eq_ignore_ascii_case(key))
    })
}

/// An edit adds, drops or changes a character, or swaps two neighbours. Case is ignored.
fn is_one_edit_from_confidence(key: &str) -> bool {
    const WORD: &str = "confidence";
    if key.len() < WORD.len() - 1 {
        return false;
    }
    let same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let prefix = key.bytes().zip(WORD.bytes()).take_while(same).count();
    let (key, word) = (&key[prefix..], &WORD[prefix..]);
    let suffix = key.bytes().rev().zip(word.bytes().rev()).take_while(same).count();
    let (key, word) = (&key[..key.len() - suffix], &word[..word.len() - suffix]);
    match *word.as_bytes() {
        [] | [_] => key.chars().nth(1).is_none(),
        [a, b] => key.as_bytes().eq_ignore_ascii_case(&[b, a]),
        _ => false,
    }
}
