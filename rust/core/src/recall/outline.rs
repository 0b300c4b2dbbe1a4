//! The facts around the ranked concepts, in columns.

use super::concepts::RankedName;
use crate::calls::lookup::{BATCH_FACTS, BATCH_NODES, newest_slots};
use crate::error::Result;
use crate::ids::NONE;
use crate::limits;
use crate::pool::Map;
use crate::proto::v1::{ConceptName, MemoryItem, Outline, RecallRequest};
use crate::state::Core;

pub fn check(request: &RecallRequest) -> Result<()> {
    if request.outline_limit.is_some() {
        limits::count("outline_limit", request.outline_limit, 0, BATCH_FACTS)?;
        limits::at_most("an outline", request.concept_limit() as usize, BATCH_NODES, "concepts")?;
    }
    Ok(())
}

impl Core {
    pub(super) fn outline(&self, ranked: &[RankedName], limit: u32) -> Outline {
        let (graph, mut outline) = (&self.graph, Outline::default());
        let mut places = Map::default();
        for &RankedName { concept, .. } in ranked {
            if concept == NONE {
                outline.attribute_counts.push(0);
                outline.fact_counts.push(0);
                continue;
            }
            let card = graph.concepts.card(concept);
            outline
                .attribute_counts
                .push(card.map_or(0, |it| graph.content(it).fields.len() as u32));
            let facts = newest_slots(graph.outgoing(concept), limit as usize);
            outline.fact_counts.push(facts.len() as u32);
            for slot in facts {
                let ConceptName { name, namespace, .. } =
                    graph.concepts.to_name(graph.rows[slot as usize].target);
                let shared = (graph.encoded(slot), graph.successor_at(slot, None), namespace);
                let place = places.entry(shared).or_insert_with(|| {
                    outline.labels.push(self.label(slot));
                    outline.labels.len() as u32 - 1
                });
                outline.fact_labels.push(*place);
                outline.targets.push(name);
            }
        }
        outline
    }

    fn label(&self, slot: u32) -> MemoryItem {
        let MemoryItem { confidence, modifiers, sources, superseded_by, target, .. } =
            self.item(slot, None);
        let target = target
            .filter(|it| !it.namespace.is_empty())
            .map(|it| ConceptName { namespace: it.namespace, ..ConceptName::default() });
        MemoryItem {
            confidence,
            modifiers,
            sources,
            superseded_by,
            target,
            ..MemoryItem::default()
        }
    }
}
