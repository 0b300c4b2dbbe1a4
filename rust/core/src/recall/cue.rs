//! A cue, and what it gives each memory that it matches.

use crate::error::{Error, Result};
use crate::graph::{Graph, Posting};
use crate::ids::{Id, NONE};
use crate::limits;
use crate::proto::v1::{CueKind, ExternalCue};

/// BM25's saturation and length normalisation.
const K1: f32 = 0.9;
const B: f32 = 0.7;
/// What a name's cue gives a memory about it, and one that mentions it.
pub const ABOUT: f32 = 2.0;
pub const MENTIONS: f32 = 0.3;
const MAX_EXTERNAL_CUES: usize = 8;
const MAX_EXTERNAL_IDS: usize = 10_000;

pub enum Source {
    Term {
        term: u32,
        /// The share of its weight that it has in an episode with a speaker.
        if_spoken: f32,
        in_modifiers: bool,
    },
    Name {
        /// More than one if it is an alias.
        names: Vec<u32>,
        /// The concepts that the question means by it.
        concepts: Vec<u32>,
        /// Memories linked to those, in order of slot.
        linked: Vec<(u32, f32)>,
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
}

pub fn idf(graph: &Graph, holders: usize) -> f32 {
    let (all, holders) = (graph.indexed_count as f32, holders as f32);
    (1.0 + (all - holders + 0.5) / (holders + 0.5)).ln()
}

impl Cue {
    /// How many memories it matches, at most.
    pub fn size(&self, graph: &Graph) -> usize {
        match &self.source {
            Source::Term { term, .. } => graph.postings(*term).len(),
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
            Source::Term { term, .. } => {
                let mean_length = mean_length(graph);
                for &posting in newest(graph.postings(*term), most) {
                    hit(
                        Posting(posting).slot(),
                        self.term_value(graph, Posting(posting), mean_length),
                    );
                }
            }
            Source::Name { names, linked, .. } => {
                given(linked);
                for &name in names {
                    for (lists, share) in
                        [(&graph.names.about, ABOUT), (&graph.names.mentions, MENTIONS)]
                    {
                        newest(lists.get(name), most)
                            .iter()
                            .for_each(|&slot| hit(slot, self.weight * share));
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
            Source::Term { term, .. } => Posting::find(graph.postings(*term), slot)
                .map_or(0.0, |posting| self.term_value(graph, posting, mean_length(graph))),
            Source::Name { names, linked, .. } => {
                let held = graph.holdings(slot).filter(|holding| names.contains(&holding.name));
                let shares = held.map(|holding| if holding.about { ABOUT } else { MENTIONS });
                self.weight * shares.fold(given(linked), f32::max)
            }
            Source::Given(all) => self.weight * given(all),
        }
    }

    #[inline]
    fn term_value(&self, graph: &Graph, posting: Posting, mean_length: f32) -> f32 {
        let Source::Term { if_spoken, in_modifiers, .. } = self.source else { return 0.0 };
        if posting.in_modifiers() && !in_modifiers {
            return 0.0;
        }
        let (count, slot) = (posting.count() as f32, posting.slot());
        let length = f32::from(graph.hot[slot as usize].length) / mean_length;
        let is_spoken = if_spoken < 1.0 && graph.prose(slot).is_some_and(|it| it.speaker != NONE);
        let weight = if is_spoken { self.weight * if_spoken } else { self.weight };
        weight * count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length))
    }

    /// Its weight is set once the best match by words is known.
    pub fn external(graph: &Graph, cue: &ExternalCue) -> Self {
        let slot = |id: &String| graph.memory_of(graph.node(Id::parse(id)?)?);
        let given =
            cue.ids.iter().zip(&cue.weights).filter_map(|(id, &weight)| Some((slot(id)?, weight)));
        let source = Source::Given(by_slot(given.collect()));
        Self { label: cue.name.clone(), kind: CueKind::External, source, weight: 1.0, worth: 0.0 }
    }
}

/// Sorts shares by slot, and keeps the largest of each.
pub fn by_slot(mut shares: Vec<(u32, f32)>) -> Vec<(u32, f32)> {
    shares.sort_unstable_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
    shares.dedup_by_key(|share| share.0);
    shares
}

fn mean_length(graph: &Graph) -> f32 {
    graph.term_count.max(1) as f32 / graph.indexed_count.max(1) as f32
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
