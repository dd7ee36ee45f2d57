run "error_no_such_target" {
  command = plan
  override_resource {
    target = terraform_data.b

  }
}
