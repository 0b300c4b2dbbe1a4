//! Reads the words of a question as terms, names and speakers.

use std::ops::Range;

use super::Switches;
use super::cue::idf;
use crate::graph::Graph;
use crate::ids::NONE;
use crate::proto::store::v1::Lesson;
use crate::proto::v1::Mechanism;
use crate::text::{self, Case, Gap, Script, Token, Word};

/// The first names of a long prompt are its cues.
pub const MAX_NAMES: usize = 16;
const LESSON_TERMS: usize = 32;
/// What one character of an unspaced script is worth, where it is in no known pair.
const LONE_CHARACTER: f32 = 0.5;
/// From this share of its words' uses being uses of the name, a name is no common word.
pub const DISTINCT_NAME: f32 = 0.5;
/// Beyond this many memories, those with all of a name's terms are not counted.
const COUNTED_HOLDERS: usize = 2_048;

pub struct Term {
    pub text: String,
    /// `NONE` if no memory has it.
    pub id: u32,
    pub idf: f32,
    pub weight: f32,
    pub tokens: Range<usize>,
}

/// A name that the question has.
pub struct Named {
    pub name: u32,
    pub tokens: Range<usize>,
    pub concepts: Vec<u32>,
    /// From 0 for a common word to 1.
    pub distinctness: f32,
    /// The weight that its words have given up to it.
    pub words: f32,
}

/// A question being read.
pub struct Reader<'a> {
    pub graph: &'a Graph,
    pub text: &'a str,
    pub folded: Vec<String>,
    pub tokens: Vec<Token>,
    pub words: Vec<Word>,
}

impl<'a> Reader<'a> {
    pub fn new(graph: &'a Graph, text: &'a str) -> Self {
        let (mut folded, mut words) = (Vec::new(), Vec::new());
        text::scan(text, |word, token| {
            words.push(Word { id: graph.lexicon.find(word).unwrap_or(NONE), token });
            folded.push(word.to_owned());
        });
        Self { graph, text, folded, tokens: words.iter().map(|word| word.token).collect(), words }
    }

    pub fn span(&self, tokens: &Range<usize>) -> &'a str {
        &self.text
            [self.tokens[tokens.start].start as usize..self.tokens[tokens.end - 1].end as usize]
    }

    fn term(&self, text: String, tokens: Range<usize>, weight: f32) -> Term {
        let id = self.graph.lexicon.find(&text).filter(|&id| !self.graph.postings(id).is_empty());
        let id = id.unwrap_or(NONE);
        Term { text, id, idf: idf(self.graph, self.graph.postings(id).len()), weight, tokens }
    }

    /// Its distinct terms. A compound or a pair that some memory has stands for its parts.
    pub fn terms(&self) -> Vec<Term> {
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
    pub fn names(&self, switches: Switches) -> (Vec<Named>, Vec<Named>) {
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
                    words: 0.0,
                });
            }
            if (is_concept(name) || !is_speaker(name)) && named.iter().all(|it| it.name != name) {
                let (concepts, distinctness) =
                    (self.meant(name, &tokens), self.distinctness(name, &tokens));
                named.push(Named { name, tokens, concepts, distinctness, words: 0.0 });
            }
        }
        (named, speakers)
    }

    /// The question as one name, which means these concepts.
    pub fn whole_name(&self, whole: &[u32], is_qualified: bool) -> Vec<Named> {
        let all = &self.graph.concepts;
        let name = self.graph.find_name(self.text).unwrap_or(all.name(whole[0]));
        let has_qualifier =
            |it: &u32| text::same_key(text::without_qualifier(all.spelling(*it)), self.text);
        let mut concepts = whole.to_vec();
        concepts.extend(
            all.named(name).filter(|it| !is_qualified && !whole.contains(it) && has_qualifier(it)),
        );
        vec![Named { name, tokens: 0..self.tokens.len(), concepts, distinctness: 1.0, words: 0.0 }]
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

    pub fn lesson<'n>(&self, terms: &[Term], named: impl Iterator<Item = &'n Named>) -> Lesson {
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
