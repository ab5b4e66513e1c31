# Usage: Rscript praznik.R WORK FILE ROWS COLUMNS FORM. See ../rivals.py for what a driver prints.
library(praznik)
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[3])
columns <- as.integer(arguments[4])

input <- file(arguments[2], "rb")
next_column <- function(...) readBin(input, "double", rows, endian = "little")
X <- setNames(lapply(seq_len(columns), next_column), paste0("x", seq_len(columns)))
as_factor <- function(column) factor(as.integer(column))
X <- list2DF(if (arguments[5] == "codes") lapply(X, as_factor) else X)  # praznik bins numbers itself, in every call
y <- as_factor(next_column())
close(input)

# praznik counts from 1 and in nats.
picks <- function(result) c(result$selection - 1, result$score / log(2))
work <- switch(sub("-floats", "", arguments[1]),
  infogain = list(fit = function(threads) miScores(X, y, threads), answer = function(result) result / log(2)),
  mrmr = list(fit = function(threads) MRMR(X, y, 50, threads = threads), answer = picks),
  jmi = list(fit = function(threads) JMI(X, y, 50, threads), answer = picks),
  cmim = list(fit = function(threads) CMIM(X, y, 50, threads), answer = picks),
  blanket = list(fit = function(threads) cmiMatrix(X, y, TRUE, threads), answer = function(result) result[1, 2:21] / log(2))
)

invisible(gc())
cat("ready\n")
# Runs take turns on every core (0) and on one, which wins on small data and whenever the machine is busy.
run <- 0
repeat {
  flush(stdout())
  start <- Sys.time()
  result <- work$fit(run %% 2)
  seconds <- as.numeric(Sys.time()) - as.numeric(start)
  cat("seconds", sprintf("%.17g", c(seconds, if (run == 0) work$answer(result))), "\n")
  run <- run + 1
}
