"""The Jobs that set an agent up, outside any Work."""
