//! What has changed since the host last took the changes.

use crate::ids::{Id, Node};
use crate::proto::store::v1::LogEntry;
use crate::proto::v1::{Effect, Kind};
use crate::records::{Key, Table};
use crate::state::Core;

#[derive(Default)]
pub struct Journal {
    /// Records that must be stored before the next reply.
    pub keys: Vec<Key>,
    /// The header may be stored a little later, as traces are.
    pub meta_behind: bool,
    pub log: Vec<LogEntry>,
    /// Some text was erased, so the store must keep no old copy of its pages.
    pub erased: bool,
    /// The items of the present call's log entry.
    items: Vec<u64>,
}

pub fn pack(id: Id, effect: Effect) -> u64 {
    id.number << 6 | (id.kind as u64) << 3 | effect as u64
}

pub fn unpack(item: u64) -> (Id, Effect) {
    let kind = Kind::try_from((item >> 3 & 7) as i32).unwrap_or_default();
    (Id { kind, number: item >> 6 }, Effect::try_from((item & 7) as i32).unwrap_or_default())
}

impl Core {
    /// Whether something must be stored before the next reply.
    pub fn has_changes(&self) -> bool {
        !self.journal.keys.is_empty()
    }

    /// Whether something is waiting to be written behind.
    pub fn has_traces(&self) -> bool {
        self.traces.has_unstored() || self.journal.meta_behind
    }

    pub(crate) fn log(&mut self, id: Id, effect: Effect) {
        self.journal.items.push(pack(id, effect));
    }

    pub(crate) fn store(&mut self, table: Table, number: u64) {
        self.journal.keys.push(Key::new(table, number));
    }

    pub(crate) fn memory_changed(&mut self, slot: u32, effect: Effect) {
        self.store(Table::Memories, self.graph.numbers.number(slot));
        self.log(self.graph.memory_id(slot), effect);
    }

    pub(crate) fn concept_changed(&mut self, concept: u32, effect: Effect) {
        self.store(Table::Concepts, self.graph.concepts.number(concept));
        self.log(self.graph.id(Node::Concept(concept)), effect);
    }

    /// Brings derived state up to date, and returns the memories that became superseded.
    pub(crate) fn settle(&mut self) -> Vec<u32> {
        let remarked = self.graph.settle();
        for slot in remarked.kept {
            self.log(self.graph.memory_id(slot), Effect::Updated);
        }
        let mut changed = remarked.flipped;
        changed.retain(|&slot| {
            let superseded = self.graph.successor(slot).is_some();
            let effect = if superseded { Effect::Superseded } else { Effect::Updated };
            self.log(self.graph.memory_id(slot), effect);
            superseded
        });
        changed
    }

    /// Ends a writing call: if it logged anything, it gets a revision. Returns the revision.
    pub(crate) fn seal(&mut self, call: &str) -> u64 {
        self.settle();
        if self.journal.items.is_empty() { self.meta.revision } else { self.seal_anyway(call) }
    }

    /// Ends a call that changed something, whether or not any item shows it.
    pub(crate) fn seal_anyway(&mut self, call: &str) -> u64 {
        self.settle();
        self.meta.revision += 1;
        self.meta.changed_us = Some(self.meta.clock_us);
        self.store(Table::Meta, 0);
        self.journal.log.push(LogEntry {
            revision: self.meta.revision,
            time_us: self.meta.clock_us,
            call: call.to_owned(),
            items: std::mem::take(&mut self.journal.items),
        });
        self.meta.revision
    }
}
