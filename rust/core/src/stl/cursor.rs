//! A position in the text, and the whitespace, comments and line ends between tokens.

use super::StlError;

/// A table of the bytes that match a pattern, which is faster in a loop than the pattern.
macro_rules! byte_set {
    ($pattern:pat) => {{
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < table.len() {
            table[byte] = matches!(byte as u8, $pattern);
            byte += 1;
        }
        table
    }};
}
pub(super) use byte_set;

/// Copy it to look ahead, and assign the copy back to accept what it read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
    pub line: u32,
    /// The statement began after `>`, so its further lines may too.
    pub in_quote: bool,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.rest.as_bytes().first().copied()
    }

    /// Moves over `bytes` bytes of the current line, and returns them.
    #[inline]
    pub fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        self.rest = trim_spaces(self.rest);
    }

    /// Whether the line has nothing more from here, a comment aside.
    #[inline]
    pub fn at_line_end(&self) -> bool {
        at_line_end(self.rest)
    }

    /// Moves to the start of the next line, or to the end of the text.
    #[inline]
    pub fn next_line(&mut self) {
        self.take(first_line(self.rest).len());
        if self.eat("\n") || self.eat("\r\n") || self.eat("\r") {
            self.line = self.line.saturating_add(1);
        }
    }

    /// Moves to a statement's next token, over whitespace, comments and line ends.
    #[inline(always)]
    pub fn skip_gap(&mut self) {
        self.skip_spaces();
        if self.at_line_end() {
            self.skip_lines();
        }
    }

    fn skip_lines(&mut self) {
        while self.at_line_end() && !self.rest.is_empty() {
            self.next_line();
            self.skip_spaces();
            if self.in_quote {
                self.skip_quote_markers();
            }
        }
    }

    pub fn skip_quote_markers(&mut self) {
        while self.eat(">") {
            self.skip_spaces();
        }
    }

    /// Moves over indentation and list and quote markers, at the start of a line.
    #[inline]
    pub fn skip_markers(&mut self) {
        self.in_quote = false;
        loop {
            self.skip_spaces();
            let length = match self.rest.as_bytes() {
                [b'-' | b'*' | b'+', ..] => 1,
                [b'>', ..] => self.rest.bytes().take_while(|&b| b == b'>').count(),
                [b'0'..=b'9', ..] => {
                    let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
                    if !self.rest[digits..].starts_with(['.', ')']) {
                        return;
                    }
                    digits + 1
                }
                _ if self.rest.starts_with('•') => '•'.len_utf8(),
                _ => return,
            };
            let (is_quote, after) = (self.peek() == Some(b'>'), &self.rest[length..]);
            // A blank line of a quotation is a bare `>`.
            let is_blank_quote = is_quote && matches!(after.as_bytes(), [] | [b'\n' | b'\r', ..]);
            if trim_spaces(after).len() == after.len() && !is_blank_quote {
                return;
            }
            self.rest = after;
            self.in_quote |= is_quote;
        }
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> StlError {
        StlError::new(self.line, message)
    }
}

#[inline]
pub(super) fn at_line_end(text: &str) -> bool {
    matches!(text.as_bytes(), [] | [b'\n' | b'\r' | b'#', ..] | [b'/', b'/', ..])
}

#[inline]
pub(super) fn first_line(text: &str) -> &str {
    &text[..text.bytes().position(|b| b == b'\n' || b == b'\r').unwrap_or(text.len())]
}

/// Drops leading whitespace, but no line end.
#[inline(always)]
pub(super) fn trim_spaces(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~' | b'\n', ..] => text,
        [b' ', b'!'..=b'~', ..] => &text[1..],
        _ => trim_any_spaces(text),
    }
}

#[inline(never)]
fn trim_any_spaces(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() && c != '\n' && c != '\r')
}
