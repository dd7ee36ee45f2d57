site:
  name: www.example.org
  port: 8080
  upload_limit: 1m
health:
  retries: 10
  wait: 2
