//! Erasure: the only way that a memory is ever lost.

use std::collections::BTreeSet;

use prost::Message;

use super::REPORTED;
use crate::error::{Error, Result};
use crate::filter::Matcher;
use crate::ids::Node;
use crate::limits;
use crate::pool::Set;
use crate::proto::v1::*;
use crate::records::Table;
use crate::state::Core;

/// Memories, in order, and the concepts that would be left with nothing.
pub struct Erasure {
    slots: Vec<u32>,
    concepts: BTreeSet<u32>,
}

impl Core {
    pub fn forget(&mut self, request: ForgetRequest) -> Result<ForgetResponse> {
        let names = request.filter.iter().flat_map(|filter| &filter.concepts).cloned();
        let only_names = Filter { concepts: names.collect(), ..Filter::default() };
        let is_whole = request.filter.as_ref() == Some(&only_names);
        let matcher = Matcher::new(self, request.filter, None)?;
        if !matcher.narrows {
            return Err(Error::invalid("the filter is empty: say what to forget"));
        }
        let keeps_a_source = |slot: &u32| {
            let gone = matcher.sources.as_ref();
            gone.is_some_and(|gone| {
                self.graph.details(*slot).sources.iter().any(|it| !gone.contains(it))
            })
        };
        let (kept, slots): (Vec<u32>, Vec<u32>) = matcher.all(self).partition(keeps_a_source);
        self.guard_skills(slots.iter().copied())?;
        let whole = only_names.concepts.iter().filter(|_| is_whole);
        let whole: Vec<u32> = whole.flat_map(|name| self.graph.find_concepts(name)).collect();
        let erasure = self.plan_erasure(slots, &whole);

        let concept_id = |&concept: &u32| self.graph.id(Node::Concept(concept)).to_string();
        let mut response = ForgetResponse {
            ids: self.ids(&erasure.slots),
            concept_ids: erasure.concepts.iter().map(concept_id).collect(),
            kept_ids: self.ids(&kept),
            memories: self.preview(&erasure.slots, request.dry_run),
            revision: self.meta.revision,
        };
        if !request.dry_run {
            for slot in kept {
                let mut details = self.graph.details(slot);
                details.sources.retain(|it| matcher.sources.iter().all(|gone| !gone.contains(it)));
                self.graph.set_details(slot, &details);
                self.memory_changed(slot, Effect::Updated);
                self.journal.erased = true;
            }
            self.erase(&erasure);
            if !response.kept_ids.is_empty() {
                self.scrub_audit_of(matcher.sources.iter().flatten());
            }
            response.revision = self.seal("Forget");
        }
        Ok(response)
    }

    pub fn purge(&mut self, request: PurgeRequest) -> Result<PurgeResponse> {
        let matcher = Matcher::new(self, request.filter, None)?;
        let dormant = |&slot: &u32| self.is_dormant(slot, &self.trace(self.graph.node_of(slot)));
        let erasure =
            self.plan_erasure(self.sparing_skills(matcher.all(self).filter(dormant)), &[]);
        let (ids, memories) =
            (self.ids(&erasure.slots), self.preview(&erasure.slots, request.dry_run));
        if !request.dry_run {
            self.erase(&erasure);
        }
        Ok(PurgeResponse { ids, memories, revision: self.seal("Purge") })
    }

    /// What may be erased for being dormant. A skill may not: any writer can make it dormant.
    pub(super) fn sparing_skills(&self, slots: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let mut bears = self.bears_on_a_skill();
        slots.into_iter().filter(|&slot| !bears(slot)).collect()
    }

    pub(super) fn preview(&self, slots: &[u32], wanted: bool) -> Vec<MemoryItem> {
        let mut bytes = 0;
        let items =
            slots.iter().take(if wanted { REPORTED } else { 0 }).map(|&it| self.item(it, None));
        let fitting = items.take_while(|item| {
            bytes += item.encoded_len();
            bytes <= limits::PAGE_BYTES
        });
        fitting.collect()
    }

    /// `slots` are in order. The `whole` concepts go even if they have links.
    pub(super) fn plan_erasure(&self, slots: Vec<u32>, whole: &[u32]) -> Erasure {
        let graph = &self.graph;
        let doomed = |slot: u32| slots.binary_search(&slot).is_ok();
        let goes = |node: Node| match node {
            Node::Memory(slot) => doomed(slot),
            Node::Concept(concept) => whole.contains(&concept),
        };
        let nodes = slots.iter().map(|&slot| graph.node_of(slot));
        let nodes = nodes.chain(whole.iter().map(|&concept| Node::Concept(concept)));
        let near = nodes.flat_map(|node| graph.links.neighbours(node).chain([node]));
        let mut concepts: BTreeSet<u32> =
            slots.iter().flat_map(|&it| graph.concepts_of(it)).collect();
        concepts.extend(near.filter_map(Node::concept));
        concepts.retain(|&concept| {
            // A concept is erased with its definition, whatever it was linked to.
            let is_meant =
                goes(Node::Concept(concept)) || graph.concepts.card(concept).is_some_and(doomed);
            graph.memories_of(concept).all(doomed)
                && (is_meant || graph.links.neighbours(Node::Concept(concept)).all(goes))
        });
        Erasure { slots, concepts }
    }

    pub(super) fn erase(&mut self, Erasure { slots, concepts }: &Erasure) {
        if slots.is_empty() && concepts.is_empty() {
            return;
        }
        self.journal.erased = true;
        self.meta.gravity_changes += slots.len() as u64;
        let may_be_quoted = self.lessons.count > 0 || !self.audit.is_empty();
        let terms = if may_be_quoted { self.vocabulary(slots, concepts) } else { Vec::new() };
        for &slot in slots {
            let number = self.graph.numbers.number(slot);
            self.store(Table::Memories, number);
            if self.lessons.set(slot, Vec::new()) {
                self.store(Table::Lessons, number);
            }
            match self.graph.node_of(slot) {
                Node::Concept(concept) if concepts.contains(&concept) => {}
                node @ Node::Concept(_) => self.log(self.graph.id(node), Effect::Updated),
                node => self.detach(node),
            }
        }
        for &concept in concepts {
            self.store(Table::Concepts, self.graph.concepts.number(concept));
            self.detach(Node::Concept(concept));
        }
        self.graph.remove_memories(slots);
        concepts.iter().for_each(|&concept| self.graph.remove_concept(concept));
        self.scrub_lessons(&terms.concat());
        self.scrub_audit(&terms);
    }

    /// Takes away a node's trace and links.
    fn detach(&mut self, node: Node) {
        if self.traces.remove(node) {
            self.store(Table::Traces, self.graph.code(node));
        }
        let outgoing = self.graph.links.from(node).map(|(target, _)| (node, target));
        let incoming = self.graph.links.to(node).map(|(source, _)| (source, node));
        for (source, target) in outgoing.chain(incoming).collect::<Vec<_>>() {
            self.graph.links.set(source, target, 0.0);
            self.links_changed(source);
        }
        self.log(self.graph.id(node), Effect::Erased);
    }

    /// Every term of each thing that is about to be erased, indexed or not.
    fn vocabulary(&mut self, slots: &[u32], concepts: &BTreeSet<u32>) -> Vec<Vec<u32>> {
        let graph = &mut self.graph;
        let mut all = Vec::new();
        for &slot in slots {
            let mut terms = graph.terms_of(slot);
            let (content, details) = (graph.content(slot), graph.details(slot));
            let earlier = details.earlier.iter().map(|definition| &definition.text);
            let metadata = crate::values::display_all(&content.metadata);
            let labels = [&content.speaker, &content.thread, &content.key, &metadata];
            for text in labels.into_iter().chain(&details.sources).chain(earlier) {
                graph.text_terms(text, &mut terms);
            }
            all.push(terms);
        }
        for &concept in concepts {
            let names = [
                &[graph.concepts.qualified(concept).into_owned()],
                graph.concepts.aliases(concept),
            ];
            let mut terms = Vec::new();
            names.concat().iter().for_each(|name| graph.text_terms(name, &mut terms));
            all.push(terms);
        }
        all
    }

    /// A lesson on another memory may quote what was erased.
    fn scrub_lessons(&mut self, terms: &[u32]) {
        if terms.is_empty() {
            return;
        }
        let graph = &self.graph;
        let spoken: Set<u32> =
            graph.speakers.keys().flat_map(|&name| graph.name_terms(name)).collect();
        let gone =
            terms.iter().filter(|&&it| graph.postings(it).is_empty() && !spoken.contains(&it));
        let gone: Set<&str> = gone.map(|&term| graph.lexicon.text(term)).collect();
        for slot in self.lessons.scrub(&gone) {
            self.store(Table::Lessons, self.graph.numbers.number(slot));
        }
    }
}
