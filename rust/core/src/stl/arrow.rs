//! The spellings of arrows. Each function gives the bytes of the arrow that starts `text`.

use super::cursor::trim_spaces;

const FORWARD: [&str; 12] = ["-->", "=>", "—>", "–>", "＝＞", "→", "⟶", "⇒", "➔", "➜", "➡", "⮕"];

/// A spelling comes before those that begin it.
const BACKWARD_OR_TWO_WAY: [&str; 18] = [
    "<-->", "<->", "<--", "<-", "<=>", "<—>", "<—", "<–>", "<–", "＜＝", "←", "⟵", "⇐", "⬅", "↔",
    "⟷", "⇔", "⬌",
];

/// An arrow that makes an edge.
#[inline]
pub(super) fn forward(text: &str) -> Option<usize> {
    let length = match text.as_bytes() {
        [b'-', b'>', ..] => 2,
        [b'-', ..] => spaced(text).or_else(|| one_of(&FORWARD, text))?,
        [b'=' | 0xE2 | 0xEF, ..] => one_of(&FORWARD, text)?,
        _ => return None,
    };
    Some(with_emoji_selector(text, length))
}

/// `- >`, which is also a list marker followed by a quote marker.
pub(super) fn spaced(text: &str) -> Option<usize> {
    let after_dash = text.strip_prefix('-')?;
    let head = trim_spaces(after_dash);
    (head.len() < after_dash.len() && head.starts_with('>')).then(|| text.len() - head.len() + 1)
}

/// An arrow that points left, right or both ways. No name holds one.
pub(super) fn horizontal(text: &str) -> Option<usize> {
    forward(text).or_else(|| Some(with_emoji_selector(text, one_of(&BACKWARD_OR_TWO_WAY, text)?)))
}

/// Whatever may be meant as an arrow when it stands beside an anchor.
pub(super) fn any(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    if first.is_ascii() && !matches!(first, '-' | '=' | '<' | '~') {
        return None;
    }
    let in_arrow_block = matches!(first,
        '\u{2190}'..='\u{21ff}' | '\u{2798}'..='\u{27be}' | '\u{27f0}'..='\u{27ff}'
        | '\u{2900}'..='\u{297f}' | '\u{2b00}'..='\u{2b11}' | '\u{2b60}'..='\u{2bb8}');
    horizontal(text)
        .or_else(|| one_of(&["<==", "<=", "==>", "--->", "~>", "−>", "－＞"], text))
        .or_else(|| in_arrow_block.then(|| with_emoji_selector(text, first.len_utf8())))
}

fn one_of(spellings: &[&str], text: &str) -> Option<usize> {
    spellings.iter().find(|&spelling| text.starts_with(spelling)).map(|spelling| spelling.len())
}

#[inline]
fn with_emoji_selector(text: &str, length: usize) -> usize {
    const SELECTOR: &str = "\u{fe0f}";
    length + if text[length..].starts_with(SELECTOR) { SELECTOR.len() } else { 0 }
}
