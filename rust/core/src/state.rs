//! All that one agent holds, and its clock.

use std::collections::BTreeSet;

use crate::error::{Error, Result, quoted};
use crate::graph::Graph;
use crate::gravity::Gravity;
use crate::ids::{Id, Node};
use crate::journal::Journal;
use crate::lessons::Lessons;
use crate::pool::Map;
use crate::proto::store::v1::{Focus, Meta, Stamp};
use crate::records::Key;
use crate::settings::Settings;
use crate::traces::Traces;
use crate::{calls, time};

/// What the caller may do within a call.
#[derive(Clone, Copy)]
pub struct Caller {
    /// May write, supersede or erase a fact with a skill's path, interpreter or executable flag.
    pub admin: bool,
    /// May leave traces by recalling.
    pub learn: bool,
}

pub struct Core {
    pub caller: Caller,
    pub(crate) meta: Meta,
    pub(crate) settings: Settings,
    pub(crate) graph: Graph,
    pub(crate) traces: Traces,
    pub(crate) lessons: Lessons,
    pub(crate) gravity: Gravity,
    /// By the hash of a thread.
    pub(crate) focus: Map<u64, Focus>,
    pub(crate) audit: calls::Audit,
    pub(crate) journal: Journal,
    /// Where the stored pages of concepts and memories begin.
    pub(crate) pages: BTreeSet<Key>,
    /// Set while someone subscribes to activations.
    pub(crate) live: Option<calls::Live>,
    /// The concepts of the last recall that learned, for `Select` by position.
    pub(crate) last_concepts: Vec<Option<Id>>,
}

impl Core {
    /// An empty memory. `incarnation` tells its history from that of any other.
    pub fn new(incarnation: &str) -> Self {
        Self {
            caller: Caller { admin: true, learn: true },
            meta: Meta { incarnation: incarnation.to_owned(), ..Meta::default() },
            settings: Settings::default(),
            graph: Graph::default(),
            traces: Traces::default(),
            lessons: Lessons::default(),
            gravity: Gravity::default(),
            focus: Map::default(),
            audit: calls::Audit::default(),
            journal: Journal::default(),
            pages: BTreeSet::new(),
            live: None,
            last_concepts: Vec::new(),
        }
    }

    /// Sets the time of the next calls, in epoch seconds. A step back is ignored.
    pub fn set_time(&mut self, now: f64) -> Result<()> {
        let now_us = time::from_seconds(now)
            .ok_or_else(|| Error::invalid(format!("the clock reads {now}, not epoch seconds")))?;
        let meta = &mut self.meta;
        if meta.revision == 0 {
            (meta.clock_us, meta.born_us) = (now_us, now_us);
        } else if now_us > meta.clock_us {
            if !self.settings.manual_ticks {
                meta.lived += now_us - meta.clock_us;
            }
            meta.clock_us = now_us;
        }
        Ok(())
    }

    pub fn revision(&self) -> u64 {
        self.meta.revision
    }

    pub fn incarnation(&self) -> &str {
        &self.meta.incarnation
    }

    /// Makes this memory the successor of one that it replaces, under a new incarnation. Its
    /// revisions and ids go on above the other's, so none that callers hold gets a second meaning.
    ///
    /// If the other cannot be read, they go on from the clock in microseconds, which no memory's
    /// counters can have overtaken.
    pub fn succeed(&mut self, replaced: Option<&Self>, incarnation: &str) {
        let counters = |meta: &Meta| [meta.revision, meta.last_concept, meta.last_memory];
        let meta = &mut self.meta;
        let [revision, concept, memory] =
            replaced.map_or([meta.clock_us.max(0) as u64; 3], |other| counters(&other.meta));
        meta.revision = meta.revision.max(revision) + 1;
        meta.last_concept = meta.last_concept.max(concept);
        meta.last_memory = meta.last_memory.max(memory);
        meta.incarnation = incarnation.to_owned();
    }

    /// The highest number that any of its ids has had.
    pub fn last_id(&self) -> u64 {
        self.meta.last_concept.max(self.meta.last_memory)
    }

    /// Makes a new memory number its ids above `last`, where a deleted one of its name ended.
    pub fn skip_ids(&mut self, last: u64) -> Result<()> {
        if self.last_id() != 0 || last >> (crate::records::Key::NUMBER_BITS - 2) != 0 {
            return Err(Error::damaged("the last id of its forerunner is out of range"));
        }
        (self.meta.last_concept, self.meta.last_memory, self.meta.skipped_ids) = (last, last, last);
        Ok(())
    }

    /// An estimate of the memory that it occupies.
    pub fn resident_bytes(&self) -> usize {
        size_of::<Self>()
            + self.graph.resident_bytes()
            + self.traces.resident_bytes()
            + self.lessons.resident_bytes()
            + self.audit.resident_bytes()
            + self.gravity.resident_bytes()
    }

    /// The stamp of what the present call creates.
    pub(crate) fn stamp(&self) -> Stamp {
        let Meta { revision, clock_us, lived, wash_count, .. } = self.meta;
        Stamp { revision: revision + 1, time_us: clock_us, lived, wash_count, batch: 0 }
    }

    /// The memory with an id.
    pub(crate) fn memory(&self, id: &str) -> Result<u32> {
        crate::limits::reference("the id", id)?;
        let node = Id::parse(id).and_then(|id| self.graph.node(id));
        node.and_then(|node| self.graph.memory_of(node))
            .ok_or_else(|| Error::not_found(format!("no memory has the id {}", quoted(id))))
    }

    /// The node with an id, or every concept with a name. There is at least one.
    pub(crate) fn nodes(&self, text: &str) -> Result<Vec<Node>> {
        match Id::parse(text).and_then(|id| self.graph.node(id)) {
            Some(node) => Ok(vec![node]),
            None => Ok(self.concepts(text)?.into_iter().map(Node::Concept).collect()),
        }
    }

    /// The one node that an id or a name means.
    pub(crate) fn node(&self, text: &str) -> Result<Node> {
        let nodes = self.nodes(text)?;
        let concepts = &self.graph.concepts;
        let bare =
            |node: &&Node| matches!(node, Node::Concept(it) if concepts.namespace(*it).is_empty());
        match (nodes.as_slice(), nodes.iter().find(bare)) {
            (&[node], _) | (_, Some(&node)) => Ok(node),
            _ => {
                let names: Vec<_> = nodes.iter().map(|&node| self.node_text(node)).collect();
                Err(Error::invalid(format!("{} may mean {}", quoted(text), names.join(" or "))))
            }
        }
    }

    /// Every concept that a read means by a text. There is at least one.
    pub(crate) fn concepts(&self, text: &str) -> Result<Vec<u32>> {
        crate::limits::reference("the name or id of a node", text)?;
        let found = self.graph.find_concepts(text);
        if found.is_empty() {
            return Err(Error::not_found(format!("nothing has the name or id {}", quoted(text))));
        }
        Ok(found)
    }
}
