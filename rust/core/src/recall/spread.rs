//! Passes the best memories' cues on: through shared names, along threads and links, and from a
//! superseded memory to the one that took its place.

use super::BEST;
use super::field::{Arrival, Field, SUPERSEDED, Scored};
use crate::graph::flag;
use crate::ids::{NONE, Node};
use crate::proto::v1::{Kind, Mechanism, Via, Wave};

const ROUNDS: u8 = 2;
/// More rounds run while few memories have been reached, so that a chain is found whole.
const MAX_ROUNDS: u8 = 8;
/// A name with more holders leads only to the memories about it, or if those are as many, nowhere.
const MAX_FAN_OUT: usize = 64;
/// The share that a name or a link passes forward, to what is about it, and back.
pub const FORWARD: f32 = 0.8;
pub const BACKWARD: f32 = 0.5;
/// A name in the question has already found its memories.
const THROUGH_CUE: f32 = 0.5;
const THREAD_SENDERS: usize = 100;
/// The share that a turn passes to others, by their distance; and to the answer to a question.
const TURNS: [(isize, f32); 4] = [(1, 0.5), (2, 0.5), (-1, 0.4), (-2, 0.3)];
const ANSWER: f32 = 0.8;
const TO_SUCCESSOR: f32 = 0.8;

/// Senders with their values from before the stage.
struct Senders {
    all: Vec<Scored>,
    values: Vec<f32>,
    columns: usize,
    stage: u8,
}

impl Senders {
    fn values(&self, sender: usize) -> &[f32] {
        &self.values[sender * self.columns..][..self.columns]
    }
}

impl Field<'_> {
    pub fn spread(&mut self, mut waves: Option<&mut Vec<Wave>>) {
        let has_threads =
            self.query.switches.on(Mechanism::ThreadLinks) && self.graph.count(Kind::Episode) > 0;
        let mut best = self.best(if has_threads { THREAD_SENDERS } else { BEST });
        if let Some(waves) = &mut waves {
            waves.push(self.wave(0, 0));
        }
        let mut stage = 0;
        for round in 1..=MAX_ROUNDS {
            let (reached, first_stage) = (self.len(), stage + 1);
            if self.pass_to_successors(stage + 1) {
                best = self.best(best.len().max(BEST));
            }
            stage += 2;
            let senders = self.senders(&best, stage, SUPERSEDED);
            if round == 1 && has_threads {
                self.along_threads(&senders);
            }
            // A memory that has sent all that it has would change nothing by sending again.
            let fresh: Vec<usize> = (0..best.len().min(BEST))
                .filter(|&it| self.at(best[it].entry).sent <= self.at(best[it].entry).raised)
                .collect();
            fresh.iter().for_each(|&sender| self.at_mut(best[sender].entry).sent = stage);
            if self.query.switches.on(Mechanism::NameLinks) {
                self.through_names(&senders, &fresh);
            }
            self.along_links(&senders, &fresh);

            let is_last =
                round >= ROUNDS && (self.len() == reached || self.len() >= self.query.depth());
            if !is_last || self.graph.marks.any() {
                best = self.best(BEST);
            }
            if is_last || round == MAX_ROUNDS {
                self.pass_to_successors(stage + 1);
            }
            if let Some(waves) = &mut waves {
                waves.extend(
                    Some(self.wave(round, first_stage)).filter(|it| !it.arrivals.is_empty()),
                );
            }
            if is_last {
                break;
            }
        }
    }

    fn senders(&mut self, best: &[Scored], stage: u8, if_outdated: f32) -> Senders {
        let mut values = Vec::with_capacity(best.len() * self.columns);
        for sender in best {
            let share = if self.is_outdated(sender.slot) { if_outdated } else { 1.0 };
            values.extend(self.values(sender.entry).iter().map(|value| value * share));
        }
        Senders { all: best.to_vec(), values, columns: self.columns, stage }
    }

    fn send(&mut self, senders: &Senders, sender: usize, receiver: u32, share: f32, via: Via) {
        let arrival =
            Arrival { stage: senders.stage, from: senders.all[sender].entry, via, name: NONE };
        self.offer(receiver, senders.values(sender), share, senders.stage, |_| arrival);
    }

    /// A question in the words of a superseded memory is a question for its successor.
    /// Returns whether there was any such memory.
    fn pass_to_successors(&mut self, stage: u8) -> bool {
        let outdated = std::mem::take(&mut self.outdated).into_iter();
        let scored = outdated.map(|entry| Scored {
            entry,
            slot: self.at(entry).slot,
            score: self.at(entry).sum,
        });
        let mut outdated: Vec<Scored> = scored.collect();
        outdated.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(b.slot.cmp(&a.slot)));
        outdated.truncate(self.query.depth());
        let senders = self.senders(&outdated, stage, 1.0);
        for (sender, old) in outdated.iter().enumerate() {
            if let Some(latest) = self.graph.latest(old.slot, self.query.matcher.as_of) {
                self.send(&senders, sender, latest, TO_SUCCESSOR, Via::Successor);
            }
        }
        !outdated.is_empty()
    }

    fn along_threads(&mut self, senders: &Senders) {
        for (sender, from) in senders.all.iter().enumerate() {
            let Some((turns, place)) = self.graph.thread_of(from.slot) else { continue };
            for (distance, share) in TURNS {
                let is_answer = distance == 1 && self.graph.has(from.slot, flag::ASKS);
                if let Some(&turn) = place.checked_add_signed(distance).and_then(|it| turns.get(it))
                {
                    self.send(
                        senders,
                        sender,
                        turn,
                        if is_answer { ANSWER } else { share },
                        Via::Thread,
                    );
                }
            }
        }
    }

    fn along_links(&mut self, senders: &Senders, fresh: &[usize]) {
        let graph = self.graph;
        for &sender in fresh.iter().filter(|_| !graph.links.is_empty()) {
            let slot = senders.all[sender].slot;
            for node in graph.concepts_of(slot).map(Node::Concept).chain([Node::Memory(slot)]) {
                let forward = graph
                    .links
                    .from(node)
                    .take(MAX_FAN_OUT)
                    .map(|(to, weight)| (to, weight as f32 * FORWARD));
                let backward = graph
                    .links
                    .to(node)
                    .take(MAX_FAN_OUT)
                    .map(|(to, weight)| (to, weight as f32 * BACKWARD));
                for (other, share) in forward.chain(backward).filter(|&(_, share)| share > 0.0) {
                    if let Some(receiver) = graph.memory_of(other) {
                        self.send(senders, sender, receiver, share, Via::Link);
                    }
                }
            }
        }
    }

    /// Each name takes the strongest value of each cue among its senders, and passes that on once.
    fn through_names(&mut self, senders: &Senders, fresh: &[usize]) {
        let graph = self.graph;
        let mut held: Vec<(u32, u32, usize)> = Vec::new();
        for &sender in fresh {
            for holding in graph.holdings(senders.all[sender].slot) {
                if graph.names.holders(holding.name) < 2 {
                    continue;
                }
                let concepts = graph.concepts.named(holding.name).take(2).count();
                if concepts > 0 || !graph.speakers.contains_key(&holding.name) {
                    held.push((
                        holding.name,
                        if concepts > 1 { holding.concept } else { NONE },
                        sender,
                    ));
                }
            }
        }
        held.sort_unstable();
        // The numbers of names depend on the order of writing, and the order of entries must not.
        let mut names: Vec<_> = held.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).collect();
        let place = |it: &(u32, u32, usize)| {
            graph.holdings(senders.all[it.2].slot).position(|own| own.name == it.0)
        };
        names.sort_by_cached_key(|same| (same[0].2, place(&same[0])));

        let (mut values, mut from) = (vec![0.0; self.columns], vec![NONE; self.columns]);
        for same in names {
            let (name, concept, _) = same[0];
            values.fill(0.0);
            for &(_, _, sender) in same {
                for (column, &value) in senders.values(sender).iter().enumerate() {
                    if value > values[column] {
                        (values[column], from[column]) = (value, senders.all[sender].entry);
                    }
                }
            }
            let (about, mentions) = (graph.names.about.get(name), graph.names.mentions.get(name));
            let holders = about.len() + mentions.len();
            let damping = if self.question.names.contains(&name) { THROUGH_CUE } else { 1.0 };
            let ways = [
                (about, about.len(), FORWARD / (about.len() as f32).powf(0.2)),
                (mentions, holders, BACKWARD / ((holders - 1) as f32).sqrt().sqrt()),
            ];
            let arrival = |column: usize| Arrival {
                stage: senders.stage,
                from: from[column],
                via: Via::Name,
                name,
            };
            for (receivers, _, share) in ways.into_iter().filter(|way| way.1 <= MAX_FAN_OUT) {
                for &receiver in receivers {
                    let means = |it: crate::graph::Holding| {
                        it.name == name && [concept, NONE].contains(&it.concept)
                    };
                    if concept == NONE || graph.holdings(receiver).any(means) {
                        self.offer(receiver, &values, share * damping, senders.stage, arrival);
                    }
                }
            }
        }
    }
}
