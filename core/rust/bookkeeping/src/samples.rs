//! Who the samples are, as far as folds and permutations need to know.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One code per sample for its stratum (such as its class), batch and group.
#[derive(Clone, Debug)]
pub struct Samples {
    pub strata: Vec<u32>,
    pub batches: Vec<u32>,
    pub groups: Vec<u32>,
}

/// The samples of one group, which always move together.
pub(crate) struct Group {
    pub samples: Vec<usize>,
    pub strata: BTreeSet<u32>,
    pub batches: BTreeSet<u32>,
}

impl Samples {
    pub(crate) fn whole_groups(&self) -> Vec<Group> {
        gather(0..self.groups.len(), |&sample| self.groups[sample])
            .map(|samples| Group {
                strata: samples.iter().map(|&sample| self.strata[sample]).collect(),
                batches: samples.iter().map(|&sample| self.batches[sample]).collect(),
                samples,
            })
            .collect()
    }

    /// A stratum that none of `samples` belongs to, if there is one.
    pub(crate) fn stratum_missing_from(&self, samples: &[u32]) -> Option<u32> {
        let present: BTreeSet<u32> = samples.iter().map(|&s| self.strata[s as usize]).collect();
        self.strata.iter().copied().find(|stratum| !present.contains(stratum))
    }
}

/// Collects the items that share a key, in the order of the keys.
pub(crate) fn gather<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = Vec<T>> {
    let mut gathered: BTreeMap<K, Vec<T>> = BTreeMap::new();
    for item in items {
        gathered.entry(key(&item)).or_default().push(item);
    }
    gathered.into_values()
}

/// Draw number `index` has a stream of its own, so it is the same whoever asks and whenever.
pub(crate) fn stream(seed: u64, purpose: &str, index: u64) -> Rng {
    let name = [purpose.as_bytes(), &index.to_le_bytes()].concat();
    Rng::with_seed(xxh3_64_with_seed(&name, seed))
}
