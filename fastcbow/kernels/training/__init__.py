"""The worker loop, the architectures, the losses, and the merging of replicas."""
