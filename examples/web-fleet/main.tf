variable "retired" {
  description = "Servers to take down. Apply once with a server in here before you remove it from servers."
  type        = set(string)
  default     = []
}

locals {
  common = yamldecode(file("${path.module}/settings/common.yaml"))
  own = {
    for name in fileset("${path.module}/settings/servers", "*.yaml") :
    trimsuffix(name, ".yaml") => yamldecode(file("${path.module}/settings/servers/${name}"))
  }

  # A server's own settings are laid over the common ones, at every depth.
  settings = {
    for name in setsubtract(keys(var.servers), var.retired) :
    name => deepmerge(local.common, try(local.own[name], {}))
  }
}

resource "host_package" "nginx" {
  for_each = local.settings
  provider = host.web[each.key]
  names    = ["nginx", "curl"] # curl is for the health check
}

resource "host_file" "site" {
  for_each   = local.settings
  provider   = host.web[each.key]
  path       = "/etc/nginx/conf.d/site.conf"
  content    = templatefile("${path.module}/site.conf.tftpl", each.value)
  depends_on = [host_package.nginx]

  lifecycle {
    notify = [host_service.nginx]
  }
}

resource "host_service" "nginx" {
  for_each = local.settings
  provider = host.web[each.key]
  name     = "nginx"
  check    = "nginx -t" # a configuration that fails this is never loaded
  reload   = true

  lifecycle {
    notify = [host_exec.healthy]
  }
}

resource "host_exec" "healthy" {
  for_each     = local.settings
  provider     = host.web[each.key]
  command      = ["curl", "-fsS", "http://127.0.0.1:${each.value.site.port}/health"]
  refresh_only = true
  retries      = each.value.health.retries
  retry_wait   = each.value.health.wait
}

# One server first. Once that is healthy, half of them at a time.
rollout "web" {
  resources = [host_package.nginx, host_file.site, host_service.nginx, host_exec.healthy]
  batch     = [1, "50%"]
}
