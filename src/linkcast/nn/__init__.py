"""Layers that the stream and snapshot models share."""
