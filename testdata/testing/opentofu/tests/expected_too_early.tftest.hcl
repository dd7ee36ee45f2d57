run "error_in_the_plan" {
  variables { n = 1 }

  expect_failures = [var.n]
}
