//! Which spellings count as the same.

use std::borrow::Cow;

use caseless::Caseless;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// What names compare by: normalised and case-folded, with space, `-` and `_` alike.
pub fn key(name: &str) -> String {
    let folded = if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfkd().default_case_fold().nfkc().collect()
    };
    let mut key = String::with_capacity(folded.len());
    for part in folded.split_whitespace() {
        if !key.is_empty() {
            key.push(' ');
        }
        key.extend(part.chars().map(|c| if matches!(c, '-' | '_' | '‐') { ' ' } else { c }));
    }
    key
}

pub fn same_key(one: &str, other: &str) -> bool {
    (one.is_empty() && other.is_empty()) || one == other || key(one) == key(other)
}

/// `Mercury (planet)` is called `Mercury` in prose and in questions.
pub fn without_qualifier(name: &str) -> &str {
    const SEPARATORS: [char; 3] = [' ', '_', '-'];
    let opened = name.trim_end().strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    match opened {
        Some((before, _)) if before.ends_with(SEPARATORS) => {
            Some(before.trim_end_matches(SEPARATORS)).filter(|it| !it.is_empty()).unwrap_or(name)
        }
        _ => name,
    }
}

/// Text in NFC, as `scan` expects it.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// Appends a word as it is searched for: case-folded, and without the marks that writers omit.
pub(super) fn fold_word(word: &str, folded: &mut String) {
    let plain = word.nfkd().default_case_fold().filter(|&c| !is_optional_mark(c));
    folded.extend(plain.nfc().map(|c| match c {
        // These have no decomposition, but are typed without their stroke all the same.
        'ø' => 'o',
        'ł' => 'l',
        'đ' => 'd',
        'ı' => 'i',
        other => other,
    }));
}

/// Accents, Hebrew and Arabic vowel points, joiners and variation selectors.
fn is_optional_mark(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{640}'
        | '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_compare_without_case_or_separators() {
        assert!(same_key("Cold  Brew", "cold-brew") && same_key("STRASSE", "straße"));
        assert!(same_key("Cafe\u{301}", "CAFÉ") && same_key("ＧＰＴ４", "gpt4"));
        for (one, other) in [("C--", "C"), ("__slots__", "slots"), ("résumé", "resume")] {
            assert!(!same_key(one, other));
        }
    }

    #[test]
    fn only_a_detached_parenthesis_is_a_qualifier() {
        assert_eq!(without_qualifier("Mercury_(planet)"), "Mercury");
        assert_eq!(without_qualifier("f(x)"), "f(x)");
        assert_eq!(without_qualifier("_(x)"), "_(x)");
    }
}
