run "fail_never_read" {
  command = plan
  assert {
    condition     = var.n == 9
    error_message = "It does not hold."
  }
}
