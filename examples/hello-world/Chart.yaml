apiVersion: v2
name: hello-world
description: A web server whose selectors do not name the release, so that two releases in one namespace cross.
type: application
version: 0.1.0
