"""Estimating which labels are wrong."""
