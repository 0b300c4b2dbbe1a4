//! Adds one memory to another. Nothing is overwritten, so doing it twice adds nothing.

use prost::Message;

use super::is_switch;
use crate::calls::add_new;
use crate::graph::{Draft, flag};
use crate::ids::{NONE, Node};
use crate::limits;
use crate::pool::Map;
use crate::proto::store::v1::{Content, Definition, Details, Stamp, Trace};
use crate::proto::v1::{Effect, ImportCounts, ImportReport, Kind};
use crate::records::Table;
use crate::state::Core;
use crate::text::same_key;

struct Merge<'a> {
    core: &'a mut Core,
    source: &'a Core,
    converted: bool,
    /// By the source's slot: the agent's, or `NONE`.
    concepts: Vec<u32>,
    memories: Vec<u32>,
    /// By the first of some twins and a time: how many of them were matched.
    matched: Map<(u32, Option<i64>), usize>,
    added: ImportCounts,
    present: ImportCounts,
    conflicts: u64,
}

/// Returns the report, and for each slot of the source whether its memory was added.
pub fn merge(core: &mut Core, source: &Core, converted: bool) -> (ImportReport, Vec<bool>) {
    let (known_concepts, known_memories) =
        (core.graph.concepts.len(), core.graph.rows.len() as u32);
    let mut merge = Merge {
        core,
        source,
        converted,
        concepts: vec![NONE; source.graph.concepts.len() as usize],
        memories: vec![NONE; source.graph.rows.len()],
        matched: Map::default(),
        added: ImportCounts::default(),
        present: ImportCounts::default(),
        conflicts: 0,
    };
    let graph = &source.graph;
    graph.concepts.slots().for_each(|concept| merge.concept(concept));
    graph.concepts.slots().for_each(|concept| merge.aliases(concept));
    // All are looked for before any is added, so that repeats within the source stay repeats.
    if known_memories > 0 {
        for slot in graph.slots().filter(|&slot| graph.kind(slot) != Kind::Concept) {
            merge.memories[slot as usize] = merge.find(slot).unwrap_or(NONE);
        }
    }
    graph.slots().for_each(|slot| merge.memory(slot));
    for slot in graph.slots() {
        merge.details(slot, merge.memories[slot as usize] >= known_memories);
    }
    graph.links.sources().for_each(|node| merge.links(node));
    let nodes = graph.concepts.slots().map(Node::Concept);
    let is_own_node = |&slot: &u32| graph.kind(slot) != Kind::Concept;
    for node in nodes.chain(graph.slots().filter(is_own_node).map(Node::Memory)) {
        match merge.node(node) {
            Node::Concept(concept) if concept < known_concepts => {}
            Node::Memory(slot) if slot < known_memories => {}
            _ => merge.trace(node),
        }
    }
    let Merge { added, present, conflicts, memories, .. } = merge;
    let (added, present) = (Some(added), Some(present));
    let is_added = memories.iter().map(|&slot| slot >= known_memories).collect();
    (ImportReport { added, present, conflicts, ..Default::default() }, is_added)
}

impl Merge<'_> {
    fn counts(&mut self, is_added: bool) -> &mut ImportCounts {
        if is_added { &mut self.added } else { &mut self.present }
    }

    fn node(&self, node: Node) -> Node {
        match node {
            Node::Memory(slot) => Node::Memory(self.memories[slot as usize]),
            Node::Concept(concept) => Node::Concept(self.concepts[concept as usize]),
        }
    }

    fn concept(&mut self, concept: u32) {
        let (theirs, ours) = (&self.source.graph, &self.core.graph);
        let (namespace, name) =
            (theirs.concepts.namespace(concept), theirs.concepts.spelling(concept));
        let known = ours.concepts.len();
        let exact =
            ours.namesakes(name).find(|&it| same_key(ours.concepts.namespace(it), namespace));
        let own = match exact {
            Some(own) => own,
            // Namesakes that the source tells apart must stay apart.
            None if theirs.namesakes(name).nth(1).is_some() => {
                self.core.create_concept(namespace, name)
            }
            None => self.core.concept_for(namespace, name, &mut Vec::new()),
        };
        self.concepts[concept as usize] = own;
        self.counts(own >= known).concepts += 1;
        // Any other new concept shows in the log through its memories.
        if own >= known && theirs.memories_of(concept).next().is_none() {
            self.core.concept_changed(own, Effect::Created);
        }
    }

    fn aliases(&mut self, concept: u32) {
        let own = self.concepts[concept as usize];
        for alias in self.source.graph.concepts.aliases(concept) {
            let concepts = &self.core.graph.concepts;
            match self.core.graph.alias_of(alias) {
                Some(holder) if holder == own => self.present.aliases += 1,
                None if same_key(alias, concepts.spelling(own)) => self.present.aliases += 1,
                None if concepts.aliases(own).len() < limits::LIST_ENTRIES => {
                    self.core.alias(own, alias);
                    self.added.aliases += 1;
                }
                _ => self.conflicts += 1,
            }
        }
    }

    /// A memory's content, with the agent's numbers for the concepts that it is about.
    fn content(&self, slot: u32) -> Vec<u8> {
        let theirs = &self.source.graph;
        if theirs.kind(slot) == Kind::Fact {
            return theirs.encoded(slot).0.to_vec();
        }
        let mut content = theirs.content(slot);
        let about = std::mem::take(&mut content.about);
        let own = about.iter().filter_map(|&number| theirs.concepts.slot(number));
        let numbers = own.map(|it| self.core.graph.concepts.number(self.concepts[it as usize]));
        add_new(&mut content.about, numbers);
        content.encode_to_vec()
    }

    fn draft<'b>(&self, slot: u32, content: &'b [u8], details: &'b [u8]) -> Draft<'b> {
        let theirs = &self.source.graph;
        let (kind, row) = (theirs.kind(slot), &theirs.rows[slot as usize]);
        let (source, target) = match kind {
            Kind::Fact => (self.concepts[row.source as usize], self.concepts[row.target as usize]),
            Kind::Concept => (self.concepts[row.source as usize], NONE),
            _ => (NONE, NONE),
        };
        let time_us = if self.converted { theirs.date(slot) } else { Some(theirs.time_us(slot)) };
        Draft { kind, source, target, time_us, content, details }
    }

    /// The agent's memory that is the same as one of the source.
    fn find(&mut self, slot: u32) -> Option<u32> {
        let (theirs, ours) = (&self.source.graph, &self.core.graph);
        let origin = theirs.details(slot).origin;
        if !origin.is_empty() {
            return ours.origins.get(&origin).copied();
        }
        let content = self.content(slot);
        let draft = self.draft(slot, &content, &[]);
        let mut skill_twins: Vec<u32>;
        let twins = if draft.kind == Kind::Fact && ours.concepts.is_skill(draft.source) {
            // The agent may have switched it on.
            let bare = |mut content: Content| {
                content.fields.retain(|name, _| !is_switch(name));
                content
            };
            let wanted = bare(theirs.content(slot));
            let is_same = |&it: &u32| {
                ours.rows[it as usize].target == draft.target && bare(ours.content(it)) == wanted
            };
            skill_twins = ours.outgoing(draft.source).filter(is_same).collect();
            skill_twins.sort_unstable_by_key(|&it| ours.order(it));
            &skill_twins
        } else {
            ours.twins(&draft)
        };
        let taken = self.matched.entry((*twins.first()?, draft.time_us)).or_default();
        let nth = std::mem::replace(taken, *taken + 1);
        let Some(time_us) = draft.time_us else { return twins.iter().rev().nth(nth).copied() };
        let start = twins.partition_point(|&it| ours.time_us(it) < time_us);
        let of_that_time = twins.get(start + nth).filter(|&&it| ours.time_us(it) == time_us);
        // Two agents that were told the same thing on different days know one thing.
        let is_timeless = !theirs.has(slot, flag::DATED)
            && !theirs.is_contested(slot)
            && draft.kind != Kind::State
            && theirs.prose(slot).is_none_or(|prose| prose.thread == NONE);
        of_that_time.or(twins.last().filter(|&&it| is_timeless && !ours.is_contested(it))).copied()
    }

    fn memory(&mut self, slot: u32) {
        let theirs = &self.source.graph;
        let kind = theirs.kind(slot);
        if kind == Kind::Concept {
            let concept = self.concepts[theirs.rows[slot as usize].source as usize];
            if let Some(card) = self.core.graph.concepts.card(concept) {
                self.memories[slot as usize] = card;
                return self.card(slot, card);
            }
        }
        let is_added = self.memories[slot as usize] == NONE;
        if is_added {
            let content = self.content(slot);
            // What it supersedes may have no number yet.
            let details = Details { supersedes: Vec::new(), ..theirs.details(slot) };
            let details = details.encode_to_vec();
            let stamp = Stamp { batch: theirs.stamps.get(slot).batch, ..self.core.stamp() };
            let draft = self.draft(slot, &content, &details);
            let own = self.core.create_stamped(&draft, stamp);
            self.memories[slot as usize] = own;
            if let Some(record) = self.source.lessons.record(slot) {
                self.core.lessons.set(own, record.lessons);
                self.core.store(Table::Lessons, self.core.graph.numbers.number(own));
            }
        }
        let counts = self.counts(is_added);
        match kind {
            Kind::Fact => counts.facts += 1,
            Kind::Episode => counts.episodes += 1,
            Kind::State => counts.states += 1,
            _ => {
                let content = theirs.content(slot);
                counts.attributes += content.fields.len() as u64;
                counts.definitions += u64::from(!content.text.is_empty());
            }
        }
    }

    /// Fills the gaps in a concept's card. A rival definition goes into its history.
    fn card(&mut self, slot: u32, card: u32) {
        let (theirs, ours) = (&self.source.graph, &self.core.graph);
        let given = theirs.content(slot);
        let (mut content, mut details) = (ours.content(card), ours.details(card));
        let mut earlier = theirs.details(slot).earlier;
        if given.text.is_empty() {
        } else if content.text.is_empty() {
            content.text = given.text;
            self.added.definitions += 1;
        } else if content.text == given.text {
            self.present.definitions += 1;
        } else {
            earlier.push(Definition { text: given.text, time_us: theirs.time_us(slot) });
            self.conflicts += 1;
        }
        for old in earlier {
            if old.text != content.text && details.earlier.iter().all(|it| it.text != old.text) {
                let place = details.earlier.partition_point(|it| it.time_us <= old.time_us);
                details.earlier.insert(place, old);
            }
        }
        for (name, value) in given.fields {
            let size = content.encoded_len() + name.len() + value.encoded_len();
            match content.fields.get(&name) {
                Some(own) if *own == value => self.present.attributes += 1,
                None if content.fields.len() < limits::FIELDS && size < limits::MEMORY_BYTES => {
                    content.fields.insert(name, value);
                    self.added.attributes += 1;
                }
                _ => self.conflicts += 1,
            }
        }
        if content.metadata.is_empty() {
            content.metadata = given.metadata;
        }
        if content.key.is_empty() {
            content.key = given.key;
        }
        let (content, details) = (content.encode_to_vec(), details.encode_to_vec());
        if ours.encoded(card) != (&content[..], &details[..]) {
            let time_us = ours.date(card);
            self.core.graph.rewrite(card, time_us, &content, &details);
            self.core.memory_changed(card, Effect::Updated);
        }
    }

    /// Adds a memory's sources, and what it names as superseded.
    fn details(&mut self, slot: u32, is_added: bool) {
        let (theirs, ours) = (&self.source.graph, &self.core.graph);
        let (given, own) = (theirs.details(slot), self.memories[slot as usize]);
        if is_added && given.supersedes.is_empty() {
            return;
        }
        let before = ours.details(own);
        let mut details = before.clone();
        let named = given.supersedes.iter().filter_map(|&number| theirs.slot(number));
        let named = named.map(|it| self.memories[it as usize]).filter(|&it| it != own);
        add_new(&mut details.supersedes, named.map(|it| ours.numbers.number(it)));
        add_new(&mut details.sources, given.sources);
        details.sources.truncate(limits::LIST_ENTRIES);
        let differs = given.confidence.is_some_and(|it| it != ours.confidence(own));
        self.conflicts += u64::from(differs);
        if details != before {
            self.core.graph.set_details(own, &details);
            if !is_added {
                self.core.memory_changed(own, Effect::Updated);
            }
        }
    }

    fn links(&mut self, from: Node) {
        let own = self.node(from);
        let known: Map<Node, f64> = self.core.graph.links.from(own).collect();
        let before = self.added.links;
        for (target, weight) in self.source.graph.links.from(from) {
            let target = self.node(target);
            match known.get(&target) {
                Some(&had) if had == weight => self.present.links += 1,
                Some(_) => self.conflicts += 1,
                None => {
                    self.core.graph.links.set(own, target, weight);
                    self.core.meta.gravity_changes += 1;
                    self.added.links += 1;
                }
            }
        }
        if self.added.links > before {
            self.core.links_changed(own);
            self.core.log(self.core.graph.id(own), Effect::Updated);
        }
    }

    /// Makes a new node as active and as long unused as it is in the source.
    fn trace(&mut self, node: Node) {
        let (trace, own) = (self.source.present_trace(node), self.node(node));
        let (then, now) = (self.source.now(), self.core.now());
        let moved = |lived: i64| {
            let age = then.lived.saturating_sub(lived).clamp(0, crate::life::MAX_LIVED);
            now.lived - age
        };
        let trace = Trace {
            activation_lived: now.lived,
            wash_count: now.wash_count,
            use_lived: moved(trace.use_lived),
            used_lived: moved(trace.used_lived),
            ..trace
        };
        if trace != self.core.trace(own) && crate::life::is_sound(&trace) {
            self.core.set_trace(own, trace);
        }
    }
}
