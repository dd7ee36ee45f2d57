run "pass_variable" {
  command = plan
  variables { n = 1 }

  expect_failures = [var.n]
  assert {
    condition     = var.n == 1 && local.label != ""
    error_message = "It does not hold."
  }
}

run "pass_postcondition" {
  command = plan
  variables { n = 2 }

  expect_failures = [terraform_data.a]
  assert {
    condition     = terraform_data.a.input == "default"
    error_message = "It does not hold."
  }
}

run "pass_output" {
  command = plan
  variables { n = 6 }

  expect_failures = [output.guarded]
}

run "pass_check" {
  command = plan
  variables { n = 4 }

  expect_failures = [check.early]
}

run "pass_undecided_check" {
  command = plan
  variables { n = 5 }

  expect_failures = [check.late]
}

run "pass_in_the_apply" {
  variables { n = 3 }

  expect_failures = [terraform_data.a]
}

run "error_missing" {
  command         = plan
  expect_failures = [var.n]
}
