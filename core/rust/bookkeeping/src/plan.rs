//! Expands repeats, outer folds and inner folds into the distinct training sets.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_128;

use crate::folds::{Split, fold_count};
use crate::samples::Samples;

/// Fit on `train`, then predict `held_out`: the samples that any user of this set wants.
#[derive(Clone, Debug)]
pub struct TrainingSet {
    pub train: Vec<u32>,
    pub held_out: Vec<u32>,
}

/// The samples whose predictions are read from one training set.
#[derive(Clone, Debug)]
pub struct Holdout {
    pub training_set: usize,
    pub samples: Vec<u32>,
}

/// An outer fold, and the inner folds that choose its model.
#[derive(Clone, Debug)]
pub struct OuterFold {
    pub repeat: usize,
    pub number: u32,
    pub outer: Holdout,
    pub inner: Vec<Holdout>,
}

#[derive(Default, Debug)]
pub struct Plan {
    pub training_sets: Vec<TrainingSet>,
    pub folds: Vec<OuterFold>,
    by_fingerprint: HashMap<u128, usize>,
}

impl Plan {
    /// Inner folds are planned if `nested`, except those whose training set would lack a stratum.
    pub fn new(study: &Samples, splits: &[Split], nested: bool) -> Self {
        let mut plan = Self::default();
        for (repeat, split) in splits.iter().enumerate() {
            for number in 0..fold_count(&split.outer) {
                let outer = plan.share(split.samples(|o, _| o != number), split.samples(|o, _| o == number));
                let inner = (0..if nested { fold_count(&split.inner) } else { 0 })
                    .filter_map(|fold| {
                        let train = split.samples(|o, i| o != number && i != fold);
                        let scored = split.samples(|o, i| o != number && i == fold);
                        let valid = !scored.is_empty() && study.stratum_missing_from(&train).is_none();
                        valid.then(|| plan.share(train, scored))
                    })
                    .collect();
                plan.folds.push(OuterFold { repeat, number, outer, inner });
            }
        }
        plan
    }

    fn share(&mut self, train: Vec<u32>, samples: Vec<u32>) -> Holdout {
        let bytes: Vec<u8> = train.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        let fingerprint = xxh3_128(&bytes);
        let training_set = *self.by_fingerprint.entry(fingerprint).or_insert_with(|| {
            self.training_sets.push(TrainingSet { train, held_out: Vec::new() });
            self.training_sets.len() - 1
        });
        let held_out = &mut self.training_sets[training_set].held_out;
        held_out.extend(&samples);
        held_out.sort_unstable();
        held_out.dedup();
        Holdout { training_set, samples }
    }
}
