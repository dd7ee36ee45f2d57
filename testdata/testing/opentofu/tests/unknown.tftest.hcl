run "pass_unknown_output_is_null" {
  command = plan
  assert {
    condition     = output.id != ""
    error_message = "It does not hold."
  }
}

run "pass_even_one_that_will_not_be_null" {
  command = plan
  assert {
    condition     = output.unique == null
    error_message = "It does not hold."
  }
}

run "error_unknown" {
  command = plan
  assert {
    condition     = terraform_data.a.id != ""
    error_message = "It does not hold."
  }
}
