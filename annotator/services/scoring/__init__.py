"""Held-out scores of runs, and what lies behind them."""
