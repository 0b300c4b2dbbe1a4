//! Stimulate and Tick: moving activation and time by hand.

use crate::error::Result;
use crate::graph::flag;
use crate::ids::Node;
use crate::life::MAX_LIVED;
use crate::limits;
use crate::pool::Map;
use crate::proto::v1::*;
use crate::state::Core;

const RIPPLE_HOPS: usize = 2;
const RIPPLE_DAMPING: f64 = 0.5;
const MIN_RIPPLE_FORCE: f64 = 0.01;
const RIPPLE_EDGES: usize = 10_000;

impl Core {
    pub fn stimulate(&mut self, request: StimulateRequest) -> Result<StimulateResponse> {
        let force = limits::within("the force", request.force, -1.0..=1.0)?;
        let (forces, truncated) = self.ripple(self.nodes(&request.node)?, force);
        let mut reached = Vec::with_capacity(forces.len());
        for (node, force) in forces {
            let trace = self.boosted(node, force as f32);
            self.set_trace(node, trace);
            self.announce(node, Cause::Stimulated);
            reached.push(Stimulus {
                id: self.graph.id(node).to_string(),
                force,
                activation: trace.activation.into(),
                stability: trace.stability.into(),
            });
        }
        Ok(StimulateResponse { reached, truncated, revision: self.seal_anyway("Stimulate") })
    }

    /// The force on each node that a ripple reaches. A node takes it once, on the nearest hop and
    /// by the strongest edge, and an inhibited node passes nothing on.
    fn ripple(&self, start: Vec<Node>, force: f64) -> (Vec<(Node, f64)>, bool) {
        let graph = &self.graph;
        let mut forces: Vec<(Node, f64)> = start.into_iter().map(|node| (node, force)).collect();
        let mut places: Map<Node, usize> = forces.iter().map(|it| it.0).zip(0..).collect();
        let (mut senders, mut budget) = (0..forces.len(), RIPPLE_EDGES);
        for _ in 0..RIPPLE_HOPS {
            let first_new = forces.len();
            for sender in senders {
                let (node, force) = forces[sender];
                let facts =
                    node.concept().into_iter().flat_map(|concept| graph.outgoing(concept).rev());
                let along_facts =
                    facts.filter(|&it| !graph.has(it, flag::SUPERSEDED)).flat_map(|fact| {
                        let target = Node::Concept(graph.rows[fact as usize].target);
                        [target, Node::Memory(fact)].map(|node| (node, graph.confidence(fact)))
                    });
                for (receiver, weight) in
                    graph.links.from(node).chain(along_facts).take_while(|_| force > 0.0)
                {
                    let Some(left) = budget.checked_sub(1) else { return (forces, true) };
                    budget = left;
                    let passed = force * weight * RIPPLE_DAMPING;
                    if passed.abs() <= MIN_RIPPLE_FORCE {
                        continue;
                    }
                    let place = *places.entry(receiver).or_insert(forces.len());
                    if place == forces.len() {
                        forces.push((receiver, passed));
                    } else if place >= first_new && passed.abs() > forces[place].1.abs() {
                        forces[place].1 = passed;
                    }
                }
            }
            senders = first_new..forces.len();
        }
        (forces, false)
    }

    pub fn tick(&mut self, request: TickRequest) -> Result<TickResponse> {
        let room = (MAX_LIVED - self.meta.lived).max(0) / self.settings.tick_us;
        limits::within("the count of ticks", request.count as f64, 0.0..=room as f64)?;
        if request.count > 0 {
            self.meta.lived += request.count as i64 * self.settings.tick_us;
            self.seal_anyway("Tick");
            self.announce_faded();
        }
        Ok(TickResponse {
            tick: self.tick_at(self.meta.lived) as u64,
            revision: self.meta.revision,
        })
    }
}
