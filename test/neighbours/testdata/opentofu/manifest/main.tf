# An application as kubernetes_manifest resources, which use server-side apply.

variable "namespace" { type = string }
variable "name" { type = string }
variable "image" { type = string }
variable "port" { type = number }
variable "labels" { type = map(string) }
variable "pods" { type = map(string) }

locals {
  metadata = { namespace = var.namespace, name = var.name, labels = var.labels }
}

resource "kubernetes_manifest" "service" {
  manifest = {
    apiVersion = "v1"
    kind       = "Service"
    metadata   = local.metadata
    spec       = { selector = var.pods, ports = [{ port = var.port, protocol = "TCP" }] }
  }
}

resource "kubernetes_manifest" "budget" {
  manifest = {
    apiVersion = "policy/v1"
    kind       = "PodDisruptionBudget"
    metadata   = local.metadata
    spec       = { maxUnavailable = 1, selector = { matchLabels = var.pods } }
  }
}

resource "kubernetes_manifest" "deployment" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = local.metadata
    spec = {
      replicas = 1
      selector = { matchLabels = var.pods }
      template = {
        metadata = { labels = var.pods, annotations = { "berth.dev/wait-for" = "dns://db" } }
        spec     = { containers = [{ name = "app", image = var.image }] }
      }
    }
  }
}
