//! Communities of the concept graph, and each concept's elevation among them.
//!
//! This is the Leiden method (Traag, Waltman and van Eck, 2019) for modularity: move nodes between
//! communities, split each community into connected parts, make each part one node, and repeat.
//! Parts are merged greedily rather than at random, so the same graph gives the same answer.

use std::collections::VecDeque;

/// Coarse to fine. Elevations use the middle one.
const RESOLUTIONS: [f64; 3] = [0.3, 1.0, 2.0];

/// A second pass lets single nodes leave the groups that the first one moved them in.
const PASSES: usize = 2;

/// Bounds the work of moving nodes at one level, in visits per node. Real graphs need two or three.
const MAX_VISITS_PER_NODE: usize = 32;

/// A community with fewer members than this lowers their elevation.
const FULL_COMMUNITY_SIZE: f64 = 5.0;

const NONE: u32 = u32::MAX;

/// Each vector has one entry for each node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Communities {
    /// At resolutions 0.3, 1 and 2: the node of highest degree (the lowest on ties) in each node's
    /// community. Every community is connected.
    pub hubs: [Vec<u32>; 3],
    /// From -1 (alone) through 0 (inside a community) to 1 (a bridge between communities).
    pub elevations: Vec<f32>,
}

/// Finds the communities of an undirected, unweighted graph. Self-loops and repeated edges are
/// dropped, and neither the order of the edges nor their direction matters.
///
/// # Panics
/// If an edge names a node that is not below `node_count`.
pub fn find(node_count: u32, edges: &[(u32, u32)]) -> Communities {
    let graph = Graph::from_edges(node_count as usize, edges);
    let hubs = RESOLUTIONS.map(|resolution| {
        let mut communities = singletons(graph.len());
        // What modularity charges for joining two nodes, per product of their degrees.
        let penalty = resolution / graph.links.len().max(1) as f64;
        for _ in 0..PASSES {
            communities = leiden_pass(&graph, communities, penalty);
        }
        hubs_of_connected_parts(&graph, &communities)
    });
    let elevations = elevations(&graph, &hubs[1]);
    Communities { hubs, elevations }
}

/// Adjacency lists without self-loops. Above the first level, a node stands for a group of nodes.
struct Graph {
    /// Where each node's links start, and then where the last one's end.
    starts: Vec<usize>,
    /// A neighbour and the number of edges to it.
    links: Vec<(u32, u32)>,
    /// The summed degrees of the nodes that each one stands for: whole numbers, so sums are exact.
    degrees: Vec<f64>,
}

impl Graph {
    fn from_edges(node_count: usize, edges: &[(u32, u32)]) -> Self {
        let both_ways = edges.iter().filter(|(a, b)| a != b).flat_map(|&(a, b)| [(a, b), (b, a)]);
        let (bounds, mut neighbours) = group_by_key(node_count, both_ways);
        let mut graph = Self::with_capacity(node_count, neighbours.len());
        for bound in bounds.windows(2) {
            let neighbours = &mut neighbours[bound[0]..bound[1]];
            neighbours.sort_unstable();
            let before = graph.links.len();
            graph.links.extend(neighbours.chunk_by(u32::eq).map(|repeats| (repeats[0], 1)));
            graph.finish_node((graph.links.len() - before) as f64);
        }
        graph
    }

    /// The graph with one node for each part.
    fn aggregate(&self, parts: &[u32], part_count: usize) -> Self {
        let (bounds, members) = group_by_key(part_count, parts.iter().copied().zip(0..));
        let mut graph = Self::with_capacity(part_count, self.links.len());
        let mut tally = Tally::new(part_count);
        for (bound, part) in bounds.windows(2).zip(0..) {
            let mut degree = 0.0;
            for &member in &members[bound[0]..bound[1]] {
                degree += self.degrees[member as usize];
                tally.add_links(self.links(member as usize), parts);
            }
            graph.links.extend(tally.drain().filter(|&(other, _)| other != part));
            graph.finish_node(degree);
        }
        graph
    }

    fn with_capacity(nodes: usize, links: usize) -> Self {
        let mut starts = Vec::with_capacity(nodes + 1);
        starts.push(0);
        Self { starts, links: Vec::with_capacity(links), degrees: Vec::with_capacity(nodes) }
    }

    fn finish_node(&mut self, degree: f64) {
        self.starts.push(self.links.len());
        self.degrees.push(degree);
    }

    fn len(&self) -> usize {
        self.degrees.len()
    }

    fn links(&self, node: usize) -> &[(u32, u32)] {
        &self.links[self.starts[node]..self.starts[node + 1]]
    }
}

/// A counting sort: the bounds of each key's values, and the values.
fn group_by_key(
    key_count: usize,
    pairs: impl Iterator<Item = (u32, u32)> + Clone,
) -> (Vec<usize>, Vec<u32>) {
    let mut bounds = vec![0; key_count + 2];
    pairs.clone().for_each(|(key, _)| bounds[key as usize + 2] += 1);
    for key in 1..bounds.len() {
        bounds[key] += bounds[key - 1];
    }
    let mut values = vec![0; bounds[key_count + 1]];
    pairs.for_each(|(key, value)| {
        let next = &mut bounds[key as usize + 1];
        values[*next] = value;
        *next += 1;
    });
    bounds.pop();
    (bounds, values)
}

/// Counts edges by the group that they lead to, in time that depends only on the edges counted.
struct Tally {
    weights: Vec<u32>,
    /// The first `len` are the groups counted so far.
    groups: Vec<u32>,
    len: usize,
}

impl Tally {
    fn new(group_count: usize) -> Self {
        Self { weights: vec![0; group_count], groups: vec![0; group_count + 1], len: 0 }
    }

    fn add(&mut self, group: u32, weight: u32) {
        // Whether a group is new is unpredictable, so this avoids branching on it.
        let total = &mut self.weights[group as usize];
        self.groups[self.len] = group;
        self.len += usize::from(*total == 0);
        *total += weight;
    }

    fn add_links(&mut self, links: &[(u32, u32)], groups: &[u32]) {
        for &(neighbour, weight) in links {
            self.add(groups[neighbour as usize], weight);
        }
    }

    /// Each group with its edges. Read it to the end, which empties the tally.
    fn drain(&mut self) -> impl Iterator<Item = (u32, u32)> {
        let groups = &self.groups[..std::mem::take(&mut self.len)];
        groups.iter().map(|&group| (group, std::mem::take(&mut self.weights[group as usize])))
    }

    /// Empties the tally, and returns the group that gains most from a node, if it beats `best`.
    fn best_group(&mut self, mut best: (u32, f64), totals: &[f64], cost: f64) -> u32 {
        for (group, weight) in self.drain() {
            let gain = f64::from(weight) - cost * totals[group as usize];
            if gain > best.1 {
                best = (group, gain);
            }
        }
        best.0
    }
}

fn singletons(count: usize) -> Vec<u32> {
    (0..count as u32).collect()
}

/// Numbers the labels from 0 in order of appearance, and returns how many there are.
fn renumber(labels: &mut [u32], label_limit: usize) -> usize {
    let mut numbers = vec![NONE; label_limit];
    let mut count = 0;
    for label in labels {
        let number = &mut numbers[*label as usize];
        if *number == NONE {
            *number = count;
            count += 1;
        }
        *label = *number;
    }
    count as usize
}

/// Improves `communities` at this level and at all those above it.
fn leiden_pass(base: &Graph, mut communities: Vec<u32>, penalty: f64) -> Vec<u32> {
    let mut levels = Vec::new();
    let mut aggregated = None;
    loop {
        let graph = aggregated.as_ref().unwrap_or(base);
        move_nodes(graph, &mut communities, penalty);
        let mut parts = refine(graph, &communities, penalty);
        let part_count = renumber(&mut parts, graph.len());
        if part_count == graph.len() {
            break;
        }
        let mut above = vec![0; part_count];
        for (&part, &community) in parts.iter().zip(&communities) {
            above[part as usize] = community;
        }
        renumber(&mut above, graph.len());
        communities = above;
        aggregated = Some(graph.aggregate(&parts, part_count));
        levels.push(parts);
    }
    for mut parts in levels.into_iter().rev() {
        parts.iter_mut().for_each(|part| *part = communities[*part as usize]);
        communities = parts;
    }
    communities
}

/// Moves each node to its best community, and looks again at the neighbours of those that moved.
fn move_nodes(graph: &Graph, communities: &mut [u32], penalty: f64) {
    let mut totals = vec![0.0; graph.len()];
    for (&community, degree) in communities.iter().zip(&graph.degrees) {
        totals[community as usize] += degree;
    }
    let mut unused = singletons(graph.len());
    unused.retain(|&community| totals[community as usize] == 0.0);
    let mut queue = VecDeque::from(singletons(graph.len()));
    let mut queued = vec![true; graph.len()];
    let mut tally = Tally::new(graph.len());
    for _ in 0..graph.len().saturating_mul(MAX_VISITS_PER_NODE) {
        let Some(node) = queue.pop_front() else { break };
        let node = node as usize;
        queued[node] = false;
        let (old, degree) = (communities[node], graph.degrees[node]);
        let cost = penalty * degree;
        tally.add_links(graph.links(node), communities);
        totals[old as usize] -= degree;
        let stay = f64::from(tally.weights[old as usize]) - cost * totals[old as usize];
        let mut new =
            tally.best_group(if stay < 0.0 { (NONE, 0.0) } else { (old, stay) }, &totals, cost);
        if new == NONE {
            new = unused.pop().unwrap_or(old);
        }
        totals[new as usize] += degree;
        if new == old {
            continue;
        }
        communities[node] = new;
        if totals[old as usize] == 0.0 {
            unused.push(old);
        }
        for &(neighbour, _) in graph.links(node) {
            if !queued[neighbour as usize] && communities[neighbour as usize] != new {
                queued[neighbour as usize] = true;
                queue.push_back(neighbour);
            }
        }
    }
}

/// Splits communities into connected parts: each node still alone joins the best part beside it.
fn refine(graph: &Graph, communities: &[u32], penalty: f64) -> Vec<u32> {
    let mut parts = singletons(graph.len());
    let mut totals = graph.degrees.clone();
    let mut tally = Tally::new(graph.len());
    for (node, &degree) in graph.degrees.iter().enumerate() {
        if totals[node] != degree {
            continue;
        }
        for &(neighbour, weight) in graph.links(node) {
            if communities[neighbour as usize] == communities[node] {
                tally.add(parts[neighbour as usize], weight);
            }
        }
        let part = tally.best_group((parts[node], 0.0), &totals, penalty * degree);
        totals[node] -= degree;
        totals[part as usize] += degree;
        parts[node] = part;
    }
    parts
}

/// Labels each node with its hub. Splitting a disconnected community can only raise modularity.
fn hubs_of_connected_parts(graph: &Graph, communities: &[u32]) -> Vec<u32> {
    let mut hubs = vec![NONE; graph.len()];
    let mut members = Vec::new();
    for first in 0..graph.len() {
        if hubs[first] != NONE {
            continue;
        }
        let (mut hub, mut visited) = (first, 0);
        hubs[first] = first as u32;
        members.push(first);
        while let Some(&node) = members.get(visited) {
            visited += 1;
            if (graph.degrees[node], hub) > (graph.degrees[hub], node) {
                hub = node;
            }
            for &(neighbour, _) in graph.links(node) {
                let neighbour = neighbour as usize;
                if hubs[neighbour] == NONE && communities[neighbour] == communities[first] {
                    hubs[neighbour] = first as u32;
                    members.push(neighbour);
                }
            }
        }
        members.drain(..).for_each(|member| hubs[member] = hub as u32);
    }
    hubs
}

/// min(1, 2P) - max(0, (5 - community size) / 4), where the participation P is 1 less the summed
/// squares of the shares of a node's neighbours in each community, or 0 with no neighbours.
fn elevations(graph: &Graph, hubs: &[u32]) -> Vec<f32> {
    let mut sizes = vec![0.0; graph.len()];
    hubs.iter().for_each(|&hub| sizes[hub as usize] += 1.0);
    let mut tally = Tally::new(graph.len());
    let elevation = |(node, &degree): (usize, &f64)| {
        tally.add_links(graph.links(node), hubs);
        let squares: f64 =
            tally.drain().map(|(_, edges)| f64::from(edges) * f64::from(edges)).sum();
        let participation = if degree == 0.0 { 0.0 } else { 1.0 - squares / (degree * degree) };
        let smallness =
            (FULL_COMMUNITY_SIZE - sizes[hubs[node] as usize]) / (FULL_COMMUNITY_SIZE - 1.0);
        ((2.0 * participation).min(1.0) - smallness.max(0.0)) as f32
    };
    graph.degrees.iter().enumerate().map(elevation).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clique(nodes: std::ops::Range<u32>) -> impl Iterator<Item = (u32, u32)> {
        nodes.clone().flat_map(move |a| (a + 1..nodes.end).map(move |b| (a, b)))
    }

    fn scattered_edges(node_count: u32, edge_count: usize) -> Vec<(u32, u32)> {
        let mut state = 1_u64;
        let mut node = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as u32 % node_count
        };
        (0..edge_count).map(|_| (node(), node())).collect()
    }

    #[test]
    fn bridged_cliques_stay_apart_and_the_bridge_stands_higher() {
        let edges: Vec<_> = clique(0..5).chain(clique(5..10)).chain([(4, 7)]).collect();
        let found = find(10, &edges);
        for hubs in found.hubs {
            assert_eq!(hubs, [4, 4, 4, 4, 4, 7, 7, 7, 7, 7]);
        }
        assert_eq!(found.elevations, [0.0, 0.0, 0.0, 0.0, 0.64, 0.0, 0.0, 0.64, 0.0, 0.0]);
    }

    #[test]
    fn a_pair_and_a_lone_node_lie_low() {
        let found = find(3, &[(2, 1), (0, 0)]);
        assert_eq!(found.hubs[1], [0, 1, 1]);
        assert_eq!(found.elevations, [-1.0, -0.75, -0.75]);
    }

    #[test]
    fn a_chain_breaks_into_more_stretches_at_a_finer_resolution() {
        let edges: Vec<_> = (1..100).map(|node| (node - 1, node)).collect();
        let counts = find(100, &edges).hubs.map(|hubs| {
            assert!(hubs.is_sorted());
            hubs.chunk_by(u32::eq).count()
        });
        assert!(1 < counts[0] && counts[0] < counts[1] && counts[1] < counts[2], "{counts:?}");
    }

    #[test]
    fn a_star_is_one_community_around_its_centre() {
        let edges: Vec<_> = (0..1000).map(|leaf| (leaf, 500)).collect();
        assert_eq!(find(1000, &edges).hubs[1], [500; 1000]);
    }

    #[test]
    fn without_edges_each_node_is_its_own_hub() {
        assert_eq!(find(0, &[]), Communities::default());
        assert_eq!(find(2, &[]).hubs, [[0, 1]; 3]);
    }

    #[test]
    fn order_direction_and_repeats_of_edges_change_nothing() {
        let edges = scattered_edges(500, 1200);
        let turned: Vec<_> = edges.iter().rev().chain(&edges[..99]).map(|&(a, b)| (b, a)).collect();
        assert_eq!(find(500, &edges), find(500, &turned));
    }

    #[test]
    fn every_node_reaches_its_hub_inside_its_community() {
        let edges = scattered_edges(2000, 4000);
        let graph = Graph::from_edges(2000, &edges);
        for hubs in find(2000, &edges).hubs {
            let mut reached: Vec<_> =
                hubs.iter().zip(0..).map(|(&hub, node)| hub == node).collect();
            let mut stack: Vec<_> = (0..2000).filter(|&node| reached[node]).collect();
            while let Some(node) = stack.pop() {
                assert!(graph.degrees[node] <= graph.degrees[hubs[node] as usize]);
                for next in graph.links(node).iter().map(|link| link.0 as usize) {
                    if hubs[next] == hubs[node] && !std::mem::replace(&mut reached[next], true) {
                        stack.push(next);
                    }
                }
            }
            assert!(!reached.contains(&false));
        }
    }
}
