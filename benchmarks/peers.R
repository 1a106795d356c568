# Times one task of an R peer: Rscript peers.R TASK FILE, with a byte a symbol.
# Each task gives the call to time, and what sums up its result.
options(warn = -1)
set.seed(0)
arguments <- commandArgs(trailingOnly = TRUE)
x <- as.integer(readBin(arguments[2], "raw", file.size(arguments[2])))
cutoff <- qchisq(0.95, max(x)) / 2

fit_context <- function(data, cutoff) {
  mixvlmc::vlmc(data, cutoff = cutoff, max_depth = 1000L, backend = "C++")
}

tasks <- list(
  context = function() {
    list(function() fit_context(x, cutoff), mixvlmc::context_number)
  },
  tune = function() {
    list(
      function() mixvlmc::tune_vlmc(x, criterion = "BIC", initial = "extended", backend = "C++"),
      function(tuned) as.numeric(logLik(mixvlmc::as_vlmc(tuned), initial = "extended"))
    )
  },
  cutoffs = function() {
    call <- function() {
      grown <- fit_context(x, 0.01)
      sapply(1:2000 / 100, function(k) {
        tree <- mixvlmc::prune(grown, cutoff = k)
        c(mixvlmc::context_number(tree), BIC(tree))
      })
    }
    list(call, function(table) sum(table[1, ]))
  },
  evidence = function() {
    text <- paste(x, collapse = "")
    list(function() BCT::CTW(text, 10), identity)
  },
  score = function() {
    half <- seq_len(length(x) / 2)
    model <- fit_context(x[half], 15)
    new <- x[-half]
    list(function() mixvlmc::loglikelihood(model, new, initial = "extended"), as.numeric)
  },
  sample = function() {
    model <- VLMC::vlmc(x, cutoff.prune = 15)
    call <- function() simulate(model, length(x), integer.return = TRUE)
    list(call, mean)
  },
  mixture = function() {
    streams <- split(x[x > 0], cumsum(x == 0)[x > 0])
    call <- function() {
      counts <- ClickClust::click.read(streams)
      ClickClust::click.EM(counts$X, counts$y, K = 3, scale.const = 2)
    }
    list(call, function(fit) fit$logl)
  },
  changes = function() {
    text <- paste(x, collapse = "")
    call <- function() BCT::infer_unknown_changepoints(text, 10, 10, "0123", 1000)
    list(call, function(chain) {
      near <- tabulate(unlist(chain$positions), length(x))
      which.max(filter(near, rep(1, 101))[501:(length(x) - 500)]) + 500
    })
  },
  chi2 = function() {
    states <- as.character(x)
    call <- function() markovchain::assessOrder(states, verbose = FALSE)
    list(call, function(test) test$statistic)
  }
)

megabytes <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) / 1024
}

everything <- x
x <- head(everything, 1000)
invisible(tasks[[arguments[1]]]()[[1]]()) # load the package before the baseline
x <- everything
task <- tasks[[arguments[1]]]()
invisible(gc())
cat("5", file = "/proc/self/clear_refs")
before <- megabytes("VmRSS")
times <- system.time(result <- task[[1]]())[["elapsed"]]
peak <- megabytes("VmHWM") - before
while (length(times) < 2 || (sum(times) < 1.5 && length(times) < 15)) {
  times <- c(times, system.time(task[[1]]())[["elapsed"]])
}
cat("\n", min(times), peak, format(task[[2]](result), digits = 15), "\n")
