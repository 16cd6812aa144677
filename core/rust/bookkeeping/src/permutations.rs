//! Seeded label permutations that stay within batches and blocks, and respect groups.

use std::ops::Range;

use crate::samples::{Samples, gather, stream};

/// Samples that carry one label between them: a whole group, or one sample of a mixed group.
type Holder = Vec<usize>;

/// The sets of holders among which labels may be exchanged.
///
/// A group of one stratum trades its label with groups in the same block and batches.
/// A group of several strata shuffles its own labels, within each batch.
pub struct Exchanges<'a> {
    study: &'a Samples,
    sets: Vec<Vec<Holder>>,
}

impl<'a> Exchanges<'a> {
    pub fn new(study: &'a Samples, blocks: &[u32]) -> Self {
        let (pure, mixed): (Vec<_>, Vec<_>) =
            study.units().into_iter().partition(|unit| unit.strata.len() == 1);
        let between_groups = gather(pure, |unit| (blocks[unit.samples[0]], unit.batches.clone()))
            .map(|units| units.into_iter().map(|unit| unit.samples).collect());
        let within_groups = mixed
            .into_iter()
            .flat_map(|unit| gather(unit.samples, |&sample| study.batches[sample]))
            .map(|samples| samples.into_iter().map(|sample| vec![sample]).collect());
        Self { study, sets: between_groups.chain(within_groups).collect() }
    }

    /// For each numbered permutation, the sample from which each sample takes its label.
    pub fn draw(&self, seed: u64, numbers: Range<u64>) -> Vec<u32> {
        let samples = self.study.strata.len();
        let mut sources = vec![0; samples * numbers.clone().count()];
        for (number, row) in numbers.zip(sources.chunks_mut(samples.max(1))) {
            let mut rng = stream(seed, "permutations", number);
            for holders in &self.sets {
                let mut donors: Vec<u32> = holders.iter().map(|holder| holder[0] as u32).collect();
                rng.shuffle(&mut donors);
                for (holder, donor) in holders.iter().zip(donors) {
                    holder.iter().for_each(|&sample| row[sample] = donor);
                }
            }
        }
        sources
    }

    /// The natural logarithm of the number of distinct label vectors that can be drawn.
    pub fn log_count(&self) -> f64 {
        let log_factorial = |n: usize| (2..=n).map(|k| (k as f64).ln()).sum::<f64>();
        let arrangements = |holders: &Vec<Holder>| {
            let alike = gather(holders, |holder| self.study.strata[holder[0]]);
            log_factorial(holders.len()) - alike.map(|same| log_factorial(same.len())).sum::<f64>()
        };
        self.sets.iter().map(arrangements).sum()
    }
}
