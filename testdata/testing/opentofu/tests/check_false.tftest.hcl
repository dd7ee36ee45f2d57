run "error_false_check" {
  variables { n = 5 }
}
