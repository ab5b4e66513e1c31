"""What a study is, and the ways to run one from Python."""
