//! Signed links between any two nodes.

use std::collections::BTreeMap;

use crate::ids::Node;

const FIRST: Node = Node::Memory(0);
const LAST: Node = Node::Concept(u32::MAX);

/// Each link's weight, by its source and by its target.
#[derive(Default)]
pub struct Links {
    forward: BTreeMap<(Node, Node), f64>,
    backward: BTreeMap<(Node, Node), f64>,
}

fn ends(
    links: &BTreeMap<(Node, Node), f64>,
    node: Node,
) -> impl DoubleEndedIterator<Item = (Node, f64)> + '_ {
    links.range((node, FIRST)..=(node, LAST)).map(|(&(_, other), &weight)| (other, weight))
}

impl Links {
    pub fn len(&self) -> usize {
        self.forward.len()
    }

    pub fn is_empty(&self) -> bool {
        self.forward.is_empty()
    }

    pub fn all(&self) -> impl Iterator<Item = (Node, Node)> + '_ {
        self.forward.keys().copied()
    }

    /// The nodes that have an outgoing link.
    pub fn sources(&self) -> impl Iterator<Item = Node> + '_ {
        let mut last = None;
        self.all().map(|(source, _)| source).filter(move |&it| last.replace(it) != Some(it))
    }

    pub fn from(&self, source: Node) -> impl DoubleEndedIterator<Item = (Node, f64)> + '_ {
        ends(&self.forward, source)
    }

    pub fn to(&self, target: Node) -> impl DoubleEndedIterator<Item = (Node, f64)> + '_ {
        ends(&self.backward, target)
    }

    /// The nodes at the other end of a node's links, in either direction.
    pub fn neighbours(&self, node: Node) -> impl Iterator<Item = Node> + '_ {
        self.from(node).chain(self.to(node)).map(|(other, _)| other)
    }

    /// Sets a weight; 0 removes the link. Returns the weight that it had.
    pub fn set(&mut self, source: Node, target: Node, weight: f64) -> Option<f64> {
        if weight == 0.0 {
            self.backward.remove(&(target, source));
            self.forward.remove(&(source, target))
        } else {
            self.backward.insert((target, source), weight);
            self.forward.insert((source, target), weight)
        }
    }

    pub(super) fn resident_bytes(&self) -> usize {
        const LINK_BYTES: usize = 80;
        self.len() * LINK_BYTES
    }
}
