apiVersion: v2
name: app
description: A web server that answers with its release's name. Its selectors are the same in every release.
version: 0.1.0
