//! Seeded folds that keep groups whole and spread batches evenly.
//!
//! They are dealt without regard to the strata, so that permuted labels are as much at home in them as the
//! observed ones. Only a stratum too small to survive that is dealt out evenly.

use fastrand::Rng;

use crate::samples::{Group, Samples, gather, stream};

/// Up to this many outer folds double as the inner folds; more are merged into `INNER_FOLDS`.
const MOST_INNER_FOLDS: u32 = 10;
const INNER_FOLDS: u32 = 5;
/// With fewer outer folds, leaving out two of them would leave too little to train on.
const FEWEST_REUSED_FOLDS: u32 = 4;
/// Of each kind: blind to the strata, and then by them.
const DEALS: usize = 50;

#[derive(Clone, Copy, Debug)]
pub enum Scheme {
    Folds(u32),
    LeaveOneOut,
    LeaveBatchOut,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SplitError {
    #[error("stratum {0} is missing from a training set")]
    RareStratum(u32),
    #[error("group {0} has samples in more than one batch")]
    GroupAcrossBatches(u32),
    #[error("there are too few samples to split")]
    TooFewSamples,
}

/// Each sample's outer fold and inner fold.
#[derive(Clone, Debug)]
pub struct Split {
    pub outer: Vec<u32>,
    pub inner: Vec<u32>,
}

impl Split {
    /// Split number `repeat` for this seed, with every stratum in every outer training set.
    pub fn new(study: &Samples, scheme: Scheme, seed: u64, repeat: u64) -> Result<Self, SplitError> {
        let groups = study.whole_groups();
        if groups.len() < 2 {
            return Err(SplitError::TooFewSamples);
        }
        if let (Scheme::LeaveBatchOut, Some(group)) = (scheme, groups.iter().find(|g| g.batches.len() > 1)) {
            return Err(SplitError::GroupAcrossBatches(study.groups[group.samples[0]]));
        }
        let mut rng = stream(seed, "folds", repeat);
        let mut dealt = |by_strata| Self::from_positions(study, scheme, &deal(&groups, by_strata, &mut rng));
        if let Some(split) = (0..DEALS).map(|_| dealt(false)).find(|split| split.spares_every_stratum(study))
        {
            return Ok(split);
        }
        let mut failure = SplitError::TooFewSamples;
        for _ in 0..DEALS {
            let split = dealt(true);
            match split.rare_stratum(study) {
                None => return Ok(split),
                Some(stratum) => failure = SplitError::RareStratum(stratum),
            }
        }
        Err(failure)
    }

    fn from_positions(study: &Samples, scheme: Scheme, positions: &[u32]) -> Self {
        let piles = |codes: &[u32], count: u32| codes.iter().map(|code| code % count).collect::<Vec<_>>();
        let reused = |outer: &[u32]| match fold_count(outer) {
            ..=MOST_INNER_FOLDS => outer.to_vec(),
            _ => piles(outer, INNER_FOLDS),
        };
        let with_inner_piles = |outer: Vec<u32>, count: u32| Self { outer, inner: piles(positions, count) };
        match scheme {
            Scheme::Folds(count) if count < FEWEST_REUSED_FOLDS => {
                with_inner_piles(piles(positions, count), 6)
            }
            Scheme::Folds(count) => {
                let outer = piles(positions, count);
                Self { inner: reused(&outer), outer }
            }
            Scheme::LeaveOneOut => with_inner_piles(dense(&study.groups), INNER_FOLDS),
            Scheme::LeaveBatchOut => {
                let outer = dense(&study.batches);
                if fold_count(&outer) < FEWEST_REUSED_FOLDS {
                    return with_inner_piles(outer, INNER_FOLDS);
                }
                Self { inner: reused(&outer), outer }
            }
        }
    }

    /// Whether every stratum is in every training set, the inner ones too.
    fn spares_every_stratum(&self, study: &Samples) -> bool {
        gather(0..self.outer.len(), |&sample| study.strata[sample]).all(|members| {
            (0..fold_count(&self.inner)).all(|inner| {
                let mut folds = members.iter().filter(|&&s| self.inner[s] != inner).map(|&s| self.outer[s]);
                folds.next().is_some_and(|first| folds.any(|other| other != first))
            })
        })
    }

    fn rare_stratum(&self, study: &Samples) -> Option<u32> {
        (0..fold_count(&self.outer))
            .find_map(|fold| study.stratum_missing_from(&self.samples(|outer, _| outer != fold)))
    }

    /// The samples whose outer and inner fold pass `test`.
    pub(crate) fn samples(&self, test: impl Fn(u32, u32) -> bool) -> Vec<u32> {
        let folds = self.outer.iter().zip(&self.inner);
        (0..).zip(folds).filter(|&(_, (&outer, &inner))| test(outer, inner)).map(|(s, _)| s).collect()
    }
}

/// Each sample's half, with the strata spread evenly.
pub fn halves(study: &Samples, seed: u64, number: u64) -> Vec<u32> {
    deal(&study.whole_groups(), true, &mut stream(seed, "halves", number)).iter().map(|at| at % 2).collect()
}

pub(crate) fn fold_count(folds: &[u32]) -> u32 {
    folds.iter().max().map_or(0, |last| last + 1)
}

/// Lines the groups up by stratum if asked, then batch, then chance; returns each sample's place in line.
fn deal(groups: &[Group], by_strata: bool, rng: &mut Rng) -> Vec<u32> {
    let mut positions = vec![0; groups.iter().map(|group| group.samples.len()).sum()];
    let line = gather(groups, |group| (by_strata.then(|| group.strata.clone()), group.batches.clone()))
        .flat_map(|mut alike| {
            rng.shuffle(&mut alike);
            alike
        });
    for (position, group) in (0..).zip(line) {
        group.samples.iter().for_each(|&sample| positions[sample] = position);
    }
    positions
}

/// Renumbers codes from zero, without gaps.
fn dense(codes: &[u32]) -> Vec<u32> {
    let mut renumbered = vec![0; codes.len()];
    for (code, samples) in (0..).zip(gather(0..codes.len(), |&sample| codes[sample])) {
        samples.into_iter().for_each(|sample| renumbered[sample] = code);
    }
    renumbered
}
