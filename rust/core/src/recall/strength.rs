//! Match strength, which makes the scores of different questions comparable.

use super::cue::Source;
use super::field::Field;
use super::fit::SUPERSEDED;
use super::leaders::Scored;
use crate::proto::v1::CueKind;

const MIN_STRENGTH: f32 = 0.01;

impl Field<'_> {
    /// What turns a score into one that compares across questions: the best memory gets the share
    /// of the question that it matches.
    pub fn scale(&mut self) -> f32 {
        let cues = &self.question.cues;
        let given =
            self.query.request.cues.iter().map(|cue| cue.strength as f32).fold(0.0, f32::max);
        let Some(&Scored { entry, slot, score }) = self.best(1).first() else {
            let named = cues.iter().filter(|cue| matches!(cue.source, Source::Name { .. }));
            let (worth, weight) = named.fold((0.0, 0.0), |it, cue| {
                (it.0 + cue.worth, f32::max(it.1, cue.held_value(true)))
            });
            return (worth / self.question.worth).clamp(MIN_STRENGTH, 1.0) / weight;
        };
        let values: Vec<(usize, f32)> = if self.columns == cues.len() {
            self.values(entry).iter().copied().enumerate().collect()
        } else {
            self.direct(entry).collect()
        };
        let matched = values.into_iter().map(|(cue, value)| match cues[cue].kind {
            CueKind::Term => value,
            _ => cues[cue].worth * (value / cues[cue].held_value(false)).min(1.0),
        });
        // A date that a memory lies in counts as one rare word.
        let date =
            if self.fit(entry).date_bonus > 0.0 { super::cue::idf(self.graph, 1) } else { 0.0 };
        let strength =
            (matched.sum::<f32>() + date) / (self.question.worth + date).max(f32::MIN_POSITIVE);
        let unmarked = if self.is_outdated(slot) { score / SUPERSEDED } else { score };
        strength.max(given).clamp(MIN_STRENGTH, 1.0) / unmarked
    }
}
