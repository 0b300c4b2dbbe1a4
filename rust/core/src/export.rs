//! A whole memory as one file, which every host of the core reads and writes alike.
//!
//! | Bytes | Holds |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | The format's version |
//! | 8 + n, repeated | A length n, and an encoded `stg.store.v1.Records` |
//! | 8 | A length of 0, which ends the records |
//! | 4 | The CRC-32 of all that came before |
//!
//! Numbers are little-endian, and records are in the order of their keys.
//!
//! ```
//! use stg_core::proto::v1::*;
//! use stg_core::{Core, Importing};
//!
//! let mut here = Core::new("here");
//! let fact = write_item::Content::Stl("[Ada] -> [London]".into());
//! let items = vec![WriteItem { content: Some(fact), ..Default::default() }];
//! here.write(WriteRequest { items, ..Default::default() })?;
//! let file = here.export();
//!
//! let mut there = Core::new("there");
//! assert_eq!(there.import(&file, Importing::default())?.added.unwrap().facts, 1);
//! assert_eq!(there.import(&file, Importing::default())?.added.unwrap().facts, 0);
//! assert!(there.import(&file[..file.len() - 1], Importing::default()).is_err());
//! # Ok::<(), stg_core::Error>(())
//! ```

mod merge;

use prost::Message;

use crate::error::{Error, ErrorKind, Result};
use crate::graph::flag;
use crate::ids::Node;
use crate::proto::store::v1::record::Value;
use crate::proto::store::v1::{Content, Records, Trace};
use crate::proto::v1::{self, Effect, ImportCounts, ImportReport, Kind};
use crate::settings::Settings;
use crate::state::Core;
use crate::text::same_key;
use crate::{limits, values};

/// Like PNG's, it does not survive being handled as text.
pub const MAGIC: &[u8; 8] = b"\x89STGX\r\n\x1a";
const VERSION: u32 = 1;
const BLOCK_RECORDS: usize = 16_384;

/// How to import.
#[derive(Clone, Copy, Default)]
pub struct Importing {
    /// Report what would be added, and change nothing.
    pub dry_run: bool,
    /// The export was only just made from another kind of file, so its clock means nothing, and
    /// what is undated in it holds from now.
    pub converted: bool,
}

impl Core {
    /// The whole memory, as of the time last set.
    pub fn export(&self) -> Vec<u8> {
        let mut file = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        for keys in self.keys().chunks(BLOCK_RECORDS) {
            let block = self.encode(keys).records;
            file.extend((block.len() as u64).to_le_bytes());
            file.extend(block);
        }
        file.extend(0u64.to_le_bytes());
        let checksum = crc32fast::hash(&file);
        file.extend(checksum.to_le_bytes());
        file
    }

    /// An export as it is, to be read. To go on from it, `import` it.
    pub fn from_export(file: &[u8]) -> Result<Self> {
        read(file, 0)
    }

    /// Every link: the ids of its ends, and its weight.
    pub fn links(&self) -> Vec<(String, String, f64)> {
        let (links, id) = (&self.graph.links, |node| self.graph.id(node).to_string());
        let from =
            |source| links.from(source).map(move |(to, weight)| (id(source), id(to), weight));
        links.sources().flat_map(from).collect()
    }

    /// Takes in an export, as one revision. Set the time first, as for any call.
    ///
    /// An agent that never held anything becomes that memory, with its ids and its clock, which
    /// then catches up. Any other gains what it lacks, and keeps what it has. Either way the agent
    /// keeps its incarnation, and skills arrive switched off. A refused file changes nothing.
    pub fn import(&mut self, file: &[u8], how: Importing) -> Result<ImportReport> {
        let mut source = read(file, self.meta.revision + 1)?;
        let memories = self.graph.rows.len() + source.graph.rows.len();
        limits::at_most("the agent", memories, limits::MEMORIES, "memories")?;
        let bytes = self.graph.content_bytes() + source.graph.content_bytes();
        limits::at_most("the agent", bytes, limits::CONTENT_BYTES, "bytes of text")?;
        let skills = source.switch_off_skills();
        let report = if how.dry_run {
            let mut copy = Self::from_export(&self.export())?;
            copy.take_in(source, &skills, how)?
        } else {
            self.take_in(source, &skills, how)?
        };
        Ok(ImportReport { dry_run: how.dry_run, revision: self.meta.revision, ..report })
    }

    /// Gives a node the activation and stability that it had in another system.
    pub fn set_activation(&mut self, id: &str, activation: f32, stability: f32) -> Result<()> {
        let node = self.node(id)?;
        let trace = Trace { activation, stability, ..self.present_trace(node) };
        if !crate::life::is_sound(&trace) {
            return Err(Error::invalid("an activation is from 0 to 1, a stability from 1 to 100"));
        }
        self.set_trace(node, trace);
        Ok(())
    }

    fn take_in(
        &mut self,
        mut source: Self,
        skills: &[u32],
        how: Importing,
    ) -> Result<ImportReport> {
        let is_new = self.last_id() == self.meta.skipped_ids;
        let inherits = is_new && source.meta.revision > 0;
        if inherits {
            self.inherit_settings(&source)?;
        }
        let now = self.meta.clock_us as f64 / 1e6;
        let mut runs = std::mem::take(&mut source.audit).into_runs();
        let mut report = if inherits && !how.converted {
            let skills_switched_off = source.skill_names(skills.iter().copied());
            self.become_copy_of(source);
            self.seal_anyway("Import");
            self.set_time(now)?;
            ImportReport { added: Some(self.contents()), skills_switched_off, ..Default::default() }
        } else {
            if !how.converted {
                source.set_time(now)?;
            }
            source.graph.set_single_valued(self.settings.single_valued());
            source.graph.settle();
            let (report, is_added) = merge::merge(self, &source, how.converted);
            self.seal("Import");
            runs.runs.iter_mut().for_each(|run| run.fact_id.clear()); // Here it is another's id.
            let added = skills.iter().copied().filter(|&slot| is_added[slot as usize]);
            ImportReport { skills_switched_off: source.skill_names(added), ..report }
        };
        let given = runs.runs.len() as u64;
        let added = self.add_skill_runs(runs)?.runs.len() as u64;
        report.added.get_or_insert_default().skill_runs = added;
        report.present.get_or_insert_default().skill_runs = given - added;
        Ok(report)
    }

    fn skill_names(&self, facts: impl Iterator<Item = u32>) -> Vec<String> {
        let name = |slot: u32| self.graph.concepts.spelling(self.graph.rows[slot as usize].source);
        let names: std::collections::BTreeSet<_> = facts.map(name).collect();
        names.into_iter().take(limits::LIST_ENTRIES).map(str::to_owned).collect()
    }

    /// Takes another's settings, where none of its own were chosen.
    fn inherit_settings(&mut self, source: &Self) -> Result<()> {
        let Some(mut chosen) = source.meta.settings.clone() else { return Ok(()) };
        let own: v1::Settings = self.meta.settings.clone().unwrap_or_default();
        chosen.single_valued.take_if(|_| own.single_valued.is_some());
        chosen.merge(&own.encode_to_vec()[..]).expect("it was just encoded");
        self.settings = Settings::new(chosen.clone())?;
        self.graph.set_single_valued(self.settings.single_valued());
        self.meta.settings = Some(chosen);
        Ok(())
    }

    fn become_copy_of(&mut self, mut source: Self) {
        use std::mem::{swap, take};
        source.caller = self.caller;
        source.meta.revision = self.meta.revision;
        source.meta.skipped_ids = 0;
        source.meta.last_concept = source.meta.last_concept.max(self.meta.last_concept);
        source.meta.last_memory = source.meta.last_memory.max(self.meta.last_memory);
        source.meta.incarnation = take(&mut self.meta.incarnation);
        swap(&mut source.meta.settings, &mut self.meta.settings);
        swap(&mut source.settings, &mut self.settings);
        swap(&mut source.journal, &mut self.journal);
        swap(&mut source.audit, &mut self.audit);
        source.graph.set_single_valued(source.settings.single_valued());
        source.graph.settle();
        source.watch_activations(self.live.is_some());
        *self = source;
        self.store_all();
        for slot in self.graph.slots().collect::<Vec<_>>() {
            self.log(self.graph.memory_id(slot), Effect::Created);
        }
    }

    /// Returns the facts that were switched off.
    fn switch_off_skills(&mut self) -> Vec<u32> {
        let graph = &self.graph;
        let skills = graph.concepts.slots().filter(|&it| graph.concepts.is_skill(it));
        let mut facts: Vec<u32> = skills.flat_map(|skill| graph.outgoing(skill)).collect();
        facts.retain(|&slot| {
            let before = self.graph.content(slot);
            let after = switched_off(before.clone());
            if after != before {
                let details = self.graph.encoded(slot).1.to_vec();
                self.graph.rewrite(slot, self.graph.date(slot), &after.encode_to_vec(), &details);
            }
            after != before
        });
        self.graph.settle();
        facts
    }

    fn contents(&self) -> ImportCounts {
        let graph = &self.graph;
        let mut counts = ImportCounts {
            facts: graph.count(Kind::Fact).into(),
            episodes: graph.count(Kind::Episode).into(),
            concepts: graph.concepts.count.into(),
            states: graph.count(Kind::State).into(),
            aliases: graph.concepts.alias_keys.len() as u64,
            links: graph.links.len() as u64,
            ..Default::default()
        };
        let cards = graph.concepts.slots().filter_map(|it| graph.memory_of(Node::Concept(it)));
        for content in cards.filter(|&it| !graph.has(it, flag::BLANK)).map(|it| graph.content(it)) {
            counts.attributes += content.fields.len() as u64;
            counts.definitions += u64::from(!content.text.is_empty());
        }
        counts
    }
}

/// Whether a modifier is the one that lets a skill run.
fn is_switch(name: &str) -> bool {
    same_key(name, "executable")
}

fn switched_off(mut content: Content) -> Content {
    for (name, value) in &mut content.fields {
        if is_switch(name) && values::as_flag(value) != Some(false) {
            *value = false.into();
        }
    }
    content
}

fn refused(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Damaged, cause.to_string())
}

/// The records of a file that is whole, block by block.
fn blocks(file: &[u8]) -> Result<Vec<&[u8]>> {
    let damaged = || refused("the export is cut short or damaged");
    let rest = file.strip_prefix(MAGIC).ok_or_else(|| refused("it is no export of stg-daemon"))?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
    let version = u32::from_le_bytes(*version);
    if version != VERSION {
        return Err(refused(format_args!(
            "the export has format version {version}, and this release reads {VERSION}: upgrade"
        )));
    }
    let (mut rest, checksum) = rest.split_last_chunk::<4>().ok_or_else(damaged)?;
    if crc32fast::hash(&file[..file.len() - checksum.len()]) != u32::from_le_bytes(*checksum) {
        return Err(damaged());
    }
    let mut blocks = Vec::new();
    loop {
        let (length, after) = rest.split_first_chunk().ok_or_else(damaged)?;
        let length = usize::try_from(u64::from_le_bytes(*length)).map_err(|_| damaged())?;
        if length == 0 {
            return if after.is_empty() { Ok(blocks) } else { Err(damaged()) };
        }
        let (block, after) = after.split_at_checked(length).ok_or_else(damaged)?;
        blocks.push(block);
        rest = after;
    }
}

/// Loads an export as if one revision had created it all. Batches keep its calls apart.
fn read(file: &[u8], revision: u64) -> Result<Core> {
    let mut core = Core::new("");
    let (mut call, mut batch) = (None, 0);
    let mut is_first = true;
    for block in blocks(file)? {
        limits::encoded_fields("a block", block, BLOCK_RECORDS).map_err(Error::damaged)?;
        for mut record in Records::decode(block).map_err(Error::damaged)?.records {
            if std::mem::take(&mut is_first) != matches!(record.value, Some(Value::Meta(_))) {
                return Err(Error::damaged("its header is out of place"));
            }
            match &mut record.value {
                Some(Value::Concept(concept)) => {
                    concept.stamp.iter_mut().for_each(|stamp| stamp.revision = revision);
                }
                Some(Value::Memory(memory)) => {
                    let stamp = memory.stamp.as_mut().ok_or_else(|| Error::damaged("no stamp"))?;
                    if memory.time_us.is_none() || stamp.batch != 0 {
                        let own = Some((stamp.revision, stamp.batch));
                        batch += u32::from(std::mem::replace(&mut call, own) != own);
                        stamp.batch = batch;
                    }
                    stamp.revision = revision;
                }
                Some(Value::ConceptPage(_) | Value::MemoryPage(_)) => {
                    return Err(Error::damaged("it has a page of a store"));
                }
                _ => {}
            }
            core.load_record(record)?;
        }
    }
    core.finish_load();
    Ok(core)
}
