//! Checks a write, and turns it into steps that cannot fail.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::rc::Rc;

use prost::Message;

use super::parts::{Body, Parts, add_sources, stl_fields};
use super::skills::refuse_skill_change;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::graph::SKILL_NAMESPACE;
use crate::ids::Node;
use crate::pool::Map;
use crate::proto::v1::node_ref::Ref;
use crate::proto::v1::write_item::Content as Input;
use crate::proto::v1::{ConceptInput, FactInput, Kind, NodeRef, SkippedLines, WriteItem};
use crate::state::Core;
use crate::stl::{self, Anchor};
use crate::text::{key, same_key};
use crate::values::{self, Fields};
use crate::{limits, time};

pub enum End {
    Node(Node),
    Item(u32),
}

pub enum Action<'a> {
    Fact {
        source: Anchor<'a>,
        target: Anchor<'a>,
        body: Rc<Body>,
    },
    /// The body lacks what it is about. `repeats` is whether it can restate without a date.
    Text {
        kind: Kind,
        about: &'a [String],
        body: Body,
        repeats: bool,
    },
    Concept {
        name: Anchor<'a>,
        aliases: &'a [String],
        parts: Box<Parts>,
    },
    Link {
        source: End,
        target: End,
        weight: f64,
    },
}

pub struct Step<'a> {
    pub item: u32,
    pub replace: bool,
    pub action: Action<'a>,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    pub skipped: Vec<SkippedLines>,
    bytes: usize,
    /// Of the stored concepts that its items add to.
    reread_bytes: usize,
    /// By the key of an alias given in this write: the key of its concept's name.
    aliases: Map<String, String>,
}

/// Bytes that are equal for equal modifiers.
fn signature(modifiers: &[(Cow<'_, str>, stl::Value<'_>)], bytes: &mut Vec<u8>) {
    bytes.clear();
    let mut push = |tag: u8, part: &[u8]| {
        bytes.push(tag);
        bytes.extend_from_slice(&(part.len() as u32).to_le_bytes());
        bytes.extend_from_slice(part);
    };
    for (key, value) in modifiers {
        push(0, key.as_bytes());
        match value {
            stl::Value::Text(text) => push(1, text.as_bytes()),
            stl::Value::Integer(integer) => push(2, &integer.to_le_bytes()),
            stl::Value::Number(number) => push(3, &number.to_le_bytes()),
            stl::Value::Bool(flag) => push(4, &[u8::from(*flag)]),
        }
    }
}

fn anchor<'a>(what: &str, namespace: &'a str, name: &'a str) -> Result<Anchor<'a>> {
    limits::name(what, name)?;
    limits::optional_name("a namespace", namespace)?;
    Ok(Anchor { namespace: namespace.trim().into(), name: name.trim().into() })
}

fn names(what: &str, names: &[String]) -> Result<()> {
    limits::at_most(what, names.len(), limits::LIST_ENTRIES, "entries")?;
    names.iter().try_for_each(|name| limits::name("a name", name).map_err(|error| error.at(what)))
}

/// A statement from a concept to itself with this action sets attributes, and makes no fact.
fn sets_attributes(source: &Anchor, target: &Anchor, action: Option<&str>) -> bool {
    action == Some("intrinsic_properties")
        && same_key(&source.name, &target.name)
        && (target.namespace.is_empty() || same_key(&source.namespace, &target.namespace))
}

impl<'a> Plan<'a> {
    pub fn new(core: &Core, items: &'a [WriteItem]) -> Result<Self> {
        let mut plan = Self { steps: Vec::with_capacity(items.len()), ..Self::default() };
        for (index, item) in items.iter().enumerate() {
            let added = plan.add(core, items, index as u32, item).and_then(|()| {
                limits::at_most("the write", plan.steps.len(), limits::WRITE_ITEMS, "items")?;
                limits::at_most("the write", plan.bytes, limits::WRITE_BYTES, "bytes")
            });
            added.map_err(|it| {
                if items.len() > 1 { it.at(format_args!("item {index}")) } else { it }
            })?;
        }
        for step in &plan.steps {
            // A new key takes a concept out of the versions of its old one.
            if let Action::Concept { name, .. } = &step.action {
                let graph = &core.graph;
                let called = graph.namesakes(&name.name).chain(graph.alias_of(&name.name));
                core.guard_skills(called.filter_map(|it| graph.concepts.card(it)))?;
            }
        }
        plan.steps.iter().try_for_each(|step| check_skill_key(core, items, step))?;
        check_growth(core, &plan.steps)?;
        let memories = core.graph.rows.len() + plan.steps.len();
        limits::at_most("the agent", memories, limits::MEMORIES, "memories")?;
        let bytes = core.graph.content_bytes() + plan.bytes;
        limits::at_most("the agent", bytes, limits::CONTENT_BYTES, "bytes of text")?;
        Ok(plan)
    }

    fn add(
        &mut self,
        core: &Core,
        items: &[WriteItem],
        index: u32,
        item: &'a WriteItem,
    ) -> Result<()> {
        let mut parts = shared_parts(core, item)?;
        let action =
            match item.content.as_ref().ok_or_else(|| Error::invalid("the item is empty"))? {
                Input::Stl(text) => return self.add_stl(core, index, item.replace, text, &parts),
                Input::Fact(fact) => self.fact(core, fact, parts)?,
                Input::Episode(episode) => {
                    if episode.text.trim().is_empty() {
                        return Err(Error::invalid("the text is empty"));
                    }
                    limits::at_most("the text", episode.text.len(), limits::MEMORY_BYTES, "bytes")?;
                    limits::optional_name("the speaker", &episode.speaker)?;
                    limits::label("the thread", &episode.thread)?;
                    names("about", &episode.about)?;
                    parts.content.text.clone_from(&episode.text);
                    episode.speaker.trim().clone_into(&mut parts.content.speaker);
                    parts.content.thread.clone_from(&episode.thread);
                    // In a thread, "yes" may well be said twice.
                    let (body, repeats) = (self.encoded(&parts)?, episode.thread.is_empty());
                    Action::Text { kind: Kind::Episode, about: &episode.about, body, repeats }
                }
                Input::State(state) => {
                    parts.content.valence = limits::within("valence", state.valence, -1.0..=1.0)?;
                    parts.content.arousal = limits::within("arousal", state.arousal, 0.0..=1.0)?;
                    let body = self.encoded(&parts)?;
                    // A mood may well come back.
                    Action::Text { kind: Kind::State, about: &[], body, repeats: false }
                }
                Input::Concept(concept) => self.concept(core, concept, parts)?,
                Input::Link(link) => Action::Link {
                    source: end(core, &items[..index as usize], link.source.as_ref())?,
                    target: end(core, &items[..index as usize], link.target.as_ref())?,
                    weight: limits::within("the weight", link.weight, -1.0..=1.0)?,
                },
            };
        self.steps.push(Step { item: index, replace: item.replace, action });
        Ok(())
    }

    fn add_stl(
        &mut self,
        core: &Core,
        item: u32,
        replace: bool,
        text: &'a str,
        parts: &Parts,
    ) -> Result<()> {
        let document = stl::parse(text)?;
        let count = document.statements.len();
        if count > 1 && !(parts.content.key.is_empty() && parts.details.origin.is_empty()) {
            let message = format!("a key or an origin names one memory, but the text has {count}");
            return Err(Error::invalid(message));
        }
        let skipped = document.skipped.into_iter();
        self.skipped.extend(skipped.map(|(first_line, last_line)| SkippedLines {
            item,
            first_line,
            last_line,
        }));
        self.steps.reserve(count);
        let mut bodies: Map<Vec<u8>, Rc<Body>> = Map::default();
        let mut own = Vec::new();
        for stl::Statement { source, target, modifiers, line } in document.statements {
            let action = modifiers.iter().find_map(|(key, value)| match value {
                stl::Value::Text(action) if key == "action" => Some(&**action),
                _ => None,
            });
            let planned = if sets_attributes(&source, &target, action) {
                self.attributes(source, stl_fields(modifiers), parts.clone())
            } else {
                signature(&modifiers, &mut own);
                let body = match bodies.get(&own) {
                    Some(body) => Ok(Rc::clone(body)),
                    None => body(parts.clone(), stl_fields(modifiers))
                        .inspect(|body| drop(bodies.insert(own.clone(), Rc::clone(body)))),
                };
                body.and_then(|body| self.edge(core, source, target, body))
            };
            self.steps.push(Step {
                item,
                replace,
                action: planned.map_err(|it| it.on_line(line))?,
            });
            limits::at_most("the write", self.bytes, limits::WRITE_BYTES, "bytes")?;
        }
        Ok(())
    }

    fn fact(&mut self, core: &Core, fact: &'a FactInput, parts: Parts) -> Result<Action<'a>> {
        let source = anchor("the source", &fact.source_namespace, &fact.source)?;
        let target = anchor("the target", &fact.target_namespace, &fact.target)?;
        let mut modifiers = values::checked("modifiers", fact.modifiers.clone(), false)?;
        let relation = Some(fact.relation.trim()).filter(|it| !it.is_empty()).map(values::text);
        for (name, value) in
            [("relation", relation), ("confidence", fact.confidence.map(Into::into))]
        {
            let Some(value) = value else { continue };
            if modifiers.insert(name.to_owned(), value.clone()).is_some_and(|other| other != value)
            {
                return Err(Error::invalid(format!(
                    "{name} is also a modifier, with another value"
                )));
            }
        }
        if sets_attributes(&source, &target, modifiers.get("action").and_then(values::as_text)) {
            return self.attributes(source, modifiers, parts);
        }
        self.edge(core, source, target, body(parts, modifiers)?)
    }

    fn edge(
        &mut self,
        core: &Core,
        source: Anchor<'a>,
        target: Anchor<'a>,
        body: Rc<Body>,
    ) -> Result<Action<'a>> {
        if body.guarded && !core.caller.admin && same_key(&source.namespace, SKILL_NAMESPACE) {
            return Err(refuse_skill_change());
        }
        self.bytes += body.content.len() + body.details.len();
        Ok(Action::Fact { source, target, body })
    }

    fn attributes(
        &mut self,
        name: Anchor<'a>,
        mut fields: Fields,
        mut parts: Parts,
    ) -> Result<Action<'a>> {
        fields.remove("action");
        let source = fields.remove("source").map(|source| values::display(&source).into_owned());
        add_sources(&mut parts.details, source)?;
        let confidence = fields.remove("confidence").as_ref().and_then(values::as_number);
        parts.details.confidence =
            confidence.map(|it| limits::within("confidence", it, 0.0..=1.0)).transpose()?;
        parts.content.fields = fields;
        Ok(Action::Concept { name, aliases: &[], parts: self.sized(parts)? })
    }

    fn concept(
        &mut self,
        core: &Core,
        input: &'a ConceptInput,
        mut parts: Parts,
    ) -> Result<Action<'a>> {
        let name = anchor("the name", &input.namespace, &input.name)?;
        names("aliases", &input.aliases)?;
        let concepts = &core.graph.concepts;
        for alias in &input.aliases {
            let is_other = |concept: u32| {
                let namespace = concepts.namespace(concept);
                let apart = !namespace.is_empty() && !name.namespace.is_empty();
                let called = same_key(concepts.spelling(concept), &name.name)
                    || core.graph.alias_of(&name.name) == Some(concept);
                !called || (apart && !same_key(namespace, &name.namespace))
            };
            let own = key(&name.to_string());
            if core.graph.alias_of(alias).is_some_and(is_other)
                || *self.aliases.entry(key(alias)).or_insert(own.clone()) != own
            {
                return Err(alias_taken(alias));
            }
        }
        input.definition.trim().clone_into(&mut parts.content.text);
        parts.content.fields = values::checked("attributes", input.attributes.clone(), false)?;
        // What it adds to must stay within the limit too.
        for card in core.graph.namesakes(&name.name).filter_map(|concept| concepts.card(concept)) {
            self.reread_bytes += core.graph.encoded(card).0.len();
            limits::at_most(
                "the write",
                self.reread_bytes,
                limits::WRITE_BYTES,
                "bytes to update",
            )?;
            let mut merged = core.graph.content(card);
            merged.fields.extend(parts.content.fields.clone());
            merged.fields.retain(|_, value| !values::is_null(value));
            limits::at_most("the concept", merged.fields.len(), limits::FIELDS, "attributes")?;
            limits::at_most("the concept", merged.encoded_len(), limits::MEMORY_BYTES, "bytes")?;
        }
        Ok(Action::Concept { name, aliases: &input.aliases, parts: self.sized(parts)? })
    }

    fn encoded(&mut self, parts: &Parts) -> Result<Body> {
        let body = parts.to_body();
        self.bytes += body.checked_size()?;
        Ok(body)
    }

    fn sized(&mut self, parts: Parts) -> Result<Box<Parts>> {
        self.bytes += parts.checked_size()?;
        Ok(Box::new(parts))
    }
}

/// Anyone may write a key that no skill has yet. With a later time, that memory would supersede
/// the skill's fact as it is written, and leave an older script in its place.
fn check_skill_key(core: &Core, items: &[WriteItem], step: &Step) -> Result<()> {
    let Action::Fact { source, body, .. } = &step.action else { return Ok(()) };
    if !body.guarded || step.replace || !same_key(&source.namespace, SKILL_NAMESPACE) {
        return Ok(());
    }
    let (graph, key) = (&core.graph, &items[step.item as usize].key);
    let (versions, time_us) = (graph.with_key(key), body.time_us.unwrap_or(core.meta.clock_us));
    match versions.last().filter(|&&last| graph.time_us(last) > time_us) {
        Some(&last) if !versions.iter().any(|&it| graph.is_guarded(it)) => {
            let (id, key) = (graph.memory_id(last), quoted(key));
            let message = format!(
                "{id} holds the key {key} with a later time, and would supersede this skill: \
                 forget it, write with `replace`, or choose another key"
            );
            Err(Error::new(ErrorKind::FailedPrecondition, message))
        }
        _ => Ok(()),
    }
}

/// A memory is encoded again by each step that adds to it, so many such steps cost their square.
fn check_growth(core: &Core, steps: &[Step]) -> Result<()> {
    // By a hash of what makes memories the same: the bytes added so far, and a hash of the last.
    let mut added: Map<u64, (usize, u64)> = Map::default();
    let (hasher, mut work) = (added.hasher().clone(), 0);
    for step in steps {
        let encoded;
        let (same, given, stored) = match &step.action {
            Action::Fact { source, target, body } if body.accrues => {
                let same = (&source.name, &target.name, &body.content, body.time_us);
                (hasher.hash_one(same), &body.details, 0)
            }
            Action::Text { body, repeats, .. }
                if body.accrues && (*repeats || body.time_us.is_some()) =>
            {
                (hasher.hash_one((&body.content, body.time_us)), &body.details, 0)
            }
            Action::Concept { name, parts, .. } => {
                let graph = &core.graph;
                let cards = graph.namesakes(&name.name).filter_map(|it| graph.concepts.card(it));
                let sizes = cards.map(|it| graph.encoded(it).0.len() + graph.encoded(it).1.len());
                encoded = [parts.content.encode_to_vec(), parts.details.encode_to_vec()].concat();
                let same = (key(&name.namespace), key(&name.name));
                (hasher.hash_one(same), &encoded, sizes.max().unwrap_or(0))
            }
            _ => continue,
        };
        let ((bytes, last), own) = (added.entry(same).or_default(), hasher.hash_one(given));
        if std::mem::replace(last, own) != own {
            *bytes += given.len();
        }
        work += *bytes + stored;
        limits::at_most("what it adds to one memory", *bytes, limits::MEMORY_BYTES, "bytes")
            .and(limits::at_most("updating memories", work, limits::WRITE_BYTES, "bytes to copy"))
            .map_err(|error| error.at(format_args!("item {}", step.item)))?;
    }
    Ok(())
}

pub fn alias_taken(alias: &str) -> Error {
    let message = format!("{} is already an alias of another concept", quoted(alias));
    Error::new(ErrorKind::AlreadyExists, message)
}

fn body(mut parts: Parts, modifiers: Fields) -> Result<Rc<Body>> {
    parts.apply_modifiers(modifiers)?;
    let body = parts.to_body();
    body.checked_size().map(|_| Rc::new(body))
}

fn shared_parts(core: &Core, item: &WriteItem) -> Result<Parts> {
    limits::label("the key", &item.key)?;
    limits::label("the origin", &item.origin)?;
    limits::at_most("supersedes", item.supersedes.len(), limits::LIST_ENTRIES, "ids")?;
    if item.replace && item.key.is_empty() {
        return Err(Error::invalid("replace needs a key"));
    }
    let mut parts = Parts { time_us: time::from_proto("the time", item.time)?, ..Parts::default() };
    parts.content.key.clone_from(&item.key);
    parts.content.metadata = values::checked("metadata", item.metadata.clone(), true)?;
    parts.details.pinned = item.pinned;
    parts.details.origin.clone_from(&item.origin);
    add_sources(&mut parts.details, item.sources.iter().cloned())?;
    for id in &item.supersedes {
        parts.details.supersedes.push(core.graph.numbers.number(core.memory(id)?));
    }
    if !core.caller.admin {
        // One version stands for all of a key's. An origin leads `replace` to its holder's key.
        let graph = &core.graph;
        let named = parts.details.supersedes.iter().flat_map(|&it| graph.slot(it));
        let held =
            graph.with_key(&item.key).last().into_iter().chain(graph.origins.get(&item.origin));
        core.guard_skills(named.chain(held.copied()))?;
    }
    Ok(parts)
}

fn end(core: &Core, earlier: &[WriteItem], given: Option<&NodeRef>) -> Result<End> {
    match given.and_then(|end| end.r#ref.as_ref()) {
        None => Err(Error::invalid("a link needs a source and a target")),
        Some(Ref::Node(text)) => core.node(text).map(End::Node),
        Some(&Ref::Item(index)) => {
            match earlier.get(index as usize).and_then(|it| it.content.as_ref()) {
                Some(Input::Stl(_) | Input::Link(_)) | None => Err(Error::invalid(format!(
                    "item {index} is not an earlier item that makes one node"
                ))),
                Some(_) => Ok(End::Item(index)),
            }
        }
    }
}
