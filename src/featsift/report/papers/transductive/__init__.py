"""Transductive mRMR: redundancy measured on unlabelled rows too."""
