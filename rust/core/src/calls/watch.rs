//! What subscribers are told: committed changes, and live activations.

use prost::Message;

use super::decode;
use crate::error::{Error, Result};
use crate::filter::Matcher;
use crate::ids::{Id, Node};
use crate::journal::unpack;
use crate::life::Moment;
use crate::proto::store::v1::LogEntry;
use crate::proto::v1::*;
use crate::state::Core;
use crate::{limits, time};

/// Activations kept between two collections. The rest are only counted.
const PENDING: usize = 1_000;
/// The text that an activation carries.
const TEXT_CHARS: usize = 500;
/// Items of one change that are looked at for one part.
const PART_ITEMS: usize = 500;

pub struct Live {
    pending: Vec<(Id, Cause, f64)>,
    missed: u64,
    /// When subscribers were last told what faded.
    swept: Moment,
    pub(super) swept_us: i64,
}

impl Live {
    fn push(&mut self, id: Id, cause: Cause, activation: f64) {
        if self.pending.len() < PENDING {
            self.pending.push((id, cause, activation));
        } else {
            self.missed += 1;
        }
    }
}

impl Core {
    /// Starts or stops keeping activations for `take_activations`.
    pub fn watch_activations(&mut self, on: bool) {
        let (swept, swept_us) = (self.now(), self.meta.clock_us);
        let fresh = Live { pending: Vec::new(), missed: 0, swept, swept_us };
        self.live = on.then(|| self.live.take().unwrap_or(fresh));
    }

    /// An encoded `Activations`, which is empty if nothing happened.
    pub fn take_activations(&mut self) -> Vec<u8> {
        let Some(live) = &mut self.live else { return Vec::new() };
        let (pending, missed) =
            (std::mem::take(&mut live.pending), std::mem::take(&mut live.missed));
        // Text is looked up only now, so that none is told of what has since been erased.
        let activations = pending.into_iter().filter_map(|(id, cause, activation)| {
            let node = self.graph.node(id)?;
            Some(Activation {
                id: id.to_string(),
                cause: cause.into(),
                activation,
                text: self.node_text(node).chars().take(TEXT_CHARS).collect(),
                concepts: self.concept_names(node),
            })
        });
        Activations { activations: activations.collect(), missed }.encode_to_vec()
    }

    pub(crate) fn announce(&mut self, node: Node, cause: Cause) {
        if let Some(mut live) = self.live.take() {
            live.push(self.graph.id(node), cause, self.activation(node));
            self.live = Some(live);
        }
    }

    /// Announces the nodes that were active at the last sweep, or since, and no longer are.
    pub(super) fn announce_faded(&mut self) {
        let Some(mut live) = self.live.take() else { return };
        let threshold = self.settings.active_threshold;
        let mut were_active = self.active_nodes(threshold, live.swept);
        were_active.sort_unstable_by_key(|&(node, _)| node);
        for (node, _) in were_active {
            let activation = self.activation(node);
            if activation <= threshold {
                live.push(self.graph.id(node), Cause::Faded, activation);
            }
        }
        self.live = Some(Live { swept: self.now(), swept_us: self.meta.clock_us, ..live });
    }

    /// One part of a logged change, from an item on, and the offset of the next part.
    /// Takes an encoded `LogEntry` and `Filter`, and gives an encoded `WatchResponse`.
    pub fn describe(
        &self,
        entry: &[u8],
        filter: &[u8],
        offset: usize,
    ) -> Result<(Vec<u8>, Option<usize>)> {
        let entry = LogEntry::decode(entry).map_err(Error::damaged)?;
        let matcher = Matcher::new(self, Some(decode(filter)?), None)?;
        let (mut items, mut bytes, mut end) = (Vec::new(), 0, offset);
        for &item in entry.items.iter().skip(offset).take(PART_ITEMS) {
            end += 1;
            let (id, effect) = unpack(item);
            let node = self.graph.node(id).filter(|_| effect != Effect::Erased);
            let slot = node.and_then(|node| self.graph.memory_of(node));
            if effect == Effect::Erased
                || slot.map_or(!matcher.narrows, |it| matcher.matches(self, it))
            {
                let memory = node.map(|node| self.node_item(node));
                bytes += memory.as_ref().map_or(0, Message::encoded_len);
                items.push(ChangedItem { id: id.to_string(), effect: effect.into(), memory });
            }
            if bytes > limits::PAGE_BYTES / 2 {
                break;
            }
        }
        let next = Some(end).filter(|&end| end < entry.items.len());
        let cursor = Cursor {
            incarnation: self.meta.incarnation.clone(),
            revision: entry.revision.saturating_sub(next.is_some().into()),
            offset: next.unwrap_or(0) as u32,
        };
        let change = (!items.is_empty() || !matcher.narrows).then(|| Change {
            revision: entry.revision,
            commit_time: time::to_proto(entry.time_us),
            call: entry.call,
            items,
            partial: next.is_some(),
        });
        let event = change.map(watch_response::Event::Change);
        Ok((WatchResponse { cursor: Some(cursor), event }.encode_to_vec(), next))
    }
}
