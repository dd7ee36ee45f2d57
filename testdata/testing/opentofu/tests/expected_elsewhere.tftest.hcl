run "error_of_a_module" {
  command = plan
  variables { n = 7 }

  expect_failures = [var.n]
}
