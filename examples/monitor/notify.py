"""Posts what changed to a chat: python notify.py last_night.json, with a URL in CHAT_WEBHOOK."""

import html
import json
import os
import sys
import urllib.request
from pathlib import Path

run = json.loads(Path(sys.argv[1]).read_text("utf-8"))
lines = [f"The monitor did not finish: {run['error']}"] if run["error"] else []
for row in run["incidents"]:
    change = "worsened" if row["worsened"] else row["state"]
    if row["status"] == "fail" and change != "ongoing":
        lines.append(f"{change or 'failing'} ({row['incident']}): {row['message']}")
lines += [f"{row['gate']} fails: {row['group']}" for row in run["gates"] if row["status"] == "fail"]
if lines:
    body = json.dumps({"text": html.escape("\n".join(lines), quote=False)}).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["CHAT_WEBHOOK"], body, headers)
    urllib.request.urlopen(request, timeout=30).close()
