//! The top of a ranking, without sorting the rest.

/// Scores are compared a run at a time, since nearly all of them fall below the bar.
const RUN: usize = 16;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the score of feature {0} is NaN")]
pub struct NanScore(pub usize);

/// The `count` usable features with the highest scores, best first; ties go to the earlier one.
pub fn top(scores: &[f64], usable: &[bool], count: usize) -> Result<Vec<u32>, NanScore> {
    let better = |a: &(f64, u32), b: &(f64, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    let mut leaders: Vec<(f64, u32)> = Vec::with_capacity(2 * count + RUN);
    // Nothing is at or below NaN, so every score passes until there are enough leaders.
    let mut bar = f64::NAN;
    for (run, values) in scores.chunks(RUN).enumerate() {
        if values.iter().fold(true, |all, &score| all & (score <= bar)) {
            continue;
        }
        for (feature, &score) in (run * RUN..).zip(values) {
            if score <= bar || !usable[feature] {
                continue;
            }
            if score.is_nan() {
                return Err(NanScore(feature));
            }
            // Adding zero turns -0.0 into 0.0, which it ties with.
            leaders.push((score + 0.0, feature as u32));
        }
        if count > 0 && leaders.len() >= 2 * count {
            bar = leaders.select_nth_unstable_by(count - 1, better).1.0;
            leaders.truncate(count);
        }
    }
    leaders.sort_unstable_by(better);
    Ok(leaders.into_iter().take(count).map(|(_, feature)| feature).collect())
}
