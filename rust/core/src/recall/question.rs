//! Turns a question into weighted cues, with its speakers and its date.

use super::cue::{self, Cue, MENTIONS, Population, Source};
use super::dates::Period;
use super::reader::{DISTINCT_NAME, MAX_NAMES, Named, Reader, Term};
use super::{Query, Switches};
use crate::error::Result;
use crate::graph::{Graph, flag};
use crate::ids::{NONE, Node};
use crate::proto::store::v1::Lesson;
use crate::proto::v1::{CueKind, Mechanism, RecallRequest};
use crate::state::Core;
use crate::text::{self, Case, Wanted};

/// The rarest terms of a long prompt are its cues.
const MAX_TERMS: usize = 64;
/// What a word that only frames the question is worth.
const FRAMING: f32 = 0.3;
/// The share of their weight that the words of a distinct name give up to the whole name.
const TO_WHOLE_NAME: f32 = 0.5;
/// What a speaker's name is worth beside other terms. Their own turns do not have it, so at its
/// full weight any fact about them would outrank what they said on the subject.
const SPEAKER_BESIDE_TERMS: f32 = 0.3;
/// The least of a word that counts as matched by a related one. In a small memory an unknown word
/// would otherwise weigh so much more that `min_score` dropped the match.
const RELATED_STRENGTH: f32 = 0.3;
/// What a date's words are worth once memories are dated within it.
const DATE_AS_WORDS: f32 = 0.3;
const LINKED_SEEDS: usize = 256;

#[derive(Default)]
pub struct Question {
    pub cues: Vec<Cue>,
    /// Cues were left out.
    pub truncated: bool,
    /// The summed idf of its terms, unknown ones too, and the worth of its other cues.
    pub worth: f32,
    /// The speakers that it names.
    pub speakers: Vec<u32>,
    pub wanted: Wanted,
    pub period: Option<Period>,
    pub date_label: String,
    /// Some memory has a term of it that is no speaker's name, date or framing.
    pub has_terms: bool,
    /// The names among its cues, and the concepts that it means by them.
    pub names: Vec<u32>,
    pub concepts: Vec<u32>,
    /// Their namesakes that it does not mean.
    pub shunned: Vec<u32>,
    /// It is nothing but a concept's name.
    pub is_name: bool,
    /// Only worked out when the memory has lessons.
    pub lesson: Lesson,
}

impl Question {
    pub fn new(core: &Core, query: &Query) -> Self {
        let mut question = Self::read(
            &core.graph,
            &query.request.question,
            query.switches,
            core.lessons.count > 0,
        );
        question.cues.extend(query.request.cues.iter().map(|cue| Cue::external(&core.graph, cue)));
        question
    }

    fn read(graph: &Graph, asked: &str, switches: Switches, with_lesson: bool) -> Self {
        let asked = text::composed(asked.trim());
        let whole = if asked.len() <= crate::limits::LABEL_BYTES {
            graph.find_concepts(&asked)
        } else {
            Vec::new()
        };
        // In `Namespace:Name`, only the name is a word to look for.
        let spelling = whole.first().map(|&concept| graph.concepts.spelling(concept));
        let qualified = spelling.filter(|it| asked.contains(':') && !text::same_key(it, &asked));
        let qualified = qualified.map(text::composed);
        let reader = Reader::new(graph, qualified.as_deref().unwrap_or(&asked));

        let mut question = Self { is_name: !whole.is_empty(), ..Self::default() };
        let (mut named, speakers) = reader.names(switches);
        if question.is_name {
            named = reader.whole_name(&whole, qualified.is_some());
        }
        if switches.on(Mechanism::Date) && !question.is_name {
            question.period = Period::find(graph, &reader.folded, &reader.tokens);
        }
        let mut terms = reader.terms();
        if with_lesson {
            question.lesson = reader.lesson(&terms, named.iter().chain(&speakers));
        }
        question.truncated = terms.len() > MAX_TERMS || named.len() > MAX_NAMES;
        if terms.len() > MAX_TERMS {
            terms.sort_by(|a, b| (a.id == NONE).cmp(&(b.id == NONE)).then(b.idf.total_cmp(&a.idf)));
            terms.truncate(MAX_TERMS);
        }
        named.truncate(if switches.on(Mechanism::NameCues) { MAX_NAMES } else { 0 });
        question.speakers = speakers.iter().take(MAX_NAMES).map(|speaker| speaker.name).collect();
        question.wanted = Wanted::new(reader.folded.iter().map(String::as_str));
        let population = Population::new(graph, !speakers.is_empty());
        question.has_terms =
            question.add_terms(&reader, terms, &mut named, &speakers, population, switches);
        named.into_iter().for_each(|named| question.add_name(&reader, named, population));
        if question.has_terms {
            let own = question.cues.iter_mut().filter(|cue| cue.is_speaker);
            own.for_each(|cue| cue.scale(SPEAKER_BESIDE_TERMS));
        } else {
            for speaker in speakers.iter().take(MAX_NAMES) {
                question.add_speaker(&reader, speaker, population);
            }
        }
        question
    }

    /// Returns whether a term that is no speaker's name, date or framing is known.
    fn add_terms(
        &mut self,
        reader: &Reader,
        terms: Vec<Term>,
        named: &mut [Named],
        speakers: &[Named],
        population: Population,
        switches: Switches,
    ) -> bool {
        let graph = reader.graph;
        let date = self.period.as_ref().map_or(0..0, |period| period.tokens.clone());
        let is_dated = self.period.as_ref().is_some_and(|it| it.dated(graph).next().is_some());
        if !date.is_empty() {
            reader.span(&date).clone_into(&mut self.date_label);
        }
        let mut has_terms = false;
        for term in &terms {
            let at = term.tokens.start;
            let is_speaker = speakers.iter().any(|it| it.tokens.contains(&at));
            let is_date = date.contains(&at);
            let name = named.iter_mut().find(|it| it.tokens.contains(&at));
            let is_proper = self.is_name
                || is_speaker
                || (at > 0 && reader.tokens[at].case == Case::Upper)
                || name.as_ref().is_some_and(|it| {
                    it.distinctness >= DISTINCT_NAME && (it.tokens.len() > 1 || at == 0)
                });
            let is_framing = !is_proper && text::is_framing(&reader.folded[at]);
            let mut share = term.weight;
            share *= if is_date && is_dated { DATE_AS_WORDS } else { 1.0 };
            share *= if is_framing { FRAMING } else { 1.0 };

            let own_idf = population.term_idf(graph, term.id);
            let mut matched = vec![(term.id, own_idf)];
            if !is_proper && switches.on(Mechanism::RelatedWords) {
                // The question's other words are cues of their own.
                let others = text::related(&term.text).iter();
                for (other, worth) in others.filter(|it| terms.iter().all(|own| own.text != it.0)) {
                    let other = graph.lexicon.find(other).unwrap_or(NONE);
                    matched.push((other, worth * own_idf.min(population.term_idf(graph, other))));
                }
            }
            matched.retain(|&(term, _)| !graph.postings(term).is_empty());

            // A name is one thing however many words it has, and is best matched whole.
            let mut given_up = 0.0;
            if let Some(name) = name.filter(|_| !is_speaker && switches.on(Mechanism::WholeNames)) {
                let length = terms.iter().filter(|it| name.tokens.contains(&it.tokens.start));
                let length = length.count() as f32;
                share /= length.powf(name.distinctness * 0.5);
                given_up = if length > 1.0 { TO_WHOLE_NAME * name.distinctness } else { 0.0 };
                name.words += share * own_idf * given_up;
            }
            if !is_speaker && !is_date {
                let best = matched.iter().map(|it| it.1 / RELATED_STRENGTH).reduce(f32::max);
                self.worth += share * own_idf.min(best.unwrap_or(own_idf));
                has_terms |= !matched.is_empty() && !is_framing;
            }
            if !matched.is_empty() {
                matched.iter_mut().for_each(|(_, weight)| *weight *= share * (1.0 - given_up));
                let in_modifiers = switches.on(Mechanism::EdgeFallback);
                self.cues.push(Cue {
                    label: reader.span(&term.tokens).to_owned(),
                    kind: CueKind::Term,
                    source: Source::Terms { terms: matched, in_modifiers },
                    weight: 1.0,
                    worth: 0.0,
                    is_speaker,
                });
            }
        }
        has_terms
    }

    fn add_name(&mut self, reader: &Reader, named: Named, population: Population) {
        let (graph, Named { name, tokens, concepts, distinctness, words }) = (reader.graph, named);
        let names = graph.meanings(name);
        let lists =
            names.iter().flat_map(|&it| [graph.names.about.get(it), graph.names.mentions.get(it)]);
        let holders: f32 = lists.map(|list| population.count(graph, list, |slot| slot)).sum();
        let rarity = (1.0 + population.size.max(1.0) / holders.max(1.0)).ln();
        // An alias, a stop word or a concept with no memory is matched by no term.
        let terms = graph.sure_terms(&reader.words[tokens.clone()]);
        let worth = if terms.is_empty() {
            self.worth += population.idf(holders);
            population.idf(holders)
        } else if names.len() > 1 || holders == 0.0 {
            terms.iter().map(|&term| population.term_idf(graph, term)).sum()
        } else {
            words
        };
        let links = concepts.iter().flat_map(|&it| {
            graph.links.from(Node::Concept(it)).chain(graph.links.to(Node::Concept(it)))
        });
        let linked = links.take(LINKED_SEEDS).filter_map(|(node, weight)| {
            let slot = graph
                .memory_of(node)
                .filter(|&slot| weight > 0.0 && !graph.has(slot, flag::BLANK))?;
            Some((slot, MENTIONS.max(weight as f32)))
        });
        let linked = cue::by_slot(linked.collect());
        self.names.extend(&names);
        self.concepts.extend(&concepts);
        self.shunned.extend(graph.concepts.named(name).filter(|it| !concepts.contains(it)));
        let label = if tokens.is_empty() { reader.text } else { reader.span(&tokens) }.to_owned();
        let source = Source::Name { names, concepts, linked, words };
        self.cues.push(Cue {
            label,
            kind: CueKind::Name,
            source,
            weight: rarity * distinctness,
            worth,
            is_speaker: self.speakers.contains(&name),
        });
    }

    /// Makes what a speaker said a cue, for a question that has nothing else to go on.
    fn add_speaker(&mut self, reader: &Reader, speaker: &Named, population: Population) {
        const NEWEST_TURNS: usize = 4_096;
        let spoken = &reader.graph.speakers[&speaker.name];
        let weight = population.idf(spoken.len() as f32);
        let newest = spoken[spoken.len().saturating_sub(NEWEST_TURNS)..].iter();
        let source = Source::Given(newest.map(|&slot| (slot, 1.0)).collect());
        let label = reader.span(&speaker.tokens).to_owned();
        self.worth += weight;
        self.cues.push(Cue {
            label,
            kind: CueKind::Speaker,
            source,
            weight,
            worth: weight,
            is_speaker: true,
        });
    }
}

impl Core {
    /// A question as feedback stores it.
    pub(crate) fn lesson(&self, question: &str) -> Result<Lesson> {
        let query = Query::new(
            self,
            RecallRequest { question: question.to_owned(), ..Default::default() },
        )?;
        Ok(Question::read(&self.graph, &query.request.question, Switches::ALL, true).lesson)
    }

    pub(crate) fn idf_of(&self, term: &str) -> f32 {
        cue::idf(
            &self.graph,
            self.graph.lexicon.find(term).map_or(0, |it| self.graph.postings(it).len()),
        )
    }
}
