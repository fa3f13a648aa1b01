"""Pure formulas: P-values, thresholds, the guard, criteria and losses."""
