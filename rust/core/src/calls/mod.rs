//! The calls of the API. Each checks its whole request before it changes anything.

mod audit;
mod context;
mod dream;
mod edit;
mod feedback;
mod forget;
mod jobs;
mod list;
pub(crate) mod lookup;
mod parts;
mod paths;
mod pattern;
mod plan;
mod skills;
mod stats;
mod stimulate;
mod watch;
mod write;

use prost::Message;

pub use self::audit::Audit;
pub use self::feedback::focus_key;
pub use self::watch::Live;
pub(crate) use self::write::add_new;
use crate::error::{Error, Result};
use crate::limits;
use crate::state::Core;

/// Ids or memories that a report lists.
const REPORTED: usize = 1_000;

pub(crate) fn decode<M: Message + Default>(request: &[u8]) -> Result<M> {
    M::decode(request).map_err(|cause| Error::invalid(format!("the request is malformed: {cause}")))
}

/// The `request_id` of any writing call's encoded request.
pub fn request_id(request: &[u8]) -> Result<String> {
    decode(request).map(|it: crate::proto::v1::Retryable| it.request_id)
}

impl Core {
    /// Makes a unary call by the name of its method, with encoded messages.
    pub fn call(&mut self, method: &str, request: &[u8]) -> Result<Vec<u8>> {
        let is_bulk = matches!(method, "Write" | "AddSkillRuns");
        let entries = if is_bulk { limits::WRITE_ITEMS } else { limits::FILTER_ENTRIES };
        limits::encoded_fields("the request", request, entries)?;
        macro_rules! dispatch {
            ($($name:literal => $handler:ident,)*) => {
                match method {
                    $($name => Ok(self.$handler(decode(request)?)?.encode_to_vec()),)*
                    _ => Err(Error::invalid(format!("there is no call {method}"))),
                }
            };
        }
        dispatch! {
            "Recall" => recall,
            "BatchRecall" => batch_recall,
            "Search" => search,
            "GetContext" => get_context,
            "Write" => write,
            "Merge" => merge,
            "Pin" => pin,
            "AddAlias" => add_alias,
            "RemoveAlias" => remove_alias,
            "Forget" => forget,
            "Reinforce" => reinforce,
            "Select" => select,
            "LearnPath" => learn_path,
            "Coactivate" => coactivate,
            "Stimulate" => stimulate,
            "Tick" => tick,
            "Dream" => dream,
            "Prune" => prune,
            "Purge" => purge,
            "GetMemory" => get_memory,
            "ListMemories" => list_memories,
            "GetNode" => get_node,
            "BatchGetNodes" => batch_get_nodes,
            "ListConcepts" => list_concepts,
            "ListAliases" => list_aliases,
            "FindPaths" => find_paths,
            "GetHistory" => get_history,
            "ListConflicts" => list_conflicts,
            "GetGraph" => get_graph,
            "GetStats" => get_stats,
            "GetSettings" => get_settings,
            "Configure" => configure,
            "RunJob" => run_job,
            "GetSchedule" => get_schedule,
            "SkillServiceList" => list_skills,
            "SkillServiceGet" => get_skill,
            "SkillServiceConfigure" => configure_skill,
            "SkillServiceHistory" => skill_history,
            "AddSkillRuns" => add_skill_runs,
            "EndSkillRun" => end_skill_run,
        }
    }

    /// `propagate`, with encoded messages.
    pub fn call_propagate(&mut self, request: &[u8]) -> Result<Vec<Vec<u8>>> {
        Ok(self.propagate(decode(request)?)?.iter().map(Message::encode_to_vec).collect())
    }

    fn ids(&self, slots: &[u32]) -> Vec<String> {
        slots.iter().map(|&slot| self.graph.memory_id(slot).to_string()).collect()
    }
}
