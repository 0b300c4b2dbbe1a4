//! A cue, and what it gives each memory that it matches.

use crate::error::{Error, Result};
use crate::graph::{Graph, Posting, Tally, flag};
use crate::ids::Id;
use crate::limits;
use crate::pool::preload;
use crate::proto::v1::{CueKind, ExternalCue};

/// BM25's saturation and length normalisation.
const K1: f32 = 0.9;
const B: f32 = 0.7;
/// What a name's cue gives a memory about it, and one that mentions it.
const ABOUT: f32 = 2.0;
pub const MENTIONS: f32 = 0.3;
const MAX_EXTERNAL_CUES: usize = 8;
const MAX_EXTERNAL_IDS: usize = 10_000;

/// What a speaker's name is worth in what someone said: mostly it is a greeting.
const SPEAKER_AS_WORD: f32 = 0.1;
/// To a question that names a speaker, all that no one said counts as at most this many memories.
const UNSPOKEN_MEMORIES: f32 = 200.0;
/// How many entries of a list are looked at to tell how much of it was spoken.
const SAMPLE: usize = 2_048;

pub enum Source {
    Terms {
        /// The question's own term and those that may stand for it, each with its weight.
        terms: Vec<(u32, f32)>,
        in_modifiers: bool,
    },
    Name {
        /// More than one if it is an alias.
        names: Vec<u32>,
        /// The concepts that the question means by it.
        concepts: Vec<u32>,
        /// Memories linked to those, in order of slot.
        linked: Vec<(u32, f32)>,
        /// The weight that its words gave up to it, which each holder gets.
        words: f32,
    },
    /// In order of slot.
    Given(Vec<(u32, f32)>),
}

pub struct Cue {
    pub label: String,
    pub kind: CueKind,
    pub source: Source,
    pub weight: f32,
    /// How much of the question it stands for, if no term does.
    pub worth: f32,
    /// It is a speaker's name, or a word of one.
    pub is_speaker: bool,
}

pub fn idf(graph: &Graph, holders: usize) -> f32 {
    Population::new(graph, false).idf(holders as f32)
}

/// The memories among which a cue is rare or common. Words that are rare in reference text can be
/// everywhere in a conversation, so a question about a speaker goes mostly by what was said.
#[derive(Clone, Copy)]
pub struct Population {
    pub size: f32,
    /// What a memory with no speaker counts as.
    unspoken: f32,
}

impl Population {
    pub fn new(graph: &Graph, names_speaker: bool) -> Self {
        let others = graph.indexed_count.saturating_sub(graph.spoken.count) as f32;
        let counted = if names_speaker { others.min(UNSPOKEN_MEMORIES) } else { others };
        let unspoken = if counted < others { counted / others } else { 1.0 };
        Self { size: graph.spoken.count as f32 + counted, unspoken }
    }

    pub fn idf(self, holders: f32) -> f32 {
        (1.0 + ((self.size - holders).max(0.0) + 0.5) / (holders + 0.5)).ln()
    }

    pub fn term_idf(self, graph: &Graph, term: u32) -> f32 {
        self.idf(self.count(graph, graph.postings(term), |posting| Posting(posting).slot()))
    }

    /// What the memories of a list count as.
    pub fn count(self, graph: &Graph, list: &[u32], slot: impl Fn(u32) -> u32) -> f32 {
        if self.unspoken == 1.0 || list.is_empty() {
            return list.len() as f32;
        }
        let sample = list.iter().step_by(list.len().div_ceil(SAMPLE));
        let each = list.len() as f32 / sample.len() as f32;
        let spoken = each * sample.filter(|&&it| graph.has(slot(it), flag::SPOKEN)).count() as f32;
        spoken + (list.len() as f32 - spoken) * self.unspoken
    }
}

/// BM25 for one term. Each pair is for memories without a speaker and with one, so that turns are
/// only long or short beside other turns.
struct Bm25 {
    weights: [f32; 2],
    per_term: [f32; 2],
    in_modifiers: bool,
}

impl Bm25 {
    #[inline]
    fn value(&self, graph: &Graph, posting: Posting) -> f32 {
        if posting.in_modifiers() && !self.in_modifiers {
            return 0.0;
        }
        let (count, hot) = (posting.count() as f32, graph.hot[posting.slot() as usize]);
        let spoken = usize::from(hot.flags & flag::SPOKEN != 0);
        let saturation = K1 * (1.0 - B) + self.per_term[spoken] * f32::from(hot.length);
        self.weights[spoken] * count / (count + saturation)
    }
}

impl Cue {
    pub fn scale(&mut self, factor: f32) {
        match &mut self.source {
            Source::Terms { terms, .. } => terms.iter_mut().for_each(|it| it.1 *= factor),
            Source::Name { words, .. } => *words *= factor,
            Source::Given(_) => {}
        }
        self.weight *= factor;
    }

    /// How many memories it matches, at most.
    pub fn size(&self, graph: &Graph) -> usize {
        match &self.source {
            Source::Terms { terms, .. } => terms.iter().map(|it| graph.postings(it.0).len()).sum(),
            Source::Name { names, linked, .. } => {
                names.iter().map(|&name| graph.names.holders(name)).sum::<usize>() + linked.len()
            }
            Source::Given(given) => given.len(),
        }
    }

    /// Gives `hit` each match and its value: of each of its lists, the newest `most`.
    #[inline]
    pub fn scan(&self, graph: &Graph, most: usize, mut hit: impl FnMut(u32, f32)) {
        fn newest<T>(list: &[T], most: usize) -> &[T] {
            &list[list.len().saturating_sub(most)..]
        }
        let mut given = |given: &[(u32, f32)]| {
            newest(given, most).iter().for_each(|&(slot, share)| hit(slot, self.weight * share));
        };
        match &self.source {
            Source::Terms { terms, in_modifiers } => {
                for &(term, weight) in terms {
                    let bm25 = self.bm25(graph, weight, *in_modifiers);
                    let postings = newest(graph.postings(term), most);
                    let hot = postings.iter().map(|&it| graph.hot[Posting(it).slot() as usize]);
                    preload(hot.map(|it| it.flags.into()));
                    for &posting in postings {
                        hit(Posting(posting).slot(), bm25.value(graph, Posting(posting)));
                    }
                }
            }
            Source::Name { names, linked, .. } => {
                given(linked);
                for &name in names {
                    for (lists, about) in
                        [(&graph.names.about, true), (&graph.names.mentions, false)]
                    {
                        for &slot in newest(lists.get(name), most) {
                            hit(slot, self.name_value(graph, slot, about));
                        }
                    }
                }
            }
            Source::Given(all) => given(all),
        }
    }

    /// What it gives one memory.
    pub fn probe(&self, graph: &Graph, slot: u32) -> f32 {
        let given = |given: &[(u32, f32)]| {
            given.binary_search_by_key(&slot, |it| it.0).map_or(0.0, |at| given[at].1)
        };
        match &self.source {
            Source::Terms { terms, in_modifiers } => {
                let values = terms.iter().filter_map(|&(term, weight)| {
                    let posting = Posting::find(graph.postings(term), slot)?;
                    Some(self.bm25(graph, weight, *in_modifiers).value(graph, posting))
                });
                values.fold(0.0, f32::max)
            }
            Source::Name { names, linked, .. } => {
                let held = graph.holdings(slot).filter(|holding| names.contains(&holding.name));
                let values = held.map(|holding| self.name_value(graph, slot, holding.about));
                values.fold(self.weight * given(linked), f32::max)
            }
            Source::Given(all) => self.weight * given(all),
        }
    }

    fn bm25(&self, graph: &Graph, weight: f32, in_modifiers: bool) -> Bm25 {
        let per_term = |count: u32, terms: u64| K1 * B * count.max(1) as f32 / terms.max(1) as f32;
        let Tally { count, terms } = graph.spoken;
        let if_spoken = if self.is_speaker { SPEAKER_AS_WORD } else { 1.0 };
        Bm25 {
            weights: [1.0, if_spoken].map(|share| weight * share * (K1 + 1.0)),
            per_term: [
                per_term(graph.indexed_count.saturating_sub(count), graph.term_count - terms),
                per_term(count, terms),
            ],
            in_modifiers,
        }
    }

    /// What it gives a memory that is about its name, or that mentions it.
    pub fn held_value(&self, about: bool) -> f32 {
        let words = if let Source::Name { words, .. } = self.source { words } else { 0.0 };
        words + self.weight * if about { ABOUT } else { MENTIONS }
    }

    #[inline]
    fn name_value(&self, graph: &Graph, slot: u32, about: bool) -> f32 {
        let is_greeting = self.is_speaker && !about && graph.has(slot, flag::SPOKEN);
        self.held_value(about) * if is_greeting { SPEAKER_AS_WORD } else { 1.0 }
    }

    /// Its weight is set once the best match by words is known.
    pub fn external(graph: &Graph, cue: &ExternalCue) -> Self {
        let slot = |id: &String| graph.memory_of(graph.node(Id::parse(id)?)?);
        let given =
            cue.ids.iter().zip(&cue.weights).filter_map(|(id, &weight)| Some((slot(id)?, weight)));
        let source = Source::Given(by_slot(given.collect()));
        Self {
            label: cue.name.clone(),
            kind: CueKind::External,
            source,
            weight: 1.0,
            worth: 0.0,
            is_speaker: false,
        }
    }
}

/// Sorts shares by slot, and keeps the largest of each.
pub fn by_slot(mut shares: Vec<(u32, f32)>) -> Vec<(u32, f32)> {
    shares.sort_unstable_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
    shares.dedup_by_key(|share| share.0);
    shares
}

pub fn check_external(cues: &[ExternalCue]) -> Result<()> {
    limits::at_most("the request", cues.len(), MAX_EXTERNAL_CUES, "cues")?;
    for cue in cues {
        limits::label("a cue's name", &cue.name)?;
        limits::at_most("a cue", cue.ids.len(), MAX_EXTERNAL_IDS, "ids")?;
        limits::within("a cue's strength", cue.strength, 0.0..=1.0)?;
        if cue.ids.len() != cue.weights.len() {
            return Err(Error::invalid("a cue needs one weight for each id"));
        }
        for &weight in &cue.weights {
            limits::within("a cue's weight", weight.into(), 0.0..=10.0)?;
        }
    }
    Ok(())
}
