//! The memory as records with integer keys, which is all that a store sees.

mod pages;

use prost::Message;

use crate::error::{Error, Result};
use crate::graph::Wording;
use crate::ids::{NONE, Node};
use crate::pool::with_room;
use crate::proto::store::v1::record::Value;
use crate::proto::store::v1::{
    ConceptRecord, Content, Details, Links, LogEntry, MemoryRecord, Meta, Record, Stamp,
};
use crate::proto::v1::Kind;
use crate::settings::Settings;
use crate::state::Core;
use crate::{limits, time, values};

/// Records load in this order, and each refers only to those of earlier tables.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Meta,
    Concepts,
    Memories,
    Links,
    Traces,
    Lessons,
    Gravity,
    Focus,
    Runs,
}

impl Table {
    fn is_paged(self) -> bool {
        matches!(self, Self::Concepts | Self::Memories)
    }
}

const TABLES: [Table; 9] = {
    use Table::*;
    [Meta, Concepts, Memories, Links, Traces, Lessons, Gravity, Focus, Runs]
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(i64);

impl Key {
    pub const NUMBER_BITS: u32 = 56;

    pub fn new(table: Table, number: u64) -> Self {
        Self((table as i64) << Self::NUMBER_BITS | number as i64)
    }

    fn table(self) -> Table {
        TABLES[(self.0 >> Self::NUMBER_BITS) as usize]
    }

    fn number(self) -> u64 {
        self.0 as u64 % (1 << Self::NUMBER_BITS)
    }
}

/// What a store must apply in one transaction.
#[derive(Default)]
pub struct ChangeSet {
    /// The values to put, end to end.
    pub records: Vec<u8>,
    /// Each one's key and length, in ascending order of key.
    pub puts: Vec<(i64, u32)>,
    pub deletes: Vec<i64>,
    pub log: Vec<LogEntry>,
    /// What it deletes or overwrites must leave no byte behind.
    pub erased: bool,
}

impl ChangeSet {
    /// Returns the value's length.
    fn put(&mut self, key: Key, value: Value) -> usize {
        let start = self.records.len();
        let record = Record { number: key.number(), value: Some(value) };
        prost::encoding::message::encode(ENTRY_FIELD, &record, &mut self.records);
        self.puts.push((key.0, (self.records.len() - start) as u32));
        self.records.len() - start
    }
}

/// A memory's record without its ends, checked.
struct Form {
    stamp: Stamp,
    kind: Kind,
    time_us: Option<i64>,
    wording: Wording,
}

/// A value is the one entry of a `Records`, in this field.
const ENTRY_FIELD: u32 = 1;
/// Below this, rebuilding a graph to free its garbage is not worth the work.
const MIN_GARBAGE_BYTES: usize = 1 << 20;
/// A header is not trusted for more room than this.
const MAX_RESERVED: u32 = 1 << 21;
const REBUILD_ROWS: usize = 1_024;

impl Core {
    /// Hands over everything that changed, traces included.
    pub fn take_changes(&mut self) -> ChangeSet {
        let mut journal = std::mem::take(&mut self.journal);
        let traced = self.traces.take_unstored().into_iter();
        journal.keys.extend(traced.map(|node| Key::new(Table::Traces, self.graph.code(node))));
        if !journal.keys.is_empty() || journal.meta_behind {
            journal.keys.push(Key::new(Table::Meta, 0));
        }
        journal.keys.sort_unstable();
        journal.keys.dedup();
        let (mut changes, mut stored_until) = (ChangeSet::default(), Key(0));
        for key in journal.keys {
            if !key.table().is_paged() {
                self.encode_one(key, &mut changes);
            } else if key >= stored_until {
                stored_until = self.store_page(key, &mut changes);
            }
        }
        if self.graph.garbage_bytes > MIN_GARBAGE_BYTES.max(self.graph.resident_bytes() / 2) {
            self.rebuild();
        }
        self.graph.pack();
        ChangeSet { log: journal.log, erased: journal.erased, ..changes }
    }

    /// Up to `limit` rows of the whole memory, after a key. Start from -1; none means the end.
    pub fn dump(&self, after: i64, limit: usize) -> ChangeSet {
        let mut dump = ChangeSet::default();
        for table in TABLES {
            let from = after.saturating_add(1).saturating_sub(Key::new(table, 0).0).max(0) as u64;
            let room = limit - dump.puts.len();
            if room == 0 || from >> Key::NUMBER_BITS != 0 {
                continue;
            }
            if table.is_paged() {
                self.dump_pages(table, from, limit, &mut dump);
            } else {
                for number in self.numbers_in(table, from, room) {
                    self.encode_one(Key::new(table, number), &mut dump);
                }
            }
        }
        dump
    }

    /// The key of every record, in order.
    pub(crate) fn keys(&self) -> Vec<Key> {
        let keys = |table| {
            self.numbers_in(table, 0, usize::MAX).into_iter().map(move |it| Key::new(table, it))
        };
        TABLES.into_iter().flat_map(keys).collect()
    }

    /// The lowest `count` numbers of a table's records from `from` on.
    fn numbers_in(&self, table: Table, from: u64, count: usize) -> Vec<u64> {
        let (graph, concepts) = (&self.graph, &self.graph.concepts);
        match table {
            Table::Meta | Table::Gravity => (from..1).collect(),
            Table::Concepts => lowest(concepts.slots().map(|it| concepts.number(it)), from, count),
            Table::Memories => {
                lowest(graph.slots().map(|it| graph.numbers.number(it)), from, count)
            }
            Table::Links => self.nodes_in(from, count, |it| graph.links.from(it).next().is_some()),
            Table::Traces => self.nodes_in(from, count, |it| self.traces.get(it).is_some()),
            Table::Lessons => {
                lowest(self.lessons.slots().map(|it| graph.numbers.number(it)), from, count)
            }
            Table::Focus => lowest(self.focus.keys().copied(), from, count),
            Table::Runs => lowest(self.audit.numbers(), from, count),
        }
    }

    /// The same for a table that goes by the codes of the nodes that have a record in it.
    fn nodes_in(&self, from: u64, count: usize, has: impl Fn(Node) -> bool) -> Vec<u64> {
        let (graph, concepts) = (&self.graph, &self.graph.concepts);
        let memories = graph.numbers.first_from(from.div_ceil(2))..graph.rows.len() as u32;
        let memories = memories.map(Node::Memory).filter(|&it| has(it)).take(count);
        let concepts = concepts.numbers.first_from(from / 2)..concepts.len();
        let concepts = concepts.map(Node::Concept).filter(|&it| has(it)).take(count);
        lowest(memories.chain(concepts).map(|node| graph.code(node)), from, count)
    }

    /// Takes stored values, joined in the order of their keys. They need not be trusted.
    pub fn load(&mut self, mut values: &[u8]) -> Result<()> {
        while !values.is_empty() {
            let (field, _) = prost::encoding::decode_key(&mut values).map_err(Error::damaged)?;
            sound(field == ENTRY_FIELD, "a value is no record")?;
            let record = Record::decode_length_delimited(&mut values).map_err(Error::damaged)?;
            let table = match record.value {
                Some(Value::Concept(_)) => Some(Table::Concepts),
                Some(Value::Memory(_)) => Some(Table::Memories),
                _ => None,
            };
            let number = record.number;
            self.load_record(record)?;
            self.pages.extend(table.map(|table| Key::new(table, number))); // A page of one.
        }
        Ok(())
    }

    pub fn finish_load(&mut self) {
        self.graph.settle();
        self.graph.pack();
        self.graph.trim();
    }

    /// Loads the memory again from its own records, which frees what erased memories held.
    fn rebuild(&mut self) {
        let mut fresh = Self::new("");
        let mut part = self.dump(-1, REBUILD_ROWS);
        while let Some(&(last, _)) = part.puts.last() {
            fresh.load(&part.records).expect("our own records are sound");
            part = self.dump(last, REBUILD_ROWS);
        }
        fresh.finish_load();
        let last_concepts = std::mem::take(&mut self.last_concepts);
        *self = Self { caller: self.caller, live: self.live.take(), last_concepts, ..fresh };
    }

    /// Each record on its own, with no pages.
    pub(crate) fn encode(&self, keys: &[Key]) -> ChangeSet {
        let mut changes = ChangeSet::default();
        keys.iter().for_each(|&key| self.encode_one(key, &mut changes));
        changes
    }

    fn encode_one(&self, key: Key, changes: &mut ChangeSet) {
        match self.value(key) {
            Some(value) => _ = changes.put(key, value),
            None => changes.deletes.push(key.0),
        }
    }

    fn concept_record(&self, concept: u32) -> ConceptRecord {
        let concepts = &self.graph.concepts;
        ConceptRecord {
            stamp: Some(*concepts.stamps.get(concept)),
            name: concepts.spelling(concept).to_owned(),
            namespace: concepts.namespace(concept).to_owned(),
            aliases: concepts.aliases(concept).to_vec(),
        }
    }

    fn memory_record(&self, slot: u32) -> MemoryRecord {
        let ((source, target), (content, details)) = (self.ends(slot), self.graph.encoded(slot));
        MemoryRecord {
            stamp: Some(*self.graph.stamps.get(slot)),
            kind: self.graph.kind(slot).into(),
            source,
            target,
            time_us: self.graph.date(slot),
            content: content.to_vec(),
            details: details.to_vec(),
        }
    }

    /// The numbers of a memory's source and target, or 0 where it has none.
    fn ends(&self, slot: u32) -> (u64, u64) {
        let (row, concepts) = (self.graph.rows[slot as usize], &self.graph.concepts);
        match self.graph.kind(slot) {
            Kind::Fact => (concepts.number(row.source), concepts.number(row.target)),
            Kind::Concept => (concepts.number(row.source), 0),
            _ => (0, 0),
        }
    }

    fn value(&self, key: Key) -> Option<Value> {
        let (graph, number) = (&self.graph, key.number());
        Some(match key.table() {
            Table::Meta => {
                Value::Meta(Meta { memory_count: graph.memory_count(), ..self.meta.clone() })
            }
            Table::Concepts => Value::Concept(self.concept_record(graph.concepts.slot(number)?)),
            Table::Memories => Value::Memory(self.memory_record(graph.slot(number)?)),
            Table::Links => {
                let links = graph.links.from(graph.decode(number)?);
                let (targets, weights): (Vec<_>, _) =
                    links.map(|(target, weight)| (graph.code(target), weight)).unzip();
                (!targets.is_empty()).then_some(Value::Links(Links { targets, weights }))?
            }
            Table::Traces => Value::Trace(*self.traces.get(graph.decode(number)?)?),
            Table::Lessons => Value::Lessons(self.lessons.record(graph.slot(number)?)?),
            Table::Gravity => Value::Gravity(self.gravity.record(&graph.concepts)),
            Table::Focus => Value::Focus(self.focus.get(&number)?.clone()),
            Table::Runs => Value::Run(self.audit.get(number)?.clone()),
        })
    }

    pub(crate) fn load_record(&mut self, Record { number, value }: Record) -> Result<()> {
        let node = |core: &Self, code| {
            core.graph.decode(code).ok_or_else(|| Error::damaged("a record's node is missing"))
        };
        sound(number >> Key::NUMBER_BITS == 0, "a record's number is out of range")?;
        match value.ok_or_else(|| Error::damaged("a record is of an unknown kind"))? {
            Value::Meta(meta) => {
                let counters = [meta.revision, meta.last_concept, meta.last_memory];
                let moments = [meta.lived, meta.pruned_lived, meta.horizon_lived.unwrap_or(0)];
                let in_range =
                    counters.iter().all(|counter| counter >> (Key::NUMBER_BITS - 2) == 0)
                        && moments
                            .iter()
                            .chain(&meta.washes_lived)
                            .all(|&it| crate::life::is_lived(it))
                        && time::RANGE_US.contains(&meta.clock_us);
                sound(in_range && self.meta.revision == 0, "its header is out of range")?;
                let settings = meta.settings.clone().unwrap_or_default();
                self.settings = Settings::new(settings).map_err(Error::damaged)?;
                self.graph.set_single_valued(self.settings.single_valued());
                self.graph.reserve(with_room(meta.memory_count.min(MAX_RESERVED) as usize));
                self.meta = meta;
            }
            Value::Concept(record) => self.load_concept(number, &record, &record.name)?,
            Value::ConceptPage(page) => self.load_concept_page(number, &page)?,
            Value::Memory(record) => {
                let form = self.load_form(&record, record.stamp)?;
                self.load_memory(number, &form, record.source, record.target)?;
            }
            Value::MemoryPage(page) => self.load_memory_page(number, &page)?,
            Value::Links(links) => {
                for (&target, &weight) in links.targets.iter().zip(&links.weights) {
                    sound(weight.abs() <= 1.0, "a link's weight is out of range")?;
                    let (source, target) = (node(self, number)?, node(self, target)?);
                    self.graph.links.set(source, target, weight);
                }
            }
            Value::Trace(trace) => {
                sound(crate::life::is_sound(&trace), "a trace is out of range")?;
                self.traces.load(node(self, number)?, trace);
            }
            Value::Lessons(lessons) => {
                let slot = self.graph.slot(number);
                let slot = slot.ok_or_else(|| Error::damaged("a lesson's memory is missing"))?;
                self.lessons.set(slot, lessons.lessons);
            }
            Value::Gravity(record) => self.gravity.load(&record, &self.graph.concepts),
            Value::Focus(focus) => drop(self.focus.insert(number, focus)),
            Value::Run(run) => self.audit.put(number, run).map_err(Error::damaged)?,
        }
        Ok(())
    }

    fn load_concept(&mut self, number: u64, form: &ConceptRecord, name: &str) -> Result<()> {
        let last = self.graph.concepts.numbers.last().unwrap_or(0);
        sound(last < number && number <= self.meta.last_concept, "concepts are out of order")?;
        let stamp = self.checked_stamp(form.stamp)?;
        let concept = self.graph.add_concept(number, stamp, &form.namespace, name);
        for alias in &form.aliases {
            sound(self.graph.alias_of(alias).is_none(), "an alias is repeated")?;
            self.graph.add_alias(concept, alias);
        }
        Ok(())
    }

    fn load_form(&mut self, record: &MemoryRecord, stamp: Option<Stamp>) -> Result<Form> {
        let (kind, time_us) = (record.kind(), record.time_us);
        sound(kind != Kind::Unspecified, "a memory is of an unknown kind")?;
        sound(time_us.is_none_or(|it| time::RANGE_US.contains(&it)), "a time is out of range")?;
        if kind != Kind::Fact || !self.graph.knows_content(&record.content) {
            let content = Content::decode(&record.content[..]).map_err(Error::damaged)?;
            let is_mood = content.valence.abs() <= 1.0 && (0.0..=1.0).contains(&content.arousal);
            let are_json =
                values::are_sound(&content.fields) && values::are_sound(&content.metadata);
            sound(is_mood && are_json, "a value is out of range")?;
            content.about.into_iter().try_for_each(|it| self.stored_concept(it).map(drop))?;
        }
        if !self.graph.knows_details(&record.details) {
            let details = Details::decode(&record.details[..]).map_err(Error::damaged)?;
            let mut times = details.earlier.iter().map(|it| it.time_us).chain([details.defined_us]);
            let are_times = times.all(|it| time::RANGE_US.contains(&it));
            sound(are_times && values::are_sound(&details.dates), "a time is out of range")?;
            let shares = [details.confidence, details.salience, details.strength];
            sound(
                shares.iter().flatten().all(|it| (0.0..=1.0).contains(it)),
                "a share is out of range",
            )?;
        }
        let stamp = self.checked_stamp(stamp)?;
        let wording = self.graph.intern(&record.content, &record.details);
        Ok(Form { stamp, kind, time_us, wording })
    }

    fn load_memory(&mut self, number: u64, form: &Form, source: u64, target: u64) -> Result<()> {
        let (graph, &Form { stamp, kind, time_us, wording }) = (&self.graph, form);
        let last = graph.numbers.last().unwrap_or(0);
        sound(last < number && number <= self.meta.last_memory, "memories are out of order")?;
        sound(graph.rows.len() < limits::MEMORIES, "it has too many memories")?;
        let ends = match kind {
            Kind::Fact => (self.stored_concept(source)?, self.stored_concept(target)?),
            Kind::Concept => (self.stored_concept(source)?, NONE),
            _ => (NONE, NONE),
        };
        let repeated = kind == Kind::Concept && graph.concepts.card(ends.0).is_some();
        sound(!repeated, "a concept is defined twice")?;
        self.graph.add_worded(number, stamp, kind, ends, time_us, wording);
        Ok(())
    }

    fn stored_concept(&self, number: u64) -> Result<u32> {
        let concept = self.graph.concepts.slot(number);
        concept.ok_or_else(|| Error::damaged("a memory's concept is missing"))
    }

    fn checked_stamp(&self, stamp: Option<Stamp>) -> Result<Stamp> {
        let fits =
            |it: &Stamp| time::RANGE_US.contains(&it.time_us) && crate::life::is_lived(it.lived);
        stamp.filter(fits).ok_or_else(|| Error::damaged("a record's stamp is out of range"))
    }

    /// Stores every record again.
    pub(crate) fn store_all(&mut self) {
        self.journal.keys.append(&mut self.keys());
    }

    /// Stores a node's outgoing links again.
    pub(crate) fn links_changed(&mut self, source: Node) {
        self.store(Table::Links, self.graph.code(source));
    }
}

fn sound(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise)) }
}

/// The lowest `count` of some numbers from `from` on, in order.
fn lowest(numbers: impl Iterator<Item = u64>, from: u64, count: usize) -> Vec<u64> {
    let mut numbers: Vec<u64> = numbers.filter(|&number| number >= from).collect();
    if numbers.len() > count {
        numbers.select_nth_unstable(count);
        numbers.truncate(count);
    }
    numbers.sort_unstable();
    numbers
}
