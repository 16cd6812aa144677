//! The engine's bookkeeping: reading tables, splitting samples, permuting labels and planning work.

pub mod delimited;
pub mod folds;
pub mod permutations;
pub mod plan;
pub mod ranking;
pub mod samples;
