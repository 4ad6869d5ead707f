"""Runs metrics in a process of their own, and prints their seconds and its peak memory in MB."""

import re
import sys
from functools import partial
from pathlib import Path

from benchmarks.shapes import Shape
from benchmarks.timing import medians

table, repeat, *names = sys.argv[1:]
url, scores = sys.stdin.read(), Shape(table).scores()
seconds = medians({name: partial(getattr(scores, name)().run, url) for name in names}, int(repeat))
# getrusage would report the parent's peak, which a child inherits.
peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
print(*seconds.values(), int(peak) // 1024)
