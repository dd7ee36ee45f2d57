mock_provider "terraform" {
  mock_resource "terraform_data" {
    defaults = { id = "mocked" }
  }
}

run "pass_known_in_the_plan" {
  command = plan
  assert {
    condition     = output.id == "mocked" && terraform_data.a.output == null
    error_message = "It does not hold."
  }
}

run "pass_override_first" {
  override_resource {
    target = terraform_data.a
    values = { id = "own" }
  }

  assert {
    condition     = output.id == "own" && module.child.id == "mocked"
    error_message = "It does not hold."
  }
}

run "pass_module" {
  override_module {
    target  = module.child
    outputs = { id = "stub" }
  }

  assert {
    condition     = module.child.id == "stub" && module.child.paths == null
    error_message = "It does not hold."
  }
}

run "error_not_computed" {
  command = plan
  override_resource {
    target = terraform_data.a
    values = { input = "x" }
  }
}
