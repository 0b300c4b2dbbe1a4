//! Changes to what is already stored: merging modifiers, pinning and aliases.

use super::parts::{Parts, stl_fields};
use super::plan::alias_taken;
use super::skills::refuse_skill_change;
use crate::error::{Error, Result, quoted};
use crate::graph::flag;
use crate::ids::Node;
use crate::pool::Map;
use crate::proto::v1::*;
use crate::state::Core;
use crate::text::same_key;
use crate::values::Fields;
use crate::{limits, stl, values};

impl Core {
    pub fn merge(&mut self, request: MergeRequest) -> Result<MergeResponse> {
        let mut merged: Map<u32, Parts> = Map::default();
        let mut slots = Vec::new();
        let mut lay = |slot: u32, modifiers: Fields| {
            let graph = &self.graph;
            let parts = merged.entry(slot).or_insert_with(|| Parts {
                time_us: graph.date(slot),
                content: graph.content(slot),
                details: graph.details(slot),
            });
            self.guard_skills([slot])?;
            parts.apply_modifiers(modifiers)?;
            let is_skill = graph.concepts.is_skill(graph.rows[slot as usize].source);
            if is_skill && !self.caller.admin && parts.is_guarded() {
                return Err(refuse_skill_change());
            }
            slots.push(slot);
            parts.checked_size().map(drop)
        };
        if request.id.is_empty() == request.stl.is_empty() {
            return Err(Error::invalid("give either STL, or an id and modifiers"));
        } else if request.stl.is_empty() {
            let slot = self.memory(&request.id)?;
            if self.graph.kind(slot) != Kind::Fact {
                return Err(Error::invalid(format!("{} is not a fact", quoted(&request.id))));
            }
            lay(slot, values::checked("modifiers", request.modifiers, false)?)?;
        }
        let statements = stl::parse(&request.stl)?.statements;
        limits::at_most("the text", statements.len(), limits::LIST_ENTRIES, "statements")?;
        for statement in statements {
            let slot = self.newest_fact(&statement.source, &statement.target);
            let laid = slot.and_then(|slot| lay(slot, stl_fields(statement.modifiers)));
            laid.map_err(|error| error.on_line(statement.line))?;
        }
        for slot in &slots {
            if let Some(parts) = merged.remove(slot) {
                self.rewrite(*slot, &parts.to_body());
            }
        }
        Ok(MergeResponse { ids: self.ids(&slots), revision: self.seal("Merge") })
    }

    fn newest_fact(&self, source: &stl::Anchor, target: &stl::Anchor) -> Result<u32> {
        let facts = self.current_facts(&source.to_string(), &target.to_string())?;
        Ok(facts.into_iter().fold(0, u32::max))
    }

    /// The current facts from one name's concepts to another's. There is at least one.
    pub(super) fn current_facts(&self, source: &str, target: &str) -> Result<Vec<u32>> {
        let (graph, sources, targets) =
            (&self.graph, self.concepts(source)?, self.concepts(target)?);
        let facts: Vec<u32> = (sources.into_iter().flat_map(|source| graph.outgoing(source)))
            .filter(|&slot| targets.contains(&graph.rows[slot as usize].target))
            .filter(|&slot| !graph.has(slot, flag::SUPERSEDED))
            .collect();
        if facts.is_empty() {
            let (source, target) = (quoted(source), quoted(target));
            return Err(Error::not_found(format!(
                "no current fact leads from {source} to {target}"
            )));
        }
        Ok(facts)
    }

    pub fn pin(&mut self, request: PinRequest) -> Result<PinResponse> {
        limits::at_most("ids", request.ids.len(), limits::LIST_ENTRIES, "entries")?;
        let nodes = request.ids.iter().map(|id| self.node(id)).collect::<Result<Vec<_>>>()?;
        let pinned = !request.unpin;
        for node in nodes {
            let slot = match (self.graph.memory_of(node), node) {
                (Some(slot), _) => slot,
                (None, Node::Concept(concept)) if pinned => {
                    self.define(concept, Parts::default(), false)
                }
                _ => continue,
            };
            let mut details = self.graph.details(slot);
            if std::mem::replace(&mut details.pinned, pinned) != pinned {
                self.graph.set_details(slot, &details);
                self.memory_changed(slot, Effect::Updated);
                // Or else unpinning would make an old memory dormant at once.
                self.freshen(node);
            }
        }
        Ok(PinResponse { revision: self.seal("Pin") })
    }

    pub fn add_alias(&mut self, request: AddAliasRequest) -> Result<AddAliasResponse> {
        limits::name("the alias", &request.alias)?;
        let node = self.node(&request.concept)?;
        let Node::Concept(concept) = node else {
            return Err(Error::invalid(format!("{} is not a concept", quoted(&request.concept))));
        };
        if self.graph.alias_of(&request.alias).is_some_and(|other| other != concept) {
            return Err(alias_taken(&request.alias));
        }
        let count = self.graph.concepts.aliases(concept).len() + 1;
        limits::at_most("the concept", count, limits::LIST_ENTRIES, "aliases")?;
        self.alias(concept, request.alias.trim());
        let concept_id = self.graph.id(node).to_string();
        Ok(AddAliasResponse { concept_id, revision: self.seal("AddAlias") })
    }

    /// Gives a concept an alias, unless that is taken or is its own name.
    pub(crate) fn alias(&mut self, concept: u32, alias: &str) {
        let is_own = same_key(alias, self.graph.concepts.spelling(concept));
        if !is_own && self.graph.alias_of(alias).is_none() {
            self.graph.add_alias(concept, alias);
            self.concept_changed(concept, Effect::Updated);
        }
    }

    pub fn remove_alias(&mut self, request: RemoveAliasRequest) -> Result<RemoveAliasResponse> {
        limits::name("the alias", &request.alias)?;
        let missing = || Error::not_found(format!("there is no alias {}", quoted(&request.alias)));
        let concept = self.graph.remove_alias(&request.alias).ok_or_else(missing)?;
        self.concept_changed(concept, Effect::Updated);
        Ok(RemoveAliasResponse { revision: self.seal("RemoveAlias") })
    }
}
