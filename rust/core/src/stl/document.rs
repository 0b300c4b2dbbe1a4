//! A text as lines: statements, comments, prose and Markdown fences.

use super::cursor::{Cursor, at_line_end, first_line, trim_spaces};
use super::{Anchor, Document, StlError, anchor, path, prose};
use crate::limits::WRITE_ITEMS;

/// Parses a whole text, or refuses all of it at its first fault.
pub fn parse(text: &str) -> Result<Document<'_>, StlError> {
    let rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut cursor = Cursor { rest, line: 1, in_quote: false };
    let mut document = Document::default();
    let mut fence: Option<Fence> = None;
    let mut after_comma = false;
    while !cursor.rest.is_empty() {
        let (line_start, line) = (cursor.rest, cursor.line);
        cursor.skip_markers();
        if cursor.at_line_end() {
            cursor.next_line();
            continue;
        }
        match Fence::read(cursor.rest) {
            Some(found) if fence.is_some_and(|open| found.closes(open)) => fence = None,
            Some(found) if found.language == Language::Other => {
                fence = None;
                skip_fence(&mut cursor, found);
                document.skip(line, cursor.line);
            }
            // A tag opens a fence even if the one before was left unclosed.
            Some(found) if fence.is_none() || found.language != Language::Untagged => {
                fence = Some(found);
            }
            _ => {
                let strict = fence.is_some_and(|open| open.language == Language::Stl)
                    || (after_comma && is_lone_anchor(cursor.rest));
                after_comma = false;
                match read_source(&mut cursor, line_start, strict)? {
                    Some(source) => {
                        after_comma =
                            path::read_line(&mut cursor, source, &mut document.statements)?;
                    }
                    None => document.skip(line, line),
                }
            }
        }
        if document.skipped.len() > WRITE_ITEMS {
            let message = format!("over {WRITE_ITEMS} passages are not STL, the limit");
            return Err(StlError::new(line, message));
        }
        cursor.next_line();
    }
    match document.skipped.first() {
        Some(&(line, _)) if document.statements.is_empty() => Err(StlError::new(
            line,
            "the text holds no statement: write each fact as [A] -> [B], \
             outside any fence tagged with another language",
        )),
        _ => Ok(document),
    }
}

/// Reads the anchor that begins a line, unless the line is prose and not `strict`.
#[inline]
fn read_source<'a>(
    cursor: &mut Cursor<'a>,
    line_start: &str,
    strict: bool,
) -> Result<Option<Anchor<'a>>, StlError> {
    let mut ahead = *cursor;
    if let Some(source) = anchor::read_plain(&mut ahead).filter(|_| path::arrow_follows(ahead)) {
        *cursor = ahead;
        return Ok(Some(source));
    }
    if cursor.eat("`") {
        cursor.skip_spaces();
    }
    let is_stl = strict
        || path::starts(*cursor)
        || prose::must_parse(first_line(line_start), first_line(cursor.rest));
    is_stl.then(|| path::read_source(cursor)).transpose()
}

/// After a statement and a comma, such a line goes on with a list of targets.
fn is_lone_anchor(text: &str) -> bool {
    anchor::split_brackets(text).is_some_and(|(_, after)| {
        at_line_end(trim_spaces(trim_spaces(after).trim_start_matches([',', '.', ';'])))
    })
}

impl Document<'_> {
    fn skip(&mut self, first: u32, last: u32) {
        match self.skipped.last_mut() {
            Some((_, end)) if end.saturating_add(1) == first => *end = last,
            _ => self.skipped.push((first, last)),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Untagged,
    Text,
    Stl,
    Other,
}

/// A line that opens or closes a fence.
#[derive(Clone, Copy)]
struct Fence {
    mark: u8,
    length: usize,
    language: Language,
}

impl Fence {
    const MIN_LENGTH: usize = 3;

    #[inline]
    fn read(text: &str) -> Option<Self> {
        let mark = text.bytes().next().filter(|b| matches!(b, b'`' | b'~'))?;
        let length = text.bytes().take_while(|&b| b == mark).count();
        let info = prose::without_comment(first_line(&text[length..])).trim();
        // A statement on the fence's own line would be lost as a tag.
        if length < Self::MIN_LENGTH || info.contains('`') || prose::must_parse(info, info) {
            return None;
        }
        let language = match info.split_whitespace().next() {
            None => Language::Untagged,
            Some(tag) if tag.eq_ignore_ascii_case("stl") => Language::Stl,
            Some(tag) if tag.eq_ignore_ascii_case("text") => Language::Text,
            Some(_) => Language::Other,
        };
        Some(Self { mark, length, language })
    }

    fn closes(self, open: Self) -> bool {
        self.language == Language::Untagged && self.mark == open.mark && self.length >= open.length
    }
}

/// Moves from a fence's first line to its last. One inside a quotation ends with the quotation.
fn skip_fence(cursor: &mut Cursor, open: Fence) {
    loop {
        let mut next = *cursor;
        next.next_line();
        next.skip_spaces();
        if next.rest.is_empty() || (next.in_quote && next.peek() != Some(b'>')) {
            return;
        }
        if next.in_quote {
            next.skip_quote_markers();
        }
        *cursor = next;
        if Fence::read(cursor.rest).is_some_and(|found| found.closes(open)) {
            return;
        }
    }
}
