"""Time xz with random options on four kinds of input, and print the processor seconds of each run.

usage: python measure.py > compressor.csv
"""

import math
import random
import resource
import statistics
import struct
import subprocess

SIZE = 400_000
CONFIGURATIONS = 30
REPEATS = 3


def make_inputs(generator: random.Random) -> dict[str, bytes]:
    words = [
        "".join(generator.choices("etaoinshrdlu", k=generator.randint(2, 9))) for _ in range(5000)
    ]
    prose = " ".join(generator.choices(words, [1 / rank for rank in range(1, 5001)], k=SIZE // 4))
    log = "".join(f"{i:08d} GET /{generator.choice(words[:40])} 200\n" for i in range(SIZE // 16))
    wave = (int(9000 * math.sin(i / 20) + generator.gauss(0, 40)) for i in range(SIZE // 2))
    return {
        "prose": prose.encode()[:SIZE],
        "server_log": log.encode()[:SIZE],
        "audio": b"".join(struct.pack("<h", sample) for sample in wave),
        "random": generator.randbytes(SIZE),
    }


def xz_command(options: dict[str, int]) -> list[str]:
    mode = "normal" if options["thorough"] else "fast"
    finder = "bt4" if options["binary_tree"] else "hc4"
    return [
        "xz",
        "--threads=1",
        "--check=" + ("sha256" if options["sha256"] else "crc32"),
        *(["--delta=dist=2"] if options["delta"] else []),
        f"--lzma2=dict=1MiB,mode={mode},mf={finder},nice={options['nice']}",
    ]


def processor_seconds(command: list[str], data: bytes) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=data, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    generator = random.Random(1)
    switches = ("thorough", "binary_tree", "sha256", "delta")
    print("input", *switches, "nice", "seconds", sep=",")
    for name, data in make_inputs(generator).items():
        for _ in range(CONFIGURATIONS):
            options = {switch: generator.randint(0, 1) for switch in switches}
            options["nice"] = generator.choice((16, 64, 128, 273))
            times = [processor_seconds(xz_command(options), data) for _ in range(REPEATS)]
            print(name, *options.values(), f"{statistics.median(times):.4f}", sep=",")


if __name__ == "__main__":
    main()
