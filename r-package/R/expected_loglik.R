expected_loglik <- function(y, mean, sd, family, aux = NULL) {
  family <- core_family(family)
  y <- core_response(y, family)
  arguments <- list(y = y, mean = mean, sd = sd, family = family, aux = aux)
  list2DF(call_core("expected_loglik", arguments))
}
