//! Keeps the best few of many scored memories.

use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub struct Scored {
    pub entry: u32,
    pub slot: u32,
    pub score: f32,
}

impl Scored {
    /// Larger is better.
    #[inline]
    pub fn key(&self) -> u64 {
        key(self.score, self.slot)
    }
}

/// Positive floats sort as their bits do, so one integer holds the score and the tie-break.
#[inline]
fn key(score: f32, slot: u32) -> u64 {
    u64::from(score.to_bits()) << 32 | u64::from(!slot)
}

pub struct Leaders {
    count: usize,
    kept: Vec<Scored>,
    /// At least `count` of those kept have this key or a better one. At first, it bars a score of 0.
    bar: u64,
}

impl Leaders {
    pub fn new(count: usize) -> Self {
        let bar = if count == 0 { u64::MAX } else { key(0.0, 0) };
        Self { count, kept: Vec::with_capacity(2 * count), bar }
    }

    #[inline]
    pub fn would_take(&self, score: f32, slot: u32) -> bool {
        key(score, slot) > self.bar
    }

    #[inline]
    pub fn offer(&mut self, scored: Scored) {
        if scored.key() <= self.bar {
            return;
        }
        self.kept.push(scored);
        if self.kept.len() == self.count || self.kept.len() == 2 * self.count {
            let best_first = |it: &Scored| Reverse(it.key());
            self.bar = self.kept.select_nth_unstable_by_key(self.count - 1, best_first).1.key();
            self.kept.truncate(self.count);
        }
    }

    /// Best first.
    pub fn finish(mut self) -> Vec<Scored> {
        self.kept.sort_unstable_by_key(|it| Reverse(it.key()));
        self.kept.truncate(self.count);
        self.kept
    }
}
