//! The parser of STL, the notation for facts: `[Frost] -> [Roads:Pothole] ::mod(confidence=0.8)`.
//!
//! It accepts what has one reading, and otherwise refuses the whole text with a line number.
//! `docs/stl.md` gives the syntax. Time is linear in the input, and results borrow from it.

mod anchor;
mod arrow;
mod block;
mod cursor;
mod document;
mod key;
mod path;
mod prose;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::fmt;

pub use document::parse;
pub use key::{BOUNDED_KEYS, canonical_key};

/// One end of a statement. Both parts are in NFC, with `_` for each run of whitespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor<'a> {
    /// Empty if there is none.
    pub namespace: Cow<'a, str>,
    pub name: Cow<'a, str>,
}

impl fmt::Display for Anchor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.namespace.is_empty() {
            write!(f, "{}:", self.namespace)?;
        }
        f.write_str(&self.name)
    }
}

/// A modifier's value. Those of [`BOUNDED_KEYS`] are always `Number`.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// Also a numeral that is too large or too small for the other variants.
    Text(Cow<'a, str>),
    Integer(i64),
    /// Always finite.
    Number(f64),
    Bool(bool),
}

/// One directed edge. A chain gives one for each hop.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement<'a> {
    pub source: Anchor<'a>,
    pub target: Anchor<'a>,
    /// In the order written, each key once, with no defaults filled in.
    pub modifiers: Vec<(Cow<'a, str>, Value<'a>)>,
    /// From 1: the line of the source, or of the arrow for a chain's later hops.
    pub line: u32,
}

/// All that a text holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The first and last line of each run of skipped prose or fences in another language.
    pub skipped: Vec<(u32, u32)>,
}

/// Why a text was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StlError {
    /// From 1: the line of the first offending token, or where something left open began.
    pub line: u32,
    /// What is wrong and how to fix it, without the line number.
    pub message: String,
}

impl StlError {
    #[cold]
    fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

impl fmt::Display for StlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for StlError {}

/// Enough to find the place on its line.
const EXCERPT_CHARS: usize = 24;

/// The start of the first line of `text` in backticks, safe to print on a terminal.
#[cold]
fn excerpt(text: &str) -> String {
    let mut chars = cursor::first_line(text).trim().chars();
    let mut shown = String::from("`");
    for c in chars.by_ref().take(EXCERPT_CHARS) {
        // Besides controls: characters that are invisible or that reorder the text around them.
        let hidden = matches!(c, '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}');
        if c.is_control() || hidden {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown + if chars.next().is_some() { "…`" } else { "`" }
}
