data {
  int N;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> alpha0;
  real<lower=0, upper=1> alpha1;
  real<lower=0, upper=1 - alpha1> beta1;
}
model {
  vector[N] news = alpha0 + alpha1 * square(y - mu);
  vector[N] var_of;
  var_of[1] = 0.25;
  for (t in 2:N) var_of[t] = fma(beta1, var_of[t - 1], news[t - 1]);
  y ~ normal(mu, sqrt(var_of));
}
