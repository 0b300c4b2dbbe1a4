//! Byte strings known by dense numbers.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Strings in the order that they were added. None is ever removed.
#[derive(Default)]
pub struct Arena {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Arena {
    pub fn push(&mut self, bytes: &[u8]) -> u32 {
        self.bytes.extend_from_slice(bytes);
        self.ends.push(u32::try_from(self.bytes.len()).expect("writes are held under the limit"));
        self.ends.len() as u32 - 1
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        let start = id.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start as usize..self.ends[id as usize] as usize]
    }

    /// An entry that was added as text.
    pub fn text(&self, id: u32) -> &str {
        str::from_utf8(self.get(id)).expect("it was added as text")
    }

    pub fn trim(&mut self) {
        super::trim(&mut self.bytes);
        super::trim(&mut self.ends);
    }

    pub fn resident_bytes(&self) -> usize {
        self.bytes.len() + super::vec_bytes(&self.ends)
    }
}

/// Most strings are a few bytes that were only just written, on which `memcmp` stalls.
#[inline]
fn same(one: &[u8], other: &[u8]) -> bool {
    const SHORT_BYTES: usize = 16;
    match one.len() {
        len if len != other.len() => false,
        ..=SHORT_BYTES => one.iter().zip(other).all(|(one, other)| one == other),
        _ => one == other,
    }
}

/// An arena that holds each string once.
#[derive(Default)]
pub struct Interner {
    arena: Arena,
    table: HashTable<u32>,
    hasher: RandomState,
}

impl Interner {
    pub fn find(&self, bytes: &[u8]) -> Option<u32> {
        self.table.find(self.hasher.hash_one(bytes), |&id| same(self.arena.get(id), bytes)).copied()
    }

    pub fn intern(&mut self, bytes: &[u8]) -> u32 {
        let Self { arena, table, hasher } = self;
        let hash = hasher.hash_one(bytes);
        if let Some(&id) = table.find(hash, |&id| same(arena.get(id), bytes)) {
            return id;
        }
        if table.len() == table.capacity() {
            // Left to itself, the table would read the strings in no useful order.
            *table = HashTable::with_capacity(2 * table.len());
            for id in 0..arena.ends.len() as u32 {
                let hash = |&id: &u32| hasher.hash_one(arena.get(id));
                table.insert_unique(hash(&id), id, hash);
            }
        }
        let id = arena.push(bytes);
        table.insert_unique(hash, id, |&id| hasher.hash_one(arena.get(id)));
        id
    }

    pub fn get(&self, id: u32) -> &[u8] {
        self.arena.get(id)
    }

    pub fn text(&self, id: u32) -> &str {
        self.arena.text(id)
    }

    pub fn trim(&mut self) {
        self.arena.trim();
    }

    pub fn resident_bytes(&self) -> usize {
        self.arena.resident_bytes() + self.table.allocation_size()
    }
}
