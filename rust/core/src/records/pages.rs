//! Concepts and memories are stored many to a row, since a store's costs go by its rows.
//!
//! A page holds the records from its key up to the next page's. A change to one of them stores the
//! page again, and splits it if it has outgrown what a database writes at once anyway.

use prost::Message;

use super::{ChangeSet, Key, Table, sound};
use crate::error::{Error, Result};
use crate::graph::flag;
use crate::proto::store::v1::record::Value;
use crate::proto::store::v1::{ConceptPage, ConceptRecord, MemoryPage, MemoryRecord};
use crate::state::Core;

/// With its row's header, this fits in one of SQLite's pages.
const PAGE_BYTES: usize = 3_900;
/// What a record counts as beside its form and its name: about the most that its numbers take.
const RECORD_BYTES: usize = 12;
/// The tag and the length of a form.
const FORM_BYTES: usize = 3;
/// How many of a page's latest forms a record is compared with.
const COMPARED_FORMS: usize = 64;

/// The distinct forms of a page that is being filled, each with what tells it from the others.
struct Forms<Mark, Form> {
    marks: Vec<Mark>,
    forms: Vec<Form>,
    bytes: usize,
    max_bytes: usize,
}

impl<Mark: PartialEq, Form: Message> Forms<Mark, Form> {
    fn new(max_bytes: usize) -> Self {
        Self { marks: Vec::new(), forms: Vec::new(), bytes: 0, max_bytes }
    }

    /// Returns the index of a record's form, if the record fits. The first always does.
    fn add(&mut self, own_bytes: usize, mark: Mark, make: impl FnOnce() -> Form) -> Option<u32> {
        let known = self.marks.iter().rev().take(COMPARED_FORMS).position(|it| *it == mark);
        let made = known.is_none().then(make);
        self.bytes += own_bytes + made.as_ref().map_or(0, |it| FORM_BYTES + it.encoded_len());
        if self.bytes > self.max_bytes && !self.forms.is_empty() {
            return None;
        }
        if let Some(made) = made {
            self.marks.push(mark);
            self.forms.push(made);
        }
        Some((self.forms.len() - 1 - known.unwrap_or(0)) as u32)
    }
}

impl Core {
    /// Adds the page that has a key to the changes, as several if need be, or deletes it if
    /// nothing is left in it. Returns the key at which it ended.
    pub(super) fn store_page(&mut self, key: Key, changes: &mut ChangeSet) -> Key {
        let first = Key::new(key.table(), 0);
        let mut page = self.pages.range(first..=key).next_back().copied().unwrap_or(first);
        let end = self.page_end(page);
        let slots = self.slots_between(page, end);
        if slots.is_empty() {
            self.pages.remove(&page);
            changes.deletes.push(page.0);
        }
        let mut rest = &slots[..];
        while !rest.is_empty() {
            let (value, count) = self.page(page, rest, PAGE_BYTES);
            let is_oversized = changes.put(page, value) > PAGE_BYTES;
            self.pages.insert(page);
            page = Key::new(page.table(), self.numbers(page).number(rest[count - 1]) + 1);
            if is_oversized {
                self.pages.insert(page); // Or the next write would store it all again.
            }
            rest = &rest[count..];
        }
        end
    }

    /// Adds the pages of a table from a number on to a dump, until that has `limit` rows. None is
    /// split, so that the memory can go on in a store that was filled from the dump.
    pub(super) fn dump_pages(&self, table: Table, from: u64, limit: usize, dump: &mut ChangeSet) {
        let mut page = Key::new(table, 0);
        if from > 0 {
            page = self.page_end(Key::new(table, from - 1));
        }
        while page.table() == table && dump.puts.len() < limit {
            let end = self.page_end(page);
            let slots = self.slots_between(page, end);
            if !slots.is_empty() {
                dump.put(page, self.page(page, &slots, usize::MAX).0);
            }
            page = end;
        }
    }

    /// The key of the next page, or else the first of the next table.
    fn page_end(&self, Key(page): Key) -> Key {
        let table_end = Key(((page >> Key::NUMBER_BITS) + 1) << Key::NUMBER_BITS);
        self.pages.range(Key(page + 1)..table_end).next().copied().unwrap_or(table_end)
    }

    fn numbers(&self, page: Key) -> &crate::ids::Numbers {
        match page.table() {
            Table::Concepts => &self.graph.concepts.numbers,
            _ => &self.graph.numbers,
        }
    }

    fn slots_between(&self, page: Key, end: Key) -> Vec<u32> {
        let (graph, numbers) = (&self.graph, self.numbers(page));
        let end = page.number() + (end.0 - page.0) as u64;
        let slots = numbers.first_from(page.number())..numbers.first_from(end);
        match page.table() {
            Table::Concepts => slots.filter(|&it| graph.concepts.exists(it)).collect(),
            _ => slots.filter(|&it| !graph.has(it, flag::ERASED)).collect(),
        }
    }

    /// A page of as many of some slots as fit, and how many those are.
    fn page(&self, page: Key, slots: &[u32], max_bytes: usize) -> (Value, usize) {
        let offsets = |count| {
            slots[..count].iter().map(|&it| self.numbers(page).number(it) - page.number()).collect()
        };
        if page.table() == Table::Concepts {
            let made = self.concept_page(slots, max_bytes);
            let count = made.form_indexes.len();
            (Value::ConceptPage(ConceptPage { offsets: offsets(count), ..made }), count)
        } else {
            let made = self.memory_page(slots, max_bytes);
            let count = made.form_indexes.len();
            (Value::MemoryPage(MemoryPage { offsets: offsets(count), ..made }), count)
        }
    }

    fn concept_page(&self, slots: &[u32], max_bytes: usize) -> ConceptPage {
        let concepts = &self.graph.concepts;
        let (mut page, mut forms) = (ConceptPage::default(), Forms::new(max_bytes));
        for &concept in slots {
            let name = concepts.spelling(concept);
            let stamp = concepts.stamps.get(concept);
            let mark = (stamp, concepts.namespace(concept), concepts.aliases(concept));
            let make = || ConceptRecord { name: String::new(), ..self.concept_record(concept) };
            let Some(form) = forms.add(RECORD_BYTES + name.len(), mark, make) else { break };
            page.form_indexes.push(form);
            page.names.push(name.to_owned());
        }
        ConceptPage { forms: forms.forms, ..page }
    }

    fn memory_page(&self, slots: &[u32], max_bytes: usize) -> MemoryPage {
        let graph = &self.graph;
        let (mut page, mut forms) = (MemoryPage::default(), Forms::new(max_bytes));
        let mut last_stamp = None;
        for &slot in slots {
            let mark =
                (graph.wording(slot), graph.kind(slot), graph.date(slot), graph.stamps.get(slot));
            let make = || {
                let record = self.memory_record(slot);
                let stamp = record.stamp.filter(|&it| last_stamp.replace(it) != Some(it));
                MemoryRecord { source: 0, target: 0, stamp, ..record }
            };
            let Some(form) = forms.add(RECORD_BYTES, mark, make) else { break };
            let (source, target) = self.ends(slot);
            page.form_indexes.push(form);
            page.sources.push(source);
            page.targets.push(target);
        }
        MemoryPage { forms: forms.forms, ..page }
    }

    pub(super) fn load_concept_page(&mut self, start: u64, page: &ConceptPage) -> Result<()> {
        self.begin_page(Key::new(Table::Concepts, start))?;
        let count = page.offsets.len();
        sound([page.form_indexes.len(), page.names.len()] == [count; 2], "a page is uneven")?;
        for at in 0..count {
            let number = start.saturating_add(page.offsets[at]);
            self.load_concept(number, form(&page.forms, page.form_indexes[at])?, &page.names[at])?;
        }
        Ok(())
    }

    pub(super) fn load_memory_page(&mut self, start: u64, page: &MemoryPage) -> Result<()> {
        self.begin_page(Key::new(Table::Memories, start))?;
        let count = page.offsets.len();
        let lengths = [page.form_indexes.len(), page.sources.len(), page.targets.len()];
        sound(lengths == [count; 3], "a page is uneven")?;
        let (mut forms, mut stamp) = (Vec::with_capacity(page.forms.len()), None);
        for record in &page.forms {
            stamp = record.stamp.or(stamp);
            forms.push(self.load_form(record, stamp)?);
        }
        for at in 0..count {
            let number = start.saturating_add(page.offsets[at]);
            let form = form(&forms, page.form_indexes[at])?;
            self.load_memory(number, form, page.sources[at], page.targets[at])?;
        }
        Ok(())
    }

    fn begin_page(&mut self, page: Key) -> Result<()> {
        let follows = self.numbers(page).last().is_none_or(|last| last < page.number());
        self.pages.insert(page);
        sound(follows, "its records are out of order")
    }
}

fn form<T>(forms: &[T], index: u32) -> Result<&T> {
    forms.get(index as usize).ok_or_else(|| Error::damaged("a record's form is missing"))
}
