//! The priors: what recency, use, gravity, dormancy, the focus and feedback do to a score.

use super::field::Field;
use super::leaders::Scored;
use crate::calls::focus_key;
use crate::ids::Node;
use crate::lessons;
use crate::pool::Set;
use crate::proto::v1::Mechanism;

/// The most that each prior adds or takes, as a share of the score.
const RECENCY: f32 = 0.05;
const USE: f32 = 0.08;
const GRAVITY: f32 = 0.02;
const DORMANCY: f32 = 0.07;
/// Together they settle near ties, and never bury a clearly better match.
pub const BOUND: (f32, f32) = (0.88, 1.08);
pub const FOCUS: f32 = 1.3;
/// A memory that was taught this very question scores this much more than the best other.
const TAUGHT: f32 = 1.1;
/// Among memories that one lesson lifts, this share of their own scores keeps their order.
const TAUGHT_ORDER: f32 = 0.001;
/// The most of its successor's score that a superseded memory keeps.
const BELOW_SUCCESSOR: f32 = 0.95;

pub struct Ranked {
    pub entry: u32,
    pub slot: u32,
    /// As the caller sees it.
    pub score: f32,
    /// What feedback added to it, and what was taken to keep it below its successor.
    pub lifted: f32,
    pub lowered: f32,
    /// The score if it had never been used, which is what learning goes by.
    pub unused: f32,
}

pub struct Ranking {
    /// Best first.
    pub memories: Vec<Ranked>,
    /// From the field's values to scores.
    pub scale: f32,
    pub focus: Set<Node>,
}

/// What each bounded prior would add to a score of 1.
pub struct Priors {
    pub shares: [(&'static str, f32); 4],
    pub in_focus: bool,
}

impl Priors {
    /// What the four multiply a score by.
    pub fn bounded(&self) -> f32 {
        (1.0 + self.shares.iter().map(|(_, share)| share).sum::<f32>()).clamp(BOUND.0, BOUND.1)
    }

    fn factor(&self) -> f32 {
        self.bounded() * if self.in_focus { FOCUS } else { 1.0 }
    }
}

impl Field<'_> {
    pub fn rank(&mut self) -> Ranking {
        let (core, query, focus) = (self.core, self.query, self.focus());
        let mut scale = self.scale();
        let taught = self.taught();
        let (graph, max_prior) = (self.graph, BOUND.1 * if focus.is_empty() { 1.0 } else { FOCUS });
        let best = self
            .best_by(query.depth(), max_prior, |slot| priors(core, query, &focus, slot).factor());

        // A question that was taught is well matched, whatever its words find.
        let top = best.first().map_or(self.unit, |best| best.score);
        let force = taught.iter().map(|&(_, force)| force).fold(0.0, f32::max);
        scale = if best.is_empty() { force / top } else { scale.max(force / top) };
        let ranked = |Scored { entry, slot, score }| {
            let priors = priors(core, query, &focus, slot);
            let unused = score * scale / (1.0 + priors.shares[1].1 + priors.shares[3].1);
            Ranked { entry, slot, score: score * scale, lifted: 0.0, lowered: 0.0, unused }
        };
        let mut memories: Vec<Ranked> = best.into_iter().map(ranked).collect();
        for (slot, force) in taught {
            let entry = self.entry(slot);
            if !self.admits(entry) {
                continue;
            }
            let place = memories.iter().position(|it| it.slot == slot).unwrap_or_else(|| {
                let score = self.fit(entry).apply(self.at(entry).sum)
                    * priors(core, query, &focus, slot).factor();
                memories.push(ranked(Scored { entry, slot, score }));
                memories.len() - 1
            });
            let memory = &mut memories[place];
            let lift = (TAUGHT * top * scale * force + TAUGHT_ORDER * memory.score - memory.score)
                .max(0.0);
            (memory.score, memory.unused) = (memory.score + lift, memory.unused + lift);
            memory.lifted += lift;
        }
        if graph.marks.any() {
            self.keep_below_successors(&mut memories);
        }
        memories.sort_by(|one, other| {
            other.score.total_cmp(&one.score).then(one.slot.cmp(&other.slot))
        });
        memories.truncate(query.depth());
        Ranking { memories, scale, focus }
    }

    fn focus(&self) -> Set<Node> {
        let core = self.core;
        if core.focus.is_empty() || !self.query.switches.on(Mechanism::ContextAnchor) {
            return Set::default();
        }
        let own = ["", &self.query.request.thread]
            .into_iter()
            .filter_map(|it| core.focus.get(&focus_key(it)));
        let codes =
            own.filter(|focus| focus.until_lived > core.meta.lived).flat_map(|focus| &focus.nodes);
        codes.filter_map(|&code| core.graph.decode(code)).collect()
    }

    /// The memories that were taught a similar question, with how far that applies. What a
    /// superseded memory was taught passes to its successor.
    fn taught(&self) -> Vec<(u32, f32)> {
        let (core, asked) = (self.core, &self.question.lesson);
        if core.lessons.count == 0 || !self.query.switches.on(Mechanism::Lessons) {
            return Vec::new();
        }
        let similarity = |lesson| lessons::similarity(asked, lesson, |term| core.idf_of(term));
        let candidates = core.lessons.candidates(&asked.terms).into_iter().filter_map(|slot| {
            let force =
                lessons::force(core.lessons.of(slot).iter().map(similarity).fold(0.0, f32::max));
            let latest = self
                .graph
                .latest(slot, self.query.matcher.as_of)
                .filter(|_| self.is_outdated(slot));
            let slot = latest.unwrap_or(slot);
            (force > 0.0 && self.query.matcher.matches(core, slot)).then_some((slot, force))
        });
        super::cue::by_slot(candidates.collect())
    }

    fn keep_below_successors(&self, memories: &mut [Ranked]) {
        let (graph, as_of) = (self.graph, self.query.matcher.as_of);
        let mut outdated: Vec<usize> =
            (0..memories.len()).filter(|&it| self.is_outdated(memories[it].slot)).collect();
        outdated.sort_unstable_by_key(|&it| std::cmp::Reverse(graph.order(memories[it].slot)));
        for place in outdated {
            let slot = memories[place].slot;
            let successors = [graph.successor_at(slot, as_of), graph.latest(slot, as_of)];
            let above = memories.iter().filter(|it| successors.contains(&Some(it.slot)));
            let cap = above.map(|it| it.score * BELOW_SUCCESSOR).fold(f32::INFINITY, f32::min);
            let memory = &mut memories[place];
            memory.lowered = (memory.score - cap).max(0.0);
            (memory.score, memory.unused) = (memory.score.min(cap), memory.unused.min(cap));
        }
    }
}

pub fn priors(core: &crate::Core, query: &super::Query, focus: &Set<Node>, slot: u32) -> Priors {
    let (graph, on) = (&core.graph, |mechanism| f32::from(query.switches.on(mechanism)));
    let node = graph.node_of(slot);
    let trace = core.trace(node);
    let (sum, count) = graph.concepts_of(slot).fold((0.0, 0u8), |(sum, count), concept| {
        (sum + core.gravity.elevation(concept), count.saturating_add(1))
    });
    // A salience that the writer set counts as use already had, or missed.
    let given = graph.given_salience(slot).map_or(0.0, |given| given - graph.confidence(slot));
    let shares = [
        (
            "recency",
            on(Mechanism::Recency)
                * RECENCY
                * (core.recency(slot, query.matcher.as_of) as f32 - 1.0),
        ),
        ("use", on(Mechanism::Use) * USE * (core.use_of(&trace) + given).clamp(-1.0, 1.0) as f32),
        ("gravity", on(Mechanism::Gravity) * GRAVITY * sum / f32::from(count.max(1))),
        ("dormancy", -on(Mechanism::Use) * DORMANCY * f32::from(core.is_dormant(slot, &trace))),
    ];
    let in_focus = !focus.is_empty()
        && (focus.contains(&node)
            || graph.holdings(slot).any(|holding| {
                let is_meant = |&it: &u32| [it, crate::ids::NONE].contains(&holding.concept);
                graph
                    .concepts
                    .named(holding.name)
                    .filter(is_meant)
                    .any(|it| focus.contains(&Node::Concept(it)))
            }));
    Priors { shares, in_focus }
}
