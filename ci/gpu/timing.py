"""Times one contender on each network and batch size, and saves the times and the results.

The library reads its settings once, so each contender has a process of its own.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ci.gpu.graph_layers import GraphLayers
from ci.gpu.networks import NETWORKS, Array

WARM_UP_RUNS = 5
SECONDS = 0.5


def measure(layers: Any, network: str, batch: int) -> tuple[float, Array]:
    """The median time of a run in seconds, and the last run's result."""
    output = NETWORKS[network](layers, batch)
    for _ in range(WARM_UP_RUNS):
        layers.run(output)
    times: list[float] = []
    while sum(times) < SECONDS:
        start = time.perf_counter()
        layers.run(output)
        times.append(time.perf_counter() - start)
    return statistics.median(times), layers.result()


def runnel_contender(library: Path) -> Callable[[str, int], tuple[float, Array]]:
    def contender(network: str, batch: int) -> tuple[float, Array]:
        layers = GraphLayers(library)
        measured = measure(layers, network, batch)
        layers.close()
        return measured

    return contender


def torch_contender(device: str, tf32: bool) -> Callable[[str, int], tuple[float, Array]]:
    import torch

    from ci.gpu.torch_layers import TorchLayers

    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = tf32

    def contender(network: str, batch: int) -> tuple[float, Array]:
        """PyTorch gets the faster of its two image layouts."""
        layouts = (False, True) if network == "resnet50" else (False,)
        tries = [measure(TorchLayers(device, last), network, batch) for last in layouts]
        return min(tries, key=lambda measured: measured[0])

    return contender


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--library", type=Path, help="a libtensorflow.so")
    which.add_argument("--torch", metavar="DEVICE", help="cuda or cpu")
    parser.add_argument("--tf32", action="store_true", help="for PyTorch")
    parser.add_argument("--batches", type=int, nargs="+", required=True)
    parser.add_argument("--output", type=Path, required=True, help="a .npz file")
    args = parser.parse_args()
    contender = (
        runnel_contender(args.library) if args.library else torch_contender(args.torch, args.tf32)
    )
    saved: dict[str, Any] = {}
    for network in NETWORKS:
        for batch in args.batches:
            key = f"{network}, batch {batch}"
            saved[f"time {key}"], saved[f"result {key}"] = contender(network, batch)
    np.savez(args.output, **saved)


if __name__ == "__main__":
    main()
