//! Skills: which fact says how one runs, and the guard that leaves that to an admin.
//!
//! The choice reads only guarded facts and their marks. So the guard keeps other callers from
//! writing, changing or erasing such a fact, or anything that could supersede one.

use std::cmp::Reverse;

use prost_types::value::Kind as Json;
use prost_types::{Struct, Value};

use super::list::{Pager, sized};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::graph::{SKILL_NAMESPACE, flag};
use crate::pool::Set;
use crate::proto::v1::*;
use crate::state::Core;
use crate::text::{key, same_key};
use crate::{limits, values};

/// Confidences closer than this do not settle which of two facts of one moment is meant.
const CLOSE_CONFIDENCE: f64 = 0.02;
const SHOWN_FACTS: usize = 50;
const SHOWN_RUNS: u32 = 5;
const NAMED_IDS: usize = 10;

pub fn refuse_skill_change() -> Error {
    let message = "writing, superseding or erasing a fact with a skill's path, interpreter or \
                   executable flag needs the admin right";
    Error::new(ErrorKind::PermissionDenied, message)
}

pub(super) fn without_namespace(name: &str) -> &str {
    match name.split_once(':') {
        Some((namespace, rest)) if same_key(namespace, SKILL_NAMESPACE) => rest,
        _ => name,
    }
}

fn is_on(value: Option<&Value>) -> bool {
    value.is_some_and(|it| matches!(&*key(&values::display(it)), "true" | "1" | "yes" | "on"))
}

impl Core {
    /// Refuses a caller who is no admin if one of these memories bears on what a skill runs.
    pub(super) fn guard_skills(&self, slots: impl IntoIterator<Item = u32>) -> Result<()> {
        let mut bears = self.bears_on_a_skill();
        if !self.caller.admin && slots.into_iter().any(&mut bears) {
            return Err(refuse_skill_change());
        }
        Ok(())
    }

    /// A test of whether a memory is a guarded fact, names one as superseded or shares its key.
    pub(super) fn bears_on_a_skill(&self) -> impl FnMut(u32) -> bool + '_ {
        let graph = &self.graph;
        let mut plain_keys = Set::default();
        move |slot| {
            let mut named =
                graph.details(slot).supersedes.into_iter().flat_map(|it| graph.slot(it));
            let is_shared = |key| {
                let versions = graph.with_key(key);
                let shared =
                    !plain_keys.contains(key) && versions.iter().any(|&it| graph.is_guarded(it));
                if !shared {
                    plain_keys.insert(key);
                }
                shared
            };
            graph.is_guarded(slot)
                || named.any(|it| graph.is_guarded(it))
                || graph.key_of(slot).is_some_and(is_shared)
        }
    }

    /// The skill with a name of its own. Anyone may add an alias, so none counts.
    pub(super) fn skill_named(&self, name: &str) -> Option<u32> {
        let graph = &self.graph;
        let find = |name| graph.namesakes(name).find(|&it| graph.concepts.is_skill(it));
        // Stripping comes first, or a skill called `Skill:X` could stand in for `X`.
        find(without_namespace(name.trim()))
    }

    /// A skill's current guarded facts, or failing those its other current facts; best first.
    fn candidates(&self, concept: u32) -> Vec<u32> {
        let graph = &self.graph;
        let current = graph.outgoing(concept).filter(|&it| !graph.has(it, flag::SUPERSEDED));
        let (mut guarded, mut others): (Vec<u32>, Vec<u32>) =
            current.partition(|&it| graph.is_guarded(it));
        guarded.sort_by_cached_key(|&slot| {
            // The bits of numbers from 0 to 1 sort as the numbers do.
            let confidence = graph.confidence(slot).abs().to_bits();
            Reverse((self.is_executable(slot), confidence, graph.order(slot)))
        });
        others.reverse();
        if guarded.is_empty() { others } else { guarded }
    }

    fn is_executable(&self, slot: u32) -> bool {
        is_on(self.graph.content(slot).fields.get("executable"))
    }

    fn skill(&self, concept: u32) -> Option<Skill> {
        let (graph, candidates) = (&self.graph, self.candidates(concept));
        let &best = candidates.first()?;
        let rival = candidates.get(1).filter(|&&next| {
            self.is_executable(next)
                && graph.confidence(best) - graph.confidence(next) < CLOSE_CONFIDENCE
                && (graph.side_by_side(best, next)
                    || [best, next].map(|it| graph.date(it)) == [Some(graph.time_us(best)); 2])
        });
        let fields = graph.content(best).fields;
        let text = |name: &str| fields.get(name).map(values::display).unwrap_or_default().into();
        let timeout_s = fields.get("timeout_s").and_then(values::as_number);
        Some(Skill {
            name: graph.concepts.spelling(concept).to_owned(),
            fact_id: graph.memory_id(best).to_string(),
            target: graph.concepts.qualified(graph.rows[best as usize].target).into_owned(),
            path: text("path"),
            interpreter: text("interpreter"),
            description: text("description"),
            args_template: text("args_template"),
            timeout_s: timeout_s.filter(|it| it.is_finite() && *it > 0.0),
            executable: is_on(fields.get("executable")),
            stl_io: is_on(fields.get("stl_io")),
            rival_fact_id: rival.map(|&it| graph.memory_id(it).to_string()).unwrap_or_default(),
        })
    }

    fn find_skill(&self, name: &str) -> Result<(u32, Skill)> {
        limits::name("the skill's name", name)?;
        let found = self.skill_named(name).and_then(|it| Some((it, self.skill(it)?)));
        found.ok_or_else(|| Error::not_found(format!("there is no skill {}", quoted(name))))
    }

    pub fn list_skills(
        &self,
        request: SkillServiceListRequest,
    ) -> Result<SkillServiceListResponse> {
        let pager = Pager::standard(request.page_size, &request.page_token)?;
        limits::label("contains", &request.contains)?;
        let (all, part) = (&self.graph.concepts, key(&request.contains));
        let skills = all.slots().filter(|&it| all.is_skill(it));
        let skills = skills.filter_map(|it| Some(((0, all.number(it) as i64), self.skill(it)?)));
        let matches = skills.filter(|(_, it)| {
            [&it.name, &it.path, &it.description].iter().any(|text| key(text).contains(&part))
        });
        let page = pager.page(matches, sized);
        Ok(SkillServiceListResponse { skills: page.entries, next_page_token: page.next_token })
    }

    pub fn get_skill(&self, request: SkillServiceGetRequest) -> Result<SkillServiceGetResponse> {
        let (concept, skill) = self.find_skill(&request.name)?;
        let mut facts: Vec<u32> = self.graph.outgoing(concept).rev().collect();
        facts.sort_by_key(|&it| !self.graph.is_guarded(it));
        facts.truncate(SHOWN_FACTS);
        let (name, page_token) = (request.name, String::new());
        let runs = SkillServiceHistoryRequest { name, page_size: SHOWN_RUNS, page_token };
        Ok(SkillServiceGetResponse {
            skill: Some(skill),
            facts: self.preview(&facts, true),
            runs: self.skill_history(runs)?.runs,
        })
    }

    pub fn configure_skill(
        &mut self,
        request: SkillServiceConfigureRequest,
    ) -> Result<SkillServiceConfigureResponse> {
        let slot = self.fact_to_configure(&request.name, &request.fact_id)?;
        if request.timeout_s.is_some_and(|it| !(it.is_finite() && it >= 0.0)) {
            return Err(Error::invalid("timeout_s must be a number of seconds"));
        }
        let changes = [
            ("executable", request.executable.map(|it| it.to_string())),
            ("stl_io", request.stl_io.map(|it| it.to_string())),
            ("path", request.path),
            ("interpreter", request.interpreter),
            ("args_template", request.args_template),
            ("timeout_s", request.timeout_s.map(|it| it.to_string())),
        ];
        let fields = changes.into_iter().filter_map(|(name, given)| {
            let text = given?;
            let removed = text.is_empty() || (name, &*text) == ("timeout_s", "0");
            Some((
                name.into(),
                if removed { Json::NullValue(0).into() } else { values::text(text) },
            ))
        });
        let fact_id = self.graph.memory_id(slot).to_string();
        let modifiers = Some(Struct { fields: fields.collect() });
        let merge = MergeRequest { id: fact_id.clone(), modifiers, ..Default::default() };
        Ok(SkillServiceConfigureResponse { fact_id, revision: self.merge(merge)?.revision })
    }

    fn fact_to_configure(&self, name: &str, id: &str) -> Result<u32> {
        let (graph, (concept, _)) = (&self.graph, self.find_skill(name)?);
        if !id.is_empty() {
            let slot = self.memory(id)?;
            let missing = || Error::not_found(format!("{id} is no fact of {}", quoted(name)));
            return graph.outgoing(concept).find(|&it| it == slot).ok_or_else(missing);
        }
        let mut slots = self.candidates(concept);
        let has_path = |slot: &u32| graph.content(*slot).fields.contains_key("path");
        if slots.iter().any(has_path) {
            slots.retain(has_path);
        }
        if let [only] = slots[..] {
            return Ok(only);
        }
        let ids = self.ids(&slots[..slots.len().min(NAMED_IDS)]).join(", ");
        let message = format!("{} has several facts that could be meant: {ids}", quoted(name));
        Err(Error::new(ErrorKind::FailedPrecondition, message))
    }
}
