"""python run_ipss.py SELECTOR TABLE.npz...: for each table, prints processor seconds and the picks at a rate of 0.1."""

import sys
import time

import numpy as np
from ipss import ipss

for path in sys.argv[2:]:
    data = np.load(path)
    start = time.process_time()
    q_values = ipss(data["X"], data["y"], selector=sys.argv[1])["q_values"]
    print("picks", time.process_time() - start, *(j for j, q in q_values.items() if q <= 0.1), flush=True)
