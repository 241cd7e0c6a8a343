library(cenote)

near <- function(found, expected, within) {
  stopifnot(length(found) > 0, all(abs(found - expected) < within))
}

message_of <- function(work) tryCatch(work, condition = conditionMessage)

# A mixed model agrees with least squares on the balanced contrast.
fit <- cenote(extra ~ group + (1 | ID), datasets::sleep, seed = 1)
rows <- summary(fit)
near(rows$mean[rows$parameter == "b_group_2"], 1.58, 0.1)

draws <- posterior::as_draws_df(fit)
stopifnot(identical(posterior::variables(draws), rows$parameter))
near(posterior::summarise_draws(draws)$rhat, rows$rhat, 1e-3)

predicted <- predict(fit, datasets::sleep[c(1, 11), ], no_noise = TRUE)
stopifnot(is.factor(predicted$ID))
near(diff(predicted$mean), 1.58, 0.1)

# Leaving a row out of a normal mean has a closed form. Every digit is kept.
set.seed(1)
y <- 1e15 + round(rnorm(30, sd = 3))
program <- "data y\nmu ~ normal(0, 1000)\ny ~ normal(1e15 + mu, 3)"
near(summary(cenote(program, list(y = y), seed = 1))$q50, mean(y - 1e15), 0.1)
y <- y - 1e15
fit <- cenote(sub("1e15 + ", "", program, fixed = TRUE), list(y = y), seed = 1)
others <- (sum(y) - y) / 29
exact <- dnorm(y, others, 3 * sqrt(1 + 1 / 29), log = TRUE)
near(loo::loo(fit)$pointwise[, "elpd_loo"], exact, 0.05)

# An ordered factor keeps its order, and a name with quotes stays text.
levels <- c("low", "fair", "it's high; $(exit 1)")
x <- rnorm(300)
grades <- data.frame(
  x = x,
  grade = cut(2 * x + rlogis(300), c(-Inf, -1, 1, Inf), levels, ordered = TRUE)
)
rows <- summary(cenote(grade ~ x, grades, family = "ordinal", seed = 1))
near(rows$mean[rows$parameter == "b_x"], 2, 0.6)

grades$rank <- factor(4 - as.integer(grades$grade), 3:1, ordered = TRUE)
rows <- summary(cenote("rank ~ x", grades, family = "ordinal", seed = 1))
near(rows$mean[rows$parameter == "b_x"], 2, 0.6)

# R's families are taken, but only with their own links.
counts <- data.frame(x = x, n = rpois(300, exp(1 + x / 2)))
rows <- summary(cenote(n ~ x, counts, family = poisson, seed = 1))
near(rows$mean, coef(glm(n ~ x, poisson(), counts)), 0.01)
refusal <- message_of(cenote(n ~ x, counts, family = poisson("sqrt")))
stopifnot(grepl("link sqrt", refusal))

# The command's errors and warnings are R's.
gaps <- data.frame(x = c(1, NA, 3, 4, 5), y = c(1, 2, 4, 3, 6))
stopifnot(
  grepl("column 'x'", message_of(cenote(y ~ x, gaps))),
  grepl("ESS|R-hat", message_of(cenote(y ~ 1, gaps, draws = 20, seed = 1))),
  grepl("name of a flag", message_of(cenote(y ~ 1, gaps, 4)))
)
