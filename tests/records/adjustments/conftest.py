from watched_lab import lab

__all__ = ["lab"]
