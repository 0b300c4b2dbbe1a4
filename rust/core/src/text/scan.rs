//! Splits text into words, in any script.

use unicode_normalization::char::is_combining_mark;

use super::fold::fold_word;

/// What lies between a word and the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Nothing,
    /// One full stop and no space, as in `Node.js`.
    Dot,
    /// Only spaces, hyphens and underscores.
    Space,
    /// The word opens the text, a line or a sentence.
    Sentence,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Upper,
    /// A digit, a symbol, or a letter of a script with no capitals.
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Script {
    /// Words are set apart, so a token is a word.
    Spaced,
    /// Words run together or carry their particles, so a token is one character. Han and Hangul,
    /// where that can be a word.
    Syllable,
    /// The same for kana, Thai, Lao, Khmer and Burmese, where it is only a sound.
    Sound,
}

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub start: u32,
    pub end: u32,
    pub gap: Gap,
    /// Of its first character.
    pub case: Case,
    pub script: Script,
}

/// Calls `found` with each word of NFC text, folded. Emoji are words; punctuation is not.
pub fn scan(text: &str, mut found: impl FnMut(&str, Token)) {
    let bytes = text.as_bytes();
    let mut folded = String::new();
    let (mut at, mut previous_end) = (0, None);
    loop {
        // Most words are a space and then plain ASCII, and need none of what follows.
        while let Some(end) = plain_end(bytes, at).filter(|_| previous_end == Some(at)) {
            let case = if bytes[at + 1].is_ascii_digit() { Case::None } else { Case::Lower };
            let (start, gap, script) = (at as u32 + 1, Gap::Space, Script::Spaced);
            found(&text[at + 1..end], Token { start, end: end as u32, gap, case, script });
            (at, previous_end) = (end, Some(end));
        }
        let Some(first) = text[at..].chars().next() else { break };
        let start = at;
        at += first.len_utf8();
        let script = script_of(first);
        let mut as_written = first.is_ascii_lowercase() || first.is_ascii_digit();
        if script != Script::Spaced || is_pictograph(first) {
            at += span(&text[at..], is_combining_mark);
        } else if first.is_alphanumeric() {
            while bytes.get(at).is_some_and(|b| b.is_ascii_lowercase() || b.is_ascii_digit()) {
                at += 1;
            }
            let rest = span(&text[at..], continues_word);
            as_written &= rest == 0;
            at += rest;
            at += language_suffix(&text[start..at], &text[at..]);
        } else {
            continue;
        }
        let case = match (first.is_uppercase(), first.is_lowercase()) {
            (true, _) => Case::Upper,
            (_, true) => Case::Lower,
            _ => Case::None,
        };
        let gap = previous_end.map_or(Gap::Sentence, |end| gap_of(&text[end..start]));
        previous_end = Some(at);
        let token = Token { start: start as u32, end: at as u32, gap, case, script };
        let word = &text[start..at];
        if as_written {
            found(word, token);
            continue;
        }
        folded.clear();
        if word.is_ascii() {
            folded.push_str(word);
            folded.make_ascii_lowercase();
        } else {
            fold_word(word, &mut folded);
        }
        if !folded.is_empty() {
            found(&folded, token);
        }
    }
}

/// Where a word of only small ASCII letters and digits ends, if there is a space and then one.
#[inline]
fn plain_end(bytes: &[u8], at: usize) -> Option<usize> {
    let [b' ', rest @ ..] = &bytes[at..] else { return None };
    let length =
        rest.iter().take_while(|it| it.is_ascii_lowercase() || it.is_ascii_digit()).count();
    let may_go_on = matches!(rest.get(length), Some(b'A'..=b'Z' | b'+' | b'#' | 0x80..));
    (length > 0 && !may_go_on).then_some(at + 1 + length)
}

fn span(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn continues_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    let joins = is_combining_mark(c) || matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}');
    (joins || c.is_alphanumeric()) && script_of(c) == Script::Spaced
}

/// The length of the `++` of `C++` or the `#` of `F#`. `Disney+` and `a+b` have none.
fn language_suffix(word: &str, rest: &str) -> usize {
    let length = match rest.as_bytes() {
        [b'+', b'+', ..] => return 2,
        [b'#' | b'+', ..] if word.len() == 1 && !word.as_bytes()[0].is_ascii_digit() => 1,
        _ => return 0,
    };
    if rest[length..].starts_with(continues_word) { 0 } else { length }
}

fn gap_of(between: &str) -> Gap {
    match between {
        " " => Gap::Space,
        "" => Gap::Nothing,
        "." => Gap::Dot,
        _ if between.contains(['.', '!', '?', '\n', '。', '！', '？']) => Gap::Sentence,
        _ if between.chars().all(|c| matches!(c, '-' | '_') || c.is_whitespace()) => Gap::Space,
        _ => Gap::Other,
    }
}

fn script_of(c: char) -> Script {
    match c {
        ..'\u{e00}' => Script::Spaced,
        _ if !c.is_alphabetic() => Script::Spaced,
        '\u{3005}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7a3}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{3ffff}' => Script::Syllable,
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{30ff}'
        | '\u{ff66}'..='\u{ff9f}' => Script::Sound,
        _ => Script::Spaced,
    }
}

fn is_pictograph(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{2b50}' | '\u{1f300}'..='\u{1faff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        let mut words = Vec::new();
        scan(text, |word, _| words.push(word.to_owned()));
        words
    }

    #[test]
    fn programming_languages_keep_their_signs() {
        assert_eq!(words("C++, C# and a+b (GPT4)"), ["c++", "c#", "and", "a", "b", "gpt4"]);
    }

    #[test]
    fn accents_go_but_vowel_signs_stay() {
        assert_eq!(words("Zürich's Łódź हिन्दी"), ["zurich", "s", "lodz", "हिन्दी"]);
    }

    #[test]
    fn unspaced_scripts_and_emoji_split_into_characters() {
        assert_eq!(words("喝green茶🚀 がん"), ["喝", "green", "茶", "🚀", "が", "ん"]);
    }
}
