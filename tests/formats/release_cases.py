"""The models, tables and command lines of which record_release.py keeps a release's results."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ("drift", "scalability", "warmup", "throttling", "tail_latency")

MODELS = {
    "counts": (ROOT / "examples/failures/failures.pool").read_text(),
    "bounded": """factor setting
data cache
data y
data wait
const limit = 30
level[setting] ~ normal(3, 2)
slope ~ normal(0, 1)
sigma ~ half_normal(1)
stalls ~ beta(1, 9)
rate ~ normal(1, 1) in (0, inf)
y ~ lognormal(level[setting] + slope * cache, sigma) in (1, 200) censored above limit
wait ~ mixture(stalls, lognormal(2, 0.5), exponential(rate))
""",
    "structured": """factor setting
dim k = intercept, slope
data cache
data y with log
mu[k] ~ normal(0, 5)
sd[k] ~ half_normal(1)
rho[k, k] ~ lkj(2)
share[setting] ~ dirichlet(2)
beta[setting, k] ~ normal(mu[k], sd[k]) correlated by rho
y ~ normal(beta[setting, "intercept"] + beta[setting, "slope"] * cache, sqrt(share[setting]))
""",
    "factors": """factor region
factor site in region
factor host
factor cell = site:host
data age[site] with center
data y
m[region] ~ normal(0, 10)
ageing ~ normal(0, 1)
s[site] ~ normal(m[region] + ageing * age[site], 1)
c[cell] ~ normal(0, 3)
y ~ normal(s[site] + c[cell], 0.1)
""",
    "own": """use multiplicative
sigma_scale ~ half_normal(0.1)
factor_of[option] = exp(beta_mu[option])
""",
    "own_pairs": """columns x[option]
columns z[pair] = pairs(x)
data y with log, center
beta[option] ~ normal(0, 1)
gamma[pair] ~ normal(0, 0.2)
alpha ~ normal(0, 1)
sigma ~ half_normal(1)
y ~ normal(alpha + sum(option, beta[option] * x[option]) + sum(pair, gamma[pair] * z[pair]), sigma)
""",
    "steps": """factor night ordered
data seconds
chance ~ beta(1, 30)
noise ~ half_normal(1)
level[night] ~ mixture(chance, cauchy(level[night - 1], 2), normal(level[night - 1], 0.01))
    else normal(40, 20)
seconds ~ student_t(4, level[night], noise)
""",
}

LABELLED = "runs.csv --bind x=preset+cache"
BINARY_OPTIONS = "runs.csv --bind x=cache+logging"
FITS = {
    "partial_pooling": f"partial_pooling {LABELLED} --log-likelihood",
    "interactions": f"interactions {LABELLED}",
    "two_factor": f"two_factor {BINARY_OPTIONS}",
    "fourier": f"fourier {BINARY_OPTIONS}",
    "counts": "counts.pool failures.csv",
    "bounded": "bounded.pool runs.csv --set limit=35",
    "structured": "structured.pool runs.csv",
    "factors": "factors.pool sites.csv",
    "prior_only": f"complete_pooling {BINARY_OPTIONS} --prior-only",
    "kept": f"multiplicative {BINARY_OPTIONS} --keep beta_mu,sigma",
    "formula": "'log(y) ~ preset * logging + (1 + cache | setting)' runs.csv",
    "surface": f"surface {LABELLED}",
    "wide_pooling": f"wide_pooling {LABELLED}",
    **{name: f"{name}.pool {name}.csv" for name in EXAMPLES},
}

# A run, and whether it is stopped after its warm-up.
CHECKPOINTS = {
    "marginalised_in_warmup": (f"partial_pooling {LABELLED}", False),
    "centring_in_warmup": ("counts.pool failures.csv", False),
    "centred": ("counts.pool failures.csv", True),
    "interactions": (f"interactions {LABELLED}", True),
    "fourier": (f"fourier {LABELLED}", False),
    "replaced": (f"own.pool {BINARY_OPTIONS} --prior 'b ~ exponential(2)'", True),
    "own_pairs": (f"own_pairs.pool {LABELLED}", True),
    "sparse": ("drift.pool drift.csv --keep drift,noise,saving", True),
    "sweeps": ("'y ~ (1 | rater) + (1 | item)' ratings.csv --no-rewrite sparse,dense", True),
    "columns": (f"multiplicative {LABELLED} --no-rewrite marginalise,stand-in,noncentre", True),
    "steps": ("steps.pool steps.csv --keep chance,noise", True),
    "hidden_chain": ("throttling.pool throttling.csv --keep move,typical,noise", True),
}

MEASURE = "fourier --options a,b,c --measure 'sh program.sh {a} {b} {c}' --read-output --seed 1"
MEASURE_SPACE = "measure space.toml --budget 8 --seed 1 -o measured.csv"
SPACE = """command = "sh program.sh {a} {b} {c}"
options = { a = [0, 1], b = { from = 1, to = 5 } }
settings = { c = [1, 2] }
outcomes = { cost = { pattern = '(.+)' }, time = "wall" }
"""
EVALUATE = f"evaluate partial_pooling multiplicative lasso_no_pooling {LABELLED} --alpha 2"


def copy_examples():
    """New rows repeat fitted ones, whose expected values follow from the stored draws alone."""
    for name in EXAMPLES:
        shutil.copy(ROOT / f"examples/{name}/{name}.pool", ".")
        rows = pd.read_csv(ROOT / f"examples/{name}/{name}.csv")[:120]
        rows.to_csv(f"{name}.csv", index=False)
        rows.iloc[::25, :-1].to_csv(f"new-{name}.csv", index=False)
    shutil.copytree(ROOT / "examples/suite", "suite")


def write_inputs():
    rng = np.random.default_rng(1)
    levels = {"setting": "pqr", "version": ("old", "new"), "preset": ("fast", "medium", "slow")}
    levels |= {"cache": (0, 1), "logging": (0, 1)}
    runs = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    runs["y"] = (
        runs.setting.map({"p": 10, "q": 14, "r": 7})
        * runs.preset.map({"fast": 1, "medium": 2, "slow": 3})
        * runs.setting.map({"p": 0.8, "q": 0.7, "r": 0.9}) ** runs.cache
        * rng.lognormal(0.1 * runs.logging, 0.05)
    ).round(2)
    runs["wait"] = rng.exponential(np.where(rng.random(len(runs)) < 0.1, 8, 1)).round(3) + 0.001
    runs.to_csv("runs.csv", index=False)
    runs.drop(columns=["y", "wait"])[::13].to_csv("new-runs.csv", index=False)

    failures = pd.read_csv(ROOT / "examples/failures/failures.csv")
    failures.to_csv("failures.csv", index=False)
    failures.drop(columns="failures")[::25].to_csv("new-failures.csv", index=False)

    # The first two cells are both spelt eu:west:a.
    cells = [("e", "eu:west", "a", 1), ("e", "eu", "west:a", 2), ("u", "us", "a", 4)]
    sites = pd.DataFrame(cells, columns=["region", "site", "host", "age"])
    sites.to_csv("new-sites.csv", index=False)
    sites = pd.concat([sites.assign(y=np.array([0, 9, 4]) + noise) for noise in (-0.1, 0, 0.1)])
    sites.to_csv("sites.csv", index=False)

    ratings = pd.DataFrame(itertools.product(range(12), range(9)), columns=["rater", "item"])
    effects = rng.normal(size=12)[ratings.rater] + rng.normal(size=9)[ratings["item"]]
    ratings.assign(y=rng.normal(effects, 0.5).round(2)).to_csv("ratings.csv", index=False)
    seconds = rng.normal(np.repeat([40, 43], 20), 0.5).round(2)
    pd.DataFrame({"night": range(40), "seconds": seconds}).to_csv("steps.csv", index=False)

    copy_examples()
    Path("space.toml").write_text(SPACE)
    for name, source in MODELS.items():
        Path(f"{name}.pool").write_text(source)
    Path("program.sh").write_text('echo "$*" >> calls\necho $((10 + 4 * $1 + $2 * $3))\n')
