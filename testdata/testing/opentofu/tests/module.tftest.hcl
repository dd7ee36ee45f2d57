run "pass_other_root" {
  module { source = "./child" }
  assert {
    condition     = output.paths == "child child"
    error_message = "It does not hold."
  }
}
