//! Many growing lists of `u32` in one allocation.

#[derive(Clone, Copy, Default)]
struct Head {
    /// Where its block begins, or its only entry.
    start: u32,
    len: u32,
}

/// Lists by dense number; one that was never touched is empty.
///
/// A list of two or more lives in a block of the next power of two, and freed blocks are reused.
#[derive(Default)]
pub struct Lists {
    heads: Vec<Head>,
    pool: Vec<u32>,
    /// The starts of free blocks, by the logarithm of their size.
    free: Vec<Vec<u32>>,
}

impl Lists {
    pub fn get(&self, list: u32) -> &[u32] {
        match self.heads.get(list as usize) {
            None | Some(Head { len: 0, .. }) => &[],
            Some(Head { start, len: 1 }) => std::slice::from_ref(start),
            Some(&Head { start, len }) => &self.pool[start as usize..][..len as usize],
        }
    }

    pub fn push(&mut self, list: u32, value: u32) {
        if self.heads.len() <= list as usize {
            self.heads.resize(list as usize + 1, Head::default());
        }
        let Head { mut start, len } = self.heads[list as usize];
        if len == 0 {
            start = value;
        } else {
            if len.is_power_of_two() {
                start = self.grow(start, len);
            }
            self.pool[(start + len) as usize] = value;
        }
        self.heads[list as usize] = Head { start, len: len + 1 };
    }

    pub fn insert(&mut self, list: u32, index: usize, value: u32) {
        self.push(list, value);
        let Head { start, len } = self.heads[list as usize];
        if index + 1 < len as usize {
            self.pool[start as usize..][index..len as usize].rotate_right(1);
        }
    }

    /// Adds to a list that is kept in ascending order, unless the value is there.
    pub fn insert_sorted(&mut self, list: u32, value: u32) {
        let values = self.get(list);
        if values.last().is_none_or(|&last| last < value) {
            self.push(list, value);
        } else if let Err(index) = values.binary_search(&value) {
            self.insert(list, index, value);
        }
    }

    pub fn retain(&mut self, list: u32, mut keep: impl FnMut(u32) -> bool) {
        let Some(&Head { mut start, len }) = self.heads.get(list as usize) else { return };
        let mut kept = 0;
        if len == 1 {
            kept = u32::from(keep(start));
        } else if len > 1 {
            for index in start..start + len {
                let value = self.pool[index as usize];
                self.pool[(start + kept) as usize] = value;
                kept += u32::from(keep(value));
            }
            let mut size = len.next_power_of_two();
            while size > 2 && size / 2 >= kept {
                size /= 2;
                self.release(start + size, size);
            }
            if kept < 2 {
                self.release(start, size);
                start = self.pool[start as usize];
            }
        }
        self.heads[list as usize] = Head { start, len: kept };
    }

    /// Moves a full list to a block of twice the size.
    fn grow(&mut self, start: u32, len: u32) -> u32 {
        let reused = self.free.get_mut(len.ilog2() as usize + 1).and_then(Vec::pop);
        let block = reused.unwrap_or_else(|| {
            let end = self.pool.len();
            self.pool.resize(end + 2 * len as usize, 0);
            u32::try_from(end).expect("writes are held under the limit")
        });
        if len == 1 {
            self.pool[block as usize] = start;
        } else {
            self.pool.copy_within(start as usize..(start + len) as usize, block as usize);
            self.release(start, len);
        }
        block
    }

    fn release(&mut self, start: u32, size: u32) {
        let class = size.ilog2() as usize;
        if self.free.len() <= class {
            self.free.resize_with(class + 1, Vec::new);
        }
        self.free[class].push(start);
    }

    pub fn resident_bytes(&self) -> usize {
        super::vec_bytes(&self.heads) + super::vec_bytes(&self.pool)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_behave_like_vectors() {
        let (mut lists, mut model) = (Lists::default(), vec![Vec::new(); 7]);
        let mut seed = 1u64;
        for _ in 0..20_000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (list, value) = ((seed >> 33) as u32 % 7, (seed >> 45) as u32 % 500);
            let expected = &mut model[list as usize];
            if (seed >> 20).is_multiple_of(23) {
                let modulus = value % 3 + 1;
                lists.retain(list, |each| each % modulus != 0);
                expected.retain(|each| each % modulus != 0);
            } else {
                lists.insert_sorted(list, value);
                if let Err(index) = expected.binary_search(&value) {
                    expected.insert(index, value);
                }
            }
            assert!(model.iter().zip(0..).all(|(expected, list)| lists.get(list) == expected));
        }
    }
}
