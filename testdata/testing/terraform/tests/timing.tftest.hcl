test {}

mock_provider "terraform" {}

run "pass_early" {
  command = plan
  override_resource {
    target          = terraform_data.a
    override_during = plan
    values          = { id = "early" }
  }

  assert {
    condition     = output.id == "early"
    error_message = "It does not hold."
  }
}

run "pass_one_instance" {
  state_key = "applied"
  override_resource {
    target = terraform_data.many[1]
    values = { id = "second" }
  }

  assert {
    condition     = terraform_data.many[1].id == "second" && terraform_data.many[0].id != "second"
    error_message = "It does not hold."
  }
}

run "pass_passed_over" {
  command = plan
  override_resource {
    target = terraform_data.a
    values = { input = "x" }
  }

  override_resource {
    target = terraform_data.b

  }

  assert {
    condition     = terraform_data.a.input == "default"
    error_message = "It does not hold."
  }
}

run "error_late_by_default" {
  command = plan
  assert {
    condition     = output.id != ""
    error_message = "It does not hold."
  }
}
