apiVersion: v2
name: dryadnet
description: A DryadNet cluster, which runs LINQ queries on many machines
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
