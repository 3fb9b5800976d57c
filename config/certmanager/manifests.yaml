# Generated from charts/berth by config/sync.sh. Do not edit.
---
# A CA that outlives the serving certificate. Were that self-signed, each renewal would
# change the caBundle before the kubelet had refreshed the pods, and writes would fail.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: berth-ca
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
spec:
  isCA: true
  commonName: berth-ca
  secretName: berth-ca
  duration: 87600h0m0s
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: berth-root
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: berth
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
spec:
  secretName: berth-tls
  dnsNames:
  - berth.berth-system.svc
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: berth
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: berth-root
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: berth
  namespace: "berth-system"
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
spec:
  ca:
    secretName: berth-ca
