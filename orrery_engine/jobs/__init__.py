"""Launched hosts and other long work, in processes that outlive whoever asked."""
