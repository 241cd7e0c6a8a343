data {
  int N;
  vector[N] y;
}
parameters {
  ordered[2] mu;
  vector<lower=0>[2] sigma;
  real<lower=0, upper=1> theta;
}
model {
  vector[N] first = log(theta / sigma[1]) - 0.5 * square((y - mu[1]) / sigma[1]);
  vector[N] second = log((1 - theta) / sigma[2]) - 0.5 * square((y - mu[2]) / sigma[2]);
  mu ~ normal(0, 2);
  sigma ~ normal(0, 2);
  theta ~ beta(5, 5);
  target += sum(log_sum_exp(first, second));
}
