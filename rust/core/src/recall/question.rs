//! Reads a question for its cues: terms, names, speakers and a date.

use std::ops::Range;

use super::cue::{self, Cue, MENTIONS, Source, idf};
use super::dates::Period;
use super::{Query, Switches};
use crate::error::Result;
use crate::graph::{Graph, flag};
use crate::ids::{NONE, Node};
use crate::proto::store::v1::Lesson;
use crate::proto::v1::{CueKind, Mechanism, RecallRequest};
use crate::state::Core;
use crate::text::{self, Case, Gap, Script, Token, Word};

/// The rarest terms and the first names of a long prompt are its cues.
const MAX_TERMS: usize = 64;
const MAX_NAMES: usize = 16;
const LESSON_TERMS: usize = 32;
/// What a speaker's name is worth as a word in what someone said: mostly it is a greeting.
const SPEAKER_AS_WORD: f32 = 0.1;
/// What a date's words are worth once memories are dated within it.
const DATE_AS_WORDS: f32 = 0.3;
/// What one character of an unspaced script is worth, where it is in no known pair.
const LONE_CHARACTER: f32 = 0.5;
/// From this share of its words' uses being uses of the name, a name is no common word.
const DISTINCT_NAME: f32 = 0.5;
/// Beyond this many memories, those with all of a name's terms are not counted.
const COUNTED_HOLDERS: usize = 2_048;
const LINKED_SEEDS: usize = 256;

struct Term {
    text: String,
    /// `NONE` if no memory has it.
    id: u32,
    idf: f32,
    weight: f32,
    tokens: Range<usize>,
}

/// A name that the question has.
struct Named {
    name: u32,
    tokens: Range<usize>,
    concepts: Vec<u32>,
    /// From 0 for a common word to 1.
    distinctness: f32,
}

#[derive(Default)]
pub struct Question {
    pub cues: Vec<Cue>,
    /// Cues were left out.
    pub truncated: bool,
    /// The summed idf of its terms, unknown ones too, and the worth of its other cues.
    pub worth: f32,
    /// Set if it names exactly one.
    pub speaker: Option<u32>,
    pub period: Option<Period>,
    pub date_label: String,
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

/// A question being read.
struct Reader<'a> {
    graph: &'a Graph,
    text: &'a str,
    folded: Vec<String>,
    tokens: Vec<Token>,
    words: Vec<Word>,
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
        let has_terms = question.add_terms(&reader, terms, &speakers, switches);
        for named in named.into_iter().take(MAX_NAMES).filter(|_| switches.on(Mechanism::NameCues))
        {
            question.add_name(&reader, named);
        }
        if let [only] = &speakers[..] {
            question.speaker = Some(only.name);
        }
        if !has_terms {
            speakers
                .iter()
                .take(MAX_NAMES)
                .for_each(|speaker| question.add_speaker(&reader, speaker));
        }
        question
    }

    /// Returns whether a term that is neither a speaker's name nor a date is known.
    fn add_terms(
        &mut self,
        reader: &Reader,
        terms: Vec<Term>,
        speakers: &[Named],
        switches: Switches,
    ) -> bool {
        let date = self.period.as_ref().map_or(0..0, |period| period.tokens.clone());
        let is_dated =
            self.period.as_ref().is_some_and(|it| it.dated(reader.graph).next().is_some());
        if !date.is_empty() {
            reader.span(&date).clone_into(&mut self.date_label);
        }
        let mut has_terms = false;
        for term in terms {
            let is_speaker = speakers.iter().any(|it| it.tokens.contains(&term.tokens.start));
            let is_date = date.contains(&term.tokens.start);
            let weight =
                term.idf * term.weight * if is_date && is_dated { DATE_AS_WORDS } else { 1.0 };
            if !is_speaker && !is_date {
                self.worth += weight;
                has_terms |= term.id != NONE;
            }
            if term.id != NONE {
                let source = Source::Term {
                    term: term.id,
                    if_spoken: if is_speaker { SPEAKER_AS_WORD } else { 1.0 },
                    in_modifiers: switches.on(Mechanism::EdgeFallback),
                };
                let label = reader.span(&term.tokens).to_owned();
                self.cues.push(Cue { label, kind: CueKind::Term, source, weight, worth: 0.0 });
            }
        }
        has_terms
    }

    fn add_name(&mut self, reader: &Reader, Named { name, tokens, concepts, distinctness }: Named) {
        let graph = reader.graph;
        let names = graph.meanings(name);
        let holders: usize = names.iter().map(|&name| graph.names.holders(name)).sum();
        let rarity = (1.0 + graph.indexed_count.max(1) as f32 / holders.max(1) as f32).ln();
        // An alias, a stop word or a concept with no memory is matched by no term.
        let terms = graph.sure_terms(&reader.words[tokens.clone()]);
        let worth = if terms.is_empty() {
            self.worth += idf(graph, holders);
            idf(graph, holders)
        } else if names.len() > 1 || holders == 0 {
            terms.iter().map(|&term| idf(graph, graph.postings(term).len())).sum()
        } else {
            0.0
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
        let source = Source::Name { names, concepts, linked };
        self.cues.push(Cue {
            label,
            kind: CueKind::Name,
            source,
            weight: rarity * distinctness,
            worth,
        });
    }

    /// Makes what a speaker said a cue, for a question that has nothing else to go on.
    fn add_speaker(&mut self, reader: &Reader, speaker: &Named) {
        const NEWEST_TURNS: usize = 4_096;
        let spoken = &reader.graph.speakers[&speaker.name];
        let weight = idf(reader.graph, spoken.len());
        let newest = spoken[spoken.len().saturating_sub(NEWEST_TURNS)..].iter();
        let source = Source::Given(newest.map(|&slot| (slot, 1.0)).collect());
        let label = reader.span(&speaker.tokens).to_owned();
        self.worth += weight;
        self.cues.push(Cue { label, kind: CueKind::Speaker, source, weight, worth: weight });
    }
}

impl<'a> Reader<'a> {
    fn new(graph: &'a Graph, text: &'a str) -> Self {
        let (mut folded, mut words) = (Vec::new(), Vec::new());
        text::scan(text, |word, token| {
            words.push(Word { id: graph.lexicon.find(word).unwrap_or(NONE), token });
            folded.push(word.to_owned());
        });
        Self { graph, text, folded, tokens: words.iter().map(|word| word.token).collect(), words }
    }

    fn span(&self, tokens: &Range<usize>) -> &'a str {
        &self.text
            [self.tokens[tokens.start].start as usize..self.tokens[tokens.end - 1].end as usize]
    }

    fn term(&self, text: String, tokens: Range<usize>, weight: f32) -> Term {
        let id = self.graph.lexicon.find(&text).filter(|&id| !self.graph.postings(id).is_empty());
        let id = id.unwrap_or(NONE);
        Term { text, id, idf: idf(self.graph, self.graph.postings(id).len()), weight, tokens }
    }

    /// Its distinct terms. A compound or a pair that some memory has stands for its parts.
    fn terms(&self) -> Vec<Term> {
        let joined = text::joined_terms(&self.tokens, |at| &self.folded[at]);
        let joined = joined.into_iter().map(|(tokens, text)| self.term(text, tokens, 1.0));
        let mut terms: Vec<Term> = joined.filter(|term| term.id != NONE).collect();
        let mut covered = vec![false; self.tokens.len()];
        terms.iter().for_each(|term| covered[term.tokens.clone()].fill(true));
        let unspaced = |token: &Token| token.script != Script::Spaced;
        let mut at = 0;
        for run in self.tokens.chunk_by(|a, b| unspaced(a) && unspaced(b) && b.gap == Gap::Nothing)
        {
            for (token, index) in run.iter().zip(at..) {
                let word = &self.folded[index];
                if covered[index] || text::is_stop_word(word) {
                    continue;
                }
                let stem = match self.graph.lexicon.term(self.words[index].id) {
                    Some(term) => self.graph.lexicon.text(term).to_owned(),
                    None => text::stem(word).into_owned(),
                };
                let weight = if run.len() == 1 { 1.0 } else { LONE_CHARACTER };
                let mut term = self.term(stem, index..index + 1, weight);
                // Two characters are one word, and half of it is another; a sound is no word.
                let is_word = run.len() == 2
                    && !self.folded[at..at + 2].iter().any(|it| text::is_stop_word(it));
                if is_word || (run.len() > 1 && token.script == Script::Sound) {
                    term.id = NONE;
                }
                terms.push(term);
            }
            at += run.len();
        }
        terms.sort_by_key(|term| term.tokens.start);
        let mut seen = crate::pool::Set::default();
        terms.retain(|term| seen.insert(term.text.clone()));
        terms
    }

    /// Its names and its speakers, by longest match from the left.
    fn names(&self, switches: Switches) -> (Vec<Named>, Vec<Named>) {
        let graph = self.graph;
        let is_speaker =
            |name| switches.on(Mechanism::Speaker) && graph.speakers.contains_key(&name);
        let is_concept =
            |name| graph.concepts.named(name).chain(graph.concepts.aliased(name)).next().is_some();
        let (mut named, mut speakers) = (Vec::<Named>::new(), Vec::<Named>::new());
        let mut at = 0;
        while at < self.words.len() && named.len() <= MAX_NAMES {
            let is_lower = self.tokens[at].case == Case::Lower;
            let found = graph.names.longest(&self.words[at..], |name, length| {
                let is_known =
                    graph.names.holders(name) > 0 || is_concept(name) || is_speaker(name);
                // Stop words are a name only when they are written as one.
                is_known
                    && !(is_lower
                        && self.folded[at..at + length].iter().all(|it| text::is_stop_word(it)))
            });
            let Some((name, length)) = found else {
                at += 1;
                continue;
            };
            let tokens = at..at + length;
            at += length;
            if is_speaker(name) && speakers.iter().all(|it| it.name != name) {
                speakers.push(Named {
                    name,
                    tokens: tokens.clone(),
                    concepts: Vec::new(),
                    distinctness: 1.0,
                });
            }
            if (is_concept(name) || !is_speaker(name)) && named.iter().all(|it| it.name != name) {
                let (concepts, distinctness) =
                    (self.meant(name, &tokens), self.distinctness(name, &tokens));
                named.push(Named { name, tokens, concepts, distinctness });
            }
        }
        (named, speakers)
    }

    /// The question as one name, which means these concepts.
    fn whole_name(&self, whole: &[u32], is_qualified: bool) -> Vec<Named> {
        let all = &self.graph.concepts;
        let name = self.graph.find_name(self.text).unwrap_or(all.name(whole[0]));
        let has_qualifier =
            |it: &u32| text::same_key(text::without_qualifier(all.spelling(*it)), self.text);
        let mut concepts = whole.to_vec();
        concepts.extend(
            all.named(name).filter(|it| !is_qualified && !whole.contains(it) && has_qualifier(it)),
        );
        vec![Named { name, tokens: 0..self.tokens.len(), concepts, distinctness: 1.0 }]
    }

    /// Of a name's concepts: those spelled as the question does, if any, and of them those whose
    /// namespace or qualifier it has, if any.
    fn meant(&self, name: u32, tokens: &Range<usize>) -> Vec<u32> {
        let all = &self.graph.concepts;
        let mut meant: Vec<u32> = all.named(name).collect();
        let mut prefer = |test: &dyn Fn(u32) -> bool| {
            if meant.len() > 1 && meant.iter().any(|&concept| test(concept)) {
                meant.retain(|&concept| test(concept));
            }
        };
        prefer(&|it| text::same_key(text::without_qualifier(all.spelling(it)), self.span(tokens)));
        prefer(&|concept| {
            let spelling = all.spelling(concept);
            let qualifier = &spelling[text::without_qualifier(spelling).len()..];
            let (mut any, mut every) = (false, true);
            text::scan(&format!("{} {qualifier}", all.namespace(concept)), |word, _| {
                (any, every) = (true, every && self.folded.iter().any(|it| it == word));
            });
            any && every
        });
        meant.extend(all.aliased(name));
        meant
    }

    /// The share of the memories with a name's words that hold it as a name.
    fn distinctness(&self, name: u32, tokens: &Range<usize>) -> f32 {
        let graph = self.graph;
        let holders: usize =
            graph.meanings(name).into_iter().map(|it| graph.names.holders(it)).sum();
        let terms = graph.sure_terms(&self.words[tokens.clone()]);
        let rarest = terms.iter().map(|&term| graph.postings(term).len()).min();
        let with_words = match rarest {
            None => graph.indexed_count as usize,
            Some(rarest) if terms.len() == 1 || rarest <= holders || rarest > COUNTED_HOLDERS => {
                rarest
            }
            Some(_) => graph.holding_all(&terms).count(),
        };
        let share = (holders.max(1) as f32 / with_words.max(1) as f32).min(1.0);
        let is_capitalised = tokens.start > 0 && self.tokens[tokens.start].case == Case::Upper;
        let is_subject = !graph.names.about.get(name).is_empty();
        if is_capitalised && is_subject && rarest.is_some() {
            share.max(DISTINCT_NAME)
        } else {
            share
        }
    }

    fn lesson<'n>(&self, terms: &[Term], named: impl Iterator<Item = &'n Named>) -> Lesson {
        let mut rarest: Vec<&Term> = terms.iter().collect();
        rarest.sort_by(|one, other| other.idf.total_cmp(&one.idf));
        let distinct = named.filter(|named| named.distinctness >= DISTINCT_NAME);
        let names = distinct.map(|named| {
            let stems = self.folded[named.tokens.clone()].iter().map(|word| text::stem(word));
            stems.collect::<Vec<_>>().join(" ")
        });
        let terms = rarest.into_iter().take(LESSON_TERMS).map(|term| term.text.clone());
        let mut lesson = Lesson { terms: terms.collect(), names: names.collect() };
        lesson.terms.sort_unstable();
        lesson.names.sort_unstable();
        lesson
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
        idf(
            &self.graph,
            self.graph.lexicon.find(term).map_or(0, |it| self.graph.postings(it).len()),
        )
    }
}
