variable "text" { default = "default" }

resource "terraform_data" "a" {
  input = var.text
}

resource "terraform_data" "many" {
  count = 2
}

output "text" { value = var.text }
output "id" { value = terraform_data.a.id }
output "nothing" { value = null }
