//! Paths: an anchor, then hops of an arrow, an anchor and its blocks.

use super::block::{self, Modifiers};
use super::cursor::{Cursor, at_line_end, first_line, trim_spaces};
use super::{Anchor, Statement, StlError, anchor, arrow, excerpt, prose};
use crate::limits::WRITE_ITEMS;

/// Reads paths up to the end of a line, starting with the hops of `source`, which was just read.
/// Returns whether a comma ended the last one.
pub(super) fn read_line<'a>(
    cursor: &mut Cursor<'a>,
    mut source: Anchor<'a>,
    statements: &mut Vec<Statement<'a>>,
) -> Result<bool, StlError> {
    loop {
        read_hops(cursor, source, statements)?;
        let comma = skip_ending(cursor);
        if cursor.at_line_end() {
            return Ok(comma);
        }
        cursor.eat("`");
        cursor.skip_spaces();
        if cursor.peek() != Some(b'[') {
            return Err(unexpected(
                cursor,
                "follows a statement: move it to its own line, or put `#` before it",
            ));
        }
        source = anchor::read(cursor)?;
    }
}

/// Reads the anchor that must begin a line of STL.
pub(super) fn read_source<'a>(cursor: &mut Cursor<'a>) -> Result<Anchor<'a>, StlError> {
    if cursor.peek() == Some(b'[') {
        return anchor::read(cursor);
    }
    Err(unexpected(
        cursor,
        "is not a statement: begin the line with one, as in [A] -> [B], or with `#` for a comment",
    ))
}

/// Whether an anchor starts here, and an arrow follows it on this line or a later one.
pub(super) fn starts(mut cursor: Cursor) -> bool {
    anchor::split_brackets(cursor.rest).is_some_and(|(_, after)| {
        cursor.rest = after;
        arrow_follows(cursor)
    })
}

#[inline]
pub(super) fn arrow_follows(mut cursor: Cursor) -> bool {
    let line = cursor.line;
    cursor.skip_gap();
    arrow::forward(cursor.rest)
        .is_some_and(|length| cursor.line == line || continues_path(cursor.rest, length))
}

/// Whether the arrow that begins a line leads to a target, rather than to a sentence.
fn continues_path(text: &str, arrow_length: usize) -> bool {
    let after = trim_spaces(&text[arrow_length..]);
    let line = first_line(after);
    after.starts_with('[')
        || at_line_end(after)
        || (prose::is_word(line) && arrow::spaced(text).is_none())
}

/// Whether this is `- > [A] -> ...`: a quoted statement in a list, and not a further hop.
fn is_quoted_list_item(text: &str) -> bool {
    arrow::spaced(text)
        .and_then(|length| anchor::split_brackets(trim_spaces(&text[length..])))
        .is_some_and(|(_, after)| arrow::forward(trim_spaces(after)).is_some())
}

#[inline]
fn read_hops<'a>(
    cursor: &mut Cursor<'a>,
    mut source: Anchor<'a>,
    statements: &mut Vec<Statement<'a>>,
) -> Result<(), StlError> {
    let mut line = cursor.line;
    cursor.skip_gap();
    let mut arrow_length =
        arrow::forward(cursor.rest).ok_or_else(|| no_arrow(cursor, line, &source))?;
    loop {
        if statements.len() == WRITE_ITEMS {
            return Err(
                cursor.error(format!("the text has over {WRITE_ITEMS} statements, the limit"))
            );
        }
        let arrow_line = cursor.line;
        cursor.take(arrow_length);
        cursor.skip_gap();
        if cursor.peek() != Some(b'[') {
            return Err(no_target(cursor, arrow_line));
        }
        let target = anchor::read(cursor)?;
        let mut modifiers = Modifiers::default();
        let ahead = read_blocks(cursor, &mut modifiers)?;
        let next_arrow = arrow::forward(ahead.rest).filter(|&length| {
            ahead.line == cursor.line
                || (continues_path(ahead.rest, length) && !is_quoted_list_item(ahead.rest))
        });
        let Some(length) = next_arrow else {
            statements.push(Statement { source, target, modifiers: modifiers.pairs, line });
            return Ok(());
        };
        statements.push(Statement {
            source,
            target: target.clone(),
            modifiers: modifiers.pairs,
            line,
        });
        (*cursor, source, line, arrow_length) = (ahead, target, ahead.line, length);
    }
}

/// Reads a hop's blocks, and returns the position of the token after them.
#[inline]
fn read_blocks<'a>(
    cursor: &mut Cursor<'a>,
    modifiers: &mut Modifiers<'a>,
) -> Result<Cursor<'a>, StlError> {
    loop {
        let mut ahead = *cursor;
        ahead.skip_gap();
        let Some(body) = block::open(ahead.rest) else { return Ok(ahead) };
        if ahead.line != cursor.line && ahead.peek() != Some(b':') {
            // `mod(x)` may begin a sentence, but to skip `mod(key=` would lose modifiers.
            let body = trim_spaces(body);
            if at_line_end(body) || block::split_key(body).is_some() {
                return Err(ahead.error("a block on a line of its own must begin with `::mod(`"));
            }
            return Ok(ahead);
        }
        *cursor = Cursor { rest: body, ..ahead };
        block::read(cursor, modifiers)?;
    }
}

/// Moves over a backtick and one `.`, `;` or `,`, in either order. Returns whether it was a comma.
#[inline]
fn skip_ending(cursor: &mut Cursor) -> bool {
    cursor.skip_spaces();
    let backtick = cursor.eat("`");
    cursor.skip_spaces();
    let comma = cursor.eat(",");
    if comma || cursor.eat(".") || cursor.eat(";") {
        cursor.skip_spaces();
        if !backtick && cursor.eat("`") {
            cursor.skip_spaces();
        }
    }
    comma
}

/// Names a misplaced arrow or block, and says `otherwise` of anything else.
#[cold]
fn unexpected(cursor: &Cursor, otherwise: &str) -> StlError {
    let problem = if arrow::forward(cursor.rest).is_some() {
        "has no anchor before its arrow: write [A] -> [B]"
    } else if arrow::any(cursor.rest).is_some() {
        "does not start with a forward arrow: write [A] -> [B], once for each direction"
    } else if block::open(cursor.rest).is_some() {
        "is a block with no edge: put it straight after the target, as in [A] -> [B] ::mod(...)"
    } else if cursor.peek() == Some(b':') {
        "is not a block: write ::mod(key=value)"
    } else {
        otherwise
    };
    cursor.error(format!("{} {problem}", excerpt(cursor.rest)))
}

#[cold]
fn no_arrow(cursor: &Cursor, source_line: u32, source: &Anchor) -> StlError {
    let advice = format!(
        "{} has no arrow after it: write [A] -> [B], as a statement of its own for each target",
        excerpt(&format!("[{source}]"))
    );
    if arrow::any(cursor.rest).is_some() || block::open(cursor.rest).is_some() {
        unexpected(cursor, &advice)
    } else {
        StlError::new(source_line, advice)
    }
}

#[cold]
fn no_target(cursor: &Cursor, arrow_line: u32) -> StlError {
    if arrow::any(cursor.rest).is_some() {
        cursor.error("two arrows follow each other: remove one, or put an anchor between them")
    } else {
        StlError::new(arrow_line, "the arrow has no target: follow it with a name in brackets")
    }
}
