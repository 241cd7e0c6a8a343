// Pooled binomial rates, non-centred.
data {
  int<lower=1> N;
  array[N] int<lower=0> operations, deaths;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[N] z;
}
transformed parameters {
  vector[N] log_odds = mu + tau * z;
}
model {
  mu ~ normal(0, 5);
  tau ~ std_normal();
  z ~ std_normal();
  deaths ~ binomial_logit(operations, log_odds);
}
