//! Feedback: the questions that each memory is known to have answered.

use std::collections::BTreeSet;

use crate::pool::{Map, Set, map_bytes};
use crate::proto::store::v1::{self as stored, Lesson};

const LESSONS_KEPT: usize = 8;
/// Memories looked at for one question, those taught its rarest terms first.
const CANDIDATES: usize = 256;

#[derive(Default)]
pub struct Lessons {
    taught: Map<u32, Vec<Lesson>>,
    /// Terms are kept as text, because a question may have words that no memory does.
    by_term: Map<String, BTreeSet<u32>>,
    pub count: usize,
}

impl Lessons {
    pub fn slots(&self) -> impl Iterator<Item = u32> + '_ {
        self.taught.keys().copied()
    }

    pub fn of(&self, slot: u32) -> &[Lesson] {
        self.taught.get(&slot).map_or(&[], Vec::as_slice)
    }

    pub fn record(&self, slot: u32) -> Option<stored::Lessons> {
        self.taught.get(&slot).map(|lessons| stored::Lessons { lessons: lessons.clone() })
    }

    /// Replaces a memory's lessons. Returns whether it had any.
    pub fn set(&mut self, slot: u32, mut lessons: Vec<Lesson>) -> bool {
        let old = self.taught.remove(&slot).unwrap_or_default();
        for term in old.iter().flat_map(|lesson| &lesson.terms) {
            if self.by_term.get_mut(term).is_some_and(|it| it.remove(&slot) && it.is_empty()) {
                self.by_term.remove(term);
            }
        }
        lessons.retain(|lesson| !lesson.terms.is_empty());
        lessons.drain(..lessons.len().saturating_sub(LESSONS_KEPT));
        for term in lessons.iter().flat_map(|lesson| &lesson.terms) {
            self.by_term.entry(term.clone()).or_default().insert(slot);
        }
        self.count = self.count + lessons.len() - old.len();
        if !lessons.is_empty() {
            self.taught.insert(slot, lessons);
        }
        !old.is_empty()
    }

    /// The memories that were taught a question with one of these terms.
    pub fn candidates(&self, terms: &[String]) -> BTreeSet<u32> {
        let mut lists: Vec<_> = terms.iter().filter_map(|term| self.by_term.get(term)).collect();
        lists.sort_by_key(|slots| slots.len());
        let all = lists.into_iter().flat_map(|slots| slots.iter().rev());
        all.take(CANDIDATES).copied().collect()
    }

    /// Takes terms out of every lesson, and returns the memories whose lessons changed.
    pub fn scrub(&mut self, erased: &Set<&str>) -> Vec<u32> {
        let has_erased = |name: &String| name.split(' ').any(|term| erased.contains(term));
        let tainted = |it: &Lesson| it.terms.iter().chain(&it.names).any(has_erased);
        let slots: Vec<u32> = self.slots().filter(|&it| self.of(it).iter().any(tainted)).collect();
        for &slot in &slots {
            let mut lessons = self.of(slot).to_vec();
            for lesson in &mut lessons {
                lesson.terms.retain(|term| !has_erased(term));
                lesson.names.retain(|name| !has_erased(name));
            }
            self.set(slot, lessons);
        }
        slots
    }

    pub fn resident_bytes(&self) -> usize {
        const LESSON_BYTES: usize = 500;
        self.count * LESSON_BYTES + map_bytes(&self.taught) + map_bytes(&self.by_term)
    }
}

/// From 0 to 1: the weight of the shared terms, over the geometric mean of each side's.
pub fn similarity(one: &Lesson, other: &Lesson, idf: impl Fn(&str) -> f32) -> f32 {
    let total = |lesson: &Lesson| lesson.terms.iter().map(|term| idf(term)).sum::<f32>();
    let shared = one.terms.iter().filter(|term| other.terms.contains(term));
    let similarity = shared.map(|term| idf(term)).sum::<f32>() / (total(one) * total(other)).sqrt();
    // The same wording about someone else is another question.
    let has_own = |a: &Lesson, b: &Lesson| a.names.iter().any(|name| !b.names.contains(name));
    let factor = if has_own(one, other) && has_own(other, one) { 0.5 } else { 1.0 };
    if similarity.is_finite() { similarity * factor } else { 0.0 }
}

/// How far a lesson of some similarity applies, from 0 to 1.
pub fn force(similarity: f32) -> f32 {
    ((similarity - 0.2) / 0.6).clamp(0.0, 1.0)
}
