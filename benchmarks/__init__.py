"""Times scoresql beside its alternatives. Run: python -m benchmarks --help"""
