data {
  int N;
  row_vector[N] u;
  row_vector[N] v;
}
parameters {
  vector<lower=0, upper=1>[2] stay;
  positive_ordered[2] phi;
  positive_ordered[2] lambda;
}
model {
  matrix[2, N] emitted = rep_matrix(log(phi .* lambda), N) - phi * u - lambda * v;
  stay ~ beta(4, 2);
  phi ~ normal([0, 3], 1);
  lambda ~ normal([0, 3], 1);
  target += hmm_marginal(emitted, [[stay[1], 1 - stay[1]], [1 - stay[2], stay[2]]], [0.5, 0.5]');
}
