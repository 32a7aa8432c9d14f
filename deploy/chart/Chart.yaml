apiVersion: v2
name: huginn
description: A GitHub App that fixes bugs, and proves it with a test.
version: 0.1.0
# The sandbox needs pods with a user namespace and an unmasked /proc, which are on by default from 1.33.
kubeVersion: ">=1.33.0-0"
