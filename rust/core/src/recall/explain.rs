//! Shows the work: why a memory has its score, and what each wave of spreading reached.

use super::field::{Arrival, Field};
use super::rank::{FOCUS, Ranked, Ranking, priors};
use crate::ids::NONE;
use crate::proto::v1::{self, CueKind, CueShare, Explanation, PriorShare, Step, Via, Wave};
use crate::text::composed;

const WAVE_ARRIVALS: usize = 50;
const WAVE_TEXT_CHARS: usize = 500;

impl Field<'_> {
    pub fn explain(&mut self, memory: &Ranked, ranking: &Ranking) -> Explanation {
        let values = self.values(memory.entry).to_vec();
        let given = values.into_iter().enumerate().filter(|&(_, value)| value > 0.0);
        let mut cues: Vec<CueShare> = given
            .map(|(column, value)| self.cue_share(memory.entry, column, value * ranking.scale))
            .collect();
        let fit = self.fit(memory.entry);
        if fit.date_bonus > 0.0 {
            cues.push(CueShare {
                cue: self.question.date_label.clone(),
                kind: CueKind::Date.into(),
                share: (fit.date_bonus * ranking.scale).into(),
                path: vec![self.step(memory.entry, None)],
            });
        }
        cues.sort_by(|one, other| other.share.total_cmp(&one.share));

        // Each factor's share is what it does to the score as it stands before it.
        let mut score: f64 = cues.iter().map(|cue| cue.share).sum();
        let mut shares: Vec<(&str, f64)> = Vec::new();
        for (prior, factor) in fit.factors {
            shares.push((prior, score * f64::from(factor - 1.0)));
            score *= f64::from(factor);
        }
        let priors = priors(self.core, self.query, &ranking.focus, memory.slot);
        shares.extend(priors.shares.map(|(prior, share)| (prior, score * f64::from(share))));
        let unbounded = 1.0 + priors.shares.iter().map(|(_, share)| share).sum::<f32>();
        shares.push(("bound", score * f64::from(priors.bounded() - unbounded)));
        score *= f64::from(priors.bounded());
        shares.push(("focus", if priors.in_focus { score * f64::from(FOCUS - 1.0) } else { 0.0 }));
        shares.extend([("lesson", memory.lifted.into()), ("successor", (-memory.lowered).into())]);
        let shares = shares.into_iter().filter(|&(_, share)| share != 0.0);
        Explanation {
            cues,
            priors: shares
                .map(|(prior, share)| PriorShare { prior: prior.into(), share })
                .collect(),
        }
    }

    /// A column's share, with the path by which it reached an entry, if any did.
    pub fn cue_share(&self, entry: u32, column: usize, share: f32) -> CueShare {
        let mut path = Vec::new();
        let mut next = Some((entry, u8::MAX)).filter(|_| entry != NONE);
        while let Some((entry, before)) = next {
            let arrival = self.arrival(entry, column, before);
            path.push(self.step(entry, arrival));
            next = arrival.map(|arrival| (arrival.from, arrival.stage));
        }
        path.reverse();
        let cues = &self.question.cues;
        let (cue, kind) = match cues.get(column).filter(|_| self.columns == cues.len()) {
            Some(cue) => (cue.label.clone(), cue.kind),
            None => (self.query.request.question.clone(), CueKind::Unspecified),
        };
        CueShare { cue, kind: kind.into(), share: share.into(), path }
    }

    /// The last arrival of a cue at an entry before a stage.
    fn arrival(&self, entry: u32, column: usize, before: u8) -> Option<Arrival> {
        let arrivals = self.arrivals.as_ref()?.get(&(entry, column))?;
        arrivals.iter().rev().find(|arrival| arrival.stage < before).copied()
    }

    fn step(&self, entry: u32, arrival: Option<Arrival>) -> Step {
        let slot = self.at(entry).slot;
        let via = arrival.map_or(Via::Cue, |arrival| arrival.via);
        let name =
            arrival.filter(|it| it.name != NONE).and_then(|Arrival { name, from, .. }| {
                // A name that only opens a sentence is spelled as some memory that holds it does.
                let mut near =
                    [slot, self.at(from).slot].into_iter().chain(self.graph.holders(name));
                near.find_map(|slot| {
                    let holding = self.graph.holdings(slot).find(|own| own.name == name)?;
                    Some(match holding.concept {
                        NONE => composed(&self.graph.content(slot).text)[holding.span()].to_owned(),
                        concept => self.graph.concepts.spelling(concept).to_owned(),
                    })
                })
            });
        Step {
            id: self.graph.memory_id(slot).to_string(),
            via: via.into(),
            name: name.unwrap_or_default(),
        }
    }

    /// The strongest memories that were raised from a stage on. Round 0 is the direct matches.
    pub fn wave(&mut self, round: u8, first_stage: u8) -> Wave {
        let mut raised: Vec<u32> =
            (0..self.len() as u32).filter(|&it| self.at(it).raised >= first_stage).collect();
        raised.sort_unstable_by(|&a, &b| {
            self.at(b).sum.total_cmp(&self.at(a).sum).then(self.at(a).slot.cmp(&self.at(b).slot))
        });
        let raised: Vec<u32> =
            raised.into_iter().filter(|&it| self.admits(it)).take(WAVE_ARRIVALS).collect();
        let arrivals = raised.into_iter().map(|entry| {
            let values = self.values(entry).to_vec().into_iter().enumerate();
            let new = values
                .filter_map(|(column, value)| Some((value, self.arrival(entry, column, u8::MAX)?)));
            let strongest =
                new.filter(|it| it.1.stage >= first_stage).max_by(|a, b| a.0.total_cmp(&b.0));
            let (arrival, slot) = (strongest.map(|(_, arrival)| arrival), self.at(entry).slot);
            let Step { id, via, name } = self.step(entry, arrival);
            v1::Arrival {
                id,
                text: self.core.text(slot).chars().take(WAVE_TEXT_CHARS).collect(),
                activation: (self.at(entry).sum / self.unit).into(),
                from_id: arrival.map(|it| self.step(it.from, None).id).unwrap_or_default(),
                via,
                name,
                concepts: self.core.concept_names(self.graph.node_of(slot)),
            }
        });
        let arrivals = arrivals.collect();
        let mut cues: Vec<String> = Vec::new();
        let labels =
            self.question.cues.iter().map(|cue| &cue.label).chain([&self.question.date_label]);
        for label in labels.filter(|label| round == 0 && !label.is_empty()) {
            if !cues.contains(label) {
                cues.push(label.clone());
            }
        }
        Wave { round: round.into(), cues, arrivals }
    }
}
