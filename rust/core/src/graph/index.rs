//! Enters a memory in the indexes of terms, names, threads and speakers, and takes it out again.

use super::{Graph, Prose, flag};
use crate::ids::NONE;
use crate::pool::{Lists, remove_from};
use crate::proto::store::v1::Content;
use crate::proto::v1::Kind;
use crate::text::{Manner, Word, composed};

/// One memory in a term's list.
#[derive(Clone, Copy)]
pub struct Posting(pub u32);

impl Posting {
    const SLOT_SHIFT: u32 = 5;
    const IN_MODIFIERS: u32 = 1 << 4;
    const MAX_COUNT: u32 = 15;

    #[inline]
    pub fn slot(self) -> u32 {
        self.0 >> Self::SLOT_SHIFT
    }

    /// How often the term occurs.
    #[inline]
    pub fn count(self) -> u32 {
        self.0 & Self::MAX_COUNT
    }

    /// Whether it occurs only in a fact's modifiers.
    #[inline]
    pub fn in_modifiers(self) -> bool {
        self.0 & Self::IN_MODIFIERS != 0
    }

    pub fn find(postings: &[u32], slot: u32) -> Option<Self> {
        let at = postings.partition_point(|&posting| Self(posting).slot() < slot);
        postings.get(at).map(|&posting| Self(posting)).filter(|posting| posting.slot() == slot)
    }
}

fn has_capital(text: &str) -> bool {
    if text.is_ascii() {
        text.bytes().fold(false, |any, byte| any | byte.is_ascii_uppercase())
    } else {
        text.contains(char::is_uppercase)
    }
}

/// Where a list in order of slot has the slots of some pairs. `shift` makes an entry its slot.
fn places(list: &[u32], pairs: &[(u32, u32)], shift: u32) -> Vec<usize> {
    let place = |&(_, slot): &(u32, u32)| list.binary_search_by_key(&slot, |it| it >> shift).ok();
    pairs.iter().filter_map(place).collect()
}

/// Takes slots out of lists. The pairs of a list and a slot are in order.
pub(super) fn sweep(lists: &mut Lists, pairs: &[(u32, u32)], shift: u32) {
    for same in pairs.chunk_by(|one, other| one.0 == other.0) {
        lists.remove(same[0].0, &places(lists.get(same[0].0), same, shift));
    }
}

impl Graph {
    /// A term's `Posting`s, in order of slot.
    pub fn postings(&self, term: u32) -> &[u32] {
        self.postings.get(term)
    }

    /// The memories that have all of some terms, in order of slot. With no terms there are none.
    pub fn holding_all(&self, terms: &[u32]) -> impl Iterator<Item = u32> + use<'_> {
        let mut lists: Vec<&[u32]> = terms.iter().map(|&term| self.postings(term)).collect();
        lists.sort_by_key(|list| std::cmp::Reverse(list.len()));
        let rarest = lists.pop().unwrap_or_default();
        let slots = rarest.iter().map(|&posting| Posting(posting).slot());
        slots.filter(move |&slot| lists.iter().all(|list| Posting::find(list, slot).is_some()))
    }

    /// The episodes of a memory's thread, and its place among them.
    pub fn thread_of(&self, slot: u32) -> Option<(&[u32], usize)> {
        let turns = self.turns(self.prose(slot).filter(|it| it.thread != NONE)?.thread);
        Some((turns, turns.partition_point(|&turn| self.order(turn) < self.order(slot))))
    }

    pub fn turns(&self, thread: u32) -> &[u32] {
        self.threads.get(thread)
    }

    /// A memory's distinct terms.
    pub fn terms_of(&mut self, slot: u32) -> Vec<u32> {
        let mut terms = Vec::new();
        let content = (self.kind(slot) != Kind::Fact).then(|| self.content(slot));
        self.gather_terms(slot, content.as_ref(), &mut terms, &mut Vec::new());
        terms.sort_unstable();
        terms.dedup();
        terms
    }

    pub(super) fn is_newest(&self, slot: u32) -> bool {
        slot as usize + 1 == self.rows.len()
    }

    pub(super) fn index(&mut self, slot: u32) {
        let mut terms = std::mem::take(&mut self.terms);
        terms.clear();
        let own_terms = if self.kind(slot) == Kind::Fact {
            self.learn_shape(slot);
            self.gather_terms(slot, None, &mut terms, &mut Vec::new())
        } else {
            self.index_text(slot, &mut terms)
        };
        self.hot[slot as usize].length = terms.len().min(u16::MAX.into()) as u16;
        self.term_count += u64::from(self.hot[slot as usize].length);
        self.indexed_count += u32::from(!self.has(slot, flag::BLANK));
        if self.has(slot, flag::SPOKEN) {
            self.spoken.count += 1;
            self.spoken.terms += u64::from(self.hot[slot as usize].length);
        }
        // The low bit sorts a term of the modifiers after the same term elsewhere.
        for (position, term) in terms.iter_mut().enumerate() {
            *term = *term << 1 | u32::from(position >= own_terms);
        }
        terms.sort_unstable();
        for same in terms.chunk_by(|one, other| one >> 1 == other >> 1) {
            let count = (same.len() as u32).min(Posting::MAX_COUNT);
            let posting =
                slot << Posting::SLOT_SHIFT | ((same[0] & 1) * Posting::IN_MODIFIERS) | count;
            self.postings.add(same[0] >> 1, posting, self.is_newest(slot));
        }
        self.terms = terms;
        self.join_names(slot);
        self.join_groups(slot);
    }

    /// Indexes what is particular to episodes, cards and states, and gathers their terms.
    fn index_text(&mut self, slot: u32, terms: &mut Vec<u32>) -> usize {
        let content = self.content(slot);
        let mut words = Vec::with_capacity(content.text.len() / 4);
        let own_terms = self.gather_terms(slot, Some(&content), terms, &mut words);
        self.join_key(slot, &content.key);
        if self.kind(slot) == Kind::State {
            return own_terms;
        }
        self.set(slot, flag::BLANK, content.text.is_empty() && content.fields.is_empty());
        self.set(slot, flag::ASKS, content.text.contains('?') || content.text.contains('？'));
        self.set(slot, flag::CASED, has_capital(&content.text));
        let mut prose = Prose::default();
        self.set(slot, flag::SPOKEN, !content.speaker.trim().is_empty());
        if self.has(slot, flag::SPOKEN) {
            let folded = words.iter().map(|word| self.lexicon.text(word.id));
            prose.manner = Manner::new(&content.text, folded);
            prose.speaker = self.learn_name(&content.speaker);
            let spoken = self.speakers.entry(prose.speaker).or_default();
            spoken.insert(spoken.partition_point(|&other| other < slot), slot);
        }
        if !content.thread.is_empty() {
            prose.thread = self.thread_names.intern(content.thread.as_bytes());
            let turns = self.turns(prose.thread);
            let place = turns.partition_point(|&turn| self.order(turn) < self.order(slot));
            self.threads.insert(prose.thread, place, slot);
            self.threaded_count += 1;
        }
        self.prose[self.rows[slot as usize].target as usize] = prose;
        self.read_names(slot, &content, &words);
        self.join_openers(slot, &words);
        own_terms
    }

    /// Appends a memory's terms, and the words of its text. Returns how many of the terms come
    /// before those of a fact's modifiers. `content` is needed for all but facts.
    fn gather_terms(
        &mut self,
        slot: u32,
        content: Option<&Content>,
        terms: &mut Vec<u32>,
        words: &mut Vec<Word>,
    ) -> usize {
        let row = self.rows[slot as usize];
        let Some(content) = content else {
            self.concept_terms(row.source, terms);
            self.concept_terms(row.target, terms);
            let own_terms = terms.len();
            terms.extend_from_slice(&self.shape(slot).terms);
            return own_terms;
        };
        if !(content.text.is_empty() && content.fields.is_empty()) {
            for concept in self.subjects(slot, content) {
                self.concept_terms(concept, terms);
            }
        }
        self.lexicon.learn(&composed(&content.text), words);
        self.lexicon.index_terms(words, terms);
        self.field_terms(&content.fields, terms);
        terms.len()
    }

    /// The concepts that an episode or a card is about.
    pub fn subjects(&self, slot: u32, content: &Content) -> Vec<u32> {
        match self.kind(slot) {
            Kind::Concept => vec![self.rows[slot as usize].source],
            _ => content.about.iter().filter_map(|&number| self.concepts.slot(number)).collect(),
        }
    }

    /// Takes out memories that are flagged as leaving, in one pass over each list.
    pub(super) fn unindex(&mut self, slots: &[u32]) {
        // Each list that has one of them, with the slot.
        let (mut terms, mut names, mut speakers) = (vec![], vec![], vec![]);
        let mut threads = Vec::new();
        for &slot in slots {
            terms.extend(self.terms_of(slot).into_iter().map(|term| (term, slot)));
            names.extend(self.holdings(slot).map(|holding| (holding.name, slot)));
            if let Some(prose) = self.prose(slot) {
                threads.extend(self.thread_of(slot).map(|(_, at)| (prose.thread, at as u32)));
                speakers.push((prose.speaker, slot));
                self.threaded_count -= u32::from(prose.thread != NONE);
                names.extend(self.leave_openers(slot).into_iter().map(|name| (name, slot)));
                self.held.clear(self.rows[slot as usize].target);
            }
            if self.has(slot, flag::SPOKEN) {
                self.spoken.count -= 1;
                self.spoken.terms -= u64::from(self.hot[slot as usize].length);
            }
            self.term_count -= u64::from(self.hot[slot as usize].length);
            self.indexed_count -= u32::from(!self.has(slot, flag::BLANK));
        }
        for pairs in [&mut terms, &mut names, &mut threads, &mut speakers] {
            pairs.sort_unstable();
            pairs.dedup();
        }
        sweep(&mut self.postings, &terms, Posting::SLOT_SHIFT);
        sweep(&mut self.names.about, &names, 0);
        sweep(&mut self.names.mentions, &names, 0);
        sweep(&mut self.names.opened, &names, 0);
        for same in threads.chunk_by(|one, other| one.0 == other.0) {
            let places: Vec<usize> = same.iter().map(|it| it.1 as usize).collect();
            self.threads.remove(same[0].0, &places);
        }
        for same in speakers.chunk_by(|one, other| one.0 == other.0) {
            if let Some(spoken) = self.speakers.get_mut(&same[0].0) {
                let places = places(spoken, same, 0);
                remove_from(spoken, &places);
                spoken.truncate(spoken.len() - places.len());
                if spoken.is_empty() {
                    self.speakers.remove(&same[0].0);
                }
            }
        }
        self.leave_groups(slots);
    }
}
