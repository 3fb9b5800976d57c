apiVersion: v2
name: waiter
version: 0.1.0
