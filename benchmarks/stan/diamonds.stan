// A regression on centred, strongly correlated columns, as one fused call.
data {
  int<lower=1> N, K;
  matrix[N, K] x;
  vector[N] y;
}
parameters {
  vector[K] b;
  real intercept;
  real<lower=0> sigma;
}
model {
  b ~ std_normal();
  intercept ~ student_t(3, 8, 10);
  sigma ~ student_t(3, 0, 10);
  y ~ normal_id_glm(x, intercept, b, sigma);
}
