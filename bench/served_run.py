"""Usage: python -m bench.served_run ROWHAUL PROJECT_FOLDER

Starts a server, has it run the load `once`, and stops it.
"""

import sys
from pathlib import Path

from bench.dashboards import Client, serving

if __name__ == "__main__":
    with serving(sys.argv[1], Path(sys.argv[2])) as link:
        client = Client(link, [])
        status = client.status_at_end(client.json("runs", {"name": "once"})["id"])
    sys.exit(0 if status == "ok" else f"the run is {status}")
