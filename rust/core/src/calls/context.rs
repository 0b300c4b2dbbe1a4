//! Memories as prompt text, within a budget of characters.

use std::fmt::Write;

use super::parts::date_in;
use crate::error::Result;
use crate::filter::Matcher;
use crate::graph::{DATE_FIELDS, RELATION_FIELDS, flag, lead};
use crate::proto::v1::*;
use crate::render::PROSE_FIELDS;
use crate::state::Core;
use crate::{limits, time, values};

const DEFAULT_CHARS: u32 = 4_000;
const MIN_CHARS: f64 = 64.0;
const MAX_CHARS: f64 = 1_000_000.0;
const DEFAULT_MEMORIES: u32 = 50;
/// Unless it is the first, a memory is shortened only if this much of its text can stay.
const MIN_KEPT_CHARS: usize = 120;
const SHOWN_SOURCES: usize = 5;
const XML_ROOT: (&str, &str) = ("<active_memories>\n", "</active_memories>");

type Entry = fn(&MemoryItem) -> String;

impl Core {
    pub fn get_context(&mut self, request: GetContextRequest) -> Result<GetContextResponse> {
        let budget = f64::from(request.max_chars.unwrap_or(DEFAULT_CHARS));
        let budget = limits::within("max_chars", budget, MIN_CHARS..=MAX_CHARS)? as usize;
        let is_xml =
            limits::known::<ContextFormat>("format", request.format)? != ContextFormat::Text;
        let threshold = request.min_activation.unwrap_or(self.settings.active_threshold);
        let threshold = limits::within("min_activation", threshold, 0.0..=1.0)?;
        let mut recall = request.recall.unwrap_or_default();
        let limit = limits::count("limit", recall.limit, DEFAULT_MEMORIES, limits::RESULTS)?;
        limits::count("concept_limit", recall.concept_limit, 0, limits::RESULTS)?;
        let as_of = time::from_proto("as_of", recall.as_of)?;
        let matcher = Matcher::new(self, recall.filter.clone(), as_of)?;

        // A pin that was superseded passes to what took its place.
        let pinned =
            self.graph.pinned.iter().map(|&slot| self.graph.latest(slot, as_of).unwrap_or(slot));
        let pinned =
            pinned.filter(|&slot| matcher.matches(self, slot)).take(limits::RESULTS as usize);
        let mut memories: Vec<MemoryItem> = pinned.map(|slot| self.item(slot, as_of)).collect();
        if recall.question.trim().is_empty() {
            memories.extend(
                self.active(&matcher, threshold, limit).into_iter().map(|it| self.item(it, as_of)),
            );
        } else {
            (recall.limit, recall.concept_limit) = (Some(limit as u32), Some(0));
            memories.append(&mut self.recall(recall)?.memories);
        }

        let (open, close) = if is_xml { XML_ROOT } else { ("", "") };
        let entry: Entry = if is_xml { xml_entry } else { text_entry };
        let mut room = budget - open.len() - close.len();
        let mut context = GetContextResponse { revision: self.meta.revision, ..Default::default() };
        context.text.push_str(open);
        for memory in memories {
            if context.ids.contains(&memory.id) {
                continue;
            }
            let mut text = Some(entry(&memory)).filter(|text| text.chars().count() <= room);
            if text.is_none() {
                context.truncated = true;
                let least = if context.ids.is_empty() { 1 } else { MIN_KEPT_CHARS };
                text = shortened(&memory, entry, room, least);
            }
            if let Some(text) = text {
                room -= text.chars().count();
                context.text.push_str(&text);
                context.ids.push(memory.id);
            }
        }
        context.text.push_str(close);
        context.text.truncate(context.text.trim_end().len());
        Ok(context)
    }

    /// The most active memories that are neither dormant nor superseded.
    fn active(&self, matcher: &Matcher, threshold: f64, limit: usize) -> Vec<u32> {
        let graph = &self.graph;
        self.most_active(threshold, limit, |slot| {
            !graph.has(slot, flag::BLANK)
                && matcher.matches(self, slot)
                && graph.successor_at(slot, matcher.as_of).is_none()
                && !self.is_dormant(slot, &self.trace(graph.node_of(slot)))
        })
    }
}

/// The entry with as much of a memory's text as fits, if that is at least `least` characters.
fn shortened(memory: &MemoryItem, entry: Entry, room: usize, least: usize) -> Option<String> {
    let cut = |kept: usize| {
        let start = |text: &str| text.chars().take(kept).chain(['…']).collect();
        let (text, definition) = (start(&memory.text), start(&memory.definition));
        entry(&MemoryItem { text, definition, attributes: None, ..memory.clone() })
    };
    let (mut fits, mut too_long) = (least - 1, room.min(memory.text.chars().count()));
    while fits + 1 < too_long {
        let middle = fits.midpoint(too_long);
        *(if cut(middle).chars().count() <= room { &mut fits } else { &mut too_long }) = middle;
    }
    (fits >= least).then(|| cut(fits))
}

/// A fact's modifiers that its text does not show.
fn other_modifiers(memory: &MemoryItem) -> String {
    let Some(modifiers) = &memory.modifiers else { return String::new() };
    let in_text = lead(&modifiers.fields).map_or("rule", |(field, _)| RELATION_FIELDS[field]);
    let hidden = [in_text, "confidence", "salience", "strength", "exclusive"];
    values::display_all(modifiers.fields.iter().filter(|(key, value)| {
        let is_date = DATE_FIELDS.contains(&key.as_str()) && date_in(key, value).is_some();
        !is_date && !hidden.contains(&key.as_str()) && !PROSE_FIELDS.contains(&key.as_str())
    }))
}

fn civil_time(memory: &MemoryItem) -> jiff::civil::DateTime {
    time::civil(time::from_proto("time", memory.time).ok().flatten().unwrap_or(0))
}

/// What both formats say of a memory besides its text and time. Empty values are left out.
fn marks(memory: &MemoryItem) -> impl Iterator<Item = (&'static str, String)> {
    let stated = memory.modifiers.as_ref().is_some_and(|it| it.fields.contains_key("confidence"));
    let about: Vec<&str> = memory.about.iter().map(|concept| concept.name.as_str()).collect();
    let marks = [
        ("superseded_by", memory.superseded_by.clone()),
        ("pinned", if memory.pinned { "true".to_owned() } else { String::new() }),
        ("confidence", if stated { format!("{:.2}", memory.confidence) } else { String::new() }),
        ("about", about.join(", ")),
        ("source", memory.sources[..memory.sources.len().min(SHOWN_SOURCES)].join(", ")),
    ];
    marks.into_iter().filter(|(_, value)| !value.is_empty())
}

fn text_entry(memory: &MemoryItem) -> String {
    let time = civil_time(memory);
    let mut line = format!("- [{}; {}", memory.id, time.date());
    if memory.kind() == Kind::Episode && time.time() != jiff::civil::Time::midnight() {
        let _ = write!(line, " {:02}:{:02} UTC", time.hour(), time.minute());
    }
    for (label, value) in marks(memory) {
        let _ = write!(line, "; {}: {value}", label.replace('_', " "));
    }
    line.push_str("] ");
    if !memory.speaker.is_empty() {
        line.extend([&memory.speaker, ": "]);
    }
    line.push_str(&memory.text);
    if let Some(others) = Some(other_modifiers(memory)).filter(|it| !it.is_empty()) {
        line.extend([" (", &others, ")"]);
    }
    // One line each, so that stored text cannot pose as another entry.
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    line.chars().map(|c| if breaks(c) { ' ' } else { c }).chain(['\n']).collect()
}

fn xml_entry(memory: &MemoryItem) -> String {
    let kind = memory.kind();
    let (element, label) = match kind {
        Kind::State => ("state", ""),
        Kind::Concept => ("memory", "concept"),
        Kind::Fact => ("memory", "fact"),
        _ => ("memory", "episode"),
    };
    let attributes = [
        ("type", label.to_owned()),
        ("activation", format!("{:.2}", memory.activation)),
        ("stability", format!("{:.2}", memory.stability)),
        ("time", civil_time(memory).strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()),
        ("id", memory.id.clone()),
        ("speaker", memory.speaker.clone()),
    ];
    let mut xml = format!("  <{element}");
    for (name, value) in attributes.into_iter().filter(|it| !it.1.is_empty()).chain(marks(memory)) {
        let _ = write!(xml, " {name}='{}'", escape(&value));
    }
    xml.push_str(">\n");
    let children = match (kind, &memory.concept) {
        (Kind::State, _) => {
            let (valence, arousal) = (memory.valence, memory.arousal);
            let _ = writeln!(xml, "    <mood valence='{valence:.2}' arousal='{arousal:.2}'/>");
            Vec::new()
        }
        (_, Some(concept)) => {
            let colon = if concept.namespace.is_empty() { "" } else { ":" };
            vec![
                ("name", [&concept.namespace, colon, &concept.name].concat()),
                ("definition", memory.definition.clone()),
                (
                    "attributes",
                    values::display_all(memory.attributes.iter().flat_map(|it| &it.fields)),
                ),
            ]
        }
        _ => vec![("summary", memory.text.clone()), ("modifiers", other_modifiers(memory))],
    };
    for (name, text) in children.into_iter().filter(|(_, text)| !text.is_empty()) {
        let _ = writeln!(xml, "    <{name}>{}</{name}>", escape(&text));
    }
    let _ = writeln!(xml, "  </{element}>");
    xml
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&apos;"),
            '\n' | '\t' => escaped.push(c),
            '\r' => escaped.push_str("&#13;"),
            // XML has no way to hold these.
            '\u{fffe}' | '\u{ffff}' => escaped.push('\u{fffd}'),
            _ if c.is_control() => escaped.push('\u{fffd}'),
            _ => escaped.push(c),
        }
    }
    escaped
}
