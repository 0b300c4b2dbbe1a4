//! The audit of skills. Its rows are records like any other, but no memories: they have no
//! revision, and no recall or Watch sees them.

use std::collections::BTreeMap;

use prost::Message;

use super::list::{Pager, sized};
use super::skills::without_namespace;
use crate::error::{Error, Result};
use crate::pool::{Map, Set};
use crate::proto::v1::*;
use crate::records::Table;
use crate::state::Core;
use crate::text::key;
use crate::{limits, time};

const KEPT_RUNS: usize = 10_000;
const ID_BYTES: usize = 128;
/// For all the arguments of a row, and for each of its other texts.
const TEXT_BYTES: usize = 1 << 10;
const ERASED: &str = "[erased]";
const TOO_LONG: &str = "[too long]";

struct Row {
    run: SkillRun,
    start_us: i64,
    /// Of all its texts, found at the first erasure so that later ones are quick.
    terms: Option<Vec<u32>>,
}

#[derive(Default)]
pub struct Audit {
    rows: BTreeMap<u64, Row>,
    bytes: usize,
}

impl Audit {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn numbers(&self) -> impl Iterator<Item = u64> + '_ {
        self.rows.keys().copied()
    }

    pub fn get(&self, number: u64) -> Option<&SkillRun> {
        self.rows.get(&number).map(|row| &row.run)
    }

    pub fn into_runs(self) -> SkillRuns {
        SkillRuns { runs: self.rows.into_values().map(|row| row.run).collect() }
    }

    pub fn put(&mut self, number: u64, run: SkillRun) -> Result<()> {
        let start_us = checked_start(&run)?;
        self.remove(number);
        self.bytes += run.encoded_len();
        self.rows.insert(number, Row { run, start_us, terms: None });
        Ok(())
    }

    fn remove(&mut self, number: u64) {
        self.bytes -= self.rows.remove(&number).map_or(0, |row| row.run.encoded_len());
    }

    pub fn resident_bytes(&self) -> usize {
        self.bytes + self.rows.len() * size_of::<Row>()
    }
}

fn checked_start(run: &SkillRun) -> Result<i64> {
    limits::at_most("a run's id", run.id.len(), ID_BYTES, "bytes")?;
    let start_us = time::from_proto("start_time", run.start_time)?.filter(|_| !run.id.is_empty());
    start_us.ok_or_else(|| Error::invalid("a run needs an id and a start_time"))
}

/// A row's texts, but for its arguments.
fn labels(run: &mut SkillRun) -> [&mut String; 5] {
    [&mut run.skill, &mut run.target, &mut run.path, &mut run.interpreter, &mut run.error]
}

/// No text is cut, since an erasure would not know the part of a word that was left.
fn shorten(run: &mut SkillRun) {
    labels(run).into_iter().filter(|it| it.len() > TEXT_BYTES).for_each(|it| *it = TOO_LONG.into());
    let mut bytes = 0;
    let fitting = run.args.iter().take_while(|argument| {
        bytes += argument.len() + 1;
        bytes <= TEXT_BYTES
    });
    let kept = fitting.count();
    run.omitted_args = run.omitted_args.saturating_add((run.args.len() - kept) as u32);
    run.args.truncate(kept);
}

fn blank(text: &mut String) {
    if !text.is_empty() {
        *text = ERASED.into();
    }
}

impl Core {
    /// Adds the rows whose ids are new, and returns those of them that are kept.
    pub fn add_skill_runs(&mut self, SkillRuns { mut runs }: SkillRuns) -> Result<SkillRuns> {
        runs.iter().try_for_each(|run| checked_start(run).map(drop))?;
        let mut fresh: Set<String> = runs.iter().map(|run| run.id.clone()).collect();
        for row in self.audit.rows.values() {
            fresh.remove(&row.run.id);
        }
        runs.retain(|run| fresh.remove(&run.id));
        let first = self.audit.rows.last_key_value().map_or(1, |(last, _)| last + 1);
        for (number, mut run) in (first..).zip(runs) {
            shorten(&mut run);
            // Its fact may have been erased since the caller looked it up.
            self.blank_if_orphaned(&mut run);
            self.put_run(number, run);
        }
        if let excess @ 1.. = self.audit.rows.len().saturating_sub(KEPT_RUNS) {
            let mut ages: Vec<_> =
                self.audit.rows.iter().map(|(&n, it)| (it.start_us, n)).collect();
            ages.select_nth_unstable(excess);
            for &(_, number) in &ages[..excess] {
                self.audit.remove(number);
                self.store(Table::Runs, number);
            }
        }
        // At revision 0 a memory is not stored at all.
        if self.meta.revision == 0 && !self.audit.is_empty() {
            self.seal_anyway("Run");
        }
        Ok(SkillRuns { runs: self.audit.rows.range(first..).map(|it| it.1.run.clone()).collect() })
    }

    /// Gives a row its outcome, if it is still there. Text that was erased meanwhile stays so.
    pub fn end_skill_run(&mut self, end: SkillRun) -> Result<SkillRuns> {
        let found = self.audit.rows.iter().rev().find(|(_, row)| row.run.id == end.id);
        let Some((&number, row)) = found else { return Ok(SkillRuns::default()) };
        let SkillRun { outcome, exit_code, elapsed_s, stdout_bytes, stderr_bytes, error, .. } = end;
        let begun = row.run.clone();
        let run =
            SkillRun { outcome, exit_code, elapsed_s, stdout_bytes, stderr_bytes, error, ..begun };
        self.put_run(number, run.clone());
        Ok(SkillRuns { runs: vec![run] })
    }

    pub fn skill_history(
        &self,
        request: SkillServiceHistoryRequest,
    ) -> Result<SkillServiceHistoryResponse> {
        let pager = Pager::standard(request.page_size, &request.page_token)?;
        limits::optional_name("the skill's name", &request.name)?;
        let name = key(without_namespace(request.name.trim()));
        let rows = self.audit.rows.iter();
        let rows = rows.filter(|(_, row)| request.name.is_empty() || key(&row.run.skill) == name);
        let placed = rows.map(|(&number, row)| ((-row.start_us, -(number as i64)), &row.run));
        let page = pager.page(placed, |run| sized(run.clone()));
        Ok(SkillServiceHistoryResponse { runs: page.entries, next_page_token: page.next_token })
    }

    fn put_run(&mut self, number: u64, run: SkillRun) {
        self.audit.put(number, run).expect("it was checked");
        self.store(Table::Runs, number);
    }

    fn is_orphaned(&self, run: &SkillRun) -> bool {
        !run.fact_id.is_empty() && self.memory(&run.fact_id).is_err()
    }

    /// A row's text goes with the fact that it ran by, but for the name of a skill that remains.
    fn blank_if_orphaned(&self, run: &mut SkillRun) {
        if self.is_orphaned(run) {
            let remains = self.skill_named(&run.skill).is_some();
            labels(run).into_iter().skip(remains.into()).for_each(blank);
            run.args.iter_mut().for_each(blank);
            run.fact_id.clear();
        }
    }

    /// Call it after an erasure, with the terms of each thing that went.
    ///
    /// A word of a row goes if it is one of them and no memory has it any more. Words that other
    /// memories still have go only from arguments that quote: two of one erased thing, in a row.
    pub(super) fn scrub_audit(&mut self, erased: &[Vec<u32>]) {
        if self.audit.is_empty() {
            return;
        }
        let graph = &mut self.graph;
        let mut holders: Map<u32, Set<usize>> = Map::default();
        for Row { run, terms, .. } in self.audit.rows.values_mut() {
            let own = terms.get_or_insert_with(|| {
                let mut own = Vec::new();
                labels(run).into_iter().for_each(|it| graph.text_terms(it, &mut own));
                run.args.iter().for_each(|it| graph.text_terms(it, &mut own));
                own
            });
            holders.extend(own.iter().map(|&term| (term, Set::default())));
        }
        for (index, terms) in erased.iter().enumerate() {
            for term in terms {
                holders.get_mut(term).map(|all| all.insert(index));
            }
        }
        holders.retain(|_, all| !all.is_empty());
        let touched = self.audit.rows.iter().filter(|(_, Row { run, terms, .. })| {
            self.is_orphaned(run) || terms.iter().flatten().any(|it| holders.contains_key(it))
        });
        let touched: Vec<_> = touched.map(|(&number, row)| (number, row.run.clone())).collect();
        for (number, mut run) in touched {
            self.blank_if_orphaned(&mut run);
            for label in labels(&mut run) {
                self.scrub_words(std::slice::from_mut(label), &holders, false);
            }
            self.scrub_words(&mut run.args, &holders, true);
            if self.audit.get(number) != Some(&run) {
                self.put_run(number, run);
            }
        }
    }

    /// A word ends only at a space here, so that the signs within a password go with it.
    /// `holders` has, for each erased term, the erased things that had it.
    fn scrub_words(&mut self, texts: &mut [String], holders: &Map<u32, Set<usize>>, quotes: bool) {
        fn words(text: &str) -> impl Iterator<Item = &str> {
            text.split_inclusive(char::is_whitespace)
        }
        let (mut placed, mut terms) = (Vec::new(), Vec::new());
        for (place, word) in texts.iter().flat_map(|it| words(it)).enumerate() {
            self.graph.text_terms(word, &mut terms);
            placed.extend(terms.drain(..).map(|term| (place, term)));
        }
        let is_gone =
            |term: u32| holders.contains_key(&term) && self.graph.postings(term).is_empty();
        let mut doomed: Set<usize> =
            placed.iter().filter(|it| is_gone(it.1)).map(|it| it.0).collect();
        for pair in placed.windows(2).filter(|pair| quotes && pair[0].1 != pair[1].1) {
            if let (Some(one), Some(other)) = (holders.get(&pair[0].1), holders.get(&pair[1].1))
                && !one.is_disjoint(other)
            {
                doomed.extend(pair[0].0..=pair[1].0);
            }
        }
        let mut places = 0..;
        for text in texts {
            let kept = words(text).zip(&mut places).flat_map(|(word, place)| {
                let (own, space) = word.split_at(word.trim_end().len());
                [if doomed.contains(&place) && !own.is_empty() { ERASED } else { own }, space]
            });
            *text = kept.collect();
        }
    }

    /// The same for texts that went from a memory that stays.
    pub(super) fn scrub_audit_of<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) {
        if !self.audit.is_empty() {
            let erased = texts.into_iter().map(|text| {
                let mut terms = Vec::new();
                self.graph.text_terms(text, &mut terms);
                terms
            });
            let erased: Vec<_> = erased.collect();
            self.scrub_audit(&erased);
        }
    }
}
