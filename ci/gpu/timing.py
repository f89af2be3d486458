"""Times one contender on each network and batch size, and saves the times and results.

The library reads its settings once, so each contender has a process of its own.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ci.gpu.graph_layers import GraphLayers
from ci.gpu.networks import NETWORKS, Array

WARM_UP_RUNS = 5
SECONDS = 0.3
# The last two are for PyTorch, whose default is TF32 in convolutions only.
PRECISIONS = ("float", "bfloat16", "tf32", "default")


def measure(layers: Any, network: str, batch: int) -> tuple[float, Array]:
    """The median time of a run in seconds, and the last run's result."""
    output = layers.output(NETWORKS[network](layers, batch))
    for _ in range(WARM_UP_RUNS):
        layers.run(output)
    times: list[float] = []
    while sum(times) < SECONDS:
        start = time.perf_counter()
        layers.run(output)
        times.append(time.perf_counter() - start)
    return statistics.median(times), layers.result()


# Given a precision, a network and a batch size, it gives what `measure` does.
Contender = Callable[[str, str, int], tuple[float, Array]]


def runnel_contender(library: Path) -> Contender:
    def contender(precision: str, network: str, batch: int) -> tuple[float, Array]:
        layers = GraphLayers(library, in_bfloat16=precision == "bfloat16")
        measured = measure(layers, network, batch)
        layers.close()
        return measured

    return contender


def torch_contender(device: str) -> Contender:
    import torch

    from ci.gpu.torch_layers import TorchLayers

    torch.backends.cudnn.benchmark = True

    def contender(precision: str, network: str, batch: int) -> tuple[float, Array]:
        """PyTorch gets the faster of its two image layouts."""
        torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
        torch.backends.cudnn.allow_tf32 = precision in ("tf32", "default")
        dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        layouts = (False, True) if network == "resnet50" else (False,)
        tries = [measure(TorchLayers(device, dtype, last), network, batch) for last in layouts]
        return min(tries, key=lambda measured: measured[0])

    return contender


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--library", type=Path, help="a libtensorflow.so")
    which.add_argument("--torch", action="store_true")
    parser.add_argument("--torch-device", default="cuda")
    parser.add_argument("--precisions", nargs="+", choices=PRECISIONS, default=["float"])
    parser.add_argument("--batches", type=int, nargs="+", required=True)
    parser.add_argument("--output", type=Path, required=True, help="a .npz file")
    args = parser.parse_args()
    contender = torch_contender(args.torch_device) if args.torch else runnel_contender(args.library)
    saved: dict[str, Any] = {}
    for precision, network, batch in itertools.product(args.precisions, NETWORKS, args.batches):
        key = f"{precision} {network}, batch {batch}"
        start = time.monotonic()
        saved[f"time {key}"], saved[f"result {key}"] = contender(precision, network, batch)
        print(f"{key}: {saved[f'time {key}'] * 1e3:.3f} ms, in {time.monotonic() - start:.1f} s")
    np.savez(args.output, **saved)


if __name__ == "__main__":
    main()
