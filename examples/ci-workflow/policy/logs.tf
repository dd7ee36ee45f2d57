policy "keep_logs" {
  match         = ["aws_cloudwatch_log_group.*"]
  condition     = !contains(["delete", "replace"], change.action)
  error_message = "${change.address} would be deleted, and its logs with it."
}
