test {
  parallel = true
}

run "pass_one" {
  state_key = "one"
}

run "pass_two" {
  state_key = "two"
  assert {
    condition     = output.id != run.pass_one.id
    error_message = "It does not hold."
  }
}

run "pass_one_again" {
  state_key = "one"
  assert {
    condition     = output.id == run.pass_one.id
    error_message = "It does not hold."
  }
}
