"""The simulator on one host and perception and guidance on another, over a lossy link that is cut.

./run benchmark network        needs root, iproute2 and nftables; the hosts are network namespaces
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from cell import Cell, private_cell
from rig import Operator

from us_organ_recognition.msg import OrganLabel
from us_organ_recognition.ros.processes import running
from us_organ_recognition.ros.tour import simulated_cell

ADDRESSES = {"scanner": "10.77.0.1", "perception": "10.77.0.2"}
PROFILE = Path(__file__).parents[1] / "config/fastdds_network.xml"
RATE, CUTS = 20, 3


def shell(*words: str, **options: object) -> None:
    subprocess.run(" ".join(words).split(), check=True, **options)


def lose(hosts: list[str], percent: int) -> None:
    """That share of the packets that arrive over the link, in each direction."""
    rule = (
        f"iifname veth0 {f'numgen random mod 100 < {percent}' * (percent < 100)} counter drop;"
        * (percent > 0)
    )
    chain = f"chain in {{ type filter hook prerouting priority -500; {rule} }};"
    rules = f"flush ruleset\ntable inet lossy {{ {chain} }}"
    for host in hosts:
        shell("ip netns exec", host, "nft -f -", input=rules.encode())


def measure(cell: Cell, hosts: list[str]) -> None:
    """Runs on the perception host."""
    os.environ["ROS_STATIC_PEERS"] = ADDRESSES["perception"]
    cell.enter_context(
        running("simulator_node", cell.namespace, {}, prefix=("ip", "netns", "exec", hosts[0]))
    )
    os.environ["ROS_STATIC_PEERS"] = ADDRESSES["scanner"]
    cell.start(gallery="none")
    cell.start("guidance_node", cell_file=str(simulated_cell()))
    operator, heard = Operator(cell), []
    cell.node.create_subscription(OrganLabel, "organ", lambda _: heard.append(time.monotonic()), 50)
    operator.status(lambda status: not status.blockers)
    for percent in (0, 5):
        lose(hosts, percent)
        heard.clear()
        cell.spin(20)
        listing = subprocess.check_output(["nft", "list", "ruleset"], text=True)
        dropped = sum(map(int, re.findall(r"packets (\d+)", listing)))
        print(
            f"{percent}% loss, {dropped} packets dropped here: "
            f"{len(heard) / 20 / RATE:.0%} of frames answered, "
            f"longest gap {1000 * np.diff(heard).max():.0f} ms",
            flush=True,
        )
    ends = [
        cell.until(operator.begin(organ)[1].result, seconds=130).result.reason
        for organ in ("bladder", "liver", "kidney", "gallbladder")
    ]
    print(f"Goals at 5% loss: {ends}")
    for cut in range(CUTS):
        _, result = operator.begin("spleen")
        lose(hosts[1:], 100)
        cut_at = time.monotonic()
        lose(hosts[:1], 100)
        reason, stopped = cell.until(result.result).result.reason, operator.halt_time() - cut_at
        cell.spin(seconds := 2 + 6 * cut)
        lose(hosts, 5)
        mended_at, twists = time.monotonic(), len(operator.twists)
        status = operator.status(lambda status: not status.blockers)
        assert status.state == "idle" and len(operator.twists) == twists
        print(
            f"Cut for {seconds} s: {reason}, zeros after {1000 * stopped:.0f} ms; "
            f"ready and idle {time.monotonic() - mended_at:.1f} s after the link came back",
            flush=True,
        )


def main() -> None:
    hosts = [f"us_organ_{name}_{os.getpid()}" for name in ADDRESSES]
    with ExitStack() as stack:
        for host in hosts:
            shell("ip netns add", host)
            stack.callback(shell, "ip netns delete", host)
        shell("ip link add veth0 netns", hosts[0], "type veth peer name veth0 netns", hosts[1])
        for host, address in zip(hosts, ADDRESSES.values(), strict=True):
            for command in (
                f"address add {address}/24 dev veth0",
                "link set veth0 up",
                "link set lo up",
            ):
                shell("ip -n", host, command)
        environment = os.environ | {"FASTRTPS_DEFAULT_PROFILES_FILE": str(PROFILE)}
        inside = ["ip", "netns", "exec", hosts[1], sys.executable, __file__, *hosts]
        subprocess.run(inside, env=environment, check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        with private_cell() as cell:
            measure(cell, sys.argv[1:])
    else:
        main()
