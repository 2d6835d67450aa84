"""The layer for work that starts by itself. It sits between the gateway and `runs`, and holds no code yet."""
