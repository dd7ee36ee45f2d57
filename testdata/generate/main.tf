resource "aws_vpc" "it" {
  cidr_block           = "10.4.0.0/16"
  enable_dns_hostnames = true
  tags                 = { Name = "main", "cost centre" = "$${literal}", for = "app" }
}

resource "aws_subnet" "it" {
  vpc_id     = aws_vpc.it.id
  cidr_block = "10.4.1.0/24"
}

resource "aws_internet_gateway" "it" { vpc_id = aws_vpc.it.id }

resource "aws_route_table" "it" {
  vpc_id = aws_vpc.it.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.it.id
  }
}

resource "aws_security_group" "it" {
  vpc_id = aws_vpc.it.id
  name   = "web"
  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = ["10.0.0.0/8"]
  }
  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_eip" "it" { domain = "vpc" }

resource "aws_launch_template" "it" {
  name          = "app"
  instance_type = "t3.micro"
  user_data     = base64encode("mysql -phunter2")
  block_device_mappings {
    device_name = "/dev/sda"
    ebs { volume_size = 20 }
  }
}

resource "aws_lb_target_group" "it" {
  name     = "app"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.it.id
}

resource "aws_s3_bucket" "it" { bucket = "to-adopt" }

resource "aws_s3_bucket_versioning" "it" {
  bucket = aws_s3_bucket.it.id
  versioning_configuration { status = "Enabled" }
}

resource "aws_iam_role" "it" {
  name               = "app"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }] })
}

resource "aws_iam_policy" "it" {
  name   = "app"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["s3:GetObject", "s3:PutObject"], Resource = ["${aws_s3_bucket.it.arn}/*", aws_s3_bucket.it.arn, "arn:aws:s3:::home/$${aws:username}"] }] })
}

resource "aws_iam_role_policy_attachment" "it" {
  role       = aws_iam_role.it.name
  policy_arn = aws_iam_policy.it.arn
}

resource "aws_iam_user" "it" { name = "main" }

resource "aws_sns_topic" "it" { name = "app" }

resource "aws_cloudwatch_log_group" "it" {
  name              = "app"
  retention_in_days = 7
}

resource "aws_dynamodb_table" "it" {
  name         = "app"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_ssm_parameter" "it" {
  name  = "/app/password"
  type  = "SecureString"
  value = "hunter2hunter2"
}

resource "aws_secretsmanager_secret" "it" { name = "app" }

resource "aws_secretsmanager_secret_version" "it" {
  secret_id     = aws_secretsmanager_secret.it.id
  secret_string = "hunter3hunter3"
}

resource "aws_ecr_repository" "it" { name = "app" }

resource "aws_ecs_task_definition" "it" {
  family                = "app"
  container_definitions = jsonencode([{ name = "app", image = "app:1", memory = 128, essential = true }])
}

resource "aws_cloudwatch_event_rule" "it" {
  name                = "app"
  schedule_expression = "rate(5 minutes)"
}

resource "aws_cloudwatch_event_target" "it" {
  rule      = aws_cloudwatch_event_rule.it.name
  target_id = "notify"
  arn       = aws_sns_topic.it.arn
  input_transformer {
    input_template = "{\"token\": \"hunter2\"}"
  }
}
