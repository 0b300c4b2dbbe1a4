//! What each cue has given each memory so far, and the scores that follow from it.

use std::cell::Cell;
use std::mem::take;

use super::Query;
use super::cue::{Cue, Source};
use super::leaders::{Leaders, Scored};
use super::question::Question;
use super::rank::{BOUND, FOCUS};
use crate::graph::{Graph, Posting, flag};
use crate::ids::NONE;
use crate::pool::{Map, preload, with_room};
use crate::proto::v1::{CueKind, Kind, Mechanism, Via};
use crate::state::Core;

/// Matches that one question may read. Its commonest cues are then only looked up for the
/// memories that the others found.
const MATCH_BUDGET: usize = 100_000;
/// Memories that a date alone brings in.
const DATE_SEEDS: usize = 512;
/// The share of what a fact receives that its confidence decides.
const CONFIDENCE_SHARE: f32 = 0.25;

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
    is_contender: bool,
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

/// Allocations that questions pass on to each other.
#[derive(Default)]
struct Scratch {
    /// By slot: a bit for whether it has an entry, and if so the entry. The bits stay in the cache.
    reached: Vec<u64>,
    places: Vec<u32>,
    entries: Vec<Entry>,
    hits: Vec<Hit>,
    /// What one cue gives each memory.
    matches: Vec<(u32, f32)>,
    matrix: Vec<f32>,
    /// The entries that can still be among the best. Empty until that is known.
    contenders: Vec<u32>,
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
        scratch.entries.drain(..).for_each(|entry| scratch.reached[entry.slot as usize / 64] = 0);
        scratch.hits.clear();
        scratch.matrix.clear();
        scratch.contenders.clear();
        SCRATCH.set(scratch);
    }
}

impl<'a> Field<'a> {
    /// Matches each cue.
    pub fn new(core: &'a Core, query: &'a Query, question: &'a Question, traced: bool) -> Self {
        let (graph, cues) = (&core.graph, &question.cues);
        let mut scratch = SCRATCH.take();
        if scratch.places.len() < graph.rows.len() {
            let size = with_room(graph.rows.len());
            (scratch.reached, scratch.places) = (vec![0; size.div_ceil(64)], vec![0; size]);
        }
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
        own.sort_by_cached_key(|&cue| cues[cue].size(graph));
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
            let mut matches = take(&mut self.scratch.matches);
            all[cue].scan(graph, budget, |slot, value| matches.push((slot, value)));
            if !matches!(all[cue].source, Source::Terms { .. }) {
                self.preload(matches.iter().map(|&(slot, _)| slot));
            }
            matches.drain(..).for_each(|(slot, value)| self.hit(slot, cue, value));
            self.scratch.matches = matches;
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
        let Scratch { reached, places, entries, .. } = &mut self.scratch;
        let (bits, bit) = (&mut reached[slot as usize / 64], 1 << (slot % 64));
        if *bits & bit != 0 {
            return places[slot as usize];
        }
        *bits |= bit;
        let entry = entries.len() as u32;
        entries.push(Entry {
            slot,
            sum: 0.0,
            hit: NONE,
            row: NONE,
            raised: 0,
            sent: 0,
            admitted: None,
            is_contender: false,
        });
        places[slot as usize] = entry;
        if !self.probed.is_empty() {
            self.probe(entry);
        }
        entry
    }

    /// Reads what an entry needs of some memories.
    pub fn preload(&self, slots: impl Iterator<Item = u32>) {
        preload(slots.map(|slot| self.graph.hot[slot as usize].flags.into()));
    }

    /// The share of a value that a memory takes.
    #[inline]
    fn gain(&self, slot: u32) -> f32 {
        1.0 - CONFIDENCE_SHARE * (1.0 - self.graph.hot[slot as usize].confidence())
    }

    #[inline(always)]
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

    /// Whether one of some cues has reached a memory.
    pub fn has_cue(&self, entry: u32, wanted: impl Fn(&Cue) -> bool) -> bool {
        let (cues, row) = (&self.question.cues, self.at(entry).row);
        if row == NONE || self.columns != cues.len() {
            return self.direct(entry).any(|(cue, _)| wanted(&cues[cue]));
        }
        let values = &self.scratch.matrix[row as usize..];
        cues.iter().zip(values).any(|(cue, &value)| value > 0.0 && wanted(cue))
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

    /// Offers a memory a share of some values. Each cue keeps its strongest arrival, and
    /// `of_weaker` of the other. Returns the memory's entry.
    #[inline]
    pub fn offer(
        &mut self,
        slot: u32,
        offered: &[f32],
        (share, of_weaker): (f32, f32),
        stage: u8,
        arrival: impl Fn(usize) -> Arrival,
    ) -> u32 {
        let (share, entry) = (share * self.gain(slot), self.entry(slot));
        if let Some(mut arrivals) = self.arrivals.take() {
            for (column, (own, offered)) in self.values(entry).iter().zip(offered).enumerate() {
                if offered * share > *own {
                    arrivals.entry((entry, column)).or_default().push(arrival(column));
                }
            }
            self.arrivals = Some(arrivals);
        }
        let (values, mut raised) = (self.values(entry), false);
        for (own, offered) in values.iter_mut().zip(offered) {
            let offered = offered * share;
            let (strong, weak) = if offered > *own { (offered, *own) } else { (*own, offered) };
            let value = strong + of_weaker * weak;
            raised |= value > *own;
            *own = value;
        }
        if raised {
            let sum = values.iter().sum(); // Apart, so that the loop above runs in vectors.
            let Scratch { entries, contenders, .. } = &mut self.scratch;
            let own = &mut entries[entry as usize];
            (own.sum, own.raised) = (sum, stage);
            if !contenders.is_empty() && !std::mem::replace(&mut own.is_contender, true) {
                contenders.push(entry);
            }
        }
        entry
    }

    /// Stops looking at what cannot overtake a memory with this score unless spreading raises it.
    pub fn narrow(&mut self, score: f32) {
        let (bonus, factor) = self.best_fit();
        let focus = if self.core.focus.is_empty() { 1.0 } else { FOCUS };
        let least = score * BOUND.0 / (BOUND.1 * focus * factor) - bonus;
        let Scratch { entries, contenders, .. } = &mut self.scratch;
        for (entry, index) in entries.iter_mut().zip(0..).filter(|it| it.0.sum >= least) {
            entry.is_contender = true;
            contenders.push(index);
        }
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
        let mut leaders = Leaders::new(count);
        let (bonus, max_factor) = self.best_fit();
        self.outdated.clear();
        for index in 0..self.contender_count() {
            let entry = self.contender(index);
            let Entry { slot, sum, .. } = *self.at(entry);
            if leaders.would_take((sum + bonus) * max_factor, slot) && self.admits(entry) {
                if self.is_outdated(slot) {
                    self.outdated.push(entry);
                }
                leaders.offer(Scored { entry, slot, score: self.fit(entry).apply(sum) });
            }
        }
        leaders.finish()
    }

    /// The same, times a prior that is at most `max_prior`. A prior is costly, so the best by fit
    /// have theirs worked out first, and then only those that could still pass them.
    pub fn best_by(
        &mut self,
        count: usize,
        max_prior: f32,
        prior: impl Fn(u32) -> f32,
    ) -> Vec<Scored> {
        let mut leaders = Leaders::new(count);
        let first = self.best(count);
        self.core.preload_traces(first.iter().map(|it| self.graph.node_of(it.slot)));
        self.graph.preload_holdings(first.iter().map(|it| it.slot));
        first
            .iter()
            .for_each(|it| leaders.offer(Scored { score: it.score * prior(it.slot), ..*it }));
        let Some(last) = first.last().filter(|_| first.len() == count) else {
            return leaders.finish();
        };
        let (bonus, max_factor) = self.best_fit();
        for index in 0..self.contender_count() {
            let entry = self.contender(index);
            let Entry { slot, sum, .. } = *self.at(entry);
            if leaders.would_take((sum + bonus) * max_factor * max_prior, slot)
                && self.admits(entry)
            {
                let own = Scored { entry, slot, score: self.fit(entry).apply(sum) };
                if own.key() < last.key() && leaders.would_take(own.score * max_prior, slot) {
                    leaders.offer(Scored { score: own.score * prior(slot), ..own });
                }
            }
        }
        leaders.finish()
    }

    fn contender_count(&self) -> usize {
        if self.scratch.contenders.is_empty() { self.len() } else { self.scratch.contenders.len() }
    }

    #[inline]
    fn contender(&self, index: usize) -> u32 {
        self.scratch.contenders.get(index).copied().unwrap_or(index as u32)
    }

    /// Whether a memory is a fact whose modifiers have a word of the question.
    pub fn is_event_edge(&self, slot: u32) -> bool {
        let in_modifiers = |&(term, _): &(u32, f32)| {
            Posting::find(self.graph.postings(term), slot).is_some_and(Posting::in_modifiers)
        };
        let matches = |source: &Source| match source {
            Source::Terms { terms, in_modifiers: true } => terms.iter().any(in_modifiers),
            _ => false,
        };
        self.graph.kind(slot) == Kind::Fact
            && self.question.cues.iter().any(|cue| matches(&cue.source))
    }
}
