//! Seeded label permutations that stay within batches and move units whole.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::samples::{Samples, gather, stream};

/// The samples of one group that share a label, such as the replicates of a specimen.
type Unit = Vec<usize>;
/// A group's units, in sets that lie in the same batches.
type Layout = Vec<Vec<Unit>>;

/// Groups that are laid out alike trade their labels, and each then shuffles them among its units.
pub struct Exchanges<'a> {
    study: &'a Samples,
    alike: Vec<Vec<Layout>>,
}

impl<'a> Exchanges<'a> {
    pub fn new(study: &'a Samples) -> Self {
        let batches = |unit: &Unit| unit.iter().map(|&sample| study.batches[sample]).collect::<BTreeSet<_>>();
        let layouts = study.whole_groups().into_iter().map(|group| {
            gather(gather(group.samples, |&sample| study.strata[sample]), batches).collect::<Layout>()
        });
        let shape =
            |layout: &Layout| layout.iter().map(|set| (batches(&set[0]), set.len())).collect::<Vec<_>>();
        Self { study, alike: gather(layouts, shape).collect() }
    }

    /// For each numbered permutation, the sample from which each sample takes its label.
    pub fn draw(&self, seed: u64, numbers: Range<u64>) -> Vec<u32> {
        let samples = self.study.strata.len();
        let mut sources = vec![0; samples * numbers.clone().count()];
        for (number, row) in numbers.zip(sources.chunks_mut(samples.max(1))) {
            let mut rng = stream(seed, "permutations", number);
            for groups in &self.alike {
                let mut givers: Vec<&Layout> = groups.iter().collect();
                rng.shuffle(&mut givers);
                for (taking, giving) in groups.iter().flatten().zip(givers.into_iter().flatten()) {
                    let mut donors: Vec<u32> = giving.iter().map(|unit| unit[0] as u32).collect();
                    rng.shuffle(&mut donors);
                    for (unit, donor) in taking.iter().zip(donors) {
                        unit.iter().for_each(|&sample| row[sample] = donor);
                    }
                }
            }
        }
        sources
    }

    /// The natural logarithm of the number of distinct label vectors that can be drawn.
    pub fn log_count(&self) -> f64 {
        let log_factorial = |n: usize| (2..=n).map(|k| (k as f64).ln()).sum::<f64>();
        let labels = |layout: &&Layout| {
            layout.iter().flatten().map(|unit| self.study.strata[unit[0]]).collect::<Vec<_>>()
        };
        let arrangements = |groups: &Vec<Layout>| {
            let within: f64 = groups.iter().flatten().map(|set| log_factorial(set.len())).sum();
            let repeated: f64 = gather(groups, labels).map(|same| log_factorial(same.len())).sum();
            log_factorial(groups.len()) - repeated + within
        };
        self.alike.iter().map(arrangements).sum()
    }
}
