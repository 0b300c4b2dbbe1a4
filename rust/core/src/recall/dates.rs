//! The date that a question gives, as periods in which to look for memories.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;

use crate::graph::{Graph, flag};
use crate::text::{Case, Token};
use crate::time::{self, DAY_US};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// People tell of things some days after they happened.
const AFTERMATH_US: i64 = 7 * DAY_US;
/// What the end of those days loses against the date itself.
const AFTERMATH_LOSS: f32 = 0.5;
/// A date with no year means each of the latest this many years of the memory.
const YEARS: i16 = 50;

pub struct Period {
    /// The tokens of the question that give it.
    pub tokens: Range<usize>,
    ranges: Vec<Range<i64>>,
}

#[derive(Default)]
struct Written {
    year: Option<i16>,
    month: Option<i8>,
    day: Option<i8>,
}

impl Period {
    /// The first date in a question that some memory falls in.
    pub fn find(graph: &Graph, words: &[String], tokens: &[Token]) -> Option<Self> {
        let mut at = 0;
        while at < words.len() {
            let Some((written, length)) = read(&words[at..], &tokens[at..], at == 0) else {
                at += 1;
                continue;
            };
            let period = Self { tokens: at..at + length, ranges: written.ranges(graph) };
            if period.memories(graph).next().is_some() {
                return Some(period);
            }
            at += length;
        }
        None
    }

    /// 1 within the date itself, sinking through its aftermath, and 0 at other times.
    pub fn closeness(&self, time_us: i64) -> f32 {
        let range = self.ranges.iter().find(|range| range.contains(&time_us));
        range.map_or(0.0, |range| {
            let left = ((range.end - time_us) as f32 / AFTERMATH_US as f32).min(1.0);
            1.0 - AFTERMATH_LOSS * (1.0 - left)
        })
    }

    /// The memories that their writers dated within it.
    pub fn dated<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = u32> + 'a {
        let within = |range: &Range<i64>| graph.dated.range((range.start, 0)..(range.end, 0));
        self.ranges.iter().flat_map(within).map(|&(_, slot)| slot)
    }

    /// Those, and the undated ones that were recorded within it.
    pub fn memories<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = u32> + 'a {
        let first = |time_us| graph.stamps.first_from(time_us, graph.rows.len() as u32);
        let recorded =
            self.ranges.iter().flat_map(move |range| first(range.start)..first(range.end));
        self.dated(graph)
            .chain(recorded.filter(|&slot| !graph.has(slot, flag::DATED | flag::ERASED)))
    }
}

impl Written {
    /// The latest first.
    fn ranges(&self, graph: &Graph) -> Vec<Range<i64>> {
        let recorded = graph.slots().next_back().map(|last| graph.stamps.get(last).time_us);
        let latest = recorded.max(graph.dated.last().map(|&(time_us, _)| time_us));
        let latest = time::civil(latest.unwrap_or(0)).year();
        let years = self.year.map_or(latest - YEARS..=latest, |year| year..=year);
        let length = match (self.month, self.day) {
            (None, _) => 1.year(),
            (_, None) => 1.month(),
            _ => 1.day(),
        };
        let range = |year| {
            let start = Date::new(year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok()?;
            Some(
                time::start_of(start)?
                    ..time::start_of(start.checked_add(length).ok()?)? + AFTERMATH_US,
            )
        };
        years.rev().filter_map(range).collect()
    }
}

/// Reads `2023-05-08`, `8th of May 2023`, `May 8, 2023` and their shorter forms, from the start
/// of some words. Returns the date and how many words it took.
fn read(words: &[String], tokens: &[Token], opens: bool) -> Option<(Written, usize)> {
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    let year = |at| word(at).parse().ok().filter(|year| (1000..3000).contains(year));
    let month = |at| MONTHS.iter().position(|name| *name == word(at)).map(|index| index as i8 + 1);
    let day = |at| {
        let ordinal = ["st", "nd", "rd", "th"].iter().find_map(|it| word(at).strip_suffix(it));
        ordinal.unwrap_or(word(at)).parse().ok().filter(|day| (1..=31).contains(day))
    };
    if let Some(year) = year(0) {
        let joined = |at: usize| word(at).len() == 2 && tokens[at].start == tokens[at - 1].end + 1;
        let month = day(1).filter(|&month| month <= 12 && joined(1));
        let day = month.and(day(2)).filter(|_| joined(2));
        let length = 1 + usize::from(month.is_some()) + usize::from(day.is_some());
        return Some((Written { year: Some(year), month, day }, length));
    }
    let mut written = Written { day: day(0), ..Written::default() };
    let month_at = if written.day.is_some() { 1 + usize::from(word(1) == "of") } else { 0 };
    written.month = Some(month(month_at)?);
    let mut length = month_at + 1;
    if written.day.is_none() {
        written.day = day(length);
        length += usize::from(written.day.is_some());
    }
    written.year = year(length);
    length += usize::from(written.year.is_some());
    // Alone, "may" and "march" are other words, and so is a "May" that opens a question.
    let is_plain_word = matches!(word(month_at), "may" | "march" | "august")
        && (tokens[month_at].case != Case::Upper || (opens && words.len() > 1));
    (length > 1 || !is_plain_word).then_some((written, length))
}
