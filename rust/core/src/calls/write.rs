//! Write: stores what is new, and finds what is only said again.

use prost::Message;

use super::parts::{Body, Parts};
use super::plan::{Action, End, Plan, Step};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{Draft, Meaning, flag};
use crate::ids::{NONE, Node};
use crate::pool::{Map, Set};
use crate::proto::store::v1::{Content, Definition, Details, Stamp};
use crate::proto::v1::{Effect, Kind, WriteRequest, WriteResponse, WriteResult};
use crate::records::Table;
use crate::state::Core;
use crate::values;

/// What became of one step.
struct Outcome {
    node: Node,
    created: bool,
    namesakes: Vec<u32>,
}

impl Core {
    pub fn write(&mut self, request: WriteRequest) -> Result<WriteResponse> {
        if let Some(wanted) = request.if_revision.filter(|&it| it != self.meta.revision) {
            let message = format!("the revision is {}, not {wanted}", self.meta.revision);
            return Err(Error::new(ErrorKind::RevisionMismatch, message));
        }
        let Plan { steps, skipped, .. } = Plan::new(self, &request.items)?;

        self.graph.reserve(steps.len());
        let mut outcomes: Vec<Outcome> = Vec::with_capacity(steps.len());
        for step in &steps {
            let node_of = |end: &End| match *end {
                End::Node(node) => node,
                End::Item(item) => outcomes[steps.partition_point(|it| it.item < item)].node,
            };
            let outcome = match &step.action {
                Action::Link { source, target, weight } => {
                    self.write_link(node_of(source), node_of(target), *weight)
                }
                _ => self.write_memory(step),
            };
            outcomes.push(outcome);
        }
        let mut superseded = self.settle();
        if self.state_side_by_side(&steps, &mut outcomes) {
            superseded.append(&mut self.settle());
        }
        let mut results = match request.counts_only {
            true => Vec::new(),
            false => self.results(&steps, &outcomes, &superseded),
        };
        self.replace_holders(&steps, &outcomes, &mut results);
        Ok(WriteResponse {
            results,
            revision: self.seal("Write"),
            skipped,
            result_count: outcomes.len() as u32,
            created_count: outcomes.iter().filter(|outcome| outcome.created).count() as u32,
        })
    }

    fn write_memory(&mut self, step: &Step) -> Outcome {
        let mut namesakes = Vec::new();
        let (slot, created) = match &step.action {
            Action::Fact { source, target, body } => {
                let source = self.concept_for(&source.namespace, &source.name, &mut namesakes);
                let target = self.concept_for(&target.namespace, &target.name, &mut namesakes);
                self.state(&draft(Kind::Fact, source, target, body), body.refers, true)
            }
            Action::Text { kind, about, body, repeats } => {
                let mut draft = draft(*kind, NONE, NONE, body);
                let with_subjects;
                if !about.is_empty() {
                    let mut content = Content::decode(draft.content).expect("it was just encoded");
                    for name in *about {
                        let concept = self.concept_for("", name.trim(), &mut namesakes);
                        add_new(&mut content.about, [self.graph.concepts.number(concept)]);
                    }
                    with_subjects = content.encode_to_vec();
                    draft.content = &with_subjects;
                }
                self.state(&draft, body.refers, *repeats)
            }
            Action::Concept { name, aliases, parts } => {
                let known = self.graph.concepts.len();
                let concept = self.concept_for(&name.namespace, &name.name, &mut namesakes);
                for alias in *aliases {
                    self.alias(concept, alias.trim());
                }
                (self.define(concept, Parts::clone(parts), step.replace), concept >= known)
            }
            Action::Link { .. } => unreachable!("a link is no memory"),
        };
        Outcome { node: self.graph.node_of(slot), created, namesakes }
    }

    /// The concept that a write means by a name, created if need be.
    pub(crate) fn concept_for(
        &mut self,
        namespace: &str,
        name: &str,
        namesakes: &mut Vec<u32>,
    ) -> u32 {
        let (meaning, mut others) = self.graph.meaning(namespace, name);
        namesakes.append(&mut others);
        match meaning {
            Meaning::Existing(concept) => concept,
            Meaning::Adopting(concept) => {
                self.graph.concepts.set_namespace(concept, namespace);
                self.concept_changed(concept, Effect::Updated);
                concept
            }
            Meaning::New => self.create_concept(namespace, name),
        }
    }

    pub(crate) fn create_concept(&mut self, namespace: &str, name: &str) -> u32 {
        self.meta.last_concept += 1;
        self.store(Table::Concepts, self.meta.last_concept);
        self.graph.add_concept(self.meta.last_concept, self.stamp(), namespace, name)
    }

    /// Restates a memory or creates it. `repeats` is whether it can restate without a date.
    fn state(&mut self, draft: &Draft, refers: bool, repeats: bool) -> (u32, bool) {
        let given = || Details::decode(draft.details).expect("it was just encoded");
        let references = if refers { given() } else { Details::default() };
        let graph = &self.graph;
        if !references.origin.is_empty() {
            return match graph.origins.get(&references.origin) {
                Some(&slot) => (slot, false),
                None => (self.create(draft), true),
            };
        }
        let twins = graph.twins(draft);
        let current = |slot: u32| !graph.has(slot, flag::SUPERSEDED);
        let twin = match draft.time_us {
            None => twins.iter().rev().copied().find(|&slot| current(slot)).filter(|_| repeats),
            Some(time_us) => {
                let end = twins.partition_point(|&slot| graph.time_us(slot) <= time_us);
                let last = twins[..end].last().copied().filter(|&it| graph.time_us(it) == time_us);
                // An episode must have been current at its own time.
                last.filter(|&it| {
                    draft.kind == Kind::Fact || graph.successor_at(it, draft.time_us).is_none()
                })
            }
        };
        // A memory cannot take the place of itself, nor of what took its own.
        let names = |slot: u32| references.supersedes.contains(&graph.numbers.number(slot));
        match twin.filter(|&slot| !names(slot) && !graph.successor(slot).is_some_and(names)) {
            None => (self.create(draft), true),
            Some(slot) => {
                if graph.encoded(slot).1 != draft.details {
                    let mut details = graph.details(slot);
                    if restate(&mut details, given()) {
                        self.graph.set_details(slot, &details);
                        self.memory_changed(slot, Effect::Updated);
                    }
                }
                self.freshen(Node::Memory(slot));
                (slot, false)
            }
        }
    }

    fn create(&mut self, draft: &Draft) -> u32 {
        self.create_stamped(draft, self.stamp())
    }

    pub(crate) fn create_stamped(&mut self, draft: &Draft, stamp: Stamp) -> u32 {
        self.meta.last_memory += 1;
        self.meta.gravity_changes += 1;
        self.meta.awake = true;
        let slot = self.graph.add_memory(self.meta.last_memory, stamp, draft);
        self.memory_changed(slot, Effect::Created);
        slot
    }

    /// Gives a concept its card, or adds to the one that it has.
    pub(super) fn define(&mut self, concept: u32, mut given: Parts, replace: bool) -> u32 {
        self.freshen(Node::Concept(concept));
        let Some(card) = self.graph.concepts.card(concept) else {
            given.content.fields.retain(|_, value| !values::is_null(value));
            return self.create(&draft(Kind::Concept, concept, NONE, &given.to_body()));
        };
        let graph = &self.graph;
        let (mut content, mut details) = (graph.content(card), graph.details(card));
        if !given.content.text.is_empty() && given.content.text != content.text {
            let text = std::mem::replace(&mut content.text, given.content.text);
            if !text.is_empty() {
                let time_us = Some(details.defined_us).filter(|&it| it != 0);
                details
                    .earlier
                    .push(Definition { text, time_us: time_us.unwrap_or(graph.time_us(card)) });
                details.defined_us = given.time_us.unwrap_or(self.meta.clock_us);
            }
        }
        let erased = if replace { std::mem::take(&mut details.earlier) } else { Vec::new() };
        content.fields.extend(given.content.fields);
        content.fields.retain(|_, value| !values::is_null(value));
        if !given.content.metadata.is_empty() {
            content.metadata = given.content.metadata;
        }
        if !given.content.key.is_empty() {
            content.key = given.content.key;
        }
        restate(&mut details, given.details);
        let time_us = self.graph.date(card).or(given.time_us);
        self.rewrite(card, &Parts { time_us, content, details }.to_body());
        if !erased.is_empty() {
            self.journal.erased = true;
            self.scrub_audit_of(erased.iter().map(|definition| &definition.text));
        }
        card
    }

    /// Gives a memory another body, if it differs.
    pub(super) fn rewrite(&mut self, slot: u32, body: &Body) {
        let same = self.graph.encoded(slot) == (&body.content[..], &body.details[..]);
        if !same || self.graph.date(slot) != body.time_us {
            self.graph.rewrite(slot, body.time_us, &body.content, &body.details);
            self.memory_changed(slot, Effect::Updated);
        }
    }

    fn write_link(&mut self, source: Node, target: Node, weight: f64) -> Outcome {
        let before = self.graph.links.set(source, target, weight);
        if before.unwrap_or(0.0) != weight {
            self.meta.gravity_changes += 1;
            self.links_changed(source);
            self.log(self.graph.id(source), Effect::Updated);
        }
        Outcome { node: source, created: before.is_none() && weight != 0.0, namesakes: Vec::new() }
    }

    /// Undated facts of one call stand side by side. So one that only restated a fact, which
    /// another then displaced, is stated anew. Returns whether any was.
    fn state_side_by_side(&mut self, steps: &[Step], outcomes: &mut [Outcome]) -> bool {
        let mut renewed: Map<u32, u32> = Map::default();
        for (step, outcome) in steps.iter().zip(outcomes) {
            let (Action::Fact { body, .. }, Node::Memory(slot)) = (&step.action, outcome.node)
            else {
                continue;
            };
            let graph = &self.graph;
            let is_sibling = |it: u32| {
                !graph.has(it, flag::DATED) && graph.stamps.get(it).revision > self.meta.revision
            };
            if !outcome.created
                && body.time_us.is_none()
                && !body.refers
                && graph.successor(slot).is_some_and(is_sibling)
                && graph.is_only_displaced(slot)
            {
                let row = graph.rows[slot as usize];
                outcome.created = !renewed.contains_key(&slot);
                let create = || self.create(&draft(Kind::Fact, row.source, row.target, body));
                outcome.node = Node::Memory(*renewed.entry(slot).or_insert_with(create));
            }
        }
        !renewed.is_empty()
    }

    fn results(
        &self,
        steps: &[Step],
        outcomes: &[Outcome],
        superseded: &[u32],
    ) -> Vec<WriteResult> {
        let graph = &self.graph;
        let mut by_successor: Map<u32, Vec<u32>> = Map::default();
        for &slot in superseded {
            by_successor.entry(graph.successor(slot).unwrap_or(NONE)).or_default().push(slot);
        }
        let results = steps.iter().zip(outcomes).map(|(step, outcome)| {
            let is_link = matches!(step.action, Action::Link { .. });
            let slot = graph.memory_of(outcome.node).filter(|_| !is_link);
            let successor = slot.and_then(|slot| graph.successor(slot));
            let namesakes =
                outcome.namesakes.iter().map(|&it| graph.id(Node::Concept(it)).to_string());
            WriteResult {
                id: graph.id(outcome.node).to_string(),
                created: outcome.created,
                superseded: self
                    .ids(&slot.and_then(|it| by_successor.remove(&it)).unwrap_or_default()),
                superseded_by: successor
                    .map(|it| graph.memory_id(it).to_string())
                    .unwrap_or_default(),
                erased: Vec::new(),
                namesakes: namesakes.collect(),
                item: step.item,
            }
        });
        results.collect()
    }

    /// For each key written with `replace`, erases what held it before the last such item.
    fn replace_holders(
        &mut self,
        steps: &[Step],
        outcomes: &[Outcome],
        results: &mut [WriteResult],
    ) {
        let Some(first) = steps.iter().position(|step| step.replace) else { return };
        let graph = &self.graph;
        let (mut doomed, mut done, mut later) = (Vec::new(), Set::default(), Set::default());
        for index in (first..steps.len()).rev() {
            let Some(slot) = graph.memory_of(outcomes[index].node) else { continue };
            later.insert(slot);
            if let Some(key) =
                graph.key_of(slot).filter(|key| steps[index].replace && done.insert(*key))
            {
                let others = graph.with_key(key).iter().filter(|it| !later.contains(*it));
                let others: Vec<u32> = others.copied().collect();
                if let Some(result) = results.get_mut(index) {
                    result.erased = self.ids(&others);
                    let gone: Set<&String> = result.erased.iter().collect();
                    result.superseded.retain(|id| !gone.contains(id));
                    if gone.contains(&result.superseded_by) {
                        result.superseded_by.clear();
                    }
                }
                doomed.extend(others);
            }
        }
        doomed.sort_unstable();
        let erasure = self.plan_erasure(doomed, &[]);
        self.erase(&erasure);
    }
}

fn draft(kind: Kind, source: u32, target: u32, body: &Body) -> Draft<'_> {
    let Body { time_us, content, details, .. } = body;
    Draft { kind, source, target, time_us: *time_us, content, details }
}

/// Adds what a restatement gives. Returns whether that changed anything.
fn restate(details: &mut Details, given: Details) -> bool {
    let before = details.clone();
    details.confidence = given.confidence.or(details.confidence);
    details.salience = given.salience.or(details.salience);
    details.strength = given.strength.or(details.strength);
    details.pinned |= given.pinned;
    if details.origin.is_empty() {
        details.origin = given.origin;
    }
    add_new(&mut details.sources, given.sources);
    add_new(&mut details.supersedes, given.supersedes);
    *details != before
}

pub(crate) fn add_new<T: PartialEq>(all: &mut Vec<T>, given: impl IntoIterator<Item = T>) {
    for each in given {
        if !all.contains(&each) {
            all.push(each);
        }
    }
}
