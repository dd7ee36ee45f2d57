run "pass_target" {
  plan_options {
    target = [terraform_data.a]
  }
  assert {
    condition     = terraform_data.a.output == "default"
    error_message = "It does not hold."
  }
}

run "pass_untargeted_has_no_instances" {
  plan_options {
    target = [terraform_data.a]
  }
  assert {
    condition     = length(terraform_data.many) == 0
    error_message = "It does not hold."
  }
}

run "pass_untargeted_is_not_planned" {
  command = plan
  plan_options {
    target = [terraform_data.a]
  }
  assert {
    condition     = length(terraform_data.many) == 0
    error_message = "It does not hold."
  }
}

run "pass_refresh_only" {
  variables { text = "new" }

  plan_options {
    mode = refresh-only
  }
  assert {
    condition     = terraform_data.a.output == "default"
    error_message = "It does not hold."
  }
}

run "pass_all" {
  assert {
    condition     = local.unique == output.unique
    error_message = "It does not hold."
  }
}

run "pass_replace" {
  variables { text = run.pass_all.id }

  plan_options {
    replace = [terraform_data.a]
  }
  assert {
    condition     = output.id != var.text
    error_message = "It does not hold."
  }
}
