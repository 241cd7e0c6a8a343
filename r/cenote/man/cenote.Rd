\name{cenote}
\alias{cenote}
\alias{summary.cenote_fit}
\alias{print.cenote_fit}
\alias{predict.cenote_fit}
\title{Fit a Bayesian model with Cenote}
\description{
Runs the \command{cenote} command on a data frame. The command is found by
\code{getOption("cenote.command")}, the variable \env{CENOTE}, or the path.
A fit also has methods for \code{posterior::as_draws} and \code{loo::loo}.
}
\usage{
cenote(model, data = NULL, ..., file = tempfile(fileext = ".nc"))
\method{summary}{cenote_fit}(object, ...)
\method{print}{cenote_fit}(x, ...)
\method{predict}{cenote_fit}(object, newdata, ...)
}
\arguments{
  \item{model}{A formula, a standard model's name, the path of a program, or
    a program of several lines.}
  \item{data, newdata}{A data frame.}
  \item{...}{Flags of \command{cenote fit} or \command{cenote predict}, as in
    \code{family = "poisson"}, \code{bind = c(y = "time")} or
    \code{no_noise = TRUE}.}
  \item{file}{Where the fit is written. Name one to keep it beyond the session.}
  \item{object, x}{A fit.}
}
\value{
\code{cenote} returns a fit. \code{summary} returns a data frame with a row for
each parameter, and \code{predict} returns \code{newdata} with the predictions.
}
\examples{
\dontrun{
fit <- cenote(extra ~ group + (1 | ID), sleep, seed = 1)
summary(fit)
predict(fit, sleep[1:2, ])
}
}
