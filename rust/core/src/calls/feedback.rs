//! Explicit feedback: lessons, the focus, and Hebbian steps on facts.

use crate::error::{Error, ErrorKind, Result};
use crate::graph::flag;
use crate::ids::Node;
use crate::life::MIN_USE;
use crate::pool::{Map, Set};
use crate::proto::store::v1::{Focus, Lesson};
use crate::proto::v1::*;
use crate::records::{Key, Table};
use crate::state::Core;
use crate::time::SECOND_US;
use crate::{lessons, limits};

const FOCUS_US: i64 = 30 * 60 * SECOND_US;
/// The force of being chosen, and the share of the way to full use that it moves a memory.
const CHOSEN_FORCE: f32 = 0.5;
const CHOSEN_USE: f64 = 0.1;
const PATH_RATE: f64 = 0.05;
/// Feedback is taken back for a question in other words, but not for a merely related one.
const SAME_QUESTION: f32 = 0.5;

/// Threads are hashed (FNV-1a), so that a focus keeps no text that could outlive an erasure.
pub fn focus_key(thread: &str) -> u64 {
    let hash = thread.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    hash % (1 << Key::NUMBER_BITS)
}

impl Core {
    pub fn reinforce(&mut self, request: ReinforceRequest) -> Result<ReinforceResponse> {
        let slots = |what, ids: &[String]| {
            limits::at_most(what, ids.len(), limits::LIST_ENTRIES, "ids")?;
            ids.iter().map(|id| self.memory(id)).collect::<Result<Vec<u32>>>()
        };
        let (useful, useless) =
            (slots("useful", &request.useful)?, slots("useless", &request.useless)?);
        if useful.is_empty() && useless.is_empty() {
            return Err(Error::invalid("give the ids of memories that were useful or useless"));
        }
        if useful.iter().any(|slot| useless.contains(slot)) {
            return Err(Error::invalid("a memory cannot be both useful and useless"));
        }
        let lesson = self.lesson(&request.question)?;
        for slot in useful {
            self.choose(self.graph.node_of(slot));
            self.teach(slot, &lesson);
        }
        for slot in useless {
            let mut kept = self.lessons.of(slot).to_vec();
            kept.retain(|it| {
                lessons::similarity(it, &lesson, |term| self.idf_of(term)) < SAME_QUESTION
            });
            self.set_lessons(slot, kept);
            let node = self.graph.node_of(slot);
            let trace = self.trace(node);
            self.set_trace(node, self.with_use(trace, self.use_of(&trace).min(0.0), 1.0));
        }
        Ok(ReinforceResponse { revision: self.seal("Reinforce") })
    }

    fn choose(&mut self, node: Node) {
        let trace = self.boosted(node, CHOSEN_FORCE);
        self.set_trace(node, self.with_use(trace, 1.0, CHOSEN_USE));
        self.announce(node, Cause::Stimulated);
    }

    fn teach(&mut self, slot: u32, lesson: &Lesson) {
        let mut all = self.lessons.of(slot).to_vec();
        all.retain(|known| known != lesson);
        all.push(lesson.clone());
        self.set_lessons(slot, all);
    }

    fn set_lessons(&mut self, slot: u32, lessons: Vec<Lesson>) {
        self.lessons.set(slot, lessons);
        self.store(Table::Lessons, self.graph.numbers.number(slot));
        self.log(self.graph.memory_id(slot), Effect::Updated);
    }

    pub fn select(&mut self, request: SelectRequest) -> Result<SelectResponse> {
        let count = request.nodes.len() + request.positions.len();
        limits::at_most("the selection", count, limits::LIST_ENTRIES, "entries")?;
        limits::label("the thread", &request.thread)?;
        let mut nodes = Vec::new();
        for text in &request.nodes {
            nodes.append(&mut self.nodes(text)?);
        }
        for &position in &request.positions {
            nodes.push(self.recalled_at(position)?);
        }
        let mut seen = Set::default();
        nodes.retain(|&node| seen.insert(node));
        let lesson = self.lesson(&request.question)?;

        for &node in &nodes {
            self.choose(node);
            if let Some(slot) = self.graph.memory_of(node).filter(|_| !lesson.terms.is_empty()) {
                self.teach(slot, &lesson);
            }
        }
        let (key, lived) = (focus_key(&request.thread), self.meta.lived);
        let over = self.focus.extract_if(|&it, focus| it == key || focus.until_lived <= lived);
        for (number, _) in over.collect::<Vec<_>>() {
            self.store(Table::Focus, number);
        }
        if !nodes.is_empty() {
            let codes = nodes.iter().map(|&node| self.graph.code(node)).collect();
            self.focus.insert(key, Focus { nodes: codes, until_lived: lived + FOCUS_US });
            self.store(Table::Focus, key);
        }
        let ids = nodes.iter().map(|&node| self.graph.id(node).to_string()).collect();
        Ok(SelectResponse { ids, revision: self.seal_anyway("Select") })
    }

    fn recalled_at(&self, position: u32) -> Result<Node> {
        limits::within("a position", position.into(), 1.0..=limits::RESULTS.into())?;
        let count = self.last_concepts.len();
        if count == 0 {
            let message = "there is no recent recall to select from: ask again first";
            return Err(Error::new(ErrorKind::FailedPrecondition, message));
        }
        limits::within("a position", position.into(), 1.0..=count as f64)?;
        let node = self.last_concepts[position as usize - 1].and_then(|id| self.graph.node(id));
        node.ok_or_else(|| {
            Error::not_found(format!(
                "position {position} is no stored concept: select a memory's id"
            ))
        })
    }

    pub fn learn_path(&mut self, request: LearnPathRequest) -> Result<LearnPathResponse> {
        let strength = limits::within("the strength", request.strength.unwrap_or(1.0), 0.0..=1.0)?;
        let length = request.concepts.len() as f64;
        limits::within("the number of concepts", length, 2.0..=limits::LIST_ENTRIES as f64)?;
        let mut facts = Vec::new();
        for pair in request.concepts.windows(2) {
            facts.append(&mut self.current_facts(&pair[0], &pair[1])?);
        }
        let changes =
            facts.into_iter().map(|slot| self.nudge(slot, PATH_RATE * strength)).collect();
        Ok(LearnPathResponse { changes, revision: self.seal_anyway("LearnPath") })
    }

    pub fn coactivate(&mut self, request: CoactivateRequest) -> Result<CoactivateResponse> {
        let share =
            |what, it: Option<f64>, default| limits::within(what, it.unwrap_or(default), 0.0..=1.0);
        let strengthen = share("strengthen_rate", request.strengthen_rate, 0.05)?;
        let weaken = share("weaken_rate", request.weaken_rate, 0.01)?;
        let active = share("activation_threshold", request.activation_threshold, 0.1)?;
        let weakening =
            share("weaken_activation_threshold", request.weaken_activation_threshold, 0.15)?;
        limits::at_most("activations", request.activations.len(), limits::LIST_ENTRIES, "entries")?;
        let mut activations: Map<u32, f64> = Map::default();
        for (name, &activation) in &request.activations {
            limits::within("an activation", activation, 0.0..=1.0)?;
            activations
                .extend(self.concepts(name)?.into_iter().map(|concept| (concept, activation)));
        }
        let graph = &self.graph;
        let mut steps: Vec<(u32, f64)> = Vec::new();
        for (&source, &from) in activations.iter().filter(|&(_, &from)| from >= active) {
            for slot in graph.outgoing(source).filter(|&slot| !graph.has(slot, flag::SUPERSEDED)) {
                match activations.get(&graph.rows[slot as usize].target) {
                    Some(&to) if to >= active => {
                        steps.push((slot, strengthen * (from * to).sqrt()))
                    }
                    _ if from >= weakening => steps.push((slot, -weaken * from)),
                    _ => {}
                }
            }
        }
        steps.sort_unstable_by_key(|&(slot, _)| slot);
        let changes = steps.into_iter().map(|(slot, step)| self.nudge(slot, step)).collect();
        Ok(CoactivateResponse { changes, revision: self.seal_anyway("Coactivate") })
    }

    /// Moves a fact's use a share of the way up, or down if the share is negative.
    fn nudge(&mut self, slot: u32, share: f64) -> SalienceChange {
        let (node, row) = (Node::Memory(slot), self.graph.rows[slot as usize]);
        let before = self.trace(node);
        let after = if share > 0.0 {
            let boosted = self.boosted(node, share as f32);
            self.with_use(boosted, 1.0, share)
        } else {
            self.with_use(before, MIN_USE, -share)
        };
        self.set_trace(node, after);
        SalienceChange {
            id: self.graph.id(node).to_string(),
            source_id: self.graph.id(Node::Concept(row.source)).to_string(),
            target_id: self.graph.id(Node::Concept(row.target)).to_string(),
            old_salience: self.salience(slot, &before),
            new_salience: self.salience(slot, &after),
        }
    }
}
