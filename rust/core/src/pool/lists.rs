//! Many growing lists of `u32` in one allocation.

/// Moving every packed list once makes a pool at most three times as large, so that alone never
/// has it packed again.
const PACKED_GROWTH: usize = 4;

#[derive(Clone, Copy, Default)]
struct Head {
    /// Where its block begins, or its only entry.
    start: u32,
    len: u32,
}

/// Lists by dense number; one that was never touched is empty.
///
/// A list of two or more lives in a block of the next power of two, and freed blocks are reused.
/// One that was packed has no room to spare, and moves to such a block when it next grows.
#[derive(Default)]
pub struct Lists {
    heads: Vec<Head>,
    pool: Vec<u32>,
    /// The starts of free blocks, by the logarithm of their size.
    free: Vec<Vec<u32>>,
    /// The packed lists lie before this place.
    packed_end: u32,
}

/// Closes the gaps at some places, given in ascending order. As many entries at the end are spare.
pub fn remove_from(values: &mut [u32], places: &[usize]) {
    for (before, &place) in places.iter().enumerate() {
        let end = places.get(before + 1).copied().unwrap_or(values.len());
        values.copy_within(place + 1..end, place - before);
    }
}

impl Lists {
    #[inline]
    pub fn get(&self, list: u32) -> &[u32] {
        match self.heads.get(list as usize) {
            None | Some(Head { len: 0, .. }) => &[],
            Some(Head { start, len: 1 }) => std::slice::from_ref(start),
            Some(&Head { start, len }) => &self.pool[start as usize..][..len as usize],
        }
    }

    #[inline]
    pub fn push(&mut self, list: u32, value: u32) {
        if self.heads.len() <= list as usize {
            self.heads.resize(list as usize + 1, Head::default());
        }
        let Head { mut start, len } = self.heads[list as usize];
        if len == 0 {
            start = value;
        } else {
            if len.is_power_of_two() || start < self.packed_end {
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

    /// `insert_sorted`, which need not read the list if the value is known to be above all of it.
    #[inline]
    pub fn add(&mut self, list: u32, value: u32, is_highest: bool) {
        if is_highest { self.push(list, value) } else { self.insert_sorted(list, value) }
    }

    /// Adds to a list that is kept in ascending order, unless the value is there.
    #[inline]
    pub fn insert_sorted(&mut self, list: u32, value: u32) {
        let values = self.get(list);
        if values.last().is_none_or(|&last| last < value) {
            self.push(list, value);
        } else if let Err(index) = values.binary_search(&value) {
            self.insert(list, index, value);
        }
    }

    /// Takes out the entries at some places, given in ascending order.
    pub fn remove(&mut self, list: u32, places: &[usize]) {
        let len = self.get(list).len();
        if len > 1 {
            let start = self.heads[list as usize].start as usize;
            remove_from(&mut self.pool[start..][..len], places);
        }
        self.truncate(list, (len - places.len()) as u32);
    }

    pub fn clear(&mut self, list: u32) {
        self.truncate(list, 0);
    }

    fn truncate(&mut self, list: u32, kept: u32) {
        let Some(&Head { start, len }) = self.heads.get(list as usize) else { return };
        if len > 1 && start >= self.packed_end {
            let mut size = len.next_power_of_two();
            while size > 2 && size / 2 >= kept {
                size /= 2;
                self.release(start + size, size);
            }
            if kept < 2 {
                self.release(start, size);
            }
        }
        let start = if len > 1 && kept < 2 { self.pool[start as usize] } else { start };
        self.heads[list as usize] = Head { start, len: kept };
    }

    /// Lays the lists end to end, if the pool has grown so much since the last time that this is
    /// little work beside that which made it grow.
    pub fn pack(&mut self) {
        if self.pool.len() / PACKED_GROWTH <= self.packed_end as usize {
            return;
        }
        let size = self.heads.iter().filter(|it| it.len > 1).map(|it| it.len as usize).sum();
        let mut pool = Vec::with_capacity(super::with_room(size));
        for Head { start, len } in self.heads.iter_mut().filter(|it| it.len > 1) {
            let values = &self.pool[*start as usize..][..*len as usize];
            *start = pool.len() as u32;
            pool.extend_from_slice(values);
        }
        super::trim(&mut self.heads);
        (self.packed_end, self.pool, self.free) = (pool.len() as u32, pool, Vec::new());
    }

    /// Moves a list with no room to a block that has some.
    #[cold]
    fn grow(&mut self, start: u32, len: u32) -> u32 {
        let size = (len + 1).next_power_of_two();
        let reused = self.free.get_mut(size.ilog2() as usize).and_then(Vec::pop);
        let block = reused.unwrap_or_else(|| {
            let end = self.pool.len();
            self.pool.resize(end + size as usize, 0);
            u32::try_from(end).expect("writes are held under the limit")
        });
        if len == 1 {
            self.pool[block as usize] = start;
        } else {
            self.pool.copy_within(start as usize..(start + len) as usize, block as usize);
            if start >= self.packed_end {
                self.release(start, len);
            }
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
                let places = (0..expected.len()).filter(|&at| expected[at] % modulus == 0);
                lists.remove(list, &places.collect::<Vec<_>>());
                expected.retain(|each| each % modulus != 0);
                lists.pack();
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
