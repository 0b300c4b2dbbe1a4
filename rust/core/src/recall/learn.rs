//! What a recall leaves behind. It changes salience and activation, and never a confidence.

use super::BEST;
use super::concepts::RankedName;
use super::rank::Ranked;
use crate::ids::{NONE, Node};
use crate::life::MIN_USE;
use crate::pool::preload;
use crate::proto::v1::Cause;
use crate::state::Core;

/// How far a memory's use moves towards its target when that is higher, and when it is lower.
const RISE: f64 = 0.1;
const FALL: f64 = 0.02;
/// The force of being recalled as the best.
const FORCE: f32 = 0.5;

/// What a recall returned, each with its score against the best.
pub struct Use {
    memories: Vec<(u32, f32)>,
    concepts: Vec<(u32, f32)>,
}

impl Use {
    /// Goes by scores without the prior of use, or else use would feed on itself.
    pub fn new(memories: &[&Ranked], concepts: &[RankedName]) -> Self {
        let best = memories.iter().map(|memory| memory.unused).fold(0.0, f32::max);
        let best_concept = concepts.first().map_or(1.0, |concept| concept.shown.score);
        Self {
            memories: memories.iter().take(BEST).map(|it| (it.slot, it.unused / best)).collect(),
            concepts: concepts
                .iter()
                .map(|it| (it.concept, (it.shown.score / best_concept) as f32))
                .collect(),
        }
    }
}

impl Core {
    pub(super) fn preload_traces(&self, nodes: impl Iterator<Item = Node>) {
        let traces = nodes.filter_map(|node| self.traces.get(node));
        preload(traces.map(|it| it.used_lived as u32 ^ it.wash_count));
    }

    /// Memories over half the best score were active together and gain; the rest were passed over.
    pub(super) fn learn(&mut self, Use { memories, concepts }: Use) {
        for &(slot, share) in &memories {
            let node = self.graph.node_of(slot);
            let target = f64::from(2.0 * share - 1.0);
            let trace =
                if target > 0.0 { self.boosted(node, FORCE * share) } else { self.trace(node) };
            let goal = if target > 0.0 { target } else { MIN_USE };
            let rate = if goal > self.use_of(&trace) { RISE } else { FALL };
            self.set_trace(node, self.with_use(trace, goal, rate));
            if target > 0.0 {
                self.announce(node, Cause::Recalled);
            }
        }
        if !concepts.is_empty() {
            self.preload_traces(concepts.iter().map(|&(concept, _)| Node::Concept(concept)));
            self.last_concepts.clear();
        }
        for (concept, share) in concepts {
            let node = (concept != NONE).then_some(Node::Concept(concept));
            self.last_concepts.push(node.map(|node| self.graph.id(node)));
            let is_done =
                |node| memories.iter().any(|it| it.1 > 0.5 && self.graph.node_of(it.0) == node);
            if let Some(node) = node.filter(|&node| !is_done(node)) {
                let trace = self.boosted(node, FORCE * share);
                self.set_trace(node, trace);
                self.announce(node, Cause::Recalled);
            }
        }
    }
}
