variable "n" {
  default = 0
  validation {
    condition     = var.n != 7
    error_message = "Not 7."
  }
}

resource "terraform_data" "inner" {}

output "id" { value = terraform_data.inner.id }
output "paths" { value = "${path.module} ${path.root}" }
