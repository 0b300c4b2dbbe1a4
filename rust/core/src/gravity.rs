//! Each concept's communities and elevation. They are stored, so every process sees the same.

use crate::community::{self, Communities};
use crate::graph::Concepts;
use crate::ids::{NONE, Node};
use crate::pool::vec_bytes;
use crate::proto::store::v1 as stored;
use crate::records::Table;
use crate::state::Core;

pub const MEDIUM: usize = 1;
/// Gravity is stale once the graph has changed by one part in this many.
const STALE_PARTS: u64 = 5;
/// A text that is about nothing joins at most this many of its mentions to each other.
const JOINED_MENTIONS: usize = 8;

#[derive(Default)]
pub struct Gravity {
    /// By concept: an index into `hubs`, or `NONE`.
    communities: Vec<u32>,
    /// By concept, in hundredths.
    elevations: Vec<i8>,
    /// For each resolution, the number of the concept that a community is known by. It may have
    /// been erased.
    hubs: Vec<[u64; 3]>,
}

impl Gravity {
    /// From -1 to 1. It is 0 for a concept that is newer than the last refresh.
    pub fn elevation(&self, concept: u32) -> f32 {
        self.elevations.get(concept as usize).map_or(0.0, |&it| f32::from(it) / 100.0)
    }

    pub fn community(&self, concept: u32, resolution: usize) -> Option<u64> {
        Some(self.hubs.get(*self.communities.get(concept as usize)? as usize)?[resolution])
    }

    pub fn record(&self, concepts: &Concepts) -> stored::Gravity {
        let mut record = stored::Gravity::default();
        for concept in concepts.slots() {
            if let [Some(coarse), Some(medium), Some(fine)] =
                [0, 1, 2].map(|resolution| self.community(concept, resolution))
            {
                record.concepts.push(concepts.number(concept));
                record.coarse.push(coarse);
                record.medium.push(medium);
                record.fine.push(fine);
                record.elevations.push(self.elevations[concept as usize].into());
            }
        }
        record
    }

    pub fn load(&mut self, record: &stored::Gravity, concepts: &Concepts) {
        let mut index = crate::pool::Map::default();
        self.hubs = Vec::new();
        self.communities = vec![NONE; concepts.len() as usize];
        self.elevations = vec![0; concepts.len() as usize];
        let hubs = record.coarse.iter().zip(&record.medium).zip(&record.fine);
        let hubs = hubs.map(|((&coarse, &medium), &fine)| [coarse, medium, fine]);
        for ((&number, &elevation), hubs) in
            record.concepts.iter().zip(&record.elevations).zip(hubs)
        {
            let Some(concept) = concepts.slot(number) else { continue };
            self.elevations[concept as usize] = elevation.clamp(-100, 100) as i8;
            self.communities[concept as usize] = *index.entry(hubs).or_insert_with(|| {
                self.hubs.push(hubs);
                self.hubs.len() as u32 - 1
            });
        }
        self.hubs.shrink_to_fit();
    }

    pub fn resident_bytes(&self) -> usize {
        vec_bytes(&self.communities) + vec_bytes(&self.elevations) + vec_bytes(&self.hubs)
    }
}

/// A snapshot of the concept graph, whose communities can be found while the memory moves on.
pub struct GravityJob {
    numbers: Vec<u64>,
    edges: Vec<(u32, u32)>,
    changes: u64,
    size: u64,
    found: Option<stored::Gravity>,
}

impl GravityJob {
    pub fn run(&mut self) {
        let edges = std::mem::take(&mut self.edges);
        let concepts = std::mem::take(&mut self.numbers);
        self.found.get_or_insert_with(|| {
            let Communities { hubs, elevations } = community::find(concepts.len() as u32, &edges);
            let [coarse, medium, fine] =
                hubs.map(|hubs| hubs.iter().map(|&hub| concepts[hub as usize]).collect());
            let elevations = elevations.iter().map(|it| (it * 100.0).round() as i32).collect();
            stored::Gravity { concepts, coarse, medium, fine, elevations }
        });
    }
}

impl Core {
    pub fn gravity_is_stale(&self) -> bool {
        let changes = self.meta.gravity_changes;
        changes > 0 && changes.saturating_mul(STALE_PARTS) >= self.meta.gravity_size
    }

    pub fn gravity_job(&self) -> GravityJob {
        let (graph, concepts) = (&self.graph, &self.graph.concepts);
        let mut dense = vec![NONE; concepts.len() as usize];
        let mut numbers = Vec::with_capacity(concepts.count as usize);
        for concept in concepts.slots() {
            dense[concept as usize] = numbers.len() as u32;
            numbers.push(concepts.number(concept));
        }
        let mut edges = Vec::with_capacity(graph.rows.len());
        let (mut about, mut mentions) = (Vec::new(), Vec::new());
        for slot in graph.slots() {
            about.clear();
            mentions.clear();
            for holding in graph.holdings(slot) {
                let meant = Some(holding.concept).filter(|&concept| concept != NONE);
                let concept = meant.or_else(|| concepts.named(holding.name).next());
                let side = if holding.about { &mut about } else { &mut mentions };
                side.extend(concept.map(|concept| dense[concept as usize]));
            }
            if about.is_empty() {
                about.extend(mentions.iter().take(JOINED_MENTIONS));
                mentions.truncate(JOINED_MENTIONS);
            }
            let subjects = about.iter().take(JOINED_MENTIONS);
            edges.extend(subjects.flat_map(|&one| mentions.iter().map(move |&other| (one, other))));
        }
        for link in graph.links.all() {
            if let (Node::Concept(one), Node::Concept(other)) = link {
                edges.push((dense[one as usize], dense[other as usize]));
            }
        }
        let size = u64::from(graph.memory_count()) + graph.links.len() as u64;
        GravityJob { numbers, edges, changes: self.meta.gravity_changes, size, found: None }
    }

    /// Takes what a job found, running it if need be. Concepts that are newer stay neutral.
    pub fn apply_gravity(&mut self, job: &mut GravityJob) {
        job.run();
        if let Some(found) = job.found.as_ref().filter(|_| self.meta.revision > 0) {
            self.gravity.load(found, &self.graph.concepts);
            self.meta.gravity_changes = self.meta.gravity_changes.saturating_sub(job.changes);
            self.meta.gravity_size = job.size;
            self.meta.gravity_us = self.meta.clock_us;
            self.store(Table::Gravity, 0);
        }
    }
}
