"""A model file as an HTTP service. It needs the extra `serve`: FastAPI and uvicorn."""

from linkcast.server.listening import serve

__all__ = ["serve"]
