//! Paged reads. A page token is the place of the last entry, so writes in between shift nothing.

use std::collections::BTreeMap;

use prost::Message;

use super::pattern::Pattern;
use crate::error::{Error, Result};
use crate::filter::Matcher;
use crate::graph::{RELATION_FIELDS, flag, lead};
use crate::ids::NONE;
use crate::pool::Map;
use crate::proto::store::v1::Content;
use crate::proto::v1::*;
use crate::state::Core;
use crate::text::{key, same_key};
use crate::values::{self, Fields};
use crate::{limits, render, time};

/// Sets of modifiers that a search by pattern keeps decoded.
const KNOWN_MODIFIERS: usize = 64;
const CONFLICT_FACTS: usize = 20;
const GRAPH_PAGE_SIZE: u32 = 1_000_000;
/// Modifiers of which one pair has one value at a time.
const CONFLICTING_FIELDS: [&str; 6] = ["status", "phase", "rule", "tense", "necessity", "modality"];

/// Where an entry sorts.
type Place = (i64, i64);

pub(super) struct Pager {
    size: usize,
    after: Option<Place>,
}

pub(super) struct Page<T> {
    pub entries: Vec<T>,
    pub next_token: String,
    total: u32,
}

impl Pager {
    fn new(size: u32, token: &str, default: u32, limit: u32) -> Result<Self> {
        let size = limits::count("page_size", Some(size).filter(|&it| it > 0), default, limit)?;
        let place =
            || token.split_once('.').and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
        let after = (!token.is_empty())
            .then(|| place().ok_or_else(|| Error::invalid("page_token is malformed")));
        Ok(Self { size, after: after.transpose()? })
    }

    pub fn standard(size: u32, token: &str) -> Result<Self> {
        Self::new(size, token, 100, limits::PAGE_SIZE)
    }

    /// The next of some matches. `show` makes an entry and gives its size in bytes.
    pub fn page<M, T>(
        &self,
        matches: impl Iterator<Item = (Place, M)>,
        mut show: impl FnMut(M) -> (T, usize),
    ) -> Page<T> {
        let mut total = 0;
        let counted = matches.inspect(|_| total += 1);
        let mut rest: Vec<_> = counted.filter(|(place, _)| Some(*place) > self.after).collect();
        let left = rest.len();
        if left > self.size {
            rest.select_nth_unstable_by_key(self.size, |(place, _)| *place);
            rest.truncate(self.size);
        }
        rest.sort_unstable_by_key(|(place, _)| *place);
        let (mut entries, mut bytes, mut last) = (Vec::new(), 0, (0, 0));
        for (place, each) in rest {
            let (entry, size) = show(each);
            bytes += size;
            if bytes > limits::PAGE_BYTES && !entries.is_empty() {
                break;
            }
            entries.push(entry);
            last = place;
        }
        let next_token = (entries.len() < left).then(|| format!("{}.{}", last.0, last.1));
        Page { entries, next_token: next_token.unwrap_or_default(), total }
    }
}

pub(super) fn sized<M: Message>(message: M) -> (M, usize) {
    let size = message.encoded_len();
    (message, size)
}

impl Core {
    fn written_place(&self, slot: u32) -> Place {
        (0, self.graph.numbers.number(slot) as i64)
    }

    pub fn list_memories(&self, request: ListMemoriesRequest) -> Result<ListMemoriesResponse> {
        let pager = Pager::standard(request.page_size, &request.page_token)?;
        let order = limits::known("order", request.order)?;
        let mut pattern = Pattern::compile(&request.pattern)?;
        let as_of = time::from_proto("as_of", request.as_of)?;
        let matcher = Matcher::new(self, request.filter, as_of)?;
        let (is_narrowed, mut modifiers) =
            (matcher.narrows || as_of.is_some() || pattern.is_some(), Map::default());
        let fits =
            |&slot: &u32| pattern.as_mut().is_none_or(|it| self.fits(it, slot, &mut modifiers));
        let place = |slot: u32| {
            let (time_us, (_, number)) = (self.graph.time_us(slot), self.written_place(slot));
            match order {
                Order::Oldest => (time_us, number),
                Order::Newest => (-time_us, -number),
                Order::Written | Order::Unspecified => (0, number),
            }
        };
        let (placed, show) = (|slot| (place(slot), slot), |slot| sized(self.item(slot, as_of)));
        let page = if is_narrowed {
            pager.page(matcher.all(self).filter(fits).map(placed), show)
        } else {
            // One more than a page tells whether there is another.
            let next = self.in_order(order).into_iter().flat_map(|slots| {
                slots.map(placed).skip_while(|it| Some(it.0) <= pager.after).take(pager.size + 1)
            });
            Page { total: self.graph.memory_count(), ..pager.page(next, show) }
        };
        pattern.iter().try_for_each(Pattern::within_budget)?;
        Ok(ListMemoriesResponse {
            memories: page.entries,
            next_page_token: page.next_token,
            total_size: page.total,
            revision: self.meta.revision,
        })
    }

    /// All memories, as lists that are each in an order.
    fn in_order(&self, order: Order) -> Vec<Box<dyn Iterator<Item = u32> + '_>> {
        let graph = &self.graph;
        let dated = graph.dated.iter().map(|&(_, slot)| slot);
        let undated = graph.slots().filter(|&slot| !graph.has(slot, flag::DATED));
        let undated_count = graph.memory_count() as usize - graph.dated.len();
        match order {
            Order::Oldest => vec![Box::new(dated), Box::new(undated.take(undated_count))],
            Order::Newest => {
                vec![Box::new(dated.rev()), Box::new(undated.rev().take(undated_count))]
            }
            Order::Written | Order::Unspecified => vec![Box::new(graph.slots())],
        }
    }

    /// Whether a pattern is in a memory's text or fields. `known` keeps the modifiers that facts
    /// may share, each set with whether it has the pattern.
    fn fits<'a>(
        &'a self,
        pattern: &mut Pattern,
        slot: u32,
        known: &mut Map<&'a [u8], (Content, bool)>,
    ) -> bool {
        let mut read = || {
            let content = self.graph.content(slot);
            let in_fields = content.fields.values().any(|it| pattern.matches(&values::display(it)));
            (content, in_fields)
        };
        let kind = self.graph.kind(slot);
        let (content, in_fields) = if kind == Kind::Fact {
            if known.len() == KNOWN_MODIFIERS {
                known.clear();
            }
            &*known.entry(self.graph.encoded(slot).0).or_insert_with(read)
        } else {
            &read()
        };
        *in_fields
            || match kind {
                Kind::Episode => pattern.matches(&content.text),
                _ => pattern.matches(&self.text_from(slot, content)),
            }
    }

    pub fn list_concepts(&self, request: ListConceptsRequest) -> Result<ListConceptsResponse> {
        let pager = Pager::standard(request.page_size, &request.page_token)?;
        limits::optional_name("contains", &request.contains)?;
        limits::optional_name("the namespace", &request.namespace)?;
        let wanted = values::checked("attributes", request.attributes, false)?;
        let (graph, all, part) = (&self.graph, &self.graph.concepts, key(&request.contains));
        let mut attribute_counts = BTreeMap::new();
        let matches = all.slots().filter(|&concept| {
            let mut names =
                all.aliases(concept).iter().map(String::as_str).chain([all.spelling(concept)]);
            if !(request.namespace.is_empty()
                || same_key(all.namespace(concept), &request.namespace))
                || !(part.is_empty() || names.any(|name| key(name).contains(&part)))
            {
                return false;
            }
            let own = all.card(concept).map(|card| graph.content(card).fields).unwrap_or_default();
            let has = |(name, value)| {
                let equal =
                    |own| values::is_null(value) || values::display(own) == values::display(value);
                own.get::<String>(name).is_some_and(equal)
            };
            let fits = wanted.iter().all(has) && !(request.with_attributes_only && own.is_empty());
            for name in own.into_keys().filter(|_| fits) {
                *attribute_counts.entry(name).or_default() += 1;
            }
            fits
        });
        let matches = matches.map(|concept| ((0, all.number(concept) as i64), concept));
        let page = pager.page(matches, |concept| sized(self.concept(concept)));
        Ok(ListConceptsResponse {
            concepts: page.entries,
            next_page_token: page.next_token,
            total_size: page.total,
            attribute_counts,
            revision: self.meta.revision,
        })
    }

    pub fn list_aliases(&self, request: ListAliasesRequest) -> Result<ListAliasesResponse> {
        let all = &self.graph.concepts;
        let matches = all.slots().flat_map(|concept| {
            let places = (0..).map(move |index| (all.number(concept) as i64, index));
            places.zip(all.aliases(concept).iter().map(move |alias| (concept, alias)))
        });
        let page = Pager::standard(request.page_size, &request.page_token)?.page(
            matches,
            |(concept, alias)| {
                sized(Alias { alias: alias.clone(), concept: Some(all.to_name(concept)) })
            },
        );
        Ok(ListAliasesResponse { aliases: page.entries, next_page_token: page.next_token })
    }

    pub fn list_conflicts(&self, request: ListConflictsRequest) -> Result<ListConflictsResponse> {
        let pager = Pager::standard(request.page_size, &request.page_token)?;
        let matcher = Matcher::new(self, request.filter, None)?;
        let graph = &self.graph;
        let pair = |slot: u32| (graph.rows[slot as usize].source, graph.rows[slot as usize].target);
        let mut facts: Vec<u32> =
            graph.facts().filter(|&it| !graph.has(it, flag::SUPERSEDED)).collect();
        facts.sort_by_key(|&slot| pair(slot));
        let mut conflicts: Vec<(usize, Vec<u32>)> =
            graph.rival_targets().map(|all| (0, all)).collect();
        for parallel in facts.chunk_by(|&a, &b| pair(a) == pair(b)).filter(|all| all.len() > 1) {
            let modifiers: Vec<Fields> =
                parallel.iter().map(|&it| graph.content(it).fields).collect();
            for (index, field) in CONFLICTING_FIELDS.into_iter().enumerate() {
                // Two relations between one pair may well have two rules.
                let mut rivals: BTreeMap<String, Vec<(u32, String)>> = BTreeMap::new();
                for (&slot, fields) in parallel.iter().zip(&modifiers) {
                    let Some(value) = fields.get(field) else { continue };
                    let relation = lead(fields).filter(|(lead, _)| RELATION_FIELDS[*lead] != field);
                    let relation = relation.map(|(_, relation)| key(&relation)).unwrap_or_default();
                    rivals.entry(relation).or_default().push((slot, key(&values::display(value))));
                }
                let differing =
                    rivals.into_values().filter(|all| all.iter().any(|it| it.1 != all[0].1));
                conflicts.extend(
                    differing.map(|all| (index + 1, all.into_iter().map(|it| it.0).collect())),
                );
            }
        }
        let matches = conflicts
            .into_iter()
            .filter(|(_, all)| all.iter().any(|&it| matcher.matches(self, it)));
        let matches = matches
            .map(|(field, all)| ((self.written_place(all[0]).1, field as i64), (field, all)));
        let page = pager.page(matches, |(field, all)| {
            sized(Conflict {
                field: field
                    .checked_sub(1)
                    .map_or("target", |it| CONFLICTING_FIELDS[it])
                    .to_owned(),
                facts: all.iter().take(CONFLICT_FACTS).map(|&slot| self.item(slot, None)).collect(),
            })
        });
        Ok(ListConflictsResponse {
            conflicts: page.entries,
            next_page_token: page.next_token,
            total_size: page.total,
        })
    }

    pub fn get_graph(&self, request: GetGraphRequest) -> Result<GetGraphResponse> {
        let pager = Pager::new(request.page_size, &request.page_token, 10_000, GRAPH_PAGE_SIZE)?;
        let matcher = Matcher::new(self, request.filter, None)?;
        let graph = &self.graph;
        let facts = matcher.all(self).filter(|&slot| graph.kind(slot) == Kind::Fact);
        let page = pager.page(facts.map(|slot| (self.written_place(slot), slot)), |slot| (slot, 0));
        let mut edges = GetGraphResponse { next_page_token: page.next_token, ..Default::default() };
        let mut indexes = vec![NONE; graph.concepts.len() as usize];
        let mut relations: Map<&[u8], String> = Map::default();
        for slot in page.entries {
            let row = &graph.rows[slot as usize];
            for (concept, ends) in
                [(row.source, &mut edges.sources), (row.target, &mut edges.targets)]
            {
                if indexes[concept as usize] == NONE {
                    indexes[concept as usize] = edges.concepts.len() as u32;
                    edges.concepts.push(graph.concepts.to_name(concept));
                }
                ends.push(indexes[concept as usize]);
            }
            edges.confidences.push(graph.confidence(slot));
            let relation = || render::relation(&graph.content(slot).fields);
            edges
                .relations
                .push(relations.entry(graph.encoded(slot).0).or_insert_with(relation).clone());
        }
        Ok(edges)
    }
}
