// A line through years near 4,000, so that its two coefficients are almost collinear.
data {
  int<lower=1> N;
  matrix[N, 1] x;
  vector[N] y;
}
parameters {
  real alpha, beta;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(9.31290322580645, 100);
  beta ~ normal(0, 1.0 / 30);
  y ~ normal_id_glm(x, alpha, [beta]', sigma);
}
