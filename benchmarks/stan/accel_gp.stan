functions {
  vector sizes(vector frequency, real sd_of, real length) {
    return sd_of * sqrt(sqrt(2 * pi()) * length) * exp(-square(length) / 4 * square(frequency));
  }
}
data {
  int N;
  vector[N] x;
  vector[N] y;
}
transformed data {
  vector[40] frequency = linspaced_vector(40, 1, 40) * pi() / 3;
  matrix[N, 40] waves = sin((x + 1.5) * frequency') / sqrt(1.5);
  matrix[N, 20] slow_waves = waves[:, :20];
}
parameters {
  real Intercept;
  real Intercept_sigma;
  real<lower=0> sdgp_1;
  real<lower=0> sdgp_sigma_1;
  real<lower=0> lscale_1;
  real<lower=0> lscale_sigma_1;
  vector[40] zgp_1;
  vector[20] zgp_sigma_1;
}
model {
  vector[20] of_spread = sizes(frequency[:20], sdgp_sigma_1, lscale_sigma_1) .* zgp_sigma_1;
  Intercept ~ student_t(3, -13, 36);
  Intercept_sigma ~ student_t(3, 0, 10);
  [sdgp_1, sdgp_sigma_1] ~ student_t(3, 0, 36);
  [lscale_1, lscale_sigma_1] ~ inv_gamma(1.124909, 0.0177);
  zgp_1 ~ std_normal();
  zgp_sigma_1 ~ std_normal();
  y ~ normal_id_glm(waves, Intercept, sizes(frequency, sdgp_1, lscale_1) .* zgp_1,
                    exp(Intercept_sigma + slow_waves * of_spread));
}
