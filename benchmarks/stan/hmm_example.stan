data {
  int N;
  row_vector[N] y;
}
parameters {
  vector<lower=0, upper=1>[2] stay;
  positive_ordered[2] mu;
}
model {
  matrix[2, N] emitted = -0.5 * square(append_row(y - mu[1], y - mu[2]));
  mu ~ normal([3, 10], 1);
  target += hmm_marginal(emitted, [[stay[1], 1 - stay[1]], [1 - stay[2], stay[2]]], [0.5, 0.5]');
}
