"""Nine mixed models of real data, as lme4 and Stan take them."""

from dataclasses import dataclass

import cmdstanpy
import numpy as np
import pandas as pd
from cases import StanData, numbered

FAMILIES = ["gaussian", "binomial", "poisson"]
MOST_GROUPS = 3  # that stan/mixed.stan takes


@dataclass(frozen=True)
class MixedCase:
    family: str
    fixed: str  # columns, with spaces between
    terms: str  # a factor each, with its correlated slopes after colons
    is_too_long_for_stan: bool = False  # so that it gets one chain and one seed

    def groups(self) -> list[tuple[str, list[str]]]:
        return [(term.split(":")[0], term.split(":")[1:]) for term in self.terms.split()]

    def lme4_call(self) -> str:
        groups = [f"({' + '.join(['1', *slopes])} | {factor})" for factor, slopes in self.groups()]
        formula = "y ~ " + " + ".join([*self.fixed.split(), *groups])
        if self.family == "gaussian":
            return f"lmer({formula}, rows)"
        return f"glmer({formula}, rows, {self.family})"

    def stan_data(self, rows: pd.DataFrame) -> StanData:
        groups, fixed = self.groups(), self.fixed.split()
        unused = [0] * (MOST_GROUPS - len(groups))
        return {
            "N": len(rows),
            "P": len(fixed),
            "G": len(groups),
            "family": FAMILIES.index(self.family),
            "x": rows[fixed].to_numpy(float),
            "y": rows.y.to_numpy(float),
            "count": rows.y.to_numpy().astype(int),
            "known": np.zeros(len(rows)),
            "level": [numbered(rows[factor]) for factor, _ in groups],
            "J": [rows[factor].nunique() for factor, _ in groups] + unused,
            "K": [1 + len(slopes) for _, slopes in groups] + unused,
            "slope": [rows[slope].to_numpy(float) for _, slopes in groups for slope in slopes],
        }

    def stan_draws(self, fit: cmdstanpy.CmdStanMCMC) -> list[np.ndarray]:
        """Of the parameters as the Pool program writes them."""
        names = ["b0", "b", *["sigma"] * (self.family == "gaussian")]
        draws = [fit.stan_variable(name) for name in names]
        for number, (_, slopes) in enumerate(self.groups(), 1):
            draws += [fit.stan_variable(f"sd{number}"), fit.stan_variable(f"u{number}")]
            if slopes:
                root = fit.stan_variable(f"L{number}")
                draws.append(root @ root.transpose(0, 2, 1))
        return draws


CASES = {
    "sleepstudy": MixedCase("gaussian", "days", "subject:days"),
    "scotssec": MixedCase("gaussian", "verbal female", "primary second"),
    "egsingle": MixedCase("gaussian", "year black hispanic", "child:year school:year", True),
    "chem97": MixedCase("gaussian", "gcse female", "school lea", True),
    "insteval": MixedCase("gaussian", "service", "student lecturer dept", True),
    "contraception": MixedCase("binomial", "age age2 urban children", "district:urban"),
    "verbagg": MixedCase("binomial", "anger male scold shout self", "person item"),
    "guimmun": MixedCase("binomial", "older rural indigenous", "mother community"),
    "grouseticks": MixedCase("poisson", "height y96 y97", "chick brood location"),
}
