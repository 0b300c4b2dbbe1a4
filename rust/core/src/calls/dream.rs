//! Dreams and pruning.
//!
//! Neither touches the memories that go dormant. Pruning moves a horizon, and dormancy follows
//! from it and from each memory's last use.

use super::REPORTED;
use crate::error::Result;
use crate::ids::Node;
use crate::life::{REMEMBERED_WASHES, untouched};
use crate::limits;
use crate::proto::v1::*;
use crate::settings::MAX_DAYS;
use crate::state::Core;
use crate::time::DAY_US;

impl Core {
    pub fn dream(&mut self, request: DreamRequest) -> Result<DreamResponse> {
        let awake = self.traces.iter().filter(|(_, trace)| trace.awake);
        let mut promoted: Vec<Node> = awake.map(|(node, _)| node).collect();
        promoted.sort_unstable();
        let horizon = self.horizon(self.settings.dormant_after_us);
        let pruned = self.newly_prunable(horizon, true);
        let expired = match self.settings.retention_us {
            0 => Vec::new(),
            retention_us => {
                let horizon = self.meta.lived - self.settings.dormant_after_us - retention_us;
                self.sparing_skills(self.expired(horizon))
            }
        };
        let promoted_ids = promoted.iter().take(REPORTED).map(|&it| self.graph.id(it).to_string());
        let mut response = DreamResponse {
            promoted_count: promoted.len() as u32,
            pruned_count: pruned.len() as u32,
            erased_count: expired.len() as u32,
            promoted_ids: promoted_ids.collect(),
            pruned_ids: self.first_ids(&pruned),
            erased_ids: self.first_ids(&expired),
            washed: self.meta.awake,
            revision: self.meta.revision,
        };
        if request.dry_run || self.meta.revision == 0 {
            return Ok(response);
        }
        for &node in &promoted {
            self.set_trace(node, self.consolidated(node));
        }
        if std::mem::take(&mut self.meta.awake) {
            let washes = &mut self.meta.washes_lived;
            washes.push(self.meta.lived);
            washes.drain(..washes.len().saturating_sub(REMEMBERED_WASHES));
            self.meta.wash_count += 1;
        }
        self.move_horizon(horizon, &pruned);
        promoted.into_iter().for_each(|node| self.announce(node, Cause::Dreamt));
        self.erase(&self.plan_erasure(expired, &[]));
        self.meta.dreamt_us = self.meta.clock_us;
        response.revision = self.seal_anyway("Dream");
        self.announce_faded();
        Ok(response)
    }

    pub fn prune(&mut self, request: PruneRequest) -> Result<PruneResponse> {
        let days = request.unused_days.map(|it| limits::within("unused_days", it, 0.0..=MAX_DAYS));
        let unused_us = days.transpose()?.map(|days| (days * DAY_US as f64) as i64);
        let horizon = self.horizon(unused_us.unwrap_or(self.settings.dormant_after_us));
        let pruned = self.newly_prunable(horizon, false);
        if !request.dry_run && !pruned.is_empty() {
            self.move_horizon(horizon, &pruned);
        }
        let (pruned_count, pruned_ids) = (pruned.len() as u32, self.first_ids(&pruned));
        Ok(PruneResponse { pruned_count, pruned_ids, revision: self.seal("Prune") })
    }

    fn first_ids(&self, slots: &[u32]) -> Vec<String> {
        self.ids(&slots[..slots.len().min(REPORTED)])
    }

    /// It never moves back, so only use revives a memory.
    fn horizon(&self, unused_us: i64) -> i64 {
        (self.meta.lived - unused_us).max(self.meta.horizon_lived.unwrap_or(i64::MIN))
    }

    fn newly_prunable(&self, horizon: i64, consolidating: bool) -> Vec<u32> {
        let goes = |&slot: &u32| {
            let node = self.graph.node_of(slot);
            let before = self.trace(node);
            let after =
                if consolidating && before.awake { self.consolidated(node) } else { before };
            self.is_prunable(slot, &after, horizon, self.meta.lived)
                && !self.is_dormant(slot, &before)
        };
        let runs = self.graph.stamps.newest_first(self.graph.rows.len() as u32).filter(|run| {
            let trace = untouched(run.1);
            self.has_faded(&trace, horizon, self.meta.lived) && !self.was_pruned(&trace)
        });
        let candidates = runs.flat_map(|(slots, _)| self.untraced(slots)).chain(self.slots_apart());
        let mut slots: Vec<u32> = candidates.filter(goes).collect();
        slots.sort_unstable();
        slots
    }

    /// The memories that are dormant already, and were last used by a much earlier horizon.
    fn expired(&self, horizon: i64) -> Vec<u32> {
        let expired = |&slot: &u32| {
            let trace = self.trace(self.graph.node_of(slot));
            !trace.awake
                && self.is_dormant(slot, &trace)
                && self.is_prunable(slot, &trace, horizon, self.meta.lived)
        };
        self.graph.slots().filter(expired).collect()
    }

    fn move_horizon(&mut self, horizon: i64, pruned: &[u32]) {
        (self.meta.horizon_lived, self.meta.pruned_lived) = (Some(horizon), self.meta.lived);
        for &slot in pruned {
            self.log(self.graph.memory_id(slot), Effect::Pruned);
        }
    }
}
