"""Jobs, and keeping an installation well."""
