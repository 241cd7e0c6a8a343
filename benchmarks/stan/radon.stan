// Varying levels and slopes, non-centred.
data {
  int<lower=1> N, J;
  array[N] int<lower=1, upper=J> county;
  vector[N] floor_of_home, log_radon;
  vector[J] log_uranium;
}
parameters {
  real g0, g1, slope_mu;
  real<lower=0> level_sd, slope_sd, sigma;
  vector[J] level_z, slope_z;
}
transformed parameters {
  vector[J] level = g0 + g1 * log_uranium + level_sd * level_z;
  vector[J] slope = slope_mu + slope_sd * slope_z;
}
model {
  [g0, g1, slope_mu] ~ normal(0, 10);
  [level_sd, slope_sd, sigma] ~ std_normal();
  level_z ~ std_normal();
  slope_z ~ std_normal();
  log_radon ~ normal(level[county] + slope[county] .* floor_of_home, sigma);
}
