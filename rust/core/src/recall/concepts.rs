//! Ranks the concepts that the best memories hold, and groups them by community.

use super::Switches;
use super::cue::Source;
use super::field::Field;
use super::rank::{FOCUS, Ranking};
use super::spread::{BACKWARD, FORWARD};
use crate::graph::Holding;
use crate::ids::{NONE, Node};
use crate::pool::{Map, preload};
use crate::proto::v1::{Community, Explanation, Mechanism, PriorShare, RankedConcept};
use crate::state::Core;
use crate::text::composed;

/// For a concept that the question does not name.
const UNNAMED: f32 = 0.8;
/// The share of a concept's score that its elevation can add or take.
const GRAVITY: f32 = 0.1;
/// A community is folded if the first scores this many times as much.
const DOMINANCE: f64 = 3.0;
const LINKS_FOLLOWED: usize = 64;

pub struct RankedName {
    /// `NONE` for a name that only prose has.
    pub concept: u32,
    pub shown: RankedConcept,
}

struct Candidate {
    concept: u32,
    /// For a name in prose: the best memory that has it, and where.
    place: Option<(u32, Holding)>,
    is_named: bool,
}

/// Each candidate's strongest value in each column, and the entry that gave it.
struct Table {
    columns: usize,
    candidates: Vec<Candidate>,
    /// By concept, or for a name in prose by `NONE` and the name.
    places: Map<(u32, u32), usize>,
    values: Vec<(f32, u32)>,
}

impl Table {
    fn place(&mut self, concept: u32, place: Option<(u32, Holding)>) -> usize {
        let key = (concept, place.map_or(NONE, |(_, holding)| holding.name));
        *self.places.entry(key).or_insert_with(|| {
            self.candidates.push(Candidate { concept, place, is_named: false });
            self.values.resize(self.values.len() + self.columns, (0.0, NONE));
            self.candidates.len() - 1
        })
    }

    fn row(&mut self, place: usize) -> &mut [(f32, u32)] {
        &mut self.values[place * self.columns..][..self.columns]
    }

    fn raise(&mut self, place: usize, offered: impl Iterator<Item = (f32, u32)>) {
        for (own, offered) in self.row(place).iter_mut().zip(offered) {
            if offered.0 > own.0 {
                *own = offered;
            }
        }
    }
}

impl Field<'_> {
    /// The best concepts, and how many there were before the limit.
    pub fn rank_concepts(&mut self, ranking: &Ranking) -> (Vec<RankedName>, u32) {
        let (core, query) = (self.core, self.query);
        if query.concept_limit == 0 {
            return (Vec::new(), 0);
        }
        let mut table = self.gather(ranking);
        let factors = |candidate: &Candidate| {
            let Candidate { concept, is_named, .. } = *candidate;
            let gravity = f32::from(query.switches.on(Mechanism::Gravity)) * GRAVITY;
            [
                ("unnamed", if is_named { 1.0 } else { UNNAMED }),
                ("gravity", 1.0 + gravity * core.gravity.elevation(concept)),
                (
                    "focus",
                    if ranking.focus.contains(&Node::Concept(concept)) { FOCUS } else { 1.0 },
                ),
            ]
        };
        let rows = table.values.chunks(table.columns).zip(&table.candidates);
        let scores = rows.map(|(row, candidate)| {
            let sum: f32 = row.iter().map(|(value, _)| value).sum();
            factors(candidate).iter().fold(sum, |score, (_, factor)| score * factor)
        });
        let passes =
            |&(score, _): &(f32, usize)| score > 0.0 && f64::from(score) >= query.request.min_score;
        let mut best: Vec<(f32, usize)> = scores.zip(0..).filter(passes).collect();
        best.sort_unstable_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1)));

        let count = best.len() as u32;
        let shown = best.iter().take(query.concept_limit).map(|it| table.candidates[it.1].concept);
        let shown = shown.filter(|&concept| concept != NONE);
        self.graph.concepts.preload_spellings(shown.clone());
        preload(shown.map(|it| core.gravity.community(it, query.resolution).unwrap_or(0) as u32));
        let best = best.into_iter().take(query.concept_limit).map(|(score, place)| {
            let explanation = query.request.explain.then(|| {
                let row = table.row(place).to_vec();
                let mut sum: f32 = row.iter().map(|(value, _)| value).sum();
                let cues = row.into_iter().enumerate().filter(|(_, it)| it.0 > 0.0);
                let priors = factors(&table.candidates[place])
                    .into_iter()
                    .filter(|it| it.1 != 1.0)
                    .map(|(prior, factor)| {
                        let share = sum * (factor - 1.0);
                        sum += share;
                        PriorShare { prior: prior.to_owned(), share: share.into() }
                    });
                let cues =
                    cues.map(|(column, (share, entry))| self.cue_share(entry, column, share));
                Explanation { cues: cues.collect(), priors: priors.collect() }
            });
            let candidate = &table.candidates[place];
            let name = match candidate.place {
                None => self.graph.concepts.to_name(candidate.concept),
                Some((slot, holding)) => {
                    let name = composed(&self.graph.content(slot).text)[holding.span()].to_owned();
                    crate::proto::v1::ConceptName { name, ..Default::default() }
                }
            };
            let shown = RankedConcept {
                id: name.id,
                name: name.name,
                namespace: name.namespace,
                score: score.into(),
                seed: candidate.is_named,
                community: core.gravity.community(candidate.concept, query.resolution).unwrap_or(0),
                explanation,
            };
            RankedName { concept: candidate.concept, shown }
        });
        (best.collect(), count)
    }

    /// For each cue, a concept takes the strongest value among the memories that hold it.
    fn gather(&mut self, ranking: &Ranking) -> Table {
        let (graph, question, matcher) = (self.graph, self.question, &self.query.matcher);
        let room = 2 * ranking.memories.len();
        let mut table = Table {
            columns: self.columns,
            candidates: Vec::with_capacity(room),
            places: Map::with_capacity_and_hasher(room, Default::default()),
            values: Vec::with_capacity(room * self.columns),
        };
        let mut values = Vec::with_capacity(self.columns);
        for memory in &ranking.memories {
            // The values carry the memory's priors, so that they add up to its score.
            let sum = self.at(memory.entry).sum;
            values.clear();
            values.extend(
                self.values(memory.entry).iter().map(|it| (it / sum * memory.score, memory.entry)),
            );
            if sum == 0.0 {
                values[0] = (memory.score, memory.entry);
            }
            for holding in graph.holdings(memory.slot) {
                let mut raise = |concept, place| {
                    let place = table.place(concept, place);
                    table.candidates[place].is_named |=
                        concept == NONE && question.names.contains(&holding.name);
                    table.raise(place, values.iter().copied());
                };
                if holding.concept != NONE {
                    raise(holding.concept, None);
                } else if graph.concepts.named(holding.name).next().is_some() {
                    let meant = graph
                        .concepts
                        .named(holding.name)
                        .filter(|it| !question.shunned.contains(it));
                    meant.for_each(|concept| raise(concept, None));
                } else if graph.concepts.aliased(holding.name).next().is_none() {
                    raise(NONE, Some((memory.slot, holding)));
                }
            }
        }
        let is_narrowed = matcher.narrows || matcher.as_of.is_some();
        for (index, cue) in question.cues.iter().enumerate() {
            let Source::Name { concepts, .. } = &cue.source else { continue };
            for &concept in concepts {
                if !is_narrowed || table.places.contains_key(&(concept, NONE)) {
                    let place = table.place(concept, None);
                    table.candidates[place].is_named = true;
                    let own = &mut table.row(place)[self.column(index)].0;
                    *own = own.max(cue.held_value(true) * ranking.scale);
                }
            }
        }
        if !is_narrowed && !graph.links.is_empty() {
            self.follow_links(&mut table);
        }
        table
    }

    /// Concepts that are linked to each other need no memory between them.
    fn follow_links(&self, table: &mut Table) {
        let links = &self.graph.links;
        for place in 0..table.candidates.len() {
            let node = Node::Concept(table.candidates[place].concept);
            let forward =
                links.from(node).take(LINKS_FOLLOWED).map(|(to, it)| (to, it as f32 * FORWARD));
            let backward =
                links.to(node).take(LINKS_FOLLOWED).map(|(to, it)| (to, it as f32 * BACKWARD));
            for (other, share) in forward.chain(backward).filter(|&(_, share)| share > 0.0) {
                let Some(concept) = other.concept() else { continue };
                let (row, other) = (table.row(place).to_vec(), table.place(concept, None));
                table.raise(other, row.into_iter().map(|(value, entry)| (value * share, entry)));
            }
        }
    }
}

impl Core {
    pub(super) fn communities(
        &self,
        concepts: &[RankedConcept],
        switches: Switches,
    ) -> Vec<Community> {
        let mut communities: Vec<Community> = Vec::new();
        for (concept, index) in concepts.iter().zip(0..).filter(|(it, _)| it.community != 0) {
            let place =
                communities.iter().position(|it| it.id == concept.community).unwrap_or_else(|| {
                    let hub = self.graph.concepts.slot(concept.community);
                    communities.push(Community {
                        id: concept.community,
                        name: hub
                            .map_or(&*concept.name, |hub| self.graph.concepts.spelling(hub))
                            .to_owned(),
                        score: concept.score,
                        concepts: Vec::new(),
                        folded: switches.on(Mechanism::CommunityFilter)
                            && concept.score * DOMINANCE < concepts[0].score,
                    });
                    communities.len() - 1
                });
            communities[place].concepts.push(index);
            communities[place].folded &= !concept.seed;
        }
        communities
    }
}
