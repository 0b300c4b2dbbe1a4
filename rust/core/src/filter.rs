//! The one filter that serves every read, Watch and Forget.

use std::ops::Range;

use prost_types::Value;
use prost_types::value::Kind as Json;

use crate::error::{Error, Result};
use crate::graph::flag;
use crate::ids::{Id, NONE};
use crate::pool::Set;
use crate::proto::v1::{Filter, Kind};
use crate::state::Core;
use crate::text::{key, same_key};
use crate::values::{self, Fields};
use crate::{limits, time};

/// A filter with its names looked up. For each field, `None` lets everything pass.
#[derive(Default)]
pub struct Matcher {
    pub as_of: Option<i64>,
    /// What the ids, keys and concepts leave, in order.
    slots: Option<Vec<u32>>,
    kinds: Option<Set<Kind>>,
    key_prefix: Option<String>,
    namespaces: Option<Set<String>>,
    relations: Option<Set<u32>>,
    speakers: Option<Set<u32>>,
    threads: Option<Set<u32>>,
    pub sources: Option<Set<String>>,
    metadata: Option<Fields>,
    holds: Option<Range<i64>>,
    recorded: Option<Range<i64>>,
    pinned: Option<bool>,
    superseded: Option<bool>,
    dormant: Option<bool>,
    min_confidence: Option<f64>,
    max_salience: Option<f64>,
    /// Whether any field is set.
    pub narrows: bool,
}

fn listed<T, U: Eq + std::hash::Hash>(
    list: &[T],
    look_up: impl FnMut(&T) -> Option<U>,
) -> Option<Set<U>> {
    (!list.is_empty()).then(|| list.iter().filter_map(look_up).collect())
}

type Bound = (&'static str, Option<prost_types::Timestamp>);

fn period(start: Bound, end: Bound) -> Result<Option<Range<i64>>> {
    let (start, end) = (time::from_proto(start.0, start.1)?, time::from_proto(end.0, end.1)?);
    Ok(start.or(end).map(|_| start.unwrap_or(i64::MIN)..end.unwrap_or(i64::MAX)))
}

impl Matcher {
    pub fn new(core: &Core, filter: Option<Filter>, as_of: Option<i64>) -> Result<Self> {
        let Some(mut filter) = filter else { return Ok(Self { as_of, ..Self::default() }) };
        filter.metadata.take_if(|metadata| metadata.fields.is_empty());
        let narrows = filter != Filter::default();
        let graph = &core.graph;
        let Filter {
            ids, keys, concepts, namespaces, relations, speakers, threads, sources, ..
        } = &filter;
        for list in [ids, keys, concepts, namespaces, relations, speakers, threads, sources] {
            limits::at_most("a list of the filter", list.len(), limits::FILTER_ENTRIES, "entries")?;
            list.iter().try_for_each(|entry| limits::label("an entry of the filter", entry))?;
        }
        limits::at_most("the filter", concepts.len(), limits::LIST_ENTRIES, "concepts")?;
        limits::label("key_prefix", &filter.key_prefix)?;
        limits::at_most("kinds", filter.kinds.len(), limits::FILTER_ENTRIES, "entries")?;
        let kinds = filter.kinds.iter().map(|&kind| match limits::known("kinds", kind)? {
            Kind::Unspecified => Err(Error::invalid("kinds has an unspecified kind")),
            kind => Ok(kind),
        });
        let kinds = kinds.collect::<Result<Vec<Kind>>>()?;
        let share = |what, it: Option<f64>| it.map(|it| limits::within(what, it, 0.0..=1.0));

        let by_id = listed(ids, |id| graph.memory_of(graph.node(Id::parse(id)?)?));
        let by_key = (!keys.is_empty())
            .then(|| keys.iter().flat_map(|key| graph.with_key(key)).copied().collect());
        let by_concept = (!concepts.is_empty())
            .then(|| concepts.iter().flat_map(|name| core.touching(name)).collect());
        let slots = [by_id, by_key, by_concept].into_iter().flatten().reduce(|a, b| &a & &b);
        let mut slots = slots.map(|slots: Set<u32>| slots.into_iter().collect::<Vec<_>>());
        slots.iter_mut().for_each(|slots| slots.sort_unstable());

        Ok(Self {
            as_of,
            slots,
            kinds: listed(&kinds, |&kind| Some(kind)),
            namespaces: listed(namespaces, |namespace| Some(key(namespace))),
            relations: listed(relations, |relation| graph.find_relation(relation)),
            speakers: listed(speakers, |speaker| graph.find_name(speaker)),
            threads: listed(threads, |thread| graph.thread_names.find(thread.as_bytes())),
            sources: listed(sources, |source| Some(source.clone())),
            holds: period(("start_time", filter.start_time), ("end_time", filter.end_time))?,
            recorded: period(
                ("start_create_time", filter.start_create_time),
                ("end_create_time", filter.end_create_time),
            )?,
            pinned: filter.pinned,
            superseded: filter.superseded,
            dormant: filter.dormant,
            min_confidence: share("min_confidence", filter.min_confidence).transpose()?,
            max_salience: share("max_salience", filter.max_salience).transpose()?,
            key_prefix: Some(filter.key_prefix).filter(|prefix| !prefix.is_empty()),
            metadata: Some(values::checked("the filter's metadata", filter.metadata, false)?)
                .filter(|fields| !fields.is_empty()),
            narrows,
        })
    }

    /// Every memory that matches, in the order written.
    pub fn all<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = u32> + 'a {
        let everything = self.slots.is_none().then(|| core.graph.slots());
        let candidates =
            self.slots.iter().flatten().copied().chain(everything.into_iter().flatten());
        candidates.filter(|&slot| self.matches(core, slot))
    }

    /// The only memories that can match, if the filter names them.
    pub fn named(&self) -> Option<&[u32]> {
        self.slots.as_deref()
    }

    #[inline]
    pub fn matches(&self, core: &Core, slot: u32) -> bool {
        self.as_of.is_none_or(|as_of| core.graph.time_us(slot) <= as_of)
            && (!self.narrows || self.passes(core, slot))
    }

    fn passes(&self, core: &Core, slot: u32) -> bool {
        fn test<T>(field: &Option<T>, passes: impl FnOnce(&T) -> bool) -> bool {
            field.as_ref().is_none_or(passes)
        }
        let graph = &core.graph;
        let (kind, prose) = (graph.kind(slot), graph.prose(slot));
        let trace = || core.trace(graph.node_of(slot));
        test(&self.slots, |slots| slots.binary_search(&slot).is_ok())
            && test(&self.kinds, |kinds| kinds.contains(&kind))
            && test(&self.holds, |period| period.contains(&graph.time_us(slot)))
            && test(&self.recorded, |period| period.contains(&graph.stamps.get(slot).time_us))
            && test(&self.pinned, |&it| it == graph.has(slot, flag::PINNED))
            && test(&self.superseded, |&it| it == graph.successor_at(slot, self.as_of).is_some())
            && test(&self.min_confidence, |&least| graph.confidence(slot) >= least)
            && test(&self.speakers, |all| all.contains(&prose.map_or(NONE, |it| it.speaker)))
            && test(&self.threads, |all| all.contains(&prose.map_or(NONE, |it| it.thread)))
            && test(&self.relations, |all| {
                kind == Kind::Fact && all.contains(&graph.relation(slot))
            })
            && test(&self.key_prefix, |it| {
                graph.key_of(slot).is_some_and(|key| key.starts_with(it))
            })
            && test(&self.dormant, |&it| it == core.is_dormant(slot, &trace()))
            && test(&self.max_salience, |&most| core.salience(slot, &trace()) <= most)
            && test(&self.namespaces, |all| {
                graph.concepts_of(slot).any(|it| all.contains(&key(graph.concepts.namespace(it))))
            })
            && test(&self.sources, |all| {
                graph.details(slot).sources.iter().any(|it| all.contains(it))
            })
            && test(&self.metadata, |wanted| {
                let metadata = graph.metadata(slot);
                wanted.iter().all(|(key, it)| metadata.get(key).is_some_and(|own| admits(it, own)))
            })
    }
}

fn admits(wanted: &Value, own: &Value) -> bool {
    match &wanted.kind {
        Some(Json::ListValue(any)) => any.values.contains(own),
        _ => wanted == own,
    }
}

impl Core {
    /// The memories that join a concept, are about it, or name it in their text.
    fn touching(&self, text: &str) -> Vec<u32> {
        let (graph, all) = (&self.graph, &self.graph.concepts);
        let concepts = graph.find_concepts(text);
        let mut slots: Vec<u32> = concepts.iter().flat_map(|&it| graph.memories_of(it)).collect();
        if concepts.is_empty() {
            slots.append(&mut graph.naming(text));
        }
        for &concept in &concepts {
            let spelling = all.spelling(concept);
            // Prose does not say which namesake it means.
            if graph.namesakes(spelling).all(|namesake| concepts.contains(&namesake)) {
                slots.append(&mut graph.naming(if same_key(text, spelling) {
                    text
                } else {
                    spelling
                }));
            }
            slots.extend(all.aliases(concept).iter().flat_map(|alias| graph.naming(alias)));
        }
        slots
    }
}
