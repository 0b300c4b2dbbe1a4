//! The values of modifiers: strings, lists and bare values.

use std::borrow::Cow;

use super::cursor::{Cursor, at_line_end, byte_set, trim_spaces};
use super::key::Kind;
use super::{StlError, Value, excerpt};

/// Reads the value of `key`. The cursor is just after the `=`.
#[inline]
pub(super) fn read<'a>(
    cursor: &mut Cursor<'a>,
    key: &str,
    kind: Kind,
) -> Result<Value<'a>, StlError> {
    let refuse = |problem: &str| cursor.error(format!("the value of {} {problem}", excerpt(key)));
    let start = trim_spaces(cursor.rest);
    let (text, after, quoted) = if let Some((body, close)) = open_string(start) {
        let (text, after) = split_string(body, close).ok_or_else(|| {
            refuse(&format!(
                "has no closing {close} on its line: add one, and write \\\\ for a final backslash"
            ))
        })?;
        (text, after, true)
    } else {
        let (text, after) =
            if start.starts_with('[') { split_list(start) } else { split_bare(cursor.rest) }
                .map_err(refuse)?;
        (text.into(), after, false)
    };
    let value = match kind {
        Kind::Bounded => Value::Number(share(text.trim()).ok_or_else(|| {
            refuse(&format!(
                "must be a number from 0 to 1, as in 0.8 or 80%, not {}",
                excerpt(&text)
            ))
        })?),
        Kind::Inferred if !quoted => infer(&text).unwrap_or(Value::Text(text)),
        Kind::Inferred | Kind::Text => Value::Text(text),
    };
    cursor.rest = after;
    Ok(value)
}

/// Whether two values are the same, taking numbers by value.
pub(super) fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (&Value::Integer(i), &Value::Number(n)) | (&Value::Number(n), &Value::Integer(i)) => {
            n.fract() == 0.0 && n as i128 == i128::from(i)
        }
        _ => a == b,
    }
}

/// If a quote starts `text`: what follows it, and the quote that closes it.
#[inline]
fn open_string(text: &str) -> Option<(&str, char)> {
    let mut chars = text.chars();
    let close = match chars.next()? {
        straight @ ('"' | '\'') => straight,
        '“' => '”',
        '‘' => '’',
        _ => return None,
    };
    Some((chars.as_str(), close))
}

/// A string's content and what follows its closing quote, if that is on this line.
#[inline(always)]
fn split_string<'a>(body: &'a str, close: char) -> Option<(Cow<'a, str>, &'a str)> {
    // Both curly quotes begin with 0xE2.
    const STOPS: [bool; 256] = byte_set!(b'"' | b'\'' | 0xE2 | b'\\' | b'\n' | b'\r');
    let mut decoded = String::new();
    let (mut copied, mut at) = (0, 0);
    loop {
        let mut ahead = body.as_bytes()[at..].iter();
        at += ahead.position(|&b| STOPS[usize::from(b)])?;
        let mut chars = body[at..].chars();
        if chars.next() == Some(close) {
            let after = chars.as_str();
            let tail = &body[copied..at];
            return Some((if copied == 0 { tail.into() } else { (decoded + tail).into() }, after));
        }
        match body.as_bytes()[at] {
            b'\n' | b'\r' => return None,
            b'\\' if body[at + 1..].starts_with('\\') || body[at + 1..].starts_with(close) => {
                decoded.push_str(&body[copied..at]);
                copied = at + 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
}

/// A `[...]` list as typed, and what follows it.
fn split_list(text: &str) -> Result<(&str, &str), &'static str> {
    let (mut rest, mut depth, mut item_starts) = (text, 0_usize, false);
    // After one quote that never closes, looking for more closing quotes would be quadratic.
    let mut quotes_close = true;
    loop {
        // Only a quote that begins an item opens a string, so `[it's]` is a list.
        if let Some((body, close)) = open_string(rest).filter(|_| item_starts && quotes_close) {
            match split_string(body, close) {
                Some((_, after)) => rest = after,
                None => quotes_close = false,
            }
        }
        let Some(c) = rest.chars().next().filter(|c| !matches!(c, '\n' | '\r')) else {
            return Err("is a list with no closing `]` on its line: add one, or quote the value");
        };
        rest = &rest[c.len_utf8()..];
        item_starts = matches!(c, '[' | ',' | '{' | ':') || (item_starts && c.is_whitespace());
        match c {
            '[' => depth += 1,
            ']' if depth == 1 => break,
            ']' => depth -= 1,
            _ => {}
        }
    }
    let list = &text[..text.len() - rest.len()];
    let next = trim_spaces(rest);
    if next.starts_with([',', ')']) || at_line_end(next) || list.contains([',', ')']) {
        Ok((list, rest))
    } else {
        // Such as `[draft] second try`.
        split_bare(text)
    }
}

/// A bare value, trimmed, and what follows it.
#[inline]
fn split_bare(text: &str) -> Result<(&str, &str), &'static str> {
    let mut end = text.len();
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b',' | b')' | b'\n' | b'\r' => {}
            b'#' | b'/'
                if at_line_end(&text[at..]) && text[..at].ends_with(char::is_whitespace) => {}
            b'=' => return Err("holds `=`: put a comma between modifiers, or quote the value"),
            b'"' => {
                return Err("holds a stray `\"`: quote the whole value, or add a missing comma");
            }
            b'(' => return Err("holds `(`: quote the value"),
            _ => continue,
        }
        end = at;
        break;
    }
    match text[..end].trim() {
        "" => Err("is missing: write it after the `=` on the same line, or remove the key"),
        value => Ok((value, &text[end..])),
    }
}

#[inline]
fn share(text: &str) -> Option<f64> {
    // `abs` turns -0 into 0.
    number(text).filter(|n| (0.0..=1.0).contains(n)).map(f64::abs)
}

fn infer(text: &str) -> Option<Value<'static>> {
    if text.strip_prefix(['-', '+']).unwrap_or(text).bytes().all(|b| b.is_ascii_digit()) {
        text.parse().ok().map(Value::Integer)
    } else if text.eq_ignore_ascii_case("true") {
        Some(Value::Bool(true))
    } else if text.eq_ignore_ascii_case("false") {
        Some(Value::Bool(false))
    } else {
        number(text).map(Value::Number)
    }
}

/// A numeral or a percentage, unless it overflows or vanishes as a float.
#[inline]
fn number(text: &str) -> Option<f64> {
    let (numeral, divisor) = text.strip_suffix('%').map_or((text, 1.0), |rest| (rest, 100.0));
    let number = numeral.parse::<f64>().ok()? / divisor;
    let mut mantissa = numeral.bytes().take_while(|b| !matches!(b, b'e' | b'E'));
    let vanished = number == 0.0 && mantissa.any(|b| matches!(b, b'1'..=b'9'));
    // The words `inf` and `nan` parse too, and are not finite.
    (number.is_finite() && !vanished).then_some(number)
}
