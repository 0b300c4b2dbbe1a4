//! An agent's settings, and the jobs that a scheduler runs by them.

use prost::Message;

use crate::error::{Error, Result};
use crate::ids::Node;
use crate::limits;
use crate::proto::v1::{self, *};
use crate::settings::Settings;
use crate::state::Core;
use crate::time::{self, DAY_US, SECOND_US};

impl Core {
    pub fn get_settings(&self, _: GetSettingsRequest) -> Result<GetSettingsResponse> {
        Ok(GetSettingsResponse { settings: Some(self.settings.complete.clone()) })
    }

    pub fn configure(&mut self, request: ConfigureRequest) -> Result<ConfigureResponse> {
        let update = request.settings.unwrap_or_default();
        let mut chosen: v1::Settings = self.meta.settings.clone().unwrap_or_default();
        // Merging would join two lists.
        chosen.single_valued.take_if(|_| update.single_valued.is_some());
        chosen.merge(&update.encode_to_vec()[..]).expect("it was just encoded");
        let settings = Settings::new(chosen.clone())?;
        if self.meta.settings.as_ref() != Some(&chosen) {
            self.graph.set_single_valued(settings.single_valued());
            (self.settings, self.meta.settings) = (settings, Some(chosen));
            self.seal_anyway("Configure");
        }
        Ok(ConfigureResponse { revision: self.meta.revision })
    }

    pub fn run_job(&mut self, request: RunJobRequest) -> Result<RunJobResponse> {
        match limits::known("job", request.job)? {
            Job::Unspecified => return Err(Error::invalid("say which job to run")),
            Job::Decay => self.announce_faded(),
            Job::Reweight => self.reweight(),
            Job::Gravity => self.apply_gravity(&mut self.gravity_job()),
            Job::Dream => drop(self.dream(DreamRequest::default())?),
        }
        Ok(RunJobResponse {})
    }

    /// Stores how far use has faded, where a day or more has passed.
    fn reweight(&mut self) {
        let stale = self
            .traces
            .iter()
            .filter(|(_, it)| it.r#use != 0.0 && self.meta.lived - it.use_lived >= DAY_US);
        for node in stale.map(|(node, _)| node).collect::<Vec<Node>>() {
            self.set_trace(node, self.with_use(self.trace(node), 0.0, 0.0));
        }
        self.meta.reweighted_us = self.meta.clock_us;
        self.journal.meta_behind = self.meta.revision > 0;
    }

    pub fn get_schedule(&self, _: GetScheduleRequest) -> Result<GetScheduleResponse> {
        let (meta, all) = (&self.meta, &self.settings.complete);
        let born = meta.revision > 0;
        let automatic = born && !self.settings.manual_ticks;
        let swept_us = self.live.as_ref().map(|live| live.swept_us);
        let jobs = [
            (
                Job::Decay,
                swept_us.unwrap_or(0),
                all.decay_interval_s(),
                automatic && swept_us.is_some(),
            ),
            (Job::Reweight, meta.reweighted_us, all.reweight_interval_s(), born),
            (Job::Gravity, meta.gravity_us, all.gravity_interval_s(), self.gravity_is_stale()),
            (Job::Dream, meta.dreamt_us, all.dream_interval_s(), automatic),
        ];
        let jobs = jobs.map(|(job, last_us, interval_s, is_on)| {
            let next_us = match (job, last_us) {
                (Job::Gravity, 0) => meta.born_us,
                _ => {
                    last_us.max(meta.born_us).saturating_add((interval_s * SECOND_US as f64) as i64)
                }
            };
            JobStatus {
                job: job.into(),
                last_run_time: time::to_proto(last_us).filter(|_| last_us != 0),
                next_run_time: time::to_proto(next_us).filter(|_| is_on && interval_s > 0.0),
            }
        });
        Ok(GetScheduleResponse { jobs: jobs.into() })
    }
}
