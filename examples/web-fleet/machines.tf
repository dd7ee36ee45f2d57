variable "servers" {
  description = "The SSH host of each server, by its name."
  type        = map(string)
  default = {
    web1 = "web1.example.org"
    web2 = "web2.example.org"
    web3 = "web3.example.org"
    web4 = "web4.example.org"
  }
}

provider "host" {
  alias    = "web"
  for_each = var.servers

  ssh {
    host = each.value
    user = "deploy"
    sudo = true
  }
}
