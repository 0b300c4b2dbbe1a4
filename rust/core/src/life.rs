//! Activation, salience and dormancy: what time and use do to a node.
//!
//! All of it is a function of a node's trace and the agent's clock, so nothing has to run for time
//! to pass. A node that was never used has no trace, and is as it was created.

use std::collections::BinaryHeap;
use std::ops::Range;

use crate::graph::{Stamps, flag};
use crate::ids::Node;
use crate::proto::store::v1::{Stamp, Trace};
use crate::state::Core;
use crate::time::DAY_US;

/// The agent's clock stops short of overflowing, after about 36,000 years.
pub const MAX_LIVED: i64 = 1 << 60;

/// A boost moves stability this share of its force towards `BOOSTED_STABILITY`.
const STABILITY_GAIN: f32 = 0.05;
const BOOSTED_STABILITY: f32 = 50.0;
const MAX_STABILITY: f32 = 100.0;
/// What a dream's washout leaves of an activation, above a floor that grows with stability.
const WASH_KEEPS: f64 = 0.3;
const MAX_WASH_FLOOR: f64 = 0.2;
/// After this many washes, what came before is under a hundred-millionth.
pub const REMEMBERED_WASHES: usize = 16;
const USE_HALF_LIFE_US: f64 = 90.0 * DAY_US as f64;
const SALIENCE_HALF_LIFE_US: f64 = 365.0 * DAY_US as f64;
/// Where use sinks to when a memory keeps being passed over.
pub const MIN_USE: f64 = -0.1;

pub fn is_lived(lived: i64) -> bool {
    (-2 * MAX_LIVED..=2 * MAX_LIVED).contains(&lived)
}

pub fn is_sound(trace: &Trace) -> bool {
    (0.0..=1.0).contains(&trace.activation)
        && (1.0..=MAX_STABILITY).contains(&trace.stability)
        && (-1.0..=1.0).contains(&trace.r#use)
        && [trace.activation_lived, trace.use_lived, trace.used_lived].into_iter().all(is_lived)
}

/// A moment on the agent's own clock.
#[derive(Clone, Copy)]
pub struct Moment {
    pub lived: i64,
    pub wash_count: u32,
}

pub fn untouched(&Stamp { lived, wash_count, .. }: &Stamp) -> Trace {
    Trace {
        activation: 1.0,
        activation_lived: lived,
        wash_count,
        stability: 1.0,
        r#use: 0.0,
        use_lived: lived,
        used_lived: lived,
        awake: false,
    }
}

fn fade(elapsed_us: i64, half_life_us: f64) -> f64 {
    (-(elapsed_us.max(0) as f64) / half_life_us).exp2()
}

impl Core {
    pub(crate) fn now(&self) -> Moment {
        Moment { lived: self.meta.lived, wash_count: self.meta.wash_count }
    }

    pub(crate) fn tick_at(&self, lived: i64) -> i64 {
        lived.div_euclid(self.settings.tick_us)
    }

    pub(crate) fn trace(&self, node: Node) -> Trace {
        self.traces.get(node).copied().unwrap_or_else(|| untouched(self.graph.stamp(node)))
    }

    pub(crate) fn set_trace(&mut self, node: Node, trace: Trace) {
        self.traces.set(node, trace);
    }

    fn decay(&self, from: i64, to: i64, stability: f32) -> f64 {
        match self.tick_at(to) - self.tick_at(from) {
            ..=0 => 1.0,
            ticks => self.settings.decay_rate.powf(ticks as f64 / f64::from(stability)),
        }
    }

    /// Decays a trace's activation through every washout up to a moment.
    pub(crate) fn activation_at(&self, trace: &Trace, moment: Moment) -> f64 {
        let washes = &self.meta.washes_lived;
        let index = |count: u32| {
            washes.len().saturating_sub(self.meta.wash_count.saturating_sub(count) as usize)
        };
        let floor = (f64::from(trace.stability) / f64::from(MAX_STABILITY)).min(MAX_WASH_FLOOR);
        let (mut activation, mut since) = (f64::from(trace.activation), trace.activation_lived);
        for &wash in washes.get(index(trace.wash_count)..index(moment.wash_count)).unwrap_or(&[]) {
            activation = WASH_KEEPS * activation * self.decay(since, wash, trace.stability) + floor;
            since = wash;
        }
        activation * self.decay(since, moment.lived, trace.stability)
    }

    pub(crate) fn activation(&self, node: Node) -> f64 {
        self.activation_at(&self.trace(node), self.now())
    }

    /// A node's trace with its decay so far stored in it.
    pub(crate) fn present_trace(&self, node: Node) -> Trace {
        let (trace, now) = (self.trace(node), self.now());
        let activation = self.activation_at(&trace, now) as f32;
        Trace { activation, activation_lived: now.lived, wash_count: now.wash_count, ..trace }
    }

    /// A node's trace after a force from -1 to 1. A positive one is a use, and closes that share
    /// of the gap to 1. A negative one takes that share away, and leaves stability alone.
    pub(crate) fn boosted(&mut self, node: Node, force: f32) -> Trace {
        let mut trace = self.present_trace(node);
        if force <= 0.0 {
            trace.activation *= 1.0 + force;
            return trace;
        }
        trace.activation = (trace.activation + (1.0 - trace.activation) * force).min(1.0);
        // Repeating within a tick is cramming, and makes nothing last longer.
        if !trace.awake || self.tick_at(trace.used_lived) != self.tick_at(self.meta.lived) {
            trace.stability +=
                (BOOSTED_STABILITY - trace.stability).max(0.0) * STABILITY_GAIN * force;
        }
        self.meta.awake = true;
        Trace { used_lived: self.meta.lived, awake: true, ..trace }
    }

    /// A node's trace after a dream consolidated it.
    pub(crate) fn consolidated(&self, node: Node) -> Trace {
        let trace = self.present_trace(node);
        let stability = trace.stability + 0.5 * (1.0 - trace.stability / MAX_STABILITY);
        Trace { stability, awake: false, ..trace }
    }

    /// Makes a node as active as a new one, because it was written again.
    pub(crate) fn freshen(&mut self, node: Node) {
        let trace = self.present_trace(node);
        if trace.activation < 1.0 || self.meta.lived - trace.used_lived > DAY_US {
            self.set_trace(node, Trace { activation: 1.0, used_lived: self.meta.lived, ..trace });
        }
    }

    /// How much a trace's memory has been used lately, from `MIN_USE` to 1.
    pub(crate) fn use_of(&self, trace: &Trace) -> f64 {
        if trace.r#use == 0.0 {
            return 0.0;
        }
        trace.r#use * fade(self.meta.lived - trace.use_lived, USE_HALF_LIFE_US)
    }

    /// Moves a trace's use a share of the way to a target.
    pub(crate) fn with_use(&self, trace: Trace, target: f64, share: f64) -> Trace {
        let present = self.use_of(&trace);
        Trace { r#use: present + (target - present) * share, use_lived: self.meta.lived, ..trace }
    }

    /// What the writer gave, or else the confidence, lowered by disuse and raised by use.
    pub(crate) fn salience(&self, slot: u32, trace: &Trace) -> f64 {
        let given =
            self.graph.given_salience(slot).unwrap_or_else(|| match self.graph.kind(slot) {
                crate::proto::v1::Kind::Fact => self.graph.confidence(slot),
                _ => crate::graph::DEFAULT_CONFIDENCE,
            });
        let idle_ticks = self.tick_at(self.meta.lived) - self.tick_at(trace.used_lived);
        let base = given * fade(idle_ticks * self.settings.tick_us, SALIENCE_HALF_LIFE_US);
        let used = self.use_of(trace);
        base + used * if used > 0.0 { 1.0 - base } else { base }
    }

    /// From 1 for a memory that holds from now, towards 0.
    pub(crate) fn recency(&self, slot: u32, as_of: Option<i64>) -> f64 {
        let age_us = match as_of {
            None if self.settings.manual_ticks => {
                self.meta.lived - self.graph.stamps.get(slot).lived
            }
            _ => as_of.unwrap_or(self.meta.clock_us) - self.graph.time_us(slot),
        };
        fade(age_us, self.settings.recency_half_life_us)
    }

    pub(crate) fn is_dormant(&self, slot: u32, trace: &Trace) -> bool {
        self.was_pruned(trace) && self.may_sleep(slot)
    }

    /// Whether a memory with this trace is dormant, if it may sleep at all.
    pub(crate) fn was_pruned(&self, trace: &Trace) -> bool {
        self.meta.horizon_lived.is_some_and(|it| self.has_faded(trace, it, self.meta.pruned_lived))
    }

    pub(crate) fn is_prunable(&self, slot: u32, trace: &Trace, horizon: i64, pruned: i64) -> bool {
        self.has_faded(trace, horizon, pruned) && self.may_sleep(slot)
    }

    fn may_sleep(&self, slot: u32) -> bool {
        !self.graph.has(slot, flag::PINNED | flag::BLANK)
    }

    /// Whether a trace was last used by `horizon`, and had faded by `pruned`. Each unit of
    /// stability that it gained lets it stay one more `dormant_after`.
    pub(crate) fn has_faded(&self, trace: &Trace, horizon: i64, pruned: i64) -> bool {
        let grace_us = f64::from(trace.stability - 1.0) * self.settings.dormant_after_us as f64;
        trace.used_lived + grace_us as i64 <= horizon
            && self.decay(trace.used_lived, pruned, trace.stability) < FADED_ACTIVATION
    }

    /// The nodes whose activation was above a threshold at a moment, in no particular order.
    pub(crate) fn active_nodes(&self, threshold: f64, moment: Moment) -> Vec<(Node, f64)> {
        let (graph, concepts) = (&self.graph, &self.graph.concepts);
        let traced = self.traces.iter().map(|(node, it)| (node, self.activation_at(it, moment)));
        let memories = self.active_runs(&graph.stamps, graph.rows.len() as u32, threshold, moment);
        let memories = memories.flat_map(|(slots, activation)| {
            self.untraced(slots).map(move |slot| (Node::Memory(slot), activation))
        });
        let named = self.active_runs(&concepts.stamps, concepts.len(), threshold, moment);
        let named = named.flat_map(|(slots, activation)| {
            let nodes = slots.filter(|&it| concepts.exists(it)).map(Node::Concept);
            nodes.filter(|&it| self.traces.get(it).is_none()).map(move |it| (it, activation))
        });
        traced.filter(|it| it.1 > threshold).chain(memories).chain(named).collect()
    }

    /// The most active of the memories that are wanted and now above a threshold. Among equals,
    /// what was written last is most on one's mind.
    pub(crate) fn most_active(
        &self,
        threshold: f64,
        count: usize,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Vec<u32> {
        let (graph, now) = (&self.graph, self.now());
        let singles = self.slots_apart().map(|it| (self.activation(graph.node_of(it)), it));
        let mut active: Vec<_> = singles.filter(|it| it.0 > threshold).collect();
        let (len, enough) = (graph.rows.len() as u32, active.len() + count);
        for (slots, activation) in self.active_runs(&graph.stamps, len, threshold, now) {
            let wanted = self.untraced(slots).rev().filter(|&slot| is_wanted(slot));
            active.extend(wanted.take(count).map(|slot| (activation, slot)));
            if active.len() >= enough && activation >= UNTOUCHED_FLOOR {
                break;
            }
        }
        // Positive floats sort as their bits do.
        let mut active: BinaryHeap<_> =
            active.into_iter().map(|it| (it.0.to_bits(), it.1)).collect();
        let slots = std::iter::from_fn(|| active.pop()).map(|(_, slot)| slot);
        slots.filter(|&slot| is_wanted(slot)).take(count).collect()
    }

    /// The memories whose state does not follow from their own stamp: used ones, and cards.
    pub(crate) fn slots_apart(&self) -> impl Iterator<Item = u32> {
        let traced = self.traces.iter().filter_map(|(node, _)| node.memory());
        traced.chain(self.graph.concepts.cards())
    }

    /// All the others among some slots.
    pub(crate) fn untraced(&self, slots: Range<u32>) -> impl DoubleEndedIterator<Item = u32> {
        slots.filter(|&slot| {
            let node = Node::Memory(slot);
            !self.graph.has(slot, flag::ERASED)
                && self.graph.node_of(slot) == node
                && self.traces.get(node).is_none()
        })
    }

    /// The runs of slots that are above a threshold unless they were used, the newest first.
    fn active_runs(
        &self,
        stamps: &Stamps,
        len: u32,
        threshold: f64,
        moment: Moment,
    ) -> impl Iterator<Item = (Range<u32>, f64)> {
        (stamps.newest_first(len))
            .map(move |(slots, stamp)| (slots, self.activation_at(&untouched(stamp), moment)))
            .take_while(move |it| it.1 > threshold || threshold < UNTOUCHED_FLOOR)
            .filter(move |it| it.1 > threshold)
    }
}

/// What a memory's last use must have decayed to before it can be pruned.
const FADED_ACTIVATION: f64 = 0.1;
/// Washes keep a node that was never used under this. Above it, older means less active.
const UNTOUCHED_FLOOR: f64 = 0.02;
