//! Containers that keep many small things in a few large allocations.

mod column;
mod interner;
mod lists;

pub use column::Column;
pub use interner::{Arena, Interner};
pub use lists::{Lists, remove_from};

pub type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
pub type Set<K> = std::collections::HashSet<K, foldhash::fast::RandomState>;

/// Reads what will soon be needed. In one tight loop, the cache misses overlap.
#[inline]
pub fn preload(values: impl Iterator<Item = u32>) {
    std::hint::black_box(values.fold(0, |all, one| all ^ one));
}

/// A length with a little to spare, so that the first writes after bulk work need move nothing.
pub fn with_room(len: usize) -> usize {
    len + len / 32
}

/// Gives up most of the room that doubling left.
pub fn trim<T>(vec: &mut Vec<T>) {
    vec.shrink_to(with_room(vec.len()));
}

pub fn vec_bytes<T>(vec: &[T]) -> usize {
    size_of_val(vec)
}

/// Not counting what the entries themselves point to.
pub fn map_bytes<K, V>(map: &Map<K, V>) -> usize {
    map.capacity() * (size_of::<(K, V)>() + 1)
}
