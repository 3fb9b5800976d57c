# An application as the provider's own resource types.

variable "namespace" { type = string }
variable "name" { type = string }
variable "image" { type = string }
variable "port" { type = number }
variable "labels" { type = map(string) }
variable "pods" { type = map(string) }

resource "kubernetes_service_v1" "app" {
  metadata {
    namespace = var.namespace
    name      = var.name
    labels    = var.labels
  }
  spec {
    selector = var.pods
    port {
      port = var.port
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "app" {
  metadata {
    namespace = var.namespace
    name      = var.name
    labels    = var.labels
  }
  spec {
    max_unavailable = 1
    selector {
      match_labels = var.pods
    }
  }
}

resource "kubernetes_deployment_v1" "app" {
  wait_for_rollout = false
  metadata {
    namespace = var.namespace
    name      = var.name
    labels    = var.labels
  }
  spec {
    replicas = 1
    selector {
      match_labels = var.pods
    }
    template {
      metadata {
        labels      = var.pods
        annotations = { "berth.dev/wait-for" = "dns://db" }
      }
      spec {
        container {
          name  = "app"
          image = var.image
        }
      }
    }
  }
}
