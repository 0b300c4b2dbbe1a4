//! A memory in the making: where each modifier goes, and its encoded form.

use std::borrow::Cow;

use prost::Message;

use crate::error::{Error, Result};
use crate::graph::{DATE_FIELDS, has_guarded_field};
use crate::proto::store::v1::{Content, Details};
use crate::values::{self, Fields};
use crate::{limits, stl, time};

/// What any memory may carry, checked.
#[derive(Clone, Default)]
pub struct Parts {
    pub time_us: Option<i64>,
    pub content: Content,
    pub details: Details,
}

/// `Parts`, encoded. Statements with the same modifiers share one.
pub struct Body {
    pub time_us: Option<i64>,
    pub content: Vec<u8>,
    pub details: Vec<u8>,
    /// It has an origin, or names memories that it supersedes.
    pub refers: bool,
    pub guarded: bool,
    /// It has sources or superseded ids, which a restatement adds to those of its twin.
    pub accrues: bool,
}

impl Body {
    pub fn checked_size(&self) -> Result<usize> {
        checked_size(self.content.len() + self.details.len())
    }
}

fn checked_size(size: usize) -> Result<usize> {
    limits::at_most("the memory", size, limits::MEMORY_BYTES, "bytes").map(|()| size)
}

impl Parts {
    /// Lays a fact's modifiers over these parts. A null removes one.
    pub fn apply_modifiers(&mut self, modifiers: Fields) -> Result<()> {
        let Self { content, details, time_us } = self;
        for (given, value) in modifiers {
            let name = stl::canonical_key(&given).map_err(Error::invalid)?;
            let share = || match values::as_number(&value) {
                _ if values::is_null(&value) => Ok(None),
                Some(number) => limits::within(&name, number, 0.0..=1.0).map(Some),
                None => Err(Error::invalid(format!("{name} must be a number from 0 to 1"))),
            };
            match &*name {
                "confidence" => details.confidence = share()?,
                "salience" => details.salience = share()?,
                "strength" => details.strength = share()?,
                "source" => add_sources(details, [values::display(&value).into_owned()])?,
                field => {
                    if stl::BOUNDED_KEYS.contains(&field) {
                        share()?;
                    }
                    content.fields.remove(field);
                    if details.dates.remove(field).is_some() {
                        *time_us = None;
                    }
                    if DATE_FIELDS.contains(&field) && date_in(field, &value).is_some() {
                        details.dates.insert(field.to_owned(), value);
                    } else if !values::is_null(&value) {
                        content.fields.insert(field.to_owned(), value);
                    }
                }
            }
        }
        let date = |field: &&str| date_in(field, details.dates.get(*field)?);
        *time_us = DATE_FIELDS.iter().find_map(date).or(*time_us);
        limits::at_most("the fact", content.fields.len(), limits::FIELDS, "modifiers")
    }

    pub fn checked_size(&self) -> Result<usize> {
        checked_size(self.content.encoded_len() + self.details.encoded_len())
    }

    pub fn is_guarded(&self) -> bool {
        has_guarded_field(&self.content.fields)
    }

    fn accrues(&self) -> bool {
        let Details { origin, sources, supersedes, .. } = &self.details;
        origin.is_empty() && !(sources.is_empty() && supersedes.is_empty())
    }

    pub fn to_body(&self) -> Body {
        Body {
            time_us: self.time_us,
            content: self.content.encode_to_vec(),
            details: self.details.encode_to_vec(),
            refers: !self.details.origin.is_empty() || !self.details.supersedes.is_empty(),
            guarded: self.is_guarded(),
            accrues: self.accrues(),
        }
    }
}

/// `timestamp` and `created_at` may also hold epoch seconds.
pub fn date_in(field: &str, value: &prost_types::Value) -> Option<i64> {
    const EPOCH_SECONDS: std::ops::Range<f64> = 1e8..1e11;
    let seconds =
        values::as_number(value).filter(|it| field != "time" && EPOCH_SECONDS.contains(it));
    seconds.and_then(time::from_seconds).or_else(|| time::parse(&values::display(value)))
}

pub fn add_sources(details: &mut Details, sources: impl IntoIterator<Item = String>) -> Result<()> {
    for source in sources.into_iter().filter(|source| !source.is_empty()) {
        limits::label("a source", &source)?;
        if !details.sources.contains(&source) {
            details.sources.push(source);
            limits::at_most("the memory", details.sources.len(), limits::LIST_ENTRIES, "sources")?;
        }
    }
    Ok(())
}

pub fn stl_fields(modifiers: Vec<(Cow<'_, str>, stl::Value<'_>)>) -> Fields {
    modifiers.into_iter().map(|(key, value)| (key.into_owned(), values::from_stl(value))).collect()
}
