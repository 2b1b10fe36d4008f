"""Accounts, roles, and several reviewers on one project."""
