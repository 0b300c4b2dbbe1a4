//! The JSON values of modifiers, attributes and metadata.

use std::borrow::Cow;
use std::collections::BTreeMap;

use prost::Message;
use prost_types::value::Kind;
use prost_types::{Struct, Value};

use crate::error::{Error, Result, quoted};
use crate::{limits, stl};

pub type Fields = BTreeMap<String, Value>;

pub fn text(text: impl Into<String>) -> Value {
    Kind::StringValue(text.into()).into()
}

pub fn as_text(value: &Value) -> Option<&str> {
    match &value.kind {
        Some(Kind::StringValue(text)) => Some(text),
        _ => None,
    }
}

pub fn is_null(value: &Value) -> bool {
    matches!(value.kind, None | Some(Kind::NullValue(_)))
}

/// A boolean, also when it was written in quotes.
pub fn as_flag(value: &Value) -> Option<bool> {
    match &value.kind {
        Some(Kind::BoolValue(flag)) => Some(*flag),
        Some(Kind::StringValue(text)) => text.to_ascii_lowercase().parse().ok(),
        _ => None,
    }
}

/// A number, also when it was written in quotes.
pub fn as_number(value: &Value) -> Option<f64> {
    match &value.kind {
        Some(Kind::NumberValue(number)) => Some(*number),
        Some(Kind::StringValue(text)) => text.trim().parse().ok(),
        _ => None,
    }
}

/// A value as a person would write it.
pub fn display(value: &Value) -> Cow<'_, str> {
    match &value.kind {
        None | Some(Kind::NullValue(_)) => "".into(),
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::NumberValue(number)) => number.to_string().into(),
        Some(Kind::BoolValue(flag)) => flag.to_string().into(),
        Some(Kind::ListValue(list)) => {
            list.values.iter().map(display).collect::<Vec<_>>().join(", ").into()
        }
        Some(Kind::StructValue(object)) => display_all(&object.fields).into(),
    }
}

pub fn display_all<'a>(fields: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    let pairs = fields.into_iter().map(|(key, value)| format!("{key}: {}", display(value)));
    pairs.collect::<Vec<_>>().join("; ")
}

pub fn from_stl(value: stl::Value<'_>) -> Value {
    match value {
        stl::Value::Text(words) => text(words),
        // A JSON number would round it.
        stl::Value::Integer(integer) if integer.unsigned_abs() > 1 << 53 => {
            text(integer.to_string())
        }
        stl::Value::Integer(integer) => (integer as f64).into(),
        stl::Value::Number(number) => number.into(),
        stl::Value::Bool(flag) => flag.into(),
    }
}

pub fn to_struct(fields: Fields) -> Option<Struct> {
    (!fields.is_empty()).then_some(Struct { fields })
}

/// Checks what a caller gave. `flat` refuses lists and objects.
pub fn checked(what: &str, given: Option<Struct>, flat: bool) -> Result<Fields> {
    let given = given.unwrap_or_default();
    limits::at_most(what, given.encoded_len(), limits::MEMORY_BYTES, "bytes")?;
    let fields = given.fields;
    limits::at_most(what, fields.len(), limits::FIELDS, "entries")?;
    for (key, value) in &fields {
        limits::name("a key", key).map_err(|error| error.at(what))?;
        check(value, if flat { 0 } else { MAX_DEPTH })
            .map_err(|cause| Error::invalid(format!("{what}: {} {cause}", quoted(key))))?;
    }
    Ok(fields)
}

/// Whether stored values are such as a caller could have given.
pub fn are_sound(fields: &Fields) -> bool {
    fields.values().all(|value| check(value, MAX_DEPTH).is_ok())
}

/// Well under what protobuf libraries decode, once a value is nested in a response.
const MAX_DEPTH: u8 = 16;

fn check(value: &Value, depth: u8) -> std::result::Result<(), &'static str> {
    match &value.kind {
        None => Err("has no value"),
        Some(Kind::NullValue(null)) if *null != 0 => Err("is an unknown kind of null"),
        Some(Kind::NumberValue(number)) if !number.is_finite() => Err("is not a finite number"),
        Some(Kind::ListValue(_) | Kind::StructValue(_)) if depth == 0 => {
            Err("is nested too deep: metadata is flat, and other values nest 16 levels at most")
        }
        Some(Kind::ListValue(list)) => list.values.iter().try_for_each(|v| check(v, depth - 1)),
        Some(Kind::StructValue(map)) => map.fields.values().try_for_each(|v| check(v, depth - 1)),
        _ => Ok(()),
    }
}
