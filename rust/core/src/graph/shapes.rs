//! What a fact's modifiers mean. Many facts share theirs, so this is worked out once for each set.

use super::Graph;
use crate::ids::NONE;
use crate::proto::store::v1::Content;
use crate::proto::v1::Kind;
use crate::text::{composed, key, same_key};
use crate::values::{self, Fields};

pub const DEFAULT_CONFIDENCE: f64 = 0.5;

/// The first of these that has a value holds the fact's relation.
pub const RELATION_FIELDS: [&str; 9] =
    ["relation", "status", "role", "type", "kind", "is_a", "action", "predicate", "phase"];

/// The first of these that holds a date says when the fact holds from.
pub const DATE_FIELDS: [&str; 3] = ["time", "timestamp", "created_at"];

/// Keys that only say what kind of text follows, so that they would be no cue.
const GENERIC_FIELDS: [&str; 6] = ["rule", "description", "lesson", "note", "time", "timestamp"];

/// Keys that steer the engine.
const SILENT_FIELDS: [&str; 4] = ["exclusive", "executable", "interpreter", "timeout_s"];

/// Modifiers that decide what a skill runs.
const GUARDED_FIELDS: [&str; 3] = ["path", "interpreter", "executable"];

pub fn has_guarded_field(fields: &Fields) -> bool {
    fields.keys().any(|name| GUARDED_FIELDS.iter().any(|it| same_key(it, name)))
}

pub struct Shape {
    /// The key of its relation among `Marks::labels`, or `NONE`.
    pub relation: u32,
    /// The same, or failing that the key of its rule.
    label: u32,
    /// The index in `RELATION_FIELDS` of the field that holds its relation.
    pub field: Option<u8>,
    pub exclusive: Option<bool>,
    /// Whether the caller gave it a key.
    pub keyed: bool,
    pub has_rule: bool,
    has_guarded_field: bool,
    pub terms: Box<[u32]>,
}

/// The index in `RELATION_FIELDS` of the field that holds the relation, and the relation.
pub fn lead(fields: &Fields) -> Option<(usize, std::borrow::Cow<'_, str>)> {
    RELATION_FIELDS.iter().enumerate().find_map(|(index, field)| {
        Some((index, values::display(fields.get(*field)?))).filter(|(_, it)| !it.trim().is_empty())
    })
}

impl Graph {
    pub(super) fn shape(&self, slot: u32) -> &Shape {
        &self.shapes[&self.rows[slot as usize].content]
    }

    /// Whether a memory is a fact that says what a skill runs.
    pub fn is_guarded(&self, slot: u32) -> bool {
        self.kind(slot) == Kind::Fact
            && self.shape(slot).has_guarded_field
            && self.concepts.is_skill(self.rows[slot as usize].source)
    }

    /// How unsettled a fact is: doubt weighs more without a rule, and most in a doubtful rule.
    pub fn tension(&self, slot: u32) -> f64 {
        let confidence = self.confidence(slot);
        let weight: f64 = match self.shape(slot).has_rule {
            false => 0.2,
            true if confidence < 0.3 => 0.8,
            true => 0.0,
        };
        (1.0 - confidence) * weight.max((1.0 - confidence) / 2.0)
    }

    /// The number that a relation has, if any fact ever had it.
    pub fn find_relation(&self, relation: &str) -> Option<u32> {
        self.marks.labels.find(key(relation).as_bytes())
    }

    /// The number of a fact's relation, or failing that of its rule.
    pub fn relation(&self, slot: u32) -> u32 {
        self.shape(slot).label
    }

    pub(super) fn learn_shape(&mut self, slot: u32) {
        let content = self.rows[slot as usize].content;
        if self.shapes.contains_key(&content) {
            return;
        }
        let Content { fields, key: own_key, .. } = self.content(slot);
        let mut terms = Vec::new();
        self.field_terms(&fields, &mut terms);
        let lead = lead(&fields);
        let mut label = |text: &str| self.marks.labels.intern(key(text).as_bytes());
        let relation = lead.as_ref().map(|(_, relation)| label(relation));
        let rule = || fields.get("rule").map(|rule| label(&values::display(rule)));
        let shape = Shape {
            relation: relation.unwrap_or(NONE),
            label: relation.or_else(rule).unwrap_or(NONE),
            field: lead.map(|(field, _)| field as u8),
            exclusive: fields.get("exclusive").and_then(values::as_flag),
            keyed: !own_key.is_empty(),
            has_rule: fields.contains_key("rule"),
            has_guarded_field: has_guarded_field(&fields),
            terms: terms.into(),
        };
        self.shapes.insert(content, shape);
    }

    /// Appends the terms of modifiers or attributes.
    pub(super) fn field_terms(&mut self, fields: &Fields, terms: &mut Vec<u32>) {
        for (name, value) in fields {
            let name = name.as_str();
            if SILENT_FIELDS.contains(&name) {
                continue;
            }
            if !RELATION_FIELDS.contains(&name) && !GENERIC_FIELDS.contains(&name) {
                self.text_terms(name, terms);
            }
            self.text_terms(&values::display(value), terms);
        }
    }

    pub fn text_terms(&mut self, text: &str, terms: &mut Vec<u32>) {
        self.words.clear();
        self.lexicon.learn(&composed(text), &mut self.words);
        self.lexicon.index_terms(&self.words, terms);
    }
}
