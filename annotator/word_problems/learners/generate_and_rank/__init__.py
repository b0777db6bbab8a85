"""Generate & Rank (Shen and others, 2021), which proposes the expression that solves a word problem."""
