data {
  int N;
  vector[N] y;
}
transformed data {
  matrix[N - 5, 5] earlier;
  for (k in 1:5) earlier[:, k] = y[(6 - k):(N - k)];
}
parameters {
  real alpha;
  vector[5] beta;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  sigma ~ cauchy(0, 2.5);
  y[6:] ~ normal_id_glm(earlier, alpha, beta, sigma);
}
