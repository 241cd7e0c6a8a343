// A logistic regression with nested and crossed effects, non-centred, as one fused call.
data {
  int<lower=1> N, R, S, A, E;
  array[S] int<lower=1, upper=R> region;
  array[N] int<lower=1, upper=S> state;
  array[N] int<lower=1, upper=A * E> cell; // age changes fastest
  vector[S] v_prev;
  matrix[N, 2] black_and_female;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real b0, b_black, b_female, b_prev;
  real<lower=0> region_sd, state_sd, age_sd, edu_sd, cell_sd;
  vector[R] region_z;
  vector[S] state_z;
  vector[A] age_z;
  row_vector[E] edu_z;
  matrix[A, E] cell_z;
}
transformed parameters {
  vector[R] by_region = region_sd * region_z;
  vector[S] by_state = by_region[region] + b_prev * v_prev + state_sd * state_z;
  vector[A] by_age = age_sd * age_z;
  row_vector[E] by_edu = edu_sd * edu_z;
  matrix[A, E] by_cell = cell_sd * cell_z;
}
model {
  [b0, b_black, b_female, b_prev] ~ normal(0, 5);
  [region_sd, state_sd, age_sd, edu_sd, cell_sd] ~ std_normal();
  region_z ~ std_normal();
  state_z ~ std_normal();
  age_z ~ std_normal();
  edu_z ~ std_normal();
  to_vector(cell_z) ~ std_normal();
  vector[A * E] of_cell = b0 + to_vector(by_cell + rep_matrix(by_age, E) + rep_matrix(by_edu, A));
  y ~ bernoulli_logit_glm(black_and_female, by_state[state] + of_cell[cell], [b_black, b_female]');
}
