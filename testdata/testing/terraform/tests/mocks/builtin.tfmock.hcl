mock_resource "terraform_data" {
  override_during = plan
  defaults        = { id = "from a file" }
}
