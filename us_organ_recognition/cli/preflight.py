"""us-organ preflight"""

from __future__ import annotations

import json
from argparse import Namespace

from us_organ_recognition.cli.cell_node import cell_node


def run(arguments: Namespace) -> int:
    with cell_node("preflight", arguments.namespace, {}) as node:
        from us_organ_recognition.ros.client import GuidanceClient

        client = GuidanceClient(node)
        blockers = client.blockers(arguments.wait)
    if client.status and client.status.advisory:
        blockers.append("guidance_node is advisory, and sends no twist")
    if arguments.json:
        print(json.dumps({"ready": not blockers, "blockers": blockers}))
    elif blockers:
        print("Motion is blocked:", *blockers, sep="\n- ")
    else:
        print("Ready. A goal will move the probe while the hold-to-run heartbeat lasts.")
    return int(bool(blockers))
