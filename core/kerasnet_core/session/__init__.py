"""Sessions, which run parts of a graph."""

from kerasnet_core.session.session import InteractiveSession, Session, get_default_session
