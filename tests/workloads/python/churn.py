# SPDX-License-Identifier: GPL-2.0-or-later
"""Makes, runs and frees a class a millisecond, at the same addresses. Usage: churn.py CPU_SECONDS.

The method made_N is in the file churn_N.py. Only caller_(N % 7) calls it, and it calls only
callee_(N % 5), so a stack shows whether its name is right.
"""

import gc
import itertools
import sys
import time

for number in range(7):
    exec(f"def caller_{number}(method): method()")
for number in range(5):
    exec(f"def callee_{number}():\n    for _ in range(20000): pass")

gc.freeze()
print("working", flush=True)
end = time.process_time() + float(sys.argv[1])
for number in itertools.takewhile(lambda _: time.process_time() < end, itertools.count()):
    made = {}
    exec(compile(f"class Made:\n    def made_{number}(self): callee_{number % 5}()",
                 f"churn_{number}.py", "exec"), globals(), made)
    globals()[f"caller_{number % 7}"](getattr(made["Made"](), f"made_{number}"))
    del made
    gc.collect()
