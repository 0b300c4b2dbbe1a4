//! One agent's memory: the graph, its text index, and the rules that change and rank it.
//!
//! [`Core`] has a method for each call of the API, which takes and returns the messages of
//! [`proto::v1`]. It does no I/O and reads no clock: the host sets the time before a call, and
//! stores the [`ChangeSet`] after it.
//!
//! ```
//! use stg_core::Core;
//! use stg_core::proto::v1::*;
//!
//! let mut brain = Core::new("example");
//! let (name, definition) = ("Rust".into(), "Systems Language".into());
//! let rust = write_item::Content::Concept(ConceptInput { name, definition, ..Default::default() });
//! let items = vec![WriteItem { content: Some(rust), ..Default::default() }];
//! brain.write(WriteRequest { items, ..Default::default() })?;
//!
//! brain.tick(TickRequest { count: 5, ..Default::default() })?;
//! let found = brain.search(SearchRequest { query: "Rust".into(), ..Default::default() })?;
//! assert!((found.memories[0].activation - 0.59049).abs() < 1e-6);
//!
//! let node = found.memories[0].id.clone();
//! let boost = brain.stimulate(StimulateRequest { node, force: 0.5, ..Default::default() })?;
//! assert!((boost.reached[0].activation - 0.795245).abs() < 1e-6);
//! # Ok::<(), stg_core::Error>(())
//! ```

mod calls;
mod checksums;
pub mod community;
mod error;
pub mod export;
mod filter;
mod graph;
mod gravity;
mod ids;
mod journal;
mod lessons;
mod life;
pub mod limits;
mod pool;
pub mod proto;
mod recall;
mod records;
mod render;
mod settings;
mod state;
pub mod stl;
mod text;
mod time;
mod traces;
mod values;

pub use calls::request_id;
pub use error::{Error, ErrorKind, Result};
pub use export::Importing;
pub use gravity::GravityJob;
pub use records::ChangeSet;
pub use state::{Caller, Core};
pub use text::key as name_key;
