//! One agent's memory: the graph, its text index, and the rules that change and rank it.

pub mod community;
pub mod proto;
pub mod stl;
