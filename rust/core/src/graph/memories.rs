//! The memories themselves: adding, changing and removing one, and finding its twin.

use std::hash::BuildHasher;

use prost::Message;

use super::{DEFAULT_CONFIDENCE, Graph, Prose};
use crate::ids::NONE;
use crate::pool::preload;
use crate::proto::store::v1::{Content, ContentMetadata, Details, Stamp};
use crate::proto::v1::Kind;
use crate::values::Fields;

/// The bits of `Hot::flags`.
pub mod flag {
    pub(super) const KIND: u16 = 0b111;
    pub const ERASED: u16 = 1 << 3;
    pub const SUPERSEDED: u16 = 1 << 4;
    /// The writer gave its time.
    pub const DATED: u16 = 1 << 5;
    pub const PINNED: u16 = 1 << 6;
    /// Its text has a question mark.
    pub const ASKS: u16 = 1 << 7;
    /// Its text has a capital letter.
    pub const CASED: u16 = 1 << 8;
    /// A concept's card with no definition and no attributes. It is in no result.
    pub const BLANK: u16 = 1 << 9;
    /// It is on its way out of the indexes.
    pub(in crate::graph) const LEAVING: u16 = 1 << 10;
    /// An episode with a speaker.
    pub const SPOKEN: u16 = 1 << 11;
}

/// What scoring reads for every match, kept small.
#[derive(Clone, Copy)]
pub struct Hot {
    /// Its number of terms.
    pub length: u16,
    /// In 65,535ths.
    confidence: u16,
    pub flags: u16,
}

impl Hot {
    #[inline]
    pub fn confidence(self) -> f32 {
        f32::from(self.confidence) / f32::from(u16::MAX)
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    /// A fact's source, or the concept that a card defines.
    pub source: u32,
    /// A fact's target, or the index of an episode or a card among the prose.
    pub target: u32,
    pub(super) content: u32,
}

/// A content and details, by their numbers in the graph.
#[derive(Clone, Copy, PartialEq)]
pub struct Wording {
    content: u32,
    details: u32,
}

/// What is often needed of a `Details`, decoded.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    confidence: Option<f64>,
    salience: Option<f64>,
    pinned: bool,
    /// It has an origin or names memories that it supersedes.
    refers: bool,
}

/// A memory that is about to be added. Both encodings must be valid.
pub struct Draft<'a> {
    pub kind: Kind,
    pub source: u32,
    pub target: u32,
    pub time_us: Option<i64>,
    pub content: &'a [u8],
    pub details: &'a [u8],
}

/// Equal for two statements of the same thing, whatever their dates.
pub(super) type Identity = (u32, u32, u32);

fn identity(kind: Kind, source: u32, target: u32, content: u32) -> Identity {
    if kind == Kind::Fact { (source, target, content) } else { (NONE, kind as u32, content) }
}

fn identity_at(rows: &[Row], hot: &[Hot], slot: u32) -> Identity {
    let row = &rows[slot as usize];
    identity(kind_of(hot[slot as usize]), row.source, row.target, row.content)
}

fn kind_of(hot: Hot) -> Kind {
    Kind::try_from(i32::from(hot.flags & flag::KIND)).unwrap_or_default()
}

impl Graph {
    pub fn kind(&self, slot: u32) -> Kind {
        kind_of(self.hot[slot as usize])
    }

    pub fn has(&self, slot: u32, flags: u16) -> bool {
        self.hot[slot as usize].flags & flags != 0
    }

    pub(super) fn set(&mut self, slot: u32, flag: u16, on: bool) {
        let flags = &mut self.hot[slot as usize].flags;
        *flags = if on { *flags | flag } else { *flags & !flag };
    }

    pub fn slot(&self, number: u64) -> Option<u32> {
        self.numbers.slot(number).filter(|&slot| !self.has(slot, flag::ERASED))
    }

    /// Every memory, in the order written.
    pub fn slots(&self) -> impl DoubleEndedIterator<Item = u32> + '_ {
        (0..self.rows.len() as u32).filter(|&slot| !self.has(slot, flag::ERASED))
    }

    pub fn facts(&self) -> impl Iterator<Item = u32> + '_ {
        self.slots().filter(|&slot| self.kind(slot) == Kind::Fact)
    }

    pub fn time_us(&self, slot: u32) -> i64 {
        self.times_us.get(slot)
    }

    /// Sorts memories by the time that they hold from, then by the order of writing.
    pub fn order(&self, slot: u32) -> (i64, u32) {
        (self.time_us(slot), slot)
    }

    pub fn wording(&self, slot: u32) -> Wording {
        Wording { content: self.rows[slot as usize].content, details: self.detail_ids.get(slot) }
    }

    pub fn encoded(&self, slot: u32) -> (&[u8], &[u8]) {
        let Wording { content, details } = self.wording(slot);
        (self.contents.get(content), self.details.get(details))
    }

    pub fn content(&self, slot: u32) -> Content {
        let encoded = self.contents.get(self.rows[slot as usize].content);
        Content::decode(encoded).expect("it was valid when added")
    }

    pub fn preload_contents(&self, slots: impl Iterator<Item = u32>) {
        let contents = slots.map(|slot| self.contents.get(self.rows[slot as usize].content));
        preload(contents.map(|it| it.first().zip(it.last()).map_or(0, |(a, b)| u32::from(a ^ b))));
    }

    /// A memory's metadata, without the cost of copying its text.
    pub fn metadata(&self, slot: u32) -> Fields {
        ContentMetadata::decode(self.encoded(slot).0).expect("it was valid when added").metadata
    }

    pub fn details(&self, slot: u32) -> Details {
        Details::decode(self.details.get(self.detail_ids.get(slot)))
            .expect("it was valid when added")
    }

    fn traits(&self, slot: u32) -> Traits {
        self.traits[self.detail_ids.get(slot) as usize]
    }

    pub fn confidence(&self, slot: u32) -> f64 {
        let default = if self.kind(slot) == Kind::Fact { DEFAULT_CONFIDENCE } else { 1.0 };
        self.traits(slot).confidence.unwrap_or(default)
    }

    /// The salience that the writer gave.
    pub fn given_salience(&self, slot: u32) -> Option<f64> {
        self.traits(slot).salience
    }

    pub fn prose(&self, slot: u32) -> Option<Prose> {
        let is_prose = matches!(self.kind(slot), Kind::Episode | Kind::Concept);
        is_prose.then(|| self.prose[self.rows[slot as usize].target as usize])
    }

    /// Whether these bytes are the content of a memory, now or earlier.
    pub fn knows_content(&self, content: &[u8]) -> bool {
        self.contents.find(content).is_some()
    }

    pub fn knows_details(&self, details: &[u8]) -> bool {
        self.details.find(details).is_some()
    }

    /// Makes room for more memories. Growing a table reads every entry, in no useful order.
    pub fn reserve(&mut self, count: usize) {
        let Self { statements, rows, hot, hasher, .. } = self;
        statements.reserve(count, |&slot| hasher.hash_one(identity_at(rows, hot, slot)));
        rows.reserve(count);
        hot.reserve(count);
    }

    /// Both encodings must be valid.
    pub fn intern(&mut self, content: &[u8], details: &[u8]) -> Wording {
        Wording { content: self.contents.intern(content), details: self.intern_details(details) }
    }

    fn intern_details(&mut self, encoded: &[u8]) -> u32 {
        let id = self.details.intern(encoded);
        if id as usize == self.traits.len() {
            let Details { confidence, salience, pinned, origin, supersedes, .. } =
                Details::decode(encoded).expect("it is valid");
            let refers = !origin.is_empty() || !supersedes.is_empty();
            self.traits.push(Traits { confidence, salience, pinned, refers });
        }
        id
    }

    pub fn add_memory(&mut self, number: u64, stamp: Stamp, draft: &Draft) -> u32 {
        let &Draft { kind, source, target, time_us, content, details } = draft;
        let wording = self.intern(content, details);
        self.add_worded(number, stamp, kind, (source, target), time_us, wording)
    }

    pub fn add_worded(
        &mut self,
        number: u64,
        stamp: Stamp,
        kind: Kind,
        (source, mut target): (u32, u32),
        time_us: Option<i64>,
        wording: Wording,
    ) -> u32 {
        let slot = self.numbers.push(number);
        self.stamps.push(slot, stamp);
        if matches!(kind, Kind::Episode | Kind::Concept) {
            target = self.prose.len() as u32;
            self.prose.push(Prose::default());
        }
        if kind == Kind::Concept {
            self.concepts.cards.insert(source, slot);
        }
        self.rows.push(Row { source, target, content: 0 });
        self.hot.push(Hot { length: 0, confidence: 0, flags: kind as u16 });
        self.counts[kind as usize] += 1;
        self.fill(slot, time_us, wording);
        slot
    }

    /// Gives a memory another time, content and details.
    pub fn rewrite(&mut self, slot: u32, time_us: Option<i64>, content: &[u8], details: &[u8]) {
        self.leave(&[slot]);
        let wording = self.intern(content, details);
        self.fill(slot, time_us, wording);
    }

    /// Changes what no index of text or time depends on.
    pub fn set_details(&mut self, slot: u32, details: &Details) {
        self.garbage_bytes += self.encoded(slot).1.len();
        self.leave_details(slot);
        let id = self.intern_details(&details.encode_to_vec());
        self.detail_ids.set(slot, id);
        self.join_details(slot);
    }

    pub fn remove_memories(&mut self, slots: &[u32]) {
        self.leave(slots);
        for &slot in slots {
            self.set(slot, flag::ERASED, true);
            self.counts[self.kind(slot) as usize] -= 1;
            self.marks.forget_predecessor(slot);
            if self.kind(slot) == Kind::Concept {
                self.concepts.cards.remove(&self.rows[slot as usize].source);
            }
        }
    }

    /// The time that the writer gave.
    pub fn date(&self, slot: u32) -> Option<i64> {
        self.has(slot, flag::DATED).then(|| self.time_us(slot))
    }

    /// The memories that state the same as a draft, in `order`.
    pub fn twins(&self, draft: &Draft) -> &[u32] {
        let Some(content) = self.contents.find(draft.content) else { return &[] };
        let wanted = identity(draft.kind, draft.source, draft.target, content);
        let same = |&slot: &u32| identity_at(&self.rows, &self.hot, slot) == wanted;
        match self.statements.find(self.hasher.hash_one(wanted), same) {
            None => &[],
            Some(only) => self.twins.get(&wanted).map_or(std::slice::from_ref(only), |all| all),
        }
    }

    fn fill(&mut self, slot: u32, time_us: Option<i64>, Wording { content, details }: Wording) {
        self.rows[slot as usize].content = content;
        self.detail_ids.fill(slot, details);
        self.times_us.fill(slot, time_us.unwrap_or_else(|| self.stamps.get(slot).time_us));
        self.set(slot, flag::DATED, time_us.is_some());
        if let Some(time_us) = time_us {
            self.dated.insert((time_us, slot));
        }
        if self.kind(slot) != Kind::Concept {
            self.join_twins(slot);
        }
        self.index(slot);
        self.join_details(slot);
    }

    fn join_details(&mut self, slot: u32) {
        let traits = self.traits(slot);
        let confidence = self.confidence(slot) * f64::from(u16::MAX);
        self.hot[slot as usize].confidence = confidence.round() as u16;
        self.set(slot, flag::PINNED, traits.pinned);
        if traits.pinned {
            self.pinned.insert(slot);
        }
        if traits.refers {
            let details = self.details(slot);
            self.name_predecessors(slot, &details.supersedes, true);
            if !details.origin.is_empty() {
                self.origins.insert(details.origin, slot);
            }
        }
    }

    fn leave(&mut self, slots: &[u32]) {
        const ROW_BYTES: usize = 100;
        for &slot in slots {
            let (content, details) = self.encoded(slot);
            self.garbage_bytes += ROW_BYTES + content.len() + details.len();
            self.set(slot, flag::LEAVING, true);
            self.dated.remove(&self.order(slot));
            self.leave_details(slot);
        }
        self.leave_twins(slots);
        self.unindex(slots);
        for &slot in slots {
            self.set(slot, flag::LEAVING, false);
        }
    }

    fn leave_details(&mut self, slot: u32) {
        self.pinned.remove(&slot);
        if self.traits(slot).refers {
            let details = self.details(slot);
            self.name_predecessors(slot, &details.supersedes, false);
            self.origins.remove(&details.origin);
        }
    }

    fn join_twins(&mut self, slot: u32) {
        let Self { statements, twins, rows, hot, hasher, times_us, .. } = self;
        let own = identity_at(rows, hot, slot);
        let hash = hasher.hash_one(own);
        if let Some(&other) = statements.find(hash, |&it| identity_at(rows, hot, it) == own) {
            let order = |slot: u32| (times_us.get(slot), slot);
            let all = twins.entry(own).or_insert_with(|| vec![other]);
            all.insert(all.partition_point(|&it| order(it) < order(slot)), slot);
        } else {
            statements.insert_unique(hash, slot, |&it| hasher.hash_one(identity_at(rows, hot, it)));
        }
    }

    fn leave_twins(&mut self, slots: &[u32]) {
        let Self { statements, twins, rows, hot, hasher, .. } = self;
        let mut identities: Vec<_> = slots.iter().map(|&it| identity_at(rows, hot, it)).collect();
        identities.sort_unstable();
        identities.dedup();
        for own in identities {
            let same = |&it: &u32| identity_at(rows, hot, it) == own;
            let Ok(mut entry) = statements.find_entry(hasher.hash_one(own), same) else { continue };
            let mut rest = twins.remove(&own).unwrap_or_default();
            rest.retain(|&it| hot[it as usize].flags & flag::LEAVING == 0);
            match rest.first() {
                None => drop(entry.remove()),
                Some(&first) => *entry.get_mut() = first,
            }
            if rest.len() > 1 {
                twins.insert(own, rest);
            }
        }
    }
}
