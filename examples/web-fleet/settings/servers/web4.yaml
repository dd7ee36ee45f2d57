# This one takes the uploads.
site:
  upload_limit: 200m
