# Rscript bnlearn.R TABLE.csv TARGET...: a line for each method and target, with processor seconds and the blanket.
suppressMessages(library(bnlearn))
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], colClasses = "factor", check.names = FALSE)
targets <- arguments[-1]
for (method in c("iamb", "inter.iamb", "fast.iamb", "iamb.fdr")) {
  for (target in targets) {
    start <- proc.time()
    blanket <- suppressWarnings(learn.mb(rows, target, method = method, alpha = 0.01))
    cat(method, target, sum((proc.time() - start)[1:2]), blanket, "\n")
  }
}
if (ncol(rows) <= 100) {
  start <- proc.time()
  network <- suppressWarnings(hc(rows, score = "bde"))
  seconds <- sum((proc.time() - start)[1:2])
  for (target in targets) cat("hc", target, seconds, mb(network, target), "\n")
}
