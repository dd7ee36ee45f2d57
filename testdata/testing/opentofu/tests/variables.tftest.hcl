variables {
  text  = "file"
  spare = "unused"
}

run "pass_file" {
  command = plan
  assert {
    condition     = var.text == "file" && var.spare == "unused" && var.from_folder == "tests"
    error_message = "It does not hold."
  }
}

run "pass_own" {
  variables { text = upper("own") }

  assert {
    condition     = output.text == "OWN"
    error_message = "It does not hold."
  }
}

run "pass_earlier_output" {
  command = plan
  variables { text = run.pass_own.secret }

  assert {
    condition     = output.text == "open sesame"
    error_message = "It does not hold."
  }
}

run "error_wrong_type" {
  command = plan
  variables { n = "x" }

  expect_failures = [var.n]
}
