//! Concepts, and which one a name means.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use super::{Graph, Stamps};
use crate::ids::{Id, NONE, Node, Numbers};
use crate::pool::{Arena, Column, Interner, Map, map_bytes, preload, trim, vec_bytes};
use crate::proto::store::v1::Stamp;
use crate::proto::v1::{ConceptName, Kind};
use crate::text::{key, same_key};

/// A write reaches a skill only by naming this namespace.
pub const SKILL_NAMESPACE: &str = "Skill";

#[derive(Default)]
pub struct Concepts {
    pub numbers: Numbers,
    pub stamps: Stamps,
    pub count: u32,
    /// `NONE` once it is erased.
    names: Vec<u32>,
    /// The next concept with that name. That is a later one, so it is never the first of all.
    next: Column<Option<NonZeroU32>>,
    spellings: Arena,
    /// Whether its terms may be more than those of its name's words.
    is_ornate: Column<bool>,
    /// By name: its first concept.
    first: Vec<u32>,
    namespace_spellings: Interner,
    namespaces: Map<u32, u32>,
    /// The memory that holds a concept's definition and attributes.
    pub(super) cards: Map<u32, u32>,
    /// By the key of an alias: its concept.
    pub alias_keys: BTreeMap<String, u32>,
    /// By concept: its aliases as written.
    aliases: Map<u32, Vec<String>>,
    /// By the name of an alias: each spelling of it, with its concept.
    aliased: Map<u32, Vec<(u32, String)>>,
}

impl Concepts {
    pub fn len(&self) -> u32 {
        self.names.len() as u32
    }

    pub fn exists(&self, concept: u32) -> bool {
        self.name(concept) != NONE
    }

    pub fn slots(&self) -> impl Iterator<Item = u32> + '_ {
        (0..self.len()).filter(|&concept| self.exists(concept))
    }

    pub fn slot(&self, number: u64) -> Option<u32> {
        self.numbers.slot(number).filter(|&concept| self.exists(concept))
    }

    pub fn number(&self, concept: u32) -> u64 {
        self.numbers.number(concept)
    }

    pub fn name(&self, concept: u32) -> u32 {
        self.names[concept as usize]
    }

    pub fn spelling(&self, concept: u32) -> &str {
        self.spellings.text(concept)
    }

    pub fn preload_spellings(&self, concepts: impl Iterator<Item = u32>) {
        preload(concepts.map(|it| self.spellings.get(it).first().map_or(0, |&byte| byte.into())));
    }

    /// Empty for a bare concept.
    pub fn namespace(&self, concept: u32) -> &str {
        self.namespaces.get(&concept).map_or("", |&id| self.namespace_spellings.text(id))
    }

    pub fn is_skill(&self, concept: u32) -> bool {
        same_key(self.namespace(concept), SKILL_NAMESPACE)
    }

    pub fn card(&self, concept: u32) -> Option<u32> {
        self.cards.get(&concept).copied()
    }

    /// In no particular order.
    pub fn cards(&self) -> impl Iterator<Item = u32> + '_ {
        self.cards.values().copied()
    }

    pub fn aliases(&self, concept: u32) -> &[String] {
        self.aliases.get(&concept).map_or(&[], Vec::as_slice)
    }

    /// The concepts that have a name, oldest first.
    pub fn named(&self, name: u32) -> impl Iterator<Item = u32> + '_ {
        let first = self.first.get(name as usize).copied().filter(|&concept| concept != NONE);
        std::iter::successors(first, move |&at| self.next.get(at).map(NonZeroU32::get))
    }

    /// The concepts that have an alias with this name.
    pub fn aliased(&self, name: u32) -> impl Iterator<Item = u32> + '_ {
        self.aliased.get(&name).into_iter().flatten().map(|(concept, _)| *concept)
    }

    /// `Namespace:Name`, or the bare name.
    pub fn qualified(&self, concept: u32) -> std::borrow::Cow<'_, str> {
        match self.namespace(concept) {
            "" => self.spelling(concept).into(),
            namespace => format!("{namespace}:{}", self.spelling(concept)).into(),
        }
    }

    pub fn to_name(&self, concept: u32) -> ConceptName {
        ConceptName {
            id: Id { kind: Kind::Concept, number: self.number(concept) }.to_string(),
            name: self.spelling(concept).to_owned(),
            namespace: self.namespace(concept).to_owned(),
        }
    }

    pub fn set_namespace(&mut self, concept: u32, namespace: &str) {
        if !namespace.is_empty() {
            self.namespaces.insert(concept, self.namespace_spellings.intern(namespace.as_bytes()));
        }
    }

    /// Points what comes before `old` in a name's chain at `new` instead.
    fn relink(&mut self, name: u32, old: Option<u32>, new: Option<u32>) {
        let before = self.named(name).find(|&it| self.next.get(it).map(NonZeroU32::get) == old);
        match before {
            Some(before) => self.next.set(before, new.and_then(NonZeroU32::new)),
            None => self.first[name as usize] = new.unwrap_or(NONE),
        }
    }

    pub(super) fn trim(&mut self) {
        self.spellings.trim();
        trim(&mut self.names);
        trim(&mut self.first);
    }

    pub(super) fn resident_bytes(&self) -> usize {
        const ALIAS_BYTES: usize = 300;
        vec_bytes(&self.names)
            + self.next.resident_bytes()
            + vec_bytes(&self.first)
            + self.is_ornate.resident_bytes()
            + vec_bytes(&self.stamps.0)
            + self.spellings.resident_bytes()
            + map_bytes(&self.namespaces)
            + map_bytes(&self.cards)
            + self.alias_keys.len() * ALIAS_BYTES
    }
}

/// What a write means by a name.
pub enum Meaning {
    Existing(u32),
    /// A bare concept, which takes the namespace.
    Adopting(u32),
    New,
}

impl Graph {
    pub fn add_concept(&mut self, number: u64, stamp: Stamp, namespace: &str, name: &str) -> u32 {
        let name_id = self.learn_title(name);
        let concepts = &mut self.concepts;
        let concept = concepts.numbers.push(number);
        concepts.stamps.push(concept, stamp);
        concepts.spellings.push(name.as_bytes());
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b' ' | b'_' | b'-');
        concepts.is_ornate.set(concept, !name.bytes().all(plain));
        concepts.names.push(name_id);
        if concepts.first.len() <= name_id as usize {
            concepts.first.resize(name_id as usize + 1, NONE);
        }
        concepts.relink(name_id, None, Some(concept));
        concepts.set_namespace(concept, namespace);
        concepts.count += 1;
        self.retitle(name);
        concept
    }

    /// Removes a concept that no memory and no link refers to.
    pub fn remove_concept(&mut self, concept: u32) {
        const CONCEPT_BYTES: usize = 100;
        for alias in self.concepts.aliases(concept).to_vec() {
            self.remove_alias(&alias);
        }
        let name = std::mem::replace(&mut self.concepts.names[concept as usize], NONE);
        let next = self.concepts.next.get(concept).map(NonZeroU32::get);
        self.concepts.relink(name, Some(concept), next);
        self.concepts.namespaces.remove(&concept);
        self.concepts.count -= 1;
        self.garbage_bytes += CONCEPT_BYTES;
        let spelling = self.concepts.spelling(concept).to_owned();
        self.retitle(&spelling);
    }

    /// Adds an alias that no concept has.
    pub fn add_alias(&mut self, concept: u32, alias: &str) {
        let name = self.learn_title(alias);
        self.concepts.alias_keys.insert(key(alias), concept);
        self.concepts.aliases.entry(concept).or_default().push(alias.to_owned());
        let aliased = self.concepts.aliased.entry(name).or_default();
        aliased.push((concept, alias.to_owned()));
        aliased.sort_unstable();
        self.retitle(alias);
    }

    /// Returns the concept that had it.
    pub fn remove_alias(&mut self, alias: &str) -> Option<u32> {
        let concept = self.concepts.alias_keys.remove(&key(alias))?;
        let aliases = self.concepts.aliases.get_mut(&concept)?;
        let written = aliases.remove(aliases.iter().position(|it| same_key(it, alias))?);
        let name = self.find_name(&written)?;
        self.concepts.aliased.get_mut(&name)?.retain(|(_, it)| *it != written);
        self.retitle(&written);
        Some(concept)
    }

    pub fn alias_of(&self, spelling: &str) -> Option<u32> {
        let keys = &self.concepts.alias_keys;
        if keys.is_empty() { None } else { keys.get(&key(spelling)).copied() }
    }

    /// The concepts spelled so, in any namespace.
    pub fn namesakes<'a>(&'a self, spelling: &'a str) -> impl Iterator<Item = u32> + 'a {
        let named = self.find_name(spelling).into_iter().flat_map(|it| self.concepts.named(it));
        named.filter(move |&concept| {
            self.concepts.spellings.get(concept) == spelling.as_bytes()
                || same_key(self.concepts.spelling(concept), spelling)
        })
    }

    /// What a read means by a text: an id; or else every concept with that name or alias; or
    /// else `Namespace:Name`.
    pub fn find_concepts(&self, text: &str) -> Vec<u32> {
        if let Some(Node::Concept(concept)) = Id::parse(text).and_then(|id| self.node(id)) {
            return vec![concept];
        }
        let called = |spelling| {
            let mut all: Vec<u32> = self.alias_of(spelling).into_iter().collect();
            all.extend(self.namesakes(spelling).filter(|&it| Some(it) != self.alias_of(spelling)));
            all
        };
        let mut found = called(text);
        for (colon, _) in text.match_indices(':') {
            if found.is_empty() && colon > 0 {
                found = called(&text[colon + 1..]);
                found.retain(|&concept| same_key(self.concepts.namespace(concept), &text[..colon]));
            }
        }
        found
    }

    /// What a write means by a name, and the namesakes that make a bare name ambiguous.
    pub fn meaning(&self, namespace: &str, name: &str) -> (Meaning, Vec<u32>) {
        let concepts = &self.concepts;
        let in_namespace = |&concept: &u32| same_key(concepts.namespace(concept), namespace);
        let aliased = self.alias_of(name).filter(|&concept| !concepts.is_skill(concept));
        if let Some(concept) = aliased.filter(|it| namespace.is_empty() || in_namespace(it)) {
            return (Meaning::Existing(concept), Vec::new());
        }
        let (mut bare, mut others) = (None, Vec::new());
        for concept in self.namesakes(name) {
            if concepts.namespace(concept).is_empty() {
                bare = Some(concept);
            } else if in_namespace(&concept) {
                return (Meaning::Existing(concept), Vec::new());
            } else if !concepts.is_skill(concept) {
                others.push(concept);
            }
        }
        if !namespace.is_empty() {
            let adopts = bare.filter(|_| !same_key(namespace, SKILL_NAMESPACE));
            return (adopts.map_or(Meaning::New, Meaning::Adopting), Vec::new());
        }
        match (bare, others.as_slice()) {
            (None, &[only]) => (Meaning::Existing(only), Vec::new()),
            _ => (bare.map_or(Meaning::New, Meaning::Existing), others),
        }
    }

    /// Whether a name is a concept's or an alias; if `capitalised`, one not spelled in lower case.
    pub(super) fn is_title(&self, name: u32, capitalised: bool) -> bool {
        let aliases = self.concepts.aliased.get(&name).into_iter().flatten();
        (self.concepts.named(name).map(|concept| self.concepts.spelling(concept)))
            .chain(aliases.map(|(_, alias)| alias.as_str()))
            .any(|spelling| !capitalised || !spelling.starts_with(char::is_lowercase))
    }

    /// The names that a name stands for: itself, and those of the concepts that it is an alias of.
    pub fn meanings(&self, name: u32) -> Vec<u32> {
        let mut names = vec![name];
        for other in self.concepts.aliased(name).map(|concept| self.concepts.name(concept)) {
            if !names.contains(&other) {
                names.push(other);
            }
        }
        names
    }

    /// Appends the terms of a concept's name.
    pub(super) fn concept_terms(&mut self, concept: u32, terms: &mut Vec<u32>) {
        if !self.concepts.is_ornate.get(concept) {
            let words = self.names.words(self.concepts.name(concept));
            terms.extend(words.filter_map(|word| self.lexicon.term(word)));
        } else {
            let spelling = self.concepts.spelling(concept).to_owned();
            self.text_terms(&spelling, terms);
        }
    }

    /// A concept's facts that point away from it, oldest first.
    pub fn outgoing(&self, concept: u32) -> impl DoubleEndedIterator<Item = u32> + '_ {
        let about = self.names.about.get(self.concepts.name(concept)).iter().copied();
        about.filter(move |&at| {
            self.kind(at) == Kind::Fact && self.rows[at as usize].source == concept
        })
    }

    /// A concept's facts that point at it.
    pub fn incoming(&self, concept: u32) -> impl DoubleEndedIterator<Item = u32> + '_ {
        let holders = self.holders(self.concepts.name(concept));
        holders.filter(move |&at| {
            self.kind(at) == Kind::Fact && self.rows[at as usize].target == concept
        })
    }

    /// The memories that join a concept, are about it or define it.
    pub fn memories_of(&self, concept: u32) -> impl Iterator<Item = u32> + '_ {
        let blank = self.concepts.card(concept).filter(|&card| self.has(card, super::flag::BLANK));
        let holders = self.holders(self.concepts.name(concept));
        holders.filter(move |&slot| self.concepts_of(slot).any(|it| it == concept)).chain(blank)
    }
}
