"""Training and prediction speed beside PyTorch, JAX and scikit-learn, in one run.

    python -m tests.benchmarks.speed [NETWORK ...] [--only train|predict] [--peers torch,...]

Each timing has a process of its own, so that no library's threads or memory disturb another's.
With `--avx2`, no library may use AVX-512.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from statistics import geometric_mean

from tests.benchmarks.speed.work import WORK

PEERS = ("torch", "jax-jit", "jax-scan", "scikit-learn", "floor")
# Many laptops have no AVX-512. These hold Numba, OpenBLAS, PyTorch and JAX to what such a one has.
ONLY_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def measure_here(who, name, task):
    work = WORK[name]
    if who.startswith("jax") or who == "scikit-learn":
        from tests.benchmarks.speed import in_others

        if who == "scikit-learn":
            return [in_others.in_scikit_learn(work)] if work.kind == "dense" else []
        return [in_others.in_jax(work, who == "jax-scan")] if work.kind in ("dense", "cnn") else []
    if who == "torch":
        from tests.benchmarks.speed import in_torch as library
    else:
        from tests.benchmarks.speed import ours as library
    if task == "predict":  # The two heaviest take a tenth of the rows.
        many = 1000 if work.kind in ("resnet", "gpt") else 10_000
        return [library.predict(work, 1), library.predict(work, many)]
    seconds = library.floor(work) if who == "floor" else library.train(work)
    return [seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]


def measure(who, name, task):
    # These two make OpenBLAS pretend to be on an older processor.
    clean = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    command = [sys.executable, "-m", __package__, name, "--only", task, "--here", who]
    return json.loads(subprocess.check_output(command, env=clean | arguments.limits))


def report_training(names, peers):
    print("Microseconds per Adam step; then peak memory in MB")
    print(f"{'':10}", *(f"{who:>12}" for who in ("layerloom", *peers, "vs torch", "vs fastest")))
    leads = {}
    for name in names:
        found = {who: measure(who, name, "train") for who in ("layerloom", *peers)}
        times = {who: figures[0] for who, figures in found.items() if figures}
        cells = [f"{times[who] * 1e6:12,.1f}" if who in times else " " * 12 for who in found]
        ours = times.pop("layerloom")
        times.pop("floor", None)
        if "torch" in times:
            leads[name] = min(times.values()) / ours
            cells += [f"{times['torch'] / ours:11.2f}x", f"{leads[name]:11.2f}x"]
            cells.append(f"  {found['layerloom'][1]:.0f} MB vs {found['torch'][1]:.0f} MB")
        print(f"{name:10}", *cells, flush=True)
    first_four = [leads[name] for name in list(WORK)[:4] if name in leads]
    if len(first_four) == 4:
        print(f"The first four against the fastest peer: {geometric_mean(first_four):.2f}x")


def report_prediction(names):
    print("Microseconds to predict one row, and many: Layerloom, PyTorch, ratio")
    for name in names:
        pairs = zip(*(measure(who, name, "predict") for who in ("layerloom", "torch")), strict=True)
        cells = (f"{a * 1e6:12,.1f} {b * 1e6:12,.1f} {b / a:6.2f}x" for a, b in pairs)
        print(f"{name:10}", *cells, flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=list(WORK))
parser.add_argument("--only", choices=["train", "predict"])
parser.add_argument("--peers", default=",".join(PEERS))
parser.add_argument("--avx2", dest="limits", action="store_const", const=ONLY_AVX2, default={})
parser.add_argument("--here", help=argparse.SUPPRESS)
arguments = parser.parse_args()
if arguments.here:
    print(json.dumps(measure_here(arguments.here, arguments.names[0], arguments.only)))
else:
    if arguments.only != "predict":
        report_training(arguments.names, [peer for peer in arguments.peers.split(",") if peer])
    if arguments.only != "train":
        report_prediction(arguments.names)
