data {
  int N;
  vector[N] y;
}
parameters {
  real mu;
  real phi;
  real theta;
  real<lower=0> sigma;
}
model {
  vector[N] surprise;
  surprise[1] = y[1] - mu * (1 + phi);
  for (t in 2:N) surprise[t] = y[t] - mu - phi * y[t - 1] - theta * surprise[t - 1];
  mu ~ normal(0, 10);
  [phi, theta] ~ normal(0, 2);
  sigma ~ cauchy(0, 2.5);
  target += normal_lupdf(surprise | 0, sigma);
}
