//! Tells prose, which is skipped, from a faulty statement, which must not be.

use super::cursor::trim_spaces;
use super::{anchor, arrow};

/// Whether a line is meant as STL. `content` is the end of `line`, after its markers.
pub(super) fn must_parse(line: &str, content: &str) -> bool {
    let (line, content) = (without_comment(line), without_comment(content));
    has_arrow_beside_bracket(line)
        || has_block(content)
        || starts_with_two_anchors(content)
        || is_bare_edge(content)
}

/// Whether `text` is one word, with any punctuation around it.
pub(super) fn is_word(text: &str) -> bool {
    let text = without_comment(text).trim();
    !text.contains(char::is_whitespace) && text.contains(char::is_alphanumeric)
}

/// In a sentence, `C#`, `#4` and `https://` are not comments, and must not hide a statement.
pub(super) fn without_comment(line: &str) -> &str {
    let mut depth = 0_usize;
    for (at, byte) in line.bytes().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' => depth = depth.saturating_sub(1),
            b'#' | b'/' if depth == 0 && line[..at].ends_with(char::is_whitespace) => {
                let after = line[at..].strip_prefix('#').or_else(|| line[at..].strip_prefix("//"));
                if after.is_some_and(|after| !after.starts_with(char::is_numeric)) {
                    return &line[..at];
                }
            }
            _ => {}
        }
    }
    line
}

/// The text before and after each arrow that `find` knows.
fn around_arrows(
    line: &str,
    find: fn(&str) -> Option<usize>,
) -> impl Iterator<Item = (&str, &str)> {
    line.char_indices()
        .filter_map(move |(at, _)| Some((&line[..at], &line[at + find(&line[at..])?..])))
}

fn has_arrow_beside_bracket(line: &str) -> bool {
    around_arrows(line, arrow::any).any(|(before, after)| {
        before.trim_end().ends_with(']') || after.trim_start().starts_with('[')
    })
}

fn has_block(line: &str) -> bool {
    line.as_bytes().windows("::mod".len()).any(|bytes| bytes.eq_ignore_ascii_case(b"::mod"))
}

fn starts_with_two_anchors(content: &str) -> bool {
    // A blank one is a task list's checkbox.
    let after_anchor =
        |text| anchor::split_brackets(text).filter(|(name, _)| !name.trim().is_empty());
    after_anchor(content).is_some_and(|(_, after)| after_anchor(trim_spaces(after)).is_some())
}

fn is_bare_edge(content: &str) -> bool {
    around_arrows(content, arrow::horizontal)
        .next()
        .is_some_and(|(before, after)| is_word(before) && is_word(after))
}
