# Lets an overlay's "images" reach the wait image, which the server gets in an environment variable.
images:
- kind: Deployment
  path: spec/template/spec/containers[]/env[]/value
