"""Time featsift beside its rivals, on the same data, and check that the answers agree."""

import argparse
import sys

from benchmarks import haswell


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--work", nargs="+", default=[], help="such as mrmr cfs; or protocol, which runs alone")
    parser.add_argument(
        "--workload", nargs="+", default=[], help="such as wide 333x12000; or the protocol's sets or files"
    )
    parser.add_argument("--cap", type=float, default=8, help="seconds for a rival, or more if the target needs more")
    parser.add_argument("--ours-only", action="store_true", help="take the rivals' times from the last run")
    parser.add_argument("--haswell", action="store_true", help="compile our side for a processor without AVX-512")
    parser.add_argument("--shrink", type=int, default=1, help="divide the workloads' sizes by this, for a trial")
    options = parser.parse_args()
    if options.haswell:
        haswell.pretend()
    if options.work == ["protocol"]:
        from benchmarks.protocol import run
    else:
        from benchmarks.ratios import run
    return run(options)


if __name__ == "__main__":
    sys.exit(main())
