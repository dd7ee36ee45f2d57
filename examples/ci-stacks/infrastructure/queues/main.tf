terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }

  backend "s3" {
    bucket       = var.state_bucket
    key          = "queues.tfstate"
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

variable "name" {
  type    = string
  default = "orders"
}

resource "aws_sqs_queue" "jobs" {
  name = var.name
}

output "queue_arn" {
  value = aws_sqs_queue.jobs.arn
}
