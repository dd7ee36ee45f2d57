variable "n" {
  type    = number
  default = 0
  validation {
    condition     = var.n != 1
    error_message = "Not 1."
  }
}

variable "text" { default = "default" }
variable "from_folder" { default = "unset" }

locals {
  label  = "label-${var.text}"
  unique = uuid()
}

resource "terraform_data" "a" {
  input = var.text
  lifecycle {
    postcondition {
      condition     = var.n != 2
      error_message = "Not 2."
    }
    postcondition {
      condition     = var.n != 3 || self.id == ""
      error_message = "Not 3, which only an apply finds."
    }
  }
}

resource "terraform_data" "many" {
  count = 2
}

check "early" {
  assert {
    condition     = var.n != 4
    error_message = "Not 4."
  }
}

check "late" {
  assert {
    condition     = var.n != 5 || terraform_data.a.id == ""
    error_message = "Not 5, which only an apply finds."
  }
}

module "child" {
  source = "./child"
  n      = var.n
}

output "text" { value = var.text }
output "id" { value = terraform_data.a.id }
output "unique" { value = local.unique }
output "nothing" { value = null }

output "secret" {
  value     = "open sesame"
  sensitive = true
}

output "guarded" {
  value = var.n
  precondition {
    condition     = var.n != 6
    error_message = "Not 6."
  }
}
