//! How something is said, in English: what marks a turn that tells something, and what a question
//! asks for. Text in another language has none of these words, and so is neutral.

use super::is_stop_word;

#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// The share of its words that are small talk, stop words aside, in 255ths.
    small_talk: u8,
    pub ends_asking: bool,
    pub tells_time: bool,
}

impl Manner {
    pub fn new<'a>(text: &str, words: impl Iterator<Item = &'a str>) -> Self {
        let (mut all, mut small, mut tells_time) = (1, 0, false);
        for word in words.filter(|word| !is_stop_word(word)) {
            all += 1;
            small += u64::from(is_small_talk(word));
            tells_time |= is_time_word(word);
        }
        let last_mark = text.rfind(['.', '!', '?', '。', '！', '？']);
        Self {
            small_talk: (small * u64::from(u8::MAX) / all) as u8,
            ends_asking: last_mark.is_some_and(|at| text[at..].starts_with(['?', '？'])),
            tells_time,
        }
    }

    pub fn small_talk(self) -> f32 {
        f32::from(self.small_talk) / f32::from(u8::MAX)
    }
}

/// What kind of answer a question wants.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wanted {
    #[default]
    Anything,
    Time,
    Name,
}

impl Wanted {
    pub fn new<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        // The question word may follow a preposition, as in "in which city".
        let mut words = words.take(3).peekable();
        while let Some(word) = words.next() {
            match (word, words.peek().copied().unwrap_or_default()) {
                ("when", _) | ("how", "long") => return Self::Time,
                ("what" | "which", "year" | "month" | "week" | "day" | "date") => {
                    return Self::Time;
                }
                ("where" | "which" | "who" | "whom", _) => return Self::Name,
                ("what" | "how" | "why", _) => break,
                _ => {}
            }
        }
        Self::Anything
    }
}

/// Words that frame a question, as in "what kind of tea did I mention", and are not its subject.
#[rustfmt::skip]
pub fn is_framing(word: &str) -> bool {
    matches!(word,
        "kind" | "kinds" | "type" | "types" | "sort" | "thing" | "things" | "something" | "anything"
        | "say" | "said" | "tell" | "told" | "mention" | "mentioned" | "describe" | "described"
        | "discuss" | "discussed" | "talk" | "talked" | "remember" | "remind" | "according"
        | "likely" | "please"
    )
}

#[rustfmt::skip]
fn is_time_word(word: &str) -> bool {
    matches!(word,
        "yesterday" | "today" | "tonight" | "tomorrow" | "ago" | "last" | "recently"
        | "week" | "weeks" | "weekend" | "month" | "months" | "year" | "years"
        | "monday" | "tuesday" | "wednesday" | "thursday" | "friday" | "saturday" | "sunday"
    )
}

#[rustfmt::skip]
fn is_small_talk(word: &str) -> bool {
    matches!(word,
        "hi" | "hey" | "hello" | "bye" | "goodbye" | "cheers" | "thanks" | "thank" | "thankful"
        | "grateful" | "appreciate" | "please" | "sorry" | "congrats" | "congratulations"
        | "welcome" | "luck" | "yes" | "yeah" | "yep" | "yup" | "nope" | "ok" | "okay" | "sure"
        | "oh" | "ah" | "aw" | "aww" | "wow" | "whoa" | "woah" | "ha" | "haha" | "lol" | "hmm"
        | "well" | "agree" | "agreed" | "exactly" | "right" | "true" | "absolutely" | "definitely"
        | "totally" | "really" | "truly" | "super" | "pretty" | "quite" | "always"
        | "good" | "great" | "nice" | "cool" | "awesome" | "amazing" | "wonderful" | "fantastic"
        | "incredible" | "lovely" | "beautiful" | "brilliant" | "excellent" | "perfect" | "fun"
        | "special" | "glad" | "happy" | "proud" | "excited" | "exciting" | "inspiring"
        | "sounds" | "sound" | "looks" | "look" | "seems" | "hear" | "hope" | "bet" | "guess"
        | "know" | "think" | "mean" | "means" | "feel" | "let" | "keep" | "going" | "gonna"
        | "wanna" | "get" | "see" | "lot" | "way"
        | "thing" | "things" | "stuff" | "something" | "anything" | "everything"
    )
}
