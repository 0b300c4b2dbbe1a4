//! Three ways to name a thing.
//!
//! A *slot* is its place in the resident arrays, and changes when the memory is loaded again. A
//! *number* is stored and never reused. An *id* is the number as callers see it, with its kind.

use std::fmt;

use crate::proto::v1::Kind;

/// No slot, or no entry of an interner.
pub const NONE: u32 = u32::MAX;

/// A memory's slot or a concept's. A concept's definition goes by the concept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Node {
    Memory(u32),
    Concept(u32),
}

impl Node {
    pub fn memory(self) -> Option<u32> {
        if let Self::Memory(slot) = self { Some(slot) } else { None }
    }

    pub fn concept(self) -> Option<u32> {
        if let Self::Concept(concept) = self { Some(concept) } else { None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub kind: Kind,
    pub number: u64,
}

const PREFIXES: [(Kind, &str); 4] =
    [(Kind::Fact, "f:"), (Kind::Episode, "e:"), (Kind::Concept, "c:"), (Kind::State, "s:")];

impl Id {
    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, digits) = text.split_at_checked(2)?;
        let (kind, _) = PREFIXES.into_iter().find(|(_, known)| *known == prefix)?;
        let canonical = digits.starts_with(|first| ('1'..='9').contains(&first));
        Some(Self { kind, number: digits.parse().ok().filter(|_| canonical)? })
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = PREFIXES.into_iter().find(|(kind, _)| *kind == self.kind);
        formatter.write_str(prefix.map_or("", |(_, prefix)| prefix))?;
        self.number.fmt(formatter)
    }
}

/// Maps slots to numbers. Both only grow, so it keeps just the places where numbers jump.
#[derive(Default)]
pub struct Numbers {
    runs: Vec<(u32, u64)>,
    len: u32,
}

impl Numbers {
    /// Gives the next slot a number above all earlier ones.
    pub fn push(&mut self, number: u64) -> u32 {
        if self.last().is_none_or(|last| last + 1 != number) {
            self.runs.push((self.len, number));
        }
        self.len += 1;
        self.len - 1
    }

    pub fn last(&self) -> Option<u64> {
        self.runs.last().map(|&(first, number)| number + u64::from(self.len - 1 - first))
    }

    pub fn number(&self, slot: u32) -> u64 {
        let (first, number) = self.runs[self.runs.partition_point(|run| run.0 <= slot) - 1];
        number + u64::from(slot - first)
    }

    /// The first slot whose number is this one or higher; it may be past the end.
    pub fn first_from(&self, number: u64) -> u32 {
        let next = self.runs.partition_point(|run| run.1 <= number);
        let end = self.runs.get(next).map_or(self.len, |run| run.0);
        let Some(&(first, from)) = next.checked_sub(1).map(|run| &self.runs[run]) else { return 0 };
        u64::from(first).saturating_add(number - from).min(end.into()) as u32
    }

    #[inline]
    pub fn slot(&self, number: u64) -> Option<u32> {
        let next = self.runs.partition_point(|run| run.1 <= number);
        let (first, from) = self.runs[next.checked_sub(1)?];
        let end = self.runs.get(next).map_or(self.len, |run| run.0);
        (number - from < u64::from(end - first)).then(|| first + (number - from) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_with_gaps_map_both_ways() {
        let mut numbers = Numbers::default();
        let given = [3, 4, 9, 10, 11, 40];
        for number in given {
            numbers.push(number);
        }
        for number in 0..50 {
            let slot = given.iter().position(|&each| each == number).map(|slot| slot as u32);
            assert_eq!(numbers.slot(number), slot);
            assert_eq!(numbers.first_from(number) as usize, given.partition_point(|&n| n < number));
        }
    }

    #[test]
    fn an_id_has_one_spelling() {
        assert_eq!(Id::parse("f:12").map(|id| id.to_string()), Some("f:12".into()));
        for text in ["f:012", "f:+1", "F:1", "f:", "x:1", "é"] {
            assert_eq!(Id::parse(text), None);
        }
    }
}
