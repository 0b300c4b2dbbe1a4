//! From text to words, terms and the keys by which names compare.

mod fold;
mod lexicon;
mod manner;
mod related;
mod scan;

pub use fold::{composed, key, same_key, without_qualifier};
pub use lexicon::{Lexicon, Word, is_stop_word, joined_terms, stem};
pub use manner::{Manner, Wanted, is_framing};
pub use related::related;
pub use scan::{Case, Gap, Script, Token, scan};
