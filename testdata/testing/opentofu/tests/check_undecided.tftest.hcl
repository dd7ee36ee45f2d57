run "error_undecided_check" {
  command = plan
  variables { n = 5 }
}
