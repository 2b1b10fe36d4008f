"""Prints how fast this machine multiplies matrices, as JSON: python -m mlcore.models.speed"""

import time

import msgspec
import torch

from mlcore.models.estimates import Hardware
from mlcore.models.hardware import best_device, compute_dtype


def measure() -> Hardware:
    """The best of many short tries on one core, which other work on the machine hardly disturbs."""
    device, cores = best_device(), torch.get_num_threads()
    torch.set_num_threads(1)
    size = 4096 if device.type == "cuda" else 512
    matrix, seconds = torch.ones(size, size, dtype=compute_dtype("auto", device), device=device), []
    for _ in range(30):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    gflops = 2e-9 * size**3 / min(seconds)
    if device.type == "cuda":
        return Hardware(torch.cuda.get_device_name(), gflops / 20)  # Small batches keep it mostly idle.
    return Hardware(f"{cores} processor core{'s' * (cores > 1)}", gflops * cores**0.7)


if __name__ == "__main__":
    print(msgspec.json.encode(measure()).decode())
