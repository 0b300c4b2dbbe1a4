//! What each cue has given each memory so far, and the scores that follow from it.

use std::cell::Cell;
use std::mem::take;

use super::Query;
use super::cue::{ABOUT, MENTIONS, Source};
use super::question::Question;
use crate::graph::{Graph, Posting, flag};
use crate::ids::NONE;
use crate::pool::Map;
use crate::proto::v1::{CueKind, Kind, Mechanism, Via};
use crate::state::Core;

/// Matches that one question may read. Its commonest cues are then only looked up for the
/// memories that the others found.
const MATCH_BUDGET: usize = 100_000;
/// Memories that a date alone brings in.
const DATE_SEEDS: usize = 512;
/// What lying in the question's period adds, against the best direct match, and then multiplies by.
const DATE_BONUS: f32 = 0.2;
const DATE_FACTOR: f32 = 2.0;
/// For what someone other than the named speaker said.
const OTHER_SPEAKER: f32 = 1.0 / 1.7;
/// For a memory of a namesake that the question does not mean.
const NAMESAKE: f32 = 0.5;
pub const SUPERSEDED: f32 = 0.3;
/// The share of what a fact receives that its confidence decides.
const CONFIDENCE_SHARE: f32 = 0.25;
const MIN_STRENGTH: f32 = 0.01;

/// A memory that has been reached.
#[derive(Clone, Copy)]
pub struct Entry {
    pub slot: u32,
    /// Over all cues.
    pub sum: f32,
    /// Its last direct hit.
    hit: u32,
    /// Where its value for each cue begins in the matrix, once that was needed.
    row: u32,
    /// The stage of spreading that last raised it, and the last in which it sent.
    pub raised: u8,
    pub sent: u8,
    admitted: Option<bool>,
}

#[derive(Clone, Copy)]
struct Hit {
    value: f32,
    cue: u16,
    previous: u32,
}

/// How a cue reached a memory by spreading.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub stage: u8,
    pub from: u32,
    pub via: Via,
    pub name: u32,
}

#[derive(Clone, Copy)]
pub struct Scored {
    pub entry: u32,
    pub slot: u32,
    pub score: f32,
}

/// What the question's speaker, date and names, and superseding, do to a memory's sum.
pub struct Fit {
    pub date_bonus: f32,
    pub factors: [(&'static str, f32); 4],
}

impl Fit {
    pub fn apply(&self, sum: f32) -> f32 {
        self.factors.iter().fold(sum + self.date_bonus, |score, (_, factor)| score * factor)
    }
}

/// Allocations that questions pass on to each other.
#[derive(Default)]
struct Scratch {
    /// By slot: one more than its entry, or 0.
    places: Vec<u32>,
    entries: Vec<Entry>,
    hits: Vec<Hit>,
    matrix: Vec<f32>,
}

thread_local! {
    static SCRATCH: Cell<Scratch> = Cell::default();
}

pub struct Field<'a> {
    pub core: &'a Core,
    pub graph: &'a Graph,
    pub query: &'a Query,
    pub question: &'a Question,
    scratch: Scratch,
    /// One for each cue, or one for all if they do not spread on their own.
    pub columns: usize,
    /// Cues that were not read in full.
    probed: Vec<usize>,
    /// The sum of the best match by words.
    pub unit: f32,
    pub truncated: bool,
    /// Superseded entries that would otherwise have been among the best.
    pub outdated: Vec<u32>,
    /// By entry and column, if the caller wants to know.
    pub arrivals: Option<Map<(u32, usize), Vec<Arrival>>>,
}

impl Drop for Field<'_> {
    fn drop(&mut self) {
        let mut scratch = take(&mut self.scratch);
        scratch.entries.drain(..).for_each(|entry| scratch.places[entry.slot as usize] = 0);
        scratch.hits.clear();
        scratch.matrix.clear();
        SCRATCH.set(scratch);
    }
}

impl<'a> Field<'a> {
    /// Matches each cue.
    pub fn new(core: &'a Core, query: &'a Query, question: &'a Question, traced: bool) -> Self {
        let (graph, cues) = (&core.graph, &question.cues);
        let mut scratch = SCRATCH.take();
        scratch.places.resize(scratch.places.len().max(graph.rows.len()), 0);
        let mut field = Self {
            core,
            graph,
            query,
            question,
            scratch,
            columns: if query.switches.on(Mechanism::MultiSeed) { cues.len().max(1) } else { 1 },
            probed: Vec::new(),
            unit: 0.0,
            truncated: question.truncated,
            outdated: Vec::new(),
            arrivals: traced.then(Map::default),
        };
        let (external, mut own): (Vec<usize>, Vec<usize>) =
            (0..cues.len()).partition(|&cue| cues[cue].kind == CueKind::External);
        own.sort_by_key(|&cue| cues[cue].size(graph));
        field.match_cues(&own);
        field.unit = field.best_sum().unwrap_or(1.0);
        for cue in external {
            cues[cue]
                .scan(graph, usize::MAX, |slot, value| field.hit(slot, cue, value * field.unit));
        }
        if let Some(period) = &question.period {
            let mut within = period.memories(graph).filter(|&slot| !graph.has(slot, flag::BLANK));
            within.by_ref().take(DATE_SEEDS).for_each(|slot| _ = field.entry(slot));
            field.truncated |= within.next().is_some();
        }
        field
    }

    /// `cues` are in order of size.
    fn match_cues(&mut self, cues: &[usize]) {
        let (graph, all) = (self.graph, &self.question.cues);
        let mut budget = MATCH_BUDGET;
        let mut unread = Vec::new();
        for &cue in cues {
            let size = all[cue].size(graph);
            all[cue].scan(graph, budget, |slot, value| self.hit(slot, cue, value));
            if size > budget {
                unread.push(cue);
            }
            budget = budget.saturating_sub(size);
        }
        if unread.is_empty() {
            return;
        }
        self.truncated = true;
        let named = self.query.matcher.named().unwrap_or_default();
        named.iter().rev().take(MATCH_BUDGET).for_each(|&slot| _ = self.entry(slot));
        // The rarest cues came first, so the earliest entries are the most worth completing.
        let complete = self.len().min(MATCH_BUDGET / unread.len());
        self.probed = unread;
        (0..complete as u32).for_each(|entry| self.probe(entry));
    }

    fn probe(&mut self, entry: u32) {
        let slot = self.at(entry).slot;
        for index in 0..self.probed.len() {
            let cue = self.probed[index];
            if self.direct(entry).all(|(known, _)| known != cue) {
                self.hit(slot, cue, self.question.cues[cue].probe(self.graph, slot));
            }
        }
    }

    pub fn len(&self) -> usize {
        self.scratch.entries.len()
    }

    pub fn at(&self, entry: u32) -> &Entry {
        &self.scratch.entries[entry as usize]
    }

    pub fn at_mut(&mut self, entry: u32) -> &mut Entry {
        &mut self.scratch.entries[entry as usize]
    }

    /// A memory's entry, made if need be.
    #[inline]
    pub fn entry(&mut self, slot: u32) -> u32 {
        let Scratch { places, entries, .. } = &mut self.scratch;
        if let Some(entry) = places[slot as usize].checked_sub(1) {
            return entry;
        }
        let entry = entries.len() as u32;
        entries.push(Entry {
            slot,
            sum: 0.0,
            hit: NONE,
            row: NONE,
            raised: 0,
            sent: 0,
            admitted: None,
        });
        places[slot as usize] = entry + 1;
        if !self.probed.is_empty() {
            self.probe(entry);
        }
        entry
    }

    /// The share of a value that a memory takes.
    #[inline]
    fn gain(&self, slot: u32) -> f32 {
        1.0 - CONFIDENCE_SHARE * (1.0 - self.graph.hot[slot as usize].confidence())
    }

    #[inline]
    fn hit(&mut self, slot: u32, cue: usize, value: f32) {
        if value <= 0.0 {
            return;
        }
        let (value, entry) = (value * self.gain(slot), self.entry(slot));
        let Scratch { entries, hits, .. } = &mut self.scratch;
        let entry = &mut entries[entry as usize];
        // A name's cue can match a memory by more than one list.
        if let Some(same) = hits.get_mut(entry.hit as usize).filter(|it| usize::from(it.cue) == cue)
        {
            entry.sum += (value - same.value).max(0.0);
            same.value = same.value.max(value);
        } else {
            hits.push(Hit { value, cue: cue as u16, previous: entry.hit });
            (entry.hit, entry.sum) = (hits.len() as u32 - 1, entry.sum + value);
        }
    }

    /// Each cue that matched a memory itself, with its value.
    pub fn direct(&self, entry: u32) -> impl Iterator<Item = (usize, f32)> + '_ {
        let hit = |index: u32| self.scratch.hits.get(index as usize);
        std::iter::successors(hit(self.at(entry).hit), move |it| hit(it.previous))
            .map(|it| (it.cue.into(), it.value))
    }

    pub fn column(&self, cue: usize) -> usize {
        cue.min(self.columns - 1)
    }

    /// A memory's value in each column.
    #[inline]
    pub fn values(&mut self, entry: u32) -> &mut [f32] {
        let Scratch { entries, hits, matrix, .. } = &mut self.scratch;
        let entry = &mut entries[entry as usize];
        if entry.row == NONE {
            entry.row = matrix.len() as u32;
            matrix.resize(matrix.len() + self.columns, 0.0);
            let mut next = entry.hit;
            while let Some(hit) = hits.get(next as usize) {
                matrix[entry.row as usize + usize::from(hit.cue).min(self.columns - 1)] +=
                    hit.value;
                next = hit.previous;
            }
        }
        &mut matrix[entry.row as usize..][..self.columns]
    }

    /// Offers a memory a share of some values. Each cue keeps its strongest arrival.
    #[inline]
    pub fn offer(
        &mut self,
        slot: u32,
        offered: &[f32],
        share: f32,
        stage: u8,
        arrival: impl Fn(usize) -> Arrival,
    ) {
        let (share, entry) = (share * self.gain(slot), self.entry(slot));
        let mut arrivals = self.arrivals.take();
        let (mut sum, mut raised) = (0.0, false);
        for (column, (own, offered)) in self.values(entry).iter_mut().zip(offered).enumerate() {
            if offered * share > *own {
                (*own, raised) = (offered * share, true);
                if let Some(arrivals) = &mut arrivals {
                    arrivals.entry((entry, column)).or_default().push(arrival(column));
                }
            }
            sum += *own;
        }
        self.arrivals = arrivals;
        if raised {
            let entry = self.at_mut(entry);
            (entry.sum, entry.raised) = (sum, stage);
        }
    }

    fn is_shunned(&self, slot: u32) -> bool {
        let Question { shunned, concepts, .. } = self.question;
        let holds = |some: &[u32]| self.graph.concepts_of(slot).any(|it| some.contains(&it));
        !shunned.is_empty() && holds(shunned) && !holds(concepts)
    }

    /// Whether a memory may take part at all.
    pub fn admits(&mut self, entry: u32) -> bool {
        let Entry { slot, admitted, .. } = *self.at(entry);
        let admitted = admitted.unwrap_or_else(|| {
            self.query.matcher.matches(self.core, slot)
                && !self.graph.has(slot, flag::BLANK)
                && !(self.question.is_name && self.is_shunned(slot))
        });
        *self.at_mut(entry).admitted.insert(admitted)
    }

    /// Whether a memory is superseded, and that counts against it.
    pub fn is_outdated(&self, slot: u32) -> bool {
        self.graph.successor_at(slot, self.query.matcher.as_of).is_some()
            && self.query.switches.on(Mechanism::Recency)
    }

    #[inline]
    pub fn fit(&self, slot: u32) -> Fit {
        let (graph, question) = (self.graph, self.question);
        let is_dated = question.period.as_ref().is_some_and(|it| it.contains(graph.time_us(slot)));
        let is_other = question.speaker.is_some_and(|named| match graph.prose(slot) {
            Some(prose) if prose.speaker != NONE => prose.speaker != named,
            _ => graph.holdings(slot).all(|holding| holding.name != named),
        });
        let factor = |applies: bool, factor: f32| if applies { factor } else { 1.0 };
        Fit {
            date_bonus: if is_dated { DATE_BONUS * self.unit } else { 0.0 },
            factors: [
                ("date", factor(is_dated, DATE_FACTOR)),
                ("speaker", factor(is_other, OTHER_SPEAKER)),
                ("namesake", factor(self.is_shunned(slot), NAMESAKE)),
                ("superseded", factor(self.is_outdated(slot), SUPERSEDED)),
            ],
        }
    }

    fn best_sum(&mut self) -> Option<f32> {
        let mut best = 0.0;
        for entry in 0..self.len() as u32 {
            if self.at(entry).sum > best && self.admits(entry) {
                best = self.at(entry).sum;
            }
        }
        Some(best).filter(|&best| best > 0.0)
    }

    /// The best memories by their fit, best first. A tie goes to the one written first.
    pub fn best(&mut self, count: usize) -> Vec<Scored> {
        self.best_by(count, 1.0, |_| 1.0)
    }

    /// The same, times a prior that is at most `max_prior`.
    pub fn best_by(
        &mut self,
        count: usize,
        max_prior: f32,
        prior: impl Fn(u32) -> f32,
    ) -> Vec<Scored> {
        // Positive floats sort as their bits do, so one integer holds the score and the tie-break.
        let key = |score: f32, slot: u32| u64::from(score.to_bits()) << 32 | u64::from(!slot);
        let best_first = |it: &(u64, u32)| std::cmp::Reverse(it.0);
        let (bonus, max_factor) = match self.question.period {
            Some(_) => (DATE_BONUS * self.unit, DATE_FACTOR),
            None => (0.0, 1.0),
        };
        let mut kept: Vec<(u64, u32)> = Vec::with_capacity(2 * count);
        let mut bar = key(0.0, 0);
        self.outdated.clear();
        for entry in 0..if count == 0 { 0 } else { self.len() as u32 } {
            let Entry { slot, sum, .. } = *self.at(entry);
            if key((sum + bonus) * max_factor * max_prior, slot) <= bar || !self.admits(entry) {
                continue;
            }
            if self.is_outdated(slot) {
                self.outdated.push(entry);
            }
            let own = key(self.fit(slot).apply(sum) * prior(slot), slot);
            if own > bar {
                kept.push((own, entry));
                if kept.len() == 2 * count {
                    bar = kept.select_nth_unstable_by_key(count - 1, best_first).1.0;
                    kept.truncate(count);
                }
            }
        }
        kept.sort_unstable_by_key(best_first);
        let scored = |(key, entry): (u64, u32)| Scored {
            entry,
            slot: !(key as u32),
            score: f32::from_bits((key >> 32) as u32),
        };
        kept.into_iter().take(count).map(scored).collect()
    }

    /// What turns a score into one that compares across questions: the best memory gets the share
    /// of the question that it matches.
    pub fn scale(&mut self) -> f32 {
        let cues = &self.question.cues;
        let given =
            self.query.request.cues.iter().map(|cue| cue.strength as f32).fold(0.0, f32::max);
        let Some(&Scored { entry, slot, score }) = self.best(1).first() else {
            let named = cues.iter().filter(|cue| matches!(cue.source, Source::Name { .. }));
            let (worth, weight) =
                named.fold((0.0, 0.0), |it, cue| (it.0 + cue.worth, f32::max(it.1, cue.weight)));
            return (worth / self.question.worth).clamp(MIN_STRENGTH, 1.0) / (weight * ABOUT);
        };
        let values: Vec<(usize, f32)> = if self.columns == cues.len() {
            self.values(entry).iter().copied().enumerate().collect()
        } else {
            self.direct(entry).collect()
        };
        let matched = values.into_iter().map(|(cue, value)| match cues[cue].kind {
            CueKind::Term => value,
            _ => cues[cue].worth * (value / (cues[cue].weight * MENTIONS)).min(1.0),
        });
        // A date that a memory lies in counts as one rare word.
        let date =
            if self.fit(slot).date_bonus > 0.0 { super::cue::idf(self.graph, 1) } else { 0.0 };
        let strength =
            (matched.sum::<f32>() + date) / (self.question.worth + date).max(f32::MIN_POSITIVE);
        let unmarked = if self.is_outdated(slot) { score / SUPERSEDED } else { score };
        strength.max(given).clamp(MIN_STRENGTH, 1.0) / unmarked
    }

    /// Whether a memory is a fact whose modifiers have a word of the question.
    pub fn is_event_edge(&self, slot: u32) -> bool {
        let matches = |source: &Source| match *source {
            Source::Term { term, in_modifiers: true, .. } => {
                Posting::find(self.graph.postings(term), slot).is_some_and(Posting::in_modifiers)
            }
            _ => false,
        };
        self.graph.kind(slot) == Kind::Fact
            && self.question.cues.iter().any(|cue| matches(&cue.source))
    }
}
