//! The traces of the nodes that have been used, and which of them the store has yet to get.

use crate::ids::Node;
use crate::pool::{Column, vec_bytes};
use crate::proto::store::v1::Trace;

struct Entry {
    node: Node,
    trace: Trace,
    is_stored: bool,
}

#[derive(Default)]
pub struct Traces {
    /// By memory, and by concept: one more than the place of its entry, or 0.
    places: [Column<u32>; 2],
    entries: Vec<Entry>,
    unstored: Vec<Node>,
}

fn address(node: Node) -> (usize, u32) {
    match node {
        Node::Memory(slot) => (0, slot),
        Node::Concept(concept) => (1, concept),
    }
}

impl Traces {
    #[inline]
    fn place(&self, node: Node) -> Option<usize> {
        let (side, slot) = address(node);
        (self.places[side].get(slot) as usize).checked_sub(1)
    }

    fn set_place(&mut self, node: Node, place: Option<usize>) {
        let (side, slot) = address(node);
        self.places[side].set(slot, place.map_or(0, |place| place as u32 + 1));
    }

    #[inline]
    pub fn get(&self, node: Node) -> Option<&Trace> {
        Some(&self.entries[self.place(node)?].trace)
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Node, &Trace)> {
        self.entries.iter().map(|entry| (entry.node, &entry.trace))
    }

    /// Takes a trace that the store has.
    pub fn load(&mut self, node: Node, trace: Trace) -> usize {
        let place = self.place(node).unwrap_or_else(|| {
            self.set_place(node, Some(self.entries.len()));
            self.entries.push(Entry { node, trace, is_stored: true });
            self.entries.len() - 1
        });
        self.entries[place].trace = trace;
        place
    }

    pub fn set(&mut self, node: Node, trace: Trace) {
        let place = self.load(node, trace);
        if std::mem::take(&mut self.entries[place].is_stored) {
            self.unstored.push(node);
        }
    }

    /// Returns whether there was one.
    pub fn remove(&mut self, node: Node) -> bool {
        let Some(place) = self.place(node) else { return false };
        self.entries.swap_remove(place);
        self.set_place(node, None);
        if let Some(moved) = self.entries.get(place) {
            self.set_place(moved.node, Some(place));
        }
        true
    }

    pub fn has_unstored(&self) -> bool {
        !self.unstored.is_empty()
    }

    /// The nodes whose traces were set since the last time, some of which may be erased.
    pub fn take_unstored(&mut self) -> Vec<Node> {
        let nodes = std::mem::take(&mut self.unstored);
        for &node in &nodes {
            if let Some(place) = self.place(node) {
                self.entries[place].is_stored = true;
            }
        }
        nodes
    }

    pub fn resident_bytes(&self) -> usize {
        vec_bytes(&self.entries) + self.places.iter().map(Column::resident_bytes).sum::<usize>()
    }
}
