//! Why a call was refused. A refused call has changed nothing.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    InvalidArgument,
    Stl {
        line: u32,
    },
    NotFound,
    AlreadyExists,
    FailedPrecondition,
    RevisionMismatch,
    PermissionDenied,
    /// Stored records do not make sense.
    Damaged,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub(crate) fn damaged(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, format!("the stored memory is damaged: {cause}"))
    }

    /// Says which part of the request the message is about.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// Blames a line of STL for what is wrong with its statement.
    pub(crate) fn on_line(mut self, line: u32) -> Self {
        if self.kind == ErrorKind::InvalidArgument {
            self.kind = ErrorKind::Stl { line };
        }
        self.at(format_args!("line {line}"))
    }
}

impl From<crate::stl::StlError> for Error {
    fn from(error: crate::stl::StlError) -> Self {
        Self::invalid(error.message).on_line(error.line)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The start of a caller's text, quoted and escaped for a message.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN_CHARS: usize = 80;
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
