//! A caller's regular expression, and the budget for matching it.

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use crate::error::{Error, Result};
use crate::limits;

/// What a compiled pattern may take.
const SIZE_BYTES: usize = 1 << 20;
/// A pattern this wide may be matched against any amount of text.
const FREE_WIDTH: u64 = 16;
/// Further width, times the bytes matched against. At worst it is some seconds of work.
const BUDGET: u64 = 500_000_000;

pub(super) struct Pattern {
    regex: Regex,
    cost_per_byte: u64,
    spent: u64,
}

/// How many of a pattern's parts may be under way at once, which is what a byte costs at worst.
fn width(hir: &Hir) -> u64 {
    match hir.kind() {
        HirKind::Repetition(it) => {
            width(&it.sub).saturating_mul(it.max.unwrap_or(it.min).max(1).into())
        }
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_) => 1,
        kind => kind.subs().iter().map(width).fold(0, u64::saturating_add),
    }
}

impl Pattern {
    /// `None` for an empty text.
    pub fn compile(text: &str) -> Result<Option<Self>> {
        limits::at_most("the pattern", text.len(), limits::PATTERN_BYTES, "bytes")?;
        if text.is_empty() {
            return Ok(None);
        }
        let refused = |cause: String| Error::invalid(format!("the pattern is refused: {cause}"));
        let regex = RegexBuilder::new(text).case_insensitive(true).size_limit(SIZE_BYTES).build();
        let regex = regex.map_err(|cause| refused(cause.to_string()))?;
        let hir = regex_syntax::parse(text).map_err(|cause| refused(cause.to_string()))?;
        Ok(Some(Self { regex, cost_per_byte: width(&hir).saturating_sub(FREE_WIDTH), spent: 0 }))
    }

    /// False once the budget is spent, so end with `within_budget`.
    pub fn matches(&mut self, text: &str) -> bool {
        let cost = self.cost_per_byte.saturating_mul(text.len() as u64);
        self.spent = self.spent.saturating_add(cost);
        self.spent <= BUDGET && self.regex.is_match(text)
    }

    pub fn within_budget(&self) -> Result<()> {
        if self.spent > BUDGET {
            return Err(Error::invalid(
                "the pattern is past the limit of work for this much text: use smaller counts in \
                 its repetitions, or narrow the filter",
            ));
        }
        Ok(())
    }
}
