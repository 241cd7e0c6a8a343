"""Cenote and its peers, each sampling one case on one thread: four chains of 1,000 draws.

Cenote's sampler is otherwise at its defaults, and it pays for compiling and for writing its fit. A
peer's compiling is not counted.

A peer is imported where it is used, so that one that is missing stops no other.
"""

import json
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from agreement import Draws, by_element, disagreements
from cases import Case
from workbench import STAN_PROGRAMS, Workbench

CHAINS, DRAWS = 4, 1000
SECONDS_TO_START = 10  # more than a peer takes to load and to compile


@dataclass(frozen=True)
class Settings:
    """What is None stays at the peer's own default."""

    name: str
    warmup: int | None = None
    acceptance: float | None = None

    def named(self, warmup: str, acceptance: str) -> dict[str, Any]:
        given = {warmup: self.warmup, acceptance: self.acceptance}
        return {name: value for name, value in given.items() if value is not None}


DEFAULTS = Settings("defaults")
HYPERF = Settings("HyPerf's", warmup=1000, acceptance=0.9)


@dataclass
class Run:
    ess_a_second: float
    rhat: float
    divergences: int
    was_stopped: bool = False

    @staticmethod
    def of(case: Case, seconds: float, draws: list[np.ndarray], divergences: int) -> "Run":
        """Each of the case's parameters has one chain after another along its leading axes.

        A run that disagrees with the case's reference scores 0, whichever sampler made it.
        """
        from arviz_stats.base import array_stats

        arrays = [values.reshape(CHAINS, DRAWS, -1) for values in draws]
        columns = np.concatenate(arrays, axis=2)
        ess = array_stats.ess(columns, chain_axis=0, draw_axis=1).min()
        rhat = array_stats.rhat(columns, chain_axis=0, draw_axis=1).max()
        elements: Draws = {}
        for name, values in zip(case.parameters, arrays, strict=True):
            if name in case.labels:
                elements |= by_element(name, values, [case.labels[name]])
            elif values.shape[2] == 1:
                elements |= by_element(name, values, [])
        speed = 0 if disagreements(elements, case.reference) else float(ess) / seconds
        return Run(speed, float(rhat), int(divergences))


def in_order(array: xr.DataArray, labels: list[str]) -> xr.DataArray:
    """A fit labels its rows by numbers, and all else by text."""
    dimension = array.dims[2]
    return array.assign_coords({dimension: array[dimension].astype(str)}).sel({dimension: labels})


def cenote(bench: Workbench, case: Case, seed: int, _: Settings) -> Run:
    flags = f"--chains {CHAINS} --draws {DRAWS} --threads 1 --seed {seed} --format csv"
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        output = Path(folder, "fit.nc")
        seconds = bench.run("cenote", "fit", *case.words, *flags.split(), "-o", output)[1]
        with xr.open_datatree(output, engine="h5netcdf") as fit:
            arrays = [fit["posterior"].dataset[name] for name in case.parameters]
            draws = [
                (in_order(it, case.labels[it.name]) if it.name in case.labels else it)
                for it in arrays
            ]
            divergences = int(fit["sample_stats"]["diverging"].sum())
            return Run.of(case, seconds, [it.to_numpy() for it in draws], divergences)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def cmdstan(bench: Workbench, case: Case, seed: int, settings: Settings) -> Run:
    model = bench.stan_model(case.stan_program)
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        fit, seconds = timed(
            lambda: model.sample(
                case.stan_data,
                chains=CHAINS,
                parallel_chains=1,
                iter_sampling=DRAWS,
                seed=seed,
                show_progress=False,
                output_dir=folder,
                **settings.named("iter_warmup", "adapt_delta"),
            )
        )
        draws = [fit.stan_variable(name) for name in case.parameters]
        return Run.of(case, seconds, draws, fit.divergences.sum())


def stanli(_: Workbench, case: Case, seed: int, settings: Settings) -> Run:
    import stanli

    source = STAN_PROGRAMS / f"{case.stan_program}.stan"
    model = stanli.Model(stan_file=source, data=case.stan_data, fast_math=True)
    fit, seconds = timed(
        lambda: model.sample(
            chains=CHAINS,
            parallel_chains=1,
            samples=DRAWS,
            seed=seed,
            refresh=0,
            **settings.named("warmup", "delta"),
        )
    )
    return Run.of(
        case, seconds, [fit.draws(name) for name in case.parameters], fit.divergences.sum()
    )


def nutpie(adaptation: str, _: Workbench, case: Case, seed: int, settings: Settings) -> Run:
    """nutpie takes any library with BridgeStan's interface. BridgeStan's own sources are in no
    package, so the density is stanli's, which has that interface."""
    import nutpie
    import stanli
    from nutpie.compile_stan import CompiledStanModel

    source = (STAN_PROGRAMS / f"{case.stan_program}.stan").read_text()
    bridge = stanli.bridgestan_model(stan_code=source, data=case.stan_data)
    library = nutpie._lib.StanLibrary(bridge.lib_path)
    model = CompiledStanModel(
        code=source, library=library, dims={}, _coords={}, model=None, data=None
    ).with_data(**json.loads(bridge.data))
    fit, seconds = timed(
        lambda: nutpie.sample(
            model,
            chains=CHAINS,
            cores=1,
            draws=DRAWS,
            seed=seed,
            adaptation=adaptation,
            save_warmup=False,
            progress_bar=False,
            **settings.named("tune", "target_accept"),
        )
    )
    draws = [fit["posterior"][name].to_numpy() for name in case.parameters]
    return Run.of(case, seconds, draws, fit["sample_stats"]["diverging"].sum())


def numpyro(_: Workbench, case: Case, seed: int, settings: Settings) -> Run:
    import jax
    from numpyro.infer import MCMC, NUTS
    from numpyro_models import partial_pooling

    def chain(key: jax.Array) -> tuple[dict[str, jax.Array], jax.Array]:
        kernel = NUTS(
            partial_pooling(case.stan_data), target_accept_prob=settings.acceptance or 0.8
        )
        mcmc = MCMC(kernel, num_warmup=1000, num_samples=DRAWS, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples(), mcmc.get_extra_fields()["diverging"]

    keys = jax.random.split(jax.random.PRNGKey(seed), CHAINS)
    compiled = jax.jit(chain).lower(keys[0]).compile()
    chains, seconds = timed(lambda: [jax.block_until_ready(compiled(key)) for key in keys])
    draws = [np.stack([samples[name] for samples, _ in chains]) for name in case.parameters]
    return Run.of(case, seconds, draws, sum(int(diverged.sum()) for _, diverged in chains))


@dataclass
class Sampler:
    sample: Callable[[Workbench, Case, int, Settings], Run]
    packages: tuple[str, ...] = ()
    is_stopped_when_behind: bool = False

    def run(
        self, bench: Workbench, case: Case, seed: int, settings: Settings, limit: float | None
    ) -> Run:
        """In a process of its own, since peers' libraries and threads disturb one another."""
        with multiprocessing.get_context("spawn").Pool(1) as process:
            result = process.apply_async(self.sample, (bench, case, seed, settings))
            try:
                return result.get(limit and limit + SECONDS_TO_START)
            except multiprocessing.TimeoutError:
                return Run(0, 0, 0, was_stopped=True)

    def missing_packages(self) -> list[str]:
        return [package for package in self.packages if find_spec(package) is None]


CENOTE = Sampler(cenote)
NUTPIE_PACKAGES = ("nutpie", "stanli", "bridgestan")
PEERS = {  # the quicker first, so that they set the pace for the others
    "cmdstan": Sampler(cmdstan, ("cmdstanpy",)),
    "stanli": Sampler(stanli, ("stanli",)),
    "nutpie": Sampler(partial(nutpie, "diag"), NUTPIE_PACKAGES),
    "numpyro": Sampler(numpyro, ("numpyro",)),
    "nutpie-low-rank": Sampler(partial(nutpie, "low_rank"), NUTPIE_PACKAGES, True),
}
