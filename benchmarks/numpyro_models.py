"""HyPerf's partial pooling in NumPyro, non-centred and in double precision."""

from collections.abc import Callable

import jax
import numpyro.distributions as dist
from cases import StanData
from numpyro import deterministic, enable_x64, sample

enable_x64()


def partial_pooling(data: StanData, as_matrix_product: bool = False) -> Callable[[], None]:
    """Which way of summing is quicker depends on the size."""
    settings, options = data["S"], data["O"]
    x = jax.numpy.asarray(data["x"]).reshape(settings, -1, options)
    y = data["y"].reshape(settings, -1)

    def model() -> None:
        alpha_mu = sample("alpha_mu", dist.Normal())
        b, alpha_sd, sigma_mu = (
            sample(name, dist.Exponential()) for name in ("b", "alpha_sd", "sigma_mu")
        )
        beta_mu = sample("beta_mu", dist.Laplace(0, b).expand([options]))
        beta_sd = sample("beta_sd", dist.Exponential().expand([options]))
        alpha_z = sample("alpha_z", dist.Normal().expand([settings]))
        beta_z = sample("beta_z", dist.Normal().expand([settings, options]))
        alpha = deterministic("alpha", alpha_mu + alpha_sd * alpha_z)
        beta = deterministic("beta", beta_mu + beta_sd * beta_z)
        sigma = sample("sigma", dist.Exponential(1 / sigma_mu).expand([settings]))
        sums = jax.numpy.matvec(x, beta) if as_matrix_product else (x * beta[:, None, :]).sum(-1)
        sample("y", dist.Normal(alpha[:, None] + sums, sigma[:, None]), obs=y)

    return model
