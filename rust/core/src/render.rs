//! Memories and concepts as callers see them.

use crate::graph::{flag, lead};
use crate::ids::Node;
use crate::proto::store::v1::Content;
use crate::proto::v1::{Concept, ConceptName, Kind, MemoryItem};
use crate::state::Core;
use crate::time;
use crate::values::{self, Fields};

/// Modifiers that are sentences, and so belong in a fact's text.
pub const PROSE_FIELDS: [&str; 2] = ["description", "lesson"];

/// A fact's relation, or failing that its rule.
pub fn relation(fields: &Fields) -> String {
    let rule = || fields.get("rule").map(values::display);
    lead(fields).map(|(_, relation)| relation).or_else(rule).unwrap_or_default().into_owned()
}

impl Core {
    /// A memory with the superseded mark that it had `as_of` then.
    pub(crate) fn item(&self, slot: u32, as_of: Option<i64>) -> MemoryItem {
        let graph = &self.graph;
        let (node, kind, row) = (graph.node_of(slot), graph.kind(slot), &graph.rows[slot as usize]);
        let (mut content, details, trace) =
            (graph.content(slot), graph.details(slot), self.trace(node));
        let successor = graph.successor_at(slot, as_of);
        let mut item = MemoryItem {
            id: graph.id(node).to_string(),
            kind: kind.into(),
            text: match kind {
                Kind::Episode => std::mem::take(&mut content.text),
                _ => self.text_from(slot, &content),
            },
            time: time::to_proto(graph.time_us(slot)),
            create_time: time::to_proto(graph.stamps.get(slot).time_us),
            confidence: graph.confidence(slot),
            salience: self.salience(slot, &trace),
            activation: self.activation_at(&trace, self.now()),
            stability: trace.stability.into(),
            superseded_by: successor.map(|it| graph.memory_id(it).to_string()).unwrap_or_default(),
            dormant: self.is_dormant(slot, &trace),
            pinned: details.pinned,
            key: std::mem::take(&mut content.key),
            metadata: values::to_struct(std::mem::take(&mut content.metadata)),
            sources: details.sources,
            origin: details.origin,
            ..MemoryItem::default()
        };
        match kind {
            Kind::Fact => {
                item.source = Some(graph.concepts.to_name(row.source));
                item.target = Some(graph.concepts.to_name(row.target));
                item.relation = relation(&content.fields);
                let shares = [
                    ("confidence", details.confidence),
                    ("salience", details.salience),
                    ("strength", details.strength),
                ];
                let shares =
                    shares.into_iter().filter_map(|(key, it)| Some((key.into(), it?.into())));
                content.fields.extend(shares.chain(details.dates));
                item.modifiers = values::to_struct(content.fields);
            }
            Kind::Concept => {
                item.concept = Some(graph.concepts.to_name(row.source));
                item.definition = content.text;
                item.attributes = values::to_struct(content.fields);
            }
            _ => {
                item.about = self.concept_names(node);
                (item.speaker, item.thread) = (content.speaker, content.thread);
                (item.valence, item.arousal) = (content.valence, content.arousal);
            }
        }
        item
    }

    /// A node as a memory, even if it is a concept with nothing but a name.
    pub(crate) fn node_item(&self, node: Node) -> MemoryItem {
        match (self.graph.memory_of(node), node) {
            (Some(slot), _) | (None, Node::Memory(slot)) => self.item(slot, None),
            (None, Node::Concept(concept)) => {
                let created = time::to_proto(self.graph.stamp(node).time_us);
                MemoryItem {
                    id: self.graph.id(node).to_string(),
                    kind: Kind::Concept.into(),
                    text: self.node_text(node),
                    time: created,
                    create_time: created,
                    activation: self.activation(node),
                    stability: self.trace(node).stability.into(),
                    concept: Some(self.graph.concepts.to_name(concept)),
                    ..MemoryItem::default()
                }
            }
        }
    }

    pub(crate) fn text(&self, slot: u32) -> String {
        self.text_from(slot, &self.graph.content(slot))
    }

    /// A concept's name, or a memory's text.
    pub(crate) fn node_text(&self, node: Node) -> String {
        match node {
            Node::Memory(slot) => self.text(slot),
            Node::Concept(concept) => self.graph.concepts.qualified(concept).into_owned(),
        }
    }

    pub(crate) fn text_from(&self, slot: u32, content: &Content) -> String {
        let (concepts, row) = (&self.graph.concepts, &self.graph.rows[slot as usize]);
        let fields = &content.fields;
        match self.graph.kind(slot) {
            Kind::Fact => {
                let (source, target) =
                    (concepts.qualified(row.source), concepts.qualified(row.target));
                let mut text = match (lead(fields), fields.get("rule").map(values::display)) {
                    (Some((_, relation)), _) => [&*source, " ", &relation, " ", &target].concat(),
                    (None, Some(rule)) => [&*source, " -> ", &target, " (", &rule, ")"].concat(),
                    (None, None) => [&*source, " -> ", &target].concat(),
                };
                for sentence in PROSE_FIELDS.iter().filter_map(|key| fields.get(*key)) {
                    text.extend([": ", &values::display(sentence)]);
                }
                text
            }
            Kind::Concept => {
                let mut text = concepts.qualified(row.source).into_owned();
                if !content.text.is_empty() {
                    text.extend([": ", &content.text]);
                }
                if !fields.is_empty() {
                    text.extend([" (", &values::display_all(fields), ")"]);
                }
                text
            }
            Kind::State => format!("valence {}, arousal {}", content.valence, content.arousal),
            _ => content.text.clone(),
        }
    }

    /// A concept itself, or those that a memory joins or is about.
    pub(crate) fn concept_names(&self, node: Node) -> Vec<ConceptName> {
        let concepts = &self.graph.concepts;
        match node {
            Node::Memory(slot) => {
                self.graph.concepts_of(slot).map(|it| concepts.to_name(it)).collect()
            }
            Node::Concept(concept) => vec![concepts.to_name(concept)],
        }
    }

    pub(crate) fn concept(&self, concept: u32) -> Concept {
        let (graph, node) = (&self.graph, Node::Concept(concept));
        let ConceptName { id, name, namespace } = graph.concepts.to_name(concept);
        let card = graph.concepts.card(concept);
        let content = card.map(|card| graph.content(card)).unwrap_or_default();
        let facts = graph.outgoing(concept).chain(graph.incoming(concept));
        let current = facts.filter(|&slot| !graph.has(slot, flag::SUPERSEDED));
        let (sum, count) = current.fold((0.0, 0), |(sum, n), it| (sum + graph.tension(it), n + 1));
        Concept {
            id,
            name,
            namespace,
            definition: content.text,
            aliases: graph.concepts.aliases(concept).to_vec(),
            attributes: values::to_struct(content.fields),
            activation: self.activation(node),
            stability: self.trace(node).stability.into(),
            tension: sum / f64::from(count.max(1)),
            elevation: (f64::from(self.gravity.elevation(concept)) * 100.0).round() / 100.0,
            communities: (0..3).filter_map(|at| self.gravity.community(concept, at)).collect(),
            outgoing_count: graph.outgoing(concept).count() as u32,
            incoming_count: graph.incoming(concept).count() as u32,
            pinned: card.is_some_and(|card| graph.has(card, flag::PINNED)),
        }
    }
}
