//! Reads of one memory, concepts, or one memory's history.

use std::collections::BTreeSet;

use super::REPORTED;
use crate::error::{Error, Result, quoted};
use crate::ids::{self, NONE};
use crate::proto::v1::*;
use crate::state::Core;
use crate::{limits, time};

/// Concepts in a batch, and facts for each. The call runs on the daemon's loop, so it stays short.
pub const BATCH_NODES: usize = 200;
pub const BATCH_FACTS: u32 = 100;

/// The last to be written, oldest first.
pub fn newest_slots(
    slots: impl Iterator<Item = u32>,
    limit: usize,
) -> impl ExactSizeIterator<Item = u32> {
    let mut slots: Vec<u32> = slots.take_while(|_| limit > 0).collect();
    slots.sort_unstable();
    let older = slots.len().saturating_sub(limit);
    slots.into_iter().skip(older)
}

impl Core {
    fn holder_of(&self, key: &str) -> Result<u32> {
        limits::label("the key", key)?;
        if key.is_empty() {
            return Err(Error::invalid("the key is empty"));
        }
        let holder = self.graph.with_key(key).last().copied();
        holder.ok_or_else(|| Error::not_found(format!("no memory has the key {}", quoted(key))))
    }

    pub fn get_memory(&self, request: GetMemoryRequest) -> Result<GetMemoryResponse> {
        let memory = match request.by.ok_or_else(|| Error::invalid("give an id or a key"))? {
            get_memory_request::By::Key(key) => self.item(self.holder_of(&key)?, None),
            get_memory_request::By::Id(id) => {
                match ids::Id::parse(&id).and_then(|it| self.graph.node(it)) {
                    Some(node) => self.node_item(node),
                    None => self.item(self.memory(&id)?, None),
                }
            }
        };
        Ok(GetMemoryResponse { memory: Some(memory), revision: self.meta.revision })
    }

    /// The last of some memories to be written, oldest first.
    fn newest(&self, slots: impl Iterator<Item = u32>, limit: usize) -> Vec<MemoryItem> {
        newest_slots(slots, limit).map(|it| self.item(it, None)).collect()
    }

    pub fn get_node(&self, request: GetNodeRequest) -> Result<GetNodeResponse> {
        let limit = limits::count("limit", request.limit, 50, limits::RESULTS)?;
        let graph = &self.graph;
        let nodes = self.concepts(&request.name)?.into_iter().map(|concept| {
            let (node, name) = (ids::Node::Concept(concept), graph.concepts.name(concept));
            let episodes = graph.holders(name).filter(|&slot| {
                let mut holdings = graph.holdings(slot).filter(|it| it.name == name);
                graph.kind(slot) == Kind::Episode
                    && holdings.any(|it| [concept, NONE].contains(&it.concept))
            });
            let outgoing = graph.links.from(node).map(|(target, weight)| (node, target, weight));
            let incoming = graph.links.to(node).map(|(source, weight)| (source, node, weight));
            let links = outgoing.chain(incoming.filter(|link| link.0 != node)).take(limit);
            let links = links.map(|(source, target, weight)| Link {
                source_id: graph.id(source).to_string(),
                target_id: graph.id(target).to_string(),
                weight,
            });
            Node {
                concept: Some(self.concept(concept)),
                outgoing: self.newest(graph.outgoing(concept), limit),
                incoming: self.newest(graph.incoming(concept), limit),
                episodes: self.newest(episodes, limit),
                links: links.collect(),
            }
        });
        Ok(GetNodeResponse { nodes: nodes.collect(), revision: self.meta.revision })
    }

    pub fn batch_get_nodes(&self, request: BatchGetNodesRequest) -> Result<BatchGetNodesResponse> {
        limits::at_most("ids", request.ids.len(), BATCH_NODES, "entries")?;
        request.ids.iter().try_for_each(|id| limits::label("an id", id))?;
        let limit = limits::count("outgoing_limit", Some(request.outgoing_limit), 0, BATCH_FACTS)?;
        let find = |id: &String| self.graph.node(ids::Id::parse(id)?)?.concept();
        let nodes = request.ids.iter().filter_map(find).map(|concept| Node {
            concept: Some(self.concept(concept)),
            outgoing: self.newest(self.graph.outgoing(concept), limit),
            ..Node::default()
        });
        Ok(BatchGetNodesResponse { nodes: nodes.collect(), revision: self.meta.revision })
    }

    pub fn get_history(&self, request: GetHistoryRequest) -> Result<GetHistoryResponse> {
        let graph = &self.graph;
        let start = match request.by.ok_or_else(|| Error::invalid("give an id or a key"))? {
            get_history_request::By::Id(id) => self.memory(&id)?,
            get_history_request::By::Key(key) => self.holder_of(&key)?,
        };
        // The newest is followed first, so that a history that is cut short keeps its end.
        let ends = [start, graph.latest(start, None).unwrap_or(start)];
        let mut waiting = BTreeSet::from(ends.map(|slot| graph.order(slot)));
        let mut found = BTreeSet::new();
        let mut bytes = 0;
        while found.len() < REPORTED
            && bytes < limits::PAGE_BYTES
            && let Some(next) = waiting.pop_last()
        {
            found.insert(next);
            bytes += graph.encoded(next.1).0.len();
            let related = graph.lineage(next.1).into_iter().map(|slot| graph.order(slot));
            waiting.extend(related.filter(|it| !found.contains(it)));
        }
        let memories = found.into_iter().flat_map(|(_, slot)| self.versions(slot)).collect();
        Ok(GetHistoryResponse {
            memories,
            truncated: !waiting.is_empty(),
            revision: self.meta.revision,
        })
    }

    /// A memory; or a concept with each definition that it has had, oldest first.
    fn versions(&self, slot: u32) -> Vec<MemoryItem> {
        let (mut current, details) = (self.item(slot, None), self.graph.details(slot));
        let mut content = self.graph.content(slot);
        content.fields.clear();
        let earlier = details.earlier.into_iter().map(|definition| {
            content.text = definition.text;
            MemoryItem {
                id: current.id.clone(),
                kind: current.kind,
                concept: current.concept.clone(),
                text: self.text_from(slot, &content),
                definition: content.text.clone(),
                time: time::to_proto(definition.time_us),
                superseded_by: current.id.clone(),
                ..MemoryItem::default()
            }
        });
        let mut versions: Vec<MemoryItem> = earlier.collect();
        if !versions.is_empty() {
            current.time = time::to_proto(details.defined_us);
        }
        versions.push(current);
        versions
    }
}
