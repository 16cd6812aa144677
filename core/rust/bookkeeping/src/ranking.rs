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
    // Nothing is at or below NaN, so without a first bar every score passes until there are enough.
    let mut bar = first_bar(scores, usable, count).unwrap_or(f64::NAN);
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

/// A score that at least `count` usable features exceed, found among the best of each run.
fn first_bar(scores: &[f64], usable: &[bool], count: usize) -> Option<f64> {
    let mut bests: Vec<f64> = (scores.as_chunks::<RUN>().0.iter().zip(usable.as_chunks::<RUN>().0))
        .filter(|(_, usable)| **usable == [true; RUN])
        .map(|(run, _)| run.iter().copied().fold(f64::NEG_INFINITY, f64::max))
        .filter(|best| best.is_finite())
        .collect();
    let place = bests.len().checked_sub(count).filter(|_| count > 0)?;
    Some(bests.select_nth_unstable_by(place, f64::total_cmp).1.next_down())
}
