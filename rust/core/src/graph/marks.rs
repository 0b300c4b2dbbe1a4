//! Which memory supersedes which. All of it is derived, so erasing a successor undoes its mark.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use super::{Graph, RELATION_FIELDS, flag};
use crate::ids::NONE;
use crate::pool::{Interner, Map, Set, map_bytes};
use crate::proto::v1::Kind;
use crate::text::key;

/// Facts of which a later one may displace an earlier one. Guarded facts keep to themselves, or
/// any writer could displace one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    /// Those with one source and relation. They differ in their target.
    Relation { source: u32, relation: u32, guarded: bool },
    /// Those on one pair that hold their relation in one field. They differ in its value.
    Field { source: u32, target: u32, field: u8, guarded: bool },
}

#[derive(Clone, Copy)]
struct Member {
    slot: u32,
    value: u32,
    displaces: bool,
    successor: u32,
}

#[derive(Default)]
pub struct Marks {
    /// The keys of relations.
    pub(super) labels: Interner,
    single_valued: Set<u32>,
    /// For a memory, those that name it as superseded.
    named: Map<u32, Vec<u32>>,
    /// For a caller's key, its memories in `Graph::order`.
    pub keys: BTreeMap<Arc<str>, Vec<u32>>,
    key_of: Map<u32, Arc<str>>,
    /// Only groups in which some fact displaces. Members are in `Graph::order` once settled.
    groups: Map<Group, Vec<Member>>,
    unsettled: Set<Group>,
    /// Groups that have yet to collect their members, by source.
    unfilled: Map<u32, Set<Group>>,
    /// While loading: memories that name a later one, with its number.
    awaited: Vec<(u32, u64)>,
    /// Memories whose mark is to be checked, and those whose mark flipped, since `settle`.
    doubtful: Vec<u32>,
    changed: Vec<u32>,
    /// Memories that stayed superseded, perhaps by another.
    kept: Vec<u32>,
}

/// What `settle` did to the marks.
pub struct Remarked {
    /// Memories that became superseded, or current.
    pub flipped: Vec<u32>,
    /// Memories that stay superseded, but may have another successor.
    pub kept: Vec<u32>,
}

impl Marks {
    /// Whether any memory may be superseded.
    pub fn any(&self) -> bool {
        !(self.named.is_empty() && self.groups.is_empty() && self.keys.len() == self.key_of.len())
    }

    pub(super) fn forget_predecessor(&mut self, slot: u32) {
        self.named.remove(&slot);
    }

    pub(super) fn resident_bytes(&self) -> usize {
        3 * (map_bytes(&self.groups) + map_bytes(&self.key_of)) + 2 * map_bytes(&self.named)
    }
}

/// Ends a walk along memories that each name the last, and any cycle among them.
const MAX_STEPS: usize = 1_000;

impl Graph {
    /// The earliest memory that supersedes this one.
    pub fn successor(&self, slot: u32) -> Option<u32> {
        self.has(slot, flag::SUPERSEDED).then(|| self.find_successor(slot)).flatten()
    }

    /// The same, if it held by then.
    pub fn successor_at(&self, slot: u32, as_of: Option<i64>) -> Option<u32> {
        self.successor(slot).filter(|&next| as_of.is_none_or(|time| self.time_us(next) <= time))
    }

    /// The memory that stands in a superseded one's place at the end of the line.
    pub fn latest(&self, slot: u32, as_of: Option<i64>) -> Option<u32> {
        let held = |slot: u32| as_of.is_none_or(|time| self.time_us(slot) <= time);
        let mut latest = self.successor_at(slot, as_of)?;
        for _ in 0..MAX_STEPS {
            let Some(next) = self.successor_at(latest, as_of) else { break };
            // A key or a relation may have had thousands of values since: go to its last.
            let versions = self.versions(latest);
            let last_version = versions[..versions.partition_point(|&it| held(it))].last().copied();
            let last_value = self.members(latest).flat_map(|members| {
                let end = members.partition_point(|it| held(it.slot));
                members[..end]
                    .iter()
                    .rev()
                    .take(MAX_STEPS)
                    .find(|it| it.displaces)
                    .map(|it| it.slot)
            });
            let later =
                last_value.chain(last_version).filter(|&it| self.order(it) > self.order(next));
            latest = later.max_by_key(|&it| self.order(it)).unwrap_or(next);
        }
        Some(latest).filter(|&latest| latest != slot)
    }

    /// The memories that this one directly supersedes or is superseded by.
    pub fn lineage(&self, slot: u32) -> Vec<u32> {
        let named = self.details(slot).supersedes.into_iter().filter_map(|it| self.slot(it));
        let mut related: Vec<u32> = named.chain(self.successor(slot)).collect();
        related.extend(self.marks.named.get(&slot).into_iter().flatten());
        let versions = self.versions(slot);
        let place = versions.partition_point(|&it| self.order(it) < self.order(slot));
        related.extend(versions.iter().skip(place.saturating_sub(1)).take(3));
        for members in self.members(slot) {
            let place = members.partition_point(|it| self.order(it.slot) < self.order(slot));
            let earlier = members[..place].iter().rev().take(MAX_STEPS);
            related.extend(earlier.filter(|it| it.successor == slot).map(|it| it.slot));
        }
        related
    }

    pub fn key_of(&self, slot: u32) -> Option<&str> {
        self.marks.key_of.get(&slot).map(|key| &**key)
    }

    /// The memories with a key, in `order`.
    pub fn with_key(&self, key: &str) -> &[u32] {
        self.marks.keys.get(key).map_or(&[], Vec::as_slice)
    }

    /// The current facts of each single-valued relation that has several targets.
    pub fn rival_targets(&self) -> impl Iterator<Item = Vec<u32>> + '_ {
        let groups = self.marks.groups.iter();
        groups.filter(|(group, _)| matches!(group, Group::Relation { .. })).filter_map(
            |(_, all)| {
                let current = || all.iter().filter(|it| !self.has(it.slot, flag::SUPERSEDED));
                let first = current().find(|it| it.displaces)?;
                let allowed = |it: &&Member| self.shape(it.slot).exclusive != Some(false);
                let differs = current().filter(allowed).any(|it| it.value != first.value);
                differs.then(|| current().filter(allowed).map(|it| it.slot).collect())
            },
        )
    }

    /// Whether two memories were stated, undated, in one call.
    pub fn side_by_side(&self, one: u32, other: u32) -> bool {
        // An import gives such memories the date of that call.
        let undated = |slot: u32| !self.has(slot, flag::DATED) || self.stamps.get(slot).batch != 0;
        let call = |slot: u32| (self.stamps.get(slot).revision, self.stamps.get(slot).batch);
        self.time_us(one) == self.time_us(other)
            && undated(one)
            && undated(other)
            && call(one) == call(other)
    }

    /// Whether a memory's time has a say in what is superseded.
    pub fn is_contested(&self, slot: u32) -> bool {
        self.has(slot, flag::SUPERSEDED)
            || self.key_of(slot).is_some()
            || self.members(slot).next().is_some()
    }

    /// Whether only a single-valued relation supersedes a fact.
    pub fn is_only_displaced(&self, slot: u32) -> bool {
        !self.marks.named.contains_key(&slot)
            && self.versions(slot).last().is_none_or(|&it| it == slot)
    }

    pub fn set_single_valued(&mut self, relations: &[String]) {
        let labels = relations.iter().map(|it| self.marks.labels.intern(key(it).as_bytes()));
        let single_valued: Set<u32> = labels.collect();
        if single_valued == self.marks.single_valued {
            return;
        }
        self.marks.single_valued = single_valued;
        let old = take(&mut self.marks.groups);
        old.into_values().flatten().for_each(|member| self.remark(member.slot));
        self.facts().collect::<Vec<_>>().into_iter().for_each(|slot| self.join_groups(slot));
    }

    fn versions(&self, slot: u32) -> &[u32] {
        self.key_of(slot).map_or(&[], |key| self.with_key(key))
    }

    fn members(&self, slot: u32) -> impl Iterator<Item = &[Member]> {
        let groups = self.memberships(slot).into_iter().flatten();
        groups.filter_map(|(group, _)| self.marks.groups.get(&group)).map(Vec::as_slice)
    }

    fn find_successor(&self, slot: u32) -> Option<u32> {
        let named_by = |slot: u32| self.marks.named.get(&slot).map_or(&[][..], Vec::as_slice);
        let versions = self.versions(slot);
        let next = versions.get(versions.partition_point(|&it| self.order(it) <= self.order(slot)));
        let displacers = self.members(slot).filter_map(|members| {
            let place = members.binary_search_by_key(&self.order(slot), |it| self.order(it.slot));
            Some(members[place.ok()?].successor).filter(|&successor| successor != NONE)
        });
        // What a memory names outranks what times imply, or each could supersede the other.
        let implied = displacers.chain(next.copied()).filter(|&it| !named_by(it).contains(&slot));
        implied.chain(named_by(slot).iter().copied()).min_by_key(|&it| self.order(it))
    }

    fn remark(&mut self, slot: u32) {
        if self.has(slot, flag::ERASED) {
            return;
        }
        let superseded = self.find_successor(slot).is_some();
        if superseded != self.has(slot, flag::SUPERSEDED) {
            self.set(slot, flag::SUPERSEDED, superseded);
            self.marks.changed.push(slot);
        } else if superseded {
            self.marks.kept.push(slot);
        }
    }

    /// Records, or takes back, that a memory names others as superseded.
    pub(super) fn name_predecessors(&mut self, slot: u32, numbers: &[u64], on: bool) {
        for &number in numbers {
            let Some(old) = self.slot(number).filter(|&old| old != slot) else {
                if on && self.numbers.last().is_some_and(|last| number > last) {
                    self.marks.awaited.push((slot, number));
                }
                continue;
            };
            let successors = self.marks.named.entry(old).or_default();
            successors.retain(|&it| it != slot);
            if on {
                successors.push(slot);
            } else if successors.is_empty() {
                self.marks.named.remove(&old);
            }
            self.remark(old);
        }
        self.remark(slot);
    }

    pub(super) fn join_key(&mut self, slot: u32, key: &str) {
        if key.is_empty() {
            return;
        }
        let place = self.with_key(key).partition_point(|&it| self.order(it) < self.order(slot));
        let key = self.marks.keys.get_key_value(key).map_or_else(|| key.into(), |it| it.0.clone());
        self.marks.key_of.insert(slot, Arc::clone(&key));
        let versions = self.marks.keys.entry(key).or_default();
        versions.insert(place, slot);
        let before = versions[place.saturating_sub(1)];
        self.remark(before);
        self.remark(slot);
    }

    /// The groups that a fact would be in, and as what.
    fn memberships(&self, slot: u32) -> [Option<(Group, Member)>; 2] {
        if self.kind(slot) != Kind::Fact {
            return [None, None];
        }
        let (row, shape) = (&self.rows[slot as usize], self.shape(slot));
        let (source, target, relation) = (row.source, row.target, shape.relation);
        let field = shape.field.map(|field| RELATION_FIELDS[usize::from(field)]);
        let single_valued = matches!(field, Some("status" | "phase"))
            || self.marks.single_valued.contains(&relation);
        let member = |value, displaces| Member { slot, value, displaces, successor: NONE };
        let by_target = member(target, shape.exclusive.unwrap_or(single_valued));
        let by_value = member(relation, shape.exclusive == Some(true));
        let guarded = self.is_guarded(slot);
        [
            Some((Group::Relation { source, relation, guarded }, by_target)),
            shape.field.map(|field| (Group::Field { source, target, field, guarded }, by_value)),
        ]
    }

    pub(super) fn join_groups(&mut self, slot: u32) {
        if self.kind(slot) == Kind::Fact && self.shape(slot).keyed {
            self.join_key(slot, &self.content(slot).key);
        }
        for (group, member) in self.memberships(slot).into_iter().flatten() {
            let marks = &mut self.marks;
            if let Some(members) = marks.groups.get_mut(&group) {
                members.push(member);
                marks.unsettled.insert(group);
            } else if member.displaces {
                marks.unfilled.entry(self.rows[slot as usize].source).or_default().insert(group);
            }
        }
    }

    /// Takes out memories that are flagged as leaving.
    pub(super) fn leave_groups(&mut self, slots: &[u32]) {
        let (mut groups, mut keys) = (Set::default(), Set::default());
        for &slot in slots {
            groups.extend(self.memberships(slot).into_iter().flatten().map(|(group, _)| group));
            keys.extend(self.marks.key_of.remove(&slot));
        }
        let stays = |slot: u32| self.hot[slot as usize].flags & flag::LEAVING == 0;
        for group in groups {
            if let Some(members) = self.marks.groups.get_mut(&group) {
                members.retain(|member| stays(member.slot));
                self.marks.unsettled.insert(group);
            }
        }
        for key in keys {
            let mut versions = self.marks.keys.remove(&key).unwrap_or_default();
            let bereft = versions.windows(2).filter(|pair| !stays(pair[1]));
            self.marks.doubtful.extend(bereft.map(|pair| pair[0]));
            versions.retain(|&slot| stays(slot));
            if !versions.is_empty() {
                self.marks.keys.insert(key, versions);
            }
        }
        self.marks.doubtful.extend(slots);
    }

    pub(super) fn settle_marks(&mut self) -> Remarked {
        for (slot, number) in take(&mut self.marks.awaited) {
            self.name_predecessors(slot, &[number], self.slot(number).is_some());
        }
        for (source, wanted) in take(&mut self.marks.unfilled) {
            if !self.concepts.exists(source) {
                continue;
            }
            let all = self.outgoing(source).flat_map(|slot| self.memberships(slot)).flatten();
            for (group, member) in all.filter(|it| wanted.contains(&it.0)).collect::<Vec<_>>() {
                self.marks.groups.entry(group).or_default().push(member);
                self.marks.unsettled.insert(group);
            }
        }
        let mut doubtful = take(&mut self.marks.doubtful);
        for group in take(&mut self.marks.unsettled) {
            let Some(mut members) = self.marks.groups.remove(&group) else { continue };
            members.sort_by_key(|member| self.order(member.slot));
            self.find_displacers(&mut members, &mut doubtful);
            if members.iter().any(|member| member.displaces) {
                self.marks.groups.insert(group, members);
            }
        }
        doubtful.into_iter().for_each(|slot| self.remark(slot));
        // A mark that came and went within the call did not change.
        let (mut changed, mut kept) = (take(&mut self.marks.changed), take(&mut self.marks.kept));
        changed.sort_unstable();
        let flips = changed.chunk_by(u32::eq).filter(|flips| flips.len() % 2 == 1);
        let stays = |slot: &u32| !self.has(*slot, flag::ERASED);
        let flipped: Vec<u32> = flips.map(|flips| flips[0]).filter(stays).collect();
        kept.extend(changed);
        kept.sort_unstable();
        kept.dedup();
        kept.retain(|slot| {
            stays(slot) && self.has(*slot, flag::SUPERSEDED) && flipped.binary_search(slot).is_err()
        });
        Remarked { flipped, kept }
    }

    /// Gives each member its successor: the next that displaces and has another value.
    fn find_displacers(&self, members: &mut [Member], changed: &mut Vec<u32>) {
        // The nearest later displacer, and the nearest with a value other than that one's.
        let mut nearest: [Option<Member>; 2] = [None, None];
        for block in members.chunk_by_mut(|one, next| self.side_by_side(one.slot, next.slot)).rev()
        {
            for member in block.iter_mut() {
                let other = nearest.iter().flatten().find(|it| it.value != member.value);
                let successor = other.map_or(NONE, |it| it.slot);
                if std::mem::replace(&mut member.successor, successor) != successor {
                    changed.push(member.slot);
                }
            }
            for member in block.iter().rev().filter(|member| member.displaces) {
                if nearest[0].is_some_and(|it| it.value != member.value) {
                    nearest[1] = nearest[0];
                }
                nearest[0] = Some(*member);
            }
        }
    }
}
