variable "word" {
  type    = string
  default = "word"
}

variables {
  first = var.word
  text  = "${var.first}-file"
}

run "pass_planned" {
  command = plan
  assert {
    condition     = output.text == "word-file"
    error_message = "It does not hold."
  }
}

run "pass_reads_a_plan" {
  variables { text = upper(run.pass_planned.text) }

  assert {
    condition     = output.text == "WORD-FILE"
    error_message = "It does not hold."
  }
}

run "pass_reads_the_file" {
  command = plan
  variables { text = "${var.text}-own" }

  assert {
    condition     = output.text == "word-file-own"
    error_message = "It does not hold."
  }
}

run "pass_in_an_assertion" {
  command = plan
  assert {
    condition     = run.pass_reads_a_plan.nothing == null && run.pass_reads_a_plan.id != ""
    error_message = "It does not hold."
  }
}
