//! Containers that keep many small things in a few large allocations.

mod column;
mod interner;
mod lists;

pub use column::Column;
pub use interner::{Arena, Interner};
pub use lists::{Lists, remove_from};

pub type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
pub type Set<K> = std::collections::HashSet<K, foldhash::fast::RandomState>;

pub fn vec_bytes<T>(vec: &[T]) -> usize {
    size_of_val(vec)
}

/// Not counting what the entries themselves point to.
pub fn map_bytes<K, V>(map: &Map<K, V>) -> usize {
    map.capacity() * (size_of::<(K, V)>() + 1)
}
