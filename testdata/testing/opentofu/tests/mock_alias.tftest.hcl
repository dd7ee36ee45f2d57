mock_provider "terraform" {
  alias = "fake"
}

run "pass_passed" {
  command   = plan
  providers = { terraform = terraform.fake }
  assert {
    condition     = terraform_data.a.id != ""
    error_message = "It does not hold."
  }
}

run "error_not_passed" {
  command = plan
  assert {
    condition     = terraform_data.a.id != ""
    error_message = "It does not hold."
  }
}
