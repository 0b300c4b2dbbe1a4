//! Counts, and the stability figure Ψ.

use crate::error::Result;
use crate::graph::flag;
use crate::gravity::MEDIUM;
use crate::ids::NONE;
use crate::pool::Set;
use crate::proto::v1::*;
use crate::state::Core;
use crate::time;

/// A fact is confident from here up.
const CONFIDENT: f64 = 0.8;
/// Keeps Ψ finite in a graph with no tension.
const MIN_TENSION: f64 = 0.01;

impl Core {
    pub fn get_stats(&self, _: GetStatsRequest) -> Result<GetStatsResponse> {
        let (graph, concepts) = (&self.graph, &self.graph.concepts);
        let mut tensions = vec![(0.0, 0); concepts.len() as usize];
        let mut pairs = Vec::with_capacity(graph.count(Kind::Fact) as usize);
        let (mut current, mut confident, mut confidence) = (0.0, 0.0, 0.0);
        for slot in graph.facts() {
            let row = &graph.rows[slot as usize];
            pairs.extend(
                (row.source != row.target)
                    .then_some(u64::from(row.source) << 32 | u64::from(row.target)),
            );
            if !graph.has(slot, flag::SUPERSEDED) {
                current += 1.0;
                confidence += graph.confidence(slot);
                confident += f64::from(graph.confidence(slot) >= CONFIDENT);
                let tension = graph.tension(slot);
                for end in [row.source, row.target] {
                    let (sum, count) = &mut tensions[end as usize];
                    (*sum, *count) = (*sum + tension, *count + 1);
                }
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        let means =
            tensions.into_iter().map(|(sum, count): (f64, i32)| sum / f64::from(count.max(1)));
        let max_tension = means.fold(0.0, f64::max);
        let psi = confident / current * (confidence / current) / max_tension.max(MIN_TENSION);
        let count =
            |test: &dyn Fn(u32) -> bool| graph.slots().filter(|&slot| test(slot)).count() as u32;
        let threads = graph.slots().filter_map(|slot| Some(graph.prose(slot)?.thread));
        let communities = concepts.slots().filter_map(|it| self.gravity.community(it, MEDIUM));
        let ordered_pairs = f64::from(concepts.count) * (f64::from(concepts.count) - 1.0);
        let [fact_count, episode_count, state_count] =
            [Kind::Fact, Kind::Episode, Kind::State].map(|kind| graph.count(kind));
        let link_count = graph.links.len() as u32;
        Ok(GetStatsResponse {
            node_count: concepts.count + episode_count + state_count,
            edge_count: fact_count + link_count,
            fact_count,
            episode_count,
            concept_count: concepts.count,
            state_count,
            link_count,
            alias_count: concepts.alias_keys.len() as u32,
            thread_count: threads.filter(|&thread| thread != NONE).collect::<Set<_>>().len() as u32,
            superseded_count: count(&|slot| graph.has(slot, flag::SUPERSEDED)),
            dormant_count: match self.meta.horizon_lived {
                Some(0..) => count(&|slot| self.is_dormant(slot, &self.trace(graph.node_of(slot)))),
                _ => 0,
            },
            pinned_count: graph.pinned.len() as u32,
            lesson_count: self.lessons.count as u32,
            community_count: communities.collect::<Set<_>>().len() as u32,
            psi: if current > 0.0 { psi } else { 1.0 },
            max_tension,
            graph_density: pairs.len() as f64 / ordered_pairs.max(1.0),
            tick: self.tick_at(self.meta.lived) as u64,
            revision: self.meta.revision,
            incarnation: self.meta.incarnation.clone(),
            resident_bytes: self.resident_bytes() as u64,
            change_time: self.meta.changed_us.and_then(time::to_proto),
        })
    }
}
