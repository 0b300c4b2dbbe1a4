//! Recall: each cue of a question spreads on its own, and the cues are summed.
//!
//! `reader` and `question` find the cues, `field` matches them, `spread` passes them along links,
//! `fit` and `rank` weigh the sums, `concepts` ranks the names that the best memories hold, and
//! `explain` says why. docs/recall.md gives the reasons for the constants.

mod concepts;
mod cue;
mod dates;
mod explain;
mod field;
mod fit;
mod leaders;
mod learn;
mod outline;
mod question;
mod rank;
mod reader;
mod spread;
mod strength;

use self::field::Field;
use self::learn::Use;
use self::question::Question;
use crate::error::Result;
use crate::filter::Matcher;
use crate::proto::v1::propagate_response::Event;
use crate::proto::v1::*;
use crate::state::Core;
use crate::{limits, time};

const DEFAULT_LIMIT: u32 = 10;
/// How many of the best memories spread, lend their names to the concepts, and learn.
const BEST: usize = 20;

/// The mechanisms that are on.
#[derive(Clone, Copy)]
struct Switches(u32);

impl Switches {
    const ALL: Self = Self(u32::MAX);

    fn new(request: &RecallRequest) -> Result<Self> {
        use Mechanism::*;
        let legacy = [Recency, MultiSeed, ContextAnchor, EdgeFallback, CommunityFilter];
        let legacy = legacy.into_iter().filter(|_| request.legacy).map(Ok);
        let mut off = request.disable.iter().map(|&it| limits::known("disable", it)).chain(legacy);
        off.try_fold(Self::ALL, |on, it: Result<Mechanism>| Ok(Self(on.0 & !(1 << it? as u32))))
    }

    fn on(self, mechanism: Mechanism) -> bool {
        self.0 & 1 << mechanism as u32 != 0
    }
}

/// A request, checked.
struct Query {
    request: RecallRequest,
    limit: usize,
    concept_limit: usize,
    resolution: usize,
    switches: Switches,
    matcher: Matcher,
}

impl Query {
    fn new(core: &Core, mut request: RecallRequest) -> Result<Self> {
        limits::at_most("the question", request.question.len(), limits::QUESTION_BYTES, "bytes")?;
        limits::label("the thread", &request.thread)?;
        limits::within("min_score", request.min_score, 0.0..=100.0)?;
        cue::check_external(&request.cues)?;
        outline::check(&request)?;
        let as_of = time::from_proto("as_of", request.as_of)?;
        Ok(Self {
            limit: limits::count("limit", request.limit, DEFAULT_LIMIT, limits::RESULTS)?,
            concept_limit: limits::count(
                "concept_limit",
                request.concept_limit,
                DEFAULT_LIMIT,
                limits::RESULTS,
            )?,
            resolution: match limits::known("resolution", request.resolution)? {
                Resolution::Coarse => 0,
                Resolution::Medium | Resolution::Unspecified => 1,
                Resolution::Fine => 2,
            },
            switches: Switches::new(&request)?,
            matcher: Matcher::new(core, request.filter.take(), as_of)?,
            request,
        })
    }

    fn most_results(&self) -> usize {
        self.limit + self.concept_limit * (1 + self.request.outline_limit() as usize)
    }

    /// How many memories are ranked.
    fn depth(&self) -> usize {
        BEST.max(self.limit).max(self.concept_limit)
    }
}

impl Core {
    pub fn recall(&mut self, request: RecallRequest) -> Result<RecallResponse> {
        let query = Query::new(self, request)?;
        Ok(self.answer(&query, None))
    }

    pub fn batch_recall(&mut self, request: BatchRecallRequest) -> Result<BatchRecallResponse> {
        limits::at_most("the batch", request.requests.len(), limits::LIST_ENTRIES, "questions")?;
        let checked = request.requests.into_iter().enumerate().map(|(index, request)| {
            Query::new(self, request).map_err(|error| error.at(format_args!("question {index}")))
        });
        let queries = checked.collect::<Result<Vec<Query>>>()?;
        let results: usize = queries.iter().map(Query::most_results).sum();
        limits::at_most("the batch", results, limits::BATCH_RESULTS, "results")?;
        Ok(BatchRecallResponse {
            responses: queries.iter().map(|it| self.answer(it, None)).collect(),
        })
    }

    pub fn propagate(&mut self, request: PropagateRequest) -> Result<Vec<PropagateResponse>> {
        let query = Query::new(self, request.recall.unwrap_or_default())?;
        let mut waves = Vec::new();
        let result = self.answer(&query, Some(&mut waves));
        let waves = waves
            .into_iter()
            .map(|it| if it.round == 0 { Event::Seeds(it) } else { Event::Wave(it) });
        let events = waves.chain([Event::Result(result)]);
        Ok(events.map(|event| PropagateResponse { event: Some(event) }).collect())
    }

    pub fn search(&self, request: SearchRequest) -> Result<SearchResponse> {
        /// The share of a score that activation decides.
        const ACTIVATION_SHARE: f32 = 0.5;
        let SearchRequest { query: question, limit, filter } = request;
        let query =
            Query::new(self, RecallRequest { question, limit, filter, ..Default::default() })?;
        let question = Question::new(self, &query);
        let mut field = Field::new(self, &query, &question, false);
        let scale = field.scale();
        let best = field.best_by(query.limit, 1.0, |slot| {
            let activation = self.activation(self.graph.node_of(slot)) as f32;
            1.0 - ACTIVATION_SHARE * (1.0 - activation)
        });
        let memories = best
            .into_iter()
            .map(|it| MemoryItem { score: (it.score * scale).into(), ..self.item(it.slot, None) });
        Ok(SearchResponse {
            memories: memories.collect(),
            revision: self.meta.revision,
            truncated: field.truncated,
        })
    }

    fn answer(&mut self, query: &Query, waves: Option<&mut Vec<Wave>>) -> RecallResponse {
        let (response, used) = self.find(query, waves);
        if query.request.learn != Some(false) && self.caller.learn {
            self.learn(used);
        }
        response
    }

    fn find(&self, query: &Query, waves: Option<&mut Vec<Wave>>) -> (RecallResponse, Use) {
        let question = Question::new(self, query);
        let mut field =
            Field::new(self, query, &question, query.request.explain || waves.is_some());
        let seed_count = field.len() as u32;
        field.spread(waves);
        let ranking = field.rank();
        self.graph.preload_contents(ranking.memories.iter().take(query.limit).map(|it| it.slot));
        let (concepts, concept_count) = field.rank_concepts(&ranking);

        let passing =
            ranking.memories.iter().take_while(|it| f64::from(it.score) >= query.request.min_score);
        let passing: Vec<_> = passing.collect();
        let memories = passing.iter().take(query.limit).map(|ranked| MemoryItem {
            score: ranked.score.into(),
            event_edge: field.is_event_edge(ranked.slot),
            explanation: query.request.explain.then(|| field.explain(ranked, &ranking)),
            ..self.item(ranked.slot, query.matcher.as_of)
        });
        let memories = memories.collect();
        let used = Use::new(&passing, &concepts);
        let outline = query.request.outline_limit.map(|limit| self.outline(&concepts, limit));
        let concepts: Vec<RankedConcept> = concepts.into_iter().map(|it| it.shown).collect();
        let response = RecallResponse {
            memories,
            communities: self.communities(&concepts, query.switches),
            concepts,
            revision: self.meta.revision,
            truncated: field.truncated,
            seed_count,
            activated_count: field.len() as u32,
            concept_count,
            outline,
        };
        (response, used)
    }
}
