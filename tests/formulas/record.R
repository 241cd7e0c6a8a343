# Records what R and lme4 make of formulas, for tests/cli/test_formulas.py: Rscript record.R
# A column is recorded as its sum with the weights sin(row), which tells it from any other.
set.seed(1)
rows <- 96
d <- data.frame(
  a = sample(c("p", "q", "r"), rows, TRUE), b = sample(c("s", "t"), rows, TRUE),
  c = sample(c("u", "v", "w"), rows, TRUE), g = sample(1:6, rows, TRUE), h = sample(1:3, rows, TRUE),
  n = sample(c(2, 4, 10), rows, TRUE), flag = runif(rows) < 0.5,
  x = round(rnorm(rows), 2), z = round(runif(rows, 1, 5), 2), y = round(rnorm(rows), 2))
write.csv(d, "table.csv", row.names = FALSE, quote = FALSE)

chosen <- c(
  "a * b", "a:b", "0 + a:b", "a + a:b", "a/b", "a/(b + c)", "(a + b)/x", "b %in% a", "x * a", "x:a",
  "0 + x + a + b", "0 + x:a + b", "0 + x + x:a", "a + b - 1", "-1 + a * x", "a - 1 + 1", "a - 0",
  "(a + b + x)^2", "a * b * x - a:b:x", "a * b - a", "x:z + x:a", "a:b + a:c", "x + z + x:z:a",
  "flag * x", "0 + flag", "x:flag", "I(x > 0) * a", "0 + I(a == 'q')", "factor(n) * x",
  "n + factor(n)", "relevel(factor(a), ref = 'r') * x", "log(z) + I(x^2) + x:I(x)",
  "I(-x^2 - (z - 1) / (2 * z)) + I(2^-x^2)", "scale(z) + log2(z):x + log10(z) + sqrt(abs(x))",
  "x + I(2 * x) + z", "x + (x | g)", "0 + x + (0 + a | g)", "b + (a * x | g) - 1",
  "(x + z || g)", "(0 + x * z || g)", "(b || g)", "(1 | g/h/b)", "(x | g:h) + (1 | h)",
  "(1 | g) + (0 + x | g) + (0 + a | g)", "(x - 1 | g) + (dummy(a, 'q') | h)")
random_terms <- function(depth) {
  if (depth == 0 || runif(1) < 0.2) return(sample(c("a", "b", "c", "x", "z", "flag"), 1))
  sprintf("(%s %s %s)", random_terms(depth - 1), sample(c("+", "+", "*", ":", ":", "/"), 1),
          random_terms(depth - 1))
}
count <- as.integer(c(commandArgs(TRUE), 25)[1])
random <- replicate(count, paste(sample(c("", "0 +"), 1), random_terms(2), "+", random_terms(1)))

dummy <- lme4::dummy
sums <- function(matrix) paste(signif(colSums(matrix * sin(seq_len(rows))), 12), collapse = " ")
record <- function(right) {
  formula <- as.formula(paste("y ~", right))
  fixed <- model.matrix(lme4::nobars(formula), d)
  pivots <- qr(fixed, tol = 1e-7)
  groups <- sapply(lme4::findbars(formula), function(bar) {
    columns <- model.matrix(as.formula(call("~", bar[[2]])), d)
    paste0(nrow(unique(d[all.vars(bar[[3]])])), " ", sums(columns))
  })
  data.frame(formula = paste("y ~", trimws(right)),
             fixed = sums(fixed[, sort(pivots$pivot[seq_len(pivots$rank)]), drop = FALSE]),
             groups = paste(groups, collapse = ";"))
}
write.csv(do.call(rbind, lapply(c(chosen, random), record)), "designs.csv", row.names = FALSE)
