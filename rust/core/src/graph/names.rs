//! Names, which join memories to each other and to questions.
//!
//! A name is a sequence of folded words. A memory is *about* its source or its subjects, and
//! *mentions* its target and the names in its text. Namesakes share a name.

use std::mem::take;
use std::ops::Range;

use super::{Graph, flag};
use crate::ids::NONE;
use crate::pool::{Column, Interner, Lists, preload, trim, vec_bytes};
use crate::proto::store::v1::Content;
use crate::proto::v1::Kind;
use crate::text::{Case, Gap, Word, composed, key, scan, without_qualifier};

/// Longer names are not looked for inside text.
const MAX_WORDS: usize = u32::BITS as usize;
/// Of one text. Later ones are still found as terms.
const MAX_MENTIONS: usize = 256;
const MAX_OPENERS: usize = 32;
const SPAN_LENGTH_BITS: u32 = 10;

#[derive(Default)]
pub struct Names {
    /// Each name's words, as little-endian numbers.
    phrases: Interner,
    /// By word: bit n is set if a name of n + 1 words begins with it.
    lengths: Vec<u32>,
    /// By word: whether a concept's name or an alias that is not in lower case ever began with it.
    opens_capitalised: Column<bool>,
    /// By name, in order of slot. A memory is in at most one of the two.
    pub about: Lists,
    pub mentions: Lists,
    /// A lone capitalised word that opens a sentence may or may not be a name, so it is kept
    /// apart: by name the memories that have it, and by `Row::target` a memory's own.
    pub(super) opened: Lists,
    openers: Lists,
}

/// How a memory holds a name.
#[derive(Clone, Copy)]
pub struct Holding {
    pub name: u32,
    pub about: bool,
    /// The concept that is meant, or `NONE` for a name in text, which means every namesake.
    pub concept: u32,
    /// For a name in text: its start and its length.
    span: u32,
}

impl Holding {
    /// Where a name in text lies in the composed text.
    pub fn span(self) -> Range<usize> {
        let start = (self.span >> SPAN_LENGTH_BITS) as usize;
        start..start + (self.span % (1 << SPAN_LENGTH_BITS)) as usize
    }
}

impl Names {
    fn learn(&mut self, phrase: &[u8]) -> u32 {
        let (words, _) = phrase.as_chunks::<4>();
        if let Some(&first) = words.first().filter(|_| words.len() <= MAX_WORDS) {
            let first = u32::from_le_bytes(first) as usize;
            if self.lengths.len() <= first {
                self.lengths.resize(first + 1, 0);
            }
            self.lengths[first] |= 1 << (words.len() - 1);
        }
        self.phrases.intern(phrase)
    }

    pub fn words(&self, name: u32) -> impl Iterator<Item = u32> + '_ {
        self.phrases.get(name).as_chunks::<4>().0.iter().map(|&word| u32::from_le_bytes(word))
    }

    /// The longest name that `words` begin with and that `accept` takes, with its length.
    pub fn longest(
        &self,
        words: &[Word],
        mut accept: impl FnMut(u32, usize) -> bool,
    ) -> Option<(u32, usize)> {
        let mut lengths = *self.lengths.get(words.first()?.id as usize)?;
        let mut phrase = [[0; 4]; MAX_WORDS];
        let longest = (lengths.checked_ilog2()? as usize + 1).min(words.len());
        for (bytes, word) in phrase.iter_mut().zip(&words[..longest]) {
            *bytes = word.id.to_le_bytes();
        }
        while let Some(bit) = lengths.checked_ilog2() {
            lengths ^= 1 << bit;
            let length = bit as usize + 1;
            if length <= longest
                && let Some(name) = self.phrases.find(phrase[..length].as_flattened())
                && accept(name, length)
            {
                return Some((name, length));
            }
        }
        None
    }

    /// How many memories hold a name.
    #[inline]
    pub fn holders(&self, name: u32) -> usize {
        self.about.get(name).len() + self.mentions.get(name).len()
    }

    pub(super) fn trim(&mut self) {
        self.phrases.trim();
        trim(&mut self.lengths);
    }

    pub(super) fn resident_bytes(&self) -> usize {
        let lists = [&self.about, &self.mentions, &self.opened, &self.openers];
        let lists: usize = lists.into_iter().map(Lists::resident_bytes).sum();
        self.phrases.resident_bytes()
            + vec_bytes(&self.lengths)
            + self.opens_capitalised.resident_bytes()
            + lists
    }
}

/// Spells out a name, or gives `None` if `number` does not know one of its words.
fn phrase(spelling: &str, mut number: impl FnMut(&str) -> Option<u32>) -> Option<Vec<u8>> {
    // Spellings with one key must have one phrase. For ASCII, scanning does all that `key` does.
    let folded = (!spelling.is_ascii()).then(|| key(spelling));
    let mut phrase = Some(Vec::with_capacity(16));
    let mut push = |word: &str| match (number(word), &mut phrase) {
        (Some(id), Some(phrase)) => phrase.extend_from_slice(&id.to_le_bytes()),
        _ => phrase = None,
    };
    let mut wordless = true;
    scan(without_qualifier(folded.as_deref().unwrap_or(spelling)), |word, _| {
        wordless = false;
        push(word);
    });
    if wordless {
        push(&key(spelling));
    }
    phrase
}

impl Graph {
    pub(super) fn learn_name(&mut self, spelling: &str) -> u32 {
        let phrase = phrase(spelling, |word| Some(self.lexicon.learn_word(word)));
        self.names.learn(&phrase.unwrap_or_default())
    }

    /// The same for a concept's name or an alias.
    pub(super) fn learn_title(&mut self, spelling: &str) -> u32 {
        let name = self.learn_name(spelling);
        let first = self.names.words(name).next();
        if let Some(first) = first.filter(|_| !spelling.starts_with(char::is_lowercase)) {
            self.names.opens_capitalised.set(first, true);
        }
        name
    }

    /// The name that a spelling has, if anything ever had it.
    pub fn find_name(&self, spelling: &str) -> Option<u32> {
        self.names.phrases.find(&phrase(spelling, |word| self.lexicon.find(word))?)
    }

    /// The terms of a name's words. A name in an unspaced script may have none.
    pub fn name_terms(&self, name: u32) -> Vec<u32> {
        self.names.words(name).filter_map(|word| self.lexicon.term(word)).collect()
    }

    #[inline]
    pub fn holdings(&self, slot: u32) -> impl Iterator<Item = Holding> + '_ {
        let row = &self.rows[slot as usize];
        let (ends, held): (&[bool], &[u32]) = match self.kind(slot) {
            Kind::Fact => (&[true, false], &[]),
            Kind::State => (&[], &[]),
            _ => (&[], self.held.get(row.target)),
        };
        let ends = ends.iter().map(move |&about| {
            let concept = if about { row.source } else { row.target };
            Holding { name: self.concepts.name(concept), about, concept, span: 0 }
        });
        ends.chain(held.as_chunks().0.iter().map(|&[tagged, detail]| match tagged & 1 {
            1 => Holding { name: tagged >> 1, about: true, concept: detail, span: 0 },
            _ => Holding { name: tagged >> 1, about: false, concept: NONE, span: detail },
        }))
    }

    /// Reads what `holdings` and `openers` need of some memories, and the sizes of their names.
    pub fn preload_holdings(&self, slots: impl Iterator<Item = u32> + Clone) {
        preload(slots.clone().map(|slot| self.rows[slot as usize].target));
        preload(slots.clone().map(|slot| {
            self.holdings(slot).next().map_or(0, |it| it.name) ^ self.openers(slot).len() as u32
        }));
        preload(
            slots.flat_map(|it| self.holdings(it)).map(|it| self.names.holders(it.name) as u32),
        );
    }

    /// The concepts that a memory joins or is about.
    #[inline]
    pub fn concepts_of(&self, slot: u32) -> impl Iterator<Item = u32> + '_ {
        self.holdings(slot).map(|holding| holding.concept).filter(|&concept| concept != NONE)
    }

    /// The memories that hold a name, those about it first.
    pub fn holders(&self, name: u32) -> impl DoubleEndedIterator<Item = u32> + '_ {
        self.names.about.get(name).iter().chain(self.names.mentions.get(name)).copied()
    }

    /// The memories whose text has a name's words in a row, as the name would be written.
    pub fn naming(&self, spelling: &str) -> Vec<u32> {
        let spelling = composed(without_qualifier(spelling));
        let wanted = self.lexicon.read(&spelling);
        let any_case = wanted.first().is_none_or(|word| word.token.case != Case::Upper);
        let names_it = |slot: &u32| {
            let text = self.content(*slot).text;
            self.lexicon.read(&composed(&text)).windows(wanted.len()).any(|words| {
                let fits = any_case || words[0].token.case != Case::Lower;
                (fits || !self.has(*slot, flag::CASED))
                    && words.iter().map(|word| word.id).eq(wanted.iter().map(|word| word.id))
            })
        };
        let candidates = self.holding_all(&self.sure_terms(&wanted));
        candidates.filter(|&slot| self.prose(slot).is_some()).filter(names_it).collect()
    }

    /// Terms that every text with these words in a row is indexed by.
    pub fn sure_terms(&self, words: &[Word]) -> Vec<u32> {
        if words.iter().any(|word| word.id == NONE) {
            return Vec::new();
        }
        let tokens: Vec<_> = words.iter().map(|word| word.token).collect();
        let pairs = crate::text::joined_terms(&tokens, |index| self.lexicon.text(words[index].id));
        let pairs = pairs.iter().filter(|(range, _)| tokens[range.end - 1].gap == Gap::Nothing);
        let own = words.iter().filter(|word| word.token.script != crate::text::Script::Sound);
        let mut terms: Vec<u32> = own.filter_map(|word| self.lexicon.term(word.id)).collect();
        terms.extend(pairs.map(|(_, pair)| self.lexicon.find(pair).unwrap_or(NONE)));
        terms
    }

    pub(super) fn join_names(&mut self, slot: u32) {
        if self.kind(slot) == Kind::Fact {
            let row = self.rows[slot as usize];
            let [source, target] = [row.source, row.target].map(|it| self.concepts.name(it));
            self.names.about.add(source, slot, self.is_newest(slot));
            if target != source {
                self.names.mentions.add(target, slot, self.is_newest(slot));
            }
            return;
        }
        let (mut about, mut mentions) =
            (take(&mut self.names.about), take(&mut self.names.mentions));
        // Those that it is about come first.
        for holding in self.holdings(slot) {
            if holding.about {
                about.insert_sorted(holding.name, slot);
            } else if !self
                .holdings(slot)
                .take_while(|it| it.about)
                .any(|it| it.name == holding.name)
            {
                mentions.insert_sorted(holding.name, slot);
            }
        }
        (self.names.about, self.names.mentions) = (about, mentions);
    }

    /// Works out the names that an episode or a card holds, from its words.
    pub(super) fn read_names(&mut self, slot: u32, content: &Content, words: &[Word]) {
        let list = self.rows[slot as usize].target;
        self.held.clear(list);
        if self.has(slot, flag::BLANK) {
            return;
        }
        let mut seen = Vec::new();
        for concept in self.subjects(slot, content) {
            seen.push(self.concepts.name(concept));
            self.held.push(list, self.concepts.name(concept) << 1 | 1);
            self.held.push(list, concept);
        }
        let mut found = self.titles_in(words, self.has(slot, flag::CASED));
        found.append(&mut self.capitalised_runs(words));
        for (name, range) in found {
            let (start, end) = (words[range.start].token.start, words[range.end - 1].token.end);
            let fits =
                end - start < 1 << SPAN_LENGTH_BITS && start.leading_zeros() >= SPAN_LENGTH_BITS;
            if fits && seen.len() < MAX_MENTIONS && !seen.contains(&name) {
                seen.push(name);
                self.held.push(list, name << 1);
                self.held.push(list, start << SPAN_LENGTH_BITS | (end - start));
            }
        }
    }

    /// The names of concepts in a text, by longest match. One that starts in lower case is taken
    /// for an ordinary word, unless the text has no capitals at all and the concept does.
    fn titles_in(&self, words: &[Word], cased: bool) -> Vec<(u32, Range<usize>)> {
        let mut found = Vec::new();
        let mut at = 0;
        while at < words.len() && self.concepts.count > 0 {
            let lower = words[at].token.case == Case::Lower;
            let accept = |name, length: usize| {
                self.is_title(name, lower) && !self.sure_terms(&words[at..at + length]).is_empty()
            };
            let may_match = !lower || (!cased && self.names.opens_capitalised.get(words[at].id));
            let longest = may_match.then(|| self.names.longest(&words[at..], accept));
            let Some((name, length)) = longest.flatten() else {
                at += 1;
                continue;
            };
            found.extend(self.meanings(name).into_iter().map(|name| (name, at..at + length)));
            at += length;
        }
        found
    }

    /// Runs of capitalised words, less leading stop words and a lone word that opens a sentence.
    fn capitalised_runs(&mut self, words: &[Word]) -> Vec<(u32, Range<usize>)> {
        let upper = |word: &Word| word.token.case == Case::Upper;
        let mut found = Vec::new();
        let mut end = 0;
        for run in
            words.chunk_by(|one, next| upper(one) && upper(next) && next.token.gap == Gap::Space)
        {
            end += run.len();
            let lone_opener = run.len() == 1 && run[0].token.gap == Gap::Sentence;
            if !upper(&run[0]) || lone_opener || run.len() > MAX_WORDS {
                continue;
            }
            if let Some(first) = run.iter().position(|word| self.lexicon.term(word.id).is_some()) {
                let phrase: Vec<u8> =
                    run[first..].iter().flat_map(|it| it.id.to_le_bytes()).collect();
                found.push((self.names.learn(&phrase), end - run.len() + first..end));
            }
        }
        found
    }

    pub(super) fn join_openers(&mut self, slot: u32, words: &[Word]) {
        let list = self.rows[slot as usize].target;
        for (index, Word { id, token }) in words.iter().enumerate() {
            let continues = |it: &Word| it.token.case == Case::Upper && it.token.gap == Gap::Space;
            if token.gap == Gap::Sentence
                && token.case == Case::Upper
                && !words.get(index + 1).is_some_and(continues)
                && self.lexicon.term(*id).is_some()
                && self.names.openers.get(list).len() < MAX_OPENERS
            {
                let name = self.names.learn(&id.to_le_bytes());
                if !self.names.openers.get(list).contains(&name) {
                    self.names.openers.push(list, name);
                    self.names.opened.insert_sorted(name, slot);
                }
            }
        }
    }

    /// Returns the names whose lists still have the memory.
    pub(super) fn leave_openers(&mut self, slot: u32) -> Vec<u32> {
        let names = self.openers(slot).to_vec();
        self.names.openers.clear(self.rows[slot as usize].target);
        names
    }

    /// The lone words that open a memory's sentences, as names.
    pub fn openers(&self, slot: u32) -> &[u32] {
        // Only prose is flagged so, and this spares a look at the row of all else.
        if self.has(slot, flag::CASED) {
            self.names.openers.get(self.rows[slot as usize].target)
        } else {
            &[]
        }
    }

    /// The memories with a sentence that a name opens, if it is surely a name there too: it is one
    /// elsewhere, and mostly has its capital. A concept's name is a mention wherever it stands.
    pub fn opened_by(&self, name: u32) -> &[u32] {
        let (opened, holders) = (self.names.opened.get(name), || self.names.holders(name));
        let term = || self.lexicon.term(self.names.words(name).next()?);
        let is_name = !opened.is_empty()
            && holders() > 0
            && term().is_some_and(|it| self.postings(it).len() <= 2 * (opened.len() + holders()))
            && !self.is_title(name, false);
        if is_name { opened } else { &[] }
    }

    /// Notes that a spelling began or ceased to be a concept's, so that prose which has it must
    /// be read again.
    pub(super) fn retitle(&mut self, spelling: &str) {
        if self.prose.is_empty() {
            return;
        }
        let folded = key(spelling);
        let terms = self.sure_terms(&self.lexicon.read(without_qualifier(&folded)));
        // A name in lower case is only ever matched by a capital.
        let needs_capital = spelling.starts_with(char::is_lowercase);
        let stale: Vec<u32> = (self.holding_all(&terms))
            .filter(|&slot| self.prose(slot).is_some())
            .filter(|&slot| !needs_capital || self.has(slot, flag::CASED))
            .collect();
        self.unread.extend(stale);
    }

    pub(super) fn settle_mentions(&mut self) {
        let mut stale: Vec<u32> = take(&mut self.unread).into_iter().collect();
        stale.retain(|&slot| !self.has(slot, flag::ERASED));
        stale.sort_unstable();
        let mut words = Vec::new();
        let mut dropped = Vec::new();
        for slot in stale {
            let content = self.content(slot);
            words.clear();
            self.lexicon.learn(&composed(&content.text), &mut words);
            let before: Vec<u32> = self.holdings(slot).map(|holding| holding.name).collect();
            self.read_names(slot, &content, &words);
            self.join_names(slot);
            let gone =
                before.into_iter().filter(|&old| self.holdings(slot).all(|it| it.name != old));
            dropped.extend(gone.map(|name| (name, slot)));
        }
        dropped.sort_unstable();
        dropped.dedup();
        super::index::sweep(&mut self.names.mentions, &dropped, 0);
    }
}
