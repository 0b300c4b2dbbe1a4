//! One agent's settings, with the defaults filled in.

use crate::error::Result;
use crate::limits;
use crate::proto::v1;
use crate::time::{DAY_US, SECOND_US};

pub const MAX_DAYS: f64 = 36_500.0;

/// What the rules read, in their own units.
pub struct Settings {
    pub decay_rate: f64,
    pub tick_us: i64,
    pub manual_ticks: bool,
    pub recency_half_life_us: f64,
    pub dormant_after_us: i64,
    /// 0 for never.
    pub retention_us: i64,
    pub active_threshold: f64,
    /// As callers see them.
    pub complete: v1::Settings,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(v1::Settings::default()).expect("the defaults are in range")
    }
}

impl Settings {
    /// Checks what was set, and fills in the rest.
    pub fn new(mut all: v1::Settings) -> Result<Self> {
        macro_rules! number {
            ($field:ident, $default:expr, $range:expr) => {
                limits::within(stringify!($field), *all.$field.get_or_insert($default), $range)?
            };
        }
        const MAX_INTERVAL_S: f64 = MAX_DAYS * 86_400.0;
        number!(dream_interval_s, 86_400.0, 0.0..=MAX_INTERVAL_S);
        number!(reweight_interval_s, 21_600.0, 0.0..=MAX_INTERVAL_S);
        number!(gravity_interval_s, 10.0, 0.0..=MAX_INTERVAL_S);
        number!(decay_interval_s, 60.0, 0.0..=MAX_INTERVAL_S);
        limits::label("embedding_model", all.embedding_model.get_or_insert_default())?;
        limits::label("rerank_model", all.rerank_model.get_or_insert_default())?;
        let relations = &all.single_valued.get_or_insert_default().names;
        limits::at_most("single_valued", relations.len(), limits::LIST_ENTRIES, "entries")?;
        relations.iter().try_for_each(|relation| limits::name("a relation", relation))?;
        let day = DAY_US as f64;
        Ok(Self {
            decay_rate: number!(decay_rate, 0.9, 0.000_001..=1.0),
            tick_us: (number!(tick_s, 60.0, 0.001..=MAX_INTERVAL_S) * SECOND_US as f64) as i64,
            manual_ticks: *all.manual_ticks.get_or_insert(false),
            recency_half_life_us: number!(recency_half_life_days, 30.0, 0.001..=MAX_DAYS) * day,
            dormant_after_us: (number!(dormant_after_days, 30.0, 0.0..=MAX_DAYS) * day) as i64,
            retention_us: (number!(retention_days, 0.0, 0.0..=MAX_DAYS) * day) as i64,
            active_threshold: number!(active_threshold, 0.1, 0.0..=1.0),
            complete: all,
        })
    }

    pub fn single_valued(&self) -> &[String] {
        self.complete.single_valued.as_ref().map_or(&[], |relations| &relations.names)
    }
}
