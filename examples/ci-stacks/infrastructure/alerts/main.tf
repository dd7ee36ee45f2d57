terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }

  backend "s3" {
    bucket       = var.state_bucket
    key          = "alerts.tfstate"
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

data "terraform_remote_state" "queues" {
  backend = "s3"
  config = {
    bucket = var.state_bucket
    key    = "queues.tfstate"
    region = "us-east-1"
  }
}

resource "aws_sns_topic" "alerts" {
  name = "alerts"
}

resource "aws_sns_topic_subscription" "queue" {
  topic_arn = aws_sns_topic.alerts.arn
  protocol  = "sqs"
  endpoint  = data.terraform_remote_state.queues.outputs.queue_arn
}
