//! How well a memory fits a question apart from its cues: who said it, when and how.

use super::field::Field;
use crate::graph::flag;
use crate::ids::NONE;
use crate::proto::v1::Mechanism;
use crate::text::Wanted;

/// What lying in the question's period adds, against the best direct match, and then multiplies by.
const DATE_BONUS: f32 = 0.3;
const DATE_FACTOR: f32 = 2.0;
/// If the question names a speaker: for what someone else said, or what their name led to.
const OTHER_SPEAKER: f32 = 1.0 / 1.7;
/// For what no one said and what has no tie to them, such as reference text.
const UNSPOKEN: f32 = 0.3;
/// For a memory of a namesake that the question does not mean.
const NAMESAKE: f32 = 0.5;
pub const SUPERSEDED: f32 = 0.3;
/// What a turn of nothing but small talk loses.
const SMALL_TALK: f32 = 0.5;
/// For a turn that ends in a question, and for one that places something in time.
const ENDS_ASKING: f32 = 0.87;
const TELLS_TIME: f32 = 1.15;
/// For a turn that has a time or a name, if the question asks for one.
const HAS_WANTED: f32 = 1.35;

pub struct Fit {
    pub date_bonus: f32,
    pub factors: [(&'static str, f32); 5],
}

impl Fit {
    pub fn apply(&self, sum: f32) -> f32 {
        self.factors.iter().fold(sum + self.date_bonus, |score, (_, factor)| score * factor)
    }
}

fn factor(applies: bool, factor: f32) -> f32 {
    if applies { factor } else { 1.0 }
}

impl Field<'_> {
    #[inline]
    pub fn fit(&self, entry: u32) -> Fit {
        let (slot, period) = (self.at(entry).slot, self.question.period.as_ref());
        let closeness = period.map_or(0.0, |it| it.closeness(self.graph.time_us(slot)));
        Fit {
            date_bonus: closeness * self.date_bonus(),
            factors: [
                ("date", factor(closeness > 0.0, DATE_FACTOR)),
                ("speaker", self.by_speaker(entry)),
                ("manner", self.by_manner(slot)),
                ("namesake", factor(self.is_shunned(slot), NAMESAKE)),
                ("superseded", factor(self.is_outdated(slot), SUPERSEDED)),
            ],
        }
    }

    /// The most that a fit adds to a sum, and then multiplies it by.
    pub fn best_fit(&self) -> (f32, f32) {
        // A product in another order may round up.
        const ROUNDING: f32 = 1.000_01;
        let manner = factor(self.graph.spoken.count > 0, TELLS_TIME * HAS_WANTED * ROUNDING);
        match self.question.period {
            Some(_) => (self.date_bonus(), DATE_FACTOR * manner),
            None => (0.0, manner),
        }
    }

    /// If a question has nothing but a date, a memory of that date beats one that names the date.
    fn date_bonus(&self) -> f32 {
        self.unit * if self.question.has_terms { DATE_BONUS } else { 1.0 }
    }

    fn by_speaker(&self, entry: u32) -> f32 {
        let (slot, named) = (self.at(entry).slot, &self.question.speakers);
        if named.is_empty() {
            return 1.0;
        }
        match self.graph.prose(slot) {
            Some(it) if it.speaker != NONE => factor(!named.contains(&it.speaker), OTHER_SPEAKER),
            _ if self.graph.holdings(slot).any(|it| named.contains(&it.name)) => 1.0,
            _ if self.has_cue(entry, |cue| cue.is_speaker) => OTHER_SPEAKER,
            _ => UNSPOKEN,
        }
    }

    fn by_manner(&self, slot: u32) -> f32 {
        let graph = self.graph;
        let applies = graph.has(slot, flag::SPOKEN) && self.query.switches.on(Mechanism::Manner);
        let Some(manner) = applies.then(|| graph.prose(slot)).flatten().map(|it| it.manner) else {
            return 1.0;
        };
        let has_wanted = match self.question.wanted {
            Wanted::Anything => false,
            Wanted::Time => manner.tells_time,
            Wanted::Name => graph.holdings(slot).any(|it| !graph.speakers.contains_key(&it.name)),
        };
        (1.0 - SMALL_TALK * manner.small_talk())
            * factor(manner.ends_asking, ENDS_ASKING)
            * factor(manner.tells_time, TELLS_TIME)
            * factor(has_wanted, HAS_WANTED)
    }

    pub fn is_shunned(&self, slot: u32) -> bool {
        let (shunned, meant) = (&self.question.shunned, &self.question.concepts);
        let holds = |some: &[u32]| self.graph.concepts_of(slot).any(|it| some.contains(&it));
        !shunned.is_empty() && holds(shunned) && !holds(meant)
    }

    /// Whether a memory is superseded, and that counts against it.
    pub fn is_outdated(&self, slot: u32) -> bool {
        self.graph.successor_at(slot, self.query.matcher.as_of).is_some()
            && self.query.switches.on(Mechanism::Recency)
    }
}
