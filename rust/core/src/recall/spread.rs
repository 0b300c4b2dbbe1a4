//! Passes the best memories' cues on: through shared names, along threads and links, and from a
//! superseded memory to the one that took its place.

use super::BEST;
use super::field::{Arrival, Field};
use super::fit::SUPERSEDED;
use super::leaders::Scored;
use crate::graph::{Holding, flag};
use crate::ids::{NONE, Node};
use crate::pool::{Map, preload};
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
const THROUGH_CUE: f32 = 0.25;
/// A name passes this much more to a fact that adds `BRIDGE_ADDS` of the best match to what the
/// sender has of the question, and in proportion for less. Prose adds some word by chance.
const BRIDGE: f32 = 0.6;
const BRIDGE_ADDS: f32 = 0.15;
const MAX_SHARE: f32 = 0.95;
/// The share of its own matches that one of the best passes back to the memory that led to it.
const BRIDGE_BACK: f32 = 0.6;
const THREAD_SENDERS: usize = 100;
/// The share that a turn passes to others, by their distance; and to the answer to a question.
const TURNS: [(isize, f32); 6] = [(1, 0.6), (2, 0.6), (3, 0.2), (-1, 0.55), (-2, 0.3), (-3, 0.2)];
const ANSWER: f32 = 0.8;
/// A cue that comes from several nearby turns marks a passage about it, so weaker ones count too.
const WEAKER_TURNS: f32 = 0.12;
const TO_SUCCESSOR: f32 = 0.8;

/// Senders with their values from before the stage.
struct Senders {
    all: Vec<Scored>,
    values: Vec<f32>,
    columns: usize,
    stage: u8,
}

/// The strongest way by which a memory was reached from one that lacked some of its cues.
struct Bridge {
    strength: f32,
    from: u32,
    name: u32,
}

/// A name that a sender holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Held {
    name: u32,
    /// Which namesake, if that matters and is known.
    concept: u32,
    sender: usize,
    /// Among the sender's names.
    place: usize,
}

impl Senders {
    fn values(&self, sender: usize) -> &[f32] {
        &self.values[sender * self.columns..][..self.columns]
    }
}

impl<'a> Field<'a> {
    pub fn spread(&mut self, mut waves: Option<&mut Vec<Wave>>) {
        let (switches, has_threads) = (self.query.switches, self.graph.threaded_count > 0);
        let count = self.query.depth().max(if has_threads { THREAD_SENDERS } else { 0 });
        let mut best = self.best(count);
        if let Some(last) = best.get(count - 1) {
            self.narrow(last.score);
        }
        best.truncate(if has_threads { THREAD_SENDERS } else { BEST });
        let mut bridges = Map::default();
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
            if round == 1 && has_threads && switches.on(Mechanism::ThreadLinks) {
                self.along_threads(&senders);
            }
            // A memory that has sent all that it has would change nothing by sending again.
            let fresh: Vec<usize> = (0..best.len().min(BEST))
                .filter(|&it| self.at(best[it].entry).sent <= self.at(best[it].entry).raised)
                .collect();
            fresh.iter().for_each(|&sender| self.at_mut(best[sender].entry).sent = stage);
            if switches.on(Mechanism::NameLinks) {
                self.through_names(&senders, &fresh, &mut bridges);
            }
            self.along_links(&senders, &fresh);

            let is_last =
                round >= ROUNDS && (self.len() == reached || self.len() >= self.query.depth());
            if !is_last || self.graph.marks.any() || !bridges.is_empty() {
                best = self.best(BEST);
            }
            if is_last || round == MAX_ROUNDS {
                self.back_over_bridges(&best, &bridges, stage + 1);
                self.pass_to_successors(stage + 2);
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
        let shares = (share, if via == Via::Thread { WEAKER_TURNS } else { 0.0 });
        self.offer(receiver, senders.values(sender), shares, senders.stage, |_| arrival);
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

    /// The names through which senders can reach something, sorted by name.
    fn names_held(&self, senders: &Senders, fresh: &[usize]) -> Vec<Held> {
        let graph = self.graph;
        graph.preload_holdings(fresh.iter().map(|&sender| senders.all[sender].slot));
        let mut held = Vec::with_capacity(2 * fresh.len());
        for &sender in fresh {
            let slot = senders.all[sender].slot;
            let openers = graph.openers(slot).iter().filter(|&&it| !self.opened_by(it).is_empty());
            let own = graph.holdings(slot).map(|holding| (holding.name, holding.concept));
            for (place, (name, concept)) in own.chain(openers.map(|&it| (it, NONE))).enumerate() {
                if graph.names.holders(name) < 2 && self.opened_by(name).is_empty() {
                    continue;
                }
                // In what someone said, a speaker's name is mostly a greeting.
                let concepts = graph.concepts.named(name).take(2).count();
                if (concepts > 0 && !graph.has(slot, flag::SPOKEN))
                    || !graph.speakers.contains_key(&name)
                {
                    let concept = if concepts > 1 { concept } else { NONE };
                    held.push(Held { name, concept, sender, place });
                }
            }
        }
        held.sort_unstable();
        held
    }

    fn opened_by(&self, name: u32) -> &'a [u32] {
        if self.query.switches.on(Mechanism::OpeningNames) {
            self.graph.opened_by(name)
        } else {
            &[]
        }
    }

    /// Each name takes the strongest value of each cue among its senders, and passes that on once.
    fn through_names(
        &mut self,
        senders: &Senders,
        fresh: &[usize],
        bridges: &mut Map<u32, Bridge>,
    ) {
        let graph = self.graph;
        let held = self.names_held(senders, fresh);
        // The numbers of names depend on the order of writing, and the order of entries must not.
        let mut names: Vec<_> =
            held.chunk_by(|a, b| (a.name, a.concept) == (b.name, b.concept)).collect();
        names.sort_unstable_by_key(|same| (same[0].sender, same[0].place));

        let first = |list: &[u32]| list.first().copied().unwrap_or(0);
        let (about, mentions) = (&graph.names.about, &graph.names.mentions);
        preload(held.iter().map(|it| first(about.get(it.name)) ^ first(mentions.get(it.name))));
        for same in &names {
            let lists = [about, mentions].map(|it| it.get(same[0].name));
            lists
                .into_iter()
                .filter(|it| it.len() <= MAX_FAN_OUT)
                .for_each(|it| self.preload(it.iter().copied()));
        }

        // A question that is only a name has nothing more for a memory to add.
        let has_bridges = self.query.switches.on(Mechanism::Bridges) && !self.question.is_name;
        let (mut values, mut from) = (vec![0.0; self.columns], vec![NONE; self.columns]);
        for same in names {
            let Held { name, concept, .. } = same[0];
            values.fill(0.0);
            for &Held { sender, .. } in same {
                for (column, &value) in senders.values(sender).iter().enumerate() {
                    if value > values[column] {
                        (values[column], from[column]) = (value, senders.all[sender].entry);
                    }
                }
            }
            let (about, mentions) = (graph.names.about.get(name), graph.names.mentions.get(name));
            let opened = self.opened_by(name);
            let holders = about.len() + mentions.len() + opened.len();
            let damping = if self.question.names.contains(&name) { THROUGH_CUE } else { 1.0 };
            let backward = BACKWARD / ((holders - 1) as f32).sqrt().sqrt();
            let ways = [
                (about, about.len(), FORWARD / (about.len() as f32).powf(0.2)),
                (mentions, holders, backward),
                (opened, holders, backward),
            ];
            let stage = senders.stage;
            let arrival =
                |column: usize| Arrival { stage, from: from[column], via: Via::Name, name };
            let means = |it: Holding| it.name == name && [concept, NONE].contains(&it.concept);
            for (receivers, _, share) in ways.into_iter().filter(|way| way.1 <= MAX_FAN_OUT) {
                for &receiver in receivers {
                    // The best sender that is not the receiver itself.
                    let lead = same.iter().find(|it| senders.all[it.sender].slot != receiver);
                    if let Some(lead) = lead
                        && (concept == NONE || graph.holdings(receiver).any(means))
                    {
                        let share = share * damping;
                        let entry = self.offer(receiver, &values, (share, 0.0), stage, arrival);
                        if has_bridges {
                            self.bridge(senders, lead, entry, share, bridges);
                        }
                    }
                }
            }
        }
    }

    /// A memory that matches what its sender does not is likely the next step to the answer.
    fn bridge(
        &mut self,
        senders: &Senders,
        &Held { name, sender, .. }: &Held,
        entry: u32,
        share: f32,
        bridges: &mut Map<u32, Bridge>,
    ) {
        let (slot, values) = (self.at(entry).slot, senders.values(sender));
        let beyond = |(cue, value): (usize, f32)| (value - values[self.column(cue)]).max(0.0);
        let adds: f32 = self.direct(entry).map(beyond).sum();
        if adds == 0.0 || self.graph.has(slot, flag::SPOKEN) {
            return;
        }
        let (from, stage) = (senders.all[sender].entry, senders.stage);
        if self.graph.kind(slot) == Kind::Fact {
            let boost = 1.0 + BRIDGE * (adds / self.unit / BRIDGE_ADDS).min(1.0);
            let arrival = Arrival { stage, from, via: Via::Name, name };
            self.offer(slot, values, (MAX_SHARE.min(share * boost), 0.0), stage, |_| arrival);
        }
        let strength = adds + share * values.iter().sum::<f32>();
        if bridges.get(&entry).is_none_or(|known| known.strength < strength) {
            bridges.insert(entry, Bridge { strength, from, name });
        }
    }

    /// The step that led to a good memory is part of the evidence too.
    fn back_over_bridges(&mut self, best: &[Scored], bridges: &Map<u32, Bridge>, stage: u8) {
        if bridges.is_empty() {
            return;
        }
        let senders = self.senders(best, stage, SUPERSEDED);
        let mut own = vec![0.0; self.columns];
        for (sender, &Scored { entry, .. }) in best.iter().enumerate() {
            let Some(&Bridge { from, name, .. }) = bridges.get(&entry) else { continue };
            own.fill(0.0);
            for column in self.direct(entry).map(|(cue, _)| self.column(cue)) {
                own[column] = senders.values(sender)[column];
            }
            let arrival = Arrival { stage, from: entry, via: Via::Name, name };
            self.offer(self.at(from).slot, &own, (BRIDGE_BACK, 0.0), stage, |_| arrival);
        }
    }
}
