//! The best chains of facts between two concepts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::error::Result;
use crate::filter::Matcher;
use crate::ids::NONE;
use crate::pool::Map;
use crate::proto::v1::*;
use crate::state::Core;
use crate::{limits, time};

const MAX_DEPTH: u32 = 16;
/// Facts looked at in each of the two phases of a search.
const BUDGET: usize = 500_000;

/// The end of a path, which goes on through `before`.
struct Hop {
    concept: u32,
    fact: u32,
    before: u32,
    depth: usize,
    confidence: f64,
}

/// The facts that a search may walk.
struct Walk<'a> {
    core: &'a Core,
    matcher: Matcher,
    undirected: bool,
    include_superseded: bool,
}

impl Walk<'_> {
    /// Each fact from a concept, or to it, with the concept at its other end.
    fn steps(&self, concept: u32, forward: bool) -> impl Iterator<Item = (u32, u32)> + '_ {
        let graph = &self.core.graph;
        let outgoing = (forward || self.undirected).then(|| graph.outgoing(concept));
        let incoming = (!forward || self.undirected).then(|| graph.incoming(concept));
        let outgoing =
            outgoing.into_iter().flatten().map(|it| (it, graph.rows[it as usize].target));
        let incoming =
            incoming.into_iter().flatten().map(|it| (it, graph.rows[it as usize].source));
        outgoing.chain(incoming).filter(|&(fact, _)| {
            (self.include_superseded || graph.successor_at(fact, self.matcher.as_of).is_none())
                && self.matcher.matches(self.core, fact)
        })
    }

    /// How many facts lie between concepts and the targets, and the least for any other concept.
    fn distances(&self, targets: &[u32], max_depth: usize) -> (Map<u32, usize>, usize) {
        let mut distances: Map<u32, usize> = targets.iter().map(|&target| (target, 0)).collect();
        let (mut frontier, mut work) = (targets.to_vec(), 0);
        for depth in 1..=max_depth {
            for concept in std::mem::take(&mut frontier) {
                for (_, other) in self.steps(concept, false) {
                    work += 1;
                    distances.entry(other).or_insert_with(|| {
                        frontier.push(other);
                        depth
                    });
                }
                if work > BUDGET {
                    return (distances, depth);
                }
            }
        }
        (distances, max_depth + 1)
    }
}

impl Core {
    pub fn find_paths(&self, request: FindPathsRequest) -> Result<FindPathsResponse> {
        let max_depth = limits::count("max_depth", request.max_depth, 5, MAX_DEPTH)?;
        let limit = limits::count("limit", request.limit, 10, limits::RESULTS)?;
        let (sources, targets) = (self.concepts(&request.source)?, self.concepts(&request.target)?);
        let matcher =
            Matcher::new(self, request.filter, time::from_proto("as_of", request.as_of)?)?;
        let FindPathsRequest { undirected, include_superseded, .. } = request;
        let walk = Walk { core: self, matcher, undirected, include_superseded };
        let (distances, beyond) = walk.distances(&targets, max_depth);

        // A* search: the least length that a path can still have, then the highest confidence.
        let (mut hops, mut queue) = (Vec::<Hop>::new(), BinaryHeap::new());
        let offer = |hop: Hop, hops: &mut Vec<Hop>, queue: &mut BinaryHeap<_>| {
            let length = hop.depth + distances.get(&hop.concept).unwrap_or(&beyond);
            if length <= max_depth {
                // The bits of positive floats sort as they do. Among equals, the deepest ends first.
                queue.push((
                    Reverse(length),
                    hop.confidence.to_bits(),
                    hop.depth,
                    Reverse(hops.len()),
                ));
                hops.push(hop);
            }
        };
        for concept in sources {
            offer(
                Hop { concept, fact: NONE, before: NONE, depth: 0, confidence: 1.0 },
                &mut hops,
                &mut queue,
            );
        }
        let mut response = FindPathsResponse { revision: self.meta.revision, ..Default::default() };
        let mut work = 0;
        while let Some((.., Reverse(index))) = queue.pop() {
            let Hop { concept, depth, confidence, .. } = hops[index];
            let arrived = targets.contains(&concept);
            if work > BUDGET || (arrived && response.paths.len() == limit) {
                response.truncated = true;
                break;
            } else if arrived {
                response.paths.push(self.path(&hops, index, walk.matcher.as_of));
                continue;
            }
            let visited: Vec<u32> = back_from(&hops, index).map(|hop| hop.concept).collect();
            for (fact, concept) in walk.steps(concept, true).filter(|it| !visited.contains(&it.1)) {
                work += 1;
                let confidence = confidence * self.graph.confidence(fact);
                offer(
                    Hop { concept, fact, before: index as u32, depth: depth + 1, confidence },
                    &mut hops,
                    &mut queue,
                );
            }
        }
        Ok(response)
    }

    fn path(&self, hops: &[Hop], end: usize, as_of: Option<i64>) -> Path {
        let mut walked: Vec<&Hop> = back_from(hops, end).collect();
        walked.reverse();
        let facts = || walked[1..].iter().map(|hop| hop.fact);
        Path {
            concepts: walked.iter().map(|hop| self.graph.concepts.to_name(hop.concept)).collect(),
            facts: facts().map(|fact| self.item(fact, as_of)).collect(),
            confidence: hops[end].confidence,
            tension: facts().fold(0.0, |sum, fact| sum + self.graph.tension(fact)),
        }
    }
}

fn back_from(hops: &[Hop], end: usize) -> impl Iterator<Item = &Hop> {
    std::iter::successors(hops.get(end), |hop| hops.get(hop.before as usize))
}
