//! The memory as records with integer keys, which is all that a store sees.

use prost::Message;

use crate::error::{Error, Result};
use crate::graph::{Draft, flag};
use crate::ids::{NONE, Node};
use crate::proto::store::v1::record::Value;
use crate::proto::store::v1::{
    ConceptRecord, Content, Details, Links, LogEntry, MemoryRecord, Meta, Record, Records, Stamp,
};
use crate::proto::v1::Kind;
use crate::settings::Settings;
use crate::state::Core;
use crate::{limits, time};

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

/// Below this, rebuilding a graph to free its garbage is not worth the work.
const MIN_GARBAGE_BYTES: usize = 1 << 20;
/// A header is not trusted for more room than this.
const MAX_RESERVED: u32 = 1 << 21;
const REBUILD_RECORDS: usize = 4_096;

impl Core {
    /// Hands over everything that changed, traces included.
    pub fn take_changes(&mut self) -> ChangeSet {
        let mut journal = std::mem::take(&mut self.journal);
        journal.keys.extend(journal.behind);
        if !journal.keys.is_empty() || journal.meta_behind {
            journal.keys.push(Key::new(Table::Meta, 0));
        }
        journal.keys.sort_unstable();
        journal.keys.dedup();
        let changes = self.encode(journal.keys);
        if self.graph.garbage_bytes > MIN_GARBAGE_BYTES.max(self.graph.resident_bytes() / 2) {
            self.rebuild();
        }
        ChangeSet { log: journal.log, erased: journal.erased, ..changes }
    }

    /// Up to `limit` records of the whole memory, after a key. Start from -1; none means the end.
    pub fn dump(&self, after: i64, limit: usize) -> ChangeSet {
        let graph = &self.graph;
        let mut keys = Vec::new();
        for table in TABLES {
            let from = after.saturating_add(1).saturating_sub(Key::new(table, 0).0).max(0) as u64;
            let room = limit - keys.len();
            if room == 0 || from >> Key::NUMBER_BITS != 0 {
                continue;
            }
            let numbers: Vec<u64> = match table {
                Table::Meta | Table::Gravity => (from..1).collect(),
                Table::Concepts => (graph.concepts.numbers.first_from(from)..graph.concepts.len())
                    .filter(|&concept| graph.concepts.exists(concept))
                    .map(|concept| graph.concepts.number(concept))
                    .take(room)
                    .collect(),
                Table::Memories => (graph.numbers.first_from(from)..graph.rows.len() as u32)
                    .filter(|&slot| !graph.has(slot, flag::ERASED))
                    .map(|slot| graph.numbers.number(slot))
                    .take(room)
                    .collect(),
                Table::Links => lowest(graph.links.sources().map(|it| graph.code(it)), from, room),
                Table::Traces => lowest(self.traces.keys().map(|&it| graph.code(it)), from, room),
                Table::Lessons => {
                    lowest(self.lessons.slots().map(|it| graph.numbers.number(it)), from, room)
                }
                Table::Focus => lowest(self.focus.keys().copied(), from, room),
                Table::Runs => lowest(self.audit.numbers(), from, room),
            };
            keys.extend(numbers.into_iter().map(|number| Key::new(table, number)));
        }
        self.encode(keys)
    }

    /// Takes stored values, joined in the order of their keys. They need not be trusted.
    pub fn load(&mut self, records: &[u8]) -> Result<()> {
        let records = Records::decode(records).map_err(Error::damaged)?.records;
        records.into_iter().try_for_each(|record| self.load_record(record))
    }

    pub fn finish_load(&mut self) {
        self.graph.settle();
    }

    /// Loads the memory again from its own records, which frees what erased memories held.
    fn rebuild(&mut self) {
        let mut fresh = Self::new("");
        let mut part = self.dump(-1, REBUILD_RECORDS);
        while let Some(&(last, _)) = part.puts.last() {
            fresh.load(&part.records).expect("our own records are sound");
            part = self.dump(last, REBUILD_RECORDS);
        }
        fresh.finish_load();
        let last_concepts = std::mem::take(&mut self.last_concepts);
        *self = Self { caller: self.caller, live: self.live.take(), last_concepts, ..fresh };
    }

    fn encode(&self, keys: Vec<Key>) -> ChangeSet {
        let mut changes = ChangeSet::default();
        for key in keys {
            let Some(value) = self.value(key) else {
                changes.deletes.push(key.0);
                continue;
            };
            let start = changes.records.len();
            let record = Record { number: key.number(), value: Some(value) };
            // As the one entry of a `Records`.
            prost::encoding::message::encode(1, &record, &mut changes.records);
            changes.puts.push((key.0, (changes.records.len() - start) as u32));
        }
        changes
    }

    fn value(&self, key: Key) -> Option<Value> {
        let (graph, number) = (&self.graph, key.number());
        Some(match key.table() {
            Table::Meta => {
                Value::Meta(Meta { memory_count: graph.memory_count(), ..self.meta.clone() })
            }
            Table::Concepts => {
                let concepts = &graph.concepts;
                let concept = concepts.slot(number)?;
                Value::Concept(ConceptRecord {
                    stamp: Some(*concepts.stamps.get(concept)),
                    name: concepts.spelling(concept).to_owned(),
                    namespace: concepts.namespace(concept).to_owned(),
                    aliases: concepts.aliases(concept).to_vec(),
                })
            }
            Table::Memories => {
                let slot = graph.slot(number)?;
                let (kind, row) = (graph.kind(slot), &graph.rows[slot as usize]);
                let end = |concept, is_set| if is_set { graph.concepts.number(concept) } else { 0 };
                let (content, details) = graph.encoded(slot);
                Value::Memory(MemoryRecord {
                    stamp: Some(*graph.stamps.get(slot)),
                    kind: kind.into(),
                    source: end(row.source, matches!(kind, Kind::Fact | Kind::Concept)),
                    target: end(row.target, kind == Kind::Fact),
                    time_us: graph.date(slot),
                    content: content.to_vec(),
                    details: details.to_vec(),
                })
            }
            Table::Links => {
                let links = graph.links.from(graph.decode(number)?);
                let (targets, weights): (Vec<_>, _) =
                    links.map(|(target, weight)| (graph.code(target), weight)).unzip();
                (!targets.is_empty()).then_some(Value::Links(Links { targets, weights }))?
            }
            Table::Traces => Value::Trace(*self.traces.get(&graph.decode(number)?)?),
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
                self.graph.reserve(meta.memory_count.min(MAX_RESERVED) as usize);
                self.meta = meta;
            }
            Value::Concept(record) => {
                let last = self.graph.concepts.numbers.last().unwrap_or(0);
                sound(
                    last < number && number <= self.meta.last_concept,
                    "concepts are out of order",
                )?;
                let stamp = self.checked_stamp(record.stamp)?;
                let concept =
                    self.graph.add_concept(number, stamp, &record.namespace, &record.name);
                for alias in &record.aliases {
                    sound(self.graph.alias_of(alias).is_none(), "an alias is repeated")?;
                    self.graph.add_alias(concept, alias);
                }
            }
            Value::Memory(record) => self.load_memory(number, &record)?,
            Value::Links(links) => {
                for (&target, &weight) in links.targets.iter().zip(&links.weights) {
                    sound(weight.abs() <= 1.0, "a link's weight is out of range")?;
                    let (source, target) = (node(self, number)?, node(self, target)?);
                    self.graph.links.set(source, target, weight);
                }
            }
            Value::Trace(trace) => {
                sound(crate::life::is_sound(&trace), "a trace is out of range")?;
                self.traces.insert(node(self, number)?, trace);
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

    fn load_memory(&mut self, number: u64, record: &MemoryRecord) -> Result<()> {
        let graph = &self.graph;
        let last = graph.numbers.last().unwrap_or(0);
        sound(last < number && number <= self.meta.last_memory, "memories are out of order")?;
        sound(graph.rows.len() < limits::MEMORIES, "it has too many memories")?;
        let concept = |number| {
            graph
                .concepts
                .slot(number)
                .ok_or_else(|| Error::damaged("a memory's concept is missing"))
        };
        let kind = record.kind();
        let (source, target) = match kind {
            Kind::Fact => (concept(record.source)?, concept(record.target)?),
            Kind::Concept => (concept(record.source)?, NONE),
            Kind::Episode | Kind::State => (NONE, NONE),
            Kind::Unspecified => return Err(Error::damaged("a memory is of an unknown kind")),
        };
        let repeated = kind == Kind::Concept && graph.concepts.card(source).is_some();
        sound(!repeated, "a concept is defined twice")?;
        sound(
            record.time_us.is_none_or(|it| time::RANGE_US.contains(&it)),
            "a time is out of range",
        )?;
        if !graph.knows_content(&record.content) {
            let content = Content::decode(&record.content[..]).map_err(Error::damaged)?;
            content.about.into_iter().try_for_each(|number| concept(number).map(drop))?;
        }
        if !graph.knows_details(&record.details) {
            let details = Details::decode(&record.details[..]).map_err(Error::damaged)?;
            let shares = [details.confidence, details.salience, details.strength];
            sound(
                shares.iter().flatten().all(|it| (0.0..=1.0).contains(it)),
                "a share is out of range",
            )?;
        }
        let stamp = self.checked_stamp(record.stamp)?;
        let (content, details) = (&record.content, &record.details);
        let draft = Draft { kind, source, target, time_us: record.time_us, content, details };
        self.graph.add_memory(number, stamp, &draft);
        Ok(())
    }

    fn checked_stamp(&self, stamp: Option<Stamp>) -> Result<Stamp> {
        let fits =
            |it: &Stamp| time::RANGE_US.contains(&it.time_us) && crate::life::is_lived(it.lived);
        stamp.filter(fits).ok_or_else(|| Error::damaged("a record's stamp is out of range"))
    }

    /// Stores every record again.
    pub(crate) fn store_all(&mut self) {
        let keys = self.dump(-1, usize::MAX).puts;
        self.journal.keys.extend(keys.into_iter().map(|(key, _)| Key(key)));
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
