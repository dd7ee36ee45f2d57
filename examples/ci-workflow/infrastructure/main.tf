terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }

  # A runner's disk goes with its job, so the state lives elsewhere. The workflow names the bucket.
  backend "s3" {
    key          = "infrastructure.tfstate"
    region       = "us-east-1"
    use_lockfile = true
  }
}

provider "aws" {
  region = "us-east-1"
}

variable "log_name" {
  type    = string
  default = "audit"
}

resource "aws_cloudwatch_log_group" "audit" {
  name              = var.log_name
  retention_in_days = 365
}

resource "aws_cloudwatch_log_stream" "source" {
  for_each       = toset(["logins", "payments"])
  name           = each.key
  log_group_name = aws_cloudwatch_log_group.audit.name
}
