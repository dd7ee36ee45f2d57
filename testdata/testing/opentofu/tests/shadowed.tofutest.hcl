run "pass_in_its_place" {
  command = plan
}
