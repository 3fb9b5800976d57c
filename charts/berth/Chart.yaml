apiVersion: v2
name: berth
description: Keeps the releases in one namespace out of each other's way, and holds pods back until what they need is ready.
type: application
version: 0.1.0
appVersion: 0.1.0
# The webhooks' matchConditions need 1.30. The suffix admits versions such as 1.30.4-eks-a737599.
kubeVersion: ">=1.30.0-0"
keywords: [admission, webhook, helm, selectors, isolation]
annotations:
  artifacthub.io/license: Apache-2.0
