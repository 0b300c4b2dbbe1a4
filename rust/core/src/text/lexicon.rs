//! Numbers for words and for the terms that they are indexed by.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use rust_stemmers::{Algorithm, Stemmer};

use super::scan::{Gap, Script, Token, scan};
use crate::ids::NONE;
use crate::pool::{Interner, preload, trim, vec_bytes};

/// A token of a text with its word's number, or `NONE` for a word that no memory has had.
#[derive(Debug, Clone, Copy)]
pub struct Word {
    pub id: u32,
    pub token: Token,
}

/// A term is the stem of a word that is no stop word, a dotted compound, or a pair of
/// neighbouring characters of an unspaced script. Words and terms share one numbering.
#[derive(Default)]
pub struct Lexicon {
    strings: Interner,
    /// For a string that was seen as a word, its term, or `NONE` for a stop word.
    terms: Vec<u32>,
    /// During bulk work: short words that were lately learned, each above its number, by hash. One
    /// is found here with one cache miss, and among the strings with four.
    recent: Vec<u128>,
    learned_count: usize,
    /// The short words of the present text: each one's place in it and in `recent`, and its bytes.
    short: Vec<(usize, usize, u128)>,
}

/// The words learned since `rest` that make it bulk work.
const BULK_WORDS: usize = 1 << 14;
const RECENT_BITS: u32 = 16;
const RECENT_WORD_BYTES: usize = 12;

const UNSEEN: u32 = NONE - 1;

impl Lexicon {
    /// Appends the words of NFC text, numbering those that are new.
    pub fn learn(&mut self, text: &str, words: &mut Vec<Word>) {
        if !self.recent.is_empty() {
            return self.learn_in_bulk(text, words);
        }
        let before = words.len();
        scan(text, |word, token| words.push(Word { id: self.learn_word(word), token }));
        self.learned_count += words.len() - before;
        if self.learned_count >= BULK_WORDS {
            self.recent = vec![0; 1 << RECENT_BITS];
        }
    }

    /// Frees what only bulk work needs.
    pub fn rest(&mut self) {
        (self.recent, self.short, self.learned_count) = Default::default();
    }

    fn learn_in_bulk(&mut self, text: &str, words: &mut Vec<Word>) {
        let mut short = std::mem::take(&mut self.short);
        scan(text, |word, token| {
            if word.len() > RECENT_WORD_BYTES {
                return words.push(Word { id: self.learn_word(word), token });
            }
            // A word is not empty and has no zero byte, so its bytes make a number of its own.
            let bytes = word.bytes().fold(0, |all, byte| all << 8 | u128::from(byte));
            let place = FixedState::default().hash_one(bytes) as usize % (1 << RECENT_BITS);
            short.push((words.len(), place, bytes));
            words.push(Word { id: NONE, token });
        });
        preload(short.iter().map(|&(_, place, _)| self.recent[place] as u32));
        for (at, place, bytes) in short.drain(..) {
            if self.recent[place] >> u32::BITS != bytes {
                let word = &bytes.to_be_bytes()[bytes.leading_zeros() as usize / 8..];
                let id = self.learn_word(str::from_utf8(word).expect("it was text"));
                self.recent[place] = bytes << u32::BITS | u128::from(id);
            }
            words[at].id = self.recent[place] as u32;
        }
        self.short = short;
    }

    pub fn learn_word(&mut self, word: &str) -> u32 {
        let id = self.strings.intern(word.as_bytes());
        if self.terms.len() <= id as usize {
            self.terms.resize(id as usize + 1, UNSEEN);
        }
        if self.terms[id as usize] == UNSEEN {
            let term = (!is_stop_word(word)).then(|| match stem(word) {
                same if same == word => id,
                other => self.strings.intern(other.as_bytes()),
            });
            self.terms[id as usize] = term.unwrap_or(NONE);
        }
        id
    }

    /// The words of NFC text, by the numbers that they already have.
    pub fn read(&self, text: &str) -> Vec<Word> {
        let mut words = Vec::new();
        scan(text, |word, token| words.push(Word { id: self.find(word).unwrap_or(NONE), token }));
        words
    }

    pub fn find(&self, string: &str) -> Option<u32> {
        self.strings.find(string.as_bytes())
    }

    pub fn text(&self, id: u32) -> &str {
        self.strings.text(id)
    }

    /// The term of a word that was learned. A stop word has none.
    pub fn term(&self, word: u32) -> Option<u32> {
        self.terms.get(word as usize).copied().filter(|&term| term < UNSEEN)
    }

    /// Appends the terms of learned words, once for each occurrence.
    pub fn index_terms(&mut self, words: &[Word], terms: &mut Vec<u32>) {
        let mut has_joined = false;
        for (index, word) in words.iter().enumerate() {
            let touches = |at: usize| {
                at > 0 && words.get(at).is_some_and(|it| pairs(&words[at - 1].token, &it.token))
            };
            if word.token.script != Script::Sound || !(touches(index) || touches(index + 1)) {
                terms.extend(self.term(word.id));
            }
            has_joined |= matches!(word.token.gap, Gap::Dot | Gap::Nothing);
        }
        if has_joined {
            let tokens: Vec<Token> = words.iter().map(|word| word.token).collect();
            for (_, term) in joined_terms(&tokens, |index| self.text(words[index].id)) {
                terms.push(self.strings.intern(term.as_bytes()));
            }
        }
    }

    pub fn trim(&mut self) {
        self.strings.trim();
        trim(&mut self.terms);
    }

    pub fn resident_bytes(&self) -> usize {
        self.strings.resident_bytes() + vec_bytes(&self.terms)
    }
}

fn pairs(first: &Token, second: &Token) -> bool {
    first.script != Script::Spaced && second.script != Script::Spaced && second.gap == Gap::Nothing
}

/// The terms that span several tokens, each with the range of its tokens.
pub fn joined_terms<'a>(
    tokens: &[Token],
    word: impl Fn(usize) -> &'a str,
) -> Vec<(std::ops::Range<usize>, String)> {
    let mut terms = Vec::new();
    let mut start = 0;
    for end in 1..=tokens.len() {
        let next = tokens.get(end);
        if next.is_some_and(|next| pairs(&tokens[end - 1], next)) {
            terms.push((end - 1..end + 1, [word(end - 1), word(end)].concat()));
        }
        if next.is_none_or(|next| next.gap != Gap::Dot) {
            if end - start > 1 {
                terms.push((start..end, (start..end).map(&word).collect::<Vec<_>>().join(".")));
            }
            start = end;
        }
    }
    terms
}

pub fn stem(word: &str) -> Cow<'_, str> {
    // The stemmer is quadratic on some long strings, none of which is an English word.
    const LONGEST_STEMMED_BYTES: usize = 48;
    // The last letters of all the endings that it knows.
    let may_change = word.ends_with(['c', 'd', 'e', 'g', 'i', 'l', 'm', 'n', 'r', 's', 't', 'y']);
    if !may_change || word.len() > LONGEST_STEMMED_BYTES || !word.is_ascii() {
        return word.into();
    }
    Stemmer::create(Algorithm::English).stem(word)
}

#[rustfmt::skip]
pub fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "a" | "an" | "the" | "this" | "that" | "these" | "those" | "there" | "here"
        | "and" | "or" | "but" | "nor" | "if" | "so" | "than" | "then" | "as" | "because" | "while"
        | "about" | "after" | "at" | "before" | "between" | "by" | "during" | "for" | "from" | "in"
        | "into" | "of" | "on" | "over" | "through" | "to" | "under" | "up" | "with" | "out"
        | "i" | "me" | "my" | "mine" | "we" | "us" | "our" | "ours" | "you" | "your" | "yours"
        | "he" | "him" | "his" | "she" | "her" | "hers" | "it" | "its"
        | "they" | "them" | "their" | "theirs"
        | "am" | "is" | "are" | "was" | "were" | "be" | "been" | "being"
        | "do" | "does" | "did" | "doing" | "done" | "have" | "has" | "had" | "having"
        | "can" | "could" | "might" | "must" | "shall" | "should" | "will" | "would"
        | "what" | "when" | "where" | "which" | "who" | "whom" | "whose" | "why" | "how"
        | "all" | "any" | "both" | "each" | "some" | "such" | "many" | "much" | "other"
        | "no" | "not" | "also" | "too" | "very" | "just"
        | "s" | "t" | "d" | "ll" | "m" | "re" | "ve"
        | "的" | "了" | "是" | "在" | "吗" | "呢" | "什" | "么" | "和" | "有" | "我" | "你"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bulk_work_numbers_words_as_any_other_does() {
        let (mut lexicon, mut words) = (Lexicon::default(), Vec::new());
        for number in 0..2 * BULK_WORDS {
            let text = format!("The w{number} of Zürich's 茶, {number}antidisestablishment C++");
            words.clear();
            lexicon.learn(&text, &mut words);
            assert!(words.iter().map(|it| it.id).eq(lexicon.read(&text).iter().map(|it| it.id)));
        }
        assert!(!lexicon.recent.is_empty());
    }

    #[test]
    fn no_ending_that_the_stemmer_knows_is_passed_over() {
        let (stemmer, letters) = (Stemmer::create(Algorithm::English), || 'a'..='z');
        for (one, two) in letters().flat_map(|one| letters().map(move |two| (one, two))) {
            for word in letters().map(|three| format!("generaliz{one}{two}{three}")) {
                assert_eq!(stem(&word), stemmer.stem(&word));
            }
        }
    }
}
