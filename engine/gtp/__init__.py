"""The Go Text Protocol, with the extensions that GUIs and servers use."""

from kosumi.engine.gtp.server import serve

__all__ = ["serve"]
