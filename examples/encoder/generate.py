"""Print the run times of an imaginary video encoder, whose true costs are known.

usage: python generate.py > encoder.csv
"""

import itertools
import random

OPTIONS = ("logging", "checksum", "denoise", "normalize_audio")
# The seconds that each workload takes with every option off, and whether it has sound.
WORKLOADS = {"cctv": (10.0, False), "lecture": (20.0, True), "concert": (40.0, True)}
NOISE = 0.05
REPEATS = 3


def true_costs(workload: str) -> dict[str, float]:
    """The seconds that each option adds."""
    base, has_sound = WORKLOADS[workload]
    return {
        "logging": 0.0,
        "checksum": 3.0,
        "denoise": 0.5 * base,
        "normalize_audio": 6.0 if has_sound else 0.0,
    }


def main() -> None:
    generator = random.Random(1)
    print("workload", *OPTIONS, "time", sep=",")
    for workload, (base, _) in WORKLOADS.items():
        costs = true_costs(workload)
        for switches in itertools.product((0, 1), repeat=len(OPTIONS)):
            expected = base + sum(
                on * costs[name] for name, on in zip(OPTIONS, switches, strict=True)
            )
            for _ in range(REPEATS):
                print(workload, *switches, f"{expected * generator.gauss(1, NOISE):.3f}", sep=",")


if __name__ == "__main__":
    main()
