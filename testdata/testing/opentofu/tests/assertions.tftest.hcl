run "pass_named_values" {
  command = plan
  assert {
    condition     = local.label == "label-default" && output.nothing == null && module.child.paths == "child ."
    error_message = "It does not hold."
  }
}

run "fail_false" {
  command = plan
  assert {
    condition     = var.text == "other"
    error_message = "It does not hold."
  }
}

run "pass_after_a_failure" {
  assert {
    condition     = terraform_data.a.output == "default" && length(terraform_data.many) == 2
    error_message = "It does not hold."
  }
}

run "error_bad_message" {
  command = plan
  assert {
    condition     = var.n == 0
    error_message = var.text + 1
  }
}

run "skip_after_an_error" {}
