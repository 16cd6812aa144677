//! Expands repeats, outer folds and inner folds into tasks, one for each distinct training set.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_128;

use crate::design::Design;
use crate::folds::{Split, fold_count};

/// Fit on `train`, then predict `held_out`: the samples that any user of this task wants.
#[derive(Clone, Debug)]
pub struct Task {
    pub fingerprint: u128,
    pub train: Vec<u32>,
    pub held_out: Vec<u32>,
}

/// The samples whose predictions are read from one task.
#[derive(Clone, Debug)]
pub struct Reading {
    pub task: usize,
    pub samples: Vec<u32>,
}

/// An outer fold, and the inner folds that choose its model.
#[derive(Clone, Debug)]
pub struct Fold {
    pub repeat: usize,
    pub number: u32,
    pub outer: Reading,
    pub inner: Vec<Reading>,
}

#[derive(Default, Debug)]
pub struct Plan {
    pub tasks: Vec<Task>,
    pub folds: Vec<Fold>,
    by_fingerprint: HashMap<u128, usize>,
}

impl Plan {
    /// Inner folds are planned if `nested`, except those whose training set would lack a class.
    pub fn new(design: &Design, splits: &[Split], nested: bool) -> Self {
        let mut plan = Self::default();
        for (repeat, split) in splits.iter().enumerate() {
            for number in 0..fold_count(&split.outer) {
                let outer = plan.share(split.samples(|o, _| o != number), split.samples(|o, _| o == number));
                let inner = (0..if nested { fold_count(&split.inner) } else { 0 })
                    .filter_map(|fold| {
                        let train = split.samples(|o, i| o != number && i != fold);
                        let scored = split.samples(|o, i| o != number && i == fold);
                        let valid = !scored.is_empty() && design.class_missing_from(&train).is_none();
                        valid.then(|| plan.share(train, scored))
                    })
                    .collect();
                plan.folds.push(Fold { repeat, number, outer, inner });
            }
        }
        plan
    }

    fn share(&mut self, train: Vec<u32>, samples: Vec<u32>) -> Reading {
        let bytes: Vec<u8> = train.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        let fingerprint = xxh3_128(&bytes);
        let task = *self.by_fingerprint.entry(fingerprint).or_insert_with(|| {
            self.tasks.push(Task { fingerprint, train, held_out: Vec::new() });
            self.tasks.len() - 1
        });
        let held_out = &mut self.tasks[task].held_out;
        held_out.extend(&samples);
        held_out.sort_unstable();
        held_out.dedup();
        Reading { task, samples }
    }
}
