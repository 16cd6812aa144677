"""Distance weighted discrimination, which classifying, batch adjustment and DiProPerm share."""
