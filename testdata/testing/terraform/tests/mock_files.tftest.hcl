mock_provider "terraform" {
  source = "./tests/mocks"
}

run "pass_during_the_plan" {
  command = plan
  assert {
    condition     = output.id == "from a file"
    error_message = "It does not hold."
  }
}
