terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }

  backend "s3" {
    bucket       = var.state_bucket
    key          = "logs.tfstate"
    region       = "us-east-1"
    use_lockfile = true
  }
}

provider "aws" {
  region = "us-east-1"
}

variable "state_bucket" {
  type = string
}

resource "aws_cloudwatch_log_group" "audit" {
  name = "audit"
}
