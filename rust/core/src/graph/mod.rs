//! What an agent knows: concepts, memories, and every index that is derived from them.
//!
//! Nothing here depends on the order in which it was built, so a graph that was written piece by
//! piece answers as one that was loaded whole. After changing it, call `settle`.

mod concepts;
mod index;
mod links;
mod marks;
mod memories;
mod names;
mod shapes;

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashTable;

pub use self::concepts::{Concepts, Meaning, SKILL_NAMESPACE};
pub use self::index::Posting;
pub use self::links::Links;
pub use self::memories::{Draft, Hot, Row, Wording, flag};
pub use self::names::{Holding, Names};
pub use self::shapes::{DATE_FIELDS, DEFAULT_CONFIDENCE, RELATION_FIELDS, has_guarded_field, lead};
use crate::ids::{Id, NONE, Node, Numbers};
use crate::pool::{Column, Interner, Lists, Map, Set, map_bytes, trim, vec_bytes};
use crate::proto::store::v1::Stamp;
use crate::proto::v1::Kind;
use crate::text::{Lexicon, Manner, Word};

/// The stamp of each run of slots that one call created.
#[derive(Default)]
pub struct Stamps(Vec<(u32, Stamp)>);

impl Stamps {
    fn push(&mut self, slot: u32, stamp: Stamp) {
        if self.0.last().is_none_or(|(_, last)| *last != stamp) {
            self.0.push((slot, stamp));
        }
    }

    pub fn get(&self, slot: u32) -> &Stamp {
        &self.0[self.0.partition_point(|run| run.0 <= slot) - 1].1
    }

    /// The first of `len` slots that was recorded at this time or later.
    pub fn first_from(&self, time_us: i64, len: u32) -> u32 {
        self.0.get(self.0.partition_point(|run| run.1.time_us < time_us)).map_or(len, |run| run.0)
    }

    /// Each stamp with its share of `len` slots, the newest first.
    pub fn newest_first(&self, len: u32) -> impl Iterator<Item = (std::ops::Range<u32>, &Stamp)> {
        let mut end = len;
        self.0
            .iter()
            .rev()
            .map(move |(start, stamp)| (*start..std::mem::replace(&mut end, *start), stamp))
    }
}

/// What only episodes and definitions have.
#[derive(Clone, Copy)]
pub struct Prose {
    /// A name, or `NONE`.
    pub speaker: u32,
    /// An entry of `Graph::thread_names`, or `NONE`.
    pub thread: u32,
    /// Only worked out if it has a speaker.
    pub manner: Manner,
}

impl Default for Prose {
    fn default() -> Self {
        Self { speaker: NONE, thread: NONE, manner: Manner::default() }
    }
}

/// A number of memories, and of their terms.
#[derive(Default)]
pub struct Tally {
    pub count: u32,
    pub terms: u64,
}

#[derive(Default)]
pub struct Graph {
    pub lexicon: Lexicon,
    pub names: Names,
    pub concepts: Concepts,
    pub links: Links,

    // By the slot of a memory.
    pub numbers: Numbers,
    pub stamps: Stamps,
    pub rows: Vec<Row>,
    pub hot: Vec<Hot>,
    /// When it holds from, and its entry of `details`.
    times_us: Column<i64>,
    detail_ids: Column<u32>,
    /// Encoded `Content` and `Details`, each kept once.
    contents: Interner,
    details: Interner,
    shapes: Map<u32, shapes::Shape>,
    traits: Vec<memories::Traits>,

    // By `Row::target` of a memory that is prose.
    prose: Vec<Prose>,
    held: Lists,

    /// By term: its memories, in order of slot.
    postings: Lists,
    pub indexed_count: u32,
    pub term_count: u64,
    /// Of those, the episodes that have a speaker, and how many have a thread.
    pub spoken: Tally,
    pub threaded_count: u32,

    pub thread_names: Interner,
    /// By thread: its episodes, in order of time and then of slot.
    threads: Lists,
    /// By name: the episodes that it spoke, in order of slot.
    pub speakers: Map<u32, Vec<u32>>,
    pub dated: BTreeSet<(i64, u32)>,
    pub pinned: BTreeSet<u32>,
    pub origins: BTreeMap<String, u32>,
    /// One memory for each distinct statement, and all of them where there are several.
    statements: HashTable<u32>,
    twins: Map<memories::Identity, Vec<u32>>,
    hasher: foldhash::fast::RandomState,
    pub marks: marks::Marks,

    /// Live memories, by `Kind`.
    pub counts: [u32; 5],
    /// Bytes that only rebuilding the graph would free.
    pub garbage_bytes: usize,
    /// Prose whose names may have changed since `settle`, because a concept's name did.
    unread: Set<u32>,
    words: Vec<Word>,
    terms: Vec<u32>,
}

impl Graph {
    /// Brings what is derived up to date.
    pub fn settle(&mut self) -> marks::Remarked {
        self.settle_mentions();
        self.settle_marks()
    }

    /// Gives up the room that bulk work took.
    pub fn pack(&mut self) {
        self.lexicon.rest();
        let Names { about, mentions, .. } = &mut self.names;
        [&mut self.postings, &mut self.held, about, mentions].into_iter().for_each(Lists::pack);
    }

    /// Gives up the room that loading left in all else.
    pub fn trim(&mut self) {
        self.lexicon.trim();
        self.names.trim();
        self.concepts.trim();
        self.contents.trim();
        self.details.trim();
        trim(&mut self.prose);
        trim(&mut self.stamps.0);
    }

    pub fn memory_count(&self) -> u32 {
        self.counts.iter().sum()
    }

    pub fn count(&self, kind: Kind) -> u32 {
        self.counts[kind as usize]
    }

    /// The node that a memory's activation and links belong to.
    pub fn node_of(&self, slot: u32) -> Node {
        match self.kind(slot) {
            Kind::Concept => Node::Concept(self.rows[slot as usize].source),
            _ => Node::Memory(slot),
        }
    }

    /// The memory that a node is, or that defines it.
    pub fn memory_of(&self, node: Node) -> Option<u32> {
        match node {
            Node::Memory(slot) => Some(slot),
            Node::Concept(concept) => self.concepts.card(concept),
        }
    }

    pub fn id(&self, node: Node) -> Id {
        match node {
            Node::Memory(slot) => Id { kind: self.kind(slot), number: self.numbers.number(slot) },
            Node::Concept(at) => Id { kind: Kind::Concept, number: self.concepts.number(at) },
        }
    }

    pub fn memory_id(&self, slot: u32) -> Id {
        self.id(self.node_of(slot))
    }

    pub fn node(&self, id: Id) -> Option<Node> {
        match id.kind {
            Kind::Concept => self.concepts.slot(id.number).map(Node::Concept),
            kind => self.slot(id.number).filter(|&at| self.kind(at) == kind).map(Node::Memory),
        }
    }

    /// A node as records refer to it.
    pub fn code(&self, node: Node) -> u64 {
        self.id(node).number * 2 + u64::from(matches!(node, Node::Concept(_)))
    }

    pub fn decode(&self, code: u64) -> Option<Node> {
        match code % 2 {
            0 => self.slot(code / 2).map(|slot| self.node_of(slot)),
            _ => self.concepts.slot(code / 2).map(Node::Concept),
        }
    }

    pub fn stamp(&self, node: Node) -> &Stamp {
        match node {
            Node::Memory(slot) => self.stamps.get(slot),
            Node::Concept(concept) => self.concepts.stamps.get(concept),
        }
    }

    pub fn content_bytes(&self) -> usize {
        self.contents.resident_bytes() + self.details.resident_bytes()
    }

    /// An estimate, good to about a tenth.
    pub fn resident_bytes(&self) -> usize {
        const TREE_ENTRY_BYTES: usize = 32;
        let lists = [&self.held, &self.postings, &self.threads].map(Lists::resident_bytes);
        let trees = self.dated.len() + self.pinned.len() + 2 * self.origins.len();
        self.lexicon.resident_bytes()
            + self.names.resident_bytes()
            + self.concepts.resident_bytes()
            + self.links.resident_bytes()
            + self.marks.resident_bytes()
            + self.content_bytes()
            + vec_bytes(&self.stamps.0)
            + vec_bytes(&self.rows)
            + vec_bytes(&self.hot)
            + self.times_us.resident_bytes()
            + self.detail_ids.resident_bytes()
            + vec_bytes(&self.traits)
            + vec_bytes(&self.prose)
            + 2 * map_bytes(&self.shapes)
            + 2 * map_bytes(&self.twins)
            + lists.iter().sum::<usize>()
            + trees * TREE_ENTRY_BYTES
            + self.statements.allocation_size()
    }
}
